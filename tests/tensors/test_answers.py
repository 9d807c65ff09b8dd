"""Both frameworks, by kernels and by layers, against enumerated worlds and closed forms."""

import itertools
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import circlog
from circlog_runtime import CirclogError, load
from support import compiled

EXAMPLES = Path(__file__).parents[2] / "examples"
SUMS = """
t(_)::digit(I,0); t(_)::digit(I,1); t(_)::digit(I,2).
t(_)::carry. 0.25::slip.
extra(1) :- carry ; slip.
extra(0) :- \\+ extra(1).
sum(S) :- digit(a,X), digit(b,Y), extra(C), S is X + Y + C.
query(sum(_)). query(digit(a,_)).
"""


def by_torch(layers, circuit, inputs, arrays, seed=None, **options):
    torch = pytest.importorskip("torch")
    from circlog_runtime.torch import CircuitModule

    tensors = [torch.tensor(a, requires_grad=n < len(inputs)) for n, a in enumerate(arrays)]
    answers = CircuitModule(circuit, inputs, layers=layers, **options)(*tensors)
    answers.backward(torch.ones_like(answers) if seed is None else torch.tensor(seed))
    return answers.detach().numpy(), [tensor.grad.numpy() for tensor in tensors[: len(inputs)]]


def by_jax(layers, circuit, inputs, arrays, seed=None, **options):
    jax = pytest.importorskip("jax")
    from circlog_runtime.jax import CircuitFunction

    function, count = CircuitFunction(circuit, inputs, layers=layers, **options), len(inputs)
    with jax.enable_x64(arrays[0].dtype == np.float64):
        answers, pull = jax.vjp(lambda *own: function(*own, *arrays[count:]), *arrays[:count])
        gradients = pull(np.ones_like(answers) if seed is None else seed)
    return np.asarray(answers), list(map(np.asarray, gradients))


@pytest.fixture(params=["torch", "torch layers", "jax", "jax layers"])
def run(request):
    """Gives the answers, and the gradient of their sum by each input."""
    return partial(by_torch if "torch" in request.param else by_jax, "layers" in request.param)


def enumerated(digits, carry, seen, *, logits, log, queries):
    """Analytic in its inputs, so that a complex step differentiates it exactly."""
    if logits:
        digits, carry = np.exp(digits), 1 / (1 + np.exp(-carry))
    digits = digits / digits.sum(-1, keepdims=True)
    extras = (1 - carry) * 0.75, 1 - (1 - carry) * 0.75
    joint = np.zeros((len(seen), 3), complex)
    for x, y, extra in itertools.product(range(3), range(3), range(2)):
        fits = ((seen < 0) | (seen == np.eye(6)[x + y + extra])).all(1)
        joint[:, x] += fits * digits[:, 0, x] * digits[:, 1, y] * extras[extra]
    answers = joint / joint.sum(1, keepdims=True) if queries else joint.sum(1)
    return np.log(answers) if log else answers


def complex_step(function, array):
    steps = 1e-30j * np.eye(array.size).reshape(-1, *array.shape)
    return np.reshape([function(array + step).imag / 1e-30 for step in steps], array.shape)


@pytest.mark.parametrize(
    ("logits", "log", "queries", "dtype"),
    [
        (True, True, (), np.float32),
        (False, False, (), np.float64),
        (True, True, "digit(a,_)", np.float64),
        (False, False, "digit(a,_)", np.float32),
    ],
)
def test_against_worlds(run, logits, log, queries, dtype):
    generator, options = np.random.default_rng(0), {"logits": logits, "log": log}
    digits = generator.dirichlet(np.ones(3), (10, 2))
    carry, seen = generator.random(10), np.eye(6)[[2, 3] * 5]
    seen[0], seen[1] = -1, [0, -1, -1, -1, 0, -1]
    if not log:  # where the derivative by a logarithm would say nothing
        digits[2, 0], carry[3], carry[4] = [0.5, 0, 0.5], 0, 1
    seed = generator.normal(size=(10, 3) if queries else 10)
    seed[5] = 0
    answers, gradients = run(
        compiled(SUMS).circuit,
        ["digit(_,_)", "carry"],
        [digits.astype(dtype), carry.astype(dtype), seen],
        seed.astype(dtype),
        observed="sum(_)",
        queries=queries,
        **options,
    )
    oracle = partial(enumerated, seen=seen, queries=queries, **options)
    rounding = float(np.finfo(dtype).eps)
    near = partial(pytest.approx, rel=1e3 * rounding, abs=1e2 * rounding)
    assert [array.dtype for array in (answers, *gradients)] == [dtype] * 3
    assert answers == near(oracle(digits, carry).real)
    assert gradients[0] == near(complex_step(lambda x: (seed * oracle(x, carry)).sum(), digits))
    assert gradients[1] == near(complex_step(lambda x: (seed * oracle(digits, x)).sum(), carry))


@pytest.mark.parametrize("options", [{"given": {"all": True}}, {"queries": "all"}])
def test_nothing_underflows(run, options):
    """A product too small for a double; and then a single factor that is."""
    circuit = compiled("t(_)::f(_). all :- f(1), f(2), f(3), f(4). query(all).").circuit
    logits = np.array([[0.0] * 4, [-300.0] * 4, [-5000.0, 0, 0, 5000]])
    answers, (gradient,) = run(circuit, ["f(_)"], [logits], logits=True, **options)
    assert answers.ravel() == pytest.approx([-4 * math.log(2), -1200, -5000 - 2 * math.log(2)])
    assert gradient == pytest.approx(np.array([[0.5] * 4, [1] * 4, [1, 0.5, 0.5, 0]]), abs=1e-9)


@pytest.mark.parametrize("queries", [(), ["a", "c"]])
def test_zeros_give_no_nan(run, queries):
    circuit = compiled("t(_)::a. t(_)::b. c :- a ; b. query(a). query(c).").circuit
    chances = np.array([[0, 0], [0, 0.5], [1, 1]], np.float32)
    options = {"given": {"c": True}, "queries": queries}
    answers, (gradient,) = run(circuit, [["a", "b"]], [chances], **options)
    expected = [[0, 0], [0, 1], [1, 1]] if queries else [0, 0.5, 1]
    assert np.exp(answers) == pytest.approx(np.array(expected))
    expected = [[0, 0], [0, 0], [1, 0]] if queries else [[0, 0], [1, 2], [0, 0]]
    assert gradient == pytest.approx(np.array(expected), abs=1e-6)


def test_a_gradient_too_steep_for_its_type_stays_finite(run):
    circuit = compiled("t(_)::a. 1.0e-60::b. c :- a ; b. evidence(c).").circuit
    answers, (gradient,) = run(circuit, ["a"], [np.zeros(1, np.float32)])
    assert answers[0] == pytest.approx(math.log(1e-60))
    assert 1e37 < gradient[0] < math.inf


def test_a_network_takes_soft_evidence_and_states(run):
    garden, crop = circlog.compile(EXAMPLES / "garden.bif"), np.array([0.2, 0.8])
    water = np.array([2.0, -1])
    answers, _ = run(garden.circuit, ["crop"], [crop, water], observed="water", queries="soil")
    for row, given in zip(np.exp(answers), [{"water": "much"}, {}], strict=True):
        expected = garden.marginals(given | {"crop": list(crop)})["soil"]
        assert row == pytest.approx(list(expected.values()))


def test_a_markov_network_is_divided_by_its_total(run):
    pair = circlog.compile("MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n", "uai").circuit
    answers, _ = run(pair, ["0"], [np.array([0.25, 0.75])], given={"0": [2, 1], "1": "1"})
    assert answers == pytest.approx(math.log((0.25 * 2 * 2 + 0.75 * 4) / 10))


def test_a_saved_formula_is_a_semantic_loss(run, tmp_path):
    model = compiled("t(_)::on(_).")
    model.save(tmp_path / "m.circuit", {"one": "exactly(1, on(1), on(2), on(3))"})
    circuit = load(tmp_path / "m.circuit").assuming("one")
    answers, _ = run(circuit, ["on(_)"], [np.array([0.1, 0.2, 0.5])], log=False)
    assert answers == pytest.approx(0.1 * 0.8 * 0.5 + 0.9 * 0.2 * 0.5 + 0.9 * 0.8 * 0.5)


def test_a_grammar_reads_uncertain_words(run):
    grammar = circlog.compile("S -> 'a' S [0.25] | 'b' [0.75]\n", "pcfg", length=2).compiled()
    lengths = np.array([grammar.variables[0].states.index(length) for length in "12"], float)
    words = np.array([[0.6, 0.4], [0.1, 0.9]])
    answers, _ = run(grammar, ["word(_)"], [words, lengths], observed="length", log=False)
    assert answers == pytest.approx([0.4 * 0.75, 0.6 * 0.25 * 0.9 * 0.75])


@pytest.mark.parametrize("batch", [(), (0,), (2, 1)])
def test_any_batch_axes_and_an_input_for_all_cases(run, batch):
    circuit = compiled("t(_)::a. t(_)::b. c :- a, b. query(c).").circuit
    arrays = [np.full(batch, 0.5), np.array(0.2)]
    answers, gradients = run(circuit, ["a", "b"], arrays, queries="c", log=False)
    assert answers == pytest.approx(np.full((*batch, 1), 0.1))
    assert gradients == [pytest.approx(np.full(batch, 0.2)), pytest.approx(0.5 * math.prod(batch))]


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [([(4, 2), (4,)], r"shape \(3,\)"), ([(4, 3), (4, 1)], "batch axes"), ([(3,)], "but got 1")],
)
def test_wrong_shapes(run, shapes, cause):
    with pytest.raises(CirclogError, match=cause):
        run(compiled(SUMS).circuit, ["digit(a,_)", "carry"], [np.ones(shape) for shape in shapes])


def test_bad_numbers_are_an_error_or_else_nan_in_their_own_case(run):
    digits, carry, seen = np.full((7, 3), 1 / 3), np.full(7, 0.5), np.ones(7)
    digits[1], digits[2] = 0.5, [-1, 1, 1]
    carry[3], carry[4], seen[5], seen[6] = 1.5, math.nan, 2, 0.5
    ask = partial(run, compiled(SUMS).circuit, ["digit(a,_)", "carry"], observed="sum(2)")
    if run.func is by_torch and not run.args[0]:
        for case, cause in enumerate(["sum to 1"] * 2 + ["0 to 1"] * 2 + ["states"] * 2, 1):
            with pytest.raises(CirclogError, match=f"{cause}.*case 1"):
                ask([array[[0, case]] for array in (digits, carry, seen)])
    else:
        assert np.isnan(ask([digits, carry, seen])[0]).tolist() == [False] + [True] * 6
