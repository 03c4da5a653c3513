"""Formulas with kl and klinv at a point: in floats, to search, and exactly, to decide."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import arb, fmpq
from scipy.special import rel_entr

from riskbounds.checker.ranges import Range
from riskbounds.core.validation import Array
from riskbounds.expressions.derivatives import provided
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import HALF, INFINITY, Node, make, variable
from riskbounds.expressions.ranges import Number, UndefinedError, UnknownError, span
from riskbounds.expressions.walker import fold

DIVERGENCES = ("kl", "klinv")
Point = Mapping[Node, Any]
"""A number or an array for each name."""


def finite_kl(a: Node, b: Node) -> Node:
    """The KL of two coins, with 0 log 0 = 0. It has no value where it would be infinite."""
    heads, tails = (make("xlogy", p, p) - make("xlogy", p, q) for p, q in [(a, b), (1 - a, 1 - b)])
    return provided(meaning(heads + tails), (b * (1 - b)) ** HALF)


def kl(a: Node, b: Node) -> Node:
    at_an_end = make("if", make("abs", a - b), INFINITY, 0)
    value = make("if", b * (1 - b), finite_kl(a, b), at_an_end)
    return provided(value, *((p * (1 - p)) ** HALF for p in (a, b)))


def kl_inverse(a: Any, budget: Any) -> Array:
    """In floats."""
    low, high = np.broadcast_arrays(a + 0.0 * budget, 1.0)
    for _ in range(64):
        middle = (low + high) / 2
        within = rel_entr(a, middle) + rel_entr(1 - a, 1 - middle) <= budget
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return np.where((a >= 0) & (a <= 1) & (budget >= 0), low, np.nan)


class Formulas:
    """Nodes that may hold kl and klinv. Each klinv becomes a variable, which is found first."""

    def __init__(self, *nodes: Node) -> None:
        self._inverses: dict[Node, tuple[Node, ...]] = {}
        known: dict[Node, Node] = {}
        self.nodes = [fold(node, self._spelled_out, known) for node in nodes]
        self._programs: dict[tuple[Node, ...], tuple[list[Node], FloatsWithErrors]] = {}

    def in_floats(self, point: Point) -> tuple[Array, Array]:
        """Each node's values, NaN where it has none, and their rounding errors."""
        point = dict(point)
        with np.errstate(all="ignore"):
            for name, arguments in self._inverses.items():
                point[name] = kl_inverse(*self._evaluated(arguments, point)[0])
            return self._evaluated(tuple(self.nodes), point)

    def exactly(self, point: Mapping[Node, Number]) -> Exact:
        """The evaluator of `nodes` at a point."""
        point = dict(point)
        for name, arguments in self._inverses.items():
            point[name] = _enclosed_inverse(Exact(point), *arguments)
        return Exact(point)

    def _spelled_out(self, node: Node, args: list[Node]) -> Node:
        if node.op == "klinv":
            name = variable("klinv", tag=len(self._inverses))
            self._inverses[name] = tuple(args)
            return name
        return kl(*args) if node.op == "kl" else make(node.op, *args, value=node.value)

    def _evaluated(self, nodes: tuple[Node, ...], point: Point) -> tuple[Array, Array]:
        if nodes not in self._programs:
            names = sorted(
                {x for node in nodes for x in node.variables}, key=lambda x: str(x.value)
            )
            self._programs[nodes] = names, FloatsWithErrors(nodes, names)
        names, program = self._programs[nodes]
        shape = np.broadcast_shapes(*map(np.shape, point.values()))
        rows = np.array([np.broadcast_to(point[x], shape) for x in names], dtype=float)
        values, errors = program(rows.reshape(len(names), math.prod(shape)))
        return values.reshape(-1, *shape), errors.reshape(-1, *shape)


def _enclosed_inverse(exact: Exact, a: Node, budget: Node) -> Number:
    inside = exact.holds(make("and", make("le", 0, a), make("le", a, 1), make("le", 0, budget)))
    if not inside:
        raise UnknownError if inside is None else UndefinedError
    if exact.sign(budget) == 0:
        return exact(a)
    if exact.sign(a - 1) == 0:
        return fmpq(1)
    # klinv rises in both arguments.
    coin, allowed = span(exact(a)), span(exact(budget))
    return Range(_bracket(coin.low, allowed.low)[0], _bracket(coin.high, allowed.high)[1])


def _bracket(a: arb, budget: arb) -> tuple[arb, arb]:
    low, high = a, arb(1)
    for _ in range(64):
        b = ((low + high) / 2).mid()
        spent = (1 - a) * ((1 - a) / (1 - b)).log() + (0 if a.is_zero() else a * (a / b).log())
        if spent <= budget:
            low = b
        elif spent > budget:
            high = b
        else:
            break
    return low, high
