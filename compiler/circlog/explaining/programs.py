"""A program's worlds, whose atoms no one circuit need hold."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from circlog.compilation import Compilation
from circlog.explaining.basis import Basis
from circlog.explaining.local_sums import without_hidden_choices
from circlog.explaining.worlds import Worlds
from circlog.formulas.answers import Event
from circlog.formulas.questions import Expression, Given, given_parts
from circlog.languages.problog.frontend import ProgramFrontend
from circlog.limits import Limits
from circlog.sampling.programs import ProgramSampler
from circlog_ir.circuit.model import TRUTH_VALUES, CompiledModel, Variable
from circlog_ir.ground.program import GroundProgram
from circlog_runtime.traces.explanations import Explanation, unobserved
from circlog_runtime.traces.notebook import Listing
from circlog_runtime.traces.samples import generator
from circlog_runtime.traces.states import States

if TYPE_CHECKING:
    from circlog_runtime.cases import Data


class ProgramWorlds(Worlds):
    def __init__(self, frontend: ProgramFrontend, own_evidence: bool, limits: Limits) -> None:
        super().__init__(frontend.without_queries(), own_evidence, limits)
        self._program = frontend

    def sample(self, n: int, given: Given, seed: int | None) -> States:
        sampler = ProgramSampler(self._program, given, self._own_evidence, self._limits)
        return sampler.exactly(n, generator(n, seed))

    def complete(self, data: "Data", given: Given) -> tuple[States, Any]:
        basis, worlds, names = self._serving(given)
        states, logs = worlds.complete_over(names, data, given)
        return basis.extended(states), logs

    def _best_worlds(self, given: Given, k: int) -> list[Explanation]:
        basis, worlds, names = self._serving(given)
        best, observed = worlds.best_over(names, given, k), worlds.observed(given)
        codes = np.array([[own[n] == "false" for n in names] for _, own in best], np.int8)
        states = basis.extended(States([Variable(n, TRUTH_VALUES) for n in names], codes))
        return Listing(
            Explanation(log, {name: state for name, state in world.items() if name not in observed})
            for (log, _), world in zip(best, states.rows())
        )

    def _serving(self, given: Given) -> tuple[Basis, Worlds, list[str]]:
        """What to ask, and about which atoms. A search is bounded better by those in between."""
        (basis, whole), (formulas, by_name) = self._without_evidence, given_parts(given)
        named = self._program.goals_in([*formulas, *(str(n) for own in by_name for n in own)])
        if named and not (whole and basis.shown.keys() >= set(named)):
            basis, whole = self._world(given)  # it may bring atoms that cannot be listed
        return (basis, whole, basis.names) if whole else (basis, self, basis.with_ancestors())

    @cached_property
    def _without_evidence(self) -> tuple[Basis, Worlds | None]:
        return self._world(None)

    def _world(self, given: Given) -> tuple[Basis, Worlds | None]:
        basis = Basis(*self._program.world(given, self._own_evidence))
        if without_hidden_choices(basis.ground) is None:
            return basis, None
        return basis, _WholeWorlds(self._program, basis, self._own_evidence, self._limits)


class _Summed:
    """A program that is compiled without its hidden choices, where that can be done."""

    def __init__(self, program: ProgramFrontend, own_evidence: bool) -> None:
        self._program, self._own_evidence = program.without_queries(), own_evidence
        self.is_whole = False

    def compile(self, expose: Sequence[str]) -> CompiledModel:
        return self._program.compile_rewritten(expose, self._rewrite)

    def goals_in(self, expressions: Sequence[Expression]) -> list[str]:
        return self._program.goals_in(expressions)

    def defines(self, name: str) -> bool:
        return self._program.defines(name)

    def _rewrite(self, ground: GroundProgram) -> GroundProgram:
        ground.evidence = ground.evidence if self._own_evidence else []
        summed = without_hidden_choices(ground)
        self.is_whole = summed is not None
        return summed or ground


class _WholeWorlds(Worlds):
    """From circuits with no hidden choices, unless a question brings in atoms that have some."""

    def __init__(
        self, program: ProgramFrontend, basis: Basis, own_evidence: bool, limits: Limits
    ) -> None:
        self._summed = _Summed(program, own_evidence)
        super().__init__(
            self._summed, True, limits, Compilation(self._summed, basis.names, True, limits)
        )
        self._shown = basis.shown

    def _has_a_trace_a_world(self, event: Event) -> bool:
        names = self._compilation.circuit.names
        left = (names.variables[number].name for number in unobserved(names, event.indicators))
        return self._summed.is_whole and all(name in self._shown for name in left)
