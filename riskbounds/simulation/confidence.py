"""Lower confidence limits for a mean and for a quantile, from independent replicates."""

import math

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array

_STAKES = 0.5 ** np.arange(10)


def mean_limit(values: Array, floor: float, error_rate: float) -> float:
    """A number that exceeds the true mean with at most this probability, for any law above `floor`.

    It is the highest mean against which bets on the values would have won. Student's t, by
    contrast, is fooled by a low outcome that is too rare to have been drawn.
    """

    def is_beaten(mean: float) -> bool:
        # If the true mean is at most this, each factor has expectation at most 1, and Markov's
        # inequality bounds the chance that the wealth reaches 1/error_rate.
        with np.errstate(divide="ignore", over="ignore"):
            bets = np.log1p(np.outer(_STAKES, (values - mean) / (mean - floor))).sum(axis=1)
        return bool(np.logaddexp.reduce(bets) > math.log(len(_STAKES) / error_rate))

    low, high = floor, float(values.mean())
    # Bisection, as importing SciPy's root finders would take longer than many a whole check.
    for _ in range(50):
        if low < (middle := (low + high) / 2) < high:
            low, high = (middle, high) if is_beaten(middle) else (low, middle)
    return low


def student_limit(values: Array, error_rate: float) -> float:
    from scipy import special

    mean = Estimate.of_mean(values)
    return float(mean.value + special.stdtrit(len(values) - 1, error_rate) * mean.stderr)


def quantile_limit(values: Array, level: float, error_rate: float) -> float:
    """A number that exceeds the true `level`-quantile with at most this probability."""
    from scipy import special

    count = len(values)
    # The chance of at least k values above the quantile, for k = 1, 2, …
    tails = special.bdtrc(np.arange(count), count, 1 - level)
    unlikely = np.flatnonzero(tails < error_rate)
    return float(np.sort(values)[count - 1 - unlikely[0]]) if len(unlikely) else -math.inf


def quantile(values: Array, level: float, chances: Array | None) -> float:
    """The least number that is exceeded with probability at most 1 − `level`."""
    order = np.argsort(values)[::-1]
    weights = np.ones(len(values)) if chances is None else chances[order]
    # Summed from the top, so that a tail of any size is told from rounding.
    tails = np.cumsum(weights) / weights.sum()
    allowed = (1 - level) * (1 + 1e-12) + np.spacing(level)
    return float(values[order][np.count_nonzero(tails[:-1] <= allowed)])
