"""What is wrong with a parameter's range, found exactly at some values of n and δ."""

import contextlib
import itertools
import math
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.expressions.divergences import Formulas
from riskbounds.expressions.nodes import Node, number
from riskbounds.expressions.ranges import NoValueError, UndefinedError
from riskbounds.theorems import wording
from riskbounds.theorems.domain import TheoremDomain
from riskbounds.theorems.statement import DELTA, N, Parameter, Theorem, spelling
from riskbounds.theorems.witness import decimal

_LEVELS = (0.05, 0.5, 0.25, 0.1, 0.01, 0.999999, 1e-6, 1e-200)
_SMALL_SIZES = 32


def gap(theorem: Theorem) -> str:
    """In words, an n and a δ at which an end of a range has no value, if one is found."""
    for each in theorem.parameters:
        for n, delta in _points(theorem, each):
            try:
                _signs(n, delta, each.low, each.high)
            except UndefinedError:
                level = delta if DELTA in _names(each) else None
                return wording.gap_in_range(spelling(each.name), each.low is each.high, n, level)
            except NoValueError:
                continue
    return ""


def why_unusable(theorem: Theorem) -> str:
    """Why the search can give some parameter no value, if that is so."""
    for each in theorem.parameters:
        name, is_open, is_empty = spelling(each.name), False, False
        for n, delta in _points(theorem, each):
            with contextlib.suppress(NoValueError):
                (order,) = _signs(n, delta, each.low, each.high)
                if each.low is each.high or _holds_a_float(theorem, each, n, delta):
                    break
                is_open, is_empty = is_open or order == -1, is_empty or order in (0, 1)
        else:
            if is_open:
                return (
                    f"The range of {name} is too narrow or too far out for the search, which runs "
                    f"in floats. Shift or scale {name} in the statement."
                )
            if is_empty:
                tried = " at every n and δ that was tried" * bool(_names(each))
                return f"The range of {name} is empty{tried}."
            if reason := gap(theorem):
                return reason
    return ""


def _names(parameter: Parameter) -> frozenset[Node]:
    return parameter.low.variables | parameter.high.variables


def _points(theorem: Theorem, parameter: Parameter) -> Iterator[tuple[int, float]]:
    """Small and round values first, and only one of each name that the ends do not hold."""
    domain, names = TheoremDomain(theorem), _names(parameter)
    (low, high), (least, most) = domain.sizes, theorem.levels
    tried = [*range(low, low + _SMALL_SIZES), *(10**k for k in range(2, 12)), high]
    sizes = [n for n in tried if low <= n <= high]
    # The ends come last, and count only if their decimals lie in the range.
    near = [*_LEVELS, sum(domain.levels) / 2, *domain.levels]
    levels = [x for x in near if 0 < x < 1 and least <= decimal(x) <= most] or [domain.levels[0]]
    return itertools.product(
        sizes if N in names else sizes[:1], levels if DELTA in names else levels[:1]
    )


def _signs(n: int, delta: float, *nodes: Node) -> list[int | None]:
    """Of each node less the next."""
    formulas = Formulas(*nodes)
    with precision():
        exact = formulas.exactly({N: fmpq(n), DELTA: decimal(delta)})
        return [exact.sign(*pair) for pair in itertools.pairwise(formulas.nodes)]


def _holds_a_float(theorem: Theorem, parameter: Parameter, n: int, delta: float) -> bool:
    with np.errstate(all="ignore"):
        value = float(TheoremDomain(theorem).within(parameter, {N: n, DELTA: delta}, np.ones(())))
    if not math.isfinite(value):
        return False
    return _signs(n, delta, parameter.low, number(decimal(value)), parameter.high) == [-1, -1]
