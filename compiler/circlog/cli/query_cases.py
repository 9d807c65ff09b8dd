"""circlog query --data: the queries for each case of a file, streamed out."""

import csv
import io
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

from circlog.formulas.questions import Given
from circlog.model import Model
from circlog.tabular import partitions, read_chunks
from circlog_ir.errors import CirclogError
from circlog_runtime.cases import Chunk, placed
from circlog_runtime.names import MOMENTS


class Answers(NamedTuple):
    labels: list[str]
    continuous: Sequence[str]
    table: NDArray[np.float64]
    """For each case, the labels' values and its log evidence."""


def from_files(data: Path, model: Model) -> Iterator[Chunk]:
    paths = partitions(data)
    size = sum(path.stat().st_size for path in paths)
    with click.progressbar(length=size, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        for path in paths:
            before = bar.pos
            for chunk, bytes_read in read_chunks(path, model.knows):
                yield chunk
                bar.update(before + bytes_read - bar.pos)


def from_list(path: Path | None, cases: list[dict[str, str]]) -> Iterator[Chunk]:
    names = {name for case in cases for name in case} or {"0"}
    columns = {name: tuple(case.get(name, "") for case in cases) for name in names}
    yield Chunk(columns, f"{path}: case ", range(1, len(cases) + 1))


def answer_cases(
    model: Model, chunks: Iterator[Chunk], queries: Sequence[str], given: Given, everything: bool
) -> Iterator[Answers]:
    prepared = None
    for chunk in chunks:
        if prepared is None:
            _check_names(model, chunk)
            prepared = model.prepare(
                *queries, given=given, everything=everything, observing=chunk.columns
            )
        with placed(chunk):
            table, log_evidence = prepared.table(chunk.columns)
        yield Answers(prepared.labels, prepared.continuous, np.column_stack([table, log_evidence]))


def _check_names(model: Model, chunk: Chunk) -> None:
    names = model.circuit.names
    for name in filterfalse(model.knows, chunk.columns):
        saved = "\nA saved circuit has only the atoms that were named, as by --expose NAME/ARITY."
        cause = f"the model has no variable {name}{names.hint(name)}"
        raise CirclogError(f"{chunk.header}{cause}{saved * names.are_terms}")


def as_csv(chunks: Iterator[Answers]) -> Iterator[str]:
    for number, (labels, _, table) in enumerate(chunks):
        if not number:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow([*map(_inert, labels), "log_evidence"])
            yield header.getvalue()
        yield "".join([",".join(map(repr, row)) + "\n" for row in table.tolist()])


def as_json(chunks: Iterator[Answers]) -> Iterator[str]:
    opening = before = '{"cases": [\n'
    for all_labels, continuous, table in chunks:
        labels = all_labels[: len(all_labels) - len(MOMENTS) * len(continuous)]
        for row in table.tolist():
            values = iter(row)
            case = {"probabilities": dict(zip(labels, values)), "log_evidence": row[-1]}
            if continuous:
                case["moments"] = {name: dict(zip(MOMENTS, values)) for name in continuous}
            yield before + json.dumps(case)
            before = ",\n"
    yield f"{opening if before == opening else ''}\n]}}\n"


def _inert(label: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{label}" if label.lstrip().startswith(("=", "+", "-", "@")) else label
