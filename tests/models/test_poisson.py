"""Poisson regression, against SciPy's law and its quadrature."""

import numpy as np
import pytest
from scipy import optimize, stats

import riskbounds
from riskbounds.inference import fit_linear
from riskbounds.models import Custom, Poisson

NODES = np.linspace(-14, 14, 56_001)


@pytest.mark.parametrize(
    ("mean", "variance", "count"),
    [
        (0.3, 0.5, 2),
        (-3, 1, 0),
        (3, 1, 0),
        (0, 1, 300),
        (1, 4, 1),
        (2, 1e-9, 5),
        (4, 0.009, 30),
        (2, 0, 5),
    ],
)
def test_the_gibbs_and_bayes_losses(mean, variance, count):
    def losses(mean):
        logs = stats.poisson.logpmf(count, np.exp(mean + np.sqrt(variance) * NODES))
        weights = stats.norm.pdf(NODES) * (NODES[1] - NODES[0])
        return np.array([-weights @ logs, -np.log(weights @ np.exp(logs))])

    step, arguments = 1e-3, np.array([[mean], [variance], [count]], dtype=float)
    below, at, above = (losses(mean + shift) for shift in (-step, 0, step))
    expected = np.array([at, (above - below) / (2 * step), (above - 2 * at + below) / step**2])
    found = np.hstack([Poisson().gibbs(*arguments), Poisson().bayes(*arguments)])
    assert found[0] == pytest.approx(expected[0], rel=1e-11, abs=1e-9)
    assert found[1:] == pytest.approx(expected[1:], rel=1e-4, abs=1e-5)


def test_a_check_measures_y_and_meets_its_prediction():
    report = riskbounds.check("poisson", n=2000, dim=2, replicates=40, jobs=1)
    (fit,), rate = report.measured, np.exp(2)
    assert report.setting["target_rms"] == pytest.approx(np.sqrt(rate + rate**2), rel=1e-5)
    assert report["uniform"][0].holds
    assert 2000 * fit.predicted.gibbs == pytest.approx(2, rel=0.01)
    assert abs(fit.gibbs.value - fit.predicted.gibbs) < 4 * fit.gibbs.stderr


def test_a_target_must_be_a_count():
    with pytest.raises(riskbounds.InputError, match="whole number"):
        riskbounds.check("poisson", n=5, population=([[1.0], [0.5]], [1, -2], [0.5, 0.5]))
    with pytest.raises(riskbounds.InputError, match="whole number"):
        riskbounds.check("poisson", n=5, data=([[1.0], [0.5], [0.0]], [1, 2.5, 4]))


@pytest.mark.parametrize("likelihood", [Poisson(), Custom("exp(f) - y*f")], ids=["own", "typed"])
@pytest.mark.parametrize("prior_mean", [0, 900])
@pytest.mark.parametrize("count", [0, 3, 1e6, 1e12])
def test_a_fit_converges_at_any_scale_of_the_counts(likelihood, prior_mean, count):
    # At the optimum, with r the expected sum of rates, 1/v = r + 1/100 and r = Σy − (m − μ)/100.
    def optimum(log_rates):
        variance = 1 / (np.exp(log_rates) + 1 / 100)
        return log_rates - np.log(20) - variance / 2, variance

    def imbalance(log_rates):
        return np.exp(log_rates) - 20 * count + (optimum(log_rates)[0] - prior_mean) / 100

    mean, variance = optimum(optimize.brentq(imbalance, -20, 40, xtol=1e-14))
    prior = {"prior_mean": prior_mean, "prior_variance": 100}
    fit = fit_linear(likelihood, np.ones((20, 1)), np.full(20, count), **prior)
    assert fit.converged
    assert fit.mean[0] == pytest.approx(mean, abs=2e-3 * np.sqrt(variance))
    assert fit.covariance[0, 0] == pytest.approx(variance, rel=2e-3)


def test_a_population_of_large_counts_is_checked():
    counts = [[1.0], [1.0]], [19_860, 20_140], [0.5, 0.5]
    (fit,) = riskbounds.check("poisson", n=20, population=counts, mean_norm=12, jobs=1).measured
    assert fit.gibbs.value == pytest.approx((1 + 140**2 / 20_000) / (2 * 20), rel=1e-3)
