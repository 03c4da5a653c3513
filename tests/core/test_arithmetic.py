import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from riskbounds.core.arithmetic import formula
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.floats import FLOATS
from riskbounds.core.search import argmin, first_true
from riskbounds.core.symbols import SYMBOLS

PRIMITIVES = {
    "log": mp.log,
    "log1p": mp.log1p,
    "exp": mp.exp,
    "expm1": mp.expm1,
    "exp_gap": lambda x: mp.exp(x) - 1 - x,
    "sqrt": mp.sqrt,
    "square": lambda x: x**2,
}
POINTS = [1e-20, 1e-9, 0.0099, 0.0101, 0.0624, 0.0626, 0.7, 3.0, 200.0]


@pytest.mark.parametrize("name", PRIMITIVES)
def test_primitives_match_mpmath_in_every_arithmetic(name):
    signs = (1, -1) if name.startswith("exp") else (1,)
    points = [sign * x for x in POINTS for sign in signs]
    at_once = getattr(FLOATS, name)(FLOATS.number(points))
    for x, in_floats in zip(points, at_once, strict=True):
        with mp.workdps(80), precision():
            true = PRIMITIVES[name](mp.mpf(x))
            ball = getattr(BALLS, name)(BALLS.number(x))
            assert lower(ball) <= true <= upper(ball)
        in_symbols = getattr(SYMBOLS, name)(SYMBOLS.number(x)).evalf(20)
        found = [in_floats, lower(ball), upper(ball), float(in_symbols)]
        assert found == pytest.approx([float(true)] * 4, rel=2e-14, abs=0)


def test_a_floats_ball_holds_the_decimal_that_was_meant():
    with precision():
        assert BALLS.number(0.1).contains(fmpq(1, 10))
        assert BALLS.number(0.1).contains(arb(0.1))
        assert BALLS.number(10**30 + 1) > BALLS.number(10**30)
    assert SYMBOLS.number(0.1) == sympy.Rational(1, 10)


@given(st.fractions(-1000, 1000, max_denominator=10**12))
def test_ends_are_rounded_outward_by_one_step_at_most(number):
    with precision():
        low, high = lower(BALLS.number(number)), upper(BALLS.number(number))
    assert Fraction(low) <= number <= Fraction(high)
    assert high <= math.nextafter(low, math.inf)


def test_ends_beyond_floats_and_of_unknown_balls():
    assert upper(arb(-1).log()) == upper(arb(1000).exp()) == math.inf
    assert lower(arb(-1).log()) == -math.inf
    assert lower(arb(-1000).exp()) == 0 < upper(arb(-1000).exp())


def test_balls_around_zero_have_sound_squares_and_extremes():
    wide = BALLS.between(-1, 2)
    assert BALLS.square(wide).contains(0)
    assert 4 <= upper(BALLS.square(wide)) < 5
    assert upper(BALLS.maximum(1, wide)) >= 2
    assert lower(BALLS.minimum(0, wide)) <= -1


def test_precision_is_scoped():
    before = ctx.prec
    with precision(300):
        assert ctx.prec == 300
    assert ctx.prec == before


def test_a_formula_never_divides_in_floats():
    @formula
    def ratio(ops, pairs, *, by):
        return pairs[0][0] / by

    assert ratio(SYMBOLS, [(1, 0)], by=3) == sympy.Rational(1, 3)
    assert ratio(BALLS, [(1, 0)], by=3).contains(fmpq(1, 3))


def test_text_is_not_evaluated_as_a_symbolic_number():
    with pytest.raises(sympy.SympifyError):
        SYMBOLS.number("1 + 1")


def test_argmin_is_elementwise_and_reaches_the_ends():
    centres = np.array([-7.0, -1.0, 0.3, 1.999, 9.0])
    found = argmin(lambda x: abs(x - centres), -2.0, 2.0)
    assert found == pytest.approx(np.clip(centres, -2, 2), abs=1e-8)


@given(st.integers(1, 10**30))
def test_first_true_is_exact_beyond_floats(threshold):
    assert first_true(lambda n: n >= threshold, 0, 10**30) == threshold
