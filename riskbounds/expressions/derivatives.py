"""Derivatives, which have a value only where the function has one and has no kink or jump.

At the edge of the set on which a function is defined, its derivative is the one-sided one.
"""

import functools
from collections.abc import Sequence

from riskbounds.checker import calculus, terms
from riskbounds.core.errors import InputError
from riskbounds.expressions.functions import FUNCTIONS, floor, given, log
from riskbounds.expressions.nodes import (
    BINDERS,
    ONE,
    ZERO,
    Node,
    add,
    by_sign,
    make,
    mul,
    substitute,
    variable,
)
from riskbounds.expressions.routines import Termwise
from riskbounds.expressions.translation import CHECKED, from_checker
from riskbounds.expressions.walker import fold, parts

JUMPS = ("if", "floor")
KINKS = ("abs", "max")
_TOTAL = {*KINKS, "add", "mul", "provided", "exp", "floor", "sin", "cos", "atan", "erfc", "eig"}
_TOTAL |= {"expm1", "sinh", "tanh", "asinh", "erf"}


def derivative(node: Node, x: Node) -> Node:
    """Of a node in primitive functions."""

    def within(part: Node) -> Sequence[Node]:
        if x not in part.variables or part.op in BINDERS:
            return ()
        return (
            part.args[1:] if part.op == "if" else part.args[: 1 if part.op == "provided" else None]
        )

    return provided(fold(node, functools.partial(_slope, x), {x: ONE}, within), node)


def provided(value: Node, *needs: Node) -> Node:
    """The value, where the needs have values too. Only their parts that may lack one are kept."""
    value, *earlier = value.args if value.op == "provided" else [value]
    known = set(parts(value, within=_needed)) if earlier or needs else set()
    found = parts(*earlier, *needs, within=lambda p: p.args if is_total(p) else (), known=known)
    risks = {_risk(part): part for part in found if not is_total(part)}
    taken = set(map(_risk, known))
    kept = [part for risk, part in risks.items() if risk not in taken]
    return make("provided", value, *kept) if kept else value


def _risk(node: Node) -> object:
    """Nodes with the same risk have a value at the same points."""
    return (node.value.domain, node.args) if node.op == "routine" else node


def is_total(node: Node) -> bool:
    """Whether it has a value wherever its arguments do."""
    if node.op == "pow":
        return bool(node.value.q == 1 and node.value >= 0)
    return node.op in _TOTAL or not node.args


def _needed(node: Node) -> Sequence[Node]:
    return () if node.op in BINDERS else node.args[: 1 if node.op == "if" else None]


def _slope(x: Node, node: Node, slopes: list[Node]) -> Node:
    if x not in node.variables:
        return ZERO
    args = node.args
    match node.op:
        case "provided":
            return slopes[0]
        case "add":
            return add(*slopes)
        case "mul":
            moving = (i for i, slope in enumerate(slopes) if slope is not ZERO)
            return add(*(mul(*args[:i], slopes[i], *args[i + 1 :]) for i in moving))
        case "if":
            return _of_branches(x, *args, *slopes)
        case "abs":
            return _at_kink(args[0], slopes[0], -slopes[0])
        case "max":
            slope = slopes[0]
            for i in range(1, len(args)):
                gap = (make("max", *args[:i]) if i > 1 else args[0]) - args[i]
                pair = slope, slopes[i]
                slope = _at_kink(gap, *pair) if x in gap.variables else ZERO
            return slope
        case "floor":
            return provided(ZERO, (args[0] - floor(args[0])) ** -1, slopes[0])
        case "pow" if args[0].op == "pow" and args[0].value.q > 1:
            # ‖w‖² has a slope at 0, where the root inside it has none.
            return derivative(args[0].args[0] ** (node.value * args[0].value), x)
        case "pow" if node.value > 1 and args[0].op in KINKS and _is_lipschitz(args[0]):
            return make("if", make("abs", args[0]), _by_table(x, node, slopes), 0)
        case "power":
            return _of_power(*args, *slopes)
        case "sum" | "product" | "integral":
            return _under_the_sign(x, node)
        case "mean" if x not in args[2].variables:
            return make("mean", derivative(args[0], x), *args[1:])
        case "routine" if isinstance(node.value, Termwise):
            return make("routine", *slopes, value=node.value)
    return _by_table(x, node, slopes)


def _by_table(x: Node, node: Node, slopes: list[Node]) -> Node:
    row = FUNCTIONS.get(node.op)
    if node.op in CHECKED and node.op != "eig":
        generic = terms.make(node.op, terms.make("real", value="u"), value=node.value)
        outer = substitute(from_checker(calculus.slope(generic)), {variable("u"): node.args[0]})
    elif row and row.slope:
        outer = row.slope(*node.args)
    elif row and row.definition:
        return derivative(row.definition(*given(node, node.args)), x)
    else:
        name = {"eig": "an eigenvalue", "limit": "a limit"}.get(node.op, node.op)
        raise InputError(f"There is no way to differentiate {getattr(node.value, 'name', name)}.")
    return ZERO if slopes[0] is ZERO else outer * slopes[0]


def _at_kink(test: Node, above: Node, below: Node, jump: Node = ZERO) -> Node:
    """Where two branches meet there is a slope if they agree in value and in slope."""
    apart = add(*(make("abs", gap) for gap in (jump, above - below) if gap is not ZERO))
    return by_sign(test, below, make("if", apart, test**-1, above), above)


def _of_branches(x: Node, *args: Node) -> Node:
    test, first, second, above, below = args
    if x not in test.variables:
        return make("if", test, above, below)
    rough = (part for part in parts(test, within=_needed) if part.op == "if" or may_jump(part, x))
    steady = [derivative(part, x) for part in rough]
    # A test that jumps may change sign without passing 0.
    return provided(_at_kink(test, above, below, first - second), *steady)


def _is_lipschitz(node: Node) -> bool:
    return all(is_total(part) and part.op not in JUMPS for part in parts(node))


def may_jump(node: Node, x: Node) -> bool:
    """0**x jumps at 0, and binomial(−1, x) has a value at whole numbers alone."""
    if node.op in ("power", "binomial"):
        return x in node.args[1].variables
    deciding = node.args[0] if node.op == "if" else node
    return node.op in (*JUMPS, *BINDERS, "routine") and x in deciding.variables


def _of_power(base: Node, exponent: Node, of_base: Node, of_exponent: Node) -> Node:
    found = []
    if of_base is not ZERO:
        outer = make("if", make("abs", exponent), exponent * base ** (exponent - 1), 0)
        found.append(outer * of_base)
    if of_exponent is not ZERO:
        found.append(base**exponent * log(base) * of_exponent)
    return add(*found)


def _under_the_sign(x: Node, node: Node) -> Node:
    """By Leibniz's rule, which is marked as a guess where its conditions are not plain to see."""
    body, t, *ends = node.args
    moves = x in body.variables - {t}
    inner = derivative(body, x) if moves else ZERO
    rates = [derivative(end, x) for end in ends]
    is_sure = not moves or all(end.op != "infinity" for end in ends)
    if node.op == "integral":
        inside = [part for part in parts(body) if part.variables & {x, t}]
        if moves and any(part.op in JUMPS and x in part.args[0].variables for part in inside):
            raise InputError(
                "An integrand with a jump that moves cannot be differentiated inside the integral: "
                "split the integral at the jump."
            )
        is_sure &= not any(may_jump(part, t) for part in inside)
        is_sure &= not moves or all(is_total(part) and part.op not in KINKS for part in inside)
        low, high = (
            ZERO if rate is ZERO else substitute(body, {t: end}) * rate
            for end, rate in zip(ends, rates, strict=True)
        )
        slope = high - low + (make("integral", inner, t, *ends) if moves else ZERO)
    elif node.op == "sum":
        slope = provided(make("sum", inner, t, *ends), *rates)
    else:
        slope = provided(node * make("sum", inner / body, t, *ends), *rates)
    return slope if is_sure else make("routine", slope, value=Termwise())
