"""--help shows an example for each command, and the example is valid usage."""

import shlex

import pytest
from click.testing import CliRunner

from circlog.cli import main


@pytest.mark.parametrize("name", main.commands)
def test_help_has_an_example(name):
    shown = CliRunner().invoke(main, [name, "--help"]).stdout
    program, command, *arguments = shlex.split(shown.partition("Example:")[2])
    assert (program, command) == ("circlog", name)
    assert main.commands[name].make_context(name, arguments).params["model"].suffix
