from functools import partial

import pytest
import sympy
from sympy import Rational, exp, log, oo, sqrt

from riskbounds.enclosure.algebra import UndecidedError, is_plainly_defined, sign_on, zero_between
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.derivatives import differentiated
from riskbounds.enclosure.intervals import UndefinedError

x, t, u = sympy.symbols("x t u", real=True)
BOX = Box({t: (Rational(1, 10), Rational(9, 10)), u: (0, oo)})


@pytest.mark.parametrize(
    ("expression", "sign"),
    [
        (t - Rational(1, 10), 1),
        (u * t - u, -1),
        ((10 * t - 1) ** 2 / (t - 1), -1),
        (sqrt(u), 1),
        (exp(t) - 1 - t, 1),
        ((t + u) ** 2 - t**2 - u * (2 * t + u), 0),
    ],
    ids=str,
)
def test_signs_that_reach_zero_at_a_wall_are_exact(expression, sign):
    assert sign_on(BOX, expression) == sign


@pytest.mark.parametrize("expression", [t - u, sympy.Max(0, 2 * t - 1), t - Rational(101, 1000)])
def test_a_sign_that_fails_on_an_open_set_is_undecided(expression):
    with pytest.raises(UndecidedError):
        sign_on(BOX, expression)


@pytest.mark.parametrize(
    ("expression", "zero"),
    [(x**2 - t, sqrt(t)), (log(1 + exp(x)) - 3, log(exp(3) - 1)), (x**3 - 8, 2), (x + t, None)],
    ids=str,
)
def test_positive_zeros(expression, zero):
    assert zero_between(expression, x, sympy.S.Zero, oo, partial(sign_on, BOX)) == zero


def test_what_is_defined_by_its_form():
    plane = Box({x: (-oo, oo), t: (0, 2)})
    assert is_plainly_defined(plane, log(exp(x) + exp(t * x)) + 1 / sqrt(exp(x)))
    for partial_loss in log(exp(x) - exp(t * x)), log(t * exp(x)), exp(1 / x), exp(log(x) ** 2):
        assert not is_plainly_defined(plane, partial_loss)


def test_zeros_that_cannot_be_found_are_not_called_absent():
    with pytest.raises(UndefinedError):
        zero_between(exp(x) - 3 * x, x, -oo, oo, partial(sign_on, BOX))


@pytest.mark.parametrize(
    "expression", [sympy.Piecewise((0, x < 0), (1, True)), sympy.floor(x), sympy.sign(x)], ids=str
)
def test_a_jump_has_no_slope_of_zero(expression):
    assert Box({x: (-1, 1)}).enclose(differentiated(expression, x)) is None
