"""Prove a loss's curvature sup ℓ″, its slope sup |ℓ′|, its range, and whether it is convex."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.terms import HALF, PI, Term, log, make, subterms
from riskbounds.checker.work import require
from riskbounds.core.balls import lower, precision, upper
from riskbounds.core.errors import InputError
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record
from riskbounds.enclosure.curvature.cases import Case, jumps, written_cases
from riskbounds.enclosure.curvature.domains import LINE, Domains, SymbolDomain, as_float
from riskbounds.enclosure.curvature.landmarks import Patch, patches
from riskbounds.enclosure.curvature.line import Line, LineSupremum
from riskbounds.enclosure.curvature.pieces import Joint, Partition, cut_at_kinks, kinks
from riskbounds.enclosure.curvature.reading import SCORE, refusing_excess
from riskbounds.enclosure.curvature.regions import Region
from riskbounds.enclosure.tidying import differentiated
from riskbounds.expressions.nodes import Node, number
from riskbounds.expressions.printer import text
from riskbounds.expressions.translation import from_checker
from riskbounds.expressions.walker import fold

WIDTH = 1e-6
"""The relative width of an enclosure that is called proved."""
MAX_OPERATIONS = 800
"""In one derivative, where a product of n factors counts n times."""
# A supremum of zero has no relative width.
_ABSOLUTE_WIDTH = 1e-12
# For one supremum, in the units of `LineSupremum.work`: a few seconds.
_WORK = 1_200_000
_NAMES = ("curvature", "slope", "range")
_WINDOWS = (32, 8)
_LONGEST_PART = 40
_ROUGH_ZERO = make("sin", PI)
"""It is enclosed with both signs, so a test that it is added to counts both sides of a kink."""

_Parts: TypeAlias = Sequence[tuple[Term, Line]]
"""Terms, each on its own line, of which the greatest is wanted."""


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
    """The constants of a loss as it is written, for all the values in `domains`."""

    def __init__(self, loss: Node, domains: Domains) -> None:
        self.loss, self.domains = loss, domains

    def __getstate__(self) -> dict[str, object]:
        """The results, without the checker's terms, which do not pickle."""
        kept = ("loss", "domains", "convex", "concave_somewhere", "smooth", *_NAMES)
        return {name: value for name, value in vars(self).items() if name in kept}

    @cached_property
    @refusing_excess()
    def cases(self) -> list[Case]:
        """If the loss is defined, their values, slopes and curvatures are together its own."""
        found: dict[Case, None] = {}
        for case in map(Case.reduced, self._written):
            found |= {} if case.mirrored() in found else {case: None}
        return list(found)

    @cached_property
    @refusing_excess()
    def curvature(self) -> Constant:
        if fault := self._undefined or self._broken or self._rough:
            return self._without_bound("unknown", fault)
        for joint in self._joints:
            if (rises := joint.jumps(1)) is not False:
                status, verb = ("unbounded", "jumps") if rises else ("unknown", "may jump")
                place = _printed(joint.place)
                return self._without_bound(status, f"ℓ′ {verb} up at the kink f = {place}")
        return self._supremum("ℓ″", self._curvatures)

    @cached_property
    @refusing_excess()
    def slope(self) -> Constant:
        if fault := self._undefined or self._broken:
            return self._without_bound("unknown", fault)
        slopes = [(_two_sided(slope), line) for slope, line in self._slopes]
        return self._supremum("|ℓ′|", [*slopes, *_negated(slopes)])

    @cached_property
    @refusing_excess()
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
        return self._judged("ℓ", LineSupremum(max(low, 0.0), high, place))

    @cached_property
    @refusing_excess()
    def convex(self) -> bool:
        """Whether ℓ is proved to be convex in f."""
        fault = self._undefined or self._broken or self._rough
        if fault or any(joint.jumps(-1) is not False for joint in self._joints):
            return False
        concavities = _negated(self._curvatures)
        return _sampled(concavities) <= 0 and _search(concavities, 0.0, 0.0).upper <= 0

    @cached_property
    @refusing_excess()
    def concave_somewhere(self) -> bool:
        """Whether a point is found at which ℓ bends down."""
        if self._undefined or self._broken or self._rough:
            return False
        bends_at_a_kink = any(joint.jumps(-1) for joint in self._joints)
        return bends_at_a_kink or _sampled(_negated(self._curvatures)) > 0

    @cached_property
    @refusing_excess()
    def smooth(self) -> bool:
        """Whether ℓ is proved to have two continuous derivatives in f."""
        return not (self._undefined or self._broken or self._rough or self._joints)

    @refusing_excess()
    def least_curvature(self, reach: float) -> float:
        """A number below ℓ″ on |f| ≤ `reach`, within about 1% of the best, if ℓ is `smooth`."""
        concavities = _negated(self.within(reach)._curvatures)
        seen = _sampled(concavities)
        return -_search(concavities, seen, abs(seen) / 100, _WORK / 50).upper

    def within(self, reach: float) -> "Prover":
        """The same loss, for |f| ≤ `reach`."""
        end = number(fmpq(*reach.as_integer_ratio()))
        return Prover(self.loss, {**self.domains, "f": SymbolDomain((-end, end), interval=True)})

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
    def _extremes(self) -> tuple[LineSupremum, LineSupremum]:
        """sup ℓ and sup −ℓ."""
        top, bottom = self._sampled_extremes
        tolerance = _tolerance(top + bottom) / 2
        return _search(self._losses, top, tolerance), _search(
            _negated(self._losses), bottom, tolerance
        )

    @cached_property
    def _written(self) -> list[Case]:
        return written_cases(self.loss, self.domains)

    @cached_property
    def _undefined(self) -> str | None:
        """Each need may be reduced, since those before it have shown that its term is defined."""
        for box, need in ((case.box, need) for case in self._written for need in case.doubts()):
            case = Case(need.term, box).reduced()
            guard = log(case.loss) if need.strict else case.loss**HALF
            if place := _undefined_at([(guard, Line(Region(case.box)))]):
                return f"ℓ could not be shown to be real and finite {place}{_needing(need)}"
        return None

    @cached_property
    def _broken(self) -> str | None:
        for jump in (jump for case in self.cases for jump in jumps(case.loss)):
            if SCORE in jump.args[0].variables:
                edge = "0" if jump.op == "if" else "a whole number"
                return f"ℓ may jump where {_printed(jump.args[0])} is {edge}"
        return None

    @cached_property
    def _rough(self) -> str | None:
        place = _undefined_at([(g**-1, line) for loss, line in self._losses for g in kinks(loss)])
        return place and f"ℓ may not be twice differentiable {place}"

    @cached_property
    def _partitions(self) -> list[Partition]:
        return [each for case in self.cases if not jumps(case.loss) for each in cut_at_kinks(case)]

    @cached_property
    def _joints(self) -> list[Joint]:
        return [joint for partition in self._partitions for joint in partition.joints()]

    @cached_property
    def _losses(self) -> _Parts:
        pieces = ((piece, each.region) for each in self._partitions for piece in each.pieces)
        cover = [patch for piece, region in pieces for patch in patches(piece, region)]
        # Cutting leaves out the walls between regions, where a loss that jumps may have any value.
        cover += [Patch(case.loss, Region(case.box)) for case in self.cases if jumps(case.loss)]
        return [(patch.loss, Line(patch.region)) for patch in cover]

    @cached_property
    def _slopes(self) -> _Parts:
        return [(derivative(loss), line) for loss, line in self._losses]

    @cached_property
    def _curvatures(self) -> _Parts:
        return [(derivative(slope), line) for slope, line in self._slopes]

    @property
    def _scores(self) -> str:
        low, high = self.domains.get("f", LINE).values
        if low.op == "infinity":
            return "the whole line" if high.op == "infinity" else f"f ≤ {text(high)}"
        return f"f ≥ {text(low)}" if high.op == "infinity" else f"{text(low)} ≤ f ≤ {text(high)}"

    def _supremum(self, name: str, parts: _Parts) -> Constant:
        seen = _sampled(parts)
        if seen == math.inf:
            return self._without_bound("unbounded", f"{name} tends to infinity")
        found = _search(parts, seen, _tolerance(seen))
        if found.upper < math.inf and _tolerance(found.lower) < _tolerance(seen) / 1.5:
            # A negative supremum turned out nearer to 0, where it must be found more finely.
            found = _search(parts, found.lower, _tolerance(found.lower))
        return self._judged(name, found)

    def _judged(self, name: str, found: LineSupremum) -> Constant:
        low = found.lower if math.isfinite(found.lower) else None
        if found.upper == math.inf:
            reason = f"{name} could not be bounded {found.place}"
            return Constant(low, None, self._scores, "unknown", reason)
        if low is None or found.upper - low > 2 * _tolerance(low):
            reason = f"the enclosure holds, but could not be narrowed to {WIDTH:g}"
            return Constant(low, found.upper, self._scores, "loose", reason)
        return Constant(low, found.upper, self._scores, "proved")

    def _without_bound(self, status: str, reason: str) -> Constant:
        return Constant(None, None, self._scores, status, reason)


def constants(prover: Prover) -> dict[str, Constant]:
    """Each constant on all the scores asked about or, failing that, on those near 0."""
    found = {name: getattr(prover, name) for name in tracked(_NAMES, "Bounding the loss", total=3)}
    # A symbol that only shifts f would undo any limit on f, so it is put to 0.
    shifts = [name for name in prover.domains if any(name in case.shifts for case in prover.cases)]
    fixed = {**prover.domains, **dict.fromkeys(shifts, SymbolDomain((number(0),)))}
    at = "".join(f", at {name} = 0" for name in shifts)
    low, high = scores = prover.domains.get("f", LINE).values
    for reach in _WINDOWS:
        window = max(low, number(-reach), key=as_float), min(high, number(reach), key=as_float)
        missing = [name for name, constant in found.items() if constant.status == "unknown"]
        if missing and window != scores and as_float(window[0]) < as_float(window[1]):
            nearby = Prover(prover.loss, fixed | {"f": SymbolDomain(window, interval=True)})
            for name in tracked(missing, f"Bounding it for |f| ≤ {reach}", total=len(missing)):
                # At 0 a shift may leave the loss without a value.
                with suppress(InputError):
                    if (near := getattr(nearby, name)).upper is not None:
                        part, why = near.domain + at, found[name].reason
                        found[name] = replace(near, domain=part, status="partial", reason=why)
    return found


def derivative(term: Term) -> Term:
    """The derivative in f, unless it is too large to work with."""
    slope = differentiated(term, SCORE)
    size = sum(len(part.args) for part in subterms(slope))
    require(size <= MAX_OPERATIONS, f"a derivative takes over {MAX_OPERATIONS} operations")
    return slope


def _two_sided(slope: Term) -> Term:
    """At a kink that was not cut, the branches that are taken need not be those of one side."""

    def rule(part: Term, args: list[Term]) -> Term:
        if part.op == "if" and SCORE in args[0].variables:
            args[0] += _ROUGH_ZERO
        return make(part.op, *args, value=part.value)

    return fold(slope, rule, {})


def _printed(term: Term) -> str:
    return text(from_checker(term))


def _needing(need: Goal) -> str:
    is_divisor = need.strict and need.term.op == "abs"
    part = _printed(need.term.args[0] if is_divisor else need.term)
    relation = "≠" if is_divisor else ">" if need.strict else "≥"
    return f": it needs {part} {relation} 0" if len(part) <= _LONGEST_PART else ""


def _negated(parts: _Parts) -> _Parts:
    return [(-term, line) for term, line in parts]


def _sampled(parts: _Parts) -> float:
    return max(line.sampled(term) for term, line in parts)


def _search(parts: _Parts, seen: float, tolerance: float, work: float = _WORK) -> LineSupremum:
    highest, left = LineSupremum(seen, -math.inf, ""), work
    for term, line in parts:
        # Most parts need little, so a hard one may take half of what is left.
        found = line.search(term, seen, tolerance, max(left, work / len(parts)) / 2)
        left -= found.work
        seen, highest = max(seen, found.lower), max(highest, found, key=lambda each: each.upper)
        if highest.upper == math.inf:
            break
    return LineSupremum(seen, highest.upper, highest.place)


def _undefined_at(parts: _Parts) -> str | None:
    """Where a term may be undefined, if anywhere."""
    # Any enclosure of a sine is at most 1, so the search stops as soon as there is one.
    sines = [(make("sin", term), line) for term, line in parts]
    found = _search(sines, 2.0, 0.0)
    return found.place if found.upper == math.inf else None


def _tolerance(value: float) -> float:
    """Half the promised width, which leaves room for rounding."""
    if value > 0:
        return WIDTH * value / 2
    return max(-WIDTH * value if math.isfinite(value) else 0, _ABSOLUTE_WIDTH) / 2
