"""A claim as expressions, for one combination of its `Choice` and `Size` variables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import nodes, routine_of
from riskbounds.verify.language.domains import Choice, Domain, label
from riskbounds.verify.language.numbers import floats_as_meant
from riskbounds.verify.language.relations import GRANTED, NEVER, as_statement

Point: TypeAlias = Sequence[Expression]
"""An exact value for each of an instance's symbols."""


class Instance:
    """Calls the claim's function once, on symbols."""

    def __init__(
        self,
        function: Callable[..., Any],
        variables: Mapping[str, Domain | Choice],
        choices: Mapping[str, Any],
    ) -> None:
        self.choices = choices
        self.domains = {
            name: domain.sized(choices)
            for name, domain in variables.items()
            if isinstance(domain, Domain)
        }
        self.symbols: list[Expression] = []
        self._spans = {}
        for name, domain in self.domains.items():
            sides, start = domain.sides(), len(self.symbols)
            names = [f"{name}[{i}]" for i in range(len(sides))] if len(sides) > 1 else [name]
            self.symbols += [side.symbol(each) for side, each in zip(sides, names, strict=True)]
            self._spans[name] = slice(start, len(self.symbols))
        self.sides = [side for domain in self.domains.values() for side in domain.sides()]
        values = {name: domain.assemble(part) for name, domain, part in self.parts(self.symbols)}
        with floats_as_meant():
            statement = as_statement(function(**choices, **values))
        self.assumptions = tuple(each for each in statement.assumptions if each != GRANTED)
        self.conclusions = statement.conclusions
        self.granted = GRANTED in statement.assumptions
        self.terms = [
            side for each in self.assumptions + self.conclusions for side in (each.left, each.right)
        ]
        self.routines = [routine for node in nodes(*self.terms) if (routine := routine_of(node))]
        self.ruled_out = NEVER in self.assumptions
        if strays := {node for node in nodes(*self.terms) if node.is_Symbol} - {*self.symbols}:
            raise InputError(f"The symbol {min(map(str, strays))} is not a variable with a domain.")

    def parts(self, point: Any) -> Iterator[tuple[str, Domain, Any]]:
        """Each variable's name and domain, and its share of `point`."""
        for name, domain in self.domains.items():
            yield name, domain, point[self._spans[name]]

    def place(self, units: Array) -> Array:
        """Points of the domain, from points of the unit cube. Both are (symbols, points)."""
        placed = [domain.place(part) for _, domain, part in self.parts(units.clip(0, 1))]
        return np.vstack(placed) if placed else units

    def mended(self, point: Point) -> Point:
        return tuple(x for _, domain, part in self.parts(point) for x in domain.mended(part))

    def contains(self, point: Point) -> bool:
        return all(domain.contains(part) for _, domain, part in self.parts(point))

    def shown(self, point: Point) -> dict[str, Any]:
        """Every variable's value, as text or lists of it."""
        chosen = {name: label(value) for name, value in self.choices.items()}
        return chosen | {name: domain.shown(part) for name, domain, part in self.parts(point)}
