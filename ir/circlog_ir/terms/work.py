"""Work on large terms, which counts as steps: a term that grows makes every step slower.

Parts may be shared, so a walk can be exponentially longer than the term is large.
"""

from collections.abc import Callable
from contextvars import ContextVar

from circlog_ir.errors import LimitError

STRIDE = 64
"""A walk counts its steps so many at a time, and a shorter one is free."""

tally: ContextVar[Callable[[int], None] | None] = ContextVar("tally", default=None)
"""How the machine that is running, if any, counts steps."""

most_parts = ContextVar("most_parts", default=10_000_000)
"""The limit on a term's size."""


def count_steps(steps: int) -> None:
    if (count := tally.get()) is not None:
        count(steps)


def check_size(size: int, what: str = "a term grows too large") -> None:
    """Of a term or a text that is being made."""
    if size > (most := most_parts.get()):
        raise LimitError.reached("term-size", f"{most:,}", what)
