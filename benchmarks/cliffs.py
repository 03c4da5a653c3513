"""Commands that are easy to make slow, each as a ratio to an easy twin. Needs Unix."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.commands import Run, riskbounds

_SPARSE_GP = "check sparse-gp --n 50 --replicates 4 --jobs 1"
_DIRECT = "check ctm --algorithm 2D --replicates 20 --jobs 1"
_SIZES = "--n 100,1000,10000 --jobs 1"
_ROWS, _COLUMNS = 10_000, 200


def ratios() -> Iterator[str]:
    yield _beside(riskbounds(f"{_SPARSE_GP} --noise 0.01"), riskbounds(f"{_SPARSE_GP} --noise 1"))
    with tempfile.TemporaryDirectory() as folder:
        table = _wide_table(Path(folder))
        checked = riskbounds("check logistic --n 1000 --jobs 1 --data", table)
        yield _beside(checked, riskbounds("certify", table))
    direct = riskbounds(f"{_DIRECT} --n 1e6 --json")
    (fits,) = json.loads(direct.output)["measured"]
    yield _beside(direct, riskbounds(f"{_DIRECT} --n 100"))
    yield f"  {fits['converged']} of {fits['replicates']} fits converged"
    logistic = riskbounds(f"check logistic {_SIZES}")
    for model in (f"gaussian {_SIZES}", f"ctm {_SIZES}", "sparse-gp --n 100,1000 --jobs 1"):
        yield _beside(riskbounds(f"check {model}"), logistic)


def _beside(hard: Run, easy: Run) -> str:
    ratio = hard.processor_seconds / easy.processor_seconds
    return (
        f"{hard.command}: {hard.processor_seconds:.3g} s of processor time\n"
        f"  {ratio:.2g} times {easy.command}"
    )


def _wide_table(folder: Path) -> Path:
    rng, path = np.random.default_rng(0), folder / "wide.csv"
    inputs = rng.standard_normal((_ROWS, _COLUMNS))
    labels = inputs @ rng.standard_normal(_COLUMNS) / 5 + rng.logistic(size=_ROWS) > 0
    header = ",".join([*(f"x{column}" for column in range(_COLUMNS)), "y"])
    np.savetxt(path, np.column_stack([inputs, labels]), "%.5g", ",", header=header, comments="")
    return path
