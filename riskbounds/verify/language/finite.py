"""Finite distributions, whose expectations are exact sums."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, integer, refuse, within_limit
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.language.arrays import Shaped, Simplex
from riskbounds.verify.language.domains import Real
from riskbounds.verify.language.numbers import term
from riskbounds.verify.language.relations import Statement

MOST_OUTCOMES = 1024


class Finite:
    """A distribution on finitely many values, whose expectations are exact sums.

    Parameters
    ----------
    values : iterable
        Numbers, expressions, or any objects that the functions averaged will take.
    weights : iterable
        Their probabilities, which should sum to 1.

    Examples
    --------
    >>> from riskbounds.verify import Finite
    >>> coin = Finite([0, 1], [0.25, 0.75])
    >>> coin.mean()
    0.75
    """

    def __init__(self, values: Iterable[Any], weights: Iterable[Any]) -> None:
        self.values, self.weights = tuple(values), tuple(weights)
        if len(self.values) != len(self.weights):
            counts = f"{len(self.values)} values and {len(self.weights)} weights"
            raise InputError(f"Each value needs one weight, got {counts}.")

    def __repr__(self) -> str:
        return f"Finite({self.values}, {self.weights})"

    def mean(self, function: Callable[[Any], Any] = lambda value: value) -> Any:
        """E function(X).

        Parameters
        ----------
        function : callable
            Of one value. By default, the value itself.

        Returns
        -------
        number or expression

        Examples
        --------
        >>> from riskbounds.verify import Finite
        >>> coin = Finite([0, 1], [0.25, 0.75])
        >>> coin.mean(lambda x: 4 * x + 1)
        4.0
        """
        first, *rest = (w * function(x) for x, w in zip(self.values, self.weights, strict=True))
        return sum(rest, first)

    def probability(self, event: Callable[[Any], Any]) -> Expression:
        """The chance of an event.

        Parameters
        ----------
        event : callable
            Gives a relation, from one value.

        Returns
        -------
        sympy.Expr

        Examples
        --------
        >>> from riskbounds.verify import Finite
        >>> coin = Finite([0, 1], [0.25, 0.75])
        >>> coin.probability(lambda x: x < 1)
        1/4
        """
        return term(self.mean(lambda value: _indicator(event(value), value)))

    def repeated(self, n: int) -> "Finite":
        """The distribution of independent draws, as tuples.

        Parameters
        ----------
        n : int
            How many draws.

        Returns
        -------
        Finite

        Examples
        --------
        >>> from riskbounds.verify import Finite
        >>> coin = Finite([0, 1], [0.25, 0.75])
        >>> coin.repeated(2).mean(max)
        0.9375
        """
        n = integer("n", n, at_most=64)
        within_limit("The number of samples to enumerate", len(self.values) ** n, MOST_OUTCOMES)
        weights = map(math.prod, itertools.product(self.weights, repeat=n))
        return Finite(itertools.product(self.values, repeat=n), weights)


class Distribution(Shaped):
    """Distributions on a few points of an interval. The claim receives a `Finite`.

    Parameters
    ----------
    size : int or str
        How many points: a number, or the name of a `Size` variable.
    values : Real or Integer, optional
        Where the points lie. By default, anywhere in ℝ.

    Examples
    --------
    >>> from riskbounds.verify import Distribution, Real
    >>> Distribution(2, Real(0, 1))
    the distributions on 2 points of [0, 1]
    """

    def __init__(self, size: int | str, values: Real | None = None) -> None:
        super().__init__(size)
        self.side = Real() if values is None else values
        if not isinstance(self.side, Real):
            refuse("values", values, "a Real or an Integer")

    def __repr__(self) -> str:
        return f"the distributions on {self._sizes()} points of {self.side}"

    @property
    def _weights(self) -> Simplex:
        return Simplex(self.size)

    def sides(self) -> list[Real]:
        return [self.side] * self.size + self._weights.sides()

    def place(self, units: Array) -> Array:
        values, weights = np.split(units, 2)
        return np.vstack([self.side.place(values), self._weights.place(weights)])

    def names(self, name: str) -> list[str]:
        return [f"{name}.{part}[{i}]" for part in ("values", "weights") for i in range(self.size)]

    def assemble(self, entries: Sequence[Expression]) -> Finite:
        return Finite(entries[: self.size], entries[self.size :])

    def entries(self, value: Any) -> list[Expression]:
        if not isinstance(value, Finite):
            raise InputError(f"Expected Finite(values, weights), got {value!r}.")
        return super().entries(value.values) + super().entries(value.weights)

    def dependent(self, entries: Sequence[Expression]) -> dict[Expression, Expression]:
        return self._weights.dependent(entries[self.size :])

    def mended(self, entries: Sequence[Expression]) -> list[Expression]:
        return [*entries[: self.size], *self._weights.mended(entries[self.size :])]

    def shown(self, entries: Sequence[Expression]) -> Any:
        values, weights = entries[: self.size], entries[self.size :]
        return {"values": super().shown(values), "weights": super().shown(weights)}

    def _drawn(self, entries: Array) -> Finite:
        return self.assemble(entries.tolist())


def _indicator(event: Any, value: Any) -> Expression:
    if isinstance(event, bool) and sympy.Tuple(value).free_symbols:
        raise InputError("On symbols == and != compare formulas: write sympy.Eq or sympy.Ne.")
    if isinstance(event, Statement) and not event.assumptions:
        kinds = {"≤": sympy.Le, "<": sympy.Lt, "=": sympy.Eq}
        event = sympy.And(*(kinds[each.sign](each.left, each.right) for each in event.conclusions))
    return sympy.Piecewise((1, event), (0, True))
