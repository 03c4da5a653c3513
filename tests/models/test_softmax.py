"""Softmax regression, against logistic regression, Monte Carlo and differences."""

import numpy as np
import pytest
from scipy.special import log_softmax

import riskbounds
from riskbounds.models import Logistic
from riskbounds.models.catalogue.softmax import SoftmaxModel
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk
from riskbounds.models.rows import Rows
from riskbounds.theory.criteria import Criterion


def example(classes, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.standard_normal((4, 2))[[0, 1, 2, 3, 0]] * [[0.7], [0.7], [0], [0.7], [0.7]]
    rows = Rows(inputs, np.arange(5.0) % classes, rng.dirichlet(np.ones(5)))
    factors = rng.standard_normal((2, 2 * classes, 2 * classes)) / 3
    q = Gaussians.of(rng.standard_normal((2, 2 * classes)), factors @ factors.mT)
    return rows, SoftmaxModel(dim=2, input_norm=3, classes=classes).risk(rows, rng), q


def test_two_classes_are_logistic_regression_on_the_difference():
    rows, risk, q = example(2)
    gaps = np.hstack([-rows.inputs, rows.inputs])
    mean, variance = q.mean @ gaps.T, np.sum(gaps @ q.covariance * gaps, axis=2)
    for criterion, loss in ((Criterion.COLLAPSED, "gibbs"), (Criterion.DIRECT, "bayes")):
        expected = getattr(Logistic(), loss)(mean, variance, 2 * rows.targets - 1)[0]
        assert risk.under(criterion).row_losses(q) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("classes", [3, 5])
def test_the_losses_are_averages_over_q(classes):
    rows, risk, q = example(classes)
    draws = np.random.default_rng(1).multivariate_normal(q.mean[0], q.covariance[0], 100_000)
    logs = log_softmax(draws.reshape(-1, classes, 2) @ rows.inputs.T, axis=1)
    logs = logs[:, rows.targets.astype(int), np.arange(5)]
    assert risk.row_losses(q)[0] == pytest.approx(-logs.mean(axis=0), abs=0.01)
    bayes = risk.under(Criterion.DIRECT).row_losses(q)[0]
    assert bayes == pytest.approx(-np.log(np.exp(logs).mean(axis=0)), abs=0.02)
    assert risk.is_sampled == (classes > 3)


def test_the_derivatives_are_those_of_the_value():
    _, risk, q = example(3)
    rng, at_q, step = np.random.default_rng(2), risk.expand(q), 1e-4
    along, across = rng.standard_normal(6), np.diag(rng.random(6))

    def slope(mean, covariance):
        sides = (Gaussians.of(q.mean + s * mean, q.covariance + s * covariance) for s in (0, step))
        return np.diff([risk.value(side) for side in sides], axis=0)[0] / step

    assert at_q.value == pytest.approx(risk.value(q))
    assert at_q.mean_gradient @ along == pytest.approx(slope(along, 0), abs=1e-4)
    in_covariance = np.sum(at_q.covariance_gradient * across, axis=(1, 2))
    assert in_covariance == pytest.approx(slope(0, across), abs=1e-4)
    exact, by_differences = risk.moments(q.mean[0]), Risk.moments(risk, q.mean[0])
    for name in ("gradient", "hessian", "noise"):
        assert getattr(exact, name) == pytest.approx(getattr(by_differences, name), abs=1e-7)


@pytest.mark.parametrize(("classes", "family"), [(3, "full"), (4, "full"), (3, "diagonal")])
def test_a_check_finds_the_excess_of_the_free_parameters(classes, family):
    options = {"classes": classes, "dim": 2, "family": family}
    report = riskbounds.check("softmax", n=5000, replicates=60, jobs=1, **options)
    (fit,) = report.measured
    assert fit.converged == 60
    assert report["uniform"][0].holds
    # A diagonal q cannot be wide along the shift that all classes share, and pays for it too.
    free = 2 * (classes - 1)
    assert 5000 * fit.predicted.gibbs == pytest.approx(free + (family == "diagonal"), rel=0.01)
    assert abs(fit.gibbs.value - fit.predicted.gibbs) < 4 * fit.gibbs.stderr


def test_a_tables_values_are_its_classes():
    rng = np.random.default_rng(0)
    table = rng.standard_normal((40, 2)), rng.choice([10, 20, 30, 50], 40)
    report = riskbounds.check("softmax", data=table, n=50, replicates=3, jobs=1)
    assert (report.setting["classes"], report.constants["dim"]) == (4, 8)
    with pytest.raises(riskbounds.InputError, match="the target has 4 values"):
        riskbounds.check("softmax", data=table, classes=3, n=50, jobs=1)
