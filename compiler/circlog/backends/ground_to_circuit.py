"""A ground program's circuit, built one independent part at a time.

A part goes to the tables if they are cheap, and to SDDs if they are not possible. In between, the
two take turns with budgets that count work, so the choice is the same on every run.
"""

from collections.abc import Sequence
from contextlib import suppress

from circlog.analyses.independence import independent_parts
from circlog.backends.sdd.batches import batched, compile_jobs
from circlog.backends.sdd.job import Job
from circlog.backends.tabular.compiler import Tabulator
from circlog.limits import Limits
from circlog_ir.circuit.builder import CircuitBuilder
from circlog_ir.circuit.circuit import ONE, Circuit, Node
from circlog_ir.circuit.vtree import Vtree, reduce_balanced
from circlog_ir.errors import LimitError
from circlog_ir.ground.program import GroundProgram, Literal, atom_of

_FIRST_BUDGET = 80_000  # SDD elements; about a tenth of a second
_GROWTH = 4
_PAIRS_PER_ELEMENT = 7  # pairs of states that need about the time and memory of one element
_WORTH_A_TRY = 8  # how much cheaper than the tables' estimate a turn of SDDs must be


def parameters_of(program: GroundProgram) -> list[float]:
    return [probability for choice in program.choices for probability in choice.probabilities]


def circuit_for_queries(
    program: GroundProgram, observed: Sequence[Literal], queries: Sequence[Literal], limits: Limits
) -> Circuit:
    """A circuit for fixed evidence and parameters, with an indicator for each query.

    With those all zero its value is P(evidence), and the derivatives of its logarithm are the
    queries' probabilities. It can be far smaller than a circuit for the queries' joint states.
    """
    jobs, part_of = jobs_of(program, len(queries))
    for literal in observed:
        jobs[part_of[atom_of(literal)]].observed.append(literal)
    for indicator, literal in enumerate(queries, 1):
        jobs[part_of[atom_of(literal)]].probes.append((literal, indicator))
    assembly = _Assembly(program, len(queries), 0, limits)
    for job in jobs:
        if job.observed or job.probes:
            assembly.add(job, [])
    return assembly.finish()[0]


def circuit_for_exposed(program: GroundProgram, limits: Limits) -> tuple[Circuit, Vtree]:
    """A circuit with indicators, true then false, for each exposed goal; and its vtree."""
    count = len(program.exposed)
    jobs, part_of = jobs_of(program, 2 * count)
    shown: dict[int, list[tuple[Literal, Node]]] = {}
    for variable, literal in enumerate(program.exposed.values()):
        shown.setdefault(part_of[atom_of(literal)], []).append((literal, 1 + 2 * variable))
    assembly = _Assembly(program, 2 * count, count, limits)
    for part, literals in shown.items():
        assembly.add(jobs[part], literals)
    return assembly.finish()


def jobs_of(program: GroundProgram, indicator_count: int) -> tuple[list[Job], list[int]]:
    parts, part_of = independent_parts(program)
    jobs = [Job(rules, [], [], [], []) for rules in parts]
    node = 1 + indicator_count
    for outcomes, probabilities, _, _ in program.choices:
        job = jobs[part_of[outcomes.start]]
        job.choices.append((outcomes.start, len(probabilities), node))
        node += len(probabilities)
        if 0 in probabilities:
            job.impossible.extend([a for a, p in zip(outcomes, probabilities) if not p])
    return jobs, part_of


class _Assembly:
    def __init__(
        self, program: GroundProgram, indicator_count: int, variable_count: int, limits: Limits
    ) -> None:
        self._program, self._limits = program, limits
        self._input_counts = indicator_count, sum([len(c.probabilities) for c in program.choices])
        self._builder = CircuitBuilder(1 + sum(self._input_counts))
        self._tabulator = Tabulator(self._builder, len(program.names), limits)
        self._vtree = Vtree(variable_count)
        self._roots: list[Node | None] = []
        self._tops: list[int | None] = []
        self._waiting: list[Job] = []

    def add(self, job: Job, shown: list[tuple[Literal, Node]]) -> None:
        tables = self._tabulator.prepare(job, shown)
        if tables is None:
            self._waiting.append(self._with_indicators(job, shown))
            return
        limits = self._limits
        budget = min(_FIRST_BUDGET, limits.sdd_size // _GROWTH)
        while (compiled := tables.compile(_PAIRS_PER_ELEMENT * budget)) is None:
            if budget == limits.sdd_size or tables.is_beyond(_PAIRS_PER_ELEMENT * limits.sdd_size):
                self._by_sdds([self._with_indicators(job, shown)], limits)
                return
            if _WORTH_A_TRY * _PAIRS_PER_ELEMENT * budget < tables.cost:
                with suppress(LimitError):
                    self._by_sdds(
                        [self._with_indicators(job, shown)], limits._replace(sdd_size=budget)
                    )
                    return
            budget = min(_GROWTH * budget + 1, limits.sdd_size)
        self._roots.append(compiled.root)
        if shown:
            self._graft(compiled.vtree(), [indicator for _, indicator in shown])

    def finish(self) -> tuple[Circuit, Vtree]:
        if self._waiting:
            self._by_sdds(batched(self._waiting), self._limits)
        builder, roots = self._builder, [root for root in self._roots if root is not None]
        is_zero = len(roots) < len(self._roots)
        root = builder.sum([]) if is_zero else reduce_balanced(builder.product, roots or [ONE])
        reduce_balanced(self._vtree.join, self._tops or [None])
        return builder.finish(*self._input_counts, root), self._vtree

    def _with_indicators(self, job: Job, shown: list[tuple[Literal, Node]]) -> Job:
        """For SDDs they are the outcomes of one more choice, observed to agree with the goal."""
        job = Job(job.rules.copy(), job.choices.copy(), job.observed.copy(), *job[3:])
        for literal, indicator in shown:
            true, false, agrees = (len(self._program.names) + 2 * indicator + i for i in range(3))
            job.choices.append((true, 2, indicator))
            job.rules[agrees] = [(literal, true), (~literal, false)]
            job.observed.append(agrees)
        return job

    def _by_sdds(self, jobs: list[Job], limits: Limits) -> None:
        results = compile_jobs(self._program, jobs, self._builder, limits)
        for job, (root, vtree) in zip(jobs, results):
            self._roots.append(root)
            if self._vtree.leaf_count:
                self._graft(vtree, [node for _, _, node in job.choices])

    def _graft(self, vtree: Vtree, inputs: list[Node]) -> None:
        """`inputs` has the first input of each of the vtree's first leaves."""
        leaves = [node // 2 if node <= self._input_counts[0] else None for node in inputs]
        leaves += [None] * (vtree.leaf_count - len(leaves))
        self._tops.append(self._vtree.graft(vtree, leaves)[-1])
