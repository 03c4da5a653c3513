"""Prove a loss's curvature sup ℓ″, its slope sup |ℓ′|, its range, and whether it is convex."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import sympy
from flint import arb

from riskbounds.core.balls import lower, precision, upper
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record
from riskbounds.enclosure.algebra import is_plainly_defined
from riskbounds.enclosure.curvature.domains import LINE, Case, Domain
from riskbounds.enclosure.curvature.landmarks import patches
from riskbounds.enclosure.curvature.line import Found, Line
from riskbounds.enclosure.curvature.pieces import Joint, Partition, cut_at_kinks, kinks
from riskbounds.enclosure.curvature.regions import Region
from riskbounds.enclosure.derivatives import differentiated
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.parser import SCORE, check_size

WIDTH = 1e-6
"""The relative width of an enclosure that is called proved."""
MAX_DERIVATIVE_NODES = 3000
# A supremum of zero has no relative width.
_ABSOLUTE_WIDTH = 1e-12
# For one supremum, in the units of `Found.work`: a few seconds.
_WORK = 1_200_000
_NAMES = ("curvature", "slope", "range")
_WINDOWS = (32, 8)

_Parts: TypeAlias = Sequence[tuple[Expression, Line]]
"""Expressions, each on its own line, of which the greatest is wanted."""


@dataclass(frozen=True)
class Constant(Record):
    """An enclosure of a supremum over the scores in `domain`.

    `status` is "proved"; "loose", if the enclosure is valid but wider than WIDTH; "partial", if
    `domain` is only part of what was asked; "unbounded"; or "unknown".
    """

    lower: float | None
    upper: float | None
    domain: str
    status: str
    reason: str | None = None


class Ceiling(NamedTuple):
    """`sign` times the loss's derivative of this `order` is at most `height`."""

    order: int
    sign: int
    height: float


class Prover:
    """The constants of a loss, over all its cases. `scores` is what those cover, for messages."""

    def __init__(self, cases: Sequence[Case], scores: Domain = LINE) -> None:
        self._domain = _spelled(*scores.values)
        self.cases = cases

    @cached_property
    def curvature(self) -> Constant:
        if fault := self._undefined or self._rough:
            return self._without_bound("unknown", fault)
        for joint in self._joints:
            if (jumps := joint.jumps(1)) is not False:
                status, verb = ("unbounded", "jumps") if jumps else ("unknown", "may jump")
                return self._without_bound(status, f"ℓ′ {verb} up at the kink f = {joint.place}")
        return self._supremum("ℓ″", self._curvatures)

    @cached_property
    def slope(self) -> Constant:
        if self._undefined:
            return self._without_bound("unknown", self._undefined)
        return self._supremum("|ℓ′|", [*self._slopes, *_negated(self._slopes)])

    @cached_property
    def range(self) -> Constant:
        if self._undefined:
            return self._without_bound("unknown", self._undefined)
        if math.inf in self._sampled_extremes:
            way = "above" if self._sampled_extremes[0] == math.inf else "below"
            return self._without_bound("unbounded", f"ℓ is not bounded {way}")
        top, bottom = self._extremes
        with precision():
            low = lower(arb(top.lower) + arb(bottom.lower))
            high = upper(arb(top.upper) + arb(bottom.upper))
        place = (top if top.upper > bottom.upper else bottom).place
        return self._judged("ℓ", Found(max(low, 0.0), high, place))

    @cached_property
    def convex(self) -> bool:
        """Whether ℓ is proved to be convex in f."""
        if self._undefined or self._rough or any(j.jumps(-1) is not False for j in self._joints):
            return False
        concavities = _negated(self._curvatures)
        return _sampled(concavities) <= 0 and _search(concavities, 0.0, 0.0).upper <= 0

    def ceilings(self, name: str) -> list[Ceiling]:
        """The inequalities that give the constant of this name its upper end, if it has one."""
        if (height := getattr(self, name).upper) is None:
            return []
        if name == "range":
            top, bottom = self._extremes
            return [Ceiling(0, 1, top.upper), Ceiling(0, -1, bottom.upper)]
        if name == "slope":
            return [Ceiling(1, 1, height), Ceiling(1, -1, height)]
        return [Ceiling(2, 1, height)]

    @cached_property
    def _sampled_extremes(self) -> tuple[float, float]:
        return _sampled(self._losses), _sampled(_negated(self._losses))

    @cached_property
    def _extremes(self) -> tuple[Found, Found]:
        """sup ℓ and sup −ℓ."""
        top, bottom = self._sampled_extremes
        tolerance = _tolerance(top + bottom) / 2
        return _search(self._losses, top, tolerance), _search(
            _negated(self._losses), bottom, tolerance
        )

    @cached_property
    def _undefined(self) -> str | None:
        """Derivatives can be defined where the loss is not, as those of log f are for f < 0."""
        # The pieces of |f|/f are defined too, so this asks about the loss before it is cut.
        hard = [case for case in self.cases if not is_plainly_defined(case.box, case.loss)]
        place = _undefined_at([(c.loss, Line(Region(c.box))) for c in hard])
        return place and f"ℓ could not be shown to be real and finite {place}"

    @cached_property
    def _rough(self) -> str | None:
        # An enclosure of δ(g) exists only where g has no zero.
        spikes = [(sympy.DiracDelta(g), line) for loss, line in self._losses for g in kinks(loss)]
        place = _undefined_at(spikes)
        return place and f"ℓ may not be twice differentiable {place}"

    @cached_property
    def _partitions(self) -> list[Partition]:
        return [partition for case in self.cases for partition in cut_at_kinks(case)]

    @cached_property
    def _joints(self) -> list[Joint]:
        return [joint for partition in self._partitions for joint in partition.joints()]

    @cached_property
    def _losses(self) -> _Parts:
        pieces = ((piece, each.region) for each in self._partitions for piece in each.pieces)
        cover = [patch for piece, region in pieces for patch in patches(piece, region)]
        return [(patch.loss, Line(patch.region)) for patch in cover]

    @cached_property
    def _slopes(self) -> _Parts:
        return [(derivative(loss), line) for loss, line in self._losses]

    @cached_property
    def _curvatures(self) -> _Parts:
        return [(derivative(slope), line) for slope, line in self._slopes]

    def _supremum(self, name: str, parts: _Parts) -> Constant:
        seen = _sampled(parts)
        if seen == math.inf:
            return self._without_bound("unbounded", f"{name} tends to infinity")
        found = _search(parts, seen, _tolerance(seen))
        if found.upper < math.inf and _tolerance(found.lower) < _tolerance(seen) / 1.5:
            # A negative supremum turned out nearer to 0, where it must be found more finely.
            found = _search(parts, found.lower, _tolerance(found.lower))
        return self._judged(name, found)

    def _judged(self, name: str, found: Found) -> Constant:
        low = found.lower if math.isfinite(found.lower) else None
        if found.upper == math.inf:
            reason = f"{name} could not be bounded {found.place}"
            return Constant(low, None, self._domain, "unknown", reason)
        if low is None or found.upper - low > 2 * _tolerance(low):
            reason = f"the enclosure holds, but could not be narrowed to {WIDTH:g}"
            return Constant(low, found.upper, self._domain, "loose", reason)
        return Constant(low, found.upper, self._domain, "proved")

    def _without_bound(self, status: str, reason: str) -> Constant:
        return Constant(None, None, self._domain, status, reason)


def constants(prover: Prover, domains: Mapping[Expression, Domain]) -> dict[str, Constant]:
    """Each constant on all the scores asked about or, failing that, on those near 0."""
    cases, scores = prover.cases, domains.get(SCORE, LINE)
    found = {name: getattr(prover, name) for name in tracked(_NAMES, "Bounding the loss", total=3)}
    # A symbol that only shifts f was put to 0, which matters once f is confined.
    shifts = [s for s, d in domains.items() if d.interval and any(s not in c.box for c in cases)]
    at = "".join(f", at {symbol} = 0" for symbol in shifts)
    low, high = scores.values
    for reach in _WINDOWS:
        window = sympy.Max(low, -reach), sympy.Min(high, reach)
        missing = [name for name, constant in found.items() if constant.status == "unknown"]
        if missing and window != (low, high) and window[0] < window[1]:
            confined = [Case(case.loss, case.box.with_side(SCORE, *window)) for case in cases]
            nearby = Prover(confined, Domain(window, interval=True))
            for name in tracked(missing, f"Bounding it for |f| ≤ {reach}", total=len(missing)):
                if (near := getattr(nearby, name)).upper is not None:
                    part, why = near.domain + at, found[name].reason
                    found[name] = replace(near, domain=part, status="partial", reason=why)
    return found


def derivative(expression: Expression) -> Expression:
    """The derivative in f, unless it is too large to work with."""
    result = differentiated(expression, SCORE)
    check_size("loss", result, MAX_DERIVATIVE_NODES)
    return result


def _negated(parts: _Parts) -> _Parts:
    return [(-expression, line) for expression, line in parts]


def _sampled(parts: _Parts) -> float:
    return max(line.sampled(expression) for expression, line in parts)


def _search(parts: _Parts, seen: float, tolerance: float) -> Found:
    highest, left = Found(seen, -math.inf, ""), float(_WORK)
    for expression, line in parts:
        # Most parts need little, so a hard one may take half of what is left.
        found = line.search(expression, seen, tolerance, max(left, _WORK / len(parts)) / 2)
        left -= found.work
        seen, highest = max(seen, found.lower), max(highest, found, key=lambda each: each.upper)
        if highest.upper == math.inf:
            break
    return Found(seen, highest.upper, highest.place)


def _undefined_at(parts: _Parts) -> str | None:
    """Where an expression may be undefined, if anywhere."""
    # Any enclosure of a sine is at most 1, so the search stops as soon as there is one.
    sines = [(sympy.sin(expression, evaluate=False), line) for expression, line in parts]
    found = _search(sines, 2.0, 0.0)
    return found.place if found.upper == math.inf else None


def _tolerance(value: float) -> float:
    """Half the promised width, which leaves room for rounding."""
    if value > 0:
        return WIDTH * value / 2
    return max(-WIDTH * value if math.isfinite(value) else 0, _ABSOLUTE_WIDTH) / 2


def _spelled(low: Expression, high: Expression) -> str:
    if low.is_infinite:
        return "the whole line" if high.is_infinite else f"f ≤ {high}"
    return f"f ≥ {low}" if high.is_infinite else f"{low} ≤ f ≤ {high}"
