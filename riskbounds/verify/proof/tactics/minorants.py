"""Put a simpler bound in the place of each summand: a tangent, a chord, or a root's mean."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import factors, together
from riskbounds.checker.terms import HALF, ONE, ZERO, Term, add, exp, fresh, log, mul, substitute
from riskbounds.checker.work import RejectedError
from riskbounds.verify.proof.forms import (
    TRANSCENDENTAL,
    atoms,
    coefficients,
    degree,
    ends,
    fraction,
    having,
    ordered,
    parts,
    powers,
    roots,
    weighted_summands,
)
from riskbounds.verify.proof.moves import Move, Sequel, by_signs
from riskbounds.verify.proof.samples import is_plausible, points


class _Loss(NamedTuple):
    """A part of the term exceeds its bound by weight·gap."""

    bound: Term
    weight: Term
    gap: Term


def _bounded(goal: Goal, losses: list[_Loss]) -> Iterator[Move]:
    """The bounds add up to the term, less the losses."""
    rest = add(*(each.bound for each in losses))
    lost = [each for each in losses if each.gap is not ZERO]
    if len(lost) > 1 and is_plausible(goal.asking(rest)):
        lemmas = [Fact(term) for each in lost for term in each[1:]]
        form = add(rest, *(each.weight * each.gap for each in lost))
        yield by_signs(form, [*dict.fromkeys(lemmas), Fact(rest, goal.strict)]).costing(1)


def at_the_centre(goal: Goal) -> Iterator[Move]:
    """Of a cyclic sum: bounds that are exact where the variables agree."""
    variables = ordered(goal.term.variables)
    if goal.term.op != "add" or not 2 < len(variables) < 7 or goal.term.size > 400:
        return
    shifted = substitute(goal.term, dict(zip(variables, variables[1:] + variables, strict=False)))
    is_real = all(x.op == "real" for x in variables)
    if not (is_real and points(goal.facts).vanishes(goal.term - shifted)):
        return
    summands = [term * weight for term, weight in weighted_summands(goal.term).items()]
    centre = _centre(goal, variables)
    for count in range(len(variables), 0, -1):
        # On a face of a simplex, fewer variables share the sum.
        point = together(centre * fmpq(len(variables), count))
        with contextlib.suppress(RejectedError):
            yield from _bounded(goal, [_tangent(goal, each, point) for each in summands])
    if all(context(goal.facts).shows(x) for x in variables):
        for accuracy in range(3):
            losses = [_rational(goal, each, centre, accuracy) for each in summands]
            yield from _bounded(goal, losses)


def _centre(goal: Goal, variables: list[Term]) -> Term:
    """The value that all the variables have where they agree, on the edge of a joint fact."""
    y = fresh("real", "y", *goal.terms())
    for fact in (f for f in goal.facts if f.term.variables == goal.term.variables):
        diagonal = substitute(fact.term, dict.fromkeys(variables, y))
        for root in roots(context((Fact(y, True),)), diagonal, y):
            if points(()).sign(root) > 0:
                return context(()).normal(root)
    return ONE


def _tangent(goal: Goal, summand: Term, point: Term) -> _Loss:
    """Of the factors in one variable, if they are no polynomial."""
    found = list(powers(summand))
    hard = [f for f, count in found if f.variables and (count < 0 or atoms(f))]
    held = {x for factor in hard for x in factor.variables}
    if len(held) != 1:
        return _Loss(summand, ONE, ZERO)
    [x] = held
    curve = mul(*(f**count for f, count in found if f.variables <= held))
    weight = mul(*(f**count for f, count in found if not f.variables <= held))
    value, slope = (substitute(each, {x: point}) for each in (curve, derivative(curve, x)))
    line = context(goal.facts).normal(value + slope * (x - point))
    return _Loss(weight * line, weight, curve - line)


def _rational(goal: Goal, summand: Term, centre: Term, accuracy: int) -> _Loss:
    """A square root r lies between the harmonic and the arithmetic mean of w and r²/w.

    w has r's degree and its value at the centre. With more `accuracy` it has r's gradient
    there too, and then takes a step of Newton's method.
    """
    known, variables = context(goal.facts), ordered(goal.term.variables)
    found = list(powers(summand))
    odd = [
        f for f, count in found if f.op == "pow" and f.value == HALF and f.variables and count % 2
    ]
    if not odd:
        return _Loss(summand, ONE, ZERO)
    root, square = mul(*odd), mul(*(each.args[0] for each in odd))
    weight, there = known.normal(summand / root), dict.fromkeys(variables, centre)
    order, w = degree(root), substitute(root, there)
    scale = ONE if order is None else add(*variables) / (centre * len(variables))
    if accuracy:
        gains = (substitute(derivative(root, x), there) * (x / scale - centre) for x in variables)
        w = add(w, *gains)
    w = known.normal(w * scale ** (order or 0))
    if known.equal(w, root):
        return _Loss(summand, ONE, ZERO)
    if accuracy > 1:
        w = (w + square / w) * HALF
    total = square + w**2
    if points(goal.facts).sign(weight) > 0:
        return _Loss(weight * 2 * square * w / total, weight * root / total, (root - w) ** 2)
    return _Loss(weight * total / w * HALF, -weight / w * HALF, (root - w) ** 2)


def chords(goal: Goal) -> Iterator[Move]:
    """A convex function of each of several variables in one interval is below its chord."""
    if len(goal.term.variables) < 4 or not having(goal.term, *TRANSCENDENTAL):
        return
    intervals = defaultdict(list)
    for x in ordered({x for atom in atoms(goal.term) for x in atom.variables}):
        limits = sorted(ends(goal.facts, x), key=lambda end: -end.side)
        if [end.side for end in limits] == [1, -1]:
            intervals[limits[0].point, limits[1].point].append(x)
    for (low, high), variables in intervals.items():
        for host in [None, *having(goal.term, "log")] if len(variables) > 1 else ():
            yield from _below_chords(goal, host, variables, low, high)


def _below_chords(
    goal: Goal, host: Term | None, variables: list[Term], low: Term, high: Term
) -> Iterator[Move]:
    """The convex parts are summands of minus the term, or of the argument of a `host` logarithm."""
    known, sample = context(goal.facts), points(goal.facts)
    total = host.args[0] if host else together(-goal.term)
    groups = defaultdict(list)
    for monomial in parts(total, "add") if fraction(total)[1] is ONE else ():
        held = [x for x in variables if any(x in atom.variables for atom in atoms(monomial))]
        if len(held) == 1:
            groups[held[0]].append(monomial)
    weights, gaps = {}, []
    for x, group in groups.items() if len(groups) > 1 else ():
        plain = [f**k for f, k in factors(add(*group))[1] if not atoms(f) and x not in f.variables]
        weights[x] = mul(sample.sign(mul(*plain)) or 1, *plain)
        curve = known.normal(add(*group) / weights[x])
        if -1 in sample.seen(derivative(derivative(curve, x), x)):
            return
        first, last = substitute(curve, {x: low}), substitute(curve, {x: high})
        gaps.append((first * (high - x) + last * (x - low)) / (high - low) - curve)
    if not gaps:
        return
    excess = add(*map(mul, weights.values(), gaps))
    lemmas = [*map(Fact, weights.values()), *map(Fact, gaps)]
    hints: dict[Term, Sequel] = {
        gap: Move("concave", (x, low, high, False, False))
        for x, gap in zip(weights, gaps, strict=True)
    }
    if host:
        line, larger = coefficients(goal.term, host), log(known.normal(total + excess))
        if len(line) != 2:
            return
        rise = larger - host
        hints[rise] = Move("increasing", (exp(larger), exp(host)), by_signs(excess, lemmas, hints))
        lemmas, excess = [Fact(-line[1]), Fact(rise)], -line[1] * rise
    rest = known.normal(goal.term - excess)
    hints = hints | {rest: _by_their_mean(goal.asking(rest, goal.strict), weights, low, high)}
    yield by_signs(add(excess, rest), [*lemmas, Fact(rest, goal.strict)], hints)


def _by_their_mean(goal: Goal, weights: dict[Term, Term], low: Term, high: Term) -> Move | None:
    """With one variable for the weighted mean, if the term depends on no more of them."""
    known, y = context(goal.facts), fresh("real", "y", *goal.terms())
    mean = known.normal(add(*map(mul, weights, weights.values())) / add(*weights.values()))
    lemma = known.normal(substitute(goal.term, dict.fromkeys(weights, y)))
    if not known.equal(goal.term, substitute(lemma, {y: mean})):
        return None
    kept = (fact for fact in goal.facts if fact.term.variables <= lemma.variables)
    return Move("instance", ((y,), (mean,), (*kept, Fact(y - low), Fact(high - y)), lemma))
