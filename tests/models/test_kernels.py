import numpy as np
import pytest
from scipy import special

from riskbounds import InputError
from riskbounds.models import Kernel
from riskbounds.models.kernels import InducingFeatures, choose_inducing_points

INPUTS = np.random.default_rng(0).normal(size=(30, 2))


@pytest.mark.parametrize("name", ["rbf", "matern12", "matern32", "matern52"])
def test_kernels_are_their_definitions(name):
    distance = np.linalg.norm((INPUTS[:10, None] - INPUTS[10:]) / [0.5, 2], axis=2)
    expected = np.exp(-(distance**2) / 2)
    if name != "rbf":
        order = int(name[-2]) / 2
        scaled = np.sqrt(2 * order) * distance
        expected = 2 * (scaled / 2) ** order * special.kv(order, scaled) / special.gamma(order)
    assert Kernel(name, [0.5, 2], 3)(INPUTS[:10], INPUTS[10:]) == pytest.approx(3 * expected)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [0, 1, 1, 2, 3, 0]])
def test_features_give_the_nystrom_kernel_even_with_duplicate_points(rows):
    kernel, distinct = Kernel(variance=2), INPUTS[:4]
    whitened = InducingFeatures(kernel, INPUTS[rows])
    features, cross = whitened(INPUTS), kernel(distinct, INPUTS)
    expected = cross.T @ np.linalg.solve(kernel(distinct, distinct), cross)
    assert features @ features.T == pytest.approx(expected, abs=1e-10)
    assert whitened.latent_variance(features) == pytest.approx(2 - np.diag(expected), abs=1e-10)


def test_features_stay_in_the_ball_that_the_bounds_assume_when_ill_conditioned():
    features = InducingFeatures(Kernel(length_scale=50, variance=2), INPUTS)(INPUTS)
    assert np.sum(features**2, axis=1).max() <= 2 * (1 + 1e-15)


def test_inducing_points_are_cluster_centres_or_all_the_distinct_rows():
    clusters = np.concatenate([INPUTS, INPUTS + 100])
    centres = choose_inducing_points(clusters, 2, Kernel(length_scale=[1, 3]), rng=0)
    assert np.sort(centres, axis=0) == pytest.approx(INPUTS.mean(axis=0) + np.c_[[0, 100]])
    assert len(choose_inducing_points(INPUTS[[0, 1, 1, 0]], 3, Kernel(), rng=0)) == 2


@pytest.mark.parametrize("bad", [{"name": "linear"}, {"length_scale": [1, 0]}, {"variance": -1}])
def test_a_bad_kernel_is_refused(bad):
    with pytest.raises(InputError, match="must be"):
        Kernel(**bad)
