"""The inverse of the Bernoulli divergence kl(q‖r) = q log(q/r) + (1−q) log((1−q)/(1−r))."""

import math

from flint import arb

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, precision, upper

# Raising q only raises the inverse, and this keeps 0·log 0 and overflow out of the formula.
_LEAST_RISK = 1e-300


def kl_inverse(empirical_risk: float, budget: float) -> float:
    """The largest r with kl(empirical_risk‖r) ≤ budget.

    The risk lies in [0, 1], and the budget is in nats. r is rounded up by less than 10⁻¹².

    Examples
    --------
    >>> from riskbounds import kl_inverse
    >>> round(kl_inverse(0.1, 0.05), 4)
    0.2201
    """
    risk = validation.real("empirical_risk", empirical_risk, at_least=0, at_most=1)
    budget = validation.real("budget", budget, at_least=0, infinite=True)
    if budget == 0:
        return risk
    with precision(256):
        risk, budget = max(upper(BALLS.number(risk)), _LEAST_RISK), upper(BALLS.number(budget))
        if risk >= 1 or math.isinf(budget):
            return 1.0
        candidate = approximate_kl_inverse(risk, budget)
        step = math.ulp(candidate)
        while candidate < 1 and not _divergence(arb(risk), arb(candidate)) >= budget:
            candidate, step = candidate + step, 2 * step
    return min(candidate, 1.0)


def approximate_kl_inverse(risk: float, budget: float) -> float:
    """kl⁻¹ in floats, for 0 < risk < 1: right to a few roundings, in either direction."""
    low, high = risk, 1.0
    while low < (middle := (low + high) / 2) < high:
        gap = middle - risk
        # In terms of the gap, the logarithms keep their accuracy both near q and near 1.
        lost = math.log1p(gap / (1 - middle))
        if (1 - risk) * lost - risk * math.log1p(gap / risk) < budget:
            low = middle
        else:
            high = middle
    return high


def _divergence(q: arb, r: arb) -> arb:
    return q * (q / r).log() + (1 - q) * ((-q).log1p() - (-r).log1p())
