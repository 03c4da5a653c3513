"""A loss that a user has written down. Each fact about it is proved when a bound first asks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from flint import arb, fmpq

from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.core.errors import InputError
from riskbounds.enclosure.curvature.constants import Prover
from riskbounds.enclosure.curvature.domains import SymbolDomain, as_float
from riskbounds.expressions.nodes import ZERO, number
from riskbounds.theory.enclosed.arrays import normal_density, normal_tail
from riskbounds.theory.shapes.score import Ranges, ScoreShape
from riskbounds.theory.shapes.shape import (
    WITHIN_TARGET_BOUND,
    Convexity,
    Deviation,
    Geometry,
    Influence,
)

_AT_ZERO = SymbolDomain((ZERO, number(fmpq(1, 2**50))), interval=True)
_STEPS = tuple(3.5 * (step / 20) ** 1.5 for step in range(1, 21))
"""The values of |ξ| at which the curvature's lower envelope steps down."""


@dataclass(frozen=True, eq=False)
class WrittenShape(ScoreShape):
    loss: Prover

    @property
    def steep(self) -> bool:
        return self.loss.range.upper is None and self.loss.slope.upper is None

    @property
    def no_hessian(self) -> str | None:
        return self.loss.curvature.reason

    @property
    def convexity_in_doubt(self) -> bool:
        loss = self.loss
        return loss.range.upper is None and not (loss.convex or loss.concave_somewhere)

    def ranges(self) -> Ranges | None:
        curvature = self.loss.curvature.upper
        if curvature is None or (concavity := self._negative.curvature.upper) is None:
            return None
        return Ranges(
            curvature=max(curvature, 0.0),
            concavity=max(concavity, 0.0),
            loss_range=self.loss.range.upper,
            slope=self.loss.slope.upper,
            slope_at_zero=self._tangent.slope.upper if self.steep else None,
        )

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        yield from super().deviations(geometry)
        if narrowed := _narrowed(self, geometry.target_bound):
            for each in narrowed.deviations(replace(geometry, target_bound=None)):
                yield replace(each, assumptions=(WITHIN_TARGET_BOUND,))

    def lacks(self, geometry: Geometry) -> str:
        return super().lacks(geometry) + self._hint(geometry)

    def spread(self, geometry: Geometry) -> float | None:
        spread = self._spread(geometry)
        if spread is None and (narrowed := _narrowed(self, geometry.target_bound)):
            return narrowed._spread(geometry)
        return spread

    def _spread(self, geometry: Geometry) -> float | None:
        known, by_slope = self.ranges(), super().spread(geometry)
        if known is None or known.loss_range is not None or geometry.pooled:
            return by_slope
        if (at_points := _range_within(self.loss, geometry.reach)) is None:
            return by_slope
        # A variance v moves the mean loss by v/2 times a mean of the curvature.
        bend = arb(known.curvature) + known.concavity
        widened = upper(bend * geometry.deviation * geometry.deviation / 2 + at_points)
        return widened if by_slope is None else min(by_slope, widened)

    def convexity(self, geometry: Geometry) -> Convexity | str:
        if not self.loss.smooth:
            return "a loss with two continuous derivatives, written without a kink"
        if (slope := self.loss.slope.upper) is None:
            return "a loss with a bounded slope"
        if (least := self._least_means(geometry)[0]) > 0:
            return Convexity(slope, least)
        return "a curvature that is proved to stay above 0" + self._hint(geometry)

    def influences(self, geometry: Geometry, ridge: float | None) -> list[Influence] | str:
        if isinstance(convexity := self.convexity(geometry), str):
            return convexity
        in_mean, in_factor = self._least_means(geometry)
        least, spread = in_factor if ridge is None else in_mean, self.spread(geometry)
        by_slope = upper(convexity.slope * geometry.diameter(1))
        return [Influence.of_lipschitz(arb(convexity.slope), least, spread or by_slope)]

    def _hint(self, geometry: Geometry) -> str:
        may_help = geometry.target_bound is None and _has_open_targets(self.loss)
        return ": bound the targets, with `target_bound`" * may_help

    def _least_means(self, geometry: Geometry) -> tuple[float, float]:
        return _least_means(self.loss, geometry.reach, geometry.deviation, geometry.target_bound)

    @cached_property
    def _negative(self) -> Prover:
        return Prover(-self.loss.loss, self.loss.domains)

    @cached_property
    def _tangent(self) -> Prover:
        return Prover(self.loss.loss, {**self.loss.domains, "f": _AT_ZERO})


@lru_cache(maxsize=64)
def _narrowed(shape: WrittenShape, target_bound: float | None) -> WrittenShape | None:
    """The same loss for the targets within the bound, if that can change its `ranges`."""
    narrowed = WrittenShape(_with_targets_within(shape.loss, target_bound))
    if narrowed.loss.domains == shape.loss.domains:
        return None
    try:
        # A target that only shifts f leaves the same cases, and so all but the slope at f = 0.
        may_differ = shape.steep or narrowed.loss.cases != shape.loss.cases
        return narrowed if may_differ and narrowed.ranges() else None
    except InputError:
        return None


@lru_cache(maxsize=64)
def _range_within(loss: Prover, reach: float) -> float | None:
    try:
        return loss.within(_rounded_up(reach)).range.upper
    except InputError:
        return None


@lru_cache(maxsize=64)
def _least_means(
    loss: Prover, reach: float, deviation: float, target_bound: float | None
) -> tuple[float, float]:
    """e₀ and e₂, where e_k = E ξᵏg(ξ), and g is a staircase below ℓ″ on |f| ≤ B + S|ξ|."""
    loss, height = _with_targets_within(loss, target_bound), math.inf
    zeroth = second = inner = arb(0)
    for step in _STEPS:
        window = _rounded_up(upper(arb(deviation) * step + reach))
        try:
            height = min(height, loss.least_curvature(window))
        except InputError:
            # The window is too much for the prover, and 0 is below any convex loss's curvature.
            break
        if not height > 0:
            break
        outer = arb(step)
        mass = 2 * (normal_tail(inner) - normal_tail(outer))
        zeroth += height * mass
        second += height * (
            mass + 2 * (inner * normal_density(inner) - outer * normal_density(outer))
        )
        inner = outer
    return lower(zeroth), lower(second)


def _has_open_targets(loss: Prover) -> bool:
    return any(end.op == "infinity" for end in loss.domains["y"].values)


def _with_targets_within(loss: Prover, limit: float | None) -> Prover:
    """Any interval that holds the allowed targets will do, so floats may choose its ends."""
    targets = loss.domains["y"]
    if limit is None or not targets.interval:
        return loss
    end = number(fmpq(*_rounded_up(upper(BALLS.number(limit))).as_integer_ratio()))
    low, high = (
        max(targets.values[0], -end, key=as_float),
        min(targets.values[1], end, key=as_float),
    )
    if as_float(low) >= as_float(high):
        return loss
    return Prover(loss.loss, {**loss.domains, "y": SymbolDomain((low, high), interval=True)})


def _rounded_up(size: float) -> float:
    """A positive number of a few bits, since exact algebra is slow on long fractions."""
    fraction, exponent = math.frexp(max(size, 2**-60))
    return math.ldexp(math.ceil(fraction * 1024), exponent - 10)
