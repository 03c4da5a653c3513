"""Where a claim's variables range: the common interface, and the scalars."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, integer, within_limit
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import INFINITY, Node, make, number, variable
from riskbounds.expressions.printer import spelled
from riskbounds.expressions.terms import Condition, Scalar, as_node

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

EDGE = 1e-12
"""How near an open end the search goes. It goes as far as 1/EDGE toward an infinite one."""
MOST_COMBINATIONS = 256


class Domain(ABC):
    """A set of values, each made of scalar entries, and the image of a unit cube."""

    @abstractmethod
    def sides(self) -> list["Real"]:
        """A range for each entry."""

    @abstractmethod
    def place(self, units: Array) -> Array:
        """Entries, from points of the cube. Both have shape (entries, points)."""

    @abstractmethod
    def assemble(self, name: str, entries: Sequence[Node]) -> Any:
        """The value that a claim receives."""

    @abstractmethod
    def entries(self, value: Any) -> list[Node]:
        """The exact entries of a value that a user wrote."""

    def names(self, name: str) -> list[str]:
        """What to call the entries of a variable."""
        return [name]

    def sized(self, choices: Mapping[str, Any]) -> Self:
        """With the sizes that were given by name filled in."""
        return self

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        """Relations that, with the sides, define the domain."""
        return []

    def mended(self, entries: Sequence[Node]) -> list[Node]:
        """Rounded entries, with any equation between them made to hold again."""
        return list(entries)

    def unknowns(self, value: Any) -> list[Node]:
        """The terms that make up a value, so that one can be put for another."""
        return [as_node(value)]

    def shown(self, entries: Sequence[Node]) -> Any:
        """The value as text, or as lists of it."""
        return spelled(entries[0])

    def strategy(self) -> "SearchStrategy[Any]":
        """A Hypothesis strategy for these values, as floats or NumPy arrays."""
        from hypothesis import strategies

        coordinates = strategies.sampled_from([0.5, 1.0, 0.0]) | strategies.floats(0, 1)
        points = strategies.tuples(*[coordinates] * len(self.sides())).map(np.array)
        return points.map(lambda units: self._drawn(self.place(units[:, None])[:, 0]))

    def _drawn(self, entries: Array) -> Any:
        return float(entries[0])


class Real(Domain):
    """An interval: `at_least` and `at_most` are closed ends, and `above` and `below` open ones."""

    def __init__(
        self, at_least: Any = None, at_most: Any = None, *, above: Any = None, below: Any = None
    ) -> None:
        self.low, self.has_low = _end(at_least, above, -INFINITY, "`at_least` or `above`")
        self.high, self.has_high = _end(at_most, below, INFINITY, "`at_most` or `below`")
        self.floats = float(Scalar(self.low)), float(Scalar(self.high))
        self.is_line = self.low is -INFINITY and self.high is INFINITY
        is_closed = self.has_low and self.has_high
        if not Condition(make("le" if is_closed else "lt", self.low, self.high)):
            raise InputError(f"The interval {Real.__repr__(self)} is empty.")
        self.closed_ends = [self.low] * self.has_low + [self.high] * self.has_high

    def __repr__(self) -> str:
        if self.is_line:
            return "ℝ"
        ends = f"{spelled(self.low)}, {spelled(self.high)}"
        return "(["[self.has_low] + ends + ")]"[self.has_high]

    def variable(self, name: str) -> Node:
        return variable(name)

    def limits(self, x: Node) -> list[Node]:
        """The relations that keep x inside."""
        above = make("le" if self.has_low else "lt", self.low, x)
        below = make("le" if self.has_high else "lt", x, self.high)
        return [above] * (self.low is not -INFINITY) + [below] * (self.high is not INFINITY)

    def sides(self) -> list["Real"]:
        return [self]

    def place(self, units: Array) -> Array:
        low, high = self.floats
        u = units.clip(0 if self.has_low else EDGE, 1 if self.has_high else 1 - EDGE)
        if self.is_line:
            x = (2 * u - 1) / np.minimum(u, 1 - u)
        elif self.high is INFINITY:
            x = low + max(1, abs(low)) * u / (1 - u)
        elif self.low is -INFINITY:
            x = high - max(1, abs(high)) * (1 - u) / u
        elif 0 < 100 * low < high:
            x = low ** (1 - u) * high**u
        else:
            x = low * (1 - u) + high * u
        least = low if self.has_low else np.nextafter(low, high)
        placed: Array = x.clip(least, high if self.has_high else np.nextafter(high, low))
        return placed

    def assemble(self, name: str, entries: Sequence[Node]) -> Any:
        return Scalar(entries[0])

    def entries(self, value: Any) -> list[Node]:
        return [constant(value)]


class Integer(Real):
    """The whole numbers between two limits, as a term. To enumerate a few, use `Size`."""

    def __init__(self, at_least: Any = None, at_most: Any = None) -> None:
        super().__init__(at_least, at_most)
        ends = self.low, self.high
        if not all(e.op == "infinity" or (e.op == "number" and e.value.q == 1) for e in ends):
            raise InputError(f"The limits of Integer must be whole numbers, got {self}.")

    def __repr__(self) -> str:
        return "ℤ" if (span := super().__repr__()) == "ℝ" else f"ℤ ∩ {span}"

    def variable(self, name: str) -> Node:
        return variable(name, whole=True)

    def place(self, units: Array) -> Array:
        return super().place(units).round()

    def _drawn(self, entries: Array) -> int:
        return int(entries[0])


class Choice:
    """A few Python values. The claim is checked for every one of them."""

    def __init__(self, *values: Any) -> None:
        if not values:
            raise InputError("Choice needs at least one value.")
        self.values = values

    def __repr__(self) -> str:
        return "{" + ", ".join(map(label, self.values)) + "}"

    def strategy(self) -> "SearchStrategy[Any]":
        """A Hypothesis strategy for these values."""
        from hypothesis import strategies

        return strategies.sampled_from(self.values)


class Size(Choice):
    """Each whole number between two limits, as a Python int that other domains can name."""

    def __init__(self, at_least: int, at_most: int) -> None:
        low = integer("at_least", at_least, at_least=0)
        high = integer("at_most", at_most, at_least=low)
        within_limit("The number of sizes", high - low + 1, MOST_COMBINATIONS)
        super().__init__(*range(low, high + 1))


def label(value: Any) -> str:
    """How one of a `Choice`'s values is shown."""
    return str(getattr(value, "__name__", value))


def constant(value: Any) -> Node:
    """An exact real number, or ±∞."""
    if (node := meaning(as_node(value))).variables:
        raise InputError(f"Expected a real number, got {value}.")
    with precision():
        found = Exact({})(node) if math.isfinite(float(Scalar(node))) else None
    return number(found) if isinstance(found, fmpq) else node


def _end(closed: Any, opened: Any, default: Node, names: str) -> tuple[Node, bool]:
    if closed is not None and opened is not None:
        raise InputError(f"Give {names}, not both.")
    given = opened if closed is None else closed
    end = default if given is None else constant(given)
    return end, closed is not None and end.op != "infinity"
