"""What a written formula means: one in primitive functions, with the same domain and value.

It is worked out last, after every substitution, so nothing that is known of a variable is ever
used for another.
"""

import functools
from collections.abc import Iterator, Sequence

from riskbounds.core.errors import InputError
from riskbounds.expressions.derivatives import derivative, may_jump, provided
from riskbounds.expressions.functions import FUNCTIONS, floor, given
from riskbounds.expressions.nodes import (
    BINDERS,
    INFINITY,
    ONE,
    RELATIONS,
    UNDEFINED,
    ZERO,
    Node,
    fresh,
    is_whole,
    make,
    name_of,
    number,
    substitute,
)
from riskbounds.expressions.routines import PointMass
from riskbounds.expressions.walker import fold, parts

_MOST_WRITTEN_OUT = 64
_OPPOSITES = {"le": "lt", "lt": "le", "eq": "ne", "ne": "eq"}


def meaning(node: Node, known: dict[Node, Node] | None = None) -> Node:
    """Each binder's variable is then real or integer, as the binder needs."""
    known = {} if known is None else known
    return fold(node, functools.partial(_spelled_out, known), known, _within)


def chosen(condition: Node, yes: Node, no: Node) -> Node:
    """One value where a condition holds, and another elsewhere. `and` and `or` stop early."""
    args = condition.args
    match condition.op:
        case "true":
            return yes
        case "not":
            return chosen(args[0], no, yes)
        case "and":
            return functools.reduce(lambda rest, c: chosen(c, rest, no), reversed(args), yes)
        case "or":
            return functools.reduce(lambda rest, c: chosen(c, yes, rest), reversed(args), no)
        case "implies":
            return chosen(args[0], chosen(args[1], yes, no), yes)
        case "lt":
            return make("if", args[1] - args[0], yes, no)
        case "le":
            return make("if", args[0] - args[1], no, yes)
    gap = args[0] - args[1]
    size = number(abs(gap.value)) if gap.op == "number" else make("abs", gap)
    return make("if", size, *((yes, no) if condition.op == "ne" else (no, yes)))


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


def _within(node: Node) -> Sequence[Node]:
    return node.args[:1] if node.op == "shown" else node.args[2 * (node.op in BINDERS) :]


def _spelled_out(known: dict[Node, Node], node: Node, args: list[Node]) -> Node:
    row = FUNCTIONS.get(node.op)
    if row and row.definition and not row.floats:
        # A definition may pass an argument over, as that of xlogy(0, y) does.
        return provided(row.definition(*given(node, args)), *args[1:])
    match node.op:
        case "provided":
            return provided(*args)
        case "shown":
            return args[0]
        case "piecewise":
            value = UNDEFINED
            for branch, condition in reversed(list(zip(args[::2], args[1::2], strict=True))):
                value = chosen(condition, branch, value)
            return value
        case "indicator":
            return chosen(args[0], ONE, ZERO)
        case "routine":
            return make("routine", *args, value=node.value.for_arguments(*args))
        case "sum" | "product":
            return _total(known, node, *args)
        case "limit" if (series := _as_series(node)) is not None:
            return meaning(series, known)
        case "integral" | "limit":
            found = make(node.op, *_opened(known, node, args), *args, value=node.value)
            return PointMass().of(found) if _may_hold_mass(known, node) else found
        case "mean" | "least":
            return make(node.op, meaning(node.args[0], known), node.args[1], *args)
        case "probability":
            return make(
                "mean", chosen(meaning(node.args[0], known), ONE, ZERO), node.args[1], *args
            )
        case "always":
            return _at_every_point(meaning(node.args[0], known), node.args[1], *args)
        case "derivative":
            body, x = _opened(known, node, args)
            for _ in range(node.value):
                body = derivative(body, x)
            return provided(substitute(body, {x: args[0]}), args[0])
    return make(node.op, *args, value=node.value)


def _at_every_point(condition: Node, x: Node, law: Node) -> Node:
    """On a finite law, a ≤ b at every point if the least value of b − a is at least 0."""
    found = []
    for relation in relations(condition):
        a, b = relation.args
        gaps = [b - a, *[a - b] * (relation.op == "eq")]
        op = "lt" if relation.op == "lt" else "le"
        found += [make(op, 0, make("least", gap, x, law)) for gap in gaps]
    return make("and", *found)


def _opened(
    known: dict[Node, Node], binder: Node, ends: list[Node], whole: bool = False
) -> tuple[Node, Node]:
    body, bound = binder.args[:2]
    x = fresh(name_of(bound), binder, *ends, whole=whole)
    return meaning(substitute(body, {bound: x}), known), x


def _may_hold_mass(known: dict[Node, Node], binder: Node) -> bool:
    """Whether it integrates the derivative of something that may jump."""
    for part in parts(binder.args[0]) if binder.op == "integral" else ():
        if part.op == "derivative" and not part.variables <= binder.variables:
            body, x = _opened(known, part, [])
            for _ in range(part.value):
                if any(may_jump(each, x) for each in parts(body)):
                    return True
                body = derivative(body, x)
    return False


def _total(known: dict[Node, Node], node: Node, low: Node, high: Node) -> Node:
    """A sum or a product: its terms, if they are few. An empty one is 0, or 1."""
    if not (is_whole(low) or low is -INFINITY) or high is -INFINITY:
        raise InputError("A sum or a product must start at an integer: use ceiling.")
    if low.op == high.op == "number" and high.value - low.value < _MOST_WRITTEN_OUT:
        body, k = node.args[:2]
        indices = range(int(low.value), int(high.value.floor()) + 1)
        terms = (meaning(substitute(body, {k: number(i)}), known) for i in indices)
        return make("add" if node.op == "sum" else "mul", *terms)
    high = high if is_whole(high) or high is INFINITY else floor(high)
    return make(node.op, *_opened(known, node, [low, high], whole=True), low, high)


def _as_series(limit: Node) -> Node | None:
    """The limit of partial sums, products or integrals, as an endless one."""
    body, x, point = limit.args
    if point is INFINITY and body.op in ("sum", "product", "integral") and body.args[3] is x:
        endless = make(body.op, *body.args[:3], INFINITY)
        return None if x in endless.variables else endless
    return None
