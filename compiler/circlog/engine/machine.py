"""The loop that runs steps, and what it accumulates while it does."""

from collections.abc import Callable, Hashable, Iterator

from circlog.engine.bodies import BodyCompiler
from circlog.engine.calls import Search
from circlog.engine.database import Database
from circlog.engine.foreign import Collector, Found
from circlog.engine.forests import Site
from circlog.engine.states import ANSWERS, State, blame
from circlog.engine.tables import Goal, Schedule, Table
from circlog.limits import Limits, in_force
from circlog.prolog.reader import Origin
from circlog_ir.errors import CirclogError, LimitError
from circlog_ir.ground.program import Choice, GroundProgram
from circlog_ir.terms.printer import format_indicator
from circlog_ir.terms.term import Term, Terms

Infer = Callable[[GroundProgram], list[float]]
"""Gives the probabilities of a ground program's queries, for subquery/2."""


class Machine:
    def __init__(self, database: Database, limits: Limits, infer: Infer) -> None:
        self.database = database
        self.limits = limits
        self.infer = infer
        self.bodies = BodyCompiler(database)
        self.program = GroundProgram()
        self.choices: dict[Hashable, Choice] = {}
        self.tables: dict[Goal, Table] = {}
        self.forests: dict[Goal, Table] = {}
        self.sites: list[Site] | None = None
        """If a list, it receives each way in which a weighed goal is reached."""
        self.searches: dict[Goal, Search] = {}
        """The depth-first calls that the current goal is a descendant of."""
        self.begun: dict[Goal, Search] = {}
        """The latest depth-first call of each goal that has given an answer or has ended."""
        self.schedule = Schedule()
        self.stack: list[Iterator[State | None]] = []
        """Alternatives. One that pushes others yields None, and resumes when they are spent."""
        self._steps_left = limits.steps
        self._room = limits.ground_size

    def solve(
        self,
        goal: Term,
        template: Terms,
        origin: Origin | None = None,
        mode: int = ANSWERS,
        most: int | None = None,
    ) -> Found:
        """The template's value in each solution of the goal, with that solution's conditions."""
        collector = Collector(template, None, mode, 0)
        collector.most = most
        stack = self.stack
        state: State | None = (self.bodies.compile_goal(goal, origin), {}, (), collector)
        outer_limits = in_force.set(self.limits)
        try:
            while True:
                while state is not None:
                    state = state[0].run(self, state)
                if not stack:
                    return collector.found
                try:
                    state = next(stack[-1])
                except StopIteration:
                    stack.pop()
                else:
                    self._steps_left -= 1
                    if self._steps_left < 0:
                        raise self._endless()
        except CirclogError as error:
            raise blame(error, state) from None
        except RecursionError:
            cause = "a goal's connectives are nested past the limit of about 300 deep"
            raise blame(LimitError(cause), state) from None
        finally:
            in_force.reset(outer_limits)

    def tick(self) -> None:
        """Count an alternative that the loop will not see."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise self._endless()

    def grow(self, goal: Goal | None) -> None:
        """Count one more call, answer or rule that is kept."""
        self._room -= 1
        if self._room < 0:
            what = "the solutions keep" if goal is None else f"{_indicator(goal)} keeps"
            raise self.limits.exceeded("ground_size", f"{what} growing")

    def _endless(self) -> LimitError:
        return self.limits.exceeded("steps", "the search does not seem to end")


def _indicator(goal: Goal) -> str:
    return format_indicator((goal[0].name, len(goal[1])))
