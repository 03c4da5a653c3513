"""The logistic loss, plain or smoothed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from riskbounds.core.arithmetic import Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.core.floats import FLOATS
from riskbounds.theory import losses
from riskbounds.theory.deviations import score_deviation
from riskbounds.theory.enclosed.arrays import balls, greatest, least, midpoints
from riskbounds.theory.enclosed.logistic_box import SlopeTable, slope_table
from riskbounds.theory.enclosed.logistic_factor import factor_at_every_score, factor_on_box
from riskbounds.theory.shapes.score import Ranges, ScoreShape, by_contraction
from riskbounds.theory.shapes.shape import Deviation, Region
from riskbounds.theory.theorems import fast_rate_factor

_BENDS = np.linspace(0, 0.14, 141)
_WIDEST_RANGE = 40.0
_BETAS = np.arange(2, 51) / 100


@dataclass(frozen=True)
class LogisticShape(ScoreShape):
    """−log((1−α)σ(yf) + α), where α is `smoothing`."""

    smoothing: float

    @property
    def plain_logistic(self) -> bool:
        return not self.smoothing

    def central_law(self, region: Region) -> str | None:
        return None if self.smoothing or region.latent else "P(y|x) = σ(y·w*ᵀx)"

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
            bayes_slopes=(-slope, 0),
            bayes_spreads=(-slope / 2, 1 / 16),
        )

    def deviations(self, region: Region) -> Iterator[Deviation]:
        yield from super().deviations(region)
        if region.bayes or not region.pooled:
            table = slope_table(region.reach, region.deviation, self.smoothing, region.bayes)
            if table is not None:
                yield _by_table(region, table)

    def gap(self, region: Region) -> float:
        on_box = upper(_largest_loss(region.reach, region.deviation, self.smoothing))
        return min(on_box, super().gap(region) or math.inf)

    def central_factor(self, region: Region, eta: float) -> tuple[float, float]:
        # c(β) is about that of any loss with this range, which is enough to choose β by.
        full = -math.log(self.smoothing) if self.smoothing else _WIDEST_RANGE
        felt = full if region.latent else 0.65 * min(full, region.reach + region.deviation + 0.1)
        beta = min(eta, float(_BETAS[np.argmin(fast_rate_factor(FLOATS, _BETAS, felt) / _BETAS)]))
        factors = [factor_at_every_score(region.reach, self.smoothing, beta)]
        if not region.latent:
            factors.append(factor_on_box(region.reach, region.deviation, self.smoothing, beta))
        return beta, min(factors)


def _largest_loss(reach: float, deviation: float, smoothing: float = 0.0) -> Value:
    """A ball above the loss of every Gaussian score in the box. No such loss is negative."""
    odds = BALLS.exp(reach)
    at_point = BALLS.log1p(odds) - BALLS.log1p(BALLS.number(smoothing) * odds)
    return at_point + BALLS.square(BALLS.number(deviation)) / 8


def _by_table(region: Region, table: SlopeTable) -> Deviation:
    """Take out of the loss the parabola that leaves the least constant."""
    tilts = np.multiply.outer(2 * _BENDS, midpoints(table.means))
    slopes = (
        np.min(table.least_slopes - tilts, axis=1),
        np.max(table.greatest_slopes - tilts, axis=1),
    )
    box = region.dim, region.reach, region.variance
    bend = float(_BENDS[np.argmin(score_deviation(FLOATS, _BENDS, slopes, table.spread, *box))])
    tilt = table.means * (2 * BALLS.number(bend))
    ends = least(balls(table.least_slopes) - tilt), greatest(balls(table.greatest_slopes) - tilt)
    return by_contraction(region, bend, ends, table.spread)
