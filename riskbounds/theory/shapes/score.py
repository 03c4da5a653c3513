"""A smooth loss of a score wᵀx, known by the ranges of its derivatives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.theory import losses
from riskbounds.theory.deviations import score_deviation
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape, by_heat_flow


@dataclass(frozen=True, kw_only=True)
class Ranges:
    """Bounds that hold at every score and target, as balls or floats. None means infinite."""

    curvature: arb | float
    """At least ℓ″, and 0."""
    concavity: arb | float
    """At least −ℓ″, and 0."""
    loss_range: arb | float | None = None
    slope: arb | float | None = None
    """At least |ℓ′|."""
    slope_at_zero: arb | float | None = None
    """At least |ℓ′(0)|, for a loss whose slope grows with the score."""
    collapsed_concavity: arb | float | None = None
    """`concavity` for −log E exp(−ℓ) over a Gaussian score, if known better than from the rest."""
    bayes_spreads: tuple[arb | float, arb | float] | None = None
    """An interval for (ℓ″ − ℓ′²)/2. None if this is no log loss."""
    falls_with_margin: bool = False
    """Whether ℓ is a falling function of yf, for labels ±1."""

    @property
    def slopes(self) -> tuple[arb | float, arb | float] | None:
        """An interval for ℓ′, in the margin if it falls with that."""
        if self.slope is None:
            return None
        return -self.slope, 0 if self.falls_with_margin else self.slope


class ScoreShape(LossShape, ABC):
    """Averaging over a latent variance keeps each range, but for the collapsed loss's concavity."""

    @abstractmethod
    def ranges(self) -> Ranges | None: ...

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        known, norm = self.ranges(), BALLS.number(geometry.input_norm)
        if known is None:
            return
        if geometry.bayes:
            if known.slopes and known.bayes_spreads:
                yield by_contraction(geometry, 0, known.slopes, known.bayes_spreads)
            return
        concavity = _concavity(known, geometry)
        if known.slopes and concavity is not None:
            spreads = -concavity / 2, BALLS.number(known.curvature) / 2
            yield by_contraction(geometry, 0, known.slopes, spreads)
        slope, growth = known.slope, 0
        if slope is None and not geometry.latent:
            slope, growth = known.slope_at_zero, BALLS.maximum(known.curvature, known.concavity)
        if concavity is not None and not (slope is None and known.loss_range is None):
            yield by_heat_flow(
                geometry.dim,
                geometry.mean_norm,
                geometry.max_variance,
                laplacian_range=(BALLS.number(known.curvature) + concavity) * norm * norm,
                loss_range=known.loss_range,
                slope=None if slope is None else BALLS.number(slope) * norm,
                slope_growth=growth * norm * norm,
            )

    def spread(self, geometry: Geometry) -> float | None:
        known, spreads = self.ranges(), []
        if known and known.loss_range is not None:
            spreads.append(BALLS.number(known.loss_range))
        if known and known.slope is not None and not geometry.bayes:
            spreads.append(BALLS.number(known.slope) * geometry.diameter(1))
        return min(map(upper, spreads), default=None)


@dataclass(frozen=True)
class SquareShape(ScoreShape):
    """½(1 − σ(yf))², with labels drawn from σ(y·w*ᵀx) for `central`."""

    def printed_hessian(self, ops: Arithmetic[Value], geometry: Geometry) -> Value:
        return losses.square_curvature_printed(ops)

    def ranges(self) -> Ranges:
        return Ranges(
            curvature=losses.square_curvature(BALLS),
            concavity=(55 * BALLS.sqrt(33) - 39) / 4608,
            loss_range=losses.square_loss_range(BALLS),
            slope=BALLS.number(4) / 27,
            falls_with_margin=True,
        )

    def central_factor(self, geometry: Geometry, eta: float) -> tuple[float, float]:
        beta = BALLS.number(min(eta, 2.0))
        return min(eta, 2.0), upper(-beta / (2 * BALLS.expm1(-beta * (4 - beta) / 8)))


def by_contraction(
    geometry: Geometry,
    bend: float,
    slopes: tuple[arb | float, arb | float],
    spreads: tuple[arb | float, arb | float],
) -> Deviation:
    """C from intervals for a loss's derivatives in the mean and the variance of the score."""
    box = geometry.dim, geometry.reach, geometry.variance
    constant = upper(score_deviation(BALLS, bend, slopes, spreads, *box))
    return Deviation(constant if constant >= 0 else math.inf, "contraction")


def _concavity(known: Ranges, geometry: Geometry) -> arb:
    if not geometry.pooled:
        return BALLS.number(known.concavity)
    if known.collapsed_concavity is not None:
        return BALLS.number(known.collapsed_concavity)
    return known.bayes_spreads and -2 * BALLS.number(known.bayes_spreads[0])
