"""Writing an instance of a family, and timing a command on it in CPU seconds."""

import json
import random
import resource
from collections.abc import Iterable
from pathlib import Path

from families import FAMILIES
from scale_families import MORE_FAMILIES, disguised
from timing import Run, run_command

PATIENCE = 20.0


def timed(*command: object, limit: float = PATIENCE) -> Run:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = run_command(str(command[0]), *command[1:], limit=limit)
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return run._replace(seconds=spent) if run.output else run


def written(folder: Path, lines: Iterable[str]) -> Path:
    (folder / "model.pl").write_text("\n".join(lines) + "\n")
    return folder / "model.pl"


def instance(folder: Path, family: str, size: int, seed: int = 1, disguise: bool = False) -> Path:
    lines = (FAMILIES | MORE_FAMILIES)[family](size, random.Random(seed))
    return written(folder, disguised(lines, random.Random(seed)) if disguise else lines)


def query(path: Path, *options: str, limit: float = PATIENCE) -> Run:
    return timed("circlog", "query", path, "--json", *options, limit=limit)


def answers(run: Run) -> dict[str, float]:
    return dict(json.loads(run.output)["probabilities"]) if run.output else {}
