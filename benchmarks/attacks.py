"""`attack`: its time to the worst case beside the last release's, and its cost by dimension."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import riskbounds

RELEASE = "61cdcf7"
_PROBLEM = "logistic --smoothing 0 --n 1e4 --jobs 1"
_EFFORTS = [0.0025 * 2 ** (step / 2) for step in range(16)]
_SHARE, _TURNS = 0.95, 5


def dimensions() -> Iterator[str]:
    runs = {dim: riskbounds(f"attack {_PROBLEM} --effort 0.02 --dim {dim}") for dim in (5, 50, 200)}
    for run in runs.values():
        ratio = run.processor_seconds / runs[5].processor_seconds
        yield (
            f"{run.command}: {run.processor_seconds:.3g} s of processor time, "
            f"{ratio:.2g} times the first; {run.megabytes:.0f} MB"
        )


def time_to_the_worst() -> Iterator[str]:
    """Needs git and the project's history. The worst case is what a search that settles finds."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE, "riskbounds"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        worst = _found(1, 0, None, folder)
        yield f"attack {_PROBLEM}: the worst case is about {worst:.4g}"
        sources = {RELEASE: folder, "today": None}
        efforts = [_least_effort(_SHARE * worst, source, folder) for source in sources.values()]
        # Timed in turns, since a shared machine's speed drifts.
        turns = [
            [
                riskbounds(_line(effort, seed), source=source).processor_seconds
                for effort, source in zip(efforts, sources.values(), strict=True)
            ]
            for seed in range(_TURNS)
        ]
    times = [statistics.median(each) for each in zip(*turns, strict=True)]
    for version, effort, seconds in zip(sources, efforts, times, strict=True):
        yield f"  {version} finds {_SHARE:.0%} of it at effort {effort:.2g}, in {seconds:.3g} s"
    yield f"  ratio in processor time {times[0] / times[1]:.3g}"


def _least_effort(wanted: float, source: Path | None, folder: Path) -> float:
    """The least at which two of three seeds find so much."""
    for effort in _EFFORTS:
        found = (_found(effort, seed, source, folder) >= wanted for seed in range(3))
        first, second = next(found), next(found)
        if (first and second) or ((first or second) and next(found)):
            return effort
    raise SystemExit(f"no effort finds {wanted:.3g}")


def _found(effort: float, seed: int, source: Path | None, folder: Path) -> float:
    """The excess on an attack's witness, in a separate check."""
    witness = folder / "witness.json"
    riskbounds(f"{_line(effort, seed)} --output", witness, source=source)
    check = riskbounds(f"check {_PROBLEM} --replicates 4000 --seed 99 --json --population", witness)
    return json.loads(check.output)["measured"][0]["gibbs"]["value"]


def _line(effort: float, seed: int) -> str:
    return f"attack {_PROBLEM} --effort {effort} --seed {seed}"
