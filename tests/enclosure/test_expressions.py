import math

import mpmath
import pytest
import sympy
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbounds.core.balls import lower, precision, upper
from riskbounds.enclosure.expressions import Enclosure, enclose
from riskbounds.enclosure.intervals import Interval

x, y = sympy.symbols("x y", real=True)
NAMES = "exp log sqrt Abs sign erf erfc sinh cosh tanh asinh acosh atanh sin cos tan asin acos atan"
EXPRESSIONS = [
    *(getattr(sympy, name)(x) for name in [*NAMES.split(), "gamma", "loggamma", "factorial"]),
    *(sympy.polygamma(order, x) for order in range(3)),
    *(x**power for power in (2, 3, -1, -2, sympy.Rational(1, 3), sympy.Rational(-3, 2), y)),
    x * y,
    sympy.erfc(-x) / 2,
    1 + sympy.erf(x),
    3 * sympy.erf(x) - 3,
    sympy.pi * x - sympy.E * y,
    sympy.Max(x, y),
    sympy.Min(x, y, 1),
    sympy.LambertW(x),
]
ends = st.integers(-48, 48).map(lambda k: k / 8)
sides = st.tuples(ends, ends).map(sorted)
shares = st.integers(0, 8).map(lambda k: k / 8)


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_an_enclosure_holds_the_value_at_every_point(expression):
    enclosure = Enclosure([expression], [x, y])
    oracle = sympy.lambdify([x, y], expression, "mpmath")
    defined = []

    @settings(max_examples=40)
    @given(sides, sides, shares, shares, st.booleans())
    def check(first, second, s, t, small):
        first = [(end + 6) / 16 + 1 / 8 for end in first] if small else first
        first = [end + 1 for end in first] if small and expression.has(sympy.acosh) else first
        with precision(64):
            [image] = enclosure(Interval.between(*first), Interval.between(*second))
        if image is not None:
            defined.append(True)
            with mpmath.workdps(50):
                place = (
                    first[0] + s * (first[1] - first[0]),
                    second[0] + t * (second[1] - second[0]),
                )
                value = oracle(*map(mpmath.mpf, place))
                assert lower(image.low) <= value <= upper(image.high)

    check()
    assert defined


@pytest.mark.parametrize(
    "expression",
    [sympy.log(x), 1 / x, sympy.sqrt(x), x**y, sympy.floor(x), sympy.I * x, sympy.Symbol("other")],
    ids=str,
)
@pytest.mark.parametrize("outer", [lambda e: e, sympy.sin, sympy.tanh, lambda e: e * y])
def test_no_outer_function_hides_an_undefined_value(expression, outer):
    assert enclose(outer(expression), [x, y])(arb(0, 1), 0).is_nan()


def test_a_nan_argument_gives_nan():
    assert enclose(sympy.sin(x), [x])(arb(math.nan)).is_nan()


def test_unsupported_functions_are_named():
    assert Enclosure([sympy.floor(x) + y], [x]).unsupported == {"floor", "y"}


def test_even_powers_and_wide_exponentials_keep_their_sign():
    square, logarithm = Enclosure([x**2, sympy.log(sympy.exp(x) + x**4)], [x])(
        Interval.between(-50, 3)
    )
    assert (square.low, square.high) == (0, 2500)
    assert logarithm.bounded


def test_infinite_ends():
    [image] = Enclosure([1 / (1 + sympy.exp(x))], [x])(Interval.between(-math.inf, math.inf))
    assert (image.low, image.high) == (0, 1)


def test_constants_are_exact_and_floats_hold_both_readings():
    with precision(200):
        third = enclose(sympy.Rational(1, 3), [])()
        assert (3 * third).contains(1)
        assert third.rad() < 1e-58
        tenth = enclose(sympy.Float(0.1), [])()
        assert tenth.contains(arb(0.1))
        assert tenth.contains(arb(fmpq(1, 10)))
