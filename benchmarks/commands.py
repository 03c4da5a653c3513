"""Whole commands: start-up time, and how time and memory grow with the work. Needs Unix."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_KILOBYTES = 1024 if sys.platform == "darwin" else 1


@dataclass(frozen=True)
class Run:
    """A finished process. Its processor time includes its workers'."""

    command: str
    output: str
    seconds: float
    processor_seconds: float
    megabytes: float


def start_up() -> Iterator[str]:
    numpy = min(_python("import numpy", "-c", "import numpy").processor_seconds for _ in range(15))
    ours = min(riskbounds("bound logistic --n 10000").processor_seconds for _ in range(15))
    ratio = f"{ours / numpy:.2g} times `import numpy`"
    yield f"bound logistic --n 10000: {ours:.3g} s of processor time, {ratio}"


def main_job() -> Iterator[str]:
    for model in ("logistic", "gaussian", "ctm"):
        yield _measured(f"check {model} --n 100,1000,10000")
    yield _measured("check sparse-gp --n 100,1000")


def scaling() -> Iterator[str]:
    """In one process, so that its peak memory is the whole run's."""
    for n, replicates in ((2, 2), (10**4, 200), (10**5, 200), (10**4, 2000)):
        yield _measured(f"check logistic --n {n} --replicates {replicates} --jobs 1")


def riskbounds(command: str, *files: Path, source: Path | None = None) -> Run:
    """Run a command, with these files as its last arguments. `source` holds another version."""
    name = " ".join([command, *(file.name for file in files)])
    return _python(name, "-m", "riskbounds", *command.split(), *map(str, files), folder=source)


def _measured(command: str) -> str:
    run = riskbounds(command)
    return (
        f"{command}: {run.seconds:.3g} s ({run.processor_seconds:.3g} s of processor time), "
        f"{run.megabytes:.0f} MB in the largest process"
    )


def _python(name: str, *arguments: str, folder: Path | None = None) -> Run:
    clock = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, cwd=folder
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    seconds, megabytes = time.perf_counter() - clock, usage.ru_maxrss / _KILOBYTES / 1024
    return Run(name, output, seconds, usage.ru_utime + usage.ru_stime, megabytes)
