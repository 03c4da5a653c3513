"""The exact binomial (Clopper–Pearson) upper limit for a fixed predictor's error rate."""

from flint import arb

from riskbounds.core.balls import BALLS, precision


def binomial_bound(errors: int, n: int, delta: float) -> float:
    """The rate at which `errors` or fewer, out of n, have chance δ: from SciPy, proved in Arb."""
    from scipy.special import betainccinv

    if errors >= n:
        return 1.0
    rate, step = float(betainccinv(errors + 1, n - errors, delta)), 1e-12
    with precision():
        while rate < 1 and not _lower_tail(errors, n, arb(rate)) <= BALLS.number(delta):
            rate, step = rate + step, 4 * step
    return rate if rate < 1 else 1.0


def _lower_tail(errors: int, n: int, rate: arb) -> arb:
    """An upper bound on P(Binomial(n, rate) ≤ errors), summed from `errors` downwards."""
    term = arb.bin_uiui(n, errors) * rate**errors * (1 - rate) ** (n - errors)
    total, odds = term, (1 - rate) / rate
    for count in range(errors, 0, -1):
        ratio = odds * count / (n - count + 1)
        if ratio < 1 and term < 1e-20 * total:
            # The ratios only fall from here, so a geometric series covers the rest.
            return total + term * ratio / (1 - ratio)
        term *= ratio
        total += term
    return total
