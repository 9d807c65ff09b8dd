"""The E-step with continuous variables. Cases that hide the same ones are solved together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError, ImpossibleEvidenceError
from circlog_runtime.cases import Chunk, placed, times
from circlog_runtime.compiled import CompiledCircuit
from circlog_runtime.densities import FLOOR, weigh
from circlog_runtime.driver import Floats
from circlog_runtime.evaluator import Evaluator
from circlog_runtime.hybrid import HybridCircuit
from circlog_runtime.learning.regressions import HybridSpace
from circlog_runtime.learning.shards import IMPOSSIBLE, Expectation, Structure
from circlog_runtime.learning.stacks import Stack, stacks_of
from circlog_runtime.learning.tabular import split_weights
from circlog_runtime.names import Evidence, JointsNotExposedError

_CELLS_PER_BATCH = 1 << 20


class Case(NamedTuple):
    evidence: Evidence
    weight: float
    place: str


def cases_of(circuit: CompiledCircuit, chunk: Chunk, weight: str | None) -> Iterator[Case]:
    columns, weights = split_weights(chunk, weight)
    with placed(chunk):
        cases = circuit.cases.one_by_one(columns)
    places = (f"{chunk.file}{line}" for line in chunk.lines)
    return (case for case in map(Case, cases, weights.tolist(), places) if case.weight)


class _Batch(NamedTuple):
    """Cases that measure the same variables, and leave the same states to the switches."""

    indicators: Floats
    stacks: list[Stack]
    weights: Floats
    places: Sequence[str]


class HybridCases:
    def __init__(self, model: CompiledModel, cases: Iterable[Case]) -> None:
        """Names at once all the joint states that the cases need and the model lacks."""
        self._circuit = HybridCircuit(model, keep_solutions=True)
        self._starts = list(accumulate((len(v.states) for v in model.variables), initial=0))
        self._batches: list[_Batch] = []
        joints: dict[str, None] = {}
        for group in self._grouped(cases):
            try:
                self._batches += self._batched(group)
            except JointsNotExposedError as error:
                joints |= dict.fromkeys(error.goals)
        if joints:
            raise JointsNotExposedError(list(joints))

    def expect(self, space: HybridSpace, structure: Structure, values: Floats) -> Expectation:
        mixtures, (counts, sums) = self._circuit.mixtures, space.new_counts()
        mixtures.gaussians = mixtures.gaussians._replace(tables=space.tables_at(values))
        structure.use(values)
        log_likelihood, slopes = 0.0, np.zeros(structure.circuit.parameter_count)
        for batch in self._batches:
            solved = [stack.solve(mixtures) for stack in batch.stacks]
            inputs, scales = self._weighed(batch, [t for t, _ in solved], structure.evaluator)
            logs, gradients = structure.evaluator.evaluate_batch(
                inputs, structure.circuit.input_count
            )
            if len(impossible := np.flatnonzero(logs == -np.inf).tolist()):
                raise ImpossibleEvidenceError(f"{batch.places[impossible[0]]}: {IMPOSSIBLE}")
            log_likelihood += float(batch.weights @ (logs + scales))
            slopes += batch.weights @ gradients[:, inputs.shape[1] :]
            marginals = times(gradients[:, : inputs.shape[1]], inputs).T
            for stack, (table, solutions) in zip(batch.stacks, solved):
                shares = (
                    np.ones_like(table) if stack.indicators is None else marginals[stack.indicators]
                )
                for weights, solution in zip(shares * batch.weights, solutions):
                    stack.add_sums(sums, mixtures.gaussians, solution, weights.ravel())
        total = sum(float(batch.weights.sum()) for batch in self._batches)
        counts[: len(values)] = structure.counts(slopes, total, len(values))
        return Expectation(log_likelihood, counts, total)

    def _grouped(self, cases: Iterable[Case]) -> Iterable[list[tuple[Any, ...]]]:
        circuit, groups = self._circuit, dict[object, list[tuple[Any, ...]]]()
        for evidence, weight, place in cases:
            with _at(place):
                indicators, measured = circuit.indicators(evidence), circuit.measured([evidence])
                possible = circuit.possible(indicators)
            key = frozenset(measured), *map(tuple, possible.values())
            groups.setdefault(key, []).append((indicators, measured, possible, weight, place))
        return groups.values()

    def _batched(self, group: list[tuple[Any, ...]]) -> Iterator[_Batch]:
        mixtures = self._circuit.mixtures
        _, measured, possible, *_ = group[0]
        first = list(mixtures.solve(measured, possible, ()))
        size = max(8, _CELLS_PER_BATCH // (self._circuit.model.circuit.input_count + 1))
        for start in range(0, len(group), size):
            rows, values, _, weights, places = zip(*group[start : start + size])
            columns = {v: np.array([case[v] for case in values]) for v in values[0]}
            stacks = stacks_of(first, mixtures.gaussians, columns, self._starts)
            yield _Batch(np.array(rows), stacks, np.array(weights, float), places)

    def _weighed(
        self, batch: _Batch, densities: list[Floats], evaluator: Evaluator
    ) -> tuple[Floats, Floats]:
        """The indicators times the densities, and the logarithm of what was taken out of those."""
        logs, scales = np.zeros(batch.indicators.shape[::-1]), np.zeros(len(batch.weights))
        for stack, table in zip(batch.stacks, densities):
            tops = table.max(0)
            scales += tops.sum(0)
            if stack.indicators is not None:
                logs[stack.indicators] += table - tops
        factors = np.exp(logs)
        if far_apart := np.flatnonzero((factors < FLOOR).any(0)).tolist():
            carried = (s.indicators.T.tolist() for s in batch.stacks if s.indicators is not None)
            carriers = {own[0]: own for pieces in carried for own in pieces}.values()
            for row in far_apart:
                with _at(batch.places[row]):
                    apart = [{at: float(logs[at, row]) for at in own} for own in carriers]
                    indicators = batch.indicators[row].tolist()
                    factors[:, row], scale, _, _ = weigh(evaluator, indicators, apart, False)
                scales[row] += scale
        return np.multiply(batch.indicators, factors.T, order="C"), scales


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ImpossibleEvidenceError:
        raise ImpossibleEvidenceError(f"{place}: {IMPOSSIBLE}") from None
    except CirclogError as error:
        raise CirclogError(f"{place}: {error.message}") from None
