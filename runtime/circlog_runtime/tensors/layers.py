"""Running a circuit by layers: a gather, a sum and a `logaddexp` for each, all on logarithms.

Derivatives are layers too, so one at a probability of zero is as exact as any other.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from circlog_runtime.tensors.backend import Backend, Tensor


class Layers(NamedTuple):
    """A table has a row for the number one, each input, each constant, and each layer's nodes."""

    constants: NDArray[np.float64]
    reads: NDArray[np.intp]
    """For the nodes `a * b + c * d`, rows of a, c, b and d."""
    widths: list[int]
    results: NDArray[np.intp]


Sweep = Callable[[Backend, Layers, Tensor], Tensor]
"""Gives the whole table, from its first rows."""


def layer(xp: Any, table: Tensor, reads: Tensor, **out: Tensor) -> Tensor:
    operands = table[reads]
    terms = operands[:2] + operands[2:]
    return xp.logaddexp(terms[0], terms[1], **out)


def sweep_in_place(backend: Backend, layers: Layers, leaves: Tensor) -> Tensor:
    xp, reads, first = backend.xp, backend.constant(layers.reads), len(leaves)
    shape = first + reads.shape[1], leaves.shape[1]
    table = xp.empty(shape, dtype=leaves.dtype, device=leaves.device)
    table[:first], nodes, start = leaves, table[first:], 0
    for width in layers.widths:
        layer(xp, table, reads[:, start : start + width], out=nodes[start : start + width])
        start += width
    return table


def run_layers(
    backend: Backend, layers: Layers, logs: Tensor, sweep: Sweep = sweep_in_place
) -> tuple[Tensor, Tensor]:
    """Gives what `Passes` describes."""
    xp, inputs = backend.xp, logs.T
    one = xp.zeros_like(inputs[:1])
    leaves = xp.concatenate([one, inputs, backend.constant(layers.constants)[:, None] + one])
    results = sweep(backend, layers, leaves)[backend.constant(layers.results)]
    roots = results[0] + inputs.clip(0, 0).sum(axis=0)  # even an unused NaN shows
    return roots, xp.where(roots == -math.inf, roots, results[1:] - roots).T
