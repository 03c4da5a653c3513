"""Bring each feature of a smooth loss into view, however narrow it is and however far out.

A feature sits where a linear argument vanishes, as 1000(f − 77) does in a softplus. The loss is
cut there, each side is measured in that argument's units, and sums of exponentials are divided by
their largest term. Every step is an identity, so a poor choice costs time and never truth.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from flint import fmpq

from riskbounds.checker.polynomials import coefficient_of
from riskbounds.checker.terms import ONE, ZERO, Term, add, exp, log, make, mul, subterms
from riskbounds.core.balls import precision, upper
from riskbounds.enclosure.algebra import factored, is_polynomial
from riskbounds.enclosure.curvature.pieces import Partition, Piece, refined
from riskbounds.enclosure.curvature.reading import SCORE
from riskbounds.enclosure.curvature.regions import Region, stretch
from riskbounds.enclosure.tidying import differentiated, operands, put, tidy
from riskbounds.expressions.ranges import UnknownError

_MOST_PIECES = 12


@dataclass(frozen=True)
class Patch:
    """A formula for the loss, and a region of scores and parameters where it is well behaved."""

    loss: Term
    region: Region


def patches(piece: Piece, region: Region) -> Iterator[Patch]:
    """Patches that cover a piece."""
    for partition in refined(Partition((piece,), region), _landmarks, Piece.cut, _MOST_PIECES):
        for part in partition.pieces:
            loss = _Balancer(_charted(part, partition.region)).balanced(part.loss)
            yield Patch(loss, _charted(replace(part, loss=loss), partition.region))


def _is_linear(term: Term) -> bool:
    is_moving = SCORE in term.variables and is_polynomial(term, SCORE)
    return is_moving and SCORE not in differentiated(term, SCORE).variables


def _arguments(loss: Term) -> list[Term]:
    """The linear arguments of functions and powers."""
    functions = (part for part in subterms(loss) if part.op not in ("add", "mul"))
    return list(filter(_is_linear, dict.fromkeys(u for part in functions for u in part.args)))


def _landmarks(loss: Term) -> list[Term]:
    """The linear arguments, and the differences of the exponents in each sum."""
    found = _arguments(loss)
    for total in (part for part in subterms(loss) if part.op == "add"):
        factors = (factor for term in total.args for factor in operands("mul", term))
        exponents = [each.args[0] for each in factors if each.op == "exp"]
        found += filter(_is_linear, (tidy(a - b) for a, b in itertools.combinations(exponents, 2)))
    return found


def _charted(piece: Piece, region: Region) -> Region:
    """The region of the parameters, with a side for f that starts at an end of the piece."""
    if piece.low.op == piece.high.op == "infinity":
        return Region(region.box.with_side(SCORE, piece.low, piece.high), region.chart)
    start, step, end = stretch(piece.low, piece.high)
    if end.op == "infinity":
        step /= _steepness(piece.loss, start, region)
    moved = {}
    # Each linear part is moved as a whole, so that its large terms cancel exactly.
    for line in filter(_is_linear, subterms(SCORE, piece.loss)):
        level = factored(region.on_box(put(line, {SCORE: start})))
        rate = factored(region.on_box(tidy(differentiated(line, SCORE) * step)))
        # An interval is tighter for d·(s − 1) than for d·s − d.
        shared = level.variables and (ratio := factored(level / rate)).op == "number"
        moved[line] = rate * (SCORE + ratio) if shared else level + rate * SCORE
    return Region(region.box.with_side(SCORE, 0, end), region.chart | moved)


def _steepness(loss: Term, place: Term, region: Region) -> Term:
    """The greatest |slope| among the linear arguments that vanish at a place."""
    slopes: list[Term] = []
    for line in _arguments(loss):
        with suppress(UnknownError), precision():
            way = region.sign(slope := differentiated(line, SCORE))
            slope, inverse = tidy(way * slope), tidy(way * slope**-1)
            # A slope that reaches 0 can be divided by only if it then cancels everywhere.
            divides = region.box.enclose(region.on_box(inverse)) is not None
            divisors = {each for each in operands("mul", inverse) if each.variables}
            cancels = divisors.isdisjoint(subterms(put(loss, {SCORE: SCORE * inverse})))
            if way and (divides or cancels) and not region.sign(put(line, {SCORE: place})):
                slopes += [slope] if not slopes or region.sign(slope - slopes[-1]) > 0 else []
    return slopes[-1] if slopes else ONE


class _Balancer:
    """Rewrites log(1 + eᵘ) as u + log(1 + e⁻ᵘ) where u ≥ 0, and so for any sum or power.

    Interval arithmetic cannot see that eᵘ/(1 + eᵘ) is near 1 until u is known to well within 1.
    """

    def __init__(self, region: Region) -> None:
        self._region, self._parts = region, functools.cache(self._split)

    def balanced(self, term: Term) -> Term:
        exponent, rest = self._parts(term, False)
        return tidy(exp(exponent) * rest)

    def _split(self, term: Term, divide: bool) -> tuple[Term, Term]:
        """u and r, where the term is eᵘ·r. A sum is divided only if asked."""
        if SCORE not in term.variables or term is SCORE:
            return ZERO, term
        inner = term.args[0]
        match term.op:
            case "exp":
                return self.balanced(inner), ONE
            case "add" if divide:
                return self._divided([self._parts(each, divide) for each in term.args])
            case "mul":
                exponents, rests = zip(*(self._parts(u, divide) for u in term.args), strict=True)
                return add(*exponents), mul(*rests)
            case "pow":
                is_product = term.value.q == 1 and term.value > 0
                exponent, rest = self._parts(inner, divide or not is_product)
                return exponent * term.value, rest**term.value
            case "log":
                exponent, rest = self._parts(inner, True)
                return ZERO, exponent + log(rest)
        return ZERO, make(term.op, *map(self.balanced, term.args), value=term.value)

    def _divided(self, terms: list[tuple[Term, Term]]) -> tuple[Term, Term]:
        """The sum, divided by whichever term the others exceed least."""
        terms = [(tidy(exponent), tidy(rest)) for exponent, rest in terms]
        top, _ = min(terms, key=lambda term: (self._excess(terms, *term), term[0] is not ZERO))
        return top, add(*(exp(exponent - top) * rest for exponent, rest in terms))

    def _excess(self, terms: list[tuple[Term, Term]], top: Term, factor: Term) -> float:
        """Roughly the greatest logarithm of any term's ratio to exp(top)·factor."""
        most = 0.0
        for exponent, rest in terms:
            weight = abs((coefficient_of(rest)[0] or fmpq(1)) / (coefficient_of(factor)[0] or 1))
            with precision():
                gap = self._region.box.enclose(factored(self._region.on_box(tidy(exponent - top))))
            size = math.log(int(weight.p)) - math.log(int(weight.q))
            most = max(most, math.inf if gap is None else upper(gap.high) + size)
        return most
