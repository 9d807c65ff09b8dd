"""`approximate`: share the time between tightening each query's bounds, and sampling."""

import heapq
import time
from typing import NamedTuple

from circlog.api import no_garbage_collection
from circlog.approximation.estimates import Estimate, estimates
from circlog.approximation.networks import NetworkProblem
from circlog.approximation.problems import Bounds, Problem
from circlog.approximation.programs import ProgramProblem
from circlog.formulas.questions import Expression, Given, Question
from circlog.languages.networks.posed import HasNetwork
from circlog.languages.problog.frontend import ProgramFrontend
from circlog.limits import DEFAULT_LIMITS, Limits
from circlog.loading import load
from circlog_ir.errors import CirclogError
from circlog_runtime.traces.notebook import table
from circlog_runtime.traces.samples import generator

_SHARE_OF_BOUNDS, _LEAST_SHARE_OF_SAMPLES = 0.4, 0.3
_MET = 1 - 1e-12


class Approximation(NamedTuple):
    lower: float
    upper: float
    """The probability is certainly between these."""
    estimate: float | None
    """Absent if no sampled world agreed with the evidence."""
    interval: tuple[float, float]
    """A 95% confidence interval for the estimate."""
    samples: int
    """The independent samples that the estimate is worth. It needs none if the bounds meet."""


class Approximations(dict[str, Approximation]):
    def _repr_html_(self) -> str:
        header = "approximate", "at least", "at most", "estimate", "95% from", "to", "samples"
        rows = ((label, *one[:3], *one.interval, one.samples) for label, one in self.items())
        return table(header, rows, len(self))


def approximate(
    model: object,
    *queries: Expression,
    given: Given = None,
    everything: bool = False,
    seconds: float = 10,
    seed: int = 0,
    language: str | None = None,
    own_evidence: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, Approximation]:
    """For a program or a network. The time counts after grounding, and a step may overrun it."""
    random = generator(0, seed)
    with no_garbage_collection():
        question = Question(queries, given, everything, own_evidence)
        problem = _problem(load(model, language, limits), question, limits)
    end, tightening = time.monotonic() + seconds, _Tightening(problem)
    tightening.until(end - (1 - _SHARE_OF_BOUNDS) * seconds)
    later = max(end, time.monotonic() + _LEAST_SHARE_OF_SAMPLES * seconds)
    sampled = estimates(problem, tightening.open(), random, later)
    tightening.until(end)
    answers = (_within(own, sampled.get(n)) for n, own in enumerate(tightening.bounds))
    return Approximations(zip(problem.labels, answers))


def _problem(loaded: object, question: Question, limits: Limits) -> Problem:
    if isinstance(loaded, ProgramFrontend):
        return ProgramProblem(*loaded.ground_for(question), limits)
    if isinstance(loaded, HasNetwork):
        return NetworkProblem(loaded.pose(question))
    raise CirclogError(
        "approximate answers are for programs and networks, not for circuits or derivations"
    )


class _Tightening:
    """The method that has had least time goes next."""

    def __init__(self, problem: Problem) -> None:
        self.bounds: list[Bounds] = [(0.0, 1.0)] * len(problem.labels)
        self._deadline = 0.0
        self._turns = [
            (0.0, rank, query, steps)
            for query in range(len(self.bounds))
            for rank, steps in enumerate(problem.bounds(query, self._is_late))
        ]
        heapq.heapify(self._turns)

    def until(self, deadline: float) -> None:
        self._deadline = deadline
        while self._turns and not self._is_late():
            spent, rank, query, steps = heapq.heappop(self._turns)
            (lower, upper), start = self.bounds[query], time.monotonic()
            if lower < _MET * upper and (found := next(steps, None)):
                upper = min(upper, found[1])
                self.bounds[query] = min(max(lower, found[0]), upper), upper
                heapq.heappush(self._turns, (spent + time.monotonic() - start, rank, query, steps))

    def open(self) -> list[int]:
        return [query for query, (lower, upper) in enumerate(self.bounds) if lower < _MET * upper]

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline


def _within(bounds: Bounds, sampled: Estimate | None) -> Approximation:
    lower, upper = bounds
    if lower >= _MET * upper:
        return Approximation(lower, upper, upper, bounds, 0)
    if sampled is None:
        return Approximation(lower, upper, None, bounds, 0)
    share, low, high = (min(max(p, lower), upper) for p in sampled[:3])
    is_refuted = low == high
    return Approximation(
        lower, upper, share, bounds if is_refuted else (low, high), sampled.samples
    )
