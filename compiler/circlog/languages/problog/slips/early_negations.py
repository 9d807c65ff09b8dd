"""A negation that runs before its variable has a value, and so asks whether any value fits."""

from collections.abc import Iterator

from circlog.engine.clauses import Clause
from circlog.languages.problog.slips.outline import DECLARATIONS, Outline, place_of
from circlog_ir.errors import ModelWarning
from circlog_ir.terms.printer import brief
from circlog_ir.terms.term import Indicator, Struct, Term, Var, indicator_of, operands, variables

_NEGATIONS = (("\\+", 1), ("not", 1), ("\\=", 2), ("\\==", 2))


def early_negations(outline: Outline) -> Iterator[ModelWarning]:
    for indicator, rules in outline.rules.items():
        for rule in rules:
            goals = list(operands(rule.body, ","))
            if not any(map(_is_negation, goals)):
                continue
            bound: set[Var] = set()
            for place, goal in enumerate(goals):
                if not _is_negation(goal):
                    bound.update(variables(goal))
                elif type(goal) is Struct and not _is_negation(goal.args[0]):
                    free = (v for v in variables(goal) if v not in bound and v.name[0] != "_")
                    for variable in free:
                        if _is_early(outline, indicator, rule, variable, goals[place + 1 :]):
                            yield _warning(rule, goal, variable)
                            break


def _is_negation(goal: Term) -> bool:
    return indicator_of(goal) in _NEGATIONS


def _is_early(
    outline: Outline, indicator: Indicator, rule: Clause, variable: Var, later: list[Term]
) -> bool:
    users = [goal for goal in later if not _is_negation(goal) and variable in variables(goal)]
    if variable not in variables(*rule.args):
        return bool(users)
    if indicator not in outline.sites:  # it is there for whatever the user will ask
        return variable in rule.args and any(indicator_of(g) in outline.defined for g in users)
    return _may_arrive_free(outline, indicator, rule, variable)


def _may_arrive_free(outline: Outline, indicator: Indicator, rule: Clause, variable: Var) -> bool:
    """Whether some chain of calls passes a new variable for this one of the head."""
    pending, seen = [(indicator, rule, variable)], set()
    while pending:
        indicator, rule, variable = pending.pop()
        places = [n for n, arg in enumerate(rule.args) if variable in variables(arg)]
        if len(places) > 1 or rule.args[places[0]] is not variable or (indicator, *places) in seen:
            continue
        seen.add((indicator, *places))
        for args, caller, clause, earlier in outline.sites.get(indicator, ()):
            passed = args[places[0]]
            if type(passed) is not Var or passed in variables(*earlier):
                continue
            if caller[0] in DECLARATIONS or passed not in variables(*clause.args):
                return True
            pending.append((caller, clause, passed))
    return False


def _warning(rule: Clause, negation: Term, variable: Var) -> ModelWarning:
    return ModelWarning(
        f"negation before its variable is bound: {variable.name} has no value yet in "
        f"{brief(negation)}\nPut a goal that binds {variable.name} before it.",
        place_of(rule, negation),
    )
