"""Prove a loss's curvature sup ℓ″, its slope sup |ℓ′|, its range, and whether it is convex."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy
from flint import arb

from riskbounds.core.balls import lower, precision, upper
from riskbounds.core.branch_and_bound import Point
from riskbounds.core.enclosure import Expression, enclose
from riskbounds.core.records import Record
from riskbounds.theory.curvature.domains import Case
from riskbounds.theory.curvature.line import BUDGET, Found, Line
from riskbounds.theory.curvature.parser import SCORE, check_size
from riskbounds.theory.curvature.pieces import joints, kinks, pieces

WIDTH = 1e-6
"""The relative width of an enclosure that is called proved."""
WHOLE_LINE = "the whole line"
MAX_DERIVATIVE_NODES = 5000
# A supremum of zero has no relative width.
_ABSOLUTE_WIDTH = 1e-12


@dataclass(frozen=True)
class Constant(Record):
    """An enclosure of a supremum over the scores in `domain`.

    `status` is "proved"; "loose", if the enclosure is valid but wider than WIDTH; "partial", if
    `upper` holds only on part of what was asked; "unbounded"; or "unknown".
    """

    lower: float | None
    upper: float | None
    domain: str
    status: str
    reason: str | None = None

    @property
    def bound(self) -> float | None:
        """`upper`, but only if it holds for every score that was asked about."""
        return self.upper if self.status in ("proved", "loose") else None


class Prover:
    """The constants of a loss, over all its cases."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._asked = cases[0].box[SCORE]
        cut = [pieces(case) for case in cases]
        self._pieces = [(piece.loss, Line(piece.box)) for parts in cut for piece in parts]
        self._budget = max(BUDGET // len(self._pieces), BUDGET // 8)
        self._slopes = [_derivative(loss) for loss, _ in self._pieces]
        self._curvatures = [_derivative(slope) for slope in self._slopes]
        self._joints = [joint for parts in cut for joint in joints(parts)]

    @cached_property
    def curvature(self) -> Constant:
        if fault := self._undefined or self._rough:
            return self._without_bound("unknown", fault)
        for place, jump in self._jumps:
            if jump > 0:
                return self._without_bound("unbounded", f"ℓ′ jumps up at the kink f = {place}")
            if not jump <= 0:
                return self._without_bound("unknown", f"ℓ′ may jump up at the kink f = {place}")
        return self._supremum("ℓ″", [self._curvatures])

    @cached_property
    def slope(self) -> Constant:
        if self._undefined:
            return self._without_bound("unknown", self._undefined)
        return self._supremum("|ℓ′|", [self._slopes, [-slope for slope in self._slopes]])

    @cached_property
    def range(self) -> Constant:
        if self._undefined:
            return self._without_bound("unknown", self._undefined)
        sides = [[sign * loss for loss, _ in self._pieces] for sign in (1, -1)]
        seen = [self._glance([side]) for side in sides]
        if math.inf in seen:
            way = "above" if seen[0] == math.inf else "below"
            return self._without_bound("unbounded", f"ℓ is not bounded {way}")
        for _ in range(2):
            tolerance = _tolerance(sum(seen)) / 2
            found = [
                self._search([s], best, tolerance) for s, best in zip(sides, seen, strict=True)
            ]
            seen = [top.lower for top in found]
            if _tolerance(sum(seen)) >= tolerance:
                break
        top, bottom = found
        with precision():
            low = lower(arb(top.lower) + arb(bottom.lower))
            high = upper(arb(top.upper) + arb(bottom.upper))
        worst = max(found, key=lambda side: side.upper)
        return self._judged("ℓ", Found(max(low, 0.0), high, _common(found), worst.hardest))

    @cached_property
    def convex(self) -> bool:
        """Whether ℓ is proved to be convex in f."""
        if self._undefined or self._rough or not all(jump >= 0 for _, jump in self._jumps):
            return False
        concavities = [[-curvature for curvature in self._curvatures]]
        if self._glance(concavities) > 0:
            return False
        found = self._search(concavities, 0.0, 0.0)
        return found.upper <= 0 and found.covered == self._asked

    @cached_property
    def smooth(self) -> bool:
        """Whether ℓ is proved to have no kink."""
        return not (self._undefined or self._rough or self._joints)

    @cached_property
    def _undefined(self) -> str | None:
        """Derivatives can be defined where the loss is not, as those of log f are for f < 0."""
        place = self._doubt([loss for loss, _ in self._pieces])
        return place and f"ℓ could not be shown to be real and finite {place}"

    @cached_property
    def _rough(self) -> str | None:
        # An enclosure of δ(g) exists only where g has no zero.
        spikes = [sum(map(sympy.DiracDelta, kinks(loss)), sympy.S.Zero) for loss, _ in self._pieces]
        place = self._doubt(spikes)
        return place and f"ℓ may not be twice differentiable {place}"

    @cached_property
    def _jumps(self) -> list[tuple[Expression, arb]]:
        with precision():
            return [(joint.place, enclose(joint.jump, [])()) for joint in self._joints]

    def _doubt(self, expressions: Sequence[Expression]) -> str | None:
        """Where an expression may be undefined, if anywhere."""
        for expression, (_, line) in zip(expressions, self._pieces, strict=True):
            # Any enclosure of a sine is at most 1, so this stops as soon as there is one.
            found = line.search(sympy.sin(expression, evaluate=False), 2.0, 0.0, self._budget // 4)
            if found.upper == math.inf:
                return _near(found.hardest)
            if found.covered != line.box[SCORE]:
                return "as |f| → ∞"
        return None

    def _supremum(self, name: str, families: Sequence[Sequence[Expression]]) -> Constant:
        seen = self._glance(families)
        if seen == math.inf:
            return self._without_bound("unbounded", f"{name} tends to infinity")
        found = self._search(families, seen, _tolerance(seen))
        if _tolerance(found.lower) < _tolerance(seen) / 1.5:
            found = self._search(families, found.lower, _tolerance(found.lower))
        return self._judged(name, found)

    def _glance(self, families: Sequence[Sequence[Expression]]) -> float:
        return max(
            line.glance(expression)
            for family in families
            for expression, (_, line) in zip(family, self._pieces, strict=True)
        )

    def _search(
        self, families: Sequence[Sequence[Expression]], seen: float, tolerance: float
    ) -> Found:
        """A family has an expression for each piece. This bounds the greatest of them all."""
        results = []
        for expression, (_, line) in zip(itertools.chain(*families), itertools.cycle(self._pieces)):
            found = line.search(expression, seen, tolerance, self._budget)
            seen = max(seen, found.lower)
            # An end that two pieces share does not limit what is covered.
            ends = zip(found.covered, line.box[SCORE], self._asked, strict=True)
            low, high = (asked if reached == own else reached for reached, own, asked in ends)
            results.append(Found(found.lower, found.upper, (low, high), found.hardest))
        worst = max(results, key=lambda found: found.upper)
        return Found(seen, worst.upper, _common(results), worst.hardest)

    def _judged(self, name: str, found: Found) -> Constant:
        low = found.lower if math.isfinite(found.lower) else None
        if found.upper == math.inf:
            reason = f"{name} could not be bounded {_near(found.hardest)}"
            return Constant(low, None, _spelled(self._asked), "unknown", reason)
        status, why = "proved", None
        if found.covered != self._asked:
            status, why = "partial", f"{name} could not be bounded as |f| → ∞"
        elif low is None or found.upper - low > max(WIDTH * abs(low), _ABSOLUTE_WIDTH):
            status, why = "loose", f"the enclosure holds, but could not be narrowed to {WIDTH:g}"
        return Constant(low, found.upper, _spelled(found.covered), status, why)

    def _without_bound(self, status: str, reason: str) -> Constant:
        return Constant(None, None, _spelled(self._asked), status, reason)


def _derivative(expression: Expression) -> Expression:
    derivative = expression.diff(SCORE)
    check_size("loss", derivative, MAX_DERIVATIVE_NODES)
    return derivative


def _tolerance(value: float) -> float:
    """Half the promised width, which leaves room for rounding."""
    return max(WIDTH * abs(value) if math.isfinite(value) else 0, _ABSOLUTE_WIDTH) / 2


def _common(results: Sequence[Found]) -> tuple[Expression, Expression]:
    return max(found.covered[0] for found in results), min(found.covered[1] for found in results)


def _near(point: Point | None) -> str:
    places = (
        f"{symbol} = {round(float(value), 9) + 0:.6g}" for symbol, value in (point or {}).items()
    )
    return "near " + ", ".join(places)


def _spelled(ends: tuple[Expression, Expression]) -> str:
    low, high = map(sympy.S, ends)
    if low.is_infinite and high.is_infinite:
        return WHOLE_LINE
    return (
        f"f ≤ {high}"
        if low.is_infinite
        else f"f ≥ {low}"
        if high.is_infinite
        else f"{low} ≤ f ≤ {high}"
    )
