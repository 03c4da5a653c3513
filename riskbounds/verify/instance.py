"""A claim as formulas, for one combination of its `Choice` and `Size` variables."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.meaning import meaning, relations
from riskbounds.expressions.nodes import FALSE, TRUE, Node, make, name_of
from riskbounds.expressions.ranges import NoValueError
from riskbounds.expressions.routines import routines_in
from riskbounds.expressions.terms import as_condition
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.language.domains import Choice, Domain, label
from riskbounds.verify.language.steps import Argument, UserStep

Point: TypeAlias = tuple[Node, ...]
"""An exact value for each of an instance's variables."""


class Trace:
    """Calls the claim's function once, on terms.

    `assumptions` and `conclusions` are the conditions as they were written, and `bounds` the
    relations that define the domain. `steps` are those of the user's proof.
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
        self.values = {name: domain.assemble(name, part) for name, domain, part in parts}
        self.steps, self.assumptions, self.conclusions = stated(function(**choices, **self.values))
        self.ruled_out = FALSE in self.assumptions
        """Whether an assumption about the choices alone is false."""
        self._meanings: dict[Node, Node] = {}

    def is_declared(self, x: Node) -> bool:
        return x in self.variables

    def meant(self, conditions: Sequence[Node]) -> list[Node]:
        """As relations ≤, < and =, each of which is needed only where those before it hold."""
        found = [r for each in conditions for r in relations(self.meaning(each))]
        if strays := [x for x in make("tuple", *found).variables if not self.is_declared(x)]:
            name = min(map(name_of, strays))
            raise InputError(f"The symbol {name} is not a variable with a domain.")
        return found

    def meaning(self, node: Node) -> Node:
        return meaning(node, self._meanings)

    def parts(self, point: Any) -> Iterator[tuple[str, Domain, Any]]:
        """Each variable's name and domain, and its share of `point`."""
        for name, domain in self.domains.items():
            yield name, domain, point[self._spans[name]]


class Instance(Trace):
    """A trace that numbers can be put in. `given` and `claimed` are what it means, as computed."""

    def __init__(self, *traced: Any) -> None:
        super().__init__(*traced)
        self._compute()

    def _compute(self) -> None:
        self.given = self.computed(self.assumptions)
        self.claimed = self.computed(self.conclusions)
        self.routines = routines_in(*self.given, *self.claimed)

    def computed(self, conditions: Sequence[Node]) -> list[Node]:
        return computable(*self.meant(conditions))

    def asking(self, premises: Sequence[Node], conclusion: Node) -> "Instance":
        """Another claim about the same variables, under these assumptions too."""
        other = copy.copy(self)
        given, other.conclusions = _split(conclusion)
        other.assumptions = [*self.assumptions, *(x for p in premises for x in _items(p)), *given]
        other._compute()
        return other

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


def stated(returned: Any) -> tuple[Sequence[UserStep], list[Node], list[Node]]:
    """The steps, the assumptions and the conclusions in what a claim's function returns."""
    argument = returned if isinstance(returned, Argument) else None
    condition = as_condition(argument.conclusion if argument else returned)
    return argument.steps if argument else (), *_split(condition)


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
