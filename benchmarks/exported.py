"""One case with all marginals: the exported C beside the Python runtime. Needs `cc`."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import circlog
from circlog_ir.circuit.model import CompiledModel
from circlog_runtime import by_arrays, export_c
from networks import SHIPPED
from random_sdds import SIZES, random_sdd
from timing import best_times, print_header, print_row


def built(source: Path, *flags: str) -> Callable[..., int]:
    library = source.with_name(f"{len(flags)}.so")
    subprocess.run(["cc", *flags, "-shared", "-fPIC", source, "-lm", "-o", library], check=True)
    return ctypes.CDLL(library).m_evaluate


def compare(label: str, model: CompiledModel, folder: Path) -> None:
    _, source = export_c(model, folder, "m")
    (building,) = best_times(lambda: built(source, "-O2"), rounds=1, seconds=0)
    portable, native = built(source, "-O2"), built(source, "-O2", "-march=native")

    case = np.random.default_rng(1).uniform(0.5, 1, (1, model.circuit.indicator_count))
    workspace = np.empty(4 * (model.circuit.node_count + 8))
    log, marginals = np.empty(1), np.empty(case.size)
    arrays = workspace, None, case, None, log, marginals, None
    pointers = [None if array is None else ctypes.c_void_p(array.ctypes.data) for array in arrays]
    runtime = by_arrays(model)
    times = best_times(
        lambda: portable(*pointers), lambda: native(*pointers), lambda: runtime.evaluate(case)
    )

    logs, expected, _ = runtime.evaluate(case)
    assert np.allclose(log, logs, rtol=1e-12)
    assert np.allclose(marginals, expected, rtol=1e-10)
    print_row(label, f"{model.circuit.size:,}", building, *(time * 1e6 for time in times))


if __name__ == "__main__":
    print_header("Circuit", "Products", "Build, s", "C, µs", "`-march=native`, µs", "Python, µs")
    sdds = map(random_sdd, (*SIZES, 1_000_000))
    models = [(f"SDD of {root.size():,} elements", model) for root, model in sdds]
    for name in "alarm", "hepar2", "water", "insurance", "pigs":
        models.append((name, circlog.compile(SHIPPED / f"{name}.bif.gz").circuit.model))
    for label, model in models:
        with tempfile.TemporaryDirectory() as folder:
            compare(label, model, Path(folder))
