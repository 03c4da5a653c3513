import functools

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from riskbounds import InputError
from riskbounds.models import Gaussian, Logistic, Square
from riskbounds.models.quadrature import normal_rule
from riskbounds.theory import FLOATS

BOUNDED = [
    Logistic(smoothing=0.01),
    Gaussian(smoothing=0.01),
    Gaussian(smoothing=1e-12, noise=0.3),
    Gaussian(smoothing=0.9, noise=5),
    Square(),
]
each_likelihood = pytest.mark.parametrize(
    "likelihood", [Logistic(), Gaussian(noise=0.5), *BOUNDED], ids=repr
)
Z = np.linspace(-40, 40, 40_001)
LOG_WEIGHTS = special.log_softmax(-(Z**2) / 2)


def defined(likelihood, target, score):
    if isinstance(likelihood, Gaussian):
        chance = mp.npdf(target, score, likelihood.noise)
    else:
        chance = mp.sigmoid(target * score)
    if isinstance(likelihood, Square):
        return (1 - chance) ** 2 / 2
    return -mp.log((1 - mp.mpf(likelihood.smoothing)) * chance + likelihood.smoothing)


def at(method, *numbers):
    return np.ravel(method(*(np.array([float(number)]) for number in numbers)))


@each_likelihood
def test_the_loss_and_its_derivatives_are_the_definitions(likelihood):
    for target in (-1, 1):
        for score in (-800, -30, -4.2, 0, 0.3, 2, 45, 800):
            expected = mp.diffs(functools.partial(defined, likelihood, target), score, 2)
            found = at(likelihood.loss, score, target)
            assert found == pytest.approx([*map(float, expected)], rel=1e-12, abs=1e-14)


def test_softplus_does_not_overflow():
    assert at(Logistic().loss, 800, -1).tolist() == pytest.approx([800, 1, 0], rel=0, abs=1e-300)


@pytest.mark.parametrize(
    ("variance", "expected", "last_digit"),
    [(4, 1.06771438805, 1e-11), (100, 4.05431303117, 1e-11), (1e4, 39.9007896, 1e-7)],
)
def test_expected_softplus_stays_accurate_at_large_variance(variance, expected, last_digit):
    def excess_over_hinge(f):
        return 2 * mp.log1p(mp.exp(-f)) * mp.npdf(f, 0, variance**0.5)

    true = mp.sqrt(variance / (2 * mp.pi)) + mp.quad(excess_over_hinge, [0, 5, 60])
    assert float(true) == pytest.approx(expected, abs=last_digit)
    assert at(Logistic().gibbs, 0, variance, -1)[0] == pytest.approx(float(true), abs=1e-10)


@each_likelihood
@pytest.mark.parametrize("variance", [0, 1e-3, 0.05, 0.6, 4, 100])
def test_gibbs_and_bayes_losses_are_their_integrals(likelihood, variance):
    for mean, target in [(-200, 1), (60, -1), (-4, 1), (0, -1), (1.5, 1)]:
        parts = np.array(likelihood.loss(mean + variance**0.5 * Z, np.array(float(target))))
        gibbs = at(likelihood.gibbs, mean, variance, target)
        assert gibbs == pytest.approx(parts @ np.exp(LOG_WEIGHTS), rel=1e-11, abs=1e-9)
        if isinstance(likelihood, Square):
            expected = (np.sqrt(parts[0]) @ np.exp(LOG_WEIGHTS)) ** 2
        elif likelihood == Gaussian(noise=0.5):
            expected = -stats.norm.logpdf(target, mean, (0.25 + variance) ** 0.5)
        else:
            expected = -special.logsumexp(LOG_WEIGHTS - parts[0])
        bayes = at(likelihood.bayes, mean, variance, target)[0]
        assert bayes == pytest.approx(expected, rel=1e-11, abs=1e-9)
        assert bayes <= gibbs[0] + 1e-9


@each_likelihood
def test_the_bayes_losss_derivatives_are_its_differences(likelihood):
    means, step = np.array([-9.0, -1.0, 0.5, 9.0])[:, None], 1e-4
    labels, variance = np.array([-1.0, 1.0]), np.array(2.0)
    below, here, above = (
        np.array(likelihood.bayes(means + shift, variance, labels)) for shift in (-step, 0, step)
    )
    assert here[1:] == pytest.approx((above - below)[:2] / (2 * step), abs=1e-6)


@each_likelihood
def test_the_constants_are_those_of_the_loss_that_is_optimised(likelihood):
    constants = likelihood.constants(FLOATS)
    loss, slope, curvature = likelihood.loss(1 + 2 * Z, np.array(1.0))
    assert constants.hessian == pytest.approx(curvature.max(), rel=1e-5)
    assert (constants.loss_range is not None) == (likelihood in BOUNDED)
    if likelihood in BOUNDED:
        assert constants.loss_range == pytest.approx(np.ptp(loss))
    if constants.convex_lipschitz:
        assert curvature.min() >= 0
        assert constants.convex_lipschitz == pytest.approx(np.abs(slope).max())
        assert np.all((loss >= 0) & (loss <= constants.growth_offset + np.abs(1 + 2 * Z)))


@given(st.sampled_from(BOUNDED), st.floats(-6, 6), st.floats(-20, 20), st.floats(0, 3))
def test_data_from_the_model_meet_the_central_condition(likelihood, best, score, latent):
    latent = np.array(0.0 if isinstance(likelihood, Square) else latent)
    targets, chances = likelihood.outcomes(np.array([best]), latent)
    at_best, elsewhere = (likelihood.bayes(np.array(f), latent, targets)[0] for f in (best, score))
    assert np.sum(chances * np.exp(at_best - elsewhere)) <= 1 + 1e-7


@each_likelihood
def test_samples_follow_the_outcomes(likelihood):
    draws = likelihood.sample(np.full(40_000, 0.8), np.random.default_rng(0))
    targets, chances = likelihood.outcomes(np.array([0.8]), np.zeros(1))
    for power in (0, 1, 2):
        error = 4 * stats.sem(draws**power) + 1e-12
        assert np.mean(draws**power) == pytest.approx(np.sum(chances * targets**power), abs=error)


@pytest.mark.parametrize("spread", [0, 0.01, 0.3, 0.99, 1, 50])
def test_every_rule_has_the_normals_first_moments(spread):
    nodes, weights = normal_rule(spread)
    assert weights @ np.vander(nodes, 4, increasing=True) == pytest.approx([1, 0, 1, 0], abs=1e-10)


def test_too_wide_a_gaussian_is_refused_at_once():
    with pytest.raises(InputError, match="quadrature nodes"):
        at(Logistic().gibbs, 0, 1e30, 1)


@pytest.mark.parametrize("bad", [{"smoothing": 1}, {"smoothing": -0.1}, {"noise": 0}])
def test_bad_parameters_are_named(bad):
    with pytest.raises(InputError, match=f"`{next(iter(bad))}`"):
        Gaussian(**bad)
