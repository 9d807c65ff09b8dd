"""Saved circuits, which have nothing left to compile."""

from collections.abc import Iterator, Sequence

from circlog.formulas.questions import Expression, Question
from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError


class CircuitFrontend:
    stages: tuple[str, ...] = ()

    def __init__(self, model: CompiledModel) -> None:
        self._model = model

    def compile(self, expose: Sequence[str]) -> CompiledModel:
        if expose:
            raise CirclogError("a saved circuit cannot expose more; compile its source again")
        return self._model

    def answer(self, question: Question) -> None:
        return None

    def goals_in(self, expressions: Sequence[Expression]) -> list[str]:
        return []

    def defines(self, name: str) -> bool:
        return False

    def predicates(self) -> list[str]:
        return []

    def show(self, stage: str) -> Iterator[str]:
        return iter(())
