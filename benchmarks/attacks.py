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
_EFFORTS = [0.005 * 2 ** (step / 2) for step in range(14)]
_SEEDS, _SHARE = range(3), 0.95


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
        worst = _found(1, 0, None, folder)[1]
        yield f"attack {_PROBLEM}: the worst case is about {worst:.4g}"
        times = []
        for version, source in ((RELEASE, folder), ("today", None)):
            effort, seconds = _least_effort(_SHARE * worst, source, folder)
            times.append(seconds)
            yield f"  {version} finds {_SHARE:.0%} of it at effort {effort:.2g}, in {seconds:.3g} s"
    yield f"  ratio in processor time {times[0] / times[1]:.3g}"


def _least_effort(wanted: float, source: Path | None, folder: Path) -> tuple[float, float]:
    """The least at which most seeds find so much, and the median time of a run there."""
    for effort in _EFFORTS:
        runs = []
        for seed in _SEEDS:
            runs.append(_found(effort, seed, source, folder))
            if 2 * sum(excess < wanted for _, excess in runs) > len(_SEEDS):
                break
        else:
            return effort, statistics.median(seconds for seconds, _ in runs)
    raise SystemExit(f"no effort finds {wanted:.3g}")


def _found(effort: float, seed: int, source: Path | None, folder: Path) -> tuple[float, float]:
    """An attack's processor time, and its witness's excess in a separate check."""
    witness = folder / "witness.json"
    line = f"attack {_PROBLEM} --effort {effort} --seed {seed} --output"
    seconds = riskbounds(line, witness, source=source).processor_seconds
    check = riskbounds(f"check {_PROBLEM} --replicates 4000 --seed 99 --json --population", witness)
    return seconds, json.loads(check.output)["measured"][0]["gibbs"]["value"]
