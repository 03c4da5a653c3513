"""An integrand as a function on complex balls, which is what Arb's integrator takes."""

import functools
import math
from collections.abc import Callable

from flint import acb, arb

from riskbounds.checker.rules.numerics import on_balls
from riskbounds.checker.terms import Term
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.ranges import without_cancellation
from riskbounds.expressions.walker import Program

_NAN = acb(arb(math.nan, math.inf), arb(math.nan, math.inf))
"""Arb reads the radius alone as the error, so that must be infinite too."""


def on_complex_balls(term: Term, x: Term, parameters: Box) -> Callable[[acb, bool], acb]:
    """Asked to be analytic on a ball, it gives NaN unless it is. Otherwise, unless it is real."""

    @functools.cache
    def constant(part: Term) -> acb:
        values = parameters.enclose(part)
        return acb(values.ball()) if values else _NAN

    def rule(analytic: bool, part: Term) -> Callable[..., acb]:
        if x not in part.variables:
            return functools.partial(constant, part)
        return functools.partial(_branch if part.op == "if" else _value, part, analytic)

    def within(part: Term) -> tuple[Term, ...]:
        if x not in part.variables:
            return ()
        return (
            (stable,) if part.op == "add" and (stable := without_cancellation(part)) else part.args
        )

    programs = [Program([term], [x], functools.partial(rule, way), within) for way in (False, True)]
    return lambda ball, analytic: programs[analytic](ball)[0]


def _branch(term: Term, analytic: bool, test: acb, above: acb, below: acb) -> acb:
    if not test.is_finite():
        return _NAN
    if test.real > 0 or test.real <= 0:
        return above if test.real > 0 else below
    return above.union(below) if not analytic and (above + below).is_finite() else _NAN


def _value(term: Term, analytic: bool, *args: acb) -> acb:
    if not all(map(acb.is_finite, args)):
        return _NAN
    u = args[0]
    match term.op:
        case "floor":
            value = u.real_floor(analytic)
        case "atan":
            value = u.atan() if abs(u.imag) < 1 or abs(u.real) > 0 else _NAN
        case "psi" if not u.real > 0:
            value = _NAN
        case "psi":
            value = u.lgamma() if term.value < 0 else u.polygamma(term.value)
        case _:
            value = on_balls(term, list(args), analytic)
    # On a branch cut there is no real value.
    is_cut = term.op in ("log", "pow") and not (analytic or value.imag.is_zero())
    return value if value.is_finite() and not is_cut else _NAN
