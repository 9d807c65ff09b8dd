"""Explanations, samples and derivatives of random networks and programs, against enumeration."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import circlog
import circlog_runtime
from circlog.cli import main
from formulas.test_against_tables import emission, formulas, joint, networks  # noqa: F401
from frequencies import check_frequencies
from support import close, compiled
from worlds import programs, worlds

NOISY = """
domain(cause/1, [yes, no]). domain(effect/0, [yes, no]). combine(effect/0, noisy_or).
cause(N) | number_of(N) with [0.9, 0.1].
number_of(N) :- between(1, 3, N).
effect | cause(N) with [[0.3, 0.7], [0.2, 0.8]].
"""


@pytest.fixture(autouse=True)
def in_repository(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def posterior(table, names, holds=lambda _: True):
    """The probability of each possible joint state of some variables."""
    weights = Counter()
    for world, weight in table:
        if weight and holds(world):
            weights[tuple(world[name] for name in names)] += weight
    return {states: weight / weights.total() for states, weight in weights.items()}


def check_best(found, table, holds, k):
    expected = posterior(table, found[0].assignment, holds)
    states = [tuple(explanation.assignment.values()) for explanation in found]
    assert len(set(states)) == len(states)
    probabilities = [explanation.probability for explanation in found]
    assert probabilities == close(sorted(expected.values(), reverse=True)[:k])
    assert probabilities == close([expected[own] for own in states])


def check_samples(samples, table, holds):
    drawn = [tuple(row.values()) for row in samples.rows()]
    check_frequencies(drawn, posterior(table, samples, holds))


@st.composite
def conditioned_networks(draw):
    network = draw(networks())
    text, holds = draw(formulas(dict(network.variables)))
    assume(posterior(joint(network), (), holds))
    return network, joint(network), text, holds


@st.composite
def conditioned_programs(draw):
    program = draw(programs(first_order=draw(st.booleans())))
    listed = list(worlds(program))
    assume(not any(undefined for _, _, undefined in listed))
    table = [
        ({a: str(a in true).lower() for a in program.atoms}, weight)
        for weight, true, _ in listed
        if all((atom in true) == value for atom, value in program.evidence)
    ]
    text, holds = draw(formulas(dict.fromkeys(program.atoms, ("true", "false"))))
    assume(posterior(table, (), holds))
    return program, table, text, holds


@settings(max_examples=40)
@given(conditioned_networks(), st.data())
def test_best_worlds_and_marginal_map(kernel, emission, question, data):  # noqa: F811
    network, table, text, holds = question
    model = circlog.compile(network)
    check_best(model.explain(text, k=7), table, holds, 7)
    over = data.draw(st.lists(st.sampled_from(list(model.variables)), min_size=1, unique=True))
    found = model.explain(given=text, over=over, k=4)
    assert list(found[0].assignment) == over
    check_best(found, table, holds, 4)


@settings(max_examples=100)
@given(conditioned_programs(), st.data())
def test_hidden_choices_are_summed_out(question, data):
    program, table, text, holds = question
    model = compiled(program.text())
    check_best(model.explain(text, k=5), table, holds, 5)
    over = data.draw(st.lists(st.sampled_from(program.atoms), min_size=1, unique=True))
    check_best(model.explain(text, over=over, k=3), table, holds, 3)


def test_a_combining_rule_is_summed_out():
    (best,) = circlog.compile(NOISY, "blp").explain()
    assert best.assignment["effect"] == "yes"  # though each single way to be so is less likely
    assert best.probability == close(0.9**3 * (1 - 0.7**3))


@settings(max_examples=30)
@given(conditioned_networks(), st.randoms(use_true_random=False))
def test_completing_many_cases(emission, question, random):  # noqa: F811
    network, table, text, holds = question
    drawn = random.choices([world for world, weight in table if weight and holds(world)], k=11)
    data = {name: [w[name] if random.random() < 0.4 else None for w in drawn] for name in drawn[0]}
    completed, logs = circlog.compile(network).complete(data, text)
    for row, world in enumerate(completed.rows()):
        agreeing = [(w, p) for w, p in table if all(data[n][row] in (None, w[n]) for n in data)]
        expected = posterior(agreeing, world, holds)
        assert math.exp(logs[row]) == close(max(expected.values()))
        assert math.exp(logs[row]) == close(expected[tuple(world.values())])


def test_completing_a_program():
    model = compiled("0.4::a. 0.45::b :- a. 0.45::b :- a.")
    completed, logs = model.complete({"a": ["true", None]})
    assert list(completed["b"]) == ["true", "false"]
    assert np.exp(logs) == close([1 - 0.55**2, 0.6])


@settings(max_examples=25)
@given(conditioned_networks())
def test_samples_of_networks(kernel, question):
    network, table, text, holds = question
    check_samples(circlog.compile(network).sample(2000, text, seed=1), table, holds)
    if network.directed:
        check_samples(circlog.sample(network, 2000, given=text, seed=1, forward=True), table, holds)


@pytest.mark.parametrize("forward", [False, True])
@settings(max_examples=40)
@given(conditioned_programs())
def test_samples_of_programs(forward, question):
    program, table, text, holds = question
    options = {"given": text, "seed": 1, "forward": forward, "language": "problog"}
    check_samples(circlog.sample(program.text(), 2000, **options), table, holds)


def test_evidence_far_below_the_smallest_float(kernel):
    facts = "1e-9::seen(N) :- between(1, 50, N). 0.25::coin. evidence(seen(_))."
    model = compiled(facts)
    assert model.explain() == [(close(math.log(0.75)), {"coin": "false"})]
    check_frequencies(model.sample(999, seed=0)["coin"], {"true": 0.25, "false": 0.75})


def test_a_saved_circuit_explains_and_samples(kernel, tmp_path):
    model = compiled("0.3::a. 0.6::b :- a. query(a). query(b).")
    model.save(tmp_path / "m.circuit")
    saved = circlog_runtime.load(tmp_path / "m.circuit")
    assert [e.probability for e in saved.explain({"b": "false"}, k=9)] == close([70 / 82, 12 / 82])
    assert saved.explain(over="b")[0].assignment == {"b": "false"}
    assert saved.sample(20, seed=3).codes.tolist() == saved.sample(20, seed=3).codes.tolist()
    assert saved.sample(20, seed=4).codes.tolist() != saved.sample(20, seed=3).codes.tolist()


def test_a_network_that_is_too_wide_is_sampled_forward(caplog):
    narrow = circlog.Limits(circuit_size=1)
    samples = circlog.sample("examples/garden.bif", 2000, given="crop=good", seed=0, limits=narrow)
    assert "sampling forward" in caplog.text
    exact = circlog.compile("examples/garden.bif").marginals("crop=good")["soil"]
    check_frequencies(samples["soil"], exact)


@settings(max_examples=30)
@given(conditioned_networks(), st.data())
def test_derivatives_against_differences(question, data):
    network, _, text, holds = question
    query, is_asked = data.draw(formulas(dict(network.variables)))
    model = circlog.compile(network)
    names = list(model.circuit.model.parameter_names())
    places = [(f.values, at) for f in network.factors for at in np.ndindex(f.values.shape)]

    def moved(values, at, step):
        row, value = values[at[:-1]].copy(), values[at]
        values[at[:-1]] *= (1 - value - step) / (1 - value) if network.directed else 1
        values[at] = value + step
        table = [({"query": is_asked(w)}, p) for w, p in joint(network) if holds(w)]
        values[at[:-1]] = row
        return posterior(table, ["query"]).get((True,), 0)

    found = model.sensitivity(query, text)
    sizes = [round(abs(entry.derivative), 7) for entry in found]
    assert sizes == sorted(sizes, reverse=True)
    for entry in found[:3]:
        place = places[names.index(entry.parameter)]
        difference = (moved(*place, 1e-7) - moved(*place, -1e-7)) / 2e-7
        assert entry.derivative == pytest.approx(difference, rel=1e-5, abs=1e-7)


def test_derivatives_of_a_program_name_their_lines():
    found = compiled("0.1::a.\n0.2::b; 0.3::c.\nq :- a.\nq :- b.").sensitivity("q")
    assert [(entry.parameter, entry.origin[-2:]) for entry in found] == [
        ("b", ":2"),
        ("a", ":1"),
        ("c", ":2"),
    ]
    assert [entry.derivative for entry in found] == close([0.9, 0.8, -0.9 * 0.2 / 0.7])


@pytest.mark.parametrize(
    ("model", "data", "options"),
    [
        ("garden.bif", "cases.csv", []),
        ("sprinkler.pl", "cases.examples", []),
        ("sprinkler.pl", "cases.csv", []),
        ("blood.blp", "cases.examples", []),
        ("attachment.pcfg", "cases.txt", []),
        ("shell.lohmm", "cases.txt", ["--length", "4"]),
        ("agreement.slp", "cases.txt", ["--goal", "sentence(S,[])"]),
    ],
)
def test_learn_reads_what_sample_writes(model, data, options, tmp_path):
    model, data, run = f"examples/{model}", str(tmp_path / data), CliRunner().invoke
    assert (
        run(main, ["sample", model, "-n", "9", "--seed", "0", "-o", data, *options]).exit_code == 0
    )
    assert -math.inf < circlog.learn(model, data, iterations=1).log_likelihood < 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("explain garden.bif --over sol", "no variable sol"),
        ("explain garden.bif false", "impossible"),
        ("explain garden.bif --goal a", "goal does not apply"),
        ("explain alarm.pl --over alarm;burglary", "expected a variable"),
        ("explain smokers.pl --limit steps=3000", "steps limit"),
        ("explain attachment.pcfg", "name a query"),
        ("explain attachment.pcfg owls --over a", "over does not apply"),
        ("explain tracking.blp", "continuous"),
        ("sample garden.bif --given false", "impossible"),
        ("sample garden.bif --given false --forward --limit steps=99", "too rare"),
        ("sample agreement.slp", "--goal"),
        ("sample agreement.slp --goal sentence([],[])", "nothing to sample"),
        ("sample shell.lohmm", "--length"),
        ("sample tracking.blp --forward", "continuous"),
        ("sensitivity garden.bif soil=clay --given false", "impossible"),
    ],
)
def test_refusals(arguments, message):
    command, model, *rest = arguments.split()
    result = CliRunner().invoke(main, [command, f"examples/{model}", *rest], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
