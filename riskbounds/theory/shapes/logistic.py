"""The logistic loss, plain or smoothed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.core.floats import FLOATS
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.deviations import score_deviation
from riskbounds.theory.enclosed.arrays import balls, greatest, least, midpoints
from riskbounds.theory.enclosed.logistic_box import (
    Balance,
    SlopeTable,
    balances,
    least_curvature,
    slope_table,
)
from riskbounds.theory.enclosed.logistic_factor import factor_at_every_score, factor_on_box
from riskbounds.theory.optimality import logistic_variance_weight
from riskbounds.theory.shapes.score import Ranges, ScoreShape, by_contraction
from riskbounds.theory.shapes.shape import Convexity, Deviation, Geometry, Influence
from riskbounds.theory.theorems import fast_rate_factor

_BENDS = np.linspace(0, 0.14, 141)
_WIDEST_RANGE = 40.0
_BETAS = np.arange(2, 51) / 100


@dataclass(frozen=True)
class LogisticShape(ScoreShape):
    """−log((1−α)σ(yf) + α), where α is `smoothing`."""

    smoothing: float

    def printed_hessian(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        smoothing = ops.number(self.smoothing)
        return losses.logistic_curvature_printed(ops, smoothing) if self.smoothing else None

    def ranges(self) -> Ranges:
        curvature, root = (
            losses.logistic_curvature(BALLS, self.smoothing),
            BALLS.sqrt(self.smoothing),
        )
        slope = (1 - root) / (1 + root)
        return Ranges(
            curvature=curvature,
            concavity=curvature if self.smoothing else 0,
            loss_range=losses.log_loss_range(BALLS, self.smoothing) if self.smoothing else None,
            slope=slope,
            collapsed_concavity=0.25 if self.smoothing else 0,
            falls_with_margin=True,
            bayes_spreads=(-slope / 2, 1 / 16),
        )

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        yield from super().deviations(geometry)
        if geometry.bayes or not geometry.pooled:
            table = slope_table(geometry.reach, geometry.deviation, self.smoothing, geometry.bayes)
            if table is not None:
                yield _by_table(geometry, table)

    def spread(self, geometry: Geometry) -> float:
        on_box = upper(_largest_loss(geometry.reach, geometry.deviation, self.smoothing))
        return min(on_box, super().spread(geometry) or math.inf)

    def central_factor(self, geometry: Geometry, eta: float) -> tuple[float, float]:
        # c(β) is about that of any loss with this range, which is enough to choose β by.
        full = -math.log(self.smoothing) if self.smoothing else _WIDEST_RANGE
        felt = (
            full if geometry.latent else 0.65 * min(full, geometry.reach + geometry.deviation + 0.1)
        )
        beta = min(eta, float(_BETAS[np.argmin(fast_rate_factor(FLOATS, _BETAS, felt) / _BETAS)]))
        factors = [factor_at_every_score(geometry.reach, self.smoothing, beta)]
        if not geometry.latent:
            factors.append(factor_on_box(geometry.reach, geometry.deviation, self.smoothing, beta))
        return beta, min(factors)


@dataclass(frozen=True)
class PlainLogisticShape(LogisticShape):
    """log(1 + exp(−yf))."""

    smoothing: float = field(default=0.0, init=False)

    def central_law(self, geometry: Geometry) -> str | None:
        return None if geometry.latent else typeset("$P(y|x) = σ(y·w*ᵀx)$")

    def influences(self, geometry: Geometry, ridge: float | None) -> list[Influence]:
        weight, trades = variance_weight(geometry), balances_with(geometry, ridge or 0.0)
        return [Influence(**vars(each), variance_weight=weight) for each in trades]

    def convexity(self, geometry: Geometry) -> Convexity | str:
        least = least_curvature(geometry.reach, geometry.deviation)
        return Convexity(1.0, least) if least > 0 else "smaller scores: lower `mean_norm`"


def variance_weight(geometry: Geometry) -> float:
    """ω, in the training gap of the plain loss."""
    return 1.0 if geometry.latent else upper(logistic_variance_weight(BALLS, geometry.variance))


def balances_with(geometry: Geometry, ridge: float) -> tuple[Balance, ...]:
    """h₁, R and ρ² for the plain loss. The entropy helps, up to `ridge`."""
    box = geometry.reach, geometry.deviation
    return balances(*box, max(0.0, min(least_curvature(*box), ridge)))


def _largest_loss(reach: float, deviation: float, smoothing: float) -> arb:
    """A ball above the loss of every Gaussian score in the box. No such loss is negative."""
    odds = BALLS.exp(reach)
    at_point = BALLS.log1p(odds) - BALLS.log1p(BALLS.number(smoothing) * odds)
    return at_point + BALLS.square(BALLS.number(deviation)) / 8


def _by_table(geometry: Geometry, table: SlopeTable) -> Deviation:
    """Take out of the loss the parabola that leaves the least constant."""
    tilts = np.multiply.outer(2 * _BENDS, midpoints(table.means))
    slopes = (
        np.min(table.least_slopes - tilts, axis=1),
        np.max(table.greatest_slopes - tilts, axis=1),
    )
    box = geometry.dim, geometry.reach, geometry.variance
    bend = float(_BENDS[np.argmin(score_deviation(FLOATS, _BENDS, slopes, table.spread, *box))])
    tilt = table.means * (2 * BALLS.number(bend))
    ends = least(balls(table.least_slopes) - tilt), greatest(balls(table.greatest_slopes) - tilt)
    return by_contraction(geometry, bend, ends, table.spread)
