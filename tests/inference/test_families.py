"""Families with a structure, against SciPy on the structure's own parameters."""

import numpy as np
import pytest
from scipy import linalg, optimize

from riskbounds import InputError
from riskbounds.inference import fit_linear, fit_sparse_gp, fit_topics
from riskbounds.inference.boosting.constrained import boost_within
from riskbounds.models import Gaussian, Logistic
from riskbounds.models.sobol import sobol_draws
from riskbounds.theory import Family
from riskbounds.theory.families import DiagonalFamily

BLOCKS = linalg.block_diag(np.ones((2, 2)), 1)
LIMITS = {"mean_norm": 0.8, "min_variance": 0.02, "max_variance": 0.6}


class IsotropicFamily(Family):
    def restrict(self, matrices):
        return np.einsum("rii->r", matrices)[:, None, None] / 3 * np.eye(3)


class BlockFamily(Family):
    def restrict(self, matrices):
        return matrices * BLOCKS


def turned(x):
    axes = linalg.expm(x[3] * np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 0]]))
    return axes @ np.diag(np.exp(x[:3])) @ axes.T


COVARIANCES = {
    DiagonalFamily: lambda x: np.diag(np.exp(x[:3])),
    IsotropicFamily: lambda x: np.exp(x[0]) * np.eye(3),
    BlockFamily: turned,
}


def kl_to_centred(mean, covariance, prior):
    ratio = np.linalg.solve(prior, covariance)
    return (
        ratio.trace() + mean @ np.linalg.solve(prior, mean) - np.linalg.slogdet(ratio)[1] - 3
    ) / 2


def assert_optimal(fit, family, objective):
    span = np.log([family.min_variance or 1e-9, family.max_variance])
    found = optimize.minimize(
        lambda x: objective(x[:3], COVARIANCES[type(family)](x[3:])),
        [0, 0, 0, -1.5, -1, -2, 0.1],
        method="SLSQP",
        bounds=[(-9, 9)] * 3 + [span] * 3 + [(-9, 9)],
        constraints={"type": "ineq", "fun": lambda x: family.mean_norm**2 - x[:3] @ x[:3]},
        options={"ftol": 1e-10, "maxiter": 300},
    )
    assert fit.converged
    assert fit.covariance == pytest.approx(family.restrict(fit.covariance[None])[0], abs=1e-12)
    assert fit.objective == pytest.approx(found.fun, abs=1e-5)


def rows():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(30, 3)) @ [[1, 0.8, 0.5], [0, 0.5, 0.4], [0, 0, 0.3]]
    return inputs, inputs @ [1, -1, 0.5] + 0.5 * rng.normal(size=30)


def test_mean_field_regression_has_the_exact_mean_and_the_inverse_diagonal_precision():
    inputs, targets = rows()
    fit = fit_linear(Gaussian(), inputs, targets, family="diagonal")
    precision = inputs.T @ inputs + np.eye(3)
    assert fit.mean == pytest.approx(np.linalg.solve(precision, inputs.T @ targets))
    assert fit.covariance == pytest.approx(np.diag(1 / np.diag(precision)))
    assert fit.evaluations <= 2


@pytest.mark.parametrize("kind", COVARIANCES)
def test_logistic_regression_with_a_correlated_prior(kind):
    (inputs, targets), family = rows(), kind(**LIMITS)
    margins, prior = inputs * np.sign(targets)[:, None], np.eye(3) + 0.5
    nodes, masses = np.polynomial.hermite_e.hermegauss(50)

    def objective(mean, covariance):
        spread = np.sqrt(np.sum(margins @ covariance * margins, axis=1))
        losses = np.logaddexp(0, -(margins @ mean + nodes[:, None] * spread))
        return np.sum(masses @ losses) / masses.sum() + kl_to_centred(mean, covariance, prior)

    fit = fit_linear(Logistic(), inputs, targets > 0, family=family, prior_variance=prior)
    assert_optimal(fit, family, objective)


@pytest.mark.parametrize("algorithm", ["2A", "2Bi", "2D", "surrogate"])
@pytest.mark.parametrize("kind", COVARIANCES)
def test_sparse_gp_regression(kind, algorithm):
    (inputs, targets), family = rows(), kind(**LIMITS)
    fit = fit_sparse_gp(
        Gaussian(), inputs, targets, inducing=inputs[:3], algorithm=algorithm, family=family, eta=1
    )
    features = fit.features(inputs)
    latent = 1 - np.sum(features**2, axis=1)

    def objective(mean, covariance):
        spread = np.sum(features @ covariance * features, axis=1)
        squares, total = (features @ mean - targets) ** 2, 1 + latent + spread
        doubled = {
            "2A": squares + latent + spread,
            "2Bi": (squares + spread) / (1 + latent) + np.log1p(latent),
            "2D": squares / total + np.log(total),
            "surrogate": squares / total + latent + spread,
        }[algorithm]
        ridge, kl = mean @ mean + np.sum(covariance**2), kl_to_centred(mean, covariance, np.eye(3))
        return np.sum(doubled + np.log(2 * np.pi)) / 2 + (ridge if algorithm == "surrogate" else kl)

    assert_optimal(fit, family, objective)


@pytest.mark.parametrize("algorithm", ["2A", "2Bi", "2D"])
@pytest.mark.parametrize("kind", COVARIANCES)
def test_topics(kind, algorithm):
    rng, family = np.random.default_rng(0), kind(**LIMITS)
    topics, counts = rng.dirichlet([0.5] * 8, 4), rng.integers(1, 9, 8)
    fit = fit_topics(topics, counts, algorithm=algorithm, family=family, draws=64, rng=1)
    draws = sobol_draws(3, 64, np.random.default_rng(1))

    def objective(mean, covariance):
        variances, axes = np.linalg.eigh(covariance)
        odds = np.exp((mean + draws @ (axes * np.sqrt(variances)) @ axes.T) @ np.eye(3, 4))
        shares = odds / odds.sum(axis=1, keepdims=True)
        logs = {
            "2A": shares.mean(axis=0) @ np.log(topics),
            "2Bi": np.log(shares @ topics).mean(axis=0),
            "2D": np.log(shares.mean(axis=0) @ topics),
        }[algorithm]
        return kl_to_centred(mean, covariance, np.eye(3)) - counts @ logs

    assert_optimal(fit, family, objective)


@pytest.mark.parametrize("kind", COVARIANCES)
def test_boosting_keeps_every_atom_in_the_family(kind):
    family, precision = kind(mean_norm=3, max_variance=1), 0.3 * np.eye(3) + 1
    mixture = boost_within(
        lambda points: -np.sum(points @ precision * points, axis=1) / 2,
        lambda points: -points @ precision,
        mean=np.zeros(3),
        covariance=np.eye(3) / 1.3,
        family=family,
        components=3,
        rng=0,
    )
    assert len(mixture.weights) > 1
    assert mixture.covariances == pytest.approx(family.restrict(mixture.covariances), abs=1e-12)
    assert np.linalg.eigvalsh(mixture.covariances).max() <= 1


def test_a_structure_that_is_not_closed_under_squaring_is_refused():
    class BandedFamily(Family):
        def restrict(self, matrices):
            return np.triu(np.tril(matrices, 1), -1)

    with pytest.raises(InputError, match="closed under squaring"):
        fit_linear(Gaussian(), *rows(), family=BandedFamily())
    with pytest.raises(InputError, match="diagonal"):
        fit_linear(Gaussian(), *rows(), family="banded")
