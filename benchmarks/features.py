"""Every feature, by command and from Python, at a usual size and at ten times that."""

import contextlib
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import circlog
from feature_inputs import write_inputs
from timing import best_time, print_header, print_row, run_command

Job = tuple[str, Callable[[], object]]


def jobs(scale: int) -> dict[str, Job]:
    """By a description that gives the usual size."""
    count = f"atleast(5, {', '.join(f'v{n}=a' for n in range(0, 100 * scale, 10))})"
    rows, frame = 10_000 * scale, pd.read_csv("cases.csv")
    sentences = Path("sentences.txt").read_text().splitlines()
    return {
        "query a program of 100 people": ("query program.pl", lambda: circlog.query("program.pl")),
        "compile it": (
            "compile program.pl -o x.circuit",
            lambda: circlog.compile("program.pl").save("x.circuit"),
        ),
        "query its circuit": ("query program.circuit", lambda: circlog.query("program.circuit")),
        "explain it": ("explain program.pl", lambda: circlog.compile("program.pl").explain()),
        "sample it 1,000 times": (
            "sample program.pl -n 1000",
            lambda: circlog.sample("program.pl", 1000),
        ),
        "query a .blp of 100 people": (
            "query family.blp --all",
            lambda: circlog.query("family.blp", everything=True),
        ),
        "query a network of 100 variables": (
            "query network.bif",
            lambda: circlog.query("network.bif"),
        ),
        "compile it too": (
            "compile network.bif -o x.circuit",
            lambda: circlog.compile("network.bif").save("x.circuit"),
        ),
        "query that circuit": ("query network.circuit", lambda: circlog.query("network.circuit")),
        "count over a tenth of it": (
            f"query network.circuit '{count}'",
            lambda: circlog.query("network.circuit", count),
        ),
        "its 10 best explanations": (
            "explain network.bif -k 10",
            lambda: circlog.compile("network.bif").explain(k=10),
        ),
        "`--data`, 10,000 rows": (
            "query small.bif --data cases.csv",
            lambda: circlog.compile("small.bif").marginals(data=frame),
        ),
        "learn from them, 10 iterations": (
            "learn small.bif cases.csv --iterations 10",
            lambda: circlog.learn("small.bif", frame, iterations=10),
        ),
        "draw as many samples": (
            f"sample small.bif -n {rows} --given v29=a",
            lambda: circlog.sample("small.bif", rows, given="v29=a"),
        ),
        "learn a program from 2,000 examples": (
            "learn sprinkler.pl cases.examples",
            lambda: circlog.learn("sprinkler.pl", "cases.examples"),
        ),
        "learn an SLP from 2,000 atoms": (
            "learn agreement.slp atoms.txt --goal 'sentence(_, [])'",
            lambda: circlog.learn("agreement.slp", "atoms.txt", goal="sentence(_, [])"),
        ),
        "score 100 sentences": (
            "query attachment.pcfg --data sentences.txt",
            lambda: circlog.query("attachment.pcfg", *sentences),
        ),
        "learn an HMM from 100 runs, 10 iterations": (
            "learn shell.lohmm runs.txt --iterations 10",
            lambda: circlog.learn("shell.lohmm", "runs.txt", iterations=10),
        ),
        "solve 2,000 facts": ("solve forest.pl", lambda: circlog.solve("forest.pl")),
    }


def measure(scale: int) -> dict[str, tuple[float, float, float]]:
    figures = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(Path(folder), scale)
        for label, (command, call) in jobs(scale).items():
            if all(word in label for word in sys.argv[1:]):
                run = min(run_command("circlog", *shlex.split(command)) for _ in range(2))
                assert run.output is not None, command
                figures[label] = run.seconds, run.megabytes, best_time(call, 2)
    return figures


if __name__ == "__main__":
    usual, large = measure(1), measure(10)
    titles = "Command, s", "MB", "Python, s"
    print_header("Job", *titles, f"Ten times the size: {titles[0].lower()}", *titles[1:])
    for label in usual:
        print_row(label, *usual[label], *large[label])
