"""Boxes of symbols, and what can be said of an expression on one without any search."""

import functools
import itertools
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import sympy

from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import Interval
from riskbounds.verify.evaluation.exact import Exact
from riskbounds.verify.evaluation.opaque import interval
from riskbounds.verify.evaluation.rounded import Rounded
from riskbounds.verify.language.domains import Real

Side: TypeAlias = tuple[Expression, Expression, Expression]
Box: TypeAlias = tuple[Side, ...]
"""An open box: (symbol, low, high) for each symbol."""
Region: TypeAlias = dict[Expression, Real]
"""A box that may include some of its faces."""


def interior(region: Region) -> Box:
    return tuple((x, side.low, side.high) for x, side in region.items())


def faces(region: Region) -> Iterator[tuple[dict[Expression, Expression], Box]]:
    """The region as disjoint open boxes, each with the values of the symbols that it fixes."""
    options = [[None] * bool(side.low < side.high) + side.closed_ends for side in region.values()]
    for ends in itertools.product(*options):
        fixed = {x: end for x, end in zip(region, ends, strict=True) if end is not None}
        yield fixed, tuple(side for side in interior(region) if side[0] not in fixed)


def with_side(box: Box, x: Expression, side: Side) -> Box:
    """`box`, with another side in the place of x's."""
    return tuple(side if each[0] == x else each for each in box)


def renamed(x: Expression, low: Expression, high: Expression) -> Side:
    """An open side on a new symbol that knows its sign. No user's symbol has a prime."""
    return _open(low, high).symbol(f"{x.name}′"), low, high


def tidied(expression: Expression, box: Box) -> tuple[Expression, Box]:
    """Without unused sides, and with symbols that know their signs, which SymPy simplifies by."""
    used = expression.free_symbols
    sides = {x: (x, low, high) for x, low, high in box if x in used}
    for x, low, high in list(sides.values()):
        if (low >= 0 and not x.is_positive) or (high <= 0 and not x.is_negative):
            sides[x] = renamed(x, low, high)
    names = {x: side[0] for x, side in sides.items() if x != side[0]}
    if not names:
        return expression, tuple(sides.values())
    return tidied(expression.xreplace(names), tuple(sides.values()))


def on_orthant(expression: Expression, box: Box) -> Expression:
    """The expression in symbols that range over all positive numbers, or all real ones."""
    charts = {}
    for x, low, high in box:
        t = sympy.Symbol(f"{x.name}″", positive=True)
        if low.is_finite and high.is_finite:
            charts[x] = (low + high * t) / (1 + t)
        elif low.is_finite or high.is_finite:
            charts[x] = low + t if low.is_finite else high - t
    return expression.xreplace(charts)


@functools.lru_cache(maxsize=4096)
def enclosure(expression: Expression, box: Box) -> Interval | None:
    """The plain enclosure on the box's closure."""
    spans = [Interval(_end(low).low, _end(high).high) for _, low, high in box]
    return Enclosure([expression], [x for x, _, _ in box])(*spans)[0]


@functools.lru_cache(maxsize=4096)
def seen_signs(expression: Expression, box: Box) -> frozenset[int]:
    """The signs that floats clearly show at some points. It guides a proof and is no part of it."""
    points = np.array([_open(*ends).place(_units(i)) for i, (_, *ends) in enumerate(box)])
    [values], [errors] = Rounded([expression], [x for x, _, _ in box])(points.reshape(-1, 400))
    return frozenset(sign for sign in (-1, 1) if (sign * values > 10 * errors + 1e-290).any())


@functools.lru_cache(maxsize=4096)
def _open(low: Expression, high: Expression) -> Real:
    return Real(above=low, below=high)


@functools.cache
def _units(axis: int) -> Array:
    rng = np.random.default_rng(axis)
    near = 10 ** rng.uniform(-6, -1, 50)
    return rng.permutation(np.concatenate([near, 1 - near, (np.arange(300) + 0.37) / 300]))


def _end(end: Expression) -> Interval:
    return Interval.between(-np.inf, np.inf) if end.is_infinite else interval(Exact({})(end))
