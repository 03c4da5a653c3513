"""Prove a claim's relations on its whole domain: the faces, the assumptions, the definedness."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy

from riskbounds.enclosure.branch_and_bound import Supremum, supremum
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import length
from riskbounds.verify.instance import Instance, Point
from riskbounds.verify.language.domains import Real
from riskbounds.verify.language.numbers import exactly
from riskbounds.verify.language.relations import Relation
from riskbounds.verify.proof import algebra
from riskbounds.verify.proof.obligations import (
    JUMPS,
    KINKS,
    Obligation,
    cases,
    is_smooth,
    obligations,
)
from riskbounds.verify.proof.regions import (
    Box,
    Region,
    enclosure,
    faces,
    interior,
    seen_signs,
    tidied,
)
from riskbounds.verify.proof.signs import STRICTLY, ExhaustedError, Prover

EFFORT = 8000
BISECTION_EFFORT = 50_000
"""Both count work rather than seconds, so that a verdict does not depend on the machine."""
REACH = 100
"""Where the tails resist, the claim is tried within this distance of each finite end or of 0."""
_MOST_FACES = 81
_SYMPY_REFUSALS = NotImplementedError, TypeError, ValueError, sympy.BasePolynomialError


@dataclass(frozen=True)
class Attempt:
    """A proof of the whole claim, or of a part, or a point at which it seems to fail."""

    whole: bool = False
    part: Region | None = None
    suspect: Point | None = None


def prove(instance: Instance) -> Attempt:
    """Try to prove every conclusion of an instance that has no computed terms."""
    problem = _Problem(instance)
    left = [each for each in instance.conclusions if not problem.by_reasoning(each)]
    if not left or len(problem.region) > 4 or any(each.sign == "=" for each in left):
        return Attempt(whole=not left)
    near = {x: _within_reach(side) for x, side in problem.region.items()}
    unbounded = interior(near) != interior(problem.region)
    for region in [problem.region, near][: 1 + unbounded]:
        for relation in left:
            result = problem.by_bisection(relation, region)
            if result.lower > 0 and result.witness:
                return Attempt(suspect=problem.point(result.witness))
            if result.upper > _threshold(relation):
                break
        else:
            return Attempt(whole=True) if region is problem.region else Attempt(part=region)
    return Attempt()


class _Problem:
    """An instance over independent real symbols."""

    def __init__(self, instance: Instance) -> None:
        self.symbols = instance.symbols
        self.region: Region = {}
        self.names: dict[Expression, Expression] = {}
        for x, side in zip(instance.symbols, instance.sides, strict=True):
            # What is proved for all reals holds for the integers among them.
            self.names[x] = side.low if side.low == side.high else Real.symbol(side, x.name)
            if side.low < side.high:
                self.region[self.names[x]] = _between(side.low, side.high, side)
        self.given = [Obligation(self.gap(each), each.sign == "<") for each in instance.assumptions]
        sides = dict(zip(instance.symbols, instance.sides, strict=True))
        for _, domain, part in instance.parts(instance.symbols):
            for x, value in domain.dependent(part).items():
                del self.region[self.names[x]]
                self.given = [
                    Obligation(g.expression.xreplace({self.names[x]: self.real(value)}), g.strict)
                    for g in self.given
                ]
                self.names[x] = self.real(value)
                self.given.append(Obligation(self.names[x] - sides[x].low, not sides[x].has_low))
            if len(part) <= 3:
                self.given += [Obligation(self.real(c), False) for c in domain.constraints(part)]

    def real(self, expression: Expression) -> Expression:
        return exactly(expression).xreplace(self.names)

    def gap(self, relation: Relation) -> Expression:
        return self.real(relation.right) - self.real(relation.left)

    def point(self, values: dict[Expression, Expression]) -> Point:
        return [self.names[x].xreplace(values) for x in self.symbols]

    def by_reasoning(self, relation: Relation) -> bool:
        gap, prover = self.gap(relation), Prover(EFFORT)
        try:
            if relation.sign != "=":
                return _implied(prover, gap, relation.sign == "<", self.region, self.given)
            # Continuity carries an identity from the interior to the faces.
            if is_smooth(gap) and algebra.vanishes(*tidied(gap, interior(self.region))):
                return True
            return all(_implied(prover, s * gap, False, self.region, self.given) for s in (1, -1))
        except (ExhaustedError, *_SYMPY_REFUSALS):
            return False

    def by_bisection(self, relation: Relation, region: Region) -> Supremum:
        return supremum(
            -self.gap(relation),
            {x: (side.low, side.high) for x, side in region.items()},
            constraints=[each.expression for each in self.given],
            threshold=_threshold(relation),
            budget=BISECTION_EFFORT // (length(self.gap(relation)) + 10),
        )


def _implied(
    prover: Prover, value: Expression, strict: bool, region: Region, given: Sequence[Obligation]
) -> bool:
    """Whether value ≥ 0 (or > 0) was shown at the points of the region that meet `given`."""
    if _holds(prover, value, strict, region):
        return True
    prover.spend(value)
    for index, assumption in enumerate(given):
        for x, formula, changed in _eliminations(prover, assumption, region):
            rest = [*given[index + 1 :], *given[:index]]
            rest = [Obligation(g.expression.xreplace({x: formula}), g.strict) for g in rest]
            if _implied(prover, value.xreplace({x: formula}), strict, changed, rest):
                return True
    for node, test, branches in cases(value) if len(given) < 3 else ():
        if node.func in KINKS and len(test.free_symbols) > 1 and test.is_polynomial():
            return all(
                _implied(
                    prover,
                    value.xreplace({node: branch}),
                    strict,
                    region,
                    [Obligation(sign * test, strict=False), *given],
                )
                for sign, branch in zip((1, -1), branches, strict=True)
            )
    return False


def _holds(prover: Prover, value: Expression, strict: bool, region: Region, depth: int = 8) -> bool:
    """Whether the value is defined and ≥ 0 (or > 0) on all the region, faces included."""
    region = {x: side for x, side in region.items() if x in value.free_symbols}
    box = interior(region)
    if -1 in seen_signs(value, box):
        return False
    if not value.has(*JUMPS):
        duties = obligations(value, smooth=False)
        if not all(_discharged(prover, duty, region) for duty in duties):
            return False
        if not strict:
            # Continuity carries a weak inequality to the faces.
            return prover.shows(value, box, strict, depth)
    if prover.shows(value, box, strict, 0) and _clear_of_zero(value, region):
        return True
    if math.prod(1 + side.has_low + side.has_high for side in region.values()) > _MOST_FACES:
        return False
    return all(
        (resolved := _without_jumps(prover, value.xreplace(fixed), face)) is not None
        and prover.shows(resolved, face, strict, depth)
        for fixed, face in faces(region)
    )


def _clear_of_zero(value: Expression, region: Region) -> bool:
    span = enclosure(value, interior(region))
    return span is not None and span.low > 0


def _discharged(prover: Prover, duty: Obligation, region: Region) -> bool:
    signs = (1, -1) if duty.either_sign else (1,)
    return any(_holds(prover, s * duty.expression, duty.strict, region, 3) for s in signs)


def _without_jumps(prover: Prover, value: Expression, box: Box) -> Expression | None:
    """The value, if it is defined on the box, with each jump that the box avoids resolved."""
    for node, test, branches in cases(value):
        if node.func in JUMPS:
            if not prover.regular(test, box, smooth=False):
                return None
            if sign := prover.sign(test, box, True, 3):
                return _without_jumps(prover, value.xreplace({node: branches[sign < 0]}), box)
            options = (value.xreplace({node: branch}) for branch in branches)
            defined = all(_without_jumps(prover, option, box) is not None for option in options)
            return value if defined else None
    return value if prover.regular(value, box, smooth=False) else None


def _eliminations(
    prover: Prover, assumption: Obligation, region: Region
) -> Iterator[tuple[Expression, Expression, Region]]:
    """Ways to write a symbol by a new one whose range covers all that the assumption allows."""
    closed = not assumption.strict
    for x, side in region.items():
        slope = assumption.expression.diff(x)
        if slope == 0 or slope.has(x) or not assumption.expression.is_polynomial(x):
            continue
        sign = next((s for s in (1, -1) if _holds(prover, s * slope, True, region, 1)), 0)
        edge = sympy.cancel(-assumption.expression.xreplace({x: 0}) / slope)
        if not sign or edge.has(sympy.nan, sympy.zoo):
            continue
        far, has_far = (side.high, side.has_high) if sign > 0 else (side.low, side.has_low)
        others = {y: each for y, each in region.items() if y != x}
        if far.is_finite:
            # Where the edge meets a closed far end, t = 0 serves; an open one is never met.
            span = _interval(sympy.S.Zero, has_far, sympy.S.One, closed)
            t = span.symbol(f"{x.name}†")
            yield x, sympy.expand_mul(far + (edge - far) * t), others | {t: span}
        span = _interval(sympy.S.Zero, closed, sympy.oo, False)
        t = span.symbol(f"{x.name}‡")
        yield x, edge + sign * t, others | {t: span}


def _interval(low: Expression, has_low: bool, high: Expression, has_high: bool) -> Real:
    return Real(
        **{"at_least" if has_low else "above": low, "at_most" if has_high else "below": high}
    )


def _between(low: Expression, high: Expression, like: Real) -> Real:
    return _interval(low, like.has_low or low != like.low, high, like.has_high or high != like.high)


def _within_reach(side: Real) -> Real:
    low = side.low if side.low.is_finite else min(side.high, 0) - REACH
    return _between(low, side.high if side.high.is_finite else max(side.low, 0) + REACH, side)


def _threshold(relation: Relation) -> float:
    return STRICTLY if relation.sign == "<" else 0.0
