"""Integrals in claims: by double-exponential rules in a search, and rigorously to confirm."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.integration import enclosed_integral
from riskbounds.verify.evaluation.opaque import Number, edges, nodes
from riskbounds.verify.evaluation.rounded import Rounded

# Both rules are trapezoidal, so every other node gives a coarser rule, and so an error estimate.
_STEPS, _STEP = np.linspace(-4, 4, 81, retstep=True)
_GROWTH = np.pi * np.sinh(_STEPS)
SHARES = 1 / (1 + np.exp(-_GROWTH))
SHARE_WEIGHTS = _STEP * np.pi * np.cosh(_STEPS) * SHARES * SHARES[::-1]
_DISTANCES = np.exp(_GROWTH)
_DISTANCE_WEIGHTS = _STEP * np.pi * np.cosh(_STEPS) * _DISTANCES

UNRELIABLE = 0.05
"""With an error past this share of Σ|terms|, floats give NaN, and leave the point to Arb."""
_BATCH = 20_000
_MOST_LANDMARKS = 8
_WIDTHS = -9, -3, 0, 3, 9
"""Where a Gaussian factor splits its integral, in standard deviations from its peak."""


class Quadrature(Binder):
    def __init__(self, body: Expression, x: Expression, low: Expression, high: Expression) -> None:
        super().__init__(body, x, low, high)
        self._landmarks = list(dict.fromkeys(_landmarks(self.body, x)))[:_MOST_LANDMARKS]
        self._cuts = Rounded([*self.ends, *self._landmarks], self.symbols)
        self._integrand = Rounded([self.body], [x, *self.symbols])

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        cuts = self._cuts(arguments)[0]
        low, high = np.sort(cuts[:2], axis=0)
        left, right = self.ends[0] is -sympy.oo, self.ends[1] is sympy.oo
        given = [*np.nan_to_num(cuts[2:]), *[low] * (not left), *[high] * (not right)]
        marks = np.sort(np.clip(given or [0 * low], low, high), axis=0)[..., None]
        # Each piece has an axis of points, and then one of nodes.
        start, width = marks[:-1], np.diff(marks, axis=0)
        places = [*np.where(SHARES < 0.5, start + width * SHARES, marks[1:] - width * SHARES[::-1])]
        weights = [*(width * SHARE_WEIGHTS)]
        for sign, mark in [(-1, marks[0])] * left + [(1, marks[-1])] * right:
            places.append(mark + sign * _DISTANCES)
            weights.append(np.ones_like(mark) * _DISTANCE_WEIGHTS)
        values, noise = sampled(self._integrand, np.array(places), arguments)
        value, error, mass = trapezoid(values, noise, np.array(weights)).sum(axis=1)
        value = np.where(error <= UNRELIABLE * mass + 1e-290, value, math.nan)
        return np.sign(cuts[1] - cuts[0]) * value, error

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        parameters, (low, high) = self.parameters(arguments, seed), self.ends
        return enclosed_integral(self.body, self.x, (low, high), self._landmarks, parameters)


def sampled(function: Rounded, places: Array, arguments: Array) -> Array:
    """Values and errors at places of shape (..., points, nodes), where those are numbers."""
    found = np.full((2, *places.shape), math.nan)
    index = np.nonzero(~np.isnan(places))
    for start in range(0, len(index[0]), _BATCH):
        part = tuple(each[start : start + _BATCH] for each in index)
        values, errors = function(np.vstack([places[part], arguments[:, part[-2]]]))
        found[0][part], found[1][part] = values[0], errors[0]
    return found


def trapezoid(values: Array, noise: Array, weights: Array) -> Array:
    """Σ weight·value over the last axis, its error, and the sum of the terms' sizes.

    Nodes at either end may overflow or land on a pole, but then the last term left is an error.
    """
    terms = np.where(weights == 0, 0, values * weights)
    noise = np.where(terms == 0, 0, noise * weights)
    good = np.isfinite(terms + noise)
    terms, noise = np.where(good, terms, 0), np.where(good, noise, 0)
    first, last = good.argmax(axis=-1), good.shape[-1] - 1 - good[..., ::-1].argmax(axis=-1)
    outermost = np.take_along_axis(abs(terms), np.stack([first, last], axis=-1), axis=-1)
    fine, coarse = terms.sum(axis=-1), 2 * terms[..., ::2].sum(axis=-1)
    error = abs(fine - coarse) + 10 * outermost.sum(axis=-1) + noise.sum(axis=-1)
    unbroken = good.sum(axis=-1) == last - first + 1
    return np.array([np.where(unbroken, fine, math.nan), error, abs(terms).sum(axis=-1)])


def _landmarks(body: Expression, x: Expression) -> Iterator[Expression]:
    """Guesses at the integrand's kinks, jumps, poles and peaks."""
    for node in nodes(body):
        gaps = [] if node.func in (sympy.floor, sympy.ceiling) else list(edges(node))
        if node.func is sympy.log or (node.is_Pow and not (node.exp.is_Integer and node.exp > 0)):
            gaps.append(node.args[0])
        for gap in gaps:
            yield from _roots(gap, x)
    for part in sympy.Add.make_args(body):
        for factor in sympy.Mul.make_args(part):
            if factor.func is sympy.exp and (found := _quadratic(factor.args[0], x)) and found[0]:
                a, b, _ = found
                yield from (-b / (2 * a) + k / sympy.sqrt(abs(2 * a)) for k in _WIDTHS)


def _roots(gap: Expression, x: Expression) -> Iterator[Expression]:
    if not gap.has(x):
        return
    if gap.is_Mul or gap.is_Pow or gap.func is sympy.Abs:
        for factor in gap.args[: None if gap.is_Mul else 1]:
            yield from _roots(factor, x)
    elif gap.func is sympy.log:
        yield from _roots(gap.args[0] - 1, x)
    elif size := next((n for n in nodes(gap) if n.func is sympy.Abs and n.has(x)), None):
        for sign in -1, 1:
            yield from _roots(gap.xreplace({size: sign * size.args[0]}), x)
    elif found := _quadratic(gap, x):
        a, b, c = found
        if a == 0:
            yield -c / b
        else:
            # Without real roots, the vertex is still where a denominator is least.
            spread = sympy.sqrt(sympy.Max(b**2 - 4 * a * c, 0))
            yield from ((sign * spread - b) / (2 * a) for sign in (-1, 1))


def _quadratic(expression: Expression, x: Expression) -> list[Expression] | None:
    """a, b and c, if the expression is a·x² + b·x + c."""
    if not expression.is_polynomial(x) or (bend := expression.diff(x, 2)).has(x):
        return None
    return [each.xreplace({x: sympy.S.Zero}) for each in (bend / 2, expression.diff(x), expression)]
