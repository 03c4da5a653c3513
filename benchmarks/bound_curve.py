"""`sharp` at 10⁵ values of n, beside a loop over single calls."""

from collections.abc import Iterator

import numpy as np

import riskbounds
from benchmarks.timing import Comparison, Timed, timed

SIZES = np.geomspace(1e2, 1e8, 10**5).round()
# The whole loop takes minutes, so one call in a hundred is timed and the time is scaled up.
STRIDE = 100


def comparisons() -> Iterator[Comparison]:
    ours = timed(lambda: riskbounds.bound_curve("logistic", "sharp", n=SIZES), 3)
    some = SIZES[::STRIDE]
    loop = timed(lambda: [riskbounds.bound_curve("logistic", "sharp", n=n) for n in some])
    theirs = Timed(loop.result, STRIDE * loop.seconds, STRIDE * loop.processor_seconds)
    rigorous = [bound.value for bound in riskbounds.bound("logistic", n=some)["sharp"]]
    error = np.abs(ours.result[::STRIDE] / rigorous - 1).max()
    accuracy = f"within {error:.1g} of the values in ball arithmetic, relatively"
    yield Comparison(f"sharp at {len(SIZES):,} sizes", "single calls", ours, theirs, accuracy)
