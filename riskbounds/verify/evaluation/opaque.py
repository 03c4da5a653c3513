"""Terms that SymPy cannot see into, and that bring their own ways of being computed."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import sympy
from flint import arb, fmpq

from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval, UndefinedError

CASES = 2000
JUMPS = sympy.Piecewise, sympy.sign, sympy.Heaviside, sympy.floor, sympy.ceiling
KINKS = sympy.Abs, sympy.Max, sympy.Min
BINDERS = sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit

Number: TypeAlias = Any
"""A fraction (fmpq) or an Interval."""


class UnknownError(UndefinedError):
    """The value may well exist, but there is no rigorous way to it."""


class UnsettledError(UnknownError):
    """An integral, series or limit could not even be shown to converge."""


def interval(value: Number) -> Interval:
    return Interval.of(arb(value)) if isinstance(value, fmpq) else value


def infinite(sign: int) -> Interval:
    """±∞, as the numbers beyond any that a claim will meet. Interval arithmetic then covers it."""
    beyond = Interval(arb(2) ** 2**60, arb("inf"))
    return beyond if sign > 0 else -beyond


def infinite_sign(value: Interval) -> int:
    """1 or −1 if the value stands for ±∞, or for a multiple or a root of it, and otherwise 0."""
    beyond = not value.bounded and abs(value).low > infinite(1).low.root(2**10)
    return value.sign if beyond else 0


class Inexact(sympy.NumberSymbol):  # type: ignore[misc]
    """A float that was computed. SymPy does no arithmetic on it, and so rounds nothing."""

    __slots__ = ("value",)
    is_real = True

    def __new__(cls, value: Expression) -> Self:
        number: Self = super().__new__(cls)
        number.value = value
        return number

    def __getnewargs__(self) -> tuple[Expression]:
        return (self.value,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Inexact) and bool(self.value == other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def _hashable_content(self) -> tuple[Expression]:
        return (self.value,)

    def _as_mpf_val(self, bits: int) -> Any:
        return self.value._as_mpf_val(bits)

    def approximation_interval(self, kind: type) -> tuple[Expression, Expression]:
        return sympy.floor(self.value), sympy.ceiling(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def _sympystr(self, printer: object) -> str:
        return repr(float(self.value))

    _latex = _lambdacode = _pythoncode = _numpycode = _mpmathcode = _sympystr


class Routine(ABC):
    """A real function of real arguments."""

    cases = CASES
    """How many points a search can afford, unless the claim says."""
    doubt = ""
    """Why its enclosures cannot confirm anything, if they cannot."""
    proviso = ""
    """What its enclosures rest on, if on more than arithmetic."""
    may_diverge = False
    """Whether floats can give a finite value where there is none."""

    @property
    def name(self) -> str:
        """What a report calls it."""
        return type(self).__name__

    @abstractmethod
    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        """Values and their likely errors, for arguments of shape (arity, points)."""

    @abstractmethod
    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        """The value, or an interval that holds it. Raises `UndefinedError` if there is none."""

    def of(self, *arguments: Expression) -> Expression:
        """The SymPy term that stands for this routine at these arguments."""
        return _function(self)(*arguments)


@functools.lru_cache(maxsize=4096)
def _function(routine: Routine) -> Any:
    """Equal routines share a SymPy function, so that their terms can cancel."""
    members = {"routine": routine, "is_real": True, "is_number": False}
    return type(
        type(routine).__name__, (sympy.Function,), members | {"_eval_evalf": lambda *_: None}
    )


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


def rebuilt(
    expression: Expression, change: Callable[[Expression], Expression], whole: tuple[type, ...] = ()
) -> Expression:
    """With `change` applied to each subexpression, children first, but not inside `whole` ones."""

    @functools.cache
    def visit(node: Expression) -> Expression:
        before = node.args
        after = before if isinstance(node, whole) else tuple(map(visit, before))
        return change(node if after == before else node.func(*after))

    return visit(expression)


def edges(node: Expression) -> Iterator[Expression]:
    """Expressions that vanish where the node has a kink or a jump."""
    if node.is_Piecewise:
        relations = (n for _, condition in node.args for n in nodes(condition) if n.is_Relational)
        yield from (relation.lhs - relation.rhs for relation in relations)
    elif node.func in (sympy.Max, sympy.Min):
        yield from (a - b for i, a in enumerate(node.args) for b in node.args[:i])
    elif node.func in (sympy.floor, sympy.ceiling):
        yield node.args[0] - sympy.floor(node.args[0])
    elif node.func in JUMPS + KINKS:
        yield node.args[0]
