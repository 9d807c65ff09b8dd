"""Noticing that a program has run away, and saying in which predicate."""

import sys

from circlog.engine.states import State, blame
from circlog.engine.tables import Goal, Table
from circlog_ir.errors import CirclogError, LimitError
from circlog_ir.terms.printer import format_indicator


def peak_megabytes() -> int:
    """Counts cannot see terms that grow with every call, but the system can."""
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def name_of(goal: Goal) -> str:
    return format_indicator((goal[0].name, len(goal[1])))


def blame_predicate(error: CirclogError, state: State | None) -> CirclogError:
    """Place an error. One about a limit also names the program's innermost running predicate."""
    if isinstance(error, LimitError) and error.location is None:
        caller = state
        while caller is not None:
            frame = caller[3]
            if isinstance(frame, Table) and not frame.goal[0].in_library:
                if not error.message.startswith(name := name_of(frame.goal)):
                    error.message = f"in {name}, {error.message}"
                break
            caller = frame.caller
    return blame(error, state)
