"""The E-step with continuous variables. Cases that hide the same ones are solved together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from circlog_ir.circuit.gaussians import Gaussians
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
from circlog_runtime.learning.tabular import split_weights
from circlog_runtime.mixtures import Mixture, Solution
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
    measured: dict[int, Any]
    possible: dict[int, list[int]]
    weights: Floats
    places: Sequence[str]


class HybridCases:
    def __init__(self, model: CompiledModel, cases: Iterable[Case]) -> None:
        """Every batch is tried once, so that all the joint states that they need are named now."""
        self._circuit = HybridCircuit(model, keep_solutions=True)
        self._batches, joints = list(self._batched(cases)), dict[str, None]()
        for batch in self._batches:
            try:
                self._solve(batch)
            except JointsNotExposedError as error:
                joints |= dict.fromkeys(error.goals)
        if joints:
            raise JointsNotExposedError(list(joints))

    def expect(self, space: HybridSpace, structure: Structure, values: Floats) -> Expectation:
        circuit, (counts, sums) = self._circuit, space.new_counts()
        gaussians = circuit.mixtures.gaussians._replace(tables=space.tables_at(values))
        circuit.mixtures.gaussians = gaussians
        structure.use(values)
        log_likelihood, slopes = 0.0, np.zeros(structure.circuit.parameter_count)
        for batch in self._batches:
            mixtures = self._solve(batch)
            inputs, scales = self._weighed(batch, mixtures, structure.evaluator)
            logs, gradients = structure.evaluator.evaluate_batch(
                inputs, structure.circuit.input_count
            )
            if len(impossible := np.flatnonzero(logs == -np.inf).tolist()):
                raise ImpossibleEvidenceError(f"{batch.places[impossible[0]]}: {IMPOSSIBLE}")
            log_likelihood += float(batch.weights @ (logs + scales))
            slopes += batch.weights @ gradients[:, inputs.shape[1] :]
            marginals = list(times(gradients[:, : inputs.shape[1]], inputs).T)
            for mixture in mixtures:
                members, shares = mixture.piece.members, circuit.shares(mixture, marginals)
                for share, (_, _, solution) in zip(shares, mixture.components.values()):
                    assert solution is not None
                    _add_sums(
                        sums, gaussians, members, solution, batch.measured, batch.weights * share
                    )
        total = sum(float(batch.weights.sum()) for batch in self._batches)
        counts[: len(values)] = structure.counts(slopes, total, len(values))
        return Expectation(log_likelihood, counts, total)

    def _batched(self, cases: Iterable[Case]) -> Iterator[_Batch]:
        circuit, groups = self._circuit, dict[object, list[tuple[Any, ...]]]()
        for evidence, weight, place in cases:
            with _at(place):
                indicators, measured = circuit.indicators(evidence), circuit.measured([evidence])
                possible = circuit.possible(indicators)
            key = frozenset(measured), *map(tuple, possible.values())
            groups.setdefault(key, []).append((indicators, measured, possible, weight, place))
        size = max(8, _CELLS_PER_BATCH // (circuit.model.circuit.input_count + 1))
        for group in groups.values():
            for start in range(0, len(group), size):
                rows, values, possibles, weights, places = zip(*group[start : start + size])
                columns = {v: np.array([case[v] for case in values]) for v in values[0]}
                yield _Batch(
                    np.array(rows), columns, possibles[0], np.array(weights, float), places
                )

    def _solve(self, batch: _Batch) -> list[Mixture]:
        with np.errstate(all="ignore"):
            return list(self._circuit.mixtures.solve(batch.measured, batch.possible, ()))

    def _weighed(
        self, batch: _Batch, mixtures: list[Mixture], evaluator: Evaluator
    ) -> tuple[Floats, Floats]:
        """The indicators times the densities, and the logarithm of what was taken out of those."""
        constants, densities = self._circuit.densities(mixtures)
        logs, scales = np.zeros_like(batch.indicators), np.zeros(len(batch.weights))
        for own in densities:
            table = np.array(list(own.values())).reshape(len(own), -1)
            logs[:, list(own)] = (table - table.max(0)).T
            scales += table.max(0)
        factors = np.exp(logs)
        for row in np.flatnonzero((factors < FLOOR).any(1)).tolist():
            with _at(batch.places[row]):
                apart = [{at: float(logs[row, at]) for at in own} for own in densities]
                factors[row], scale, _, _ = weigh(
                    evaluator, batch.indicators[row].tolist(), apart, False
                )
            scales[row] += scale
        return batch.indicators * factors, scales + sum(constants)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ImpossibleEvidenceError:
        raise ImpossibleEvidenceError(f"{place}: {IMPOSSIBLE}") from None
    except CirclogError as error:
        raise CirclogError(f"{place}: {error.message}") from None


def _add_sums(
    sums: list[list[Floats]],
    gaussians: Gaussians,
    members: list[int],
    solution: Solution,
    measured: Mapping[int, Floats],
    weights: Floats,
) -> None:
    """To each member's row, the expected z z' for z = (1, parents, residual)."""
    rows, unknowns, triangle = solution
    families = [(*gaussians.variables[member].parents, member) for member in members]
    means, covariances = triangle.moments(
        {unknowns[v] for v in f if v in unknowns} for f in families
    )
    for family, row in zip(families, rows):
        table = gaussians.variables[family[-1]].table
        residual = np.array([*(-w for w in gaussians.tables[table].rows[row][:-1]), 1.0])
        centres = np.ones((1 + len(family), len(weights)))
        for place, variable in enumerate(family, 1):
            centres[place] = (
                measured[variable] if variable in measured else means[unknowns[variable]]
            )
        centres[-1] = residual @ centres
        sums[table][row] += (centres * weights) @ centres.T
        if hidden := [(place, unknowns[v]) for place, v in enumerate(family, 1) if v in unknowns]:
            spread = np.zeros((len(residual), len(residual)))
            for (i, first), (j, second) in product(hidden, hidden):
                spread[i, j] = covariances[min(first, second)][max(first, second)]
            spread[-1] = residual @ spread
            spread[:, -1] = spread @ residual
            sums[table][row] += weights.sum() * spread
