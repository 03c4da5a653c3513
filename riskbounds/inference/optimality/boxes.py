"""Branch and bound: cover the ball with boxes, in each of which the objective cannot fall."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.optimality.quadratics import Quadratics
from riskbounds.inference.optimality.rise import Rise
from riskbounds.models.ball import on_axes
from riskbounds.models.gaussians import within_ball

_POINTS = np.linspace(-1, 1, 7)
_POWERS = np.vander(_POINTS, 3, increasing=True)
_PARABOLA = np.linalg.pinv(_POWERS)
_MOST_BOXES, _MOST_WORK, _WORK_A_ROUND = 4000, 10**7, 10**5
# A box that has lost this share of a side is bounded again before it is cut.
_SHRUNK = 0.3


class Covering(NamedTuple):
    """Whether each objective is `proved` not to fall, or its boxes were `exhausted` first.

    A `lead` is a mean at which its bound does fall, or NaN.
    """

    proved: Array
    exhausted: Array
    lead: Array


class _Boxes(NamedTuple):
    owners: Array
    low: Array
    high: Array

    def at(self, chosen: Array | slice) -> "_Boxes":
        return _Boxes(*(part[chosen] for part in self))


@dataclass(frozen=True, eq=False)
class Cover:
    """Whether each `rise` stays above −`tolerance` on the ball. Boxes follow the heaviest lines."""

    rise: Rise
    radius: float
    tolerance: float

    def __call__(self) -> Covering:
        count, dim = self.rise.mean.shape
        work = 20 + len(self.rise.lines) * (1 + dim**2 // 200) + dim**3 // 100
        most, at_once = min(_MOST_BOXES, _MOST_WORK // work), 1 + _WORK_A_ROUND // work
        alive = np.asarray(np.isfinite(self.rise.cubics).all(axis=(1, 2, 3)))
        leads, used = np.full((count, dim), np.nan), np.zeros(count, dtype=int)
        corner = np.full((count, dim), float(self.radius))
        boxes = _Boxes(np.arange(count), -corner, corner)
        while len((boxes := boxes.at(alive[boxes.owners])).owners):
            these, rest = self._trimmed(boxes.at(slice(-at_once, None))), boxes.at(slice(-at_once))
            parts, points = self._divided(these)
            value = self._rise_at(these.owners, points)
            fallen = np.flatnonzero(~(value >= -self.tolerance))
            fallen = fallen[np.argsort(-value[fallen])]
            owners = these.owners[fallen]
            leads[owners], alive[owners] = points[fallen], False
            used += np.bincount(parts.owners, minlength=count)
            alive &= used <= most
            boxes = _Boxes(*map(np.concatenate, zip(rest, parts, strict=True)))
        return Covering(alive, used > most, on_axes(leads, self._axes.mT))

    @cached_property
    def _axes(self) -> Array:
        from scipy.linalg import qr

        lines = self.rise.lines
        counts = lines.summed(1.0)
        if len(lines.units) == 1:
            counts = counts.mean(axis=0, keepdims=True)
        axes = [qr(each, pivoting=True)[0] for each in lines.units * np.sqrt(counts)[:, None]]
        return np.broadcast_to(axes, (len(self.rise.mean), *axes[0].shape))

    @cached_property
    def _units(self) -> Array:
        return np.asarray(self._axes.mT @ self.rise.lines.units)

    @cached_property
    def _fits(self) -> Array:
        return on_axes(self.rise.mean, self._axes)

    @cached_property
    def _shared(self) -> tuple[Array, Array]:
        """The gradient and the curvature that belong to no line."""
        axes = self._axes
        return on_axes(self.rise.gradient, axes), axes.mT @ self.rise.precision @ axes

    def _trimmed(self, boxes: _Boxes) -> _Boxes:
        """Without what lies outside the ball."""
        nearest = np.clip(0, boxes.low, boxes.high) ** 2
        room = self.radius**2 * (1 + 1e-12) - nearest.sum(axis=1, keepdims=True)
        reach = np.sqrt(np.maximum(room, 0) + nearest)
        low, high = np.maximum(boxes.low, -reach), np.minimum(boxes.high, reach)
        return _Boxes(boxes.owners, low, high).at(room[:, 0] >= 0)

    def _rise_at(self, owners: Array, points: Array) -> Array:
        steps, (gradient, curvature) = points - self._fits[owners], self._shared
        moves = on_axes(steps, self._units[owners])
        shared = np.vecdot(gradient[owners] + on_axes(steps, curvature[owners]) / 2, steps)
        return np.asarray(shared + np.vecdot(self.rise.ratios(owners, moves), moves**2) / 2)

    def _divided(self, boxes: _Boxes) -> tuple[_Boxes, Array]:
        """The parts of these boxes where the rise may be too low, and a likely point in each."""
        quadratics, doubts = self._below(boxes)
        least = quadratics.least(boxes.low, boxes.high, self.radius, -self.tolerance)
        kept = (least.high - least.low + 1e-100) / (boxes.high - boxes.low + 1e-100)
        side = np.argmax((doubts + least.doubts) * kept**2, axis=1)[:, None]
        cut = (side == np.arange(kept.shape[1])) & (kept.min(axis=1, keepdims=True) > 1 - _SHRUNK)
        middle, open_ = (least.low + least.high) / 2, ~least.cleared
        lower = _Boxes(boxes.owners, least.low, np.where(cut, middle, least.high))
        upper = _Boxes(boxes.owners, np.where(cut, middle, least.low), least.high)
        parts = zip(lower.at(open_), upper.at(open_ & cut.any(axis=1)), strict=True)
        return _Boxes(*map(np.concatenate, parts)), within_ball(least.point, self.radius)

    def _below(self, boxes: _Boxes) -> tuple[Quadratics, Array]:
        """A quadratic below the rise on each box, and each side's part in its shortfall."""
        owners, low, high = boxes
        units, fits, rise = self._units[owners], self._fits[owners], self.rise
        centres, spans = on_axes((low + high) / 2, units), on_axes((high - low) / 2, np.abs(units))
        ends = np.clip([centres - spans, centres + spans], -self.radius, self.radius)
        middle = ends.mean(axis=0) - on_axes(fits, units)
        half = np.maximum((ends[1] - ends[0]) / 2, 1e-6 * rise.step)
        moves, between = (
            middle + half * _POINTS[:, None, None],
            (half * np.diff(_POINTS)[0]) ** 2 / 8,
        )
        rises = rise.ratios(owners, moves) * moves**2 / 2

        # Each line's best parabola, lowered until it is nowhere above.
        level, tilt, bend = parabola = np.tensordot(_PARABOLA, rises, 1)
        residuals, curvature = rises - np.tensordot(_POWERS, parabola, 1), 2 * bend / half**2
        drop = between * np.maximum(rise.bend[owners] - curvature, 0) - residuals.min(axis=0)
        slope = tilt / half - curvature * middle
        level = level - drop - (slope + curvature * middle / 2) * middle
        shortfall = residuals.max(axis=0) + drop

        # On a box that holds the fit, the parabolas must touch the rise there.
        home = np.all((low <= fits) & (fits <= high), axis=1)
        curvature[home] = rise.least_ratios(owners[home], moves[[0, -1]][:, home])
        slope[home] = level[home] = 0
        shortfall[home] = np.max(rises[:, home] - curvature[home] * moves[:, home] ** 2 / 2, axis=0)

        gradient, shared = self._shared
        quadratics = Quadratics(
            origin=fits,
            value=level.sum(axis=1),
            gradient=gradient[owners] + on_axes(slope, units.mT),
            hessian=shared[owners] + (units * curvature[:, None]) @ units.mT,
        )
        doubts = on_axes(shortfall / (spans + 1e-100), np.abs(units).mT) * (high - low) / 2
        return quadratics, doubts
