"""Whole commands: start-up time, and how time and memory grow with the work. Needs Unix."""

import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.timing import timed

_KILOBYTES = 1024 if sys.platform == "darwin" else 1
_RISKBOUNDS = "-m riskbounds"


def start_up() -> Iterator[str]:
    numpy = timed(lambda: _run("-c", "import numpy"), 15).seconds
    ours = timed(lambda: _run(*f"{_RISKBOUNDS} bound logistic --n 10000".split()), 15).seconds
    yield f"bound logistic --n 10000: {ours:.3g} s, {ours / numpy:.2g} times `import numpy`"


def main_job() -> Iterator[str]:
    for model in ("logistic", "gaussian", "ctm"):
        yield _measured(f"check {model} --n 100,1000,10000")
    yield _measured("check sparse-gp --n 100,1000")


def scaling() -> Iterator[str]:
    """In one process, so that its peak memory is the whole run's."""
    for n, replicates in ((2, 2), (10**4, 200), (10**5, 200), (10**4, 2000)):
        yield _measured(f"check logistic --n {n} --replicates {replicates} --jobs 1")


def _measured(command: str) -> str:
    run = timed(lambda: _run(*f"{_RISKBOUNDS} {command}".split()))
    return f"{command}: {run.seconds:.3g} s, {run.result:.0f} MB in the largest process"


def _run(*arguments: str) -> float:
    """Run Python, and return its peak memory in megabytes."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"python {' '.join(arguments)} failed")
    return usage.ru_maxrss / _KILOBYTES / 1024
