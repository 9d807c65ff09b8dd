"""Work on large terms, which counts as steps: a term that grows makes every step slower."""

from collections.abc import Callable
from contextvars import ContextVar

tally: ContextVar[Callable[[int], None] | None] = ContextVar("tally", default=None)
"""How the machine that is running, if any, counts steps."""


def count_steps(steps: int) -> None:
    if (count := tally.get()) is not None:
        count(steps)
