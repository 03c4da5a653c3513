"""Every sample of n draws from a few points, as a vector of counts with its probability.

Where those are too many, some samples that random draws would miss.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.risk import Risk
from riskbounds.models.rows import Rows
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.theory.families import Family

MOST_FITTED = 20_000
_MOST_LISTED, _MOST_ENTRIES = 200_000, 2 * 10**6
# All the samples that are less likely than this weigh under 10⁻¹⁹ together.
_NEGLIGIBLE, _ORDINARY_RISK = 1e-25, 1e6
_MOST_RARE = 200


def negligible_chance(rows: Risk, family: Family) -> float:
    """A chance at which a sample adds nothing to a mean, even if its fit is the worst in Q."""
    if not isinstance(rows, ScoreRisk):
        return _NEGLIGIBLE
    # A loss that grows fast is highest at an end of its score's range, with the most variance.
    norms = np.linalg.norm(rows.features[0], axis=0)
    ends = np.outer([-family.mean_norm, family.mean_norm], norms)
    with np.errstate(all="ignore"):
        losses = rows.row_derivatives(ends, family.max_variance * norms**2, wanted=False)[0]
        highest = np.nan_to_num(np.abs(losses).max(), nan=np.inf, posinf=np.inf)
    return _NEGLIGIBLE / max(1, float(highest) / _ORDINARY_RISK)


def all_samples(
    n: int, weights: Array, negligible: float, most: int = MOST_FITTED
) -> tuple[Array, Array] | None:
    """The count vectors and their probabilities; None if they are too many to fit."""
    from scipy.special import gammaln, xlogy

    points = len(weights)
    if min(n, points - 1) > 20:
        return None
    total = math.comb(n + points - 1, points - 1)
    if total > _MOST_LISTED or total * points > _MOST_ENTRIES:
        return None
    if points == 1:
        return np.array([[n]]), np.ones(1)
    # Stars and bars: the counts are the gaps between the places of points − 1 bars.
    bars = np.array(list(itertools.combinations(range(n + points - 1), points - 1)))
    counts = np.diff(bars, prepend=-1, append=n + points - 1) - 1
    chances = np.exp(gammaln(n + 1) + np.sum(xlogy(counts, weights) - gammaln(counts + 1), axis=1))
    kept = chances > negligible
    return (counts[kept], chances[kept] / chances.sum()) if kept.sum() <= most else None


def rare_samples(
    n: int, rows: Rows, changes: Array, between: tuple[float, float]
) -> tuple[Array, Array]:
    """A sample for each event whose chance lies `between` two limits, and that chance.

    The events are that a row is drawn, that an input is not, that only the commonest are, and that
    all rows pull one way. `changes` are the rows' losses at some fits, less those at the best
    point. Of too many events, those are kept whose rows pull hardest.
    """
    weights, rng = rows.weights, np.random.default_rng(0)
    places = np.unique(rows.inputs, axis=0, return_inverse=True)[1].ravel()
    masses = np.bincount(places, weights)
    order = np.argsort(masses)
    ranks = np.argsort(order)[places]
    sway, sides = np.abs(changes).max(axis=0), np.unique([*(changes < 0), *(changes > 0)], axis=0)

    def chosen(chances: Array, harms: Array | float) -> Iterator[tuple[int, float]]:
        rare = np.flatnonzero((chances > between[0]) & (chances < between[1]))
        worst = rare[np.argsort(-(chances * harms)[rare], kind="stable")[:_MOST_RARE]]
        return zip(worst, chances[worst], strict=True)

    def among(kept: Array) -> Array:
        return rng.multinomial(n, weights * kept / weights[kept].sum())

    events = [
        (chance, rng.multinomial(n - 1, weights) + (np.arange(len(weights)) == row))
        for row, chance in chosen(np.minimum(n * weights, 1), sway**2)
    ]
    one_sided = np.minimum(sides @ weights, 1) ** n
    events += [(chance, among(sides[i])) for i, chance in chosen(one_sided, 1.0)]
    if len(masses) > 1:
        absent = chosen(np.maximum(1 - masses, 0) ** n, np.bincount(places, weights * sway) ** 2)
        events += [(chance, among(places != place)) for place, chance in absent]
        # The mass of the inputs from the third rarest on, from the fourth on, and so on.
        commonest = np.minimum(np.cumsum(masses[order][::-1])[::-1][2:], 1)
        events += [(chance, among(ranks >= i + 2)) for i, chance in chosen(commonest**n, 1.0)]
    return np.array([counts for _, counts in events]), np.array([chance for chance, _ in events])
