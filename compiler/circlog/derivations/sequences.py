"""Models of sequences of symbols: grammars and hidden Markov models.

Their circuits have the variable `length`, then the symbol at each position, then any others.
The sequences of one length share a circuit, and run as a batch.
"""

import logging
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, Protocol

from circlog.derivations.model import DerivationModel, DerivationResult
from circlog_ir.circuit.model import CompiledModel, Variable
from circlog_ir.circuit.vtree import Vtree, reduce_balanced
from circlog_ir.errors import CirclogError
from circlog_runtime.evaluator import Evaluator
from circlog_runtime.sensitivity import Sensitivity, log_slopes, sensitivities

Symbols = tuple[str, ...]

_CELLS_PER_BATCH = 1 << 22
CIRCUITS_KEPT = 64


class SequenceSource(Protocol):
    def knows(self, symbol: str) -> bool:
        """False if the symbol is sure to have probability zero."""

    def compile(self, length: int, sequences: Sequence[Symbols] | None) -> CompiledModel:
        """A circuit for these sequences of that length; or else for all that are no longer."""


def sequence_variables(
    lengths: Sequence[int], name: str, symbols: Sequence[Symbols]
) -> list[Variable]:
    positions = (Variable(f"{name}({n})", states or ("",)) for n, states in enumerate(symbols, 1))
    return [Variable("length", tuple(map(str, lengths))), *positions]


def balanced_vtree(leaf_count: int) -> Vtree:
    vtree = Vtree(leaf_count)
    leaves: list[int | None] = [*range(leaf_count)]
    reduce_balanced(vtree.join, leaves or [None])
    return vtree


class SequenceCircuit:
    def __init__(self, model: CompiledModel) -> None:
        self.model = model
        self.evaluator = Evaluator(model.circuit, model.parameters)
        self.starts = list(accumulate((len(v.states) for v in model.variables), initial=0))
        lengths = model.variables[0].states if model.variables else ()
        if not lengths or not all(map(str.isdecimal, lengths)):
            raise CirclogError("damaged circuit file: it has no lengths")
        self.longest = min(max(map(int, lengths)), len(model.variables) - 1)
        shared: dict[Symbols, dict[str, int]] = {}
        self._numbers = [
            shared.get(states) or shared.setdefault(states, {s: n for n, s in enumerate(states)})
            for _, states in model.variables[: self.longest + 1]
        ]

    def chosen(self, sequence: Symbols) -> list[int] | None:
        """The indicators that spell the sequence, if the circuit has them all."""
        spelled = zip(self.starts, self._numbers, (str(len(sequence)), *sequence))
        try:
            return [start + numbers[symbol] for start, numbers, symbol in spelled]
        except KeyError:
            return None

    def indicators(self, chosen: list[int]) -> list[float]:
        hidden = self.starts[self.longest + 1]
        row = [0.0] * hidden + [1.0] * (self.starts[-1] - hidden)
        for indicator in chosen:
            row[indicator] = 1.0
        return row

    def log_probabilities(self, sequences: Sequence[Symbols]) -> Iterator[float]:
        spelled = list(map(self.chosen, sequences))
        logs = iter(self._evaluate([chosen for chosen in spelled if chosen]))
        return (next(logs) if chosen else -math.inf for chosen in spelled)

    def _evaluate(self, spelled: list[list[int]]) -> Iterator[float]:
        if self.evaluator.is_small(len(spelled)):
            yield from (self.evaluator.evaluate(self.indicators(row), 0)[0] for row in spelled)
            return

        import numpy as np

        blank, size = np.array(self.indicators([])), max(8, _CELLS_PER_BATCH // self.starts[-1])
        for first in range(0, len(spelled), size):
            cases = np.tile(blank, (len(spelled[first : first + size]), 1))
            for case, chosen in zip(cases, spelled[first : first + size]):
                case[chosen] = 1.0
            yield from self.evaluator.evaluate_batch(cases, 0)[0].tolist()


class SequenceModel(DerivationModel):
    noun: str
    """What a symbol is called."""
    _source: SequenceSource | CompiledModel

    def __init__(self, source: SequenceSource | CompiledModel) -> None:
        self._source = source
        self._saved = SequenceCircuit(source) if isinstance(source, CompiledModel) else None
        self._recent: dict[int, SequenceCircuit] = {}

    @abstractmethod
    def read(self, query: Any) -> tuple[str, Symbols]:
        """A query's label, and its symbols."""

    def checked(self, query: str) -> str:
        return self.read(query)[0]

    def compiled(self) -> CompiledModel:
        if isinstance(self._source, CompiledModel):
            return self._source
        if self.scope.length is None:
            raise CirclogError(
                "this model has a circuit for each length; make one with compile --length N"
            )
        return self._source.compile(self.scope.length, None)

    def _query(self, queries: Sequence[Any], **options: Any) -> DerivationResult:
        sequences = dict(map(self.read, queries))
        logs = dict.fromkeys(sequences.values(), -math.inf)
        for circuit, group in self._batches(list(logs)):
            logs.update(zip(group, circuit.log_probabilities(group)))
        return DerivationResult({label: logs[symbols] for label, symbols in sequences.items()}, {})

    def _sensitivity(self, query: Any, **options: Any) -> list[Sensitivity]:
        sequence = self.read(query)[1]
        for circuit, _ in self._batches([sequence]):
            indicators = circuit.indicators(circuit.chosen(sequence) or [])
            return sensitivities(circuit.model, log_slopes(circuit.evaluator, indicators))
        return []

    def _batches(self, sequences: list[Symbols]) -> Iterator[tuple[SequenceCircuit, list[Symbols]]]:
        unknown = self.unknown({symbol for sequence in sequences for symbol in sequence})
        for symbol in sorted(unknown):
            message = "unknown %s %s: whatever contains it has probability 0"
            logging.getLogger("circlog").warning(message, self.noun, symbol)
        by_length: dict[int, list[Symbols]] = {}
        for sequence in filter(unknown.isdisjoint, sequences):
            by_length.setdefault(len(sequence), []).append(sequence)
        for length, group in by_length.items():
            yield self.circuit_for(length, group), group

    def circuit_for(self, length: int, group: list[Symbols]) -> SequenceCircuit:
        if self._saved is not None:
            if length > self._saved.longest:
                raise CirclogError(
                    f"this circuit takes at most {self._saved.longest} {self.noun}s, not {length}\n"
                    "Compile the model again with a larger --length."
                )
            return self._saved
        circuit = self._recent.pop(length, None)
        if circuit is None or not all(map(circuit.chosen, group)):
            assert not isinstance(self._source, CompiledModel)
            circuit = SequenceCircuit(self._source.compile(length, group))
        self._recent[length] = circuit
        if len(self._recent) > CIRCUITS_KEPT:
            del self._recent[next(iter(self._recent))]
        return circuit

    def unknown(self, symbols: set[str]) -> set[str]:
        if isinstance(self._source, CompiledModel):
            assert self._saved is not None
            positions = self._source.variables[1 : self._saved.longest + 1]
            unknown = symbols.difference(*{variable.states for variable in positions})
        else:
            unknown = {symbol for symbol in symbols if not self._source.knows(symbol)}
        return unknown
