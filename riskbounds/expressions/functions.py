"""The table of functions. A row says all that is known of one.

A function is primitive if it has a rule for floats, and otherwise stands for its definition. The
checker's own functions take their ranges and slopes from the checker.
"""

import functools
import importlib
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpz

from riskbounds.checker.ranges import Range
from riskbounds.core.errors import InputError
from riskbounds.expressions import spectra
from riskbounds.expressions.nodes import (
    HALF,
    ONE,
    PI,
    ZERO,
    Node,
    by_sign,
    fresh,
    is_whole,
    make,
    mul,
    number,
)
from riskbounds.expressions.ranges import Number, on_balls

_Formula: TypeAlias = Callable[..., Node]

_LARGEST_FACTORIAL = 2000


@dataclass(frozen=True)
class FunctionRow:
    """Each rule takes the node's `value`, if it has one, and then its arguments."""

    definition: _Formula | None = None
    """In other functions. That of a primitive one may be undefined where the function is not."""
    floats: Callable[..., Any] | None = None
    fractions: Callable[..., Number | None] | None = None
    """Its value at fractions, or None to leave that to `ranges`."""
    ranges: Callable[..., Range] | None = None
    domain: Callable[..., Node | None] | None = None
    """The condition on which it has a value, unless its definition says."""
    slope: _Formula | None = None
    arity: Sequence[int] = (1,)
    """How many arguments a user gives it. Without any, it is not for users."""
    text: str = ""
    latex: str = ""
    """A command, or a template for `str.format`."""


def given(node: Node, args: Sequence[Any]) -> Sequence[Any]:
    """What a row's rules take."""
    return args if node.value is None else [node.value, *args]


def call(name: str, *args: Node) -> Node:
    """The function that a user names."""
    if len(args) not in (arity := FUNCTIONS[name].arity):
        counts = " or ".join(map(str, arity)) if len(arity) < 3 else "one or more"
        raise InputError(f"{name} takes {counts} argument{'s' * (counts != '1')}, got {len(args)}.")
    return make("log_base" if name == "log" and len(args) == 2 else name, *args)


def _applying(name: str) -> _Formula:
    return functools.partial(make, name)


exp, log, sin, cos, floor, gamma = map(_applying, ["exp", "log", "sin", "cos", "floor", "gamma"])
_atan, _erfc = _applying("atan"), _applying("erfc")


def log_gamma(u: Node) -> Node:
    return make("psi", u, value=-1)


EULER = -make("psi", ONE, value=0)


def _scipy(name: str) -> Callable[..., Any]:
    # `bound` reads this table, and starts without SciPy.
    return lambda *args: getattr(importlib.import_module("scipy.special"), name)(*args)


def _folded(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *args: functools.reduce(function, args)


def _only(inside: Any, values: Any) -> Any:
    """An infinity at a pole could vanish again, as in 1/(1/x), where a NaN stays."""
    return np.where(inside, values, np.nan)


def _positive(u: Node) -> Node:
    return make("lt", 0, u)


def _root_domain(exponent: fmpq, u: Node) -> Node | None:
    if exponent.q > 1:
        return make("lt" if exponent < 0 else "le", 0, u)
    return make("ne", u, 0) if exponent < 0 else None


def _float_power(base: Any, exponent: Any) -> Any:
    return _only(((base != 0) | (exponent >= 0)) & ~np.isnan(base + exponent), base**exponent)


def _float_pow(exponent: fmpq, u: Any) -> Any:
    power = u ** float(exponent)
    return power if exponent > 0 else _only(u != 0 if exponent else ~np.isnan(u), power)


def _exact_root(exponent: fmpq, u: fmpq) -> fmpq | None:
    if u.height_bits() * abs(exponent) > 20_000 or exponent.q > 1000:
        return None
    degree = int(exponent.q)
    root = u if degree == 1 else fmpq(u.p.root(degree), u.q.root(degree))
    return root ** int(exponent.p) if root**degree == u else None


def _power(base: Node, exponent: Node) -> Node:
    if_negative = cos(PI * exponent) * exp(exponent * log(-base))
    if not is_whole(exponent):
        if_negative = make("if", exponent - floor(exponent), log(base), if_negative)
    if_zero = by_sign(exponent, base**-1, ONE, ZERO)
    return by_sign(base, if_negative, if_zero, exp(exponent * log(base)))


def _snapped(x: Any) -> Any:
    """What is an integer but for rounding, as log 8/log 2 is, counts as that integer."""
    return np.where(abs(x - np.round(x)) < 1e-14 * abs(x), np.round(x), x)


def _float_psi(order: int, u: Any) -> Any:
    return _only(u > 0, _scipy("gammaln")(u) if order < 0 else _scipy("polygamma")(order, u))


def _polygamma(order: Node, u: Node) -> Node:
    if order.op != "number" or order.value not in range(12):
        raise InputError("The order of polygamma must be a whole number from 0 to 11.")
    return make("psi", u, value=int(order.value))


def _exact_gamma(u: fmpq) -> fmpq | None:
    return fmpq(fmpz.fac_ui(int(u) - 1)) if u.q == 1 and u <= _LARGEST_FACTORIAL else None


def _float_beta(a: Any, b: Any) -> Any:
    off_poles = [(u > 0) | (u != np.floor(u)) for u in (a, b, a + b)]
    return _only(functools.reduce(operator.and_, off_poles), _scipy("beta")(a, b))


def _binomial(n: Node, k: Node) -> Node:
    if k.op == "number" and k.value in range(1, 33):
        return mul(*((n - i) / (i + 1) for i in range(int(k.value))))
    return exp(log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1))


def _float_binomial(n: Any, k: Any) -> Any:
    binomial, whole = _scipy("binom"), k == np.round(k)
    value = np.where(whole & (n < 0), (-1.0) ** k * binomial(k - n - 1, k), binomial(n, k))
    return np.where(whole & (k < 0), 0 * n, value)


def _exact_binomial(n: fmpq, k: fmpq) -> fmpq | None:
    if k.q != 1:
        return None
    if k < 0 or (n.q == 1 and 0 <= n < k):
        return fmpq(0)
    if k > _LARGEST_FACTORIAL:
        return None
    return math.prod(((n - i) / (i + 1) for i in range(int(k))), start=fmpq(1))


def _no_pole(u: Node) -> Node:
    """Of Γ."""
    return make("or", _positive(u), make("ne", u, floor(u)))


def _harmonic(n: Node, order: Node = ONE) -> Node:
    if order is ONE:
        return make("harmonic_number", n)
    return (
        _partial_zeta(n, order) if is_whole(n) else make("zeta", order) - make("zeta", order, n + 1)
    )


def _partial_zeta(n: Node, order: Node) -> Node:
    k = fresh("k", n, order, whole=True)
    return make("if", n + 1, make("sum", k**-order, k, 1, n), log(n + 1))


def _asin(u: Node) -> Node:
    return 2 * _atan(u / (1 + (1 - u**2) ** HALF))


def _float_lambert(u: Any) -> Any:
    return _only(u >= -math.exp(-1), _scipy("lambertw")(u).real)


_SEVERAL = range(1, 10**6)
FUNCTIONS: dict[str, FunctionRow] = {
    # The checker's.
    "add": FunctionRow(None, _folded(operator.add), _folded(operator.add), arity=()),
    "mul": FunctionRow(None, _folded(operator.mul), _folded(operator.mul), arity=()),
    "pow": FunctionRow(None, _float_pow, _exact_root, domain=_root_domain, arity=()),
    "exp": FunctionRow(None, np.exp, latex=r"\exp"),
    "log": FunctionRow(
        None, lambda u: _only(u > 0, np.log(u)), domain=_positive, arity=(1, 2), latex=r"\log"
    ),
    "abs": FunctionRow(None, np.abs, abs, text="Abs", latex=r"\left|{0}\right|"),
    "max": FunctionRow(
        None, _folded(np.maximum), lambda *us: max(us), arity=_SEVERAL, text="Max", latex=r"\max"
    ),
    "floor": FunctionRow(
        floats=lambda u: np.floor(_snapped(u)),
        fractions=lambda u: fmpq(u.floor()),
        latex=r"\left\lfloor {0}\right\rfloor",
    ),
    "sin": FunctionRow(None, np.sin, latex=r"\sin"),
    "cos": FunctionRow(None, np.cos, latex=r"\cos"),
    "atan": FunctionRow(None, np.arctan, latex=r"\arctan"),
    "erfc": FunctionRow(None, _scipy("erfc")),
    "psi": FunctionRow(None, _float_psi, domain=lambda _, u: _positive(u), arity=()),
    "eig": FunctionRow(
        floats=lambda rank, *entries: spectra.in_floats(*entries)[0][..., rank],
        fractions=spectra.of_fractions,
        ranges=spectra.of_ranges,
        arity=(),
    ),
    # Powers and logarithms.
    "power": FunctionRow(_power, _float_power, arity=()),
    "sqrt": FunctionRow(lambda u: u**HALF, latex=r"\sqrt{{{0}}}"),
    "cbrt": FunctionRow(lambda u: u ** fmpq(1, 3), latex=r"\sqrt[3]{{{0}}}"),
    "expm1": FunctionRow(lambda u: exp(u) - 1, np.expm1),
    "log1p": FunctionRow(lambda u: log(1 + u), lambda u: _only(u > -1, np.log1p(u))),
    "log2": FunctionRow(lambda u: log(u) / log(2), latex=r"\log_2"),
    "log10": FunctionRow(lambda u: log(u) / log(10), latex=r"\log_{10}"),
    "log_base": FunctionRow(
        lambda u, base: log(u) / log(base), arity=(), text="log", latex=r"\log_{{{1}}}({0})"
    ),
    "xlogy": FunctionRow(lambda x, y: make("if", make("abs", x), x * log(y), 0), arity=(2,)),
    "sigmoid": FunctionRow(lambda u: 1 / (1 + exp(-u))),
    "softplus": FunctionRow(lambda u: log(1 + exp(u))),
    # Circular and hyperbolic.
    "tan": FunctionRow(lambda u: sin(u) / cos(u), latex=r"\tan"),
    "cot": FunctionRow(lambda u: cos(u) / sin(u), latex=r"\cot"),
    "sec": FunctionRow(lambda u: 1 / cos(u), latex=r"\sec"),
    "csc": FunctionRow(lambda u: 1 / sin(u), latex=r"\csc"),
    "asin": FunctionRow(_asin, np.arcsin, slope=lambda u: (1 - u**2) ** -HALF, latex=r"\arcsin"),
    "acos": FunctionRow(lambda u: PI / 2 - make("asin", u), latex=r"\arccos"),
    "sinh": FunctionRow(lambda u: (exp(u) - exp(-u)) / 2, np.sinh, latex=r"\sinh"),
    "cosh": FunctionRow(lambda u: (exp(u) + exp(-u)) / 2, latex=r"\cosh"),
    "tanh": FunctionRow(lambda u: 1 - 2 / (exp(2 * u) + 1), np.tanh, latex=r"\tanh"),
    "coth": FunctionRow(lambda u: 1 + 2 / (exp(2 * u) - 1), latex=r"\coth"),
    "sech": FunctionRow(lambda u: 2 / (exp(u) + exp(-u))),
    "csch": FunctionRow(lambda u: 2 / (exp(u) - exp(-u))),
    "asinh": FunctionRow(
        lambda u: log(u + (u**2 + 1) ** HALF), np.arcsinh, slope=lambda u: (u**2 + 1) ** -HALF
    ),
    "acosh": FunctionRow(lambda u: log(u + (u**2 - 1) ** HALF)),
    "atanh": FunctionRow(lambda u: (log(1 + u) - log(1 - u)) / 2),
    # Kinks and jumps.
    "min": FunctionRow(
        lambda *us: -make("max", *(-u for u in us)), arity=_SEVERAL, text="Min", latex=r"\min"
    ),
    "sign": FunctionRow(lambda u: by_sign(u, -1, 0, 1)),
    "heaviside": FunctionRow(
        lambda u, at_zero=HALF: by_sign(u, 0, at_zero, 1), arity=(1, 2), text="Heaviside"
    ),
    "ceiling": FunctionRow(lambda u: -floor(-u), latex=r"\left\lceil {0}\right\rceil"),
    "frac": FunctionRow(lambda u: u - floor(u)),
    "mod": FunctionRow(lambda a, b: a - b * floor(a / b), arity=(2,), text="Mod"),
    # Special functions.
    "erf": FunctionRow(lambda u: 1 - _erfc(u), _scipy("erf")),
    "normcdf": FunctionRow(lambda u: _erfc(-u / number(2) ** HALF) / 2, latex=r"\Phi"),
    "erfinv": FunctionRow(
        floats=lambda u: _only(abs(u) < 1, _scipy("erfinv")(u)),
        ranges=lambda u: u.rising(arb.erfinv),
        domain=lambda u: make("lt", make("abs", u), 1),
        slope=lambda u: PI**HALF / 2 * exp(make("erfinv", u) ** 2),
    ),
    "gamma": FunctionRow(
        lambda u: exp(log_gamma(u)),
        lambda u: _only(u != 0, _scipy("gamma")(u)),
        _exact_gamma,
        on_balls(arb.gamma),
        _no_pole,
        latex=r"\Gamma",
    ),
    "loggamma": FunctionRow(log_gamma, latex=r"\log\Gamma"),
    "digamma": FunctionRow(lambda u: make("psi", u, value=0), latex=r"\psi"),
    "polygamma": FunctionRow(_polygamma, arity=(2,), latex=r"\psi^{{({0})}}({1})"),
    "beta": FunctionRow(
        lambda a, b: gamma(a) * gamma(b) / gamma(a + b), _float_beta, arity=(2,), latex="B"
    ),
    "factorial": FunctionRow(lambda n: gamma(n + 1), latex=r"\left({0}\right)!"),
    "binomial": FunctionRow(
        _binomial,
        _float_binomial,
        _exact_binomial,
        on_balls(lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()),
        lambda n, k: make("or", _no_pole(n + 1), make("eq", k, floor(k))),
        arity=(2,),
        latex=r"\binom{{{0}}}{{{1}}}",
    ),
    "harmonic": FunctionRow(_harmonic, arity=(1, 2), latex="H"),
    "harmonic_number": FunctionRow(
        lambda n: _partial_zeta(n, ONE) if is_whole(n) else make("psi", n + 1, value=0) + EULER,
        lambda n: _float_psi(0, n + 1) - _float_psi(0, 1.0),
        lambda n: fmpq.harmonic(int(n)) if n.q == 1 and n <= _LARGEST_FACTORIAL else None,
        lambda n: n.rising(lambda end: (end + 1).digamma() + arb.const_euler()),
        lambda n: make("lt", -1, n),
        lambda n: make("psi", n + 1, value=1),
        arity=(),
        text="harmonic",
    ),
    "zeta": FunctionRow(
        floats=lambda s, *shift: _only(s != 1, _scipy("zeta")(s, *shift)),
        ranges=on_balls(arb.zeta),
        domain=lambda s, *shift: make("and", make("ne", s, 1), *map(_positive, shift)),
        arity=(1, 2),
        latex=r"\zeta",
    ),
    "lambertw": FunctionRow(
        floats=_float_lambert,
        ranges=on_balls(arb.lambertw),
        domain=lambda u: make("le", -exp(-1), u),
        slope=lambda u: 1 / (u + exp(make("lambertw", u))),
        text="LambertW",
        latex="W",
    ),
}
