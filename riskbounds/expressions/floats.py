"""Formulas in floats, at many points at once. Nothing here is rigorous: it says where to look."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.expressions.functions import FUNCTIONS
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.numbers import FLOAT_DOUBT, nearest_float
from riskbounds.expressions.routines import Routine
from riskbounds.expressions.walker import Program, Tree

_COPIES = 4
_JITTER = 1e-15
_SAFETY = 8
_HUGE = 1e300
"""Stands for ∞, so that a claim that something is finite can be tested."""
_UNDERFLOW = np.array([[0], [1e-305], [1e-305], [0]])
_SPREAD = np.array([[0], [1], [-1], [0.5]]) / _SAFETY


def float_rule(tree: Tree) -> Callable[..., Any]:
    """How to compute a primitive function, or a term of the checker's. No value is NaN."""
    match tree.op:
        case "number":
            return _constant(nearest_float(tree.value))
        case "pi":
            return _constant(math.pi)
        case "rounded":
            return _constant(tree.value)
        case "infinity":
            return _constant(_HUGE * tree.value)
        case "if":
            return lambda test, above, below: np.where(
                test > 0, above, np.where(test <= 0, below, np.nan)
            )
        case "provided":
            return lambda value, *needs: np.where(sum(map(np.isnan, needs)), np.nan, value)
    rule = FUNCTIONS[tree.op].floats
    assert rule is not None
    return rule if tree.value is None else functools.partial(rule, tree.value)


def _constant(value: float) -> Callable[[], Any]:
    return functools.partial(np.float64, value)


class FloatsWithErrors:
    """Nodes in some variables, with estimates of their rounding errors.

    Beside the plain computation run a few in which every step is off in its last bits. Their spread
    shows where cancellation has eaten the digits, so that a search does not chase noise.
    """

    def __init__(self, nodes: Sequence[Node], variables: Sequence[Node], seed: int = 0) -> None:
        self._seed, self._rng = seed, np.random.default_rng(0)
        self._whole = {x for x in variables if x.op == "integer"}
        self._jitters = [1 if x in self._whole else self._jitter() for x in variables]
        self._program = Program(nodes, variables, self._rule)

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Values and errors of shape (nodes, points), from (variables, points)."""
        with np.errstate(all="ignore"):
            rows = zip(points, self._jitters, strict=True)
            results = self._program(*(row[None] * jitter for row, jitter in rows))
            copies = np.empty((len(results), _COPIES, points.shape[1]))
            for row, result in enumerate(results):
                copies[row] = result
            # An error that is NaN only means that a step lay on the edge of its domain.
            spread = np.fmax.reduce(abs(copies - copies[:, :1]), axis=1)
            return copies[:, 0], _SAFETY * spread

    def _jitter(self) -> Array:
        jitter: Array = 1 + _JITTER * self._rng.normal(size=(_COPIES, 1))
        jitter[0] = 1
        return jitter

    def _rule(self, node: Node) -> Callable[..., Any]:
        if node.op == "routine":
            return functools.partial(_estimated, node.value, self._seed)
        if node.op == "rounded":
            return lambda: node.value + (node.value * float(FLOAT_DOUBT) + 1e-15) * _SPREAD
        rule = float_rule(node)
        if self._is_whole(node):
            self._whole.add(node)
            return rule
        jitter = self._jitter()
        if node.op in ("exp", "erfc", "pow", "power"):
            return lambda *args: rule(*args) * jitter + _UNDERFLOW
        return lambda *args: rule(*args) * jitter

    def _is_whole(self, node: Node) -> bool:
        """Whether floats get it exactly, as they do small integers."""
        if node.op == "number":
            return bool(node.value.q == 1 and abs(node.value) < 10**9)
        sources = node.args[node.op == "if" :]
        counts = node.op in ("add", "mul", "abs", "max", "if") and self._whole.issuperset(sources)
        return counts or node.op == "floor"


def _estimated(routine: Routine, seed: int, *arguments: Any) -> Array:
    rows = np.broadcast_arrays(*(np.atleast_2d(argument)[0] for argument in arguments))
    value, error = routine.estimate(np.array(rows) if rows else np.empty((0, 1)), seed)
    estimates: Array = value + error * _SPREAD
    return estimates
