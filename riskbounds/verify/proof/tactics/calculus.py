"""Move one variable to where the term is least: an end, a limit, or a root of its derivative."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import factors, together
from riskbounds.checker.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    mul,
    number,
    substitute,
)
from riskbounds.checker.work import RejectedError, remembered
from riskbounds.verify.proof.forms import (
    TRANSCENDENTAL,
    End,
    as_power,
    atoms,
    collected,
    ends,
    fraction,
    ordered,
    parts,
    roots,
)
from riskbounds.verify.proof.moves import Move, by_signs, cases, settling
from riskbounds.verify.proof.samples import Points, points
from riskbounds.verify.proof.tactics.bisection import simple

_LARGEST = 3000


@remembered
def _views(goal: Goal) -> list[tuple[Term, Term, Term]]:
    """(x, divisor, slope of term/divisor), those with the simplest slope first.

    Dividing by the coefficient of a function lets a derivative remove that function.
    """
    known, found = context(goal.facts), []
    if goal.term.size > _LARGEST or fraction(goal.term)[1] is not ONE:
        return []
    real = [x for x in ordered(goal.term.variables) if x.op == "real"]
    real.sort(key=lambda x: sum(x in atom.variables for atom in atoms(goal.term)))
    for x in real[: 1 + _LARGEST // (4 * goal.term.size)]:
        for divisor in _divisors(goal.term, x):
            with contextlib.suppress(RejectedError):
                slope = known.normal(derivative(goal.term / divisor, x))
                found.append((x, divisor, slope))
    return sorted(found, key=lambda view: _hardness(view[2], view[0]))


def _hardness(slope: Term, x: Term) -> tuple[int, int, int]:
    moving = [
        part
        for part, count in factors(fraction(slope)[0])[1]
        if count % 2 and len(parts(part, "add")) > 1
    ]
    functions = {
        as_power(atom)[0] for part in moving for atom in atoms(part) if x in atom.variables
    }
    others = {as_power(atom)[0] for part in moving for atom in atoms(part)}
    weight = sum(1 + (each.op in TRANSCENDENTAL and each.op != "exp") for each in functions)
    return weight, len(others), sum(part.size for part in moving)


def _divisors(term: Term, x: Term) -> list[Term]:
    """1, and the coefficients of the hardest functions of x or else of the irrational constants."""

    def is_slow(factor: Term) -> bool:
        return x in factor.variables and as_power(factor)[0].op in ("log", "erfc", "atan", "psi")

    def is_fast(factor: Term) -> bool:
        return x in factor.variables and factor.op == "exp"

    found = [ONE]
    for is_key in is_slow, is_fast, lambda factor: not factor.variables and factor.op != "number":
        groups = defaultdict(list)
        for factors_ in (parts(monomial, "mul") for monomial in parts(term, "add")):
            key = mul(*filter(is_key, factors_))
            groups[key].append(mul(*itertools.filterfalse(is_key, factors_)))
        for key, group in groups.items() if len(groups) > 1 else ():
            weight = mul(*(p**k for p, k in factors(add(*group))[1] if x in p.variables))
            found += [key, key * weight] if is_key is is_fast else [weight] * (key is not ONE)
        if is_key is is_slow and len(groups) > 1:
            break
    return sorted(dict.fromkeys(map(together, found)), key=lambda each: each.size)[:6]


def _divided(goal: Goal, divisor: Term, moves: Callable[[Goal], Iterator[Move]]) -> Iterator[Move]:
    """The moves for term/divisor, once the sign of each of the divisor's factors is known."""
    if divisor is ONE:
        yield from moves(goal)
        return
    known = context(goal.facts)
    for part, _ in factors(divisor)[1]:
        if not known.sign(part, strict=True):
            yield settling(goal, part).costing(int(len(points(goal.facts).seen(part)) > 1))
            return
    divisor = divisor * known.sign(divisor, strict=True)
    lemma = Fact(goal.term / divisor, goal.strict)
    for move in moves(goal.asking(*lemma)):
        if move.rule in ("minimum", "concave"):
            yield by_signs(lemma.term * divisor, [lemma], {lemma.term: move}).costing(move.cost)
        else:
            yield move


def extremes(goal: Goal) -> Iterator[Move]:
    """Points with short formulas come first, and splits into cases last."""
    later = []
    for x, divisor, slope in _views(goal)[:8]:
        before, after = _hardness(goal.term, x), _hardness(slope, x)
        cost = int(after[:2] >= before[:2] and after[2] >= before[2])
        for moves in partial(_anchored, x=x, slope=slope), partial(_concave, x=x):
            for move in _divided(goal, divisor, moves):
                if delay := _delay(move):
                    later.append((delay, move.costing(move.cost + cost)))
                else:
                    yield move.costing(move.cost + cost)
    yield from (move for _, move in sorted(later, key=lambda pair: pair[0]))


def _delay(move: Move) -> float:
    hints = move.hints.values() if move.rule == "rewrite" else ()
    inner = next((each for each in hints if isinstance(each, Move)), move)
    if inner.rule not in ("minimum", "concave"):
        return math.inf
    point: Term = inner.arguments[1]
    return point.size if atoms(point) and fraction(point)[1] is not ONE else 0


def _anchored(goal: Goal, x: Term, slope: Term) -> Iterator[Move]:
    sample = points(goal.facts)
    seen = sample.seen(derivative(goal.term, x))
    for side in (1, -1) if not seen else seen if len(seen) == 1 else ():
        for end in _ends(goal, x, side):
            yield from (_if_convex(goal, slope, move) for move in _from_end(goal, x, end))
    if len(seen) == 2 or not ends(goal.facts, x):
        for point in _stationary(goal, x, slope):
            if not goal.strict or (sample.signs(substitute(goal.term, {x: point})) > 0).all():
                move = Move("minimum", (x, point, True, True, False, False))
                yield _if_convex(goal, slope, _unless_singular(goal, x, point, move))
            elif -1 not in sample.seen(substitute(goal.term, {x: point})):
                yield cases(goal, x - point).costing(1)


def _if_convex(goal: Goal, slope: Term, move: Move) -> Move:
    """The derivative's sign from the second derivative's, if that is the simpler one."""
    if move.rule != "minimum" or any(move.arguments[4:]) or slope.size > 400:
        return move
    x, point = move.arguments[:2]
    first, sample = derivative(goal.term, x), points(goal.facts)
    if -1 in sample.seen(derivative(first, x)) or not sample.vanishes(
        substitute(first, {x: point})
    ):
        return move
    if _hardness(context(goal.facts).normal(derivative(slope, x)), x) >= _hardness(slope, x):
        return move
    hints = {first * s: Move("minimum", (x, point, s > 0, s < 0, False, False)) for s in (1, -1)}
    return replace(move, hints=hints)


def _ends(goal: Goal, x: Term, side: int) -> list[End]:
    """The given ends on one side. The term may also keep its sign beyond them, as far as 0 or ∞."""
    given = [end for end in ends(goal.facts, x) if end.side == side]
    fact = Fact(ZERO)
    if given:
        return given
    for curved in (f for f in goal.facts if x in f.term.variables):
        for point in roots(context(goal.facts), curved.term, x):
            if points(goal.facts).sign(x - point) == side:
                given.append(End(context(goal.facts).normal(point), side, curved.strict, fact))
    if context(goal.facts).shows(x * side):
        return [*given, End(ZERO, side, context(goal.facts).shows(x * side, True), fact)]
    return [*given, End(MINUS_INFINITY if side > 0 else INFINITY, side, True, fact)]


def _is_singular(goal: Goal, x: Term, point: Term) -> bool:
    """Whether the term seems to have no value there."""
    if point.op == "infinity":
        return True
    value, scale = points(goal.facts).rough(substitute(goal.term, {x: point}))
    lost = ~np.isfinite(value) | ~(scale < 1e11 * (1 + abs(value)))
    return bool(2 * np.sum(lost) > np.size(lost))


def _from_end(goal: Goal, x: Term, end: End) -> Iterator[Move]:
    as_limit = _is_singular(goal, x, end.point)
    if as_limit and not end.strict:
        yield cases(goal, (x - end.point) * end.side)
        return
    for steep in (True, False) if goal.strict and end.strict else (False,):
        move = Move("minimum", (x, end.point, end.side > 0, end.side < 0, as_limit, steep))
        yield move if as_limit else _unless_singular(goal, x, end.point, move)


def _unless_singular(goal: Goal, x: Term, point: Term, move: Move) -> Move:
    """The move, after a split from any boundary on which the point or a root is singular."""
    sample, known = points(goal.facts), context(goal.facts)
    there = substitute(goal.term, {x: point})
    risky = [fraction(point)[1], *(a.args[0] for a in atoms(there) + atoms(point) if a.op == "log")]
    risky += [a.args[0] for a in atoms(goal.term) if a.op == "pow" and x in a.variables]
    for term in risky:
        if (sample.signs(term) == 0).any() and not known.sign(term, strict=True):
            for fact in goal.facts:
                zeros = sample.signs(fact.term)[sample.signs(term) == 0] == 0
                if not fact.strict and x not in fact.term.variables and zeros.any():
                    return cases(goal, fact.term)
            if len(sample.seen(term)) == 2 and x not in term.variables:
                return cases(goal, term)
    return move


def _stationary(goal: Goal, x: Term, slope: Term) -> Iterator[Term]:
    """Points that seem to be real, and at which the derivative seems to vanish."""
    known, sample = context(goal.facts), points(goal.facts)
    found = set()
    for guess in itertools.chain(_likely_points(goal, x), roots(known, slope, x)):
        real = np.isfinite(sample.values(guess)).sum() > 0.7 * sample.count
        if real and sample.vanishes(substitute(slope, {x: guess})):
            with contextlib.suppress(RejectedError):
                if (point := known.normal(guess)) not in found and point.size < 150:
                    found.add(point)
                    yield point


def _likely_points(goal: Goal, x: Term) -> Iterator[Term]:
    """Small numbers, the other variables, and where two arguments of a function meet."""
    yield from (ZERO, ONE, number(HALF), -ONE, *ordered(goal.term.variables - {x}))
    for op, neutral in ("exp", ZERO), ("log", ONE):
        monomials = [parts(m, "mul") for m in parts(goal.term, "add")]
        arguments = [
            neutral,
            *dict.fromkeys(sum((f.args[0] for f in m if f.op == op), ZERO) for m in monomials),
        ]
        for a, b in itertools.combinations(arguments[:5], 2):
            if x in (gap := together(a - b)).variables and len(collected(gap, x)) <= 2:
                yield from roots(context(goal.facts), gap, x, 1)


def _concave(goal: Goal, x: Term) -> Iterator[Move]:
    if {end.side for end in ends(goal.facts, x)} != {1, -1}:
        return
    if 1 in points(goal.facts).seen(derivative(derivative(goal.term, x), x)):
        return
    for low, high in itertools.product(_ends(goal, x, 1), _ends(goal, x, -1)):
        limits = [_is_singular(goal, x, end.point) for end in (low, high)]
        if any(limits) and (closed := [end for end in (low, high) if not end.strict]):
            yield cases(goal, (x - closed[0].point) * closed[0].side)
        else:
            yield Move("concave", (x, low.point, high.point, *limits))


def pieces(goal: Goal) -> Iterator[Move]:
    """Cut a variable's range where the term touches 0, or where a derivative changes sign."""
    known, sample = context(goal.facts), points(goal.facts)
    cuts = set()
    for x, divisor, slope in _views(goal)[:3]:
        exact = list(_stationary(goal.asking(goal.term / divisor), x, slope))
        if len(goal.term.variables) == 1:
            touching = [p for p in exact if sample.vanishes(substitute(goal.term, {x: p}))]
            options = [(p, int(p.op != "number")) for p in touching]
            options += [(p, 1) for p in _between_turns(goal, x, slope)]
        else:
            with contextlib.suppress(RejectedError):
                exact += roots(known, derivative(slope, x), x) if slope.size < 200 else []
            options = [(p, 1) for p in exact] + [(ZERO, 2), (ONE, 2), (number(HALF), 2)]
        for point, cost in options:
            if (
                (x, point) not in cuts
                and len(sample.seen(x - point)) == 2
                and np.isfinite(sample.values(point)).all()
            ):
                cuts.add((x, point))
                yield cases(goal, x - point).costing(cost)


def _between_turns(goal: Goal, x: Term, slope: Term) -> Iterator[Term]:
    """Cuts that leave the term monotone next to each end."""
    places = np.unique(points(goal.facts).values(x))
    line = Points({x: places}, len(places))
    signs = line.signs(slope)
    clear, signs = places[abs(signs) == 1], signs[abs(signs) == 1]
    turns = np.flatnonzero(signs[1:] != signs[:-1])
    span = context(goal.facts).range(x)
    low, high = float(span.low), float(span.high)
    if not len(turns) and len(clear):
        yield simple(float(np.median(clear)), float(np.median(clear) - clear[0]) / 4)
    for left, right in itertools.pairwise(clear[turns[:4]]):
        yield simple((left + right) / 2, (right - left) / 4)
    for turn, end, side in zip(
        [*clear[turns[:1]], *clear[turns[-1:] + 1]], (low, high), (-1, 1), strict=False
    ):
        step = (end - turn) / 2 if np.isfinite(end) else side * (1 + abs(turn))
        if step and (not np.isfinite(end) or _is_tight(goal, line, side)):
            yield simple(turn + step, abs(step) / 2)


def _is_tight(goal: Goal, line: Points, side: int) -> bool:
    """Whether interval arithmetic will fail next to the lower end (side −1) or the upper."""
    value, scale = (np.broadcast_to(each, line.count) for each in line.rough(goal.term))
    index = 0 if side < 0 else -1
    [x] = goal.term.variables
    singular = any(_is_singular(goal, x, e.point) for e in ends(goal.facts, x) if e.side == -side)
    return singular or not value[index] > 1e-3 * min(scale[index], np.nanmax(value))
