"""Independent samples, drawn from the root of a circuit down, so that none is rejected."""

from typing import Any

import numpy as np

from circlog_runtime.compiled import CompiledCircuit, posterior
from circlog_runtime.evaluator import Evaluator
from circlog_runtime.traces import walks
from circlog_runtime.traces.explanations import check_count
from circlog_runtime.traces.index import room_for
from circlog_runtime.traces.states import Codes, States, blank_codes

__all__ = ["States", "draw_traces", "generator", "sample"]

_CELLS_PER_CALL = 1 << 21  # they stay in the cache; and Ctrl-C is noticed only between calls
_PRODUCTS_PER_CELL = 3


def generator(count: int, seed: int | None) -> np.random.Generator:
    check_count(count, 0)
    check_count(0 if seed is None else seed, 0)
    return np.random.default_rng(seed)


def sample(
    circuit: CompiledCircuit,
    evaluator: Evaluator,
    indicators: list[float],
    count: int,
    seed: int | None,
) -> States:
    circuit.check_discrete()
    random, variables = generator(count, seed), circuit.model.variables
    codes = blank_codes(variables, count)
    draw_traces(evaluator, indicators, circuit.leaves, codes, random)
    return States(variables, codes)


def draw_traces(
    evaluator: Evaluator,
    indicators: list[float],
    leaves: walks.Leaves,
    codes: Codes,
    random: np.random.Generator,
) -> None:
    """Write a random trace's states into each row. What it does not mention is left as it is."""
    posterior(evaluator, indicators, marginals=False)
    circuit, (count, width) = evaluator.circuit, codes.shape
    nodes, size = circuit.node_count, circuit.size
    logs = np.array(evaluator.log_values(indicators, range(nodes)))
    draw: Any = walks.draw
    if not evaluator.interprets(_PRODUCTS_PER_CELL * count * width):
        from circlog_runtime.driver import drawer

        draw = drawer()
    walk = evaluator.index.terms, logs, circuit.root, circuit.input_count, leaves, room_for(size)
    step = 1 + _CELLS_PER_CALL // (1 + width)
    places, waits = np.zeros(nodes, np.int64), np.empty(size)
    stack = np.empty(6 * (step + nodes), np.int64)
    for first in range(0, count, step):
        columns = codes[first : first + step].T
        rows = np.arange(columns.shape[1], dtype=np.uint32)
        draw(*walk, walks.Picks(places, waits, rows, stack), random, columns)
