"""Fuzz one reader: python fuzz/run.py TARGET FOLDER [SECONDS]

FOLDER keeps the corpus, and one input for each kind of fault. A fault is any exception but a
`CirclogError`, a result that is not a probability, or an input that takes seconds.
"""

import gc
import logging
import signal
import sys
import traceback
import warnings
from pathlib import Path

import atheris

_READERS = ["circlog", "circlog_ir"]  # the runtime's kernels must stay as Numba knows them
_SLOW_SECONDS = 5

with atheris.instrument_imports(include=_READERS, enable_loader_override=False):
    import targets
    from mutations import mutate_circuit, mutate_text

    import circlog

    targets.warm_up()


def main(name: str, folder: Path, seconds: str = "120") -> None:
    target, corpus = targets.TARGETS[name], folder / name
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = target.seeds()
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    def test(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)  # libFuzzer's own
        try:
            with circlog.time_limit(_SLOW_SECONDS):
                target.read(data, folder)
        except Exception as error:
            if not isinstance(error, circlog.CirclogError) or "the time limit" in error.message:
                _keep(folder, name, error, data)
        gc.collect(0)

    mutate = mutate_circuit if name == "circuit" else mutate_text(seeds)
    flags = [f"-max_total_time={seconds}", "-timeout=0", f"-max_len={3 * max(map(len, seeds))}"]
    logging.disable()
    warnings.simplefilter("ignore", circlog.ModelWarning)
    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup(
        [name, str(corpus), f"-artifact_prefix={folder}/", *flags], test, custom_mutator=mutate
    )
    atheris.Fuzz()


def _keep(folder: Path, name: str, error: Exception, data: bytes) -> None:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "circlog" in f.filename]
    place = f"{Path(frames[-1].filename).stem}-{frames[-1].lineno}" if frames else "result"
    path = folder / f"fault-{name}-{type(error).__name__}-{place}"
    if not path.exists():
        print(f"FAULT {path}: {error!r:.200}", flush=True)
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
