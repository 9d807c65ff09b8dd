"""Asking a grammar about sentences."""

from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import Any

from circlog.derivations.model import Derivation
from circlog.derivations.sequences import SequenceModel, Symbols
from circlog.languages.pcfg.chart import GrammarSource
from circlog.languages.pcfg.parses import chart_keeps_derivations, parses, sentences, tree_of
from circlog_runtime.traces.explanations import best_parameters


class GrammarModel(SequenceModel):
    """A query is a sentence: its words with spaces between them, or a list of them."""

    noun = "word"

    def read(self, query: Any) -> tuple[str, Symbols]:
        if isinstance(query, str):
            return query, tuple(query.split())
        return " ".join(query), tuple(query)

    def _explain(self, query: Any, **options: Any) -> Iterator[Derivation]:
        source, words = self._unsaved(GrammarSource), self.read(query)[1]
        if not self._uses_chart:
            for log, rules in parses(source.grammar, words, source.limits).best():
                yield Derivation(log, tree_of(rules))
            return
        for circuit, _ in self._batches([words]):
            indicators = circuit.indicators(circuit.chosen(words) or [])
            for log, numbers in best_parameters(circuit.evaluator, indicators):
                yield Derivation(log, tree_of([source.rules[n] for n in numbers]))

    def _sample(self, random: Random, **options: Any) -> Iterator[str]:
        source = self._unsaved(GrammarSource)
        for rules in sentences(source.grammar, source.limits).draws(random):
            yield " ".join(branch.label for branch in tree_of(rules) if branch.is_word)

    @cached_property
    def _uses_chart(self) -> bool:
        return chart_keeps_derivations(self._unsaved(GrammarSource).grammar)
