"""The global search, against grids over all of Q in one dimension."""

import numpy as np
import pytest

from riskbounds import InputError
from riskbounds.inference import fit_linear
from riskbounds.models import Gaussian, Logistic
from riskbounds.theory import Family

OPTIONS = {"prior_variance": 10, "family": Family(mean_norm=3, max_variance=1)}


def least_on_a_grid(loss, inputs, counts):
    """The least objective of each row of `counts`, where `loss` maps scores to losses."""
    nodes = np.linspace(-6, 6, 121)
    masses = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    grid = np.meshgrid(np.linspace(-3, 3, 301), np.geomspace(1e-6, 1, 31))
    means, variances = (part.ravel() for part in grid)
    points = means[:, None] + np.sqrt(variances)[:, None] * nodes
    losses = np.einsum("gkr,k->rg", loss(points[:, :, None] * inputs), masses)
    kl = ((means**2 + variances) / 10 - 1 - np.log(variances / 10)) / 2
    return np.min(counts @ losses + kl, axis=1)


def test_by_default_a_fit_passes_the_minimum_that_least_squares_leads_to():
    inputs, targets, counts = np.ones((3, 1)), np.array([-1.05, 0, 1.05]), np.array([900, 200, 880])
    arguments = (Gaussian(noise=0.2, smoothing=0.01), inputs, targets)

    def loss(scores):
        return -np.log(0.99 * np.exp(-((scores - targets) ** 2) / 0.08) / 0.5013256549 + 0.01)

    least = least_on_a_grid(loss, 1.0 * np.ones(3), counts[None])[0]
    fit = fit_linear(*arguments, weights=counts, **OPTIONS)
    assert fit.converged
    assert least - 2 < fit.objective <= least
    assert fit_linear(*arguments, weights=counts, restarts=0, **OPTIONS).objective > least + 1000


def test_a_corner_of_the_family_competes_with_an_interior_point():
    margins, rare = np.array([-1, 0.1]), np.arange(5000, 5400, 20)
    counts = np.column_stack([rare, 10**5 - rare])
    arguments = (Logistic(smoothing=0.01), margins[:, None], [1, 1])
    fit = fit_linear(*arguments, weights=counts, **OPTIONS)
    least = least_on_a_grid(lambda f: -np.log(0.99 / (1 + np.exp(-f)) + 0.01), margins, counts)
    assert np.all((least - 0.2 < fit.objective) & (fit.objective <= least + 1e-3))
    assert fit.mean[0, 0] == pytest.approx(3)
    assert fit.covariance[0, 0, 0] == pytest.approx(1)
    assert fit.mean[-1, 0] < 2
    for index in (0, 9, 19):
        alone = fit_linear(*arguments, weights=counts[index], **OPTIONS)
        assert alone.mean == pytest.approx(fit.mean[index], abs=1e-6)


def test_a_convex_loss_gets_no_restarts():
    arguments = (Logistic(), [[1.0], [-0.5], [0.3]], [1, 1, 0])
    assert fit_linear(*arguments).evaluations == fit_linear(*arguments, restarts=0).evaluations


def test_weights_count_as_repeated_rows():
    rng = np.random.default_rng(0)
    inputs, labels, counts = rng.normal(size=(4, 2)), np.array([1, 0, 1, 1]), np.array([3, 0, 1, 5])
    repeated = fit_linear(Logistic(), inputs.repeat(counts, axis=0), labels.repeat(counts))
    weighted = fit_linear(Logistic(), [inputs] * 2, [labels] * 2, weights=counts)
    assert weighted.objective == pytest.approx([repeated.objective] * 2, abs=1e-6)


@pytest.mark.parametrize("weights", [[1, -1], [1, 1, 1], [1, np.nan], [[[1, 1]]]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        fit_linear(Logistic(), [[1.0], [2.0]], [0, 1], weights=weights)


def test_starts_too_wide_to_integrate_do_not_spoil_the_fit():
    rng = np.random.default_rng(0)
    arguments = (Logistic(smoothing=0.01), 1e4 * rng.normal(size=(30, 2)), rng.random(30) > 0.5)
    alone = fit_linear(*arguments, prior_variance=1e4, restarts=0)
    assert fit_linear(*arguments, prior_variance=1e4).objective <= alone.objective
