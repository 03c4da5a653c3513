import mpmath as mp
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from riskbounds.core.balls import lower, upper
from riskbounds.theory import BALLS, FLOATS, SYMBOLS
from riskbounds.theory import frank_wolfe as fw

PAIRS = [(0.0, 1.5, 1.0), (1.2, 0.4, 0.9), (0.7, 1.9, 1.1)]
shares = st.floats(0, 1)


def chi_squared(density, base, distance):
    cuts = [-mp.inf, -5, 0, distance, 5, 20, mp.inf]
    return float(mp.quad(lambda x: density(x) ** 2 / base(x), cuts) - 1)


@pytest.mark.parametrize(("distance", "a", "b"), PAIRS)
def test_gaussian_chi_squared_is_its_integral(distance, a, b):
    def integral(shift):
        return chi_squared(
            lambda x: mp.npdf(x, shift, mp.sqrt(a)), lambda x: mp.npdf(x, 0, mp.sqrt(b)), shift
        )

    expected = (1 + integral(distance)) * (1 + integral(0)) ** 2 - 1
    assert fw.gaussian_chi_squared(FLOATS, distance, a, b, 3) == pytest.approx(expected)
    ball = fw.gaussian_chi_squared(BALLS, distance, a, b, 3)
    assert (lower(ball), upper(ball)) == pytest.approx((expected, expected))


@pytest.mark.parametrize(("distance", "a", "b"), PAIRS)
def test_laplace_chi_squared_is_its_integral(distance, a, b):
    expected = chi_squared(
        lambda x: mp.exp(-abs(x - distance) / a) / (2 * a),
        lambda x: mp.exp(-abs(x) / b) / (2 * b),
        distance,
    )
    assert fw.laplace_chi_squared(FLOATS, distance, a, b) == pytest.approx(expected)


@given(st.floats(1, 1.9), st.floats(0, 3), shares, shares, shares)
def test_the_extreme_pair_bounds_every_pair(widest, reach, first, second, apart):
    pair = (apart * reach, 1 + first * (widest - 1), 1 + second * (widest - 1))
    gaussian = fw.gaussian_chi_squared(FLOATS, reach, widest, 1, 1)
    laplace = fw.laplace_chi_squared_bound(FLOATS, reach, widest, 1, 1)
    assert fw.gaussian_chi_squared(FLOATS, *pair, 1) <= gaussian * (1 + 1e-12) + 1e-12
    assert fw.laplace_chi_squared(FLOATS, *pair) <= laplace + 1e-12


@pytest.mark.parametrize("step", [1e-3, 0.3, 1.0])
def test_curvature_bound_covers_the_definition(step):
    def integrand(x):
        mixed = (1 - step) * mp.npdf(x) + step * mp.npdf(x, 0.2, mp.sqrt(1.1))
        return mixed * mp.log(mixed / mp.npdf(x))

    ratio = 2 * mp.quad(integrand, [-30, -5, 0, 5, 30]) / step**2
    chi = fw.gaussian_chi_squared(FLOATS, 0.2, 1.1, 1, 1)
    assert ratio <= fw.curvature_bound(FLOATS, chi)
    assert step > 0.01 or ratio == pytest.approx(chi, rel=1e-3)


def test_the_rate_survives_one_step_of_the_descent_lemma():
    t, curvature, start, accuracy = sympy.symbols("t C e delta", positive=True)
    step = fw.frank_wolfe_step(SYMBOLS, t, accuracy)
    now, then = (fw.frank_wolfe_rate(SYMBOLS, s, curvature, start, accuracy) for s in (t, t + 1))
    slack = then - ((1 - accuracy * step) * now + step**2 * curvature / 2)
    assert sympy.factor(slack).is_positive
    assert (fw.frank_wolfe_rate(SYMBOLS, 0, curvature, start, accuracy) - start).is_positive
