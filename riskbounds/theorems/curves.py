"""The curves that picture a verdict. They are in floats, and prove nothing."""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binom

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Point, kl_inverse
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.numbers import nearest_float
from riskbounds.theorems.coins import Judge, Trial, quantities
from riskbounds.theorems.domain import Domain
from riskbounds.theorems.statement import DELTA, KL, N, Theorem, spelling
from riskbounds.theorems.witness import Witness

_POINTS = 60
_DEVIATIONS = 40
"""Further from its mean, a binomial's chances are too small for a float."""


class Outcome(NamedTuple):
    """What a sample gave, and the δ at which it is read."""

    empirical: float
    divergence: float
    delta: float


def failure_curve(theorem: Theorem, witness: Witness) -> tuple[Array, Array]:
    """Values of the constant, or else of n, and the witness's failure probability at each.

    All else stays as in the witness. It is NaN where the theorem claims nothing.
    """
    domain, judge, coins = Domain(theorem), Judge(theorem), witness.problem
    if theorem.constant is None:
        moving = N
        around = _sizes(domain, witness.n / 30, max(30 * witness.n, 100))
        places = np.union1d(around, [witness.n])
    else:
        moving = theorem.constant
        places = witness.parameters[spelling(moving)] * 2 ** np.linspace(-1, 1, _POINTS + 1)

    def at(place: float) -> float:
        given: dict[Node, Any] = {N: witness.n, DELTA: witness.delta, moving: place}
        for each in theorem.parameters:
            given[each.name] = (
                domain.within(each, given, np.ones(()))
                if each.low is each.high
                else witness.parameters[spelling(each.name)]
            )
        trial = Trial(coins.tails, coins.heads, coins.chance, float(coins.hypotheses), given)
        return _failure(judge, trial) if domain.contains(given) else np.nan

    with np.errstate(all="ignore"):
        return places, np.array([at(place) for place in places])


def _failure(judge: Judge, trial: Trial) -> float:
    """n may be too large to visit each count, so this finds where runs of failing ones end."""
    n, chance = trial.given[N], trial.chance
    reach = _DEVIATIONS * (np.sqrt(n * chance * (1 - chance)) + _DEVIATIONS)
    ends = np.clip([n * chance - reach, n * chance + reach], 0, n)
    counts = np.unique(np.linspace(ends[0], ends[1], 500).round())
    while True:
        fails = judge.excess(trial.point(counts / n)) > 0
        unsure = np.flatnonzero((fails[1:] != fails[:-1]) & (np.diff(counts) > 1))
        if not len(unsure):
            break
        counts = np.union1d(counts, np.linspace(counts[unsure], counts[unsure + 1], 50).round())
    steps = np.diff(fails.astype(int), prepend=0, append=0)
    before, last = counts[steps[:-1] > 0] - 1, counts[steps[1:] < 0]
    # Each run is measured from its own tail, or a tiny chance would be lost beside 1.
    below = binom.cdf(last, n, chance) - binom.cdf(before, n, chance)
    above = binom.sf(before, n, chance) - binom.sf(last, n, chance)
    one = min(np.sum(np.where(before < n * chance, below, above)), 1)
    return float(-np.expm1(trial.copies * np.log1p(-one)))


def usual_sizes(theorem: Theorem) -> Array:
    """From 10 to 10⁶, or as near to that as the theorem allows."""
    domain = Domain(theorem)
    low, high = domain.sizes
    return _sizes(domain, 10 if high > 100 else 1, max(1e6, 1e3 * low))


def _sizes(domain: Domain, low: float, high: float) -> Array:
    first, last = np.clip([low, high], *domain.sizes)
    return np.unique(np.geomspace(first, last, _POINTS).round())


def loss_range(theorem: Theorem) -> tuple[float, float]:
    return nearest_float(theorem.losses[0]), nearest_float(theorem.losses[1])


def kl_bound(theorem: Theorem, sizes: Array, outcome: Outcome) -> Array:
    """Maurer's bound on the theorem's range of losses, or its form in the mean."""
    low, high = loss_range(theorem)
    price = 0 if theorem.mean else np.log(2 * np.sqrt(sizes)) - np.log(outcome.delta)
    share = (outcome.empirical - low) / (high - low)
    return low + (high - low) * kl_inverse(share, (outcome.divergence + price) / sizes)


def largest_risks(theorem: Theorem, sizes: Array, outcome: Outcome) -> Array:
    """The largest risk that it allows at each n, with the parameters that make that least.

    The variances are those of a loss that takes only its two extreme values. NaN: it allows none.
    """
    domain, judge = Domain(theorem), Judge(theorem)
    base = {N: sizes, DELTA: outcome.delta, KL: outcome.divergence}

    def at(log_odds: list[Array]) -> Array:
        pairs = zip(theorem.parameters, log_odds, strict=True)
        values = {each.name: domain.within(each, base, np.exp(odds)) for each, odds in pairs}
        return _largest_risk(judge, base | values, outcome.empirical)

    best = [np.zeros(len(sizes)) for _ in theorem.parameters]
    with np.errstate(all="ignore"):
        # One parameter at a time, on ever finer grids.
        for reach in (20, 2, 0.2):
            for index, centre in enumerate(best):
                tried = centre + np.linspace(-reach, reach, 21)[:, None]
                risks = at([*best[:index], tried, *best[index + 1 :]])
                risks = np.broadcast_to(np.nan_to_num(risks, nan=np.inf), tried.shape)
                best[index] = tried[risks.argmin(axis=0), np.arange(len(sizes))]
        return at(best)


def _largest_risk(judge: Judge, given: Point, empirical: float) -> Array:
    low, high = loss_range(judge.theorem)
    share = (empirical - low) / (high - low)

    def allows(chance: Array) -> Array:
        found = quantities(low, high, chance, share, share * (1 - share))
        # With no allowance for rounding, which at a risk of 1 would excuse an infinite kl.
        (left, right), _ = judge.sides.in_floats({**given, **found})
        return np.asarray(left <= right)

    # A two-sided statement allows only a narrow band, which holds the empirical risk.
    grid = np.union1d(np.linspace(0, 1, 17), [max(share, 1e-12)])
    allowed = np.array([allows(chance) for chance in grid])
    last = len(grid) - 1 - allowed[::-1].argmax(axis=0)
    inside, outside = grid[last], grid[np.minimum(last + 1, len(grid) - 1)]
    for _ in range(24):
        within = allows(middle := (inside + outside) / 2)
        inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
    return np.where(allowed.any(axis=0), low + (high - low) * inside, np.nan)
