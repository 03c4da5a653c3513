"""The slopes and curvature of the logistic loss of a Gaussian score N(a, σ²), over a box.

The box is |a| ≤ B and σ ≤ S: `reach` is B, and `deviation` is S.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from flint import arb

from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.validation import Array
from riskbounds.theory.enclosed.arrays import (
    BITS,
    Balls,
    NormalRule,
    cell_count,
    greatest,
    least,
    lowers,
    normal_tail,
    spaced,
    uppers,
)

# On a larger box a grid is slow, and what it would gain over a closed form is of no use.
_WIDEST_REACH, _WIDEST_DEVIATION = 12.0, 3.0
_WEIGHTS = (1, 3, 6, 10, 16)

SIGMOID_DERIVATIVES = {2: 0.0963, 3: 0.125, 4: 0.128, 5: 0.25}
"""Bounds on the size of the logistic function's derivatives, by order."""


@dataclass(frozen=True)
class Balance:
    """Numbers h₁, R ≥ 1 and ρ² for which, everywhere on the box and for all α and b,

    E[ℓ″·(α + bξ)²] + ν·b² ≥ h₁(α² + b²/R)   and   (E ℓ′)² + R·(E ξℓ′)² ≤ ρ².
    """

    least_curvature: float
    weight: float
    squared_slope: float


@dataclass(frozen=True)
class SlopeTable:
    """Bounds on the derivatives of a loss Λ(a, v) over the box, where v = σ².

    Between two `means`, ∂Λ/∂a lies between the chords of `least_slopes` and `greatest_slopes`.
    ∂Λ/∂v lies in the interval `spread`.
    """

    means: Balls
    least_slopes: Array
    greatest_slopes: Array
    spread: tuple[float, float]


@dataclass(frozen=True)
class _Moments:
    """At each node with a ≥ 0: E[ξᵏℓ″], damped to hold between the nodes; and the two slopes."""

    curvatures: Balls
    mean_slope: Balls
    deviation_slope: Balls
    mean_step: arb
    deviation_step: arb


@lru_cache(maxsize=64)
def least_curvature(reach: float, deviation: float) -> float:
    """h₀: a lower bound on E ℓ″ of the plain loss over the box."""
    with precision(BITS):
        closed = lower(_curvature_at(reach) * (-arb(deviation) * deviation / 4).exp())
        moments = _moments(reach, deviation)
        return max(0.0, closed, least(moments.curvatures[0]) if moments else 0.0)


@lru_cache(maxsize=64)
def balances(reach: float, deviation: float, entropy: float) -> tuple[Balance, ...]:
    """Several valid trades of curvature against slope for the plain loss; `entropy` is ν."""
    with precision(BITS):
        found = [Balance(0.0, 1.0, 1.0), *_closed_balance(reach, deviation)]
        if moments := _moments(reach, deviation):
            found += [_balance(moments, weight, entropy) for weight in _WEIGHTS]
    return tuple(balance if balance.least_curvature > 0 else found[0] for balance in found)


@lru_cache(maxsize=64)
def slope_table(reach: float, deviation: float, smoothing: float, bayes: bool) -> SlopeTable | None:
    """The derivatives of the Gibbs loss, or of the Bayes loss. None if the box is too large."""
    if reach > _WIDEST_REACH or deviation > _WIDEST_DEVIATION:
        return None
    # The Bayes loss has cruder bounds on its higher derivatives, so it gets a finer grid.
    fineness = 2 if bayes else 1
    across = fineness * cell_count(2 * reach, 0.25, 32)
    up = fineness * cell_count(deviation**2, 0.34, 4)
    with precision(BITS):
        top = arb(deviation) * deviation
        means, deviations = spaced(-reach, reach, across), np.sqrt(spaced(0, top, up))
        rule = NormalRule.of(deviation, 8 + bayes * reach)
        derivatives = _bayes_derivatives if bayes else _gibbs_derivatives
        slope, spread, bends = derivatives(rule, means, deviations, BALLS.number(smoothing))
        steps = (2 * arb(reach) / across, top / up)
        slope_margin, spread_margin = (
            arb(
                0,
                upper(sum(step * step * bend for step, bend in zip(steps, pair, strict=True)) / 8),
            )
            for pair in bends
        )
        slope, spread = slope + slope_margin, spread + spread_margin
        ends = lowers(slope).min(axis=1), uppers(slope).max(axis=1)
        return SlopeTable(means, *ends, (least(spread), greatest(spread)))


_Bends = tuple[tuple[arb, arb], tuple[arb, arb]]
"""Bounds on the second derivatives, in a and in v, of ∂Λ/∂a and then of ∂Λ/∂v."""


def _gibbs_derivatives(
    rule: NormalRule, means: Balls, deviations: Balls, smoothing: arb
) -> tuple[Balls, Balls, _Bends]:
    # ℓ′(f) = σ(f) − σ(f − log α), where the second term is 1 for the plain loss.
    right = rule.sigmoids(means, deviations)
    (slope,), (curvature,) = rule.means(right) - 1, rule.means(right - right * right)
    size = {order: BALLS.number(bound) for order, bound in SIGMOID_DERIVATIVES.items()}
    if smoothing > 0:
        kept = rule.sigmoids(means - smoothing.log(), deviations)
        slope, curvature = (
            slope + 1 - rule.means(kept)[0],
            curvature - rule.means(kept - kept * kept)[0],
        )
        size = {order: 2 * bound for order, bound in size.items()}
    return slope, curvature / 2, ((size[2], size[4] / 4), (size[3] / 2, size[5] / 8))


def _bayes_derivatives(
    rule: NormalRule, means: Balls, deviations: Balls, smoothing: arb
) -> tuple[Balls, Balls, _Bends]:
    right = rule.sigmoids(means, deviations)
    first = right - right * right
    (chance,), (rise,), (tilted,) = (rule.means(part) for part in (right, first, first * right))
    chance = chance + smoothing / (1 - smoothing)
    bends = (arb(6), arb(6) / 4), (arb(3), arb(7) / 8)
    return -rise / chance, (tilted - rise / 2) / chance, bends


def _curvature_at(score: float) -> arb:
    return 1 / (2 + 2 * arb(score).cosh())


def _closed_balance(reach: float, deviation: float) -> list[Balance]:
    """From ℓ″(a + t) ≥ ℓ″(B)·exp(−|t|), with no grid."""
    spread = arb(deviation)
    zeroth = 2 * (spread * spread / 2).exp() * normal_tail(spread)
    second = (1 + spread * spread) * zeroth - spread * (2 / arb.pi()).sqrt()
    if not second > 0:
        return []
    weight = max(upper(zeroth / second), 1.0)
    squared_slope = 1 + (arb(weight) - 1) * spread * spread / 16
    return [Balance(lower(_curvature_at(reach) * zeroth), weight, upper(squared_slope))]


@lru_cache(maxsize=4)
def _moments(reach: float, deviation: float) -> _Moments | None:
    if reach > _WIDEST_REACH or deviation > _WIDEST_DEVIATION:
        return None
    across, up = cell_count(reach, 0.17, 20), cell_count(deviation, 0.17, 6)
    mean_step, deviation_step = arb(reach) / across, arb(deviation) / up
    rule = NormalRule.of(deviation, 8 + reach)
    right = rule.sigmoids(spaced(0, reach, across), spaced(0, deviation, up))
    # As ℓ″ is log-concave, it is at least this multiple of its bilinear interpolant.
    drifts = rule.nodes * deviation_step
    damping = np.exp(-(drifts * drifts + mean_step * mean_step) / 8)
    powers = damping, damping * rule.nodes, damping * rule.nodes * rule.nodes
    mean_slope, deviation_slope = rule.means(right, 1, rule.nodes)
    curvatures = rule.means(right - right * right, *powers)
    return _Moments(curvatures, mean_slope, deviation_slope, mean_step, deviation_step)


def _balance(moments: _Moments, weight: int, entropy: float) -> Balance:
    zeroth, first, second = moments.curvatures
    second = (second + entropy) * weight
    half_gap = (zeroth - second) / 2
    # Upper ends, since the square root of a ball around 0 is undefined.
    radius = [
        ball.upper().sqrt() for ball in np.ravel(half_gap * half_gap + first * first * weight)
    ]
    curvature = least(np.ravel(zeroth + second) / 2 - radius)

    slope, sideways = moments.mean_slope, moments.deviation_slope
    at_nodes = arb(greatest(slope * slope + sideways * sideways * weight)).sqrt()
    # E|ξ| and E|ξ|³, times √R, weigh the second derivatives of E ξℓ′.
    absolute = (2 * weight / arb.pi()).sqrt()
    bends = moments.mean_step**2 * (1 + absolute) + moments.deviation_step**2 * (1 + 2 * absolute)
    size = at_nodes + BALLS.number(SIGMOID_DERIVATIVES[2]) * bends / 8
    return Balance(curvature, float(weight), upper(size * size))
