"""Asking a stochastic logic program, or its saved circuit, about atoms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, islice, product
from random import Random
from typing import Any

from circlog.derivations.model import Derivation, DerivationModel, DerivationResult, Ratio
from circlog.derivations.trees import Branch, Tree
from circlog.engine.bindings import numbered
from circlog.languages.slp.instances import InstanceCheck
from circlog.languages.slp.refutations import Refutations
from circlog.languages.slp.restarts import restarting
from circlog.languages.slp.source import ANSWERS, TOTAL, SlpSource, goal_for
from circlog.languages.slp.weights import Weighed, Weights, common_instance
from circlog.prolog.reader import Origin, read_term
from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError, LimitError, Source, describe_places
from circlog_ir.terms.operators import Operators
from circlog_ir.terms.printer import brief, format_term
from circlog_ir.terms.term import Term, is_ground
from circlog_runtime.sensitivity import Sensitivity, sensitivities


class SlpModel(DerivationModel):
    """A query is an atom. Its probability is the weight of its refutations over the goal's, Z."""

    options = frozenset(["goal", "derivations"])
    sample_options = frozenset(["goal", "forward"])

    def __init__(self, source: SlpSource | CompiledModel) -> None:
        self._source = source
        self._check = InstanceCheck(source) if isinstance(source, SlpSource) else lambda *_: None
        if isinstance(source, SlpSource):
            self._operators, self._saved_goals = source.operators, []
        else:
            self._operators = Operators(source.operators)
            self._saved_goals = [self._read(goal)[0] for goal in source.queries]
        self._weights = Weights(source, lambda text: self._read(text)[0])

    def success(self, goal: str) -> float:
        """Z: the weight of all the goal's refutations."""
        return math.exp(_log(self._weights.total(*self._read(goal))))

    def derivations(self, goal: str, count: int) -> list[dict[str, Any]]:
        """The most probable finished derivations of the goal, those that fail included."""
        return self._derivations(*self._read(goal), count)

    def clause_counts(self, goal: str) -> dict[str, dict[str, float]]:
        """For each clause, the draws that a derivation expects: "successful" and "failed"."""
        return self._clauses("counting draws").clause_counts(*self._read(goal))

    def checked(self, query: str) -> str:
        self._read(query)
        return query

    def compiled(self) -> CompiledModel:
        if isinstance(self._source, CompiledModel):
            return self._source
        atoms, goals = ([self._read(text) for text in texts] for texts in self.scope[:2])
        if not atoms and not goals:
            raise CirclogError(
                "this model has a circuit for each goal; compile it for atoms or a --goal"
            )
        source, forests = self._source, {}
        for goal, origin in goals:
            try:
                forests[ANSWERS, goal] = source.forest(ANSWERS, goal, origin)
            except LimitError as error:
                if not atoms:
                    error.message += "\nIf it has endless answers, name the atoms to compile."
                    raise
        goals = goals or [(self._goal_of(atom, None), origin) for atom, origin in atoms]
        for (atom, origin), (goal, _) in product(atoms, dict(goals).items()):
            self._check(atom, goal, origin)
        for kind, (term, origin) in (
            *((TOTAL, g) for g in goals),
            *((_kind(a[0]), a) for a in atoms),
        ):
            if (kind, term) not in forests:
                forests[kind, term] = source.forest(kind, term, origin)
        return source.compile(forests, list(dict.fromkeys(goal for goal, _ in goals)))

    def ratios(self, queries: Sequence[Any], **options: Any) -> Iterator[Ratio]:
        self._clauses("an exact answer")
        for goal, _, total, answers in self._asked(queries, options):
            for label, weighed in answers.items():
                parts = filter(None, (total, weighed))
                if any(id(part.weight.model) in self._weights.truncated for part in parts):
                    cause = f"{brief(goal)} has endless refutations, summed only to a tolerance"
                    raise CirclogError(f"{cause}, so it has no exact answer")
                yield Ratio(label, weighed and weighed.weight, total.weight)

    def _asked(
        self, queries: Sequence[Any], options: dict[str, Any]
    ) -> Iterator[tuple[Term, Origin, Weighed, dict[str, Weighed | None]]]:
        """For each query: its goal, with that one's place and weight; and its answers by label."""
        chosen = self._chosen_goal(options)
        if not queries and not chosen and not self._saved_goals:
            raise CirclogError("name an atom to ask about, or a --goal")
        given = self._read(chosen) if chosen else None
        for text in queries or [chosen or self._text(self._saved_goals[0])]:
            query, origin = self._read(text)
            goal, where = self._goal_of(query, given and given[0]), given[1] if given else origin
            total, answers = self._divisor(goal, where), self._answers(query, goal, origin)
            labels = [text] if is_ground(query) else map(self._text, answers)
            yield goal, where, total, dict(zip(labels, answers.values()))

    def _query(self, queries: Sequence[Any], **options: Any) -> DerivationResult:
        logs: dict[str, float] = {}
        weights: dict[str, float] = {}
        totals: dict[Term, tuple[float, Origin]] = {}
        for goal, where, total, answers in self._asked(queries, options):
            totals[goal] = total.log, where
            for label, log in zip(answers, map(_log, answers.values())):
                logs[label], weights[label] = min(log - total.log, 0.0), math.exp(log)
        details: dict[str, Any] = {"weights": weights}
        successes = {self._text(goal): math.exp(total) for goal, (total, _) in totals.items()}
        details |= (
            {"success": successes.popitem()[1]} if len(totals) == 1 else {"successes": successes}
        )
        if count := options.get("derivations"):
            listed = (
                self._derivations(goal, origin, count) for goal, (_, origin) in totals.items()
            )
            details["derivations"] = [derivation for own in listed for derivation in own]
        return DerivationResult(logs, details)

    def _explain(self, query: Any, **options: Any) -> Iterator[Derivation]:
        source, (atom, goal, origin) = self._clauses("a proof"), self._within_goal(query, options)
        total = self._divisor(goal, origin).log
        if atom is not None:
            for log, proof in Refutations(source.slp, atom, origin, source.limits).best():
                answer, *goals = map(self._text, proof.goals)
                tree = Tree(map(Branch, proof.depths, goals) if goals else [Branch(0, answer)])
                yield Derivation(min(log - total, 0.0), answer=answer, proof=tree)

    def _sample(self, random: Random, **options: Any) -> Iterator[str]:
        saved = map(self._text, self._saved_goals[:1])
        if (chosen := self._chosen_goal(options) or next(saved, None)) is None:
            raise CirclogError("name the goal to sample, with --goal")
        goal, origin = self._read(chosen)
        if isinstance(self._source, CompiledModel) and not options.get("forward"):
            return self._draw_saved(goal, origin, random)
        source = self._clauses("sampling forward")
        answers = restarting(source.slp, goal, random, source.limits)
        if not options.get("forward"):
            with suppress(LimitError):
                answers = Refutations(source.slp, goal, origin, source.limits).answers(random)
        return map(source.text, answers)

    def _draw_saved(self, goal: Term, origin: Origin, random: Random) -> Iterator[str]:
        answers, total = self._weights.answers(goal, origin), self._divisor(goal, origin).log
        texts = list(map(self._text, answers))
        shares = list(accumulate(math.exp(weighed.log - total) for weighed in answers.values()))
        while True:
            yield from random.choices(texts, cum_weights=shares)

    def _sensitivity(self, query: Any, **options: Any) -> list[Sensitivity]:
        atom, goal, origin = self._within_goal(query, options)
        total = self._divisor(goal, origin)
        if atom is None or not (weighed := self._weights.total(atom, origin)):
            return []
        written = self._source.slp.origins if isinstance(self._source, SlpSource) else ()
        origins = describe_places([label.location for label in written])
        return sensitivities(total.weight.model, weighed.slopes(), total.slopes(), origins)

    def _clauses(self, purpose: str) -> SlpSource:
        if isinstance(self._source, CompiledModel):
            cause = f"{purpose} needs the program itself: its circuit holds weights, and no clauses"
            raise CirclogError(cause)
        return self._source

    def _within_goal(self, text: str, options: dict[str, Any]) -> tuple[Term | None, Term, Origin]:
        """What the query and its goal have in common, if anything; and that goal."""
        (query, origin), chosen = self._read(text), self._chosen_goal(options)
        goal = self._goal_of(query, self._read(chosen)[0] if chosen else None)
        if (common := common_instance(query, goal)) is not None:
            self._check(common, goal, origin)
        return common, goal, origin

    def _chosen_goal(self, options: dict[str, Any]) -> str | None:
        return options.get("goal") or next(iter(self.scope.goals), None)

    def _divisor(self, goal: Term, origin: Origin) -> Weighed:
        if (total := self._weights.total(goal, origin)) is None or total.log == -math.inf:
            raise CirclogError(f"{brief(goal)} has no refutation to divide by", origin.location)
        return total

    def _goal_of(self, query: Term, given: Term | None) -> Term:
        saved = (goal for goal in self._saved_goals if common_instance(query, goal) is not None)
        return goal_for(query, given or next(saved, None))

    def _answers(self, query: Term, goal: Term, origin: Origin) -> Mapping[Term, Weighed | None]:
        common = common_instance(query, goal)
        if common is None:
            return {query: None} if is_ground(query) else {}
        self._check(common, goal, origin)
        if is_ground(common):
            return {common: self._weights.total(common, origin)}
        return self._weights.answers(common, origin)

    def _derivations(self, goal: Term, origin: Origin, count: int) -> list[dict[str, Any]]:
        total = math.exp(_log(self._weights.total(goal, origin)))
        listed = self._clauses("a list of derivations").derivations(goal)
        return [
            {
                "clauses": clauses,
                "answer": None if answer is None else self._text(answer),
                "derivation_probability": weight,
                "refutation_probability": weight / total if answer is not None else None,
            }
            for weight, clauses, answer in islice(listed, count)
        ]

    def _read(self, text: str) -> tuple[Term, Origin]:
        source = Source("<query>", text)
        return numbered((read_term(source, self._operators),))[0], Origin(source, 0, None)

    def _text(self, term: Term) -> str:
        return format_term(term, self._operators)


def _kind(atom: Term) -> str:
    return TOTAL if is_ground(atom) else ANSWERS


def _log(weighed: Weighed | None) -> float:
    return weighed.log if weighed else -math.inf
