"""Where a claim's variables range: the common interface, and the scalars."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import sympy
from hypothesis import strategies

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, integer, within_limit
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.language.numbers import constant, spelled

EDGE = 1e-12
"""How near an open end the search goes. It goes as far as 1/EDGE toward an infinite one."""
MOST_COMBINATIONS = 256


def cube(width: int) -> strategies.SearchStrategy[Array]:
    """Points of the unit cube, often on its faces or at its centre."""
    # Hypothesis mixes literals from imported modules into draws of floats and of large integers,
    # and a seed would then not fix the result. Digits below 100 are safe from that.
    digits = strategies.tuples(*[strategies.integers(0, 99)] * 2)
    fractions = digits.map(lambda d: d[0] / 1e2 + d[1] / 1e4)
    coordinates = strategies.sampled_from([0.5, 1.0, 0.0]) | fractions
    return strategies.tuples(*[coordinates] * width).map(np.array)


class Domain(ABC):
    """A set of values, each made of scalar entries, and the image of a unit cube."""

    @abstractmethod
    def sides(self) -> list["Real"]:
        """A range for each entry."""

    @abstractmethod
    def place(self, units: Array) -> Array:
        """Entries, from points of the cube. Both have shape (entries, points)."""

    @abstractmethod
    def assemble(self, entries: Sequence[Expression]) -> Any:
        """The value that a claim receives."""

    @abstractmethod
    def entries(self, value: Any) -> list[Expression]:
        """The exact entries of a value that a user wrote."""

    def names(self, name: str) -> list[str]:
        """What to call the entries of a variable."""
        return [name]

    def sized(self, choices: Mapping[str, Any]) -> Self:
        """With the sizes that were given by name filled in."""
        return self

    def constraints(self, entries: Sequence[Expression]) -> list[Expression]:
        """Expressions that are ≥ 0 in the domain, and with the sides define it."""
        return []

    def dependent(self, entries: Sequence[Expression]) -> dict[Expression, Expression]:
        """The entries that follow from the others."""
        return {}

    def mended(self, entries: Sequence[Expression]) -> list[Expression]:
        """Rounded entries, with any equation between them made to hold again."""
        return list(entries)

    def contains(self, entries: Sequence[Expression]) -> bool:
        """Decided exactly."""
        return (
            all(side.holds(entry) for side, entry in zip(self.sides(), entries, strict=True))
            and self.mended(entries) == list(entries)
            and self._meets_constraints(entries)
        )

    def shown(self, entries: Sequence[Expression]) -> Any:
        """The value as text, or as lists of it."""
        return spelled(entries[0])

    def strategy(self) -> strategies.SearchStrategy[Any]:
        """A Hypothesis strategy for these values, as floats or NumPy arrays."""
        points = cube(len(self.sides()))
        return points.map(lambda units: self._drawn(self.place(units[:, None])[:, 0]))

    def _meets_constraints(self, entries: Sequence[Expression]) -> bool:
        return all(constraint >= 0 for constraint in self.constraints(entries))

    def _drawn(self, entries: Array) -> Any:
        return float(entries[0])


class Real(Domain):
    """An interval of real numbers. The claim receives a symbol.

    Parameters
    ----------
    at_least, at_most : number, optional
        Closed ends.
    above, below : number, optional
        Open ends. An end that is not given is infinite.

    Examples
    --------
    >>> from riskbounds.verify import Real
    >>> Real(above=0, at_most=1)
    (0, 1]
    """

    def __init__(
        self, at_least: Any = None, at_most: Any = None, *, above: Any = None, below: Any = None
    ) -> None:
        self.low, self.has_low = _end(at_least, above, -sympy.oo, "`at_least` or `above`")
        self.high, self.has_high = _end(at_most, below, sympy.oo, "`at_most` or `below`")
        if not (self.low < self.high or (self.low == self.high and self.has_low and self.has_high)):
            raise InputError(f"The interval {Real.__repr__(self)} is empty.")
        self.closed_ends = [self.low] * self.has_low + [self.high] * self.has_high
        self._floats = float(self.low), float(self.high)

    def __repr__(self) -> str:
        if self.low == -sympy.oo and self.high == sympy.oo:
            return "ℝ"
        ends = f"{spelled(self.low)}, {spelled(self.high)}"
        return "(["[self.has_low] + ends + ")]"[self.has_high]

    def symbol(self, name: str, **facts: bool) -> Expression:
        """A symbol that knows its sign, if the interval fixes one."""
        if self.low >= 0:
            facts["nonnegative" if self.holds(sympy.S.Zero) else "positive"] = True
        elif self.high <= 0:
            facts["nonpositive" if self.holds(sympy.S.Zero) else "negative"] = True
        return sympy.Symbol(name, real=True, **facts)

    def holds(self, x: Expression) -> bool:
        # SymPy compares slowly, and most numbers are far from both ends.
        (low, high), near = self._floats, float(x)
        if low < near - 1e-9 * abs(near) and near + 1e-9 * abs(near) < high:
            return True
        return bool(
            (x >= self.low if self.has_low else x > self.low)
            and (x <= self.high if self.has_high else x < self.high)
        )

    def sides(self) -> list["Real"]:
        return [self]

    def place(self, units: Array) -> Array:
        low, high = self._floats
        u = units.clip(0 if self.has_low else EDGE, 1 if self.has_high else 1 - EDGE)
        if self.low.is_infinite and self.high.is_infinite:
            x = (2 * u - 1) / np.minimum(u, 1 - u)
        elif self.high.is_infinite:
            x = low + max(1, abs(low)) * u / (1 - u)
        elif self.low.is_infinite:
            x = high - max(1, abs(high)) * (1 - u) / u
        elif 0 < 100 * low < high:
            x = low ** (1 - u) * high**u
        else:
            x = low * (1 - u) + high * u
        least = low if self.has_low else np.nextafter(low, high)
        placed: Array = x.clip(least, high if self.has_high else np.nextafter(high, low))
        return placed

    def assemble(self, entries: Sequence[Expression]) -> Any:
        return entries[0]

    def entries(self, value: Any) -> list[Expression]:
        return [constant(value)]


class Integer(Real):
    """The whole numbers between two limits, as a symbol. To enumerate a few, use `Size`.

    Parameters
    ----------
    at_least, at_most : int, optional
        The limits. One that is not given is infinite.

    Examples
    --------
    >>> from riskbounds.verify import Integer
    >>> Integer(1)
    ℤ ∩ [1, ∞)
    """

    def __init__(self, at_least: Any = None, at_most: Any = None) -> None:
        super().__init__(at_least, at_most)
        if not all(end.is_Integer or end.is_infinite for end in (self.low, self.high)):
            raise InputError(f"The limits of Integer must be whole numbers, got {self}.")

    def __repr__(self) -> str:
        return "ℤ" if (span := super().__repr__()) == "ℝ" else f"ℤ ∩ {span}"

    def symbol(self, name: str, **facts: bool) -> Expression:
        return super().symbol(name, integer=True, **facts)

    def holds(self, x: Expression) -> bool:
        return bool(x.is_Integer) and super().holds(x)

    def place(self, units: Array) -> Array:
        return super().place(units).round()

    def _drawn(self, entries: Array) -> int:
        return int(entries[0])


class Choice:
    """A few Python values. The claim is checked for every one of them.

    Parameters
    ----------
    *values
        What the claim receives, in turn.

    Examples
    --------
    >>> from riskbounds.verify import Choice
    >>> Choice(-1, 1)
    {-1, 1}
    """

    def __init__(self, *values: Any) -> None:
        if not values:
            raise InputError("Choice needs at least one value.")
        self.values = values

    def __repr__(self) -> str:
        return "{" + ", ".join(map(label, self.values)) + "}"

    def strategy(self) -> strategies.SearchStrategy[Any]:
        """A Hypothesis strategy for these values."""
        return strategies.sampled_from(self.values)


class Size(Choice):
    """Each whole number between two limits, as a Python int that other domains can name.

    Parameters
    ----------
    at_least, at_most : int
        The limits.

    Examples
    --------
    >>> from riskbounds.verify import Size, Vector, claim
    >>> short = claim(lambda d, x: sum(x) <= 1.5, d=Size(1, 4), x=Vector("d"))
    >>> short.check().witness["d"]
    '3'
    """

    def __init__(self, at_least: int, at_most: int) -> None:
        low = integer("at_least", at_least, at_least=0)
        high = integer("at_most", at_most, at_least=low)
        within_limit("The number of sizes", high - low + 1, MOST_COMBINATIONS)
        super().__init__(*range(low, high + 1))


def label(value: Any) -> str:
    """How one of a `Choice`'s values is shown."""
    return str(getattr(value, "__name__", value))


def _end(closed: Any, opened: Any, default: Expression, names: str) -> tuple[Expression, bool]:
    if closed is not None and opened is not None:
        raise InputError(f"Give {names}, not both.")
    given = opened if closed is None else closed
    end = default if given is None else constant(given)
    return end, closed is not None and not end.is_infinite
