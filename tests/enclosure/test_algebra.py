from functools import partial

import mpmath as mp
import pytest
from flint import fmpq

from riskbounds.checker.terms import INFINITY, MINUS_INFINITY, ZERO, make
from riskbounds.core.balls import precision
from riskbounds.enclosure.algebra import UndecidedError, sign_on, zero_between
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.curvature.reading import read, term_of
from riskbounds.enclosure.tidying import tidy
from riskbounds.expressions.ranges import UnknownError

x, t, u = (make("real", value=name) for name in "xtu")
BOX = Box({t: (fmpq(1, 10), fmpq(9, 10)), u: (0, INFINITY)})


def term(text):
    return term_of("loss", read("loss", text))


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("t - 1/10", 1),
        ("u*t - u", -1),
        ("(10*t - 1)**2/(t - 1)", -1),
        ("sqrt(u)", 1),
        ("exp(t) - 1 - t", 1),
        ("(t - 1/10)*(9/10 - t) + u*t*(1 - t)", 1),
        ("(t + u)**2 - t**2 - u*(2*t + u)", 0),
        ("log(4*t) - 2*log(2) - log(t)", 0),
    ],
)
def test_signs_that_reach_zero_at_a_wall_are_exact(text, sign):
    assert sign_on(BOX, term(text)) == sign


@pytest.mark.parametrize("text", ["t - u", "max(0, 2*t - 1)", "t - 0.101", "(3*t - 1)**2"])
def test_a_sign_that_fails_inside_is_undecided(text):
    with pytest.raises(UndecidedError):
        sign_on(BOX, term(text))


@pytest.mark.parametrize(
    ("text", "zero"),
    [
        ("x**2 - t", "sqrt(t)"),
        ("log(1 + exp(x)) - 3", "log(exp(3) - 1)"),
        ("x**3 - 8", "2"),
        ("x**2 - x - 1", "(1 + sqrt(5))/2"),
        ("x + t", None),
    ],
)
def test_positive_zeros(text, zero):
    found = zero_between(term(text), x, ZERO, INFINITY, partial(sign_on, BOX))
    assert found is None if zero is None else sign_on(BOX, found - term(zero)) == 0


def test_zeros_that_cannot_be_found_are_not_called_absent():
    with pytest.raises(UnknownError):
        zero_between(term("exp(x) - 3*x"), x, MINUS_INFINITY, INFINITY, partial(sign_on, BOX))


@pytest.mark.parametrize(
    "text",
    [
        "(x**2)**0.5*x + (x**4)**0.25",
        "((-x)**3)**0.5/x",
        "(x**2)**1.5*abs(-2*x)**2",
        "exp(2*log(x**2) - x)*exp(x)/x",
        "(4*x**2*exp(x))**0.5 - sqrt(2)*sqrt(2)",
        "3*(2 - erfc(x)) + log(exp(x))*x**0",
        "(-x*exp(x))**-3*sqrt(-x)*sqrt(-x)",
    ],
)
def test_tidying_keeps_the_value(text):
    functions = {name: getattr(mp, name) for name in ("exp", "log", "sqrt", "erfc")}
    with precision():
        found = Box({x: (-1.5, -1.5)}).enclose(tidy(term(text)))
    assert float(found.low) == pytest.approx(eval(text, functions | {"x": mp.mpf(-1.5)}), rel=1e-13)
