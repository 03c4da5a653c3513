"""A claim as formulas, for one combination of its `Choice` and `Size` variables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.meaning import chosen, meaning
from riskbounds.expressions.nodes import FALSE, ONE, RELATIONS, TRUE, ZERO, Node, make, name_of
from riskbounds.expressions.ranges import NoValueError
from riskbounds.expressions.routines import routines_in
from riskbounds.expressions.terms import as_condition
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.language.domains import Choice, Domain, label

Point: TypeAlias = tuple[Node, ...]
"""An exact value for each of an instance's variables."""

_OPPOSITES = {"le": "lt", "lt": "le", "eq": "ne", "ne": "eq"}


class Instance:
    """Calls the claim's function once, on terms.

    `assumptions` and `conclusions` are the conditions as they were written, and `bounds` the
    relations that define the domain. `given` and `claimed` are what they mean, as computed.
    """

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
        self.variables: list[Node] = []
        self._spans = {}
        for name, domain in self.domains.items():
            start, named = len(self.variables), zip(domain.sides(), domain.names(name), strict=True)
            self.variables += [side.variable(each) for side, each in named]
            self._spans[name] = slice(start, len(self.variables))
        self.sides = [side for domain in self.domains.values() for side in domain.sides()]
        parts = list(self.parts(self.variables))
        self.bounds = [
            *(r for x, s in zip(self.variables, self.sides, strict=True) for r in s.limits(x)),
            *(relation for _, domain, part in parts for relation in domain.constraints(part)),
        ]
        values = {name: domain.assemble(name, part) for name, domain, part in parts}
        self.assumptions, self.conclusions = _split(as_condition(function(**choices, **values)))
        self.ruled_out = FALSE in self.assumptions
        """Whether an assumption about the choices alone is false."""
        self._meanings: dict[Node, Node] = {}
        self.given = self.computed(self.assumptions)
        self.claimed = self.computed(self.conclusions)
        self.routines = routines_in(*self.given, *self.claimed)

    def meant(self, conditions: Sequence[Node]) -> list[Node]:
        """As relations ≤, < and =, each of which is needed only where those before it hold."""
        found = [r for each in conditions for r in relations(self.meaning(each))]
        if strays := {x for each in found for x in each.variables} - {*self.variables}:
            name = min(map(name_of, strays))
            raise InputError(f"The symbol {name} is not a variable with a domain.")
        return found

    def meaning(self, node: Node) -> Node:
        return meaning(node, self._meanings)

    def computed(self, conditions: Sequence[Node]) -> list[Node]:
        return computable(*self.meant(conditions))

    def parts(self, point: Any) -> Iterator[tuple[str, Domain, Any]]:
        """Each variable's name and domain, and its share of `point`."""
        for name, domain in self.domains.items():
            yield name, domain, point[self._spans[name]]

    def place(self, units: Array) -> Array:
        """Points of the domain, from points of the unit cube. Both are (variables, points)."""
        placed = [domain.place(part) for _, domain, part in self.parts(units.clip(0, 1))]
        return np.vstack(placed) if placed else units

    def mended(self, point: Sequence[Node]) -> Point:
        return tuple(x for _, domain, part in self.parts(point) for x in domain.mended(part))

    def at(self, point: Point) -> dict[Node, Node]:
        return dict(zip(self.variables, point, strict=True))

    def contains(self, point: Point) -> bool:
        """Whether the point is shown to be in the domain."""
        exact = Exact(self.at(point))
        try:
            with precision():
                counts = (exact(x) for x in self.variables if x.op == "integer")
                is_whole = all(isinstance(count, fmpq) and count.q == 1 for count in counts)
                return is_whole and all(map(exact.holds, self.bounds))
        except NoValueError:
            return False

    def shown(self, point: Point) -> dict[str, Any]:
        """Every variable's value, as text or lists of it."""
        chosen = {name: label(value) for name, value in self.choices.items()}
        return chosen | {name: domain.shown(part) for name, domain, part in self.parts(point)}


def _split(condition: Node) -> tuple[list[Node], list[Node]]:
    """What is assumed throughout, and what is concluded."""
    items = _items(condition)
    premises = {each.args[0] if each.op == "implies" else None for each in items}
    if len(premises) == 1 and (premise := premises.pop()):
        inner, conclusions = _split(make("and", *(each.args[1] for each in items)))
        return [each for each in _items(premise) if each is not TRUE] + inner, conclusions
    if TRUE in items or FALSE in items:
        raise InputError(
            "The claim concludes nothing, or a comparison that Python has already decided: "
            "write equal(a, b), at_most(a, b) or less_than(a, b)."
        )
    return [], items


def _items(condition: Node) -> list[Node]:
    is_list = condition.op == "and"
    return [item for each in condition.args for item in _items(each)] if is_list else [condition]


def relations(condition: Node) -> Iterator[Node]:
    """Relations ≤, < and = that together say what the condition does."""
    inner = condition.args[0] if condition.op == "not" else None
    if condition.op == "and":
        yield from (relation for each in condition.args for relation in relations(each))
    elif inner and inner.op in RELATIONS:
        yield from relations(make(_OPPOSITES[inner.op], *inner.args[::-1]))
    elif condition.op == "ne":
        yield make("lt", 0, make("abs", condition.args[0] - condition.args[1]))
    else:
        is_plain = condition.op in RELATIONS
        yield condition if is_plain else make("lt", 0, chosen(condition, ONE, ZERO))
