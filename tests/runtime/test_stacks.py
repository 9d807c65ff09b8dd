"""Pieces that are learned together give what each gives as a case of its own."""

import numpy as np
import pytest

import circlog
from support import close

MODEL = """
domain(kind/1, [a, b]). domain(size/1, real). domain(seen/2, real).
kind(I) | between(0, 4, I) with [0.4, 0.6].
size(I) | kind(I) with [normal(0, 1), normal(3, 2)].
seen(I, J) | between(0, 1, J), size(I) with normal(0.5 + 0.8 * size(I), 1).
"""


@pytest.mark.parametrize(
    "columns", [["seen({},0)", "seen({},1)"], ["size({})", "seen({},0)"], ["size({})"]]
)
@pytest.mark.parametrize("outlier", [0, 200])
def test_independent_items_in_one_case_or_in_many(columns, outlier):
    values = np.random.default_rng(1).normal(2, 2, (len(columns), 5, 4))
    values[0, 2, 1] += outlier
    apart = {name.format(0): table.ravel() for name, table in zip(columns, values)}
    together = {name.format(i): v[i] for name, v in zip(columns, values) for i in range(5)}
    first, second = (
        circlog.learn(MODEL, d, language="blp", iterations=2) for d in (apart, together)
    )
    assert second.parameters == close(first.parameters)
    assert second.history == close(first.history)
