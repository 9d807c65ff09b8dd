"""ProbLog programs, learned from partial interpretations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from circlog.derivations.model import Scope
from circlog.engine.bindings import resolve
from circlog.languages.problog.clauses import split_clause
from circlog.languages.problog.learning_marks import (
    Marked,
    evenly,
    indices_of,
    labelled_heads,
)
from circlog.languages.problog.marked_program import MarkedProgram
from circlog.learning.data import column_names, data_source, is_table, read_examples, table_chunks
from circlog.learning.edits import BELOW_LABELS, Edit, clause_edit, edited, end_of_term, reread
from circlog.learning.interpretations import by_structure, rows_for
from circlog.learning.task import Request, Task
from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError, ModelWarning, Source, warn
from circlog_ir.terms.operators import Operators
from circlog_ir.terms.printer import format_term
from circlog_ir.terms.term import Real, Struct, Term, Terms, nest, operands
from circlog_runtime.compiled import CompiledCircuit
from circlog_runtime.driver import Floats
from circlog_runtime.learning.problem import Problem
from circlog_runtime.learning.rows import Rows, Spool
from circlog_runtime.learning.shards import Shard
from circlog_runtime.learning.space import Entry, Space
from circlog_runtime.learning.tabular import rows_of, structure_of

_Labels = Sequence[Term | None]
"""For each head, its new label if it has one."""
_Instances = dict[tuple[int, Terms], tuple[str, ...]]
"""For each marked clause, by number, and each value of its indices: its parameters' names."""


def program_task(source: Source, folder: str, request: Request) -> Task:
    program = MarkedProgram(source, folder, request.limits)
    clauses = list(program.marked.values())
    if not clauses:
        raise CirclogError("the model has nothing to learn; a program marks such numbers as t(_)")
    if consulted := [m.origin for m in clauses if m.origin.source != source]:
        cause = "these numbers are learned, but a consulted file is not rewritten"
        advice = "To get more than the parameters, move the clause to the main file."
        warn(ModelWarning(f"{cause}\n{advice}", consulted[0].location))
    found: _Instances = {
        (n, ()): m.names((), program.operators) for n, m in enumerate(clauses) if not m.indices
    }
    parts: list[tuple[CompiledModel, Spool | list[Rows]]] = []
    atoms: dict[str, None] = {}
    for variant, model, rows in _circuits(program, source, folder, request):
        numbers = {origin: n for n, origin in enumerate(variant.marked)}
        found |= {(numbers[at], values): names for (at, values), names in variant.instances.items()}
        parts.append((model, rows))
        atoms |= dict.fromkeys(v.name for v in model.variables if variant is program)
    found = dict(sorted(found.items(), key=lambda item: item[0][0]))
    space = Space(_group(clauses[n], names) for (n, _), names in found.items())
    shards = [Shard(structure_of(model, space), rows) for model, rows in parts]
    text = partial(_text, source, clauses, found, space, program.operators)
    return Task(Problem(space, shards), text, scope=Scope(list(atoms)))


def _circuits(
    program: MarkedProgram, source: Source, folder: str, request: Request
) -> Iterator[tuple[MarkedProgram, CompiledModel, Spool | list[Rows]]]:
    if is_table(request.data):
        model = program.compile(column_names(request.data, program.defines, request.weight))
        chunks = table_chunks(request.data, program.defines)
        circuit = CompiledCircuit(model)
        yield program, model, Spool(rows_of(circuit, chunk, request.weight) for chunk in chunks)
        return
    data = data_source(request.data)
    for facts, (origins, examples) in read_examples(data, program.operators).items():
        own = list(zip(facts, origins))
        variant = MarkedProgram(source, folder, request.limits, own) if own else program
        for atoms, group in by_structure(examples):
            model = variant.compile_for(list(atoms.items()))
            rows = rows_for(CompiledCircuit(model), group, program.operators, data.name)
            yield variant, model, [rows]


def _group(marked: Marked, names: tuple[str, ...]) -> list[Entry]:
    heads = [Entry(name, start, not name) for name, start in zip(names, marked.starts)]
    rest = 1 - math.fsum(marked.starts)
    return [*heads, Entry("", rest if math.isnan(rest) else max(rest, 0.0))]


def _text(
    source: Source,
    clauses: list[Marked],
    found: _Instances,
    space: Space,
    operators: Operators,
    values: Floats,
    keep_marks: bool,
) -> str:
    numbers = map(Real, values.tolist())
    labels = {
        name: Struct("t", (p,)) if keep_marks else p
        for name, p in zip(space.names, numbers)
        if name
    }
    edits = []
    for n, marked in enumerate(clauses):
        origin = marked.origin
        clause, starts = reread(origin, source)
        if marked.indices:
            seen = {
                key[1]: list(map(labels.get, names)) for key, names in found.items() if key[0] == n
            }
            rest = [None if keep_marks else Real(p) for p in evenly(marked.starts)]
            text = ".\n".join(format_term(copy, operators) for copy in _copies(clause, seen, rest))
            edits.append(clause_edit(origin, text))
            continue
        for (old, _), name in zip(labelled_heads(clause), found[n, ()]):
            if name:
                end = end_of_term(origin, start := starts[id(old)], BELOW_LABELS)
                edits.append(Edit(start, end, format_term(labels[name])))
    return edited(source, edits)


def _copies(clause: Term, seen: Mapping[Terms, _Labels], rest: _Labels) -> Iterator[Term]:
    """A clause for each value of its indices that has numbers of its own, and one for the rest."""

    def relabelled(labels: _Labels, *guards: Term) -> Term:
        heads = nest(
            ";",
            [
                Struct("::", (old if new is None else new, head))
                for (old, head), new in zip(pairs, labels)
            ],
        )
        goals = [
            goal for goal in (*operands(split_clause(clause)[1], ","), *guards) if goal != "true"
        ]
        return Struct(":-", (heads, nest(",", goals))) if goals else heads

    pairs = labelled_heads(clause)
    indices = indices_of(old for old, _ in pairs)
    yield from (resolve(relabelled(own), dict(zip(indices, key))) for key, own in seen.items())
    guards = (Struct("\\==", (nest(",", indices), nest(",", key))) for key in seen)
    yield relabelled(rest, *guards)
