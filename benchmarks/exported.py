"""One case with all marginals: the exported C beside the Python runtime. Needs `cc`."""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import circlog
from circlog_ir.circuit.model import CompiledModel
from circlog_runtime import by_arrays, export_c
from evaluation import random_sdd
from timing import best_time, print_header, print_row

ROUNDS = 30


def compare(label: str, model: CompiledModel, folder: Path) -> None:
    _, source = export_c(model, folder, "m")
    command = ["cc", "-O2", "-shared", "-fPIC", source, "-lm", "-o", folder / "m.so"]
    building = best_time(lambda: subprocess.run(command, check=True), 1)
    evaluate = ctypes.CDLL(folder / "m.so").m_evaluate

    case = np.random.default_rng(1).uniform(0.5, 1, (1, model.circuit.indicator_count))
    workspace = np.empty(4 * (model.circuit.node_count + 8))
    log, marginals = np.empty(1), np.empty(case.size)
    arrays = workspace, None, case, None, log, marginals, None
    pointers = [None if array is None else ctypes.c_void_p(array.ctypes.data) for array in arrays]
    runtime = by_arrays(model)
    rivals = lambda: evaluate(*pointers), lambda: runtime.evaluate(case)
    rounds = [[best_time(rival) for rival in rivals] for _ in range(ROUNDS)]
    ours, python = np.min(rounds, axis=0).tolist()

    logs, expected, _ = runtime.evaluate(case)
    assert np.allclose(log, logs, rtol=1e-12)
    assert np.allclose(marginals, expected, rtol=1e-10)
    print_row(label, f"{model.circuit.size:,}", building, ours * 1e6, python * 1e6, python / ours)


if __name__ == "__main__":
    print_header("Circuit", "Products", "cc -O2, s", "C, µs", "Python, µs", "Times faster")
    sdds = map(random_sdd, () if sys.argv[1:] else (10_000, 200_000, 1_000_000))
    models = [(f"SDD of {root.size():,}", model) for root, model in sdds]
    models += [(Path(path).name, circlog.compile(path).circuit.model) for path in sys.argv[1:]]
    for label, model in models:
        with tempfile.TemporaryDirectory() as folder:
            compare(label, model, Path(folder))
