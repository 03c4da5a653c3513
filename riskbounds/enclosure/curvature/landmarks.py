"""Bring each feature of a smooth loss into view, however narrow it is and however far out.

A feature sits where a linear argument vanishes, as 1000(f − 77) does in a softplus. The loss is
cut there, each side is measured in that argument's units, and sums of exponentials are divided by
their largest term. Every step is an identity, so a poor choice costs time and never truth.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from riskbounds.core.balls import precision, upper
from riskbounds.enclosure.algebra import factored, put
from riskbounds.enclosure.curvature.pieces import Partition, Piece, refined
from riskbounds.enclosure.curvature.regions import Region, stretch
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.enclosure.parser import SCORE

_MOST_PIECES = 12
_ZERO, _ONE = sympy.S.Zero, sympy.S.One


@dataclass(frozen=True)
class Patch:
    """A formula for the loss, and a region of scores and parameters where it is well behaved."""

    loss: Expression
    region: Region


def patches(piece: Piece, region: Region) -> Iterator[Patch]:
    """Patches that cover a piece."""
    for partition in refined(Partition((piece,), region), _landmarks, Piece.cut, _MOST_PIECES):
        for part in partition.pieces:
            loss = _Balancer(_charted(part, partition.region)).balanced(part.loss)
            yield Patch(loss, _charted(replace(part, loss=loss), partition.region))


def _is_linear(node: Expression) -> bool:
    return bool(node.has(SCORE) and node.is_polynomial(SCORE) and not node.diff(SCORE).has(SCORE))


def _arguments(loss: Expression) -> list[Expression]:
    """The linear arguments of functions and powers."""
    nodes = (node for node in sympy.postorder_traversal(loss) if not (node.is_Add or node.is_Mul))
    return list(filter(_is_linear, dict.fromkeys(part for node in nodes for part in node.args)))


def _landmarks(loss: Expression) -> list[Expression]:
    """The linear arguments, and the differences of the exponents in each sum."""
    found = _arguments(loss)
    for total in (node for node in sympy.postorder_traversal(loss) if node.is_Add):
        factors = (factor for term in total.args for factor in sympy.Mul.make_args(term))
        exponents = [each.args[0] for each in factors if each.func is sympy.exp]
        found += filter(_is_linear, (a - b for a, b in itertools.combinations(exponents, 2)))
    return found


def _charted(piece: Piece, region: Region) -> Region:
    """The region of the parameters, with a side for f that starts at an end of the piece."""
    if piece.low.is_infinite and piece.high.is_infinite:
        return Region(region.box.with_side(SCORE, piece.low, piece.high), region.chart)
    start, step, end = stretch(piece.low, piece.high)
    if end.is_infinite:
        step /= _steepness(piece.loss, start, region)
    moved = {}
    # Each linear part is moved as a whole, so that its large terms cancel exactly.
    for line in filter(_is_linear, {SCORE, *sympy.preorder_traversal(piece.loss)}):
        level = factored(region.on_box(line.xreplace({SCORE: start})))
        rate = factored(region.on_box(line.diff(SCORE) * step))
        # An interval is tighter for d·(s − 1) than for d·s − d.
        ratio = factored(level / rate) if level.free_symbols and rate != 0 else None
        shared = ratio is not None and ratio.is_Rational
        moved[line] = rate * (SCORE + ratio) if shared else level + rate * SCORE
    return Region(region.box.with_side(SCORE, 0, end), region.chart | moved)


def _steepness(loss: Expression, place: Expression, region: Region) -> Expression:
    """The greatest |slope| among the linear arguments that vanish at a place."""
    slopes: list[Expression] = []
    for line in _arguments(loss):
        with suppress(UndefinedError):
            slope = line.diff(SCORE) * region.sign(line.diff(SCORE))
            # A slope that reaches 0 can be divided by only if it then cancels everywhere.
            divides = region.box.enclose(region.on_box(1 / slope)) is not None
            cancels = not put(loss, {SCORE: SCORE / slope}).has(1 / slope)
            vanishes = not region.sign(line.xreplace({SCORE: place}))
            if slope != 0 and vanishes and (divides or cancels):
                slopes += [slope] if not slopes or region.sign(slope - slopes[-1]) > 0 else []
    return slopes[-1] if slopes else _ONE


@dataclass(frozen=True)
class _Balancer:
    """Rewrites log(1 + eᵘ) as u + log(1 + e⁻ᵘ) where u ≥ 0, and so for any sum, power or cosh.

    Interval arithmetic cannot see that eᵘ/(1 + eᵘ) is near 1 until u is known to well within 1.
    """

    region: Region

    def balanced(self, node: Expression) -> Expression:
        exponent, rest = self._parts(node)
        return sympy.exp(exponent) * rest

    def _parts(self, node: Expression, divide: bool = False) -> tuple[Expression, Expression]:
        """u and r, where the node is eᵘ·r. A sum is divided only if asked."""
        if not node.has(SCORE) or node == SCORE:
            return _ZERO, node
        inner = node.args[0]
        if node.func is sympy.exp:
            return self.balanced(inner), _ONE
        if node.func in (sympy.cosh, sympy.sinh) and divide and _is_linear(inner):
            mirror = _ONE if node.func is sympy.cosh else -_ONE
            return self._divided([(inner, _ONE / 2), (-inner, mirror / 2)])
        if node.is_Add and divide:
            return self._divided([self._parts(term, divide) for term in node.args])
        if node.is_Mul:
            exponents, rests = zip(*(self._parts(each, divide) for each in node.args), strict=True)
            return sympy.Add(*exponents), sympy.Mul(*rests)
        if node.is_Pow and not node.exp.has(SCORE):
            is_product = node.exp.is_Integer and node.exp > 0
            exponent, rest = self._parts(node.base, divide or not is_product)
            return exponent * node.exp, put(node, {node.base: rest})
        if node.func is sympy.log:
            exponent, rest = self._parts(inner, divide=True)
            return _ZERO, exponent + sympy.log(rest)
        return _ZERO, node.func(*map(self.balanced, node.args))

    def _divided(self, terms: list[tuple[Expression, Expression]]) -> tuple[Expression, Expression]:
        """The sum, divided by whichever term the others exceed least."""
        top, _ = min(terms, key=lambda term: (self._excess(terms, *term), term[0] != 0))
        return top, sympy.Add(*(sympy.exp(exponent - top) * rest for exponent, rest in terms))

    def _excess(
        self, terms: list[tuple[Expression, Expression]], top: Expression, factor: Expression
    ) -> float:
        """Roughly the greatest logarithm of any term's ratio to exp(top)·factor."""
        most = 0.0
        for exponent, rest in terms:
            weight = abs(rest.as_coeff_Mul()[0] / factor.as_coeff_Mul()[0])
            with precision():
                gap = self.region.box.enclose(factored(self.region.on_box(exponent - top)))
            size = math.log(weight.p) - math.log(weight.q)
            most = max(most, math.inf if gap is None else upper(gap.high) + size)
        return most
