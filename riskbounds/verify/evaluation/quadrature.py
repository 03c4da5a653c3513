"""Integrals in claims: by double-exponential rules in a search, and rigorously to confirm."""

import math
from collections.abc import Sequence

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.nodes import INFINITY, Node, add, make, mul
from riskbounds.expressions.ranges import Number
from riskbounds.verify.evaluation.binder import Binder
from riskbounds.verify.evaluation.integration import enclosed_integral
from riskbounds.verify.evaluation.landmarks import landmarks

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


class Quadrature(Binder):
    def __init__(self, binder: Node) -> None:
        super().__init__(binder)
        self.body = _with_one_exponential(self.body)
        self._landmarks = landmarks(self.body, self.x)
        self._cuts = FloatsWithErrors([*self.ends, *self._landmarks], self.inputs)
        self._integrand = FloatsWithErrors([self.body], [self.x, *self.inputs])

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        cuts = self._cuts(arguments)[0]
        low, high = np.sort(cuts[:2], axis=0)
        left, right = -INFINITY in self.ends, INFINITY in self.ends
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
        at = self.parameters(arguments, seed)
        return enclosed_integral(self.body, self.ends, self._landmarks, at)


def sampled(function: FloatsWithErrors, places: Array, arguments: Array) -> Array:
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


def _with_one_exponential(body: Node) -> Node:
    """exp(a)·exp(b) as exp(a + b), which overflows later and shows where its peak is."""
    exponents, others, waiting = [], [], [body]
    while waiting:
        if (factor := waiting.pop()).op == "mul":
            waiting += factor.args
        elif factor.op == "exp":
            exponents.append(factor.args[0])
        elif factor.op == "pow" and factor.args[0].op == "exp":
            exponents.append(factor.args[0].args[0] * factor.value)
        else:
            others.append(factor)
    return mul(*others, make("exp", add(*exponents))) if exponents else body
