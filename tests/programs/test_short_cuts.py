"""The short ways that large tables of facts take: plain facts, and folding read-once formulas."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

import circlog
from circlog.loading import load
from circlog.passes import fold_read_once
from support import close, probabilities
from worlds import Program, Rule, worlds


@st.composite
def formulas(draw):
    """Three atoms, each a disjunction over coins and the atoms before it."""
    names = [f"c{number}" for number in range(7)]
    rules = [Rule([(draw(st.sampled_from([0, 2, 3, 7, 9])), (name, []))], []) for name in names]
    for head in "pqr":
        operands = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True))
        atoms = st.sampled_from([(name, []) for name in operands])
        body = st.lists(st.tuples(st.sampled_from([True, True, False]), atoms), max_size=3)
        rules += [
            Rule([(None, (head, []))], b) for b in draw(st.lists(body, min_size=1, max_size=3))
        ]
        names = [head, *(name for name in names if name not in operands or draw(st.booleans()))]
    return Program(rules, dict.fromkeys(draw(st.sampled_from(["r", "r", "qr", "pr"])), 0), [])


@settings(max_examples=200)
@given(formulas())
def test_folding_keeps_the_meaning(program):
    every_world = list(worlds(program))
    expected = {a: sum(w for w, true, _ in every_world if a in true) for a in program.atoms}
    assert probabilities(program.text()) == close(expected)


def test_a_hierarchical_query_folds_to_one_coin():
    text = """0.5::open(S) :- between(1, 4, S).
        0.2::stocks(S,I) :- between(1, 4, S), between(1, 3, I).
        0.1::strike. sells(S) :- stocks(S,_), open(S).
        any :- sells(_), \\+ strike. query(any)."""
    ground = load(text, "problog", circlog.Limits()).grounded([]).ground
    (choice,) = fold_read_once(ground).choices
    chance = 0.9 * (1 - (1 - 0.5 * (1 - 0.8**3)) ** 4)
    assert choice.probabilities == close((chance, 1 - chance))


def test_folding_neither_cancels_nor_underflows():
    text = "0.5::c(N) :- between(1, 2000, N). any :- c(_). few :- between(1, 100, N), c(N)."
    assert probabilities(text, "not few") == close({"not few": 0.5**100})
    result = circlog.query(text + " evidence(any, false). query(true).\n", language="problog")
    assert result.log_evidence == close(2000 * math.log(0.5))


def test_a_plain_fact_is_one_choice_however_it_is_reached():
    text = """0.5::e(a,b). 0.3::e(b,b). 0.2::e(c,c). e(d,1).
        first :- e(b,b), e(X,X), X = b.
        second :- e(X,X), X = c, \\+ e(c,c).
        label(P) :- clause(e(b,b), true, P)."""
    found = probabilities(text, "first", "second", "label(_)", "e(d,1)")
    assert found == close({"first": 0.3, "second": 0, "label(0.3)": 1, "e(d,1)": 1})


def test_plain_facts_of_every_length_keep_their_order():
    text = "f(a,1,b,2). f(c, 30, d, 4). f(e,X,X,5). f(g,007,h,8). g(1). g(z). g(1)."
    rules = " all(L,M) :- findall(A-B-D, f(A,B,_,D), [L,M|_]). gs(L) :- findall(X, g(X), L)."
    assert probabilities(text + rules, "all(_,_)", "gs(_)") == {
        "all(a-1-2,c-30-4)": 1,
        "gs([1,z,1])": 1,
    }
