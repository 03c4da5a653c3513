"""The learning problems that refute: independent copies of one hypothesis, whose loss is a coin.

A draw tosses one coin for each hypothesis, and the prior is uniform. The posterior picks one
hypothesis, so its KL is the logarithm of their number. Here is what such a problem gives in floats.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Formulas, Point
from riskbounds.expressions.nodes import Node
from riskbounds.theorems.statement import (
    EMPIRICAL,
    EMPIRICAL_VARIANCE,
    KL,
    RISK,
    VARIANCE,
    N,
    Theorem,
)


def quantities(tails: Any, heads: Any, chance: Any, share: Any, spread: Any) -> dict[Node, Any]:
    """For a `share` of heads in the sample, whose `spread` is share·(1 − share). In any numbers."""
    step = heads - tails
    return {
        RISK: tails + step * chance,
        EMPIRICAL: tails + step * share,
        VARIANCE: step * step * chance * (1 - chance),
        EMPIRICAL_VARIANCE: step * step * spread,
    }


@dataclass(frozen=True)
class Trial:
    """A problem, and values for n, δ and the parameters. With arrays it is many at once."""

    tails: Any
    heads: Any
    """The two losses."""
    chance: Any
    """Of heads."""
    copies: Any
    given: Point

    def point(self, share: Any, spread: Any = None) -> Point:
        spread = share * (1 - share) if spread is None else spread
        found = quantities(self.tails, self.heads, self.chance, share, spread)
        return {**self.given, **found, KL: np.log(self.copies)}


class Judge:
    """Says, in floats, where a theorem's relation fails."""

    def __init__(self, theorem: Theorem) -> None:
        self.theorem = theorem
        self.sides = Formulas(theorem.left, theorem.right)

    def excess(self, point: Point) -> Array:
        """Positive where it fails beyond rounding, and NaN where a side has no value."""
        (left, right), errors = self.sides.in_floats(point)
        # A tie breaks a strict relation, and only exact arithmetic can tell one.
        doubt = np.nan_to_num(errors.sum(axis=0), posinf=0) + 1e-300
        found: Array = left - right + (doubt if self.theorem.strict else -doubt)
        return found

    def failure(self, trial: Trial, counts: Array) -> Array:
        """The chance that some hypothesis fails, with one of a column of `counts` of heads."""
        n = trial.given[N]
        fails = self.excess(trial.point(counts / n)) > 0
        one = np.minimum(np.sum(binom.pmf(counts, n, trial.chance) * fails, axis=0), 1)
        found: Array = -np.expm1(trial.copies * np.log1p(-one))
        return found


def fewest_heads(trial: Trial, counts: Array) -> tuple[Array, Array]:
    """The mean share of heads, and its mean spread, for the hypothesis with the fewest.

    That number is taken to lie among `counts`.
    """
    n = trial.given[N]
    above = np.exp(trial.copies * np.log1p(-binom.cdf(counts, n, trial.chance)))
    weights = -np.diff(above, axis=0, prepend=1)
    share = counts / n
    return np.sum(weights * share, axis=0), np.sum(weights * share * (1 - share), axis=0)
