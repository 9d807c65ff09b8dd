"""Formulas that are saved with a circuit, against closed forms."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import circlog
import circlog_runtime
from circlog.cli import main
from support import close, compiled

EXAMPLES = Path(__file__).parents[2] / "examples"
COINS = "0.3::a. 0.6::b. 0.5::c. query(a). query(b)."
FORMULAS = {"odd": "a xor b xor c", "one": "not a", "always": "true", "never": "a and not a"}


@pytest.fixture
def path(tmp_path):
    compiled(COINS).save(tmp_path / "m.circuit", formulas=FORMULAS | {"either": "a or b"})
    return tmp_path / "m.circuit"


def test_probabilities(path, kernel):
    circuit = circlog_runtime.load(path)
    assert circuit.formulas == [*FORMULAS, "either"]
    found = [circuit.probability(name, {"c": False}) for name in circuit.formulas]
    assert found == close([0.3 * 0.4 + 0.7 * 0.6, 0.7, 1, 0, 1 - 0.7 * 0.4])
    cases = {"a": [True, False, None], "c": [True, True, None]}
    assert circuit.probability("odd", data=cases) == close([0.6, 0.4, 0.5])


def test_a_formula_as_evidence(path):
    either = circlog_runtime.load(path).assuming("either")
    assert either.marginals()["a"]["true"] == close(0.3 / 0.72)
    logs = circlog_runtime.by_arrays(either).evaluate().log_likelihoods
    assert logs == close([math.log(0.72)])
    worlds = either.sample(200, seed=1)
    assert ("false", "false") not in set(zip(worlds["a"], worlds["b"]))


def test_formulas_follow_learned_numbers_and_outlast_saving(tmp_path):
    path = tmp_path / "m.circuit"
    compiled("t(0.5)::a. 0.6::b. query(a).").save(path, formulas={"both": "a, b"})
    fit = circlog_runtime.learn(circlog_runtime.load(path), {"a": [1, 0, 0, 0]}, iterations=1)
    fit.model.save(path)
    circlog.compile(path).save(path, formulas={"neither": "not (a or b)"})
    circuit = circlog_runtime.load(path)
    assert list(map(circuit.probability, circuit.formulas)) == close([0.25 * 0.6, 0.75 * 0.4])


def test_a_markov_network_and_continuous_evidence(tmp_path):
    pair = circlog.compile("MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n", "uai")
    pair.save(tmp_path / "m.circuit", formulas={"same": "0=0 <-> 1=0"})
    assert circlog_runtime.load(tmp_path / "m.circuit").probability("same") == close(0.5)

    text = """domain(s/0, [p, q]). domain(t/0, [p, q]). domain(x/0, real).
        s with [0.5, 0.5]. t with [0.25, 0.75]. x | s with [normal(0, 1), normal(1, 1)]."""
    circlog.compile(text, "blp").save(tmp_path / "m.circuit", formulas={"f": "s=p or t=p"})
    circuit, share = circlog_runtime.load(tmp_path / "m.circuit"), 1 / (1 + math.exp(-0.5))
    assert circuit.probability("f", {"x": 0}) == close(share + (1 - share) / 4)
    assert circuit.probability("f", data={"x": np.array([0.5])}) == close([0.625])


def test_faults(path):
    circuit = circlog_runtime.load(path)
    with pytest.raises(circlog.CirclogError, match=r"no formula was saved as od\b.*odd"):
        circuit.probability("od")
    with pytest.raises(circlog.ImpossibleEvidenceError):
        circuit.probability("odd", {"a": [0, 0]})


def test_by_command_and_without_the_compiler(tmp_path):
    saved = str(tmp_path / "m.circuit")
    command = ["compile", "-o", saved, "--formula", "f", "burglary xor earthquake"]
    assert CliRunner().invoke(main, [*command, str(EXAMPLES / "attachment.pcfg")]).exit_code == 1
    (tmp_path / "m.pl").write_text("0.1::burglary. 0.2::earthquake.")
    assert CliRunner().invoke(main, [*command, str(tmp_path / "m.pl")]).exit_code == 0
    script = (
        "import sys; sys.modules.update(circlog=None, pysdd=None, sympy=None)\n"
        "import circlog_runtime; print(circlog_runtime.load(sys.argv[1]).probability('f'))"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script, saved])) == close(0.26)
