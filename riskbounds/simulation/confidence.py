"""Lower confidence limits for a mean and for a quantile, from independent replicates."""

import math

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array

_STAKES = 0.5 ** np.arange(10)


def mean_limit(values: Array, error_rate: float) -> float:
    """A number that exceeds the true mean with at most this probability.

    Student's t alone is fooled by a low outcome that is too rare to have been drawn. The betting
    limit is not, and holds for any law that stays above 0 and the least value seen.
    """
    floor = min(0.0, float(values.min()))
    heights = values - floor
    student = student_limit(values, error_rate)
    if student <= floor:
        return student

    def log_wealth(height: float) -> float:
        # If the mean is at most this height, each factor has expectation at most 1, and Markov's
        # inequality bounds the chance that the wealth reaches 1/error_rate.
        with np.errstate(divide="ignore"):
            bets = [np.log1p(stake * (heights / height - 1)).sum() for stake in _STAKES]
        return float(np.logaddexp.reduce(bets) + math.log(error_rate / len(_STAKES)))

    low, high = (student - floor) * 1e-12, student - floor
    if log_wealth(high) >= 0:
        return student
    if log_wealth(low) <= 0:
        return floor
    # Bisection, as importing SciPy's root finders would take longer than many a whole check.
    while high > low * (1 + 1e-7):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if log_wealth(middle) > 0 else (low, middle)
    return floor + low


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
    return float(np.quantile(values, level - 1e-12, method="inverted_cdf", weights=chances))
