import numpy as np
import pytest
from scipy import stats

from riskbounds.inference.boosting import Mixture
from riskbounds.inference.boosting.constrained import boost_within
from riskbounds.theory import Family


def grow(case, mean, covariance, family, seed=0):
    single = {"mean": np.array(mean), "covariance": np.array(covariance)}
    functions = case["log_density"], case["gradient"]
    return boost_within(*functions, **single, family=family, components=3, rng=seed)


def as_mixture(weights, means, covariances):
    return Mixture("full", np.array(weights), np.array(means), np.linalg.cholesky(covariances))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "family",
    [
        Family(),
        Family(mean_norm=1, min_variance=0.4, max_variance=0.9),
        Family(mean_norm=0.6, min_variance=0.5, max_variance=0.5),
    ],
)
def test_atoms_stay_in_the_family_and_the_figures_are_true(targets, divergence, family, seed):
    mean, covariance = [0.0, 0.5], 0.5 * np.eye(2)
    found = grow(targets.banana, mean, covariance, family, seed)
    variances = np.linalg.eigvalsh(found.covariances)
    assert np.linalg.norm(found.means, axis=1).max() <= family.mean_norm
    assert family.min_variance - 1e-14 <= variances.min()
    assert variances.max() <= family.max_variance + 1e-14

    mixture = as_mixture(found.weights, found.means, found.covariances)
    single, log_density = as_mixture([1.0], [mean], [covariance]), targets.banana["log_density"]
    gain = divergence(single, log_density) - divergence(mixture, log_density)
    assert gain > 0
    assert abs(found.gain.value - gain) < 5 * found.gain.stderr
    assert abs(found.entropy.value + divergence(mixture, lambda x: 0)) < 5 * found.entropy.stderr


def test_a_perfect_gaussian_comes_back_unchanged_and_cheaply(targets):
    counts = []

    def counted(points):
        counts.append(len(points))
        return targets.normal["log_density"](points)

    found = grow(targets.normal | {"log_density": counted}, [0.0], [[1.0]], Family())
    assert (found.means.tolist(), found.covariances.tolist()) == ([[0]], [[[1]]])
    assert found.entropy.value == pytest.approx(stats.norm.entropy())
    assert sum(counts) < 500


def test_a_family_of_one_gives_no_gain(targets):
    family = Family(mean_norm=0, min_variance=1, max_variance=1)
    found = grow(targets.poster, [0.0], [[1.0]], family)
    assert (found.weights.tolist(), found.gain.value) == ([1], 0)
