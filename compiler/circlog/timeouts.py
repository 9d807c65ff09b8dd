"""A limit on the time that any work may take."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from circlog_ir.errors import LimitError

_REPEAT_SECONDS = 2.0  # Python drops an exception that is raised inside a finalizer
_LONGEST_SECONDS = 1e8  # the timer takes no more


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Raise `LimitError` if the block runs for longer. Only a Unix main thread can have one.

    `learn` returns its last finished iteration instead, as it does on Ctrl-C.
    """
    if seconds is None:
        yield
        return
    if not seconds > 0:
        raise ValueError("a time limit is a positive number of seconds")
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        raise RuntimeError("the process's timer is in use, so time limits cannot be nested")
    expired = False

    def expire(_signal: int, _frame: object) -> None:
        nonlocal expired
        expired = True
        raise KeyboardInterrupt  # so that whatever tidies up after Ctrl-C does so now

    previous = signal.signal(signal.SIGALRM, expire)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, min(seconds, _LONGEST_SECONDS), _REPEAT_SECONDS)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException:  # an import or a compiled call turns an interrupt into its own error
        if expired:
            raise LimitError(f"the time limit of {seconds:g} s is reached") from None
        raise
    finally:
        signal.signal(signal.SIGALRM, previous)
