"""The function under JAX's transformations."""

from pathlib import Path

import numpy as np
import pytest

import circlog
from circlog_runtime import CirclogError
from support import compiled

jax = pytest.importorskip("jax")

from jax.test_util import check_grads  # noqa: E402

from circlog_runtime.jax import CircuitFunction  # noqa: E402

EXAMPLES = Path(__file__).parents[2] / "examples"
CIRCUIT = circlog.compile(EXAMPLES / "addition.pl").circuit
DIGITS = ["digit(a,_)", "digit(b,_)"]
LOGITS = np.random.default_rng(0).normal(size=(2, 3, 10))


@pytest.mark.parametrize("layers", [False, True])
@pytest.mark.parametrize("options", [{"given": {"sum(9)": True}}, {"queries": "sum(_)"}])
def test_check_grads(layers, options):
    function = CircuitFunction(CIRCUIT, DIGITS, logits=True, layers=layers, **options)
    with jax.enable_x64():
        check_grads(function, tuple(LOGITS), order=1, modes=["rev"])


@pytest.mark.parametrize("layers", [False, True])
def test_jit_and_vmap_around_a_gradient(layers):
    function = CircuitFunction(CIRCUIT, DIGITS, queries="sum(_)", logits=True, layers=layers)
    (firsts, (second, *_)), sums = LOGITS, np.array([0, 7, 18])

    def convolved(first, second):
        return jax.numpy.log(jax.numpy.convolve(jax.nn.softmax(first), jax.nn.softmax(second)))

    def each_case(add):
        gradient = jax.value_and_grad(lambda a, b, total: add(a, b)[total], (0, 1))
        return jax.tree.leaves(jax.jit(jax.vmap(gradient, (0, None, 0)))(firsts, second, sums))

    for found, expected in zip(each_case(function), each_case(convolved), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_layers_are_one_loop_with_no_call_to_the_host():
    def traced(length):
        rules = "t(_)::f(_). r(0). r(N) :- N > 0, M is N-1, (r(M), f(N) ; \\+ r(M), \\+ f(N))."
        circuit = compiled(f"{rules} evidence(r({length})).").circuit
        function = CircuitFunction(circuit, "f(_)", layers=True)
        return str(jax.make_jaxpr(jax.grad(function))(np.full(length, 0.5)))

    short, long = traced(5), traced(200)
    assert "callback" not in long
    assert long.count(" = ") == short.count(" = ")


def test_bad_numbers_are_an_error_outside_transformations():
    with pytest.raises(CirclogError, match="sum to 1"):
        CircuitFunction(CIRCUIT, DIGITS)(*LOGITS)


def test_weakly_typed_doubles_stay_doubles():
    circuit = circlog.compile("0.3::a. query(a).", "problog").circuit
    with jax.enable_x64():
        logs = CircuitFunction(circuit, "a", given={"a": True})(jax.numpy.full(1, 1e-60))
    assert logs.tolist() == pytest.approx([-138.15510557964274], rel=1e-12)
