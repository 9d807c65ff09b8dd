"""Listed products, regrouped into tiles of sums that have equally many terms.

A tile's sums stay in registers and do not wait for each other, and the processor can predict
where they end.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from circlog_ir.circuit.circuit import Circuit
from circlog_runtime.kernels import TILE

_PRODUCTS_PER_WINDOW = 1 << 18  # moving a sum further would take it away from its operands' cache
_LONGEST_SUM = 64  # a longer one is cut into pieces that can share a tile


class Run(NamedTuple):
    terms: int
    """Of each sum in each tile; 0 if the products are loose, and may read each other's targets."""
    sums: list[int]
    """The place of each sum's first product among the circuit's."""
    products: list[int]
    """In each tile, the first term of every sum, then the second, and so on."""


def runs_of(circuit: Circuit, stretch: slice) -> Iterator[Run]:
    loose: list[int] = []
    for start in range(stretch.start, stretch.stop, _PRODUCTS_PER_WINDOW):
        window = range(start, min(start + _PRODUCTS_PER_WINDOW, stretch.stop))
        for terms, sums in _alike(circuit, window):
            tiles = list(zip(*[iter(sums)] * TILE))
            if tiles:
                if loose:
                    yield Run(0, loose, loose)
                products = [first + n for tile in tiles for n in range(terms) for first in tile]
                yield Run(terms, sums[: TILE * len(tiles)], products)
                loose = []
            loose += (first + n for first in sums[TILE * len(tiles) :] for n in range(terms))
    if loose:
        yield Run(0, loose, loose)


def _alike(circuit: Circuit, window: range) -> Iterator[tuple[int, list[int]]]:
    """The window's sums by depth, so that operands come first, and then by length."""
    depths: dict[int, int] = {}
    groups = defaultdict(list)
    start = window.start
    for target, products in groupby(circuit.targets[start : window.stop]):
        end = start + len(list(products))
        operands = *circuit.lefts[start:end], *circuit.rights[start:end]
        depths[target] = 1 + max([depths.get(operand, 0) for operand in operands])
        for first in range(start, end, _LONGEST_SUM):
            groups[depths[target], min(end - first, _LONGEST_SUM)].append(first)
        start = end
    return ((terms, groups[depth, terms]) for depth, terms in sorted(groups))
