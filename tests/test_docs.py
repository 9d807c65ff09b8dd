"""The examples in the README and the manual run, and print what they show."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from circlog.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^\$ circlog (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def rounded(text):
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.9g}", text)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def pages_with(mark):
    chosen = [page for page in PAGES if mark in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", chosen, ids=[page.name for page in chosen])


@pages_with("$ circlog")
def test_commands(page):
    for arguments, shown in COMMAND.findall(page.read_text(encoding="utf-8")):
        result = CliRunner().invoke(main, shlex.split(arguments), catch_exceptions=False)
        assert (result.exit_code, rounded(result.stdout)) == (0, rounded(shown))


@pages_with(">>> ")
def test_python(page):
    for framework in re.findall(r"^>>> import (jax|torch)", page.read_text("utf-8"), re.MULTILINE):
        pytest.importorskip(framework)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize("example", ["alarm.pl", "dice.pl", "smokers.pl", "garden.bif"])
def test_an_example_answers_the_same_from_its_circuit(example):
    run = CliRunner().invoke
    assert run(main, ["compile", f"examples/{example}", "-o", "m.circuit"]).exit_code == 0
    direct, saved = run(main, ["query", f"examples/{example}"]), run(main, ["query", "m.circuit"])
    assert direct.stdout
    assert rounded(saved.stdout) == rounded(direct.stdout)
