"""How far each family goes in a given time, with default settings; and a plot of the way there."""

import math
from pathlib import Path

from scale_runs import instance, query
from timing import Run, print_header, print_row

LADDERS = {  # the first size, and the ratio of one size to the last
    "smokers": (15, 1.2),
    "grid": (8, 1.15),
    "reliability": (125, 2),
    "hmm": (250, 2),
    "pedigree": (300, 2),
    "quorum": (75, 1.5),
    "database": (2500, 2),
}
Runs = dict[int, Run]


def climb(folder: Path, family: str, seconds: float) -> tuple[Runs, int, str]:
    """The runs that answered; and the first size that did not, and why."""
    (size, ratio), runs = LADDERS[family], Runs()
    while (run := query(instance(folder, family, size), limit=seconds)).output:
        runs[size] = run
        size = max(size + 1, round(size * (ratio if run.seconds < seconds / 3 else ratio**0.5)))
    return runs, size, "out of time" if math.isnan(run.megabytes) else "refused at a limit"


def reach(folder: Path, seconds: float, plot: Path | None) -> None:
    print_header("Family", "Seconds allowed", "Largest size", "Seconds", "MB", "The next size")
    curves = {}
    for family in LADDERS:
        curves[family], beyond, cause = climb(folder, family, seconds)
        size, run = max(curves[family].items(), default=(0, Run(math.nan, math.nan, None)))
        print_row(family, seconds, f"{size:,}", run.seconds, run.megabytes, f"{beyond:,}: {cause}")
    if plot:
        draw(curves, plot)


def draw(curves: dict[str, Runs], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    time, memory = figure.subplots(1, 2)
    for family, runs in curves.items():
        time.loglog(list(runs), [run.seconds for run in runs.values()], ".-", label=family)
        memory.loglog(list(runs), [run.megabytes for run in runs.values()], ".-")
    for axes, label in (time, "CPU seconds, whole process"), (memory, "peak megabytes"):
        axes.set(xlabel="size", ylabel=label)
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "circlog"}):
        figure.savefig(path, format="svg", metadata={"Date": None})
