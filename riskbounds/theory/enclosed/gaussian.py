"""Constants of the smoothed Gaussian loss, in units of the noise.

Up to a constant the loss of a residual t is −log(1 + exp(λ − t²/2)). The `height` λ is the log of
the density's peak over α′, and π = σ(λ − t²/2) is the trust that the loss puts in t.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from flint import arb, arb_poly

from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.theory.enclosed.arrays import (
    BITS,
    Balls,
    balls,
    greatest,
    least,
    normal_density,
    normal_tail,
    supremum,
    trapezoid_error,
)

_STEP = 1 / 32
_RESIDUALS = 7 * 32
_FIRST_GAP = 0.04
# Outside this range of λ the grid would gain little on the factor of any bounded loss.
_LOWEST, _HIGHEST, _WIDEST = -2.0, 16.0, 1.2


@dataclass(frozen=True)
class Extremes:
    """Bounds on |ℓ′|, on −ℓ″ and on ℓ′² − ℓ″. None of them rises if λ falls."""

    slope: float
    concavity: float
    bayes_concavity: float


@lru_cache(maxsize=64)
def extremes(height: float) -> Extremes:
    """The extremes over all residuals."""
    last = max(height, 0) + 20

    def bound(function: Callable[[arb, arb], arb]) -> float:
        inside = supremum(lambda x: function(1 / (1 + (x - height).exp()), 2 * x), 0, last)
        # Further out each is at most t²·exp(λ − t²/2), which falls.
        return max(inside, upper(2 * (height - arb(last)).exp() * last))

    with precision(BITS):
        return Extremes(
            slope=upper(arb(bound(lambda trust, square: trust * trust * square)).sqrt()),
            concavity=bound(lambda trust, square: trust * ((1 - trust) * square - 1)),
            bayes_concavity=bound(lambda trust, square: trust * (square - 1)),
        )


def proposed_beta(height: float) -> float:
    """About the β that makes c(β)/β least, from a rough float estimate of c."""
    residuals, shifts = np.linspace(-6, 6, 25), np.arange(0.25, 12, 0.5)[:, None]
    betas, weights = np.arange(0.2, 0.96, 0.05), np.exp(-(residuals**2) / 2)
    height = min(max(height, _LOWEST), _HIGHEST)
    excess = np.logaddexp(0, height - residuals**2 / 2)
    excess = excess - np.logaddexp(0, height - (residuals - shifts) ** 2 / 2)
    annealed = -np.expm1(-np.multiply.outer(betas, excess)) @ weights
    return round(float(betas[np.argmax(np.min(annealed / (excess @ weights), axis=1))]), 2)


@lru_cache(maxsize=64)
def factor(lowest: float, height: float, beta: float) -> float:
    """A c with E L ≤ c·E[1 − exp(−βL)]/β, at every score and every λ from `lowest` to `height`.

    L is the loss of a residual ξ − δ less that of ξ, for standard normal ξ. Write K = E L, and
    K − W for the other mean. Both K and W grow with λ, so two heights bound those between them.
    """
    if not max(_LOWEST, height - _WIDEST) <= lowest <= height <= _HIGHEST:
        return math.inf
    heights, gap = [height], _FIRST_GAP
    while len(heights) == 1 or heights[-1] > lowest:
        heights.append(max(heights[-1] - gap, lowest))
        gap *= 2
    shifts = math.ceil((math.sqrt(2 * max(height, 0)) + 5.5) / _STEP)
    with precision(BITS):
        curves = [_Curves.at(arb(each), BALLS.number(beta), shifts) for each in heights]
        share = arb(max(_wasted_share(high, low) for high, low in pairwise(curves)))
        return upper(1 / (1 - share)) if share < 1 else math.inf


@dataclass(frozen=True)
class _Curves:
    """K and W at the shifts δ of a grid, and a bound on K at every δ.

    `sizes` maps an order to a bound on that derivative in δ of K, and one on that of K − W.
    """

    mean: Balls
    waste: Balls
    limit: arb
    sizes: dict[int, tuple[arb, arb]]

    @classmethod
    def at(cls, height: arb, beta: arb, shifts: int) -> Self:
        residuals = balls(range(_RESIDUALS + shifts + 1)) * _STEP
        gain = np.log(np.exp(height - residuals * residuals / 2) + 1)
        power, peak = np.exp(gain * beta), gain[0]
        weights = normal_density(residuals[: _RESIDUALS + 1]) * _STEP
        strip = 1 / (height.max(0) + 2).sqrt()
        aliased = trapezoid_error(8 * peak.exp(), strip, arb(_STEP))
        error = arb(0, upper(aliased + 2 * normal_tail(residuals[_RESIDUALS]) * peak.exp()))

        def shifted_means(weights: Balls, values: Balls) -> Balls:
            left, right = (arb_poly([*part[:0:-1], *part]) for part in (weights, values))
            centre = len(weights) + len(values) - 2
            return balls((left * right).coeffs()[centre : centre + shifts + 1]) + error

        gains = shifted_means(weights, gain)
        annealed = (1 - shifted_means(weights / power[: _RESIDUALS + 1], power)) / beta
        # The loss is analytic this far from the real line, which gives Cauchy's estimates.
        radius = ((height * height + arb.pi() ** 2).sqrt() - height).sqrt()
        growth = (beta * radius * radius / 2).exp() / beta
        sizes = {
            order: (peak * arb.fac_ui(order).sqrt() / 2, arb.fac_ui(order) * growth / radius**order)
            for order in (2, 4)
        }
        mean = gains[0] - gains
        return cls(mean[1:], (mean - annealed)[1:], gains[0], sizes)


def _wasted_share(high: _Curves, low: _Curves) -> float:
    """A θ for which W at the higher λ is at most θ times K at the lower, if θ ≤ 1."""
    second, fourth = (sum(high.sizes[order]) + low.sizes[order][0] for order in (2, 4))
    # Near δ = 0 it is the difference over δ² that is interpolated.
    ends = (balls(range(len(high.mean))) + 2) * _STEP
    margins = balls(second.min(fourth * end * end / 12) for end in ends) * (_STEP**2 / 8)
    # Beyond the grid, K and K − W go on growing.
    far = (high.limit - high.mean[-1] + high.waste[-1]) / low.mean[-1]
    if not least(low.mean) > 0:
        return math.inf
    return max(greatest((high.waste + margins) / low.mean), upper(far))
