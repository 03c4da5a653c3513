import inspect
import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from riskbounds import theory
from riskbounds.core.balls import lower, precision, upper
from riskbounds.theory import BALLS, FLOATS, SYMBOLS

generators = st.integers(0, 2**32).map(np.random.default_rng)
chances, etas = st.floats(0.01, 0.99), st.floats(0.01, 10)


@given(st.integers(1, 60), chances, etas, st.floats(-1, 1))
def test_theorem_1_holds_for_a_linear_loss(n, chance, eta, h):
    # ℓ(h, z) = hz for z = ±1, and R = h²/2 on [−1, 1], so ρ = σ = 1.
    heads = np.arange(n + 1)
    fitted = np.clip(-eta * (2 * heads - n), -1, 1)
    excess = (stats.binom.pmf(heads, n, chance) @ fitted - h) * (2 * chance - 1)
    given = (FLOATS, h**2 / 2, n, eta, 1, 1)
    assert excess <= theory.theorem_1_sharp(*given) <= theory.theorem_1(*given)


def test_the_calculators_give_values_worked_by_hand():
    assert theory.theorem_1(FLOATS, 6, 12, 0.25, 3, 0.5) == 2 + 18
    assert theory.theorem_1_sharp(FLOATS, 6, 12, 0.25, 3, 0.5) == 2 + 4.5
    assert theory.theorem_2(FLOATS, 6, 7, 3, 12, 0.25, 5) == 2 + 2


@given(generators, st.integers(1, 60), chances, etas, st.floats(0.1, 100))
def test_theorem_2_holds_for_the_gibbs_posterior_on_finitely_many_w(rng, n, chance, eta, lambda_):
    losses, heads = rng.random((4, 2)), np.arange(n + 1)
    risks, law = losses @ [chance, 1 - chance], stats.binom.pmf(heads, n, chance)
    summed = np.column_stack([heads, n - heads]) @ losses.T
    excess = law @ special.softmax(-eta * summed, axis=1) @ risks - risks.min()
    psi = math.log(law @ np.exp(lambda_ * (risks - summed / n)).mean(axis=1))
    assert excess <= theory.theorem_2(FLOATS, math.log(4), math.log(4), psi, n, eta, lambda_)


@given(st.floats(-8, 8), st.floats(1e-4, 9))
def test_lemma_5_bounds_the_cost_of_blurring_a_point(score, variance):
    def loss(f):
        return -np.log(0.99 * special.expit(f) + 0.01)

    z = np.linspace(-9, 9, 401)
    blurred = special.softmax(-(z**2) / 2) @ loss(score + variance**0.5 * z)
    trace = theory.logistic_curvature(FLOATS, 0.01)
    assert blurred - loss(score) <= theory.point_cost(FLOATS, variance, trace)


def test_lemma_5_is_attained_by_a_quadratic():
    assert theory.point_cost(FLOATS, 0.3, 2) == pytest.approx(stats.norm(0, 0.3**0.5).moment(2))


@given(st.floats(0.001, 0.999), st.floats(1e-6, 30), st.floats(0.001, 50))
def test_the_fast_rate_factor_is_the_largest_ratio_up_to_the_range(beta, width, below):
    def ratio(x):
        return (x - 1 + mp.exp(-x)) / ((1 - mp.exp(-beta * x)) / beta - 1 + mp.exp(-x))

    factor = theory.fast_rate_factor(FLOATS, beta, width)
    with mp.workdps(90):
        assert factor == pytest.approx(float(ratio(mp.mpf(width))), rel=1e-10)
        assert ratio(mp.mpf(width) - below - mp.mpf(10) ** -20) <= factor


ARGUMENTS = {
    "smoothing": 0.03, "floor": 0.02, "topic_floor": 0.004, "beta": 0.35, "topics": 6, "dim": 7,
    "n": 500, "lambda_": 9.5, "min_variance": 0.01, "spectrum": [(0.4, 2), (2.5, 5)],
    "slopes": [-0.6, -0.1], "spreads": [0.02, 0.1],
    "ratios": [(0.4, 2), (2.5, 5)], "second_moments": [(0.5, 0.25), (3, 0.75)],
}  # fmt: skip
FORMULAS = [name for name in theory.__all__ if hasattr(getattr(theory, name), "__wrapped__")]


@pytest.mark.parametrize("name", FORMULAS)
def test_floats_arrays_symbols_and_balls_agree(name):
    formula = getattr(theory, name)
    roles = list(inspect.signature(formula).parameters)[1:]
    arguments = [ARGUMENTS.get(role, (7 + place) / 10) for place, role in enumerate(roles)]
    exact = formula(SYMBOLS, *arguments).evalf(40)
    with precision():
        ball = formula(BALLS, *arguments)
        assert lower(ball) <= exact <= upper(ball)
    arrays = [value if isinstance(value, list) else np.full(3, value) for value in arguments]
    found = [lower(ball), upper(ball), formula(FLOATS, *arguments), formula(FLOATS, *arrays)]
    assert np.hstack(found) == pytest.approx(float(exact), rel=1e-13, abs=0)
