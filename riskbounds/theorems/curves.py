"""The curves that picture a verdict. They are in floats, and prove nothing."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binom

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Point, kl_inverse
from riskbounds.expressions.numbers import nearest_float
from riskbounds.theorems.domain import TheoremDomain
from riskbounds.theorems.estimates import Judge, some_copy, with_all_counts
from riskbounds.theorems.problems import Witness, completed, quantities
from riskbounds.theorems.statement import DELTA, KL, N, Theorem, spelling
from riskbounds.theorems.witness import MOST_COUNTS

_POINTS = 60
_DEVIATIONS = 40
"""Further from its mean, a binomial's chances are too small for a float."""


class Observed(NamedTuple):
    """What a sample gave, and the δ at which it is read."""

    empirical: float
    divergence: float
    delta: float


def failure_curve(theorem: Theorem, witness: Witness) -> tuple[Array, Array]:
    """Values of the constant, or else of n, and the witness's failure probability at each.

    All else stays as in the witness. It is NaN where the theorem claims nothing, and at other
    sizes than its own where three outcomes have too many count vectors.
    """
    judge = Judge(theorem)
    domain = judge.domain
    if theorem.constant is None:
        around = _sizes(domain, witness.n / 30, max(30 * witness.n, 100))
        places = np.union1d(around, [witness.n])
        trials = [replace(witness, n=int(n)) for n in places]
    else:
        name, values = spelling(theorem.constant), witness.parameters
        places = values[name] * 2 ** np.linspace(-1, 1, _POINTS + 1)
        trials = [replace(witness, parameters=values | {name: place}) for place in places]

    def at(trial: Witness) -> Any:
        if not all(domain.contains(judge.given(trial, pick)) for pick in trial.picks):
            return np.nan
        if len(trial.counts) == 1:
            return _binomial_failure(judge, trial)
        if (trial.n + 1) ** len(trial.counts) <= MOST_COUNTS:
            return judge.failure(with_all_counts(trial, trial.n)).item()
        return judge.failure(trial).item() if trial.n == witness.n else np.nan

    with np.errstate(all="ignore"):
        return places, np.array([at(trial) for trial in trials])


def _binomial_failure(judge: Judge, trial: Witness) -> float:
    """n may be too large to visit each count, so this finds where runs of failing ones end."""
    n, (chance,) = trial.n, trial.problem.chances
    reach = _DEVIATIONS * (np.sqrt(n * chance * (1 - chance)) + _DEVIATIONS)
    ends = np.clip([n * chance - reach, n * chance + reach], 0, n)
    counts = np.unique(np.linspace(ends[0], ends[1], 500).round())
    while True:
        fails = np.any(judge.excess(judge.on_samples(trial, [counts, n - counts])) > 0, axis=0)
        unsure = np.flatnonzero((fails[1:] != fails[:-1]) & (np.diff(counts) > 1))
        if not len(unsure):
            break
        counts = np.union1d(counts, np.linspace(counts[unsure], counts[unsure + 1], 50).round())
    steps = np.diff(fails.astype(int), prepend=0, append=0)
    before, last = counts[steps[:-1] > 0] - 1, counts[steps[1:] < 0]
    # Each run is measured from its own tail, or a tiny chance would be lost beside 1.
    below = binom.cdf(last, n, chance) - binom.cdf(before, n, chance)
    above = binom.sf(before, n, chance) - binom.sf(last, n, chance)
    return float(some_copy(trial, np.sum(np.where(before < n * chance, below, above))))


def usual_sizes(theorem: Theorem) -> Array:
    """From 10 to 10⁶, or as near to that as the theorem allows."""
    domain = TheoremDomain(theorem)
    low, high = domain.sizes
    return _sizes(domain, 10 if high > 100 else 1, max(1e6, 1e3 * low))


def _sizes(domain: TheoremDomain, low: float, high: float) -> Array:
    first, last = np.clip([low, high], *domain.sizes)
    return np.unique(np.geomspace(first, last, _POINTS).round())


def loss_range(theorem: Theorem) -> tuple[float, float]:
    return nearest_float(theorem.losses[0]), nearest_float(theorem.losses[1])


def kl_bound(theorem: Theorem, sizes: Array, outcome: Observed) -> Array:
    """Maurer's bound on the theorem's range of losses, or its form in the mean."""
    low, high = loss_range(theorem)
    price = 0 if theorem.mean else np.log(2 * np.sqrt(sizes)) - np.log(outcome.delta)
    share = (outcome.empirical - low) / (high - low)
    return low + (high - low) * kl_inverse(share, (outcome.divergence + price) / sizes)


def largest_risks(theorem: Theorem, sizes: Array, outcome: Observed) -> Array:
    """The largest risk that it allows at each n, with the parameters that make that least.

    The variances are those of a loss that takes only its two extreme values. NaN: it allows none.
    """
    domain, judge = TheoremDomain(theorem), Judge(theorem)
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
        found = quantities([(high, low)], completed([chance]), [1], [completed([share])])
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
