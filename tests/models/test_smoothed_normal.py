"""The smoothed Gaussian loss's averages, against a very fine sum of its definition."""

import numpy as np
import pytest
from scipy import stats

from riskbounds.models import Gaussian

NODES = np.linspace(-9, 9, 60_001)
MASSES = stats.norm.pdf(NODES) / stats.norm.pdf(NODES).sum()


@pytest.mark.parametrize("smoothing", [0, 1e-6, 0.01, 0.9])
@pytest.mark.parametrize("latent", [None, np.array([0, 1e-4, 0.3, 0.01])])
@pytest.mark.parametrize("noise", [0.01, 1])
def test_averages_are_accurate_for_narrow_and_wide_gaussians_alike(noise, latent, smoothing):
    mean, deviation = np.array([0.02, -0.5, 2, 1.1]), np.array([1e-2, 0.02, 0.9, 2.5])
    spread = np.sqrt(noise**2 + (0 if latent is None else latent))
    density = stats.norm.logpdf(0.01, mean + deviation * NODES[:, None], spread)
    floor = np.log(smoothing) if smoothing else -np.inf
    losses = -np.logaddexp(np.log1p(-smoothing) + density, floor)
    # By Stein's identity, the derivatives are averages against Hermite polynomials.
    expected = [
        (MASSES * polynomial) @ losses / deviation**order
        for order, polynomial in enumerate([1, NODES, NODES**2 - 1])
    ]
    likelihood, arguments = Gaussian(noise=noise, smoothing=smoothing), (mean, deviation**2, latent)
    found = likelihood.collapsed(*arguments, np.array(0.01))
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-7, abs=1e-7)
    alone = likelihood.collapsed(*arguments, np.array(0.01), derivatives=False)[0]
    assert alone == pytest.approx(expected[0], rel=1e-12, abs=1e-10)


@pytest.mark.parametrize("latent", [0, 1e-4, 1e-3, 0.5])
def test_outcomes_sum_a_loss_over_the_target_at_any_latent_variance(latent):
    likelihood, latent = Gaussian(noise=0.01, smoothing=0.01), np.array([latent])
    targets, chances = likelihood.outcomes(np.zeros(1), latent)
    fine, mean = np.sqrt(1e-4 + latent) * NODES[::10, None], np.array([0.015])
    for loss in (likelihood.gibbs, likelihood.bayes):
        expected = MASSES[::10] @ loss(mean, latent, fine)[0] / MASSES[::10].sum()
        assert np.sum(chances * loss(mean, latent, targets)[0]) == pytest.approx(
            expected[0], abs=1e-8
        )
