"""Poisson regression, against SciPy's law and its quadrature."""

import numpy as np
import pytest
from scipy import stats

import riskbounds
from riskbounds.models.likelihoods.poisson import Poisson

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
