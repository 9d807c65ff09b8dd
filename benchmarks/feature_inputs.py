"""Files of every kind, at a usual size and at any multiple of it."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import circlog
import families

EXAMPLES = Path(__file__).parent.parent / "examples"


def banded_network(size: int, rng: random.Random) -> Iterator[str]:
    """Each three-state variable has up to two parents among the five before it."""
    yield "network banded {}"
    for n in range(size):
        yield f"variable v{n} {{ type discrete [3] {{ a, b, c }}; }}"
    for n in range(size):
        parents = [f"v{p}" for p in rng.sample(range(max(0, n - 5), n), min(n, 2))]
        yield f"probability (v{n}{' | ' * bool(parents)}{', '.join(parents)}) {{"
        for row in itertools.product("abc", repeat=len(parents)):
            a, b = rng.randint(5, 45), rng.randint(5, 45)
            label = f"({', '.join(row)})" if row else "table"
            yield f"{label} {a / 100}, {b / 100}, {(100 - a - b) / 100};"
        yield "}"


def pedigree(size: int, rng: random.Random) -> Iterator[str]:
    """The blood types of examples/blood.blp, in a larger family."""
    lines = (EXAMPLES / "blood.blp").read_text().splitlines()
    yield from (line for line in lines if not line.startswith(("founder(", "mother(")))
    for person in range(size):
        if person < 2 or person % 3 == 2:
            yield f"founder(p{person})."
        else:
            mother, father = rng.sample(range(max(0, person - 5), person), 2)
            yield f"mother(p{mother}, p{person}). father(p{father}, p{person})."


def forest(size: int, rng: random.Random) -> Iterator[str]:
    yield from (f"parent(p{rng.randrange(n - n % 50, n)}, p{n})." for n in range(size) if n % 50)
    yield "ancestor(X, Y) :- parent(X, Y).\nancestor(X, Y) :- parent(X, Z), ancestor(Z, Y)."


def interpretations(count: int, rng: random.Random) -> Iterator[str]:
    for _ in range(count):
        yield from (f"evidence(wet, {rng.choice(['true', 'false'])}).", "---")


def write_inputs(folder: Path, scale: int) -> None:
    rng = random.Random(scale)
    atoms = circlog.sample(EXAMPLES / "agreement.slp", 2000 * scale, seed=1, goal="sentence(_, [])")
    texts = {
        "program.pl": families.pedigree(100 * scale, rng),
        "network.bif": banded_network(100 * scale, rng),
        "small.bif": banded_network(30, rng),
        "family.blp": pedigree(100 * scale, rng),
        "forest.pl": forest(2000 * scale, rng),
        "cases.examples": interpretations(2000 * scale, rng),
        "sentences.txt": [
            f"owls hunt mice{' in barns' * rng.randrange(5)}" for _ in range(100 * scale)
        ],
        "runs.txt": circlog.sample(EXAMPLES / "shell.lohmm", 100 * scale, seed=1, length=50),
        "atoms.txt": [f"{atom}." for atom in atoms],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    for example in EXAMPLES.glob("*.*"):
        (folder / example.name).write_bytes(example.read_bytes())
    for name in "program.pl", "network.bif":
        circlog.compile(folder / name).save((folder / name).with_suffix(".circuit"))
    samples = pd.DataFrame(dict(circlog.sample(folder / "small.bif", 10_000 * scale, seed=1)))
    samples.iloc[:, ::2].to_csv(folder / "cases.csv", index=False)
