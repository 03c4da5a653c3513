"""Formulas at one exact point: as fractions for as long as possible, and then in Arb."""

import contextlib
import functools
import operator
from collections.abc import Mapping, Sequence
from typing import cast

from flint import arb, fmpq

from riskbounds.checker import terms
from riskbounds.checker.context import context
from riskbounds.checker.ranges import Range, image
from riskbounds.checker.terms import Term
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.core.balls import precision
from riskbounds.expressions.functions import FUNCTIONS, given
from riskbounds.expressions.nodes import BINDERS, ZERO, Node, make, number
from riskbounds.expressions.numbers import doubt
from riskbounds.expressions.ranges import (
    NoValueError,
    Number,
    UndefinedError,
    UnknownError,
    UnsettledError,
    infinite,
    infinite_sign,
    is_bounded,
    span,
)
from riskbounds.expressions.translation import CHECKED, Algebra, definition
from riskbounds.expressions.walker import fold

_TIE_WORK = 20_000
_MOST_BITS = 200_000
_ALLOWED = {"le": (-1, 0), "lt": (-1,), "eq": (0,), "ne": (-1, 1)}


class Exact:
    """The values of primitive functions at `point`, at Arb's current precision.

    A variable's value is a node without variables, a fraction or a range. `UndefinedError` is
    raised only where there is surely no value, and `UnknownError` where that is in doubt.
    """

    def __init__(self, point: Mapping[Node, Node | Number], seed: int = 0) -> None:
        self._point = {x: value for x, value in point.items() if isinstance(value, Node)}
        self._known = {x: value for x, value in point.items() if not isinstance(value, Node)}
        self._seed = seed

    def __call__(self, node: Node) -> Number:
        return fold(node, self._value, self._known, _eager)

    def sign(self, left: Node, right: Node = ZERO) -> int | None:
        """The sign of left − right, or None if it is not settled."""
        a, b = self(left), self(right)
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return int(a > b) - int(a < b)
        if infinite_sign(a) * infinite_sign(b) > 0:
            return 0
        gap = span(a) + -span(b)
        if gap.low == gap.high == 0:
            return 0
        return gap.sign(True) or self._by_algebra(left - right)

    def holds(self, condition: Node) -> bool | None:
        """Whether a relation holds, or several that are joined by `and` or `or`."""
        if condition.op in ("and", "or"):
            truths = [self.holds(each) for each in condition.args]
            decisive = condition.op == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
        if (sign := self.sign(*condition.args)) is not None:
            return sign in _ALLOWED[condition.op]
        left, right = (span(self(side)) for side in condition.args)
        return True if condition.op == "le" and left.high <= right.low else None

    def _by_algebra(self, gap: Node) -> int | None:
        """Balls never show that two irrational numbers are equal, but log 8 = 3 log 2 does."""
        with contextlib.suppress(RejectedError, ExhaustedError, NoValueError):
            plain = self._plain(gap, {})
            with precision(), budget(_TIE_WORK):
                known = context(())
                normal = known.normal(Algebra()(plain))
                return 0 if normal is terms.ZERO else known.sign(normal, strict=True) or None
        return None

    def _plain(self, node: Node, done: dict[Node, Node]) -> Node:
        """The same number in the checker's functions, with every part shown to be defined."""

        def plain(part: Node, args: list[Node]) -> Node:
            if isinstance(value := self(part), fmpq):
                return number(value)
            # Algebra would cancel a routine against itself, though it may diverge.
            if infinite_sign(value) or (part.op == "routine" and not is_bounded(value)):
                raise UnknownError
            if part in self._point or part.op == "if":
                return self._plain(self._point.get(part) or self._branch(part), done)
            rebuilt = args[0] if part.op == "provided" else make(part.op, *args, value=part.value)
            if part.op in FUNCTIONS and (spelled := definition(rebuilt)) is not None:
                return self._plain(spelled, done)
            return rebuilt

        return fold(node, plain, done, _eager)

    def _value(self, node: Node, args: list[Number]) -> Number:
        match node.op:
            case "number":
                return node.value
            case "rounded":
                return Range(*map(arb, doubt(node)))
            case "infinity":
                return infinite(node.value)
            case "real" | "integer":
                return self(self._point[node])
            case "provided":
                return args[0]
            case "if":
                return self(self._branch(node))
            case "routine":
                return node.value.enclose(args, self._seed)
            case "pi":
                return image(cast(Term, node), [])
        if node.op in BINDERS:
            raise UnknownError(f"a {node.op} cannot be computed here")
        return self._of_function(node, args)

    def _branch(self, node: Node) -> Node:
        test, above, below = node.args
        if (fails := self.holds(make("le", test, 0))) is None:
            raise UnknownError("the point lies on the edge of a condition")
        return below if fails else above

    def _of_function(self, node: Node, args: list[Number]) -> Number:
        row = FUNCTIONS[node.op]
        if row.domain and (needs := row.domain(*given(node, node.args))):
            if (inside := self.holds(needs)) is None:
                raise UnknownError("a value is too near the edge of a function's domain")
            if not inside:
                raise UndefinedError(needs)
        if row.fractions and all(_is_short(each) for each in args):
            value = row.fractions(*given(node, args))
            if value is not None:
                return value
        spans = [span(each) for each in args]
        if row.ranges:
            return _as_fraction(row.ranges(*given(node, spans)))
        if node.op == "power" and isinstance(args[1], fmpq):
            return self(node.args[0] ** args[1])
        if node.op not in (*CHECKED, "add", "mul"):
            return self(cast(Node, definition(node)))
        if _is_indeterminate(node.op, spans):
            raise UnsettledError("an infinite value leaves a side undetermined")
        if way := _infinite_image(node, spans):
            return infinite(way)
        if node.op == "pow" and max(abs(node.value.p), node.value.q) > 10**6:
            return self(FUNCTIONS["power"].definition(*node.args, number(node.value)))  # type: ignore[misc]
        if node.op == "floor" and (whole := spans[0].ball().unique_fmpz()) is not None:
            sign = self.sign(node.args[0], number(whole))
            if sign is not None:
                return fmpq(whole - (sign < 0))
        found = image(cast(Term, node), spans)
        # At ±∞ a function reaches its limit, as 1/∞ is 0, which an open end would leave out.
        return _as_fraction(found if all(map(is_bounded, spans)) else Range(found.low, found.high))


def _eager(node: Node) -> Sequence[Node]:
    return () if node.op in BINDERS else node.args[: 1 if node.op == "if" else None]


def _is_indeterminate(op: str, args: Sequence[Range]) -> bool:
    """As ∞ − ∞, 0·∞ and sin ∞ are, although intervals would give each a range."""
    signs = set(map(infinite_sign, args)) - {0}
    has_zero = op == "mul" and not all(each.sign(True) for each in args)
    return bool(signs) and (op in ("sin", "cos") or has_zero or (op == "add" and len(signs) == 2))


def _infinite_image(node: Node, args: Sequence[Range]) -> int:
    """1 or −1 if an infinite argument makes one of the checker's functions ±∞, and otherwise 0."""
    signs = [infinite_sign(each) for each in args]
    if not any(signs):
        return 0
    match node.op:
        case "add" | "mul":
            return infinite_sign(functools.reduce(getattr(operator, node.op), args))
        case "max" | "floor":
            return max(signs)
        case "abs":
            return 1
        case "exp" | "log":
            return max(signs[0], 0)
        case "pow" if node.value > 0:
            return signs[0] if node.value.p % 2 else 1
        case "psi" if node.value <= 0:
            return 1
    return 0


def _is_short(value: Number) -> bool:
    return isinstance(value, fmpq) and value.height_bits() <= _MOST_BITS


def _as_fraction(value: Range) -> Number:
    """Arb knows that log 1 is 0 and cos 0 is 1, and ties are quickly settled if that is kept."""
    whole = value.low.unique_fmpz() if value.low == value.high and abs(value.low) < 1e18 else None
    return value if whole is None else fmpq(whole)
