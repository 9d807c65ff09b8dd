"""A program's worlds, whose atoms no one circuit need hold."""

from functools import cached_property
from typing import Any

import numpy as np

from circlog.explaining.basis import Basis
from circlog.explaining.worlds import Worlds
from circlog.formulas.questions import Given
from circlog.languages.problog.frontend import ProgramFrontend
from circlog.limits import Limits
from circlog.sampling.programs import ProgramSampler
from circlog_ir.circuit.model import TRUTH_VALUES, Variable
from circlog_runtime.cases import Data
from circlog_runtime.traces.explanations import Explanation, unobserved
from circlog_runtime.traces.notebook import Listing
from circlog_runtime.traces.samples import generator
from circlog_runtime.traces.states import States


class ProgramWorlds(Worlds):
    def __init__(self, frontend: ProgramFrontend, own_evidence: bool, limits: Limits) -> None:
        super().__init__(frontend.without_queries(), own_evidence, limits)
        self._program = frontend

    @cached_property
    def _basis(self) -> Basis:
        return Basis(*self._program.world(None, self._own_evidence))

    def sample(self, n: int, given: Given, seed: int | None) -> States:
        sampler = ProgramSampler(self._program, given, self._own_evidence, self._limits)
        return sampler.exactly(n, generator(n, seed))

    def complete(self, data: Data, given: Given) -> tuple[States, Any]:
        states, logs = self._complete(self._basis.names, data, given)
        return self._basis.extended(states), logs

    def _best_worlds(self, given: Given, k: int) -> list[Explanation]:
        names = self._basis.names
        best = self._best(names, given, k)
        codes = np.array([[own[n] == "false" for n in names] for _, own in best], np.int8)
        states = States([Variable(name, TRUTH_VALUES) for name in names], codes)
        observed = self._observed(given)
        return Listing(
            Explanation(log, {name: state for name, state in world.items() if name not in observed})
            for (log, _), world in zip(best, self._basis.extended(states).rows())
        )

    def _observed(self, given: Given) -> set[str]:
        names, (event, _) = self._compilation.circuit.names, self._compilation.evidence(given)
        return set(names.numbers) - {names.variables[n].name for n in unobserved(names, event[1])}
