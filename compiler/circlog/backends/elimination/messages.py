"""Passing messages along a contraction tree, on arrays of numbers.

A circuit keeps every table that it makes. This keeps each only until its last use, and multiplies
as matrices, so it suits a wide model that is asked once.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circlog.backends.elimination.steps import Axes, regroup, step_for
from circlog.backends.elimination.tree import ContractionTree, Scope

Edge = tuple[int, int]
"""From a node of the tree to its neighbour."""

_RANGE = 340.0  # no product of two numbers within this many powers of e from one can underflow
_SMALL_MATRICES = 32  # products, below which a batch of them is quicker element by element
_COPIES = 2


class RangeError(ArithmeticError):
    """A table's entries differ too much for doubles to hold them all."""


class Message(NamedTuple):
    axes: Axes
    values: NDArray[np.float64]
    scale: float
    """The values are to be multiplied by e to this power."""
    low: float
    high: float
    """Bounds on the logarithms of the values that are not zero."""

    @classmethod
    def from_logs(cls, axes: Axes, logs: NDArray[np.float64]) -> "Message":
        finite = logs[logs > -math.inf]
        top, bottom = (float(finite.max()), float(finite.min())) if finite.size else (0.0, 0.0)
        if top - bottom > _RANGE:
            raise RangeError
        return cls(axes, np.exp(logs - top), top, bottom - top, 0.0)

    def in_range(self) -> "Message":
        if self.low >= -_RANGE and self.high <= _RANGE:
            return self
        top = float(self.values.max()) or 1.0
        low = math.log(self.values.min(where=self.values > 0, initial=top)) - math.log(top)
        if low < -_RANGE:
            raise RangeError
        return Message(self.axes, self.values / top, self.scale + math.log(top), low, 0.0)


class Messages:
    """The steps that bring the product of all the other tables to each wanted leaf."""

    def __init__(self, tree: ContractionTree, wanted: Sequence[int]) -> None:
        self._tree = tree
        self._parent = {child: node for node, pair in tree.children.items() for child in pair}
        first, second = tree.children[len(tree.scopes) - 1]
        self._parent[first], self._parent[second] = second, first
        self._ends = [(self._parent[leaf], leaf) for leaf in wanted]
        self._steps: dict[Edge, list[Edge]] = {}
        pending = self._ends[::-1]
        while pending:
            sources = self._sources(pending[-1])
            if missing := [edge for edge in sources if edge not in self._steps]:
                pending += missing
            else:
                self._steps[pending.pop()] = sources

    def peak_entries(self) -> int:
        """The most that are held at once, with the copies that a step makes."""
        held = peak = 0
        for edge, sources, spent in self._schedule():
            held += self._size(edge)
            peak = max(peak, held + _COPIES * max(map(self._size, [edge, *sources])))
            held -= sum(map(self._size, spent))
        return peak

    def send(self, leaves: Sequence[Message]) -> list[Message]:
        held: dict[Edge, Message] = {}
        for edge, sources, spent in self._schedule():
            if sources:
                first, second = map(held.__getitem__, sources)
                held[edge] = _product(first, second, self._scope(edge), self._tree.sizes).in_range()
            else:
                held[edge] = leaves[edge[0]]
            for source in spent:
                del held[source]
        return [held[edge] for edge in self._ends]

    def _schedule(self) -> Iterator[tuple[Edge, list[Edge], list[Edge]]]:
        """Each edge, those that it is made from, and those of them that are needed no more."""
        uses = Counter(source for sources in self._steps.values() for source in sources)
        for edge, sources in self._steps.items():
            uses.subtract(sources)
            yield edge, sources, [source for source in sources if not uses[source]]

    def _sources(self, edge: Edge) -> list[Edge]:
        node, receiver = edge
        neighbours = *self._tree.children.get(node, ()), self._parent[node]
        return [(other, node) for other in neighbours if other != receiver]

    def _scope(self, edge: Edge) -> Scope:
        return self._tree.scopes[edge[self._parent[edge[0]] != edge[1]]]

    def _size(self, edge: Edge) -> int:
        return self._tree.size(self._scope(edge))


def _product(first: Message, second: Message, kept: Scope, sizes: Sequence[int]) -> Message:
    """The larger table's variables stay innermost, where they are copied in long runs."""
    large, small = (first, second) if first.values.size > second.values.size else (second, first)
    *_, batch, rows, columns, inner = step_for((0, 0, 0), large.axes, small.axes, kept)

    def arranged(table: Message, *groups: Axes) -> NDArray[np.float64]:
        return regroup(table.values, table.axes, groups, sizes)

    if math.prod([sizes[v] for v in rows + columns + inner]) < _SMALL_MATRICES:
        operands = arranged(small, columns, inner, batch), arranged(large, inner, rows, batch)
        axes, values = columns + rows + batch, np.einsum("cib,irb->crb", *operands)
    else:
        if large.axes[-1:] == inner[-1:]:
            right = arranged(large, batch, rows, inner).swapaxes(1, 2)
        else:
            right = arranged(large, batch, inner, rows)
        left = arranged(small, batch, columns, inner)
        axes, values = batch + columns + rows, left @ right if inner else left * right
    high = first.high + second.high + sum([math.log(sizes[variable]) for variable in inner])
    return Message(axes, values.ravel(), first.scale + second.scale, first.low + second.low, high)
