import numpy as np
import pytest
from scipy import integrate, stats

from riskbounds import InputError
from riskbounds.inference.boosting import Mixture, objectives
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.kinds import FULL, KINDS
from riskbounds.inference.boosting.target import Target

WEIGHTS, MEANS = np.array([0.3, 0.7]), np.array([[0.0, 1.0], [2.0, -1.0]])
DEVIATIONS = np.array([[0.5, 2.0], [1.0, 0.3]])
ROOTS = np.array([[[0.5, 0.2], [1.0, 2.0]], [[1.0, 0.0], [-0.6, 0.3]]])


def example(kind):
    return Mixture(kind, WEIGHTS, MEANS, ROOTS if kind == "full" else DEVIATIONS)


def atom_density(kind, index, points):
    if kind == "full":
        return stats.multivariate_normal(MEANS[index], ROOTS[index] @ ROOTS[index].T).pdf(points)
    law, unit = (stats.laplace, 0.5**0.5) if kind == "laplace" else (stats.norm, 1)
    return law(MEANS[index], unit * DEVIATIONS[index]).pdf(points).prod(axis=1)


@pytest.mark.parametrize("kind", KINDS)
def test_logpdf_is_scipys(kind):
    points = np.random.default_rng(0).normal(size=(50, 2))
    expected = np.log(WEIGHTS @ [atom_density(kind, index, points) for index in (0, 1)])
    assert example(kind).logpdf(points) == pytest.approx(expected)
    assert example(kind).logpdf(points[0]) == pytest.approx(expected[0])
    assert np.isfinite(example(kind).logpdf([1e6, 1e6]))


@pytest.mark.parametrize("kind", KINDS)
def test_samples_follow_the_marginals(kind):
    law, unit = (stats.laplace, 0.5**0.5) if kind == "laplace" else (stats.norm, 1)
    deviations = np.linalg.norm(ROOTS, axis=2) if kind == "full" else DEVIATIONS
    atoms = law(MEANS[:, 1], unit * deviations[:, 1])
    draws = example(kind).sample(20_000, rng=0)[:, 1]
    assert stats.kstest(draws, lambda x: atoms.cdf(x[:, None]) @ WEIGHTS).pvalue > 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_the_mixtures_gradient_is_its_slope(kind):
    atoms = Atoms(KINDS[kind], MEANS, example(kind).scales, WEIGHTS)
    points, logpdf = np.random.default_rng(0).normal(size=(20, 2)), example(kind).logpdf
    slopes = [(logpdf(points + step) - logpdf(points - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert pytest.approx(np.array(slopes), 1e-5) == atoms.mixed(points, gradients=True).gradients.T


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"shape \(n, 2\), got shape \(4, 3\)"):
        example("full").logpdf(np.zeros((4, 3)))


def relbo(means, weight):
    """For s = p = N(0, 1), and q an even mixture of unit Gaussians."""
    atom = Atoms.spherical(FULL, np.zeros((1, 1)), 1.0)
    mixture = Atoms.spherical(FULL, np.array(means)[:, None], 1.0)
    objective = objectives.relbo(Target(lambda x: stats.norm.logpdf(x[:, 0])), mixture, weight)
    noise = atom.noise(50_000, np.random.default_rng(0))
    return weight * objective(atom, noise, False).values.mean()


def test_an_unknown_kind_is_not_taken_for_a_gaussian():
    with pytest.raises(InputError, match="`kind` must be one of full, diagonal, laplace"):
        Mixture("student", WEIGHTS, MEANS, np.ones(MEANS.shape)).sample(1)


def test_the_relbo_of_a_perfect_fit_is_the_entropy():
    assert relbo([0.0], 1.0) == pytest.approx(1.41894, abs=1e-4)


def test_the_relbo_uses_the_whole_mixture():
    def integrand(x):
        own, mixed = stats.norm.logpdf(x), np.log(stats.norm.pdf(x, [-1, 2]).mean())
        return np.exp(own) * (own - 0.5 * own - mixed)

    expected = integrate.quad(integrand, -12, 12)[0]
    assert relbo([-1.0, 2.0], 0.5) == pytest.approx(expected, abs=1e-4)
