"""The weights of goals: compiled as they are asked for, or read from a saved circuit."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from circlog.derivations.model import Weight
from circlog.derivations.readout import multiplied_by
from circlog.engine.bindings import Bindings, numbered, renamed, resolve, subsumes, unify
from circlog.languages.slp.source import ANSWERS, TOTAL, SlpSource
from circlog.prolog.reader import Origin
from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError
from circlog_ir.terms.printer import brief
from circlog_ir.terms.term import Struct, Term
from circlog_runtime.evaluator import Evaluator
from circlog_runtime.logarithms import log_sum
from circlog_runtime.sensitivity import log_slopes


class Weighed(NamedTuple):
    log: float
    weight: Weight

    def slopes(self) -> tuple[float, list[float]]:
        model, indicators, chosen = self.weight
        picked = set(chosen)
        alone = [float(n in picked) for n in range(len(indicators))]
        return log_slopes(Evaluator(model.circuit, model.parameters), alone)


class Weights:
    def __init__(self, source: SlpSource | CompiledModel, read: Callable[[str], Term]) -> None:
        self._source, self._read = source, read
        self._known: dict[tuple[str, Term], dict[Term, Weighed]] = {}
        self.truncated: set[int] = set()
        """The identities of the circuits that sum endless refutations only to a tolerance."""
        if isinstance(source, CompiledModel):
            self._evaluate(source)

    def total(self, goal: Term, origin: Origin) -> Weighed | None:
        """That of all the goal's refutations, unless it has no answer."""
        answers = self._weigh(TOTAL, goal, origin)
        return _sum(answers.values()) if answers else None

    def answers(self, goal: Term, origin: Origin) -> dict[Term, Weighed]:
        return self._weigh(ANSWERS, goal, origin)

    def _weigh(self, kind: str, goal: Term, origin: Origin) -> dict[Term, Weighed]:
        if (kind, goal) not in self._known and isinstance(self._source, SlpSource):
            forest = self._source.forest(kind, goal, origin)
            self._evaluate(model := self._source.compile({(kind, goal): forest}, []))
            self.truncated.update([id(model)] * forest.is_truncated)
        if (kind, goal) in self._known:
            return self._known[kind, goal]
        for (other_kind, other), answers in self._known.items():
            if other_kind == ANSWERS and subsumes(other, *renamed((goal,))):
                found: dict[Term | None, list[Weighed]] = {}
                for answer, weighed in answers.items():
                    found.setdefault(common_instance(answer, goal), []).append(weighed)
                return {answer: _sum(own) for answer, own in found.items() if answer is not None}
        hint = "To expose it, compile again with it as an argument or as the --goal."
        raise CirclogError(f"this circuit does not expose {brief(goal)}\n{hint}", origin.location)

    def _evaluate(self, model: CompiledModel) -> None:
        ones = [1.0] * model.circuit.indicator_count
        nodes = multiplied_by(model.circuit, range(len(ones)))
        logs = enumerate(Evaluator(model.circuit, model.parameters).log_values(ones, nodes))
        for name, states in model.variables:
            term = self._read(name)
            if type(term) is not Struct:
                raise CirclogError("damaged circuit file: a variable names no goal")
            self._known[term.name, term.args[0]] = {
                self._read(state): Weighed(log, Weight(model, ones, [number]))
                for state, (number, log) in zip(states, logs)
                if state
            }


def common_instance(first: Term, second: Term) -> Term | None:
    bindings: Bindings = {}
    (second,) = renamed((second,))
    return numbered((resolve(first, bindings),))[0] if unify(first, second, bindings) else None


def _sum(parts: Iterable[Weighed]) -> Weighed:
    logs, weights = zip(*parts)
    chosen = [number for weight in weights for number in weight.chosen]
    return Weighed(log_sum(logs), weights[0]._replace(chosen=chosen))
