"""Domains that leave a size open, and so speak of every size."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from riskbounds.core.errors import InputError
from riskbounds.core.validation import refuse
from riskbounds.expressions.nodes import ZERO, Node, make, shown, variable
from riskbounds.expressions.terms import Scalar, as_node
from riskbounds.verify.language.any_dimension import AnyMatrix, AnyVector, Dimension, Spectral
from riskbounds.verify.language.arrays import (
    MOST_ROWS,
    Array,
    Lookup,
    Shaped,
    Simplex,
    Symmetric,
    Vector,
)
from riskbounds.verify.language.domains import Domain, Real
from riskbounds.verify.language.finite import Distribution
from riskbounds.verify.language.laws import (
    Density,
    Law,
    Listed,
    NeedsSizeError,
    OfPoints,
    Point,
    PointValue,
    Space,
    UnlistedError,
    label,
    multisets,
    named_function,
    named_law,
)

Values = Mapping[str, Any]
"""What the claim's function receives, by name."""


@dataclass(frozen=True)
class Small:
    """Sizes at which a claim can be searched."""

    points: int
    choices: Mapping[str, Any]
    domains: Mapping[str, "Unsized"]

    def keys(self, law: str) -> Sequence[Any]:
        if not isinstance(domain := self.domains[law], Repeated):
            return range(self.points)
        return multisets(self.keys(domain.law), int(self.choices.get(str(domain.n), domain.n)))

    def labels(self, laws: Sequence[str]) -> list[str]:
        return [", ".join(map(label, keys)) for keys in itertools.product(*map(self.keys, laws))]


class Unsized(ABC):
    rank: ClassVar[int] = 2
    """Laws are made first, then their samples, and then what speaks of either."""
    laws: Sequence[str] = ()
    """The names of those that it speaks of."""

    @abstractmethod
    def general(self, name: str, values: Values) -> Any:
        """The value, as variables that stand for every size."""

    def conditions(self, value: Any, values: Values) -> list[Node]:
        """What puts a value in the domain."""
        return []

    def unknowns(self, value: Any, values: Values) -> list[Node]:
        """The laws and functions that make up a value, so that one can be put for another."""
        return []

    def table(self, small: Small) -> Domain | None:
        """The numbers that fix a value at a small size."""
        return None

    def listed(self, name: str, table: Any, values: Values) -> Any:
        """The value at that size."""
        return self.general(name, values)


def _nested(op: str, spaces: Sequence[Space], body: Callable[..., Node]) -> Node:
    """Over a point of each space in turn."""
    if not spaces:
        return body()
    return spaces[0].over(op, lambda x: _nested(op, spaces[1:], functools.partial(body, x)))


def _within(side: Real, spaces: Sequence[Space], entry: Callable[..., Node]) -> list[Node]:
    def limits(*points: Point) -> Node:
        return make("and", *side.limits(entry(*points)))

    return [] if side.is_line else [_nested("always", spaces, limits)]


def _looked_up(cells: Sequence[Any], spaces: Sequence[Space]) -> Callable[..., Any]:
    keys = itertools.product(*([x.key for x in each.points("")] for each in spaces))
    table = dict(zip(keys, cells, strict=True))
    return lambda *points: table[tuple(point.key for point in points)]


def _law(value: Any) -> Law:
    if not isinstance(value, Law):
        raise InputError(f"it needs a law whose size is left open, and is given {value!r}")
    return value


def _real(side: Real | None) -> Real:
    if side is not None and type(side) is not Real:
        refuse("values", side, "a Real, where a size is left open")
    return side or Real()


@dataclass(frozen=True)
class AnyLaw(Unsized):
    side: Real
    has_values: bool = True
    """Whether the claim reads its points as numbers."""
    rank = 0

    def __repr__(self) -> str:
        return "every finite law" + f" on {self.side}" * self.has_values

    def general(self, name: str, values: Values) -> Law:
        space = Space(named_law(name))
        value = named_function(f"{name}.values", [space])
        return Law(space, lambda x: PointValue(shown(value(x), x.key), x))

    def conditions(self, value: Any, values: Values) -> list[Node]:
        return _within(self.side, [_law(value).space], lambda x: as_node(value.value(x)))

    def unknowns(self, value: Any, values: Values) -> list[Node]:
        if _law(value).tilt:
            raise InputError("a posterior cannot stand for a law, as it may give a point no mass")
        if not self.has_values:
            return [value.space.node]
        return [value.space.node, value.space.over("least", lambda x: as_node(value.value(x)))]

    def table(self, small: Small) -> Domain:
        if self.has_values:
            return Distribution(small.points, self.side).with_positive_weights()
        return Simplex(small.points, above=0)

    def listed(self, name: str, table: Any, values: Values) -> Law:
        weights = dict(enumerate(map(as_node, table.weights if self.has_values else table)))
        space = Listed(named_law(name), weights=weights)
        if not self.has_values:
            return Law(space, lambda x: PointValue(ZERO, x))
        return Law(space, lambda x: PointValue(as_node(table.values[x.key]), x))


class Repeated(Unsized):
    """The law of `n` independent draws from the `Distribution()` named `law`.

    `n` is a number, or the name of an `Integer`. A sample is a law too: that of its entries.
    """

    rank = 1

    def __init__(self, law: str, n: int | str) -> None:
        self.law, self.n, self.laws = law, n, [law]

    def __repr__(self) -> str:
        return f"the law of {self.n} independent draws from {self.law}"

    def general(self, name: str, values: Values) -> Law:
        if isinstance(self.n, str) and self.n not in values:
            raise InputError(f"The number of draws {self.n!r} must be the name of an Integer.")
        return _law(values[self.law]).repeated(values.get(str(self.n), self.n))


class Function(Unsized):
    """Every function from a point of each law that is named, with its `values` in an interval.

    Called with fewer points, it gives the function of the rest.
    """

    def __init__(self, *laws: str, values: Real | None = None) -> None:
        if not laws:
            raise InputError('Function needs the name of a law, as in Function("data").')
        self.laws, self.side = laws, _real(values)

    def __repr__(self) -> str:
        return f"every function from {' × '.join(self.laws)} to {self.side}"

    def _spaces(self, values: Values) -> list[Space]:
        return [_law(values[name]).space for name in self.laws]

    def _entry(self, value: Any, values: Values) -> Callable[..., Node]:
        def entry(*points: Point) -> Node:
            pairs = zip(self.laws, points, strict=True)
            return as_node(value(*(values[law].value(point) for law, point in pairs)))

        return entry

    def general(self, name: str, values: Values) -> OfPoints:
        entry = named_function(name, spaces := self._spaces(values))
        return OfPoints(name, spaces, lambda *points: Scalar(entry(*points)))

    def conditions(self, value: Any, values: Values) -> list[Node]:
        return _within(self.side, self._spaces(values), self._entry(value, values))

    def unknowns(self, value: Any, values: Values) -> list[Node]:
        return [_nested("least", self._spaces(values), self._entry(value, values))]

    def table(self, small: Small) -> Domain:
        return Lookup(small.labels(self.laws), self.side)

    def listed(self, name: str, table: Any, values: Values) -> OfPoints:
        return OfPoints(name, spaces := self._spaces(values), _looked_up(table, spaces))


class Posterior(Unsized):
    """Every law on the points of `prior`. It has `.mean`, `.probability` and `.kl()`.

    With `given`, the name of a law, it is every function from a point of that law to such a one.
    """

    def __init__(self, prior: str, given: str | None = None) -> None:
        self.prior, self.given = prior, [] if given is None else [given]
        self.laws = [*self.given, prior]

    def __repr__(self) -> str:
        rule = "".join(f"function from {each} to a " for each in self.given)
        return f"every {rule}law on the points of {self.prior}"

    def _with_density(self, name: str, values: Values, density: Callable[..., Node]) -> Any:
        def posterior(*given: Point) -> Law:
            keys = [each.key for each in given if isinstance(each.key, Node)]
            form = make("apply", variable(name), *keys) if keys else variable(name)
            return replace(
                _law(values[self.prior]), tilt=Density(lambda w: density(*given, w), form)
            )

        spaces = [values[each].space for each in self.given]
        return OfPoints(name, spaces, posterior) if spaces else posterior()

    def _at(self, value: Any, values: Values, *given: Point) -> Law:
        found = _law(value(values[self.given[0]].value(*given)) if given else value)
        if found.space.node is not _law(values[self.prior]).space.node:
            raise InputError(f"{found!r} is not a law on the points of {values[self.prior]!r}")
        return found

    def general(self, name: str, values: Values) -> Any:
        density = named_function(f"{name}.density", [values[each].space for each in self.laws])
        return self._with_density(name, values, density)

    def conditions(self, value: Any, values: Values) -> list[Node]:
        def is_density(*given: Point) -> Node:
            q = self._at(value, values, *given)
            signs = q.space.over("always", lambda w: make("le", 0, q.weight(w)))
            return make("and", signs, make("eq", q.space.over("mean", q.weight), 1))

        return [_nested("always", [values[each].space for each in self.given], is_density)]

    def unknowns(self, value: Any, values: Values) -> list[Node]:
        def density(*points: Point) -> Node:
            return self._at(value, values, *points[:-1]).weight(points[-1])

        return [_nested("least", [_law(values[each]).space for each in self.laws], density)]

    def table(self, small: Small) -> Domain:
        if (count := len(small.keys(self.prior))) > MOST_ROWS:
            raise UnlistedError("A posterior has too many points to search.")
        weights = Simplex(count)
        return Lookup(small.labels(self.given), weights) if self.given else weights

    def listed(self, name: str, table: Any, values: Values) -> Any:
        masses = [mass for each in (table if self.given else [table]) for mass in each.nodes]
        mass = _looked_up(masses, [values[each].space for each in self.laws])
        prior = values[self.prior].space.weights
        return self._with_density(name, values, lambda *xs: mass(*xs) / prior[xs[-1].key])


@dataclass(frozen=True)
class AnyArray(Unsized):
    """Vectors or symmetric matrices. Among the values, `size` names their `Dimension`."""

    domain: Shaped
    size: str

    def __repr__(self) -> str:
        return repr(self.domain)

    def general(self, name: str, values: Values) -> AnyMatrix | AnyVector:
        dimension: Dimension = values[dimension_key(self.size)]
        form = make("named", variable(name), value=(name, variable(name)))
        if isinstance(self.domain, Symmetric):
            spectrum = Spectral(name, functools.partial(dimension.at, f"{name}.eigenvalues"))
            return AnyMatrix(dimension, [(spectrum,)], form)
        return AnyVector(dimension, functools.partial(dimension.at, f"{name}.coordinates"), form)

    def _entry(self, value: Any) -> Callable[[Point], Node]:
        if isinstance(self.domain, Symmetric) and isinstance(value, AnyMatrix):
            return value.spectral("citation").at
        if not isinstance(self.domain, Symmetric) and isinstance(value, AnyVector):
            return value.at
        raise NeedsSizeError(f"it needs one of {self}, of a size that is left open")

    def conditions(self, value: Any, values: Values) -> list[Node]:
        entry = self._entry(value)
        if isinstance(self.domain, Symmetric):
            return _within(self.domain.spectrum, [value.dimension.indices], entry)
        if isinstance(self.domain, Vector):
            return [make("le", value.dimension.sum(lambda i: entry(i) ** 2), self.domain.radius**2)]
        return []

    def unknowns(self, value: Any, values: Values) -> list[Node]:
        entry, indices = self._entry(value), value.dimension.indices
        return [value.dimension.size, indices.node, indices.over("least", entry)]

    def table(self, small: Small) -> Domain:
        return self.domain

    def listed(self, name: str, table: Any, values: Values) -> Any:
        return table


def dimension_key(size: str) -> str:
    return f"the dimension {size}"


def unsized(variables: Mapping[str, Any]) -> dict[str, Unsized]:
    """The variables whose size is left open, each after those that it speaks of."""
    found = {name: each for name, d in variables.items() for each in _left_open(d, variables)}
    for name, domain in found.items():
        kinds = (AnyLaw,) if isinstance(domain, Repeated) else (AnyLaw, Repeated)
        if strays := [law for law in domain.laws if not isinstance(found.get(law), kinds)]:
            raise InputError(
                f"{name} names {strays[0]!r}, which must be a Distribution without a size."
            )
    return dict(sorted(found.items(), key=lambda item: item[1].rank))


def _left_open(domain: Any, variables: Mapping[str, Any]) -> Iterator[Unsized]:
    if isinstance(domain, Unsized):
        yield domain
    elif isinstance(domain, Shaped) and (size := domain.open_size(variables)):
        if isinstance(domain, Distribution) and size not in variables:
            yield AnyLaw(_real(domain.side))
        elif isinstance(domain, Symmetric | Vector) or _is_any_vector(domain):
            yield AnyArray(domain, size)
        else:
            raise InputError(f"Give {domain} a number or a Size: no proof covers its every size.")


def _is_any_vector(domain: Shaped) -> bool:
    """Limits on the entries would depend on the basis."""
    return isinstance(domain, Array) and domain.is_vector and domain.side.is_line
