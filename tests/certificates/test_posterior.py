import math

import mpmath as mp
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from scipy.stats import norm

from riskbounds import certify, gaussian_kl
from riskbounds.certificates.losses import LogLoss, Miss, ZeroOne
from riskbounds.certificates.posterior import Sample, Weights, bound_and_gradient

DEFINITIONS = {
    ZeroOne(): lambda f, y: float(f * y <= 0),
    Miss(tolerance=0.5): lambda f, y: float(abs(f - y) > 0.5),
    LogLoss(smoothing=0.01): lambda f, y: -math.log(0.99 * (1 + math.tanh(f * y / 2)) / 2 + 0.01),
    LogLoss(smoothing=0.01, noise=0.2): lambda f, y: (
        -math.log(0.99 * math.exp(-((f - y) ** 2) / 0.08) / math.sqrt(0.08 * math.pi) + 0.01)
    ),
}


@pytest.mark.parametrize("loss", DEFINITIONS)
@pytest.mark.parametrize("deviation", [0.01, 0.7, 9])
def test_the_gibbs_loss_is_the_integral_of_its_definition(loss, deviation):
    mean, definition = -0.6, DEFINITIONS[loss]
    ends = mean - 9 * deviation, mean + 9 * deviation
    breaks = [point for point in (-1.5, -0.5, 0) if ends[0] < point < ends[1]]
    exact, _ = quad(
        lambda f: definition(f, -1) * norm.pdf(f, mean, deviation), *ends, points=breaks, limit=200
    )
    sample = Sample(np.ones((1, 1)), -np.ones(1), loss)
    (found,) = sample.losses(Weights(np.array([mean]), np.array([deviation])))
    assert loss.restored(found) == pytest.approx(exact, abs=1e-9)
    (point,) = loss.point(np.array([mean]), -np.ones(1))
    assert loss.restored(point) == pytest.approx(definition(mean, -1))


def test_a_score_too_wide_to_integrate_is_charged_the_whole_loss():
    sample = Sample(np.array([[1e9], [1.0]]), np.ones(2), LogLoss(smoothing=0.01))
    wide, narrow = sample.losses(Weights(np.ones(1), np.ones(1)))
    assert wide == 1
    assert narrow < 0.1


def test_cancellation_in_a_score_cannot_lower_the_loss():
    features, mean = np.ones((1, 3)), np.array([1e16, -0.9, -1e16])
    (found,) = Sample(features, np.ones(1), ZeroOne()).losses(Weights(mean, np.ones(3)))
    assert found >= mp.ncdf(0.9 / mp.sqrt(3))


def test_the_kl_is_that_of_two_gaussians():
    mean, deviation, centre, unit = np.random.default_rng(0).uniform(0.1, 2, (4, 6))
    expected = gaussian_kl(mean, np.diag(deviation**2), centre, np.diag(unit**2))
    assert Weights(mean, deviation).kl_from(Weights(centre, unit)) == pytest.approx(expected)


@pytest.mark.parametrize("loss", DEFINITIONS)
def test_the_gradient_is_that_of_the_bound(loss):
    rng = np.random.default_rng(0)
    sample = Sample(rng.normal(size=(30, 3)), rng.choice([-1.0, 1.0], 30), loss)
    given = (sample, Weights(rng.normal(size=3), np.full(3, 0.4)), 5.0)
    move = rng.normal(size=6) / 3
    by_differences = approx_fprime(move, lambda move: bound_and_gradient(move, *given)[0], 1e-7)
    assert bound_and_gradient(move, *given)[1] == pytest.approx(by_differences, abs=1e-4)


@pytest.mark.parametrize("predictor", ["gibbs", "point"])
@pytest.mark.parametrize("options", [{"tolerance": 0.1}, {"loss": "log"}])
def test_rounding_to_the_targets_units_cannot_break_the_bound(predictor, options):
    """Floats near 10¹⁵ are ⅛ apart, which is more than the tolerance and the noise."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(24_000, 1))
    targets = 1e15 + (5 * inputs[:, 0] + rng.normal(0, 0.04, 24_000))
    certificate = certify(inputs[:4000], targets[:4000], predictor=predictor, **options)
    inputs, targets = inputs[4000:], targets[4000:]
    if certificate.loss == "miss":
        losses = abs(certificate.draw(inputs, rng=0) - targets) > 0.1
    else:
        found, unit = certificate.predictions(inputs), certificate.prior.target_scaling.unit
        densities = unit * norm.pdf(targets - found.mean, 0, found.density_deviation)
        losses = -np.log(0.99 * densities + 0.01)
    assert losses.mean() <= certificate.bound


def test_rounding_far_below_the_tolerance_costs_nothing():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1000, 1))
    targets = 5 * inputs[:, 0] + rng.normal(0, 0.04, 1000)
    near, far = (certify(inputs, origin + targets, tolerance=1).bound for origin in (0, 1e12))
    assert far == pytest.approx(near, rel=1e-3)
