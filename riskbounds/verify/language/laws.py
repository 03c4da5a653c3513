"""Laws whose size is left open, as a claim's function receives them.

The function is called once on laws that are variables, for the proof, and again on small ones whose
points are listed, for the search. A `Space` is the only thing that differs between the two.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

from flint import fmpq

from riskbounds.core.errors import InputError
from riskbounds.expressions.nodes import (
    ONE,
    Node,
    add,
    is_whole,
    make,
    mul,
    name_of,
    number,
    shown,
    variable,
)
from riskbounds.expressions.printer import brief, text
from riskbounds.expressions.terms import Scalar, as_condition, as_node
from riskbounds.verify.language.finite import MOST_OUTCOMES, Incomparable
from riskbounds.verify.language.operators import Dummy, argument_name
from riskbounds.verify.language.steps import pointwise

_MOST_DRAWS = 20_000


class NeedsSizeError(InputError):
    """A claim does something that has a meaning here only at a given size."""


class UnlistedError(InputError):
    """A small size cannot be searched, perhaps until the integers in `counts` have values."""

    def __init__(self, reason: str, counts: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.counts = set(counts)


class Point(NamedTuple):
    space: "Space"
    key: Any
    """A variable, or in a listed space an index or a sorted tuple of its entries' keys."""


@dataclass(frozen=True, eq=False)
class Space:
    """The points of any finite law, with their weights."""

    node: Node
    drawn: "Space | None" = None
    """If its points are samples, the law of each draw."""
    within: "Space | None" = None
    """If it is a sample, the law that its points are from."""

    def points(self, name: str) -> list[Point]:
        return [Point(self, Dummy(name).node)]

    def total(self, op: str, points: Sequence[Point], bodies: Sequence[Node]) -> Node:
        """The mean, the probability, the least value or the conjunction."""
        return make(op, bodies[0], points[0].key, self.node)

    def over(self, op: str, body: Callable[[Point], Node], name: str = "x") -> Node:
        points = self.points(name)
        return self.total(op, points, [body(point) for point in points])

    def repeated(self, n: Node) -> "Space":
        return Space(make("repeated", self.node, n), drawn=self)

    def entries(self, sample: Any) -> "Space":
        return Space(make("sample", sample), within=self.drawn)

    def is_part_of(self, other: "Space") -> bool:
        return self.node is other.node or bool(self.within and self.within.is_part_of(other))


@dataclass(frozen=True, eq=False)
class Listed(Space):
    """A small law. Samples that differ only in their order are one point, to keep them few."""

    weights: Mapping[Any, Node] = field(default_factory=dict)

    def points(self, name: str) -> list[Point]:
        return [Point(self, key) for key in self.weights]

    def total(self, op: str, points: Sequence[Point], bodies: Sequence[Node]) -> Node:
        if op in ("least", "always"):
            return make("min" if op == "least" else "and", *bodies)
        terms = bodies if op == "mean" else [make("indicator", each) for each in bodies]
        return add(*map(mul, self.weights.values(), terms))

    def repeated(self, n: Node) -> Space:
        if n.variables:
            raise UnlistedError("The number of draws is not known.", map(name_of, n.variables))
        weights = {}
        for sample in multisets(list(self.weights), int(Scalar(n))):
            counts = Counter(sample)
            orders = math.factorial(len(sample)) // math.prod(map(math.factorial, counts.values()))
            weights[sample] = mul(orders, *(self.weights[key] ** k for key, k in counts.items()))
        return Listed(make("repeated", self.node, n), drawn=self, weights=weights)

    def entries(self, sample: Any) -> Space:
        weights = {key: number(fmpq(k, len(sample))) for key, k in Counter(sample).items()}
        name = make("name", value=(label(sample),) * 2)
        return Listed(make("sample", name, self.node), within=self.drawn, weights=weights)


def named_law(name: str) -> Node:
    return make("any_law", variable(name, tag="law"))


def named_function(name: str, spaces: Sequence[Space]) -> Callable[..., Node]:
    """The values of any function of a point of each space."""
    function = make("function", variable(name, tag="function"), *(each.node for each in spaces))
    return lambda *points: make("apply", function, *(point.key for point in points))


def multisets(keys: Sequence[Hashable], n: int) -> list[tuple[Any, ...]]:
    if not 1 <= n <= _MOST_DRAWS or math.comb(len(keys) + n - 1, n) > MOST_OUTCOMES:
        raise UnlistedError(f"The samples of {n} draws cannot be listed.")
    return list(itertools.combinations_with_replacement(keys, n))


def label(key: Any) -> str:
    """A listed point, as a witness shows it."""
    return f"({' '.join(map(label, key))})" if isinstance(key, tuple) else f"#{key + 1}"


class PointValue(Scalar):
    """A point of a law. In a formula it is its value."""

    def __init__(self, node: Node, point: Point) -> None:
        super().__init__(node)
        self.point = point


class Density(NamedTuple):
    at: Callable[[Point], Node]
    name: Node


@dataclass(frozen=True, eq=False, repr=False)
class Law(Incomparable):
    """Any finite law, a sample of one, or a posterior, which has a density under its prior."""

    space: Space
    value: Callable[[Point], Any]
    """What the functions that it takes receive."""
    tilt: Density | None = None
    point: Point | None = None
    """If it is a sample, which one."""
    is_mapped: bool = False

    def __repr__(self) -> str:
        return text(self.tilt.name if self.tilt else self.space.node)

    def mean(self, function: Callable[[Any], Any] = lambda x: x) -> Scalar:
        """E function(X), or by default E X."""
        return self._weighed("mean", function, as_node)

    def probability(self, event: Callable[[Any], Any]) -> Scalar:
        """The chance of an event, which is a function from a point to a relation."""
        return self._weighed("probability", event, as_condition)

    def least(self, function: Callable[[Any], Any] = lambda x: x) -> Scalar:
        """The least value of the function at any point."""
        self._require_positive("least")
        name = self._name(function)
        return Scalar(self.space.over("least", lambda x: as_node(function(self.value(x))), name))

    def largest(self, function: Callable[[Any], Any] = lambda x: x) -> Scalar:
        """The largest value of the function at any point."""
        self._require_positive("largest")
        points = self.space.points(self._name(function))
        bodies = [as_node(function(self.value(x))) for x in points]
        value = -self.space.total("least", points, [-each for each in bodies])
        is_listed = isinstance(self.space, Listed)
        return Scalar(
            value if is_listed else shown(value, self.space.total("largest", points, bodies))
        )

    def always(self, function: Callable[[Any], Any]) -> Any:
        """That the function's relations hold at every point. As a step, it may return steps."""
        self._require_positive("always")
        points = self.space.points(name := self._name(function))
        is_listed = isinstance(self.space, Listed)
        return pointwise(
            function,
            name,
            [(label(x.key) if is_listed else x.key, self.value(x)) for x in points],
            lambda conditions: self.space.total("always", points, conditions),
            None if is_listed else self.space.node,
        )

    def map(self, function: Callable[[Any], Any]) -> "Law":
        """The law of function(X)."""
        return replace(self, value=lambda x: function(self.value(x)), point=None, is_mapped=True)

    def repeated(self, n: Any) -> "Law":
        """The law of n independent draws. Each of its points is a law too: that of its entries."""
        self._require_positive("repeated")
        if self.space.drawn:
            raise InputError("There are no samples of samples: draw n*m times, or use two laws.")
        if not is_whole(count := as_node(n)):
            raise InputError(f"The number of draws must be an Integer, got {brief(count)}.")
        samples = self.space.repeated(count)
        return Law(samples, lambda x: Law(samples.entries(x.key), self.value, point=x))

    def kl(self) -> Scalar:
        """A posterior's KL divergence from its prior."""
        self._require_prior("kl")
        total = self.space.over("mean", lambda x: make("xlogy", *[self.weight(x)] * 2))
        name = self.tilt.name if self.tilt else self.space.node
        return Scalar(shown(total, make("divergence", name, self.space.node)))

    def density(self, outcome: Any) -> Scalar:
        """A posterior's mass at a point, over its prior's."""
        self._require_prior("density")
        return OfPoints("density", [self.space], lambda x: Scalar(self.weight(x)))(outcome)  # type: ignore[no-any-return]

    def weight(self, point: Point) -> Node:
        return self.tilt.at(point) if self.tilt else ONE

    def __iter__(self, *_: Any) -> NoReturn:
        raise NeedsSizeError(
            "A law or a sample of any size has no list of points: write S.mean(f) for the average "
            "of f over it, or give a Size."
        )

    __len__ = __getitem__ = __iter__
    values = weights = property(__iter__)

    def __bool__(self) -> bool:
        return True

    def _name(self, function: Callable[[Any], Any]) -> str:
        return argument_name(function, "S" if self.space.drawn else "x")

    def _weighed(
        self, op: str, function: Callable[[Any], Any], read: Callable[[Any], Node]
    ) -> Scalar:
        points = self.space.points(self._name(function))
        bodies = [read(function(self.value(x))) for x in points]
        if self.tilt is None:
            return Scalar(self.space.total(op, points, bodies))
        terms = bodies if op == "mean" else [make("indicator", each) for each in bodies]
        total = self.space.total("mean", points, [*map(mul, map(self.weight, points), terms)])
        if isinstance(self.space, Listed):
            return Scalar(total)
        return Scalar(shown(total, make(op, bodies[0], points[0].key, self.tilt.name)))

    def _require_prior(self, method: str) -> None:
        if self.is_mapped or self.space.within:
            raise InputError(
                f"Only a posterior has `{method}`: a sample or a mapped law has no prior."
            )

    def _require_positive(self, method: str) -> None:
        if self.tilt:
            raise InputError(
                f"A posterior may give a point no mass, so call `{method}` on its prior."
            )


@dataclass(frozen=True, eq=False, repr=False)
class OfPoints(Incomparable):
    """A function of a point of each of some laws. Given fewer points, it waits for the rest."""

    name: str
    spaces: Sequence[Space]
    result: Callable[..., Any]
    given: tuple[Point, ...] = ()

    def __call__(self, *arguments: Any) -> Any:
        points = (*self.given, *(getattr(each, "point", None) for each in arguments))
        if len(points) > len(self.spaces):
            raise InputError(f"{self.name} takes {len(self.spaces)} points, got {len(points)}.")
        for place, (point, space) in enumerate(zip(points, self.spaces, strict=False), 1):
            if not (point and point.space.is_part_of(space)):
                law = text(space.node)
                raise InputError(f"Argument {place} of {self.name} must be a point of {law}.")
        if len(points) < len(self.spaces):
            return replace(self, given=points)  # type: ignore[arg-type]
        return self.result(*points)

    def __repr__(self) -> str:
        return f"<function {self.name}>"
