"""What a back end is asked to compile, in plain values that can cross a pipe to the SDD worker."""

from itertools import chain
from typing import NamedTuple

from circlog_ir.circuit.circuit import Node
from circlog_ir.ground.program import Atom, Literal, Rules


class Job(NamedTuple):
    """One independent part of a program, to become `P(observed) + sum of probe * P(observed, q)`.

    With every probe at zero, the derivative by a probe is then the probability of its literal.
    """

    rules: Rules
    choices: list[tuple[Atom, int, Node]]
    """Each choice's first outcome, its number of outcomes, and the first outcome's input."""
    observed: list[Literal]
    probes: list[tuple[Literal, Node]]
    impossible: list[Atom]
    """Outcomes of probability zero. An atom may be undefined in worlds that have one."""

    @property
    def roots(self) -> list[Literal]:
        return [*self.observed, *(literal for literal, _ in self.probes)]

    @property
    def literal_count(self) -> int:
        return sum(map(len, chain.from_iterable(self.rules.values())))

    def absorb(self, other: "Job") -> None:
        self.rules.update(other.rules)
        self.choices.extend(other.choices)
        self.observed.extend(other.observed)
        self.probes.extend(other.probes)
        self.impossible.extend(other.impossible)

    def choice_of(self) -> dict[Atom, int]:
        return {
            atom: number
            for number, (first, count, _) in enumerate(self.choices)
            for atom in range(first, first + count)
        }


class UndefinedError(Exception):
    """A possible world leaves atoms undefined. The argument pairs each with what it waits for."""


class TooLargeError(Exception):
    """A job has passed the size limit, or is sure to; or the worker has run out of memory."""

    def __init__(self, job: int, elements: int, atoms: list[Atom]) -> None:
        super().__init__(job, elements, atoms)
        self.job = job
        self.elements = elements
        """How many it was heading for, or 0 if memory ran out."""
        self.atoms = atoms
        """Those that it had got to."""
