"""What every language offers, whatever it does behind the scenes."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from circlog.formulas.questions import Expression, Question, Result
from circlog_ir.circuit.model import CompiledModel


class Compilable(Protocol):
    """The defaults suit a model whose circuit already has all its variables."""

    def compile(self, expose: Sequence[str]) -> CompiledModel:
        """A circuit for any evidence. Besides its own, a program exposes these goals."""

    def goals_in(self, expressions: Sequence[Expression]) -> list[str]:
        """What `compile` could expose, so that these formulas can be asked."""
        return []

    def defines(self, name: str) -> bool:
        """Whether `compile` could expose an atom of this name."""
        return False


class Frontend(Compilable, Protocol):
    """A model that has been read, but not yet compiled."""

    stages: tuple[str, ...]
    """What `show` can print besides the circuit, the most readable first."""

    def answer(self, question: Question) -> Result | None:
        """The answer, if compiling for this one question is a short cut to it."""
        return None

    def predicates(self) -> list[str]:
        """The names of those whose atoms `compile` could expose."""
        return []

    def show(self, stage: str) -> Iterator[str]:
        return iter(())
