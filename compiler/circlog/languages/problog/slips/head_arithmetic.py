"""A head such as len([_|T], N+1), whose sum is never worked out."""

from collections.abc import Iterator
from typing import TypeGuard

from circlog.engine.arithmetic import COMPARISONS
from circlog.engine.clauses import Clause
from circlog.languages.problog.slips.outline import Outline, place_of
from circlog_ir.errors import ModelWarning
from circlog_ir.terms.printer import brief
from circlog_ir.terms.term import Indicator, Real, Struct, Term, Var, subterms, variables

_OPERATORS = ("+", "-", "*", "/", "//", "mod", "**", "^")
_PAIRS = ("-", "/", "^")  # Key-Value, Name/Arity and Variable^Goal
_IDENTITIES = {("+", 0), ("-", 0), ("*", 0), ("*", 1), ("/", 1), ("^", 0), ("^", 1)}


def head_arithmetic(outline: Outline) -> Iterator[ModelWarning]:
    for indicator, rules in outline.rules.items():
        found = [(r, n, arg) for r in rules for n, arg in enumerate(r.args) if _is_operation(arg)]
        # A predicate that takes any expression apart is doing algebra.
        if all(_is_numeric(outline.clauses[indicator], *entry) for entry in found):
            for rule, position, arg in found:
                if not _caller_evaluates(outline, indicator, position):
                    yield ModelWarning(
                        f"arithmetic in a head is not evaluated: {brief(arg)} stays a term, "
                        "which equals no number\n"
                        f"Put a new variable here, and add `Value is {brief(arg)}` to the body.",
                        place_of(rule, arg),
                    )


def _is_operation(term: Term) -> TypeGuard[Struct]:
    is_binary = type(term) is Struct and len(term.args) == 2 and not term.ground
    return is_binary and isinstance(term, Struct) and term.name in _OPERATORS


def _is_numeric(clauses: list[Clause], rule: Clause, position: int, operation: Struct) -> bool:
    parts = list(subterms(operation))
    if any(type(p) is str or (type(p) is Struct and p.name not in _OPERATORS) for p in parts):
        return False
    if any((operation.name, operand) in _IDENTITIES for operand in operation.args):
        return False
    if any(isinstance(clause.args[position], int | Real) for clause in clauses):
        return True
    own = set(variables(operation))
    inputs = own.issubset(rule.args) or own <= _evaluated(rule)
    if operation.name in _PAIRS:
        return inputs and isinstance(operation.args[1], int | Real)
    return inputs or any(isinstance(part, int | Real) for part in parts)


def _evaluated(clause: Clause) -> set[Var]:
    """The variables of a clause's arithmetic and of its probabilities."""
    terms = list(clause.disjunction.labels if clause.disjunction else ())
    for goal in subterms(clause.body):
        if type(goal) is Struct and (goal.name == "is" or goal.name in COMPARISONS):
            terms += goal.args
    return set(variables(*terms))


def _caller_evaluates(outline: Outline, indicator: Indicator, position: int) -> bool:
    """Then the expression is being passed on purpose."""
    return any(
        site.caller != indicator
        and site.args[position] in _evaluated(site.clause) - set(variables(*site.earlier))
        for site in outline.sites.get(indicator, ())
    )
