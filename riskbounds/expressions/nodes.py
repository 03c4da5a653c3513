"""A formula as it was written. Only exact arithmetic on numbers is done, so nothing cancels.

    number, rounded     the fraction `value`; a computed float, whose last digits are in doubt
    pi, infinity        π; ±∞ as `value` is ±1
    real, integer       a variable. `value` is its name, or for a bound one the name and a tag
    add, mul            a − b is a + (−1)·b, and a/b is a·b⁻¹
    pow, power          to the fraction `value`; to a second argument
    le, lt, eq, ne      conditions, as are true, and, or, not, implies
    if(test, a, b)      a where test > 0 and b elsewhere; the other branch may be undefined
    provided(a, …)      a, where the other arguments have values too
    shown(a, form)      a, which is printed as `form`
    routine             `value` computes it
    any_law(name), repeated(law, n), sample(point), function(name, laws), apply(function, points)
                        as in the checker. A name or a point is a variable

The binders take a body, its variable, and then their ends, or the law of their point. `functions`
has every other operation.
"""

import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from flint import fmpq

from riskbounds.expressions.walker import fold, parts

Operand: TypeAlias = "Node | int | fmpq"

MOST_BITS = 20_000
"""A power of a fraction that would be longer is left as a power."""
VARIABLES = ("real", "integer")
OVER_POINTS = ("mean", "probability", "least", "largest", "always")
BINDERS = ("sum", "product", "integral", "limit", "derivative", *OVER_POINTS)
RELATIONS = ("le", "lt", "eq", "ne")
CONDITIONS = (*RELATIONS, "true", "and", "or", "not", "implies", "always")
_NODES: "weakref.WeakValueDictionary[Any, Node]" = weakref.WeakValueDictionary()


class Node:
    """Made by `make` alone, so that equal nodes are one object."""

    __slots__ = ("__weakref__", "args", "op", "value", "variables")

    def __init__(self, op: str, args: tuple["Node", ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        free = [each.variables for each in args]
        if op in BINDERS:
            free[:2] = [free[0] - free[1]]
        self.variables: frozenset[Node] = frozenset([self] * (op in VARIABLES)).union(*free)

    def __reduce__(self) -> tuple[Any, ...]:
        return _interned, (self.op, self.args, self.value)

    def __add__(self, other: Operand) -> "Node":
        return add(self, other)

    def __radd__(self, other: Operand) -> "Node":
        return add(other, self)

    def __sub__(self, other: Operand) -> "Node":
        return add(self, -number(other))

    def __rsub__(self, other: Operand) -> "Node":
        return add(other, -self)

    def __neg__(self) -> "Node":
        return make("infinity", value=-self.value) if self.op == "infinity" else mul(-1, self)

    def __mul__(self, other: Operand) -> "Node":
        return mul(self, other)

    def __rmul__(self, other: Operand) -> "Node":
        return mul(other, self)

    def __truediv__(self, other: Operand) -> "Node":
        return mul(self, number(other) ** -1)

    def __rtruediv__(self, other: Operand) -> "Node":
        return mul(other, self**-1)

    def __pow__(self, exponent: Operand) -> "Node":
        return make("power", self, exponent)


def make(op: str, *operands: Operand, value: Any = None) -> Node:
    args = [number(each) for each in operands]
    if op in ("add", "mul"):
        return _joined(op, args)
    if op == "power" and args[1].op == "number":
        op, value, args = "pow", args[1].value, args[:1]
    if op == "pow" and value == 1:
        return args[0]
    if op == "pow" and args[0].op == "number" and value.q == 1:
        base = args[0].value
        if (base or value >= 0) and base.height_bits() * abs(value) <= MOST_BITS:
            return number(base ** int(value))
    if op == "if" and args[0].op == "number":
        return args[1 if args[0].value > 0 else 2]
    return _interned(op, tuple(args), value)


def _joined(op: str, args: list[Node]) -> Node:
    if all(each.op == "number" for each in args):
        values = [each.value for each in args]
        return number(sum(values) if op == "add" else math.prod(values))
    args = [each for each in args if each is not (ZERO if op == "add" else ONE)]
    # Python's sum() would otherwise nest as deep as it is long.
    if args[0].op == op:
        args[:1] = args[0].args
    return args[0] if len(args) == 1 else _interned(op, tuple(args), None)


def _interned(op: str, args: tuple[Node, ...], value: Any) -> Node:
    identity = op, args, (value.p, value.q) if isinstance(value, fmpq) else value
    if (node := _NODES.get(identity)) is None:
        node = _NODES[identity] = Node(op, args, value)
    return node


def number(value: Operand) -> Node:
    return value if isinstance(value, Node) else _interned("number", (), fmpq(value))


def add(*operands: Operand) -> Node:
    return make("add", *operands)


def mul(*operands: Operand) -> Node:
    return make("mul", *operands)


ZERO, ONE, HALF = number(0), number(1), number(fmpq(1, 2))
PI, INFINITY, TRUE = make("pi"), make("infinity", value=1), make("true")
FALSE = make("not", TRUE)
UNDEFINED = ZERO**-1


def variable(name: str, *, whole: bool = False, tag: object = None) -> Node:
    """Variables of one name differ if their tags do."""
    return make(VARIABLES[whole], value=name if tag is None else (name, tag))


def name_of(x: Node) -> str:
    return str(x.value if isinstance(x.value, str) else x.value[0])


def fresh(name: str, *nodes: Node, whole: bool = False) -> Node:
    """A variable that is free in none of the nodes."""
    taken = {x.value for node in nodes for x in node.variables}
    tag = next(i for i in range(len(taken) + 1) if (name, i) not in taken)
    return variable(name, whole=whole, tag=tag)


def by_sign(u: Node, below: Operand, at_zero: Operand, above: Operand) -> Node:
    return make("if", u, above, make("if", -u, below, at_zero))


def shown(node: Node, form: Node) -> Node:
    return node if node.op == "number" else make("shown", node, form)


def is_whole(node: Node) -> bool:
    """Whether its form shows that every value is an integer."""

    def within(part: Node) -> Sequence[Node]:
        return part.args if part.op in ("add", "mul", "max", "abs", "pow") else ()

    def keeps_whole(part: Node) -> bool:
        if part.op in ("number", "pow"):
            return bool(part.value.q == 1 and (part.op == "number" or part.value >= 0))
        return part.op in ("integer", "floor") or bool(within(part))

    return all(map(keeps_whole, parts(node, within=within)))


def substitute(node: Node, changes: Mapping[Node, Node]) -> Node:
    """With all the changes made at once. No variable is captured, and no bound one replaced."""
    lost = frozenset[Node]().union(*(old.variables for old in changes))

    def within(part: Node) -> Sequence[Node]:
        return () if part.variables.isdisjoint(lost) else part.args[2 * (part.op in BINDERS) :]

    def changed(part: Node, args: list[Node]) -> Node:
        if not args:
            return part
        if part.op in BINDERS:
            args = [*_under_binder(part.args[0], part.args[1], changes), *args]
        return make(part.op, *args, value=part.value)

    return fold(node, changed, dict(changes), within)


def _under_binder(body: Node, bound: Node, changes: Mapping[Node, Node]) -> tuple[Node, Node]:
    inside = body.variables - bound.variables
    kept = {old: new for old, new in changes.items() if old.variables <= inside}
    renamed: dict[Node, Node] = {}
    for x in bound.variables:
        if any(x in new.variables for new in kept.values()):
            others = body, bound, *kept.values(), *renamed.values()
            renamed[x] = fresh(name_of(x), *others, whole=x.op == "integer")
    return substitute(body, kept | renamed), substitute(bound, renamed)
