"""Finite distributions, whose expectations are exact sums."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, integer, refuse, within_limit
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import Node, add, make, mul, shown, substitute
from riskbounds.expressions.terms import (
    Condition,
    RoundedTerm,
    Scalar,
    as_condition,
    as_node,
    is_scalar,
)
from riskbounds.verify.language.arrays import Shaped, Simplex
from riskbounds.verify.language.domains import Real
from riskbounds.verify.language.matrices import Matrix
from riskbounds.verify.language.operators import Dummy, argument_name
from riskbounds.verify.language.steps import pointwise

MOST_OUTCOMES = 1024


class Incomparable:
    """Python would otherwise answer `==` by identity, and a claim would take that for a fact."""

    def __eq__(self, other: object) -> NoReturn:
        raise InputError(
            "Laws, samples and functions have no == or !=: compare their means, weights or values."
        )

    __hash__ = object.__hash__


class Finite(Incomparable):
    """Numbers, terms or any other `values`, with `weights` that should sum to 1.

    Examples
    --------
    >>> from riskbounds.verify import Finite
    >>> coin = Finite([0, 1], [0.25, 0.75])
    >>> coin.mean(), coin.probability(lambda x: x < 1), coin.repeated(2).mean(max)
    (0.75, 1/4, 0.9375)
    """

    def __init__(self, values: Iterable[Any], weights: Iterable[Any]) -> None:
        self.values, self.weights = tuple(values), tuple(weights)
        if len(self.values) != len(self.weights) or not self.values:
            counts = f"{len(self.values)} values and {len(self.weights)} weights"
            raise InputError(f"Each of one or more values needs one weight, got {counts}.")
        self._form: Node | None = None

    def __repr__(self) -> str:
        return f"Finite({self.values}, {self.weights})"

    def named(self, name: str) -> Self:
        listed = self._shown()
        self._form = make("named", listed, value=(name, listed))
        return self

    def mean(self, function: Callable[[Any], Any] = lambda x: x) -> Any:
        """E function(X), or by default E X. Of Python's floats it is a float."""
        images, exact = self._images(function)
        if any(isinstance(image, Matrix) for image in images):
            return sum(weight * image for weight, image in zip(self.weights, exact, strict=True))
        total = self._total("mean", function, exact, as_node)
        return _like_operands(total, [*self.weights, *images])

    def probability(self, event: Callable[[Any], Any]) -> Scalar:
        """The chance of an event, which is a function from a value to a relation."""
        images = [Condition(as_condition(image)) for image in self._images(event)[1]]
        return self._total("probability", event, images, as_condition)

    def always(self, function: Callable[[Any], Any]) -> Any:
        """That the function's relations hold at every value, whatever its weight."""
        points = [(str(value), value) for value in self.values]
        name = argument_name(function, "x")
        return pointwise(function, name, points, lambda conditions: make("and", *conditions))

    def map(self, function: Callable[[Any], Any]) -> "Finite":
        """The distribution of function(X)."""
        return Finite(self._images(function)[1], self.weights)

    def repeated(self, n: int) -> "Finite":
        """The distribution of n independent draws, as tuples."""
        n = integer("n", n, at_most=64)
        within_limit("The number of samples to enumerate", len(self.values) ** n, MOST_OUTCOMES)
        draws = itertools.product(self.weights, repeat=n)
        weights = (_like_operands(Scalar(mul(*map(as_node, each))), each) for each in draws)
        samples = Finite(itertools.product(self.values, repeat=n), weights)
        with contextlib.suppress(InputError):
            samples._form = make("repeated", self._shown(), n)
        return samples

    def _images(self, function: Callable[[Any], Any]) -> tuple[list[Any], list[Any]]:
        """At the values as given, and as terms: in floats, 3/5 − 0.5 ≥ 0.1 would be false."""
        images = [function(value) for value in self.values]
        # Values that are not all numbers stay as they are, and so do those for NumPy's functions.
        with contextlib.suppress(Exception):
            return images, [function(_as_terms(value)) for value in self.values]
        return images, images

    def _shown(self) -> Node:
        pairs = zip(map(_as_tree, self.values), map(as_node, self.weights), strict=True)
        return self._form or make("law", *itertools.chain(*pairs))

    def _total(
        self,
        op: str,
        function: Callable[[Any], Any],
        images: list[Any],
        read: Callable[[Any], Node],
    ) -> Scalar:
        """The sum, which is shown as a mean if one formula is seen to give all of its terms."""
        nodes = [as_node(image) for image in images]
        total = add(*map(mul, map(as_node, self.weights), nodes))
        if not total.variables:
            plain = meaning(total)
            return Scalar(plain if plain.op == "number" else total)
        # The function may well refuse a symbol, if it looks its argument up.
        with contextlib.suppress(Exception):
            slot = _placeholder(self.values[0], argument_name(function, "x"))
            body, known = read(function(slot)), dict[Node, Node]()
            term = body if op == "mean" else make("indicator", body)
            points = [dict(_matched(slot, value)) for value in self.values]
            cases = (substitute(term, point) for point in points)
            if all(
                meaning(a, known) is meaning(b, known) for a, b in zip(cases, nodes, strict=True)
            ):
                total = make("provided", total, *(x for point in points for x in point.values()))
                return Scalar(shown(total, make(op, body, _as_tree(slot), self._shown())))
        return Scalar(total)


def _like_operands(term: Scalar, operands: Sequence[Any]) -> Any:
    """A float if they are Python's numbers and one is a float."""
    is_plain = all(isinstance(each, int | float | np.number) for each in operands)
    if not (is_plain and any(isinstance(each, float) for each in operands)):
        return term
    rounded = RoundedTerm(term)
    rounded.node = term.node
    return rounded


def _as_terms(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_terms, value))
    return value if isinstance(value, bool | Scalar | Matrix) else Scalar(as_node(value))


def _as_tree(value: Any) -> Node:
    return make("tuple", *map(_as_tree, value)) if isinstance(value, tuple) else as_node(value)


def _placeholder(value: Any, name: str) -> Any:
    if not isinstance(value, tuple):
        return Dummy(name)
    return tuple(_placeholder(each, f"{name}_{i}") for i, each in enumerate(value, 1))


def _matched(slot: Any, value: Any) -> Iterator[tuple[Node, Node]]:
    if is_scalar(slot):
        yield slot.node, as_node(value)
    else:
        for pair in zip(slot, value, strict=True):
            yield from _matched(*pair)


class Distribution(Shaped):
    """Distributions on `size` points of an interval, by default ℝ. The claim gets a `Finite`.

    Without a size it is every law with positive weights on finitely many points.
    """

    _floor: Any = None

    def __init__(self, size: int | str | None = None, values: Real | None = None) -> None:
        super().__init__(size)
        self.side = Real() if values is None else values
        if not isinstance(self.side, Real):
            refuse("values", values, "a Real or an Integer")

    def __repr__(self) -> str:
        return f"the distributions on {self._sizes()} points of {self.side}"

    @property
    def _weights(self) -> Simplex:
        return Simplex(self.size, above=self._floor)

    def with_positive_weights(self) -> Self:
        positive = copy.copy(self)
        positive._floor = 0
        return positive

    def sides(self) -> list[Real]:
        return [self.side] * self.size + self._weights.sides()

    def place(self, units: Array) -> Array:
        values, weights = np.split(units, 2)
        return np.vstack([self.side.place(values), self._weights.place(weights)])

    def names(self, name: str) -> list[str]:
        return [f"{name}.{part}[{i}]" for part in ("values", "weights") for i in range(self.size)]

    def assemble(self, name: str, entries: Sequence[Node]) -> Finite:
        values, weights = entries[: self.size], entries[self.size :]
        return Finite(map(Scalar, values), map(Scalar, weights)).named(name)

    def entries(self, value: Any) -> list[Node]:
        if not isinstance(value, Finite):
            raise InputError(f"Expected Finite(values, weights), got {value!r}.")
        return super().entries(value.values) + super().entries(value.weights)

    def unknowns(self, value: Any) -> list[Node]:
        if not isinstance(value, Finite) or len(value.values) != self.size:
            raise InputError(f"it needs one of {self}, and is given {value!r}")
        return [*map(as_node, (*value.values, *value.weights))]

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        return self._weights.constraints(entries[self.size :])

    def mended(self, entries: Sequence[Node]) -> list[Node]:
        return [*entries[: self.size], *self._weights.mended(entries[self.size :])]

    def shown(self, entries: Sequence[Node]) -> Any:
        values, weights = entries[: self.size], entries[self.size :]
        return {"values": super().shown(values), "weights": super().shown(weights)}

    def _drawn(self, entries: Array) -> Finite:
        return Finite(*entries.reshape(2, -1).tolist())
