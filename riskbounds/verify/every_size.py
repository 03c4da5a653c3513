"""A claim that leaves sizes open: traced once for its proof, and at small sizes for the search."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from riskbounds.core.errors import InputError
from riskbounds.expressions.nodes import INFINITY, Node, name_of, number
from riskbounds.expressions.terms import Scalar, as_node
from riskbounds.expressions.walker import parts
from riskbounds.verify.instance import Instance, Trace
from riskbounds.verify.language.any_dimension import AnyMatrix, Dimension
from riskbounds.verify.language.arrays import ANY_SIZE, MOST_ROWS
from riskbounds.verify.language.domains import Integer
from riskbounds.verify.language.laws import UnlistedError
from riskbounds.verify.language.unsized import (
    AnyArray,
    AnyLaw,
    Repeated,
    Small,
    dimension_key,
    unsized,
)


class _Setting(NamedTuple):
    """How many points each law has, and by how much dimensions and draws pass their least."""

    points: int
    draws: int
    stagger: int = 0
    """Whether each number of draws, and each dimension, is one above the last, or one below."""


_SMALLEST = [*itertools.starmap(_Setting, [(1, 0), (2, 0), (2, 1), (3, 0)])]
_LARGER = [
    *itertools.starmap(_Setting, [(2, 2), (3, 1), (4, 0), (3, 2), (2, 7), (2, 29), (2, 99)]),
    _Setting(1, 9999),
    *(_Setting(2, 0, stagger) for stagger in (1, -1)),
]
_MOST_ENTRIES = 64


class OpenSizes:
    """The variables of a claim, parted into those with a size and those without."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.open = unsized(variables)
        arrays = [each for each in self.open.values() if isinstance(each, AnyArray)]
        self.dimensions = dict.fromkeys(each.size for each in arrays)
        self.sized = {name: d for name, d in variables.items() if name not in self.open}
        self.sized |= {ANY_SIZE: Integer(1)} if ANY_SIZE in self.dimensions else {}
        self.counts = {str(d.n) for d in self.open.values() if isinstance(d, Repeated)}
        """The names of the numbers of draws."""

    def instances(
        self, function: Callable[..., Any], choices: Mapping[str, Any], *, larger: bool = False
    ) -> Iterator[Instance]:
        """At each of the smallest sizes, or of the larger ones, that can be listed."""
        settings = _SMALLEST + _LARGER * larger
        for index in range(len(_SMALLEST) * larger, len(settings)):
            while (fixed := self._fixed(settings[index])) not in map(self._fixed, settings[:index]):
                try:
                    yield self._instance(function, choices, *fixed)
                except UnlistedError as error:
                    # A step may draw a number of times that the statement does not.
                    if unknown := error.counts & self._integers() - self.counts:
                        self.counts |= unknown
                        continue
                break

    def _integers(self) -> set[str]:
        return {name for name, domain in self.sized.items() if isinstance(domain, Integer)}

    def _fixed(self, setting: _Setting) -> tuple[int, dict[str, int]]:
        fixed = {}
        for names, more in (self.counts, setting.draws), (self.dimensions, setting.points - 1):
            ordered = sorted(self._integers().intersection(names))[:: setting.stagger or 1]
            for place, name in enumerate(ordered):
                domain, step = self.sized[name], place * abs(setting.stagger)
                count = (0 if domain.low is -INFINITY else int(domain.low.value)) + more + step
                fixed[name] = (
                    count if domain.high is INFINITY else min(count, int(domain.high.value))
                )
        has_laws = any(isinstance(each, AnyLaw) for each in self.open.values())
        return setting.points * has_laws, fixed

    def _instance(
        self,
        function: Callable[..., Any],
        choices: Mapping[str, Any],
        points: int,
        fixed: Mapping[str, int],
    ) -> Instance:
        small = Small(points, {**choices, **fixed}, self.open)
        if any(small.choices[size] > MOST_ROWS for size in self.dimensions):
            raise UnlistedError("A dimension is too large to search.")
        tables = {name: t for name, d in self.open.items() if (t := d.table(small))}
        if sum(len(t.sized(small.choices).sides()) for t in tables.values()) > _MOST_ENTRIES:
            raise UnlistedError("The tables are too large to search.")
        domains = {name: d for name, d in self.sized.items() if name not in small.choices}
        return Instance(self._listed(function, fixed), domains | tables, small.choices)

    def _listed(self, function: Callable[..., Any], fixed: Mapping[str, int]) -> Callable[..., Any]:
        def called(**values: Any) -> Any:
            values |= {name: Scalar(number(count)) for name, count in fixed.items()}
            for name, domain in self.open.items():
                values[name] = domain.listed(name, values.get(name), values)
            return function(**{name: x for name, x in values.items() if name != ANY_SIZE})

        return called


class EverySize(Trace):
    """The claim on laws, functions and arrays that are variables."""

    def __init__(
        self, function: Callable[..., Any], sizes: OpenSizes, choices: Mapping[str, Any]
    ) -> None:
        self.sizes = sizes
        super().__init__(lambda **values: self._called(function, values), sizes.sized, choices)
        stated = list(parts(*self.assumptions, *self.conclusions))
        self._read = {name_of(part.args[0]) for part in stated if part.op == "function"}
        self._learn_from(stated)
        for size in sizes.dimensions:
            self.bounds += self.meant(list(self._overlaps(size)))
        for name, domain in sizes.open.items():
            self.bounds += self.meant(domain.conditions(self.values[name], self.values))

    def is_declared(self, x: Node) -> bool:
        return super().is_declared(x) or x.value[1:] in (("law",), ("function",))

    def _called(self, function: Callable[..., Any], values: dict[str, Any]) -> Any:
        names = [name for name in (*values, *self.sizes.open) if name != ANY_SIZE]
        for size in self.sizes.dimensions:
            self._require_positive(size, "a dimension")
            values[dimension_key(size)] = Dimension(as_node(values[size]))
        for name, domain in self.sizes.open.items():
            values[name] = domain.general(name, values)
        self.values = values
        return function(**{name: values[name] for name in names})

    def _learn_from(self, stated: list[Node]) -> None:
        """Which integers count draws, and which laws' points are read as numbers."""
        for count in (part.args[1] for part in stated if part.op == "repeated"):
            self.sizes.counts |= set(map(name_of, count.variables))
            if count.op == "integer":
                self._require_positive(name_of(count), "a number of draws")
        for name, domain in self.sizes.open.items():
            if isinstance(domain, AnyLaw) and domain.side.is_line:
                self.sizes.open[name] = replace(domain, has_values=f"{name}.values" in self._read)

    def _require_positive(self, name: str, role: str) -> None:
        if isinstance(domain := self.sizes.sized.get(name), Integer) and domain.floats[0] < 1:
            raise InputError(f"{name} is {role}, so its domain must start at 1 or above.")

    def _overlaps(self, size: str) -> Iterator[Node]:
        dimension: Dimension = self.values[dimension_key(size)]
        arrays = {name: x for name, x in self.values.items() if isinstance(x, AnyMatrix)}
        matrices = sorted(name for name, x in arrays.items() if x.dimension is dimension)
        for first, second in itertools.combinations(matrices, 2):
            if f"{first}.overlap.{second}" in self._read or self.steps:
                yield from dimension.overlap_conditions(first, second)
