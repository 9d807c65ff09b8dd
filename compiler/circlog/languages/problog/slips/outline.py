"""The part of a program that a person wrote, and where it calls each predicate."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from circlog.engine.clauses import Clause
from circlog.engine.database import Database
from circlog_ir.errors import Location
from circlog_ir.terms.term import Indicator, Struct, Term, Terms, all_ground, operands

DECLARATIONS = ("query", "evidence")
_CONNECTIVES = (",", ";", "->", "\\+", "not", "forall", "once")
_COLLECTORS = ("findall", "all", "bagof", "setof")
_MOST_GOALS, _MOST_IN_ALL = 100, 2000
_MOST_CLAUSES = 200  # a larger predicate is data, or was written by a program


class Site(NamedTuple):
    """A place that may call a predicate."""

    args: Terms
    caller: Indicator
    clause: Clause
    earlier: list[Term]
    """The goals that run before it."""


class Outline:
    def __init__(self, database: Database) -> None:
        self.defined = database.predicates
        self.clauses: dict[Indicator, list[Clause]] = {}
        room = _MOST_IN_ALL
        for indicator, predicate in self.defined.items():
            if len(predicate.clauses) <= _MOST_CLAUSES and not predicate.name.startswith("$"):
                if (room := room - len(predicate.clauses)) < 0:
                    break
                self.clauses[indicator] = predicate.clauses
        self.rules = {
            indicator: rules
            for indicator, clauses in self.clauses.items()
            if (rules := [clause for clause in clauses if _is_rule(clause)])
        }

    @cached_property
    def sites(self) -> dict[Indicator, list[Site]]:
        sites: dict[Indicator, list[Site]] = {}
        for caller, predicate in self.defined.items():
            for clause in predicate.clauses[:_MOST_CLAUSES]:
                if clause.is_ground_fact and caller[0] not in DECLARATIONS:
                    continue
                goals = list(islice(_in_order(clause.body), _MOST_GOALS))
                goals += (
                    _in_order(clause.args[0]) if caller[0] in DECLARATIONS and caller[1] else ()
                )
                for place, goal in enumerate(goals):
                    if (
                        type(goal) is Struct
                        and (callee := (goal.name, len(goal.args))) in self.rules
                    ):
                        site = Site(goal.args, caller, clause, goals[:place])
                        sites.setdefault(callee, []).append(site)
        return sites


def place_of(clause: Clause, *parts: Term) -> Location:
    assert clause.origin is not None
    return clause.origin.locate(*parts)


def _is_rule(clause: Clause) -> bool:
    """With variables, and of a length that a person would write."""
    is_open = not all_ground((*clause.args, clause.body))
    return is_open and not any(islice(operands(clause.body, ","), _MOST_GOALS, None))


def _in_order(body: Term) -> Iterator[Term]:
    """The goals of a body, those inside its connectives and findalls included."""
    pending = [body]
    while pending:
        goal = pending.pop()
        if type(goal) is Struct and goal.name in _CONNECTIVES:
            pending += reversed(goal.args)
        elif type(goal) is Struct and goal.name in _COLLECTORS and len(goal.args) == 3:
            pending += goal.args[2], goal.args[1]
        else:
            yield goal
