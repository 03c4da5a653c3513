"""Symbols of your own, and what binds them: sums, products, integrals, limits and derivatives."""

import re
import uuid
from collections.abc import Callable
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.validation import choice
from riskbounds.expressions.functions import exp
from riskbounds.expressions.nodes import HALF, INFINITY, PI, make, shown, substitute, variable
from riskbounds.expressions.terms import Scalar, Written, as_node, as_variable


def Symbol(name: str, **facts: bool) -> Scalar:
    """A variable to bind or to replace. Nothing is assumed of it, whatever `facts` declare."""
    return Scalar(variable(str(name), tag=tuple(sorted(facts.items()))))


def Dummy(name: str = "t", **facts: bool) -> Scalar:
    """A `Symbol` that differs from every other."""
    return Scalar(variable(str(name), tag=uuid.uuid4().int))


def symbols(names: str, **facts: bool) -> Any:
    """Several symbols, as in "j k" or "w:3", which gives w0, w1 and w2."""
    found = []
    for word in re.findall(r"[^\s,]+", names):
        stem, colon, count = word.partition(":")
        numbered = [f"{stem}{i}" for i in range(int(count))] if colon else [stem]
        found += [Symbol(name, **facts) for name in numbered]
    return found[0] if re.fullmatch(r"[^\s,:]+", names.strip()) else tuple(found)


def Lambda(variables: Any, body: Any) -> Callable[..., Any]:
    """The function that puts its arguments in the place of one variable, or of a tuple of them."""
    slots = variables if isinstance(variables, tuple) else (variables,)
    return lambda *values: _written(body).subs(zip(slots, values, strict=True), simultaneous=True)


def _written(value: Any) -> Any:
    return value if isinstance(value, Written) else Scalar(as_node(value))


def _bound(op: str, body: Any, limits: tuple[Any, ...]) -> Any:
    if not limits or any(type(each) not in (tuple, list) or len(each) != 3 for each in limits):
        raise InputError(f"A {op} needs a variable and both its ends, as in (t, 0, 1).")
    found = _written(body)
    for x, *ends in limits:
        args = as_variable(x), *map(as_node, ends)
        found = found.mapped(lambda node, args=args: make(op, node, *args))
    return found


def Sum(body: Any, *limits: tuple[Any, Any, Any]) -> Any:
    """The sum over (k, low, high), innermost first. It is 0 if it has no terms."""
    return _bound("sum", _as_number(body), limits)


def Product(body: Any, *limits: tuple[Any, Any, Any]) -> Any:
    """The product over (k, low, high), innermost first. It is 1 if it has no factors."""
    return _bound("product", Scalar(as_node(body)), limits)


def Integral(body: Any, *limits: tuple[Any, Any, Any]) -> Any:
    """The integral over (t, low, high), innermost first."""
    return _bound("integral", _as_number(body), limits)


def _as_number(body: Any) -> Any:
    return Scalar(body.node) if isinstance(body, Scalar) else body


def Limit(body: Any, x: Any, point: Any, dir: str = "+") -> Scalar:
    """The limit as x tends to a point: from above, from below ("-") or from both sides ("+-")."""
    side = choice("dir", dir, ("+", "-", "+-"))
    return Scalar(make("limit", as_node(body), as_variable(x), as_node(point), value=side))


summation, integrate, limit = Sum, Integral, Limit


def diff(term: Any, *variables: Any) -> Any:
    """The derivative, as `term.diff` gives it."""
    return _written(term).diff(*variables)


def simplify(term: Any) -> Any:
    """The term as it stands: a claim is judged as it was written."""
    return term


expand = simplify


def integral(function: Callable[[Scalar], Any], low: Any, high: Any) -> Any:
    """∫ function(t) dt, between limits that may be infinite."""
    t = Dummy(argument_name(function, "t"))
    return Integral(function(t), (t, low, high))


def normal_mean(function: Callable[[Scalar], Any], mean: Any = 0, variance: Any = 1) -> Scalar:
    """E function(X) for a Gaussian X."""
    x, z = Dummy(argument_name(function, "x")), Dummy("z").node
    body, centre, spread = as_node(function(x)), as_node(mean), as_node(variance)
    integrand = substitute(body, {x.node: centre + spread**HALF * z})
    density = exp(-(z**2) / 2) / (2 * PI) ** HALF
    value = make("integral", integrand * density, z, -INFINITY, INFINITY)
    if x.node not in body.variables:
        value = make("provided", value, centre, spread**HALF)
    return Scalar(shown(value, make("mean", body, x.node, make("normal", centre, spread))))


def argument_name(function: Callable[..., Any], default: str) -> str:
    """What the user calls the argument of a function."""
    code = getattr(function, "__code__", None)
    return str(code.co_varnames[0]) if code and code.co_argcount == 1 else default
