"""No search can hit an assumed equation, so each of its branches is solved for a variable.

The solutions are guesses. A witness is judged by the assumptions as they were written.
"""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from flint import fmpq

from riskbounds.checker.context import context
from riskbounds.checker.polynomials import factors
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.functions import floor
from riskbounds.expressions.meaning import relations
from riskbounds.expressions.nodes import Node, make, number, substitute
from riskbounds.expressions.printer import text
from riskbounds.expressions.ranges import NoValueError
from riskbounds.expressions.translation import Algebra, is_identity
from riskbounds.expressions.walker import parts
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.instance import Instance, Point
from riskbounds.verify.proof.forms import roots

_Item = TypeVar("_Item")

_MOST_BRANCHES, _MOST_KINKS = 8, 3
_WORK = 100_000


@dataclass(frozen=True)
class Branch:
    """A part of the assumed set, on which some variables are `formulas` in the others."""

    instance: Instance
    given: Sequence[Node]
    formulas: Mapping[Node, Node] = field(default_factory=dict)

    def on(self, nodes: Sequence[Node]) -> list[Node]:
        return [substitute(node, self.formulas) for node in nodes]

    @property
    def limits(self) -> list[Node]:
        """What keeps the variables that were solved for in their domains."""
        bounds = [b for b in self.instance.bounds if not b.variables.isdisjoint(self.formulas)]
        whole = [make("eq", x, floor(x)) for x in self.formulas if x.op == "integer"]
        return bounds + whole

    def completed(self, point: Sequence[Node]) -> Point | None:
        """With the entries that equations determine, if that is a point of the domain."""
        found = tuple(point) if self.formulas else self.instance.mended(point)
        if self.formulas:
            values = self.instance.at(found)
            solved = [substitute(each, values) for each in self.on(self.instance.variables)]
            try:
                with precision():
                    numbers = list(map(Exact({}), solved))
            except NoValueError:
                return None
            pairs = zip(solved, numbers, strict=True)
            found = tuple(number(value) if isinstance(value, fmpq) else x for x, value in pairs)
        return found if self.instance.contains(found) else None


def branches(instance: Instance) -> list[Branch]:
    """Those that cover the assumed set, as far as its equations can be solved."""
    options = (_alternatives(instance.meaning(each)) for each in instance.assumptions)
    cases = itertools.islice(itertools.product(*options), _MOST_BRANCHES)
    found = [list(_solved(instance, computable(*relations(make("and", *case))))) for case in cases]
    if not any(found):
        equations = (each for each in instance.assumptions if _has_equation(instance.meaning(each)))
        raise InputError(f"No search can meet {text(next(equations))}: substitute for a variable.")
    return _in_turn(found)[:_MOST_BRANCHES]


def edges(instance: Instance) -> list[Branch]:
    """Those on which an assumed ≤ is an equality, so that an irrational edge is met exactly."""
    given = instance.given
    tight = (
        [*given[:i], make("eq", *each.args), *given[i + 1 :]]
        for i, each in enumerate(given)
        if each.op == "le"
    )
    return [b for each in tight for b in itertools.islice(_solved(instance, each), 2)][:4]


def _has_equation(condition: Node) -> bool:
    return any(part.op in ("eq", "ne") for part in parts(condition))


def _alternatives(condition: Node) -> Sequence[Node]:
    return condition.args if condition.op == "or" and _has_equation(condition) else [condition]


def _solved(instance: Instance, given: list[Node]) -> Iterator[Branch]:
    def solutions(equations: list[Node], formulas: dict[Node, Node]) -> Iterator[Branch]:
        if not equations:
            yield Branch(instance, given, formulas)
            return
        left, right = (substitute(side, formulas) for side in equations[0].args)
        if not (left - right).variables or is_identity(left, right):
            yield from solutions(equations[1:], formulas)
            return
        options = []
        for x, value in _roots(left - right, instance.variables):
            earlier = {y: substitute(formula, {x: value}) for y, formula in formulas.items()}
            rest = solutions(equations[1:], earlier | {x: value})
            options.append(list(itertools.islice(rest, _MOST_BRANCHES)))
        yield from _in_turn(options)

    assumed = [each for each in given if each.op == "eq"]
    # A point of a simplex is placed on it, unless one of its weights is to be solved for.
    linked = [each for each in instance.bounds if each.op == "eq"] if assumed else []
    return solutions(linked + assumed, {})


def _roots(gap: Node, variables: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Values of one variable that may make the gap 0, for each factor and side of a kink."""
    found: list[list[tuple[Node, Node]]] = []
    with contextlib.suppress(RejectedError, ExhaustedError), precision(), budget(_WORK):
        known, algebra = context(()), Algebra()
        for smooth in _without_kinks(gap, _MOST_KINKS):
            for factor, count in factors(known.normal(algebra(smooth)))[1]:
                found.append([])
                for x in (x for x in variables[::-1] if count > 0 and x in gap.variables):
                    values = map(algebra.back, roots(known, factor, algebra(x)))
                    found[-1] += [(x, value) for value in values if x not in value.variables]
    return list(dict.fromkeys(_in_turn(found)))[:_MOST_BRANCHES]


def _without_kinks(gap: Node, most: int) -> Iterator[Node]:
    kink = next((p for p in parts(gap) if p.op in ("abs", "max", "if") and p.variables), None)
    if kink is None or not most:
        yield gap
        return
    options = (kink.args[0], -kink.args[0]) if kink.op == "abs" else kink.args[kink.op == "if" :]
    for option in options:
        yield from _without_kinks(substitute(gap, {kink: option}), most - 1)


def _in_turn(lists: Sequence[Sequence[_Item]]) -> list[_Item]:
    """The first of each, then the second of each, and so on."""
    return [each[i] for i in range(max(map(len, lists), default=0)) for each in lists if each[i:]]
