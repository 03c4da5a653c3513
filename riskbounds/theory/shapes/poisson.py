"""The Poisson loss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.report.typesetting import typeset
from riskbounds.theory.deviations import poisson_deviation, score_deviation
from riskbounds.theory.enclosed import poisson
from riskbounds.theory.shapes.shape import Deviation, Geometry, Influence, LossShape

_BOUNDED_MOMENT = typeset("$E y² ≤ Y²$, where $Y$ is `target_bound` or `target_rms`")
_THRESHOLDS = (1, 1 / 4, 1 / 16, 1 / 256)
"""θ, as a share of the greatest λσ²."""


@dataclass(frozen=True)
class PoissonShape(LossShape):
    """The loss of a Gaussian score is exp(a + v/2) − ya, which is bounded on Q."""

    reads_targets = True

    @property
    def no_hessian(self) -> str:
        return "exp(f) is unbounded"

    def trace(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        """With none, no bound applies: each is proved for a score with no latent variance."""
        rate = ops.exp(ops.number(geometry.reach) + ops.number(geometry.variance) / 2)
        return None if geometry.latent else ops.square(ops.number(geometry.input_norm)) * rate

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        if geometry.target_rms is None:
            return
        box = geometry.dim, geometry.reach, geometry.variance
        series = poisson_deviation(BALLS, geometry.target_rms, *box)
        yield Deviation(upper(series), "a power series", (_BOUNDED_MOMENT,))
        rate = poisson.largest_rate(geometry.reach, geometry.deviation)
        of_rate = score_deviation(BALLS, 0, (0, rate), (0, rate / 2), *box)
        of_counts = BALLS.number(geometry.target_rms) * geometry.reach
        yield Deviation(upper(of_rate + of_counts), "contraction", (_BOUNDED_MOMENT,))

    def lacks(self, geometry: Geometry) -> str:
        return "`target_bound`"

    def spread(self, geometry: Geometry) -> float | None:
        if geometry.target_bound is None:
            return None
        count = upper(BALLS.number(geometry.target_bound))
        return poisson.spread(geometry.reach, geometry.deviation, count)

    def influences(self, geometry: Geometry, ridge: float | None) -> list[Influence] | str:
        if geometry.target_bound is None:
            return "a bound on every count: set `target_bound`"
        return _influences(geometry.reach, geometry.deviation, math.floor(geometry.target_bound))


@lru_cache(maxsize=64)
def _influences(reach: float, deviation: float, count: float) -> list[Influence]:
    """One for each θ. A point with λσ² > θ is charged to the covariance, through ω."""
    greatest = upper(poisson.curvature(reach, deviation, arb(reach)))
    widest = upper(poisson.largest_rate(reach, deviation) * deviation * deviation)
    spread, found = arb(poisson.spread(reach, deviation, count)), []
    for share in _THRESHOLDS:
        cost = arb(poisson.leverage_cost(reach, deviation, count, share * widest))
        weight = upper(1 + spread / (share * widest)) if share < 1 else 1.0
        found.append(Influence(greatest, upper(cost * greatest), weight))
    return found
