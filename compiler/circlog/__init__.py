"""Compiles probabilistic logic programs and Bayesian networks to circuits.

model = circlog.compile("alarm.bif")
model.probability("BP=LOW or HR=HIGH", given="CVP=HIGH")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from circlog.algebra.api import exact
    from circlog.api import compile, query, solve
    from circlog.approximation.api import approximate
    from circlog.explaining.api import explain, sensitivity
    from circlog.formulas.questions import Result
    from circlog.formulas.routines import circlog_routine, pgmpy_routine, ppq, pyagrum_routine
    from circlog.languages.bayesian.rules import register_combining_rule
    from circlog.learning.api import learn
    from circlog.limits import Limits
    from circlog.model import Model
    from circlog.sampling.api import sample
    from circlog.showing import show
    from circlog.timeouts import time_limit
    from circlog_ir.errors import CirclogError, ImpossibleEvidenceError, LimitError, ModelWarning

__all__ = [
    "CirclogError",
    "ImpossibleEvidenceError",
    "LimitError",
    "Limits",
    "Model",
    "ModelWarning",
    "Result",
    "approximate",
    "circlog_routine",
    "compile",
    "exact",
    "explain",
    "learn",
    "pgmpy_routine",
    "ppq",
    "pyagrum_routine",
    "query",
    "register_combining_rule",
    "sample",
    "sensitivity",
    "show",
    "solve",
    "time_limit",
]

_HOMES = {
    "circlog.algebra.api": ("exact",),
    "circlog.api": ("compile", "query", "solve", "Limits", "Result"),
    "circlog.approximation.api": ("approximate",),
    "circlog.explaining.api": ("explain", "sensitivity"),
    "circlog.formulas.routines": ("ppq", "circlog_routine", "pgmpy_routine", "pyagrum_routine"),
    "circlog.languages.bayesian.rules": ("register_combining_rule",),
    "circlog.learning.api": ("learn",),
    "circlog.model": ("Model",),
    "circlog.sampling.api": ("sample",),
    "circlog.showing": ("show",),
    "circlog.timeouts": ("time_limit",),
    "circlog_ir.errors": ("CirclogError", "ImpossibleEvidenceError", "LimitError", "ModelWarning"),
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command and the SDD worker load only what they need."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'circlog' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
