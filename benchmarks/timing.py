"""Timers, and the Markdown tables that the benchmarks print."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    """Wall-clock or CPU time, whichever is longer, so that a second process is no advantage."""
    megabytes: float
    output: str | None
    """Absent if the command failed or was stopped."""


# A child's peak memory starts at its parent's, so a small process does the starting and measuring.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
seconds = max(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
print(seconds, usage.ru_maxrss / 1024, status, file=sys.stderr)
"""


def run_command(name: str, *arguments: object, limit: float = 600) -> Run:
    program = str(Path(sys.executable).with_name(name))
    command = [sys.executable, "-S", "-c", _LAUNCHER, program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, process_group=0) as process:
        try:
            output, figures = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Run(limit, math.nan, None)
    seconds, megabytes, status = map(float, figures.split())
    return Run(seconds, megabytes, None if status else output)


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_times(*rivals: Callable[[], object], rounds: int = 5, seconds: float = 0.1) -> list[float]:
    """The rivals take turns of that many seconds, so that a busy spell slows them alike."""
    best = [math.inf] * len(rivals)
    for number, rival in list(enumerate(rivals)) * rounds:
        end = time.perf_counter() + seconds
        while True:
            best[number] = min(best[number], best_time(rival, 1))
            if time.perf_counter() >= end:
                break
    return best


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this process, with the threads that it has and any that it starts."""

    def allow(cores: set[int]) -> None:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), cores)

    before = os.sched_getaffinity(0)
    allow(set(sorted(before)[:count]))
    try:
        yield
    finally:
        allow(before)


def print_header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def print_row(*cells: object) -> None:
    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print(f"| {' | '.join(map(text, cells))} |", flush=True)
