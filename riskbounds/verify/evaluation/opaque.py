"""Terms that SymPy cannot see into, and that bring their own ways of being computed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval

CASES = 2000


class Routine(ABC):
    """A real function of real arguments."""

    cases = CASES
    """How many points a search can afford, unless the claim says."""
    doubt = ""
    """Why its enclosures cannot confirm anything, if they cannot."""
    proviso = ""
    """What its enclosures rest on, if on more than arithmetic."""

    @abstractmethod
    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        """Values and their likely errors, for arguments of shape (arity, points)."""

    @abstractmethod
    def enclose(self, arguments: Sequence[Interval], seed: int) -> Interval:
        """An interval that holds the value. Raises `UndefinedError` if there is none."""

    def of(self, *arguments: Expression) -> Expression:
        """The SymPy term that stands for this routine at these arguments."""
        members = {"routine": self, "is_real": True, "_eval_evalf": lambda *_: None}
        return type(type(self).__name__, (sympy.Function,), members)(*arguments)


def routine_of(node: Expression) -> Routine | None:
    return getattr(node, "routine", None)


def length(expression: Expression) -> int:
    """The number of nodes with every repeat counted, as SymPy's algorithms meet them."""
    lengths: dict[Expression, int] = {}
    for node in nodes(expression):
        lengths[node] = 1 + sum(lengths[argument] for argument in node.args)
    return lengths[expression]


def nodes(*expressions: Expression) -> Iterator[Any]:
    """Each distinct subexpression once, children first. SymPy's own walks repeat shared ones."""
    seen = set()

    def visit(node: Expression) -> Iterator[Any]:
        seen.add(node)
        for argument in node.args:
            if argument not in seen:
                yield from visit(argument)
        yield node

    for expression in expressions:
        if expression not in seen:
            yield from visit(expression)
