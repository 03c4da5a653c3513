"""Each bound on Ψ against the moment generating function that it bounds."""

import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from riskbounds import theory
from riskbounds.core.balls import lower, precision, upper
from riskbounds.theory import BALLS, FLOATS

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes, rates = st.integers(1, 10**4), st.floats(0.01, 20)


def true_psi(lambda_, n, losses, chances, prior=(1.0,)):
    """Equation (16), where `losses` has a row for each w and a column for each outcome."""
    losses = np.atleast_2d(losses)
    centred = (losses @ chances)[:, None] - losses
    return special.logsumexp(n * special.logsumexp(lambda_ / n * centred, 1, chances), b=prior)


@given(generators, sizes, rates, st.floats(0.1, 10))
def test_a_bounded_loss_obeys_all_three_bounds_in_order(rng, n, rate, width):
    losses = width * np.clip(rng.uniform(-1, 2, (3, 4)), 0, 1)
    found = true_psi(rate * n, n, losses, rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(3)))
    given = (FLOATS, rate * n, n, width)
    assert found <= theory.psi_exact(*given) <= theory.psi_hoeffding(*given)
    assert theory.psi_printed(*given) == pytest.approx(4 * theory.psi_hoeffding(*given))


@pytest.mark.parametrize("lambda_", [0.5, 10, 300])
def test_the_exact_bound_is_the_worst_two_point_loss(lambda_):
    worst = optimize.minimize_scalar(
        lambda p: -true_psi(lambda_, 20, [0, 3], np.array([p, 1 - p])),
        bounds=(0, 1),
        options={"xatol": 1e-10},
    )
    assert theory.psi_exact(FLOATS, lambda_, 20, 3) == pytest.approx(-worst.fun, rel=1e-9)


@pytest.mark.parametrize(
    ("lambda_", "n"), [(1, 10**15), (1e7, 10**15), (1e15, 10**30), (1e4, 3), (1e30, 1)]
)
def test_the_exact_bound_neither_cancels_nor_overflows(lambda_, n):
    with mp.workdps(120), precision():
        t = mp.mpf(lambda_) * 5 / n
        true = n * (t / mp.expm1(t) - 1 - mp.log(t / mp.expm1(t)))
        ball = theory.psi_exact(BALLS, lambda_, n, 5)
        assert lower(ball) <= true <= upper(ball) <= true * (1 + 1e-13)
    assert theory.psi_exact(FLOATS, lambda_, n, 5) == pytest.approx(float(true), rel=1e-13, abs=0)


def test_hoeffdings_bound_is_attained_in_the_limit_by_a_fair_coin():
    found = true_psi(10, 10**4, [0, 2], np.array([0.5, 0.5]))
    assert theory.psi_hoeffding(FLOATS, 10, 10**4, 2) == pytest.approx(found, rel=1e-6)


def test_the_sub_gaussian_bound_is_attained_by_a_gaussian():
    moment = mp.quad(lambda x: mp.exp(7 / 10 * x) * mp.npdf(x, 0, 1.5), [-30, 0, 30])
    assert theory.psi_sub_gaussian(FLOATS, 7, 10, 1.5**2) == pytest.approx(10 * math.log(moment))


@given(sizes, st.floats(0.001, 0.999), st.floats(0.1, 10), st.floats(0.1, 5))
def test_the_sub_gamma_bound_covers_a_gamma_variable(n, share, shape, scale):
    true = n * shape * (-math.log1p(-share) - share)
    found = theory.psi_sub_gamma(FLOATS, share * n / scale, n, shape * scale**2, scale)
    assert true <= found <= true / (1 - share)


@given(generators, sizes, rates)
def test_the_second_moment_bound_covers_a_nonnegative_loss(rng, n, rate):
    losses, chances = rng.exponential(size=(3, 4)) ** 3, rng.dirichlet(np.ones(4))
    prior, lambda_ = rng.dirichlet(np.ones(3)), rate * n**0.5
    moments = losses**2 @ chances
    found = theory.psi_nonnegative(FLOATS, lambda_, n, list(zip(moments, prior, strict=True)))
    assert true_psi(lambda_, n, losses, chances, prior) <= found
    assert found == pytest.approx(special.logsumexp(rate**2 * moments / 2, b=prior))


@given(sizes, st.floats(0.01, 0.8), st.floats(0.1, 10), st.floats(0.01, 0.99))
def test_the_linear_growth_bound_covers_the_plain_logistic_loss(n, share, variance, chance):
    z = np.linspace(-25, 25, 1001)
    prior, scores = special.softmax(-(z**2) / 2), variance**0.5 * z
    lambda_ = math.sqrt(share * n / (2 * variance))
    losses = np.logaddexp(0, np.outer(scores, [1, -1]))
    envelope = special.logsumexp(lambda_**2 / n * (math.log(2) ** 2 + scores**2), b=prior)
    found = theory.psi_linear_growth(FLOATS, lambda_, n, math.log(2), variance)
    assert true_psi(lambda_, n, losses, np.array([chance, 1 - chance]), prior) <= found
    assert found == pytest.approx(envelope)


@pytest.mark.parametrize("lambda_", [10, 10.001, 1e6])
def test_past_its_limit_a_bound_is_infinite_not_negative(lambda_):
    for psi, *rest in [(theory.psi_sub_gamma, 1, 20), (theory.psi_linear_growth, 1, 1)]:
        assert psi(FLOATS, lambda_, 200, *rest) == math.inf
        assert upper(psi(BALLS, lambda_, 200, *rest)) == math.inf
