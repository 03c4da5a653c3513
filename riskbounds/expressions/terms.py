"""What a user's Python holds: terms, whose operators record a formula and decide nothing."""

import itertools
import math
import numbers
import operator
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NoReturn, Self

import numpy as np
from flint import fmpq

from riskbounds.core.arithmetic import Arithmetic
from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import integer
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.from_sympy import from_sympy, is_sympy
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import (
    CONDITIONS,
    FALSE,
    PI,
    TRUE,
    VARIABLES,
    Node,
    make,
    shown,
    substitute,
)
from riskbounds.expressions.numbers import meant, nearest_float
from riskbounds.expressions.printer import brief, printed, text
from riskbounds.expressions.ranges import NoValueError, Number

_MOST_ORDER, _MOST_FRAMES = 16, 10


class _UnhashableError(InputError, TypeError):
    """Python's containers expect a TypeError."""


class RoundedTerm(float):
    """A float to Python, which enters a claim as the exact number that it was rounded from."""

    node: Node


class Written:
    """A scalar or a matrix that is kept as it was written."""

    # So that NumPy and SymPy leave an operator to us.
    __array_ufunc__, _op_priority = None, 100

    def mapped(self, change: Callable[[Node], Node]) -> Self:
        raise NotImplementedError

    def scalar(self) -> Node:
        raise NotImplementedError

    def diff(self, *variables: Any) -> Self:
        """The derivative in each variable in turn. A count may follow one, as in `diff(x, 2)`."""
        if not variables:
            raise InputError("Name the variable of a derivative, as in diff(x).")
        is_pair = type(variables[0]) is tuple
        first, *rest = (*variables[0], *variables[1:]) if is_pair else variables
        has_count = is_pair or (bool(rest) and isinstance(rest[0], numbers.Integral))
        order = integer("order", rest.pop(0), at_least=0, at_most=_MOST_ORDER) if has_count else 1
        x = as_variable(first)
        found = self.mapped(lambda node: make("derivative", node, x, x, value=order))
        return found.diff(*rest) if rest else found

    def subs(self, *changes: Any, simultaneous: bool = False) -> Self:
        """`subs(x, value)`, or `subs(pairs)`, one pair after another unless `simultaneous`."""
        given = [changes] if len(changes) == 2 else changes[0]
        items = given.items() if isinstance(given, Mapping) else given
        pairs = [(as_variable(old), as_node(new)) for old, new in items]
        found = self
        for step in [dict(pairs)] if simultaneous else ({old: new} for old, new in pairs):
            found = found.mapped(lambda node, step=step: substitute(node, step))  # type: ignore[misc]
        return found

    def doit(self, *arguments: Any, **options: Any) -> Self:
        """The term as it stands, since any other form of it would have the same value."""
        return self

    simplify = expand = doit

    def evalf(self, digits: int = 15) -> Self:
        return self

    def __hash__(self) -> int:
        raise _UnhashableError(
            "unhashable type: a term cannot be a key or be in a set, as two terms may be equal at "
            "some points only. Use a list, and give subs a list of pairs."
        )

    def _sympy_(self) -> NoReturn:
        advice = "import it from riskbounds.verify, as in: from riskbounds.verify import exp, log"
        raise sys.modules["sympy"].SympifyError(f"a SymPy function cannot take a term: {advice}")


def _operator(build: Callable[[Node, Node], Node], reflected: bool = False) -> Any:
    def method(self: "Scalar", other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return np.frompyfunc(lambda entry: method(self, entry), 1, 1)(other)
        if not is_scalar(other):
            return NotImplemented
        operands = self.node, as_node(other)
        return wrapped(build(*operands[:: -1 if reflected else 1]))

    return method


def _both(build: Callable[[Node, Node], Node]) -> tuple[Any, Any]:
    return _operator(build), _operator(build, reflected=True)


class Scalar(Written):
    """A real formula. Its comparisons, `==` and `!=` among them, give conditions."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def mapped(self, change: Callable[[Node], Node]) -> Any:
        return Scalar(change(self.node))

    def scalar(self) -> Node:
        return self.node

    @property
    def arithmetic(self) -> "Arithmetic[Scalar]":
        """The library's formulas run in this when they are given a term."""
        return TERMS

    __add__, __radd__ = _both(operator.add)
    __sub__, __rsub__ = _both(operator.sub)
    __mul__, __rmul__ = _both(operator.mul)
    __truediv__, __rtruediv__ = _both(operator.truediv)
    __pow__, __rpow__ = _both(operator.pow)
    __floordiv__, __rfloordiv__ = _both(lambda a, b: make("floor", a / b))
    __mod__, __rmod__ = _both(lambda a, b: make("mod", a, b))
    __le__, __ge__ = _both(lambda a, b: make("le", a, b))
    __lt__, __gt__ = _both(lambda a, b: make("lt", a, b))
    __eq__ = _operator(lambda a, b: make("eq", a, b))
    __ne__ = _operator(lambda a, b: make("ne", a, b))

    def __neg__(self) -> "Scalar":
        return Scalar(-self.node)

    def __pos__(self) -> "Scalar":
        return self

    def __abs__(self) -> "Scalar":
        return Scalar(make("abs", self.node))

    def __floor__(self) -> "Scalar":
        return Scalar(make("floor", self.node))

    def __ceil__(self) -> "Scalar":
        return Scalar(make("ceiling", self.node))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __hash__(self) -> int:
        if self.node.op != "number":
            return super().__hash__()
        # It equals the float that would be written for it, and so must find that key.
        return hash(int(self) if self.node.value.q == 1 else float(self))

    def __float__(self) -> float:
        value = _constant(self.node, "is no float: use the functions of riskbounds.verify")
        if isinstance(value, fmpq):
            return nearest_float(value)
        low, high = float(value.low), float(value.high)
        # A rounded float has some width, and an enclosure that overflowed says nothing.
        if not math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-9):
            raise InputError(f"{brief(self.node)} cannot be computed to nine digits.")
        return high if low == high else float(value.ball())

    def __index__(self) -> int:
        advice = "is no Python int: use Sum, Piecewise, or a Size"
        if not isinstance(value := _constant(self.node, advice), fmpq) or value.q != 1:
            raise InputError(f"{brief(self.node)} {advice}.")
        return int(value)

    def __repr__(self) -> str:
        return text(self.node)

    def _repr_latex_(self) -> str:
        return printed(self.node).latex


class Condition(Scalar):
    """A relation, or several joined by `&`, `|`, `^` and `~`. As a number it is 1 or 0."""

    def __init__(self, condition: Node) -> None:
        super().__init__(make("indicator", condition))
        self.condition = condition
        frames = itertools.islice(traceback.walk_stack(sys._getframe(1)), _MOST_FRAMES)
        self.lines = {frame.f_code: line for frame, line in frames}
        """Where each function then running had got to, so that a false step can be pointed at."""

    def mapped(self, change: Callable[[Node], Node]) -> Any:
        if (found := change(self.condition)).op == "derivative":
            raise InputError("A relation has no derivative: differentiate its sides.")
        return Condition(found)

    def __and__(self, other: Any) -> "Condition":
        return Condition(joined("and", [self, other]))

    def __rand__(self, other: Any) -> "Condition":
        return Condition(joined("and", [other, self]))

    def __or__(self, other: Any) -> "Condition":
        return Condition(joined("or", [self, other]))

    def __ror__(self, other: Any) -> "Condition":
        return Condition(joined("or", [other, self]))

    def __xor__(self, other: Any) -> "Condition":
        return Condition(make("ne", self.node, make("indicator", as_condition(other))))

    __rxor__ = __xor__

    def __invert__(self) -> "Condition":
        return Condition(make("not", self.condition))

    def __bool__(self) -> bool:
        advice = (
            "is neither true nor false in Python, as it holds at some points only: in place of "
            "if, max, and, or and not, use Piecewise or implies, Max, &, | and ~"
        )
        return bool(_constant(shown(self.node, self.condition), advice) == 1)

    def __repr__(self) -> str:
        return text(self.condition)

    def _repr_latex_(self) -> str:
        return printed(self.condition).latex


def _constant(node: Node, advice: str) -> Number:
    if (spelled := meaning(node)).variables:
        raise InputError(f"{brief(node)} {advice}.")
    try:
        with precision(1024):
            return Exact({})(spelled)
    except NoValueError:
        raise InputError(f"Python cannot be given the value of {brief(node)}.") from None


def wrapped(node: Node) -> Scalar:
    return Condition(node) if node.op in CONDITIONS else Scalar(node)


def is_scalar(value: object) -> bool:
    if is_sympy(value):
        return not getattr(value, "is_Matrix", False)
    return isinstance(value, Scalar | numbers.Real | Decimal | np.bool)


def as_node(value: Any) -> Node:
    """A term, a number, a 1×1 matrix or a SymPy expression."""
    if isinstance(value, Written):
        return value.scalar()
    if isinstance(value, RoundedTerm):
        return value.node
    if not is_scalar(value):
        raise InputError(f"Expected a number or a term, got a {type(value).__name__}.")
    if is_sympy(value):
        return wrapped(from_sympy(value)).node
    return meant(int(value) if isinstance(value, np.bool) else value)


def as_variable(value: Any) -> Node:
    if (node := as_node(value)).op not in VARIABLES:
        raise InputError(f"Expected a variable or a Symbol, got {brief(node)}.")
    return node


def as_condition(value: Any) -> Node:
    """A condition, a truth value, or a list of them, all of which hold."""
    value = wrapped(from_sympy(value)) if is_sympy(value) else value
    if isinstance(value, Condition):
        return value.condition
    if isinstance(value, bool | np.bool):
        return TRUE if value else FALSE
    if isinstance(value, Iterable) and not isinstance(value, str | Written):
        return joined("and", value)
    found = getattr(value, "misplaced", f"got {type(value).__name__}")
    raise InputError(f"Expected a relation such as a <= b, {found}.")


def joined(op: str, values: Iterable[Any]) -> Node:
    conditions = map(as_condition, values)
    flat = [part for each in conditions for part in (each.args if each.op == op else [each])]
    if not flat:
        return TRUE if op == "and" else FALSE
    return flat[0] if len(flat) == 1 else make(op, *flat)


def _applying(op: str) -> Any:
    return lambda self, *args: Scalar(make(op, *map(as_node, args)))


class TermArithmetic(Arithmetic[Scalar]):
    """The library's formulas, as terms of a claim."""

    def number(self, x: Any) -> Scalar:
        return Scalar(as_node(x))

    def between(self, low: float, high: float) -> Scalar:
        return self.number(low + (high - low) / 2)

    @property
    def pi(self) -> Scalar:
        return Scalar(PI)

    def exp_gap(self, x: Any) -> Any:
        return self.exp(x) - 1 - x

    log, log1p, exp = _applying("log"), _applying("log1p"), _applying("exp")
    expm1, sqrt = _applying("expm1"), _applying("sqrt")
    maximum, minimum = _applying("max"), _applying("min")


TERMS = TermArithmetic()
