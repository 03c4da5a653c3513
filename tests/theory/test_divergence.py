import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from riskbounds import InputError, gaussian_kl, theory
from riskbounds.core.balls import lower, precision, upper
from riskbounds.theory import BALLS, FLOATS, Family
from riskbounds.theory.gaussian import Prior

generators = st.integers(0, 2**32).map(np.random.default_rng)
dims = st.integers(1, 5)


def covariance(rng, dim, low, high):
    """Eigenvalues lie at the ends two times in three, where the lemmas are nearest to failing."""
    axes = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    return (axes * np.clip(rng.uniform(2 * low - high, 2 * high - low, dim), low, high)) @ axes.T


def textbook_kl(mean, cov, prior_mean, prior_cov):
    inverse, shift = np.linalg.inv(prior_cov), mean - prior_mean
    log_ratio = np.linalg.slogdet(prior_cov)[1] - np.linalg.slogdet(cov)[1]
    return (np.trace(inverse @ cov) + shift @ inverse @ shift + log_ratio - len(mean)) / 2


def test_kl_is_its_integral():
    q = stats.multivariate_normal([0.3, -1], [[0.5, 0.2], [0.2, 0.8]])
    p = stats.multivariate_normal([1, 0.5], [[2, -0.7], [-0.7, 1]])
    found = integrate.cubature(lambda w: q.pdf(w) * (q.logpdf(w) - p.logpdf(w)), [-9, -9], [9, 9])
    assert gaussian_kl(q.mean, q.cov, p.mean, p.cov) == pytest.approx(found.estimate, rel=1e-8)


@given(generators, dims, st.integers(0, 2), st.integers(0, 2))
def test_kl_is_equation_17_for_numbers_diagonals_and_matrices(rng, dim, axes, prior_axes):
    def drawn(axes):
        short = covariance(rng, dim, 0.1, 4) if axes == 2 else rng.uniform(0.1, 4, (dim,) * axes)
        return short, short if axes == 2 else short * np.eye(dim)

    (cov, full), (prior_cov, prior_full) = drawn(axes), drawn(prior_axes)
    mean, prior_mean = rng.normal(size=(2, dim))
    expected = textbook_kl(mean, full, prior_mean, prior_full)
    assert gaussian_kl(mean, cov, prior_mean, prior_cov) == pytest.approx(expected, rel=1e-10)


def test_kl_survives_a_determinant_that_underflows():
    found = gaussian_kl(np.zeros(400), 0.001 * np.eye(400), np.zeros(400), np.eye(400))
    assert found == pytest.approx(1181.7510558, abs=1e-7)


@pytest.mark.parametrize("cov", [np.diag([1.0, 0.0]), [1, 0], [[1, 1], [1, 1]], 0])
def test_kl_of_a_singular_covariance_is_infinite(cov):
    assert gaussian_kl([0, 0], cov, [0, 0], np.eye(2)) == math.inf


def test_kl_between_close_gaussians_does_not_cancel():
    assert gaussian_kl(0, 1 + 2**-24, 0, 1) == pytest.approx(2**-50, rel=1e-6, abs=0)
    assert gaussian_kl([1, 2], [[2, 1], [1, 2]], [1, 2], [[2, 1], [1, 2]]) < 1e-30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 0], [[1, 2], [2, 1]], 0, 1), "`cov` is not positive definite"),
        (([0, 0], 1, 0, [1, 0]), "`prior_cov` must be positive definite"),
        (([0, 0], [[1, 0.5], [0, 1]], 0, 1), "symmetric"),
        (([0, 0], np.eye(3), 0, 1), r"shape \(3, 3\), but the dimension is 2"),
        (([0, math.nan], 1, 0, 1), "`mean` must be finite"),
    ],
)
def test_kl_refuses_what_is_not_a_gaussian(arguments, cause):
    with pytest.raises(InputError, match=cause):
        gaussian_kl(*arguments)


@given(generators, dims, st.floats(0.01, 1), st.floats(1, 20), st.floats(0, 5))
def test_lemma_4_and_its_sharp_form_bound_the_kl_on_q(rng, dim, floor, spread, mean_norm):
    prior = Prior.of(dim, mean=rng.normal(size=dim), variance=covariance(rng, dim, 0.3, 3))
    direction = rng.normal(size=dim) / 2 - prior.mean
    mean, cap = mean_norm * direction / np.linalg.norm(direction), floor * spread
    radius, spectrum = prior.mean_norm(FLOATS) + mean_norm, prior.spectrum(FLOATS)
    kl = textbook_kl(mean, covariance(rng, dim, floor, cap), prior.mean, prior.variance)
    sharp = theory.kl_bound_sharp(FLOATS, radius, floor, cap, spectrum)
    assert kl - 1e-9 <= sharp <= theory.kl_bound_paper(FLOATS, radius, floor, cap, spectrum) + 1e-9
    kl = textbook_kl(mean, floor * np.eye(dim), prior.mean, prior.variance)
    assert kl - 1e-9 <= theory.kl_bound_isotropic(FLOATS, radius, floor, spectrum)


def test_the_sharp_kl_bounds_are_attained():
    variances, spectrum, mean = np.diag([0.05, 5]), [(0.05, 1), (5, 1)], np.array([3.0, 0])
    widest_on_narrowest = textbook_kl(mean, np.diag([1, 0.1]), 0, variances)
    assert theory.kl_bound_sharp(FLOATS, 3, 0.1, 1, spectrum) == pytest.approx(widest_on_narrowest)
    isotropic = textbook_kl(mean, 0.1 * np.eye(2), 0, variances)
    assert theory.kl_bound_isotropic(FLOATS, 3, 0.1, spectrum) == pytest.approx(isotropic)


def test_lemma_4_covers_the_witness_against_its_printed_form():
    assert gaussian_kl(-1, 1, 1, 1) == theory.kl_bound_paper(FLOATS, 2, 1, 1, [(1, 1)]) == 2


@given(generators, dims, st.floats(0.2, 5))
def test_lemma_19_gives_strong_convexity_at_midpoints(rng, dim, cap):
    prior = Prior.of(dim, variance=covariance(rng, dim, 0.3, 3))
    means = rng.normal(size=(2, dim)) * rng.integers(2)
    covs = np.array([covariance(rng, dim, 0.8 * cap, cap) for _ in means])
    ends = [textbook_kl(*q, 0, prior.variance) for q in zip(means, covs, strict=True)]
    middle = textbook_kl(means.mean(axis=0), covs.mean(axis=0), 0, prior.variance)
    distance = np.sum(np.diff(means, axis=0) ** 2) + np.sum(np.diff(covs, axis=0) ** 2)
    convexity = theory.kl_strong_convexity(FLOATS, cap, prior.spectrum(FLOATS))
    assert np.mean(ends) - middle >= convexity * distance / 8 - 1e-12


@pytest.mark.parametrize(("cap", "variance"), [(3, 2), (0.5, 2)])
def test_lemma_19_is_the_least_second_derivative(cap, variance):
    def kl(m, v):
        return ((v + m**2) / variance + mp.log(variance / v) - 1) / 2

    least = min(mp.diff(kl, (0, cap), orders) for orders in [(2, 0), (0, 2)])
    assert theory.kl_strong_convexity(FLOATS, cap, [(variance, 1)]) == pytest.approx(float(least))


def test_the_default_prior_minimises_lemma_4():
    best = optimize.minimize_scalar(
        lambda nu: theory.kl_bound_paper(FLOATS, 2.5, 0.01, 0.7, [(nu, 4)]), bounds=(0.1, 20)
    )
    assert theory.default_prior_variance(FLOATS, 4, 2.5, 0.7) == pytest.approx(best.x, rel=1e-4)


@pytest.mark.parametrize("least", [0.5, 1e-6, 1e-11])
def test_a_priors_balls_enclose_its_true_eigenvalues(least):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    matrix = (axes * [least, 1, 1, 7]) @ axes.T
    matrix = (matrix + matrix.T) / 2
    prior = Prior.of(4, mean=[1, 2, 2, 4], variance=matrix)
    with mp.workdps(50), precision():
        true = sorted(mp.eigsy(mp.matrix(matrix.tolist()), eigvals_only=True))
        for value, (ball, _) in zip(true, prior.spectrum(BALLS), strict=True):
            assert lower(ball) <= value <= upper(ball) <= value + 1e-11
        assert prior.mean_norm(BALLS).contains(5)


def test_an_isotropic_prior_is_never_spelled_out():
    prior = Prior.of(10**12, mean=0.5, variance=2)
    assert prior.spectrum(FLOATS) == [(2, 10**12)]
    assert prior.mean_norm(FLOATS) == 500_000


@pytest.mark.parametrize("variance", [0, -1, [1, 0], [[1, 2], [2, 1]], [[1, 1], [1, 1 + 1e-15]]])
def test_a_prior_must_be_positive_definite_beyond_rounding(variance):
    with pytest.raises(InputError, match="`prior_variance` must be positive"):
        Prior.of(2, variance=variance)


def test_a_family_must_not_be_empty():
    with pytest.raises(InputError, match="at most `max_variance`"):
        Family(min_variance=2, max_variance=1)
