"""Lower bounds for quadratics, which need not be convex, on the part of a box inside a ball."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import on_axes

_ROUNDS, _BISECTIONS = 2, 8


class Least(NamedTuple):
    """Whether a quadratic is `cleared` of going below a level, or the box in which it still may.

    It is about least at `point`, and `doubts` say how much of the bound's slack each side causes.
    """

    cleared: Array
    low: Array
    high: Array
    point: Array
    doubts: Array


@dataclass(frozen=True, eq=False)
class Quadratics:
    """value + gradient·d + dᵀ·hessian·d/2 at origin + d, for each of a batch."""

    origin: Array
    value: Array
    gradient: Array
    hessian: Array

    @np.errstate(all="ignore")
    def least(self, low: Array, high: Array, radius: float, level: float) -> Least:
        """A diagonal matrix below the Hessian, and a pressure for the ball, part the coordinates.

        Any pressure and any point of expansion give a bound, so the search for them may be rough.
        """
        home = np.all((low <= self.origin) & (self.origin <= high), axis=1)
        point, half = np.where(home[:, None], self.origin, (low + high) / 2), (high - low) / 2
        outward = -np.vecdot(self.gradient, point) / (np.vecdot(point, point) + 1e-100)
        pressures = [np.maximum(outward, 0) * home]
        diagonal, lost = self._diagonal(pressures[0][:, None], half)
        cleared = np.zeros(len(low), dtype=bool)
        for _ in range(_ROUNDS):
            value, gradient = self._at(point)
            columns = (each.T.copy() for each in (point, gradient, diagonal, low, high))
            parted = _Parted(value - level, radius, *columns)
            for pressure in (*pressures, *parted.pressures()):
                room, inner_low, inner_high = parted.room(pressure)
                low, high = np.fmax(low, inner_low.T), np.fmin(high, inner_high.T)
                cleared |= room <= 0
            point, pressures = parted.lowest(pressure).T, []
        concave = np.maximum(-diagonal - pressure[:, None], 0)
        doubts = (lost + 1e-3 * concave + 1e-100) * half**2 / 2
        return Least(cleared | np.any(low > high, axis=1), low, high, point, doubts)

    def _at(self, point: Array) -> tuple[Array, Array]:
        step = point - self.origin
        pull = on_axes(step, self.hessian)
        return self.value + np.vecdot(self.gradient + pull / 2, step), self.gradient + pull

    def _diagonal(self, pressure: Array, half: Array) -> tuple[Array, Array]:
        """A diagonal matrix below the Hessian, and how far it is below the Hessian's diagonal."""
        diagonal = np.einsum("rii->ri", self.hessian)
        across = self.hessian - diagonal[:, :, None] * np.eye(diagonal.shape[1])
        widths = half + 1e-9 * half.max(axis=1, keepdims=True) + 1e-100
        # Any scale gives a bound. This one suits a convex Hessian, and a narrow box too.
        scale = np.abs(diagonal + pressure) + 0.3 * on_axes(widths, np.abs(across)) / widths
        roots = np.sqrt(scale + 1e-100)
        least = np.linalg.eigvalsh(across / roots[:, :, None] / roots[:, None])[:, :1]
        return diagonal + least * roots**2, -least * roots**2


@dataclass(frozen=True, eq=False)
class _Parted:
    """A sum of parabolas about `point`, plus a pressure times (‖x‖² − radius²)/2, on a box.

    The coordinates are on the first axis, where sums over a few of them are quickest.
    """

    value: Array
    radius: float
    point: Array
    slope: Array
    bend: Array
    low: Array
    high: Array

    def lowest(self, pressure: Array) -> Array:
        bend, slope = self.bend + pressure, self.slope + pressure * self.point
        rising = slope + bend * ((self.low + self.high) / 2 - self.point) > 0
        turn = np.where(bend > 0, self.point - slope / bend, np.where(rising, self.low, self.high))
        return np.asarray(np.clip(turn, self.low, self.high))

    def pressures(self) -> tuple[Array, Array, Array]:
        """Two on either side of that which just keeps the lowest point in the ball, and a guess."""
        steepest = np.abs(self.slope).sum(axis=0) / (self.radius + 1e-100)
        too_low, too_high = 0 * steepest, 2 * (steepest + np.abs(self.bend).max(axis=0))
        for _ in range(_BISECTIONS):
            pressure = np.where(too_low > 0, np.sqrt(too_low * too_high), too_high / 8)
            escapes = self._outside(self.lowest(pressure)) > 0
            too_low = np.where(escapes, pressure, too_low)
            too_high = np.where(escapes, too_high, pressure)
        beyond, within = (self._outside(self.lowest(each)) for each in (too_low, too_high))
        share = np.clip(np.nan_to_num(beyond / (beyond - within)), 0, 1)
        return too_low, too_high, too_low + share * (too_high - too_low)

    def room(self, pressure: Array) -> tuple[Array, Array, Array]:
        """How far the sum can go below 0; and ends beyond which one coordinate uses that up."""
        bend, slope = self.bend + pressure, self.slope + pressure * self.point
        move = self.lowest(pressure) - self.point
        each = (slope + bend * move / 2) * move
        room = -(self.value + each.sum(axis=0) + pressure * self._outside(self.point) / 2)
        reach = np.sqrt(np.maximum(slope**2 + 2 * bend * (room + each), 0))
        ends = np.where(bend > 0, self.point + (np.array([-reach, reach]) - slope) / bend, np.nan)
        return room, ends[0], ends[1]

    def _outside(self, points: Array) -> Array:
        return np.asarray(np.sum(points**2, axis=0) - self.radius**2)
