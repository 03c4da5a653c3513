import math

import mpmath
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from riskbounds.checker.terms import ONE, ZERO, make
from riskbounds.core.balls import lower, precision, upper
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.ranges import Enclosure, between
from riskbounds.enclosure.slopes import slopes

x, y = (make("real", value=name) for name in "xy")
NAMES = "exp log sqrt abs sign erf erfc sinh cosh tanh asinh atanh sin cos tan asin acos atan floor"
TEXTS = [
    *(f"{name}(x)" for name in [*NAMES.split(), "gamma", "loggamma", "factorial"]),
    *(f"polygamma({order}, x)" for order in range(3)),
    *(f"x**{power}" for power in (2, 3, -1, -2, 0.25, -1.5, 2**-12, "y")),
    *("acosh(x + 1)", "x*y", "erfc(-x)/2", "1 + erf(x)", "3*erf(x) - 3", "pi*x - e*y"),
    *("max(x, y)", "min(x, y, 1)", "abs(x)**(y + 7)", "max(floor(x), y, x*sign(x - 1))"),
]
ends = st.integers(-48, 48).map(lambda k: k / 8)
sides = st.tuples(ends, ends).map(sorted)
shares = st.integers(0, 8).map(lambda k: k / 8)


@pytest.mark.parametrize("text", TEXTS)
def test_enclosures_hold_every_value_and_the_slope_of_every_chord(text, term, oracle):
    enclosure = Enclosure([term(text), slopes(term(text), x)], [x, y])
    defined = []

    @settings(max_examples=40)
    @given(sides, sides, shares, shares, st.booleans())
    @example([0.25, 0.5], [1, 2], 0.5, 0.5, False)
    def check(first, second, s, t, small):
        first = [(end + 6) / 16 + 1 / 8 for end in first] if small else first
        with precision(64):
            image, slope = enclosure(between(*first), between(*second))
        if image is None:
            return
        defined.append(True)
        step, height = s * (first[1] - first[0]), second[0] + t * (second[1] - second[0])
        with mpmath.workdps(80):
            start, value = (oracle(text, x=first[0] + each, y=height) for each in (0, step))
            assert lower(image.low) <= value <= upper(image.high)
            if slope and step:
                assert lower(slope.low) <= (value - start) / step <= upper(slope.high)

    check()
    assert defined


@pytest.mark.parametrize("inner", ["log(x)", "1/x", "sqrt(x)", "x**y", "gamma(x)", "other"])
@pytest.mark.parametrize("outer", ["{}", "sin({})", "tanh({})", "0*{}", "({})**0", "sign({})"])
def test_no_outer_function_hides_an_undefined_value(inner, outer, term):
    assert Box({x: (-1, 1), y: (0.5, 0.5)}).enclose(term(outer.format(inner))) is None


def test_a_branch_needs_a_value_only_where_it_is_taken(term):
    box = Box({x: (-1, 1)})
    assert box.enclose(make("if", x + 2, x, term("log(x)"))).high == 1
    assert box.enclose(make("if", x, term("log(x)"), ZERO)).high == 0
    assert box.enclose(make("if", x, ONE, term("1/x"))) is None


def test_even_powers_and_wide_exponentials_keep_their_sign(term):
    square, logarithm = Enclosure([x**2, term("log(exp(x) + x**4)")], [x])(between(-50, 3))
    assert (square.low, square.high) == (0, 2500)
    assert logarithm.low.is_finite()


def test_a_normal_tail_keeps_its_digits(term, oracle):
    with precision():
        image = Box({x: (-30, -30)}).enclose(term("log(1 + erf(x))"))
    assert lower(image.low) == pytest.approx(oracle("log(erfc(30))"), rel=1e-12)


def test_asinh_is_enclosed_on_a_wide_negative_range(term, oracle):
    image = Box({x: (-1000, 2)}).enclose(term("asinh(x - 1)"))
    assert lower(image.low) == pytest.approx(oracle("asinh(-1001)"))


def test_infinite_ends(term):
    image = Box({x: (-math.inf, math.inf)}).enclose(term("1/(1 + exp(x))"))
    assert (image.low, image.high) == (0, 1)
