"""Best parses, refutations and state paths, and samples of them, against enumeration."""

import itertools
import json
import math
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import circlog
from circlog.cli import main
from frequencies import check_frequencies
from support import close

EXAMPLES = Path(__file__).parents[2] / "examples"
FLOOR = 1e-4
"""Enumeration leaves out lighter derivations, as there may be infinitely many."""


@st.composite
def grammars(draw):
    symbols = st.sampled_from(["s", "t", "'a'", "'b'", "'a'"])
    bodies = st.lists(symbols, min_size=draw(st.sampled_from([1, 0])), max_size=3).map(tuple)
    rules = {}
    for head, word in ("s", "'a'"), ("t", "'b'"):
        own = dict.fromkeys([(word,), *draw(st.lists(bodies, min_size=2, max_size=3))])
        rules[head] = dict(zip(own, (0.41, 0.29, 0.17, 0.11)))
    return rules


def derivations(rules, symbols, weight=1.0):
    """Each one's weight, words and bracketed trees."""
    if not symbols:
        yield weight, (), ()
    elif symbols[0] not in rules:
        for total, words, trees in derivations(rules, symbols[1:], weight):
            yield total, (symbols[0][1], *words), (symbols[0][1], *trees)
    else:
        for body, p in rules[symbols[0]].items():
            if weight * p > FLOOR:
                for total, words, trees in derivations(rules, body + symbols[1:], weight * p):
                    tree = f"({' '.join((symbols[0], *trees[: len(body)]))})"
                    yield total, words, (tree, *trees[len(body) :])


def as_grammar(rules):
    lines = (f"{h} -> {' '.join(b)} [{p}]\n" for h in rules for b, p in rules[h].items())
    return circlog.compile("".join(lines), "pcfg")


def as_program(rules):
    def body(symbols):
        return ", ".join(s if s in rules else f"[{s}]" for s in symbols) or "[]"

    lines = (f"{p} : {h} --> {body(b)}.\n" for h in rules for b, p in rules[h].items())
    return circlog.compile("".join(lines), "slp")


@settings(max_examples=40)
@given(grammars())
def test_best_parses_and_refutations(kernel, rules):
    listed = list(derivations(rules, ("s",)))
    ((words, _),) = Counter(words for _, words, _ in listed).most_common(1)
    expected = {tree: weight for weight, own, (tree,) in listed if own == words}
    weights = sorted(expected.values(), reverse=True)[:6]
    found = as_grammar(rules).explain(words, k=len(weights))
    assert [parse.probability for parse in found] == close(weights)
    assert [expected[tree] for tree in {str(p.tree): 0 for p in found}] == close(weights)
    program, atom = as_program(rules), f"s([{','.join(words)}],[])"
    proofs = program.explain(atom, k=len(weights), goal=atom)
    assert [p.probability * program.success(atom) for p in proofs] == close(weights)
    assert len({p.proof for p in proofs}) == len(weights) or any(
        len(own) > len({tuple(s for s in b if s in rules) for b in own}) for own in rules.values()
    )


def test_a_proof_has_its_arguments_and_no_plain_goals():
    text = """0.5 : s(X, Y) :- member(X, [u, v]), both(Y), p(_).
    both(Y) :- p(Y), p(Y).
    0.3 : p(a). 0.7 : p(b).
    """
    found = circlog.compile(text, "slp").explain("s(X, Y)", k=99)
    assert math.fsum(proof.probability for proof in found) == close(1)
    assert (len(found), {proof.answer for proof in found[:2]}) == (8, {"s(u,b)", "s(v,b)"})
    assert str(found[0].proof) == "(s(u,b) (both(b) (p(b)) (p(b))) (p(b)))"


def test_a_cut_in_a_labelled_clause_keeps_its_first_solution():
    model = circlog.compile("1 : s(X) :- member(X, [a, b]), !.\n", "slp")
    assert set(model.sample(30, goal="s(X)", seed=0)) == {"s(a)"}


def test_a_deep_proof_is_written_as_json(tmp_path):
    (tmp_path / "m.slp").write_text("0.5 : n(0). 0.5 : n(N) :- N > 0, M is N - 1, n(M).")
    arguments = ["explain", str(tmp_path / "m.slp"), "--goal", "n(600)", "--json"]
    assert CliRunner().invoke(main, arguments).stdout.count('"goal"') == 601
    arguments[3] = "n(1)"
    (found,) = json.loads(CliRunner().invoke(main, arguments).stdout)["explanations"]
    assert found["proof"] == {"goal": "n(1)", "children": [{"goal": "n(0)", "children": []}]}


@pytest.mark.parametrize("forward", [False, True])
def test_failed_derivations_are_not_sampled(forward):
    text = "0.4 : s(X) :- p(X), p(X). 0.5 : s(c). 0.3 : p(a). 0.7 : p(b).\n"
    weights = {"s(a)": 0.4 * 0.09, "s(b)": 0.4 * 0.49, "s(c)": 0.5}
    samples = circlog.sample(text, 2000, goal="s(X)", seed=0, forward=forward, language="slp")
    check_frequencies(samples, {atom: w / sum(weights.values()) for atom, w in weights.items()})


def test_each_solution_of_an_unlabelled_goal_counts():
    model = circlog.compile("0.5 : s(X) :- member(X, [a, b]). 0.5 : s(c).\n", "slp")
    samples = model.sample(2000, goal="s(X)", seed=0)
    check_frequencies(samples, dict.fromkeys(["s(a)", "s(b)", "s(c)"], 1 / 3))
    with pytest.raises(circlog.CirclogError, match="several solutions"):
        model.sample(goal="s(X)", forward=True)


def test_sentences_of_a_grammar_that_may_not_end():
    samples = circlog.compile("S -> S S [0.8] | 'a' [0.2]\n", "pcfg").sample(3000, seed=0)
    ends = 0.25  # the least root of z = 0.8 z z + 0.2
    shares = {1: 0.2 / ends, 2: 0.8 * 0.2**2 / ends}
    lengths = [min(3, len(sentence.split())) for sentence in samples]
    check_frequencies(lengths, shares | {3: 1 - sum(shares.values())})


moves = st.tuples(st.sampled_from("pqr"), st.sampled_from("xy"))


@settings(max_examples=30)
@given(st.fixed_dictionaries(dict.fromkeys("pqr", st.lists(moves, min_size=4, max_size=4))))
def test_state_paths_and_sequences(table):
    """Repeated transitions add up, and the labels leave some probability to failure."""
    rules = {state: list(zip((0.35, 0.3, 0.2, 0.1), own)) for state, own in table.items()}
    lines = (f"{p} : {s} -> {t} emits {o}.\n" for s in rules for p, (t, o) in rules[s])
    model = circlog.compile("1 : start -> p.\n" + "".join(lines), "lohmm")
    runs = {}
    for picks in itertools.product(range(4), repeat=3):
        path, emitted, weight = ["p"], [], 1 / 0.95**3
        for pick in picks:
            p, (state, observation) = rules[path[-1]][pick]
            path, emitted, weight = [*path, state], [*emitted, observation], weight * p
        runs.setdefault(f"[{','.join(emitted)}]", Counter())[tuple(path)] += weight
    for sequence, paths in runs.items():
        found = model.explain(sequence, k=99)
        assert {tuple(f.states): f.probability * paths.total() for f in found} == close(paths)
        assert [f.probability * paths.total() for f in found] == close(
            sorted(paths.values(), reverse=True)
        )
    check_frequencies(model.sample(1000, length=3, seed=0), {s: runs[s].total() for s in runs})


def test_derivatives_of_labels():
    (steepest, _) = circlog.compile("S -> 'a' S [0.2] | 'a' [0.8]\n", "pcfg").sensitivity("a a")
    assert steepest[:3] == ("S -> 'a' S", 0.2, close(1 - 2 * 0.2))
    model = circlog.compile("1 : s(X) :- p(X), p(X). 0.3 : p(a). 0.7 : p(b).\n", "slp")
    slope = 2 * 0.3 * 0.7 / (0.3**2 + 0.7**2) ** 2
    assert [entry.derivative for entry in model.sensitivity("s(a)")] == close([slope, -slope])


@settings(max_examples=25)
@given(grammars())
def test_parses_of_a_sentence_and_sentences_of_a_length(rules):
    """Without empty rules and unit rules, a short sentence has few parses, and all are listed."""
    rules = {
        head: {body: p for body, p in own.items() if body and body not in (("s",), ("t",))}
        for head, own in rules.items()
    }
    listed, model = [d for d in derivations(rules, ("s",)) if len(d[1]) == 3], as_grammar(rules)
    assume(listed)
    sentences, words = Counter(), listed[0][1]
    for weight, own, _ in listed:
        sentences[" ".join(own)] += weight
    assume(
        all(
            model.probability(s) == close(sentences[" ".join(s)])
            for s in itertools.product("ab", repeat=3)
        )
    )
    shares = {sentence: weight / sentences.total() for sentence, weight in sentences.items()}
    check_frequencies(model.sample(500, length=3, seed=0), shares)
    trees = {tree: w / sentences[" ".join(words)] for w, own, (tree,) in listed if own == words}
    check_frequencies(model.sample(500, given=list(words), seed=0), trees)


def test_paths_of_a_sequence():
    model, sequence = circlog.compile(EXAMPLES / "shell.lohmm"), "[vi(thesis), make(thesis)]"
    shares = {f"[{','.join(e.states)}]": e.probability for e in model.explain(sequence, k=99)}
    check_frequencies(model.sample(2000, given=sequence, seed=0), shares)


def test_words_repeat_and_stand_in_longer_rules(kernel):
    text = "S -> A 'b' [0.5] | A A [0.4]\nA -> 'a' [0.1] | 'b' [0.2] | 'a' [0.3] | 'c' [0]\n"
    model = circlog.compile(text, "pcfg")
    for _ in range(2):  # the second time, the walk is compiled too
        found = model.explain("a b", k=9)
        assert [parse.probability for parse in found] == close([0.15, 0.05, 0.024, 0.008])
        assert (str(found[0].tree), str(found[2].tree)) == ("(S (A a) b)", "(S (A a) (A b))")
        assert model.explain("c b") == model.explain("") == []


ODD_GRAMMAR = """%start B
A -> "it's" [0.5] | 'a\\ b' [1e-7]
B -> A B [0.3] | [0.6] | B [0.1]
"""
ODD_HMM = """selection(at/2, 1, [a-1:0.25, 'B c':0.75]). selection(at/2, 2, [[]:1]).
1 : start -> at(_, _).
0.4 : at(X, _) -> at(_, X) emits X.  0.6 : at(X, _) -> at(X, x) emits (-).
"""


@pytest.mark.parametrize(
    ("text", "language", "query"),
    [
        ((EXAMPLES / "attachment.pcfg").read_text(), "pcfg", "owls hunt mice in barns"),
        (ODD_GRAMMAR, "pcfg", "it's it's"),
        ((EXAMPLES / "shell.lohmm").read_text(), "lohmm", "[vi(thesis), make(thesis)]"),
        (ODD_HMM, "lohmm", "['B c', -, a-1]"),
    ],
    ids=["grammar", "odd grammar", "hmm", "odd hmm"],
)
def test_a_saved_circuit_has_its_rules(text, language, query, tmp_path):
    model = circlog.compile(text, language, length=2)
    model.save(tmp_path / "m.circuit")
    saved = circlog.compile(tmp_path / "m.circuit")
    assert saved.explain(query, k=3) == model.explain(query, k=3) != []
    assert saved.sample(20, length=3, seed=0) == model.sample(20, length=3, seed=0)


def test_a_saved_program_has_its_answers(tmp_path):
    model = circlog.compile(
        "1 : s(X) :- p(X), p(X).\n0.3 : p(a).\n0.7 : p(b).\n", "slp", goal="s(X)"
    )
    model.save(tmp_path / "m.circuit")
    saved = circlog.compile(tmp_path / "m.circuit")
    check_frequencies(saved.sample(2000, seed=0), {"s(a)": 9 / 58, "s(b)": 49 / 58})
    slopes = [[entry.derivative for entry in one.sensitivity("s(a)")] for one in (saved, model)]
    assert slopes[0] == close(slopes[1])
    assert [entry.origin[-2:] for entry in model.sensitivity("s(a)")] == [":2", ":3"]
    with pytest.raises(circlog.CirclogError, match="no clauses"):
        saved.explain("s(a)")
