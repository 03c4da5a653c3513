"""The search for the best point, against dense grids and closed forms."""

import numpy as np
import pytest

from riskbounds.models import Gaussian, Logistic, Square
from riskbounds.models.best_point import best_point, local_minimum
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.models.topic_risk import TopicRisk
from riskbounds.theory.criteria import Criterion

AXIS = np.linspace(-3.2, 3.2, 161)
GRID = Gaussians.points(within_ball(np.stack(np.meshgrid(AXIS, AXIS), axis=2).reshape(-1, 2), 3))


def population(likelihood, inputs, targets, weights):
    return ScoreRisk(
        likelihood=likelihood, features=inputs.T[None], targets=targets[None], weights=weights[None]
    )


def risk_at(rows, point):
    return rows.value(Gaussians.points(point[None]))[0]


@pytest.mark.parametrize(
    "loss", [Logistic(smoothing=0.1), Square(), Gaussian(noise=0.1, smoothing=0.01), "2A", "2Bi"]
)
def test_no_point_of_a_grid_beats_the_best_point(loss):
    rng = np.random.default_rng(0)
    for size in range(2, 20, 2):
        weights = rng.dirichlet(np.ones(size))
        if isinstance(loss, str):
            topics, draws = rng.dirichlet(np.ones(size), 3), np.zeros((2, 2))
            rows = TopicRisk(weights=weights[None], topics=topics, draws=draws)
            rows = rows.under(Criterion(loss))
        else:
            targets = loss.sample(rng.normal(size=size), rng)
            rows = population(loss, rng.normal(size=(size, 2)), targets, weights)
        best = best_point(rows, 3, rng)
        assert np.linalg.norm(best) <= 3 + 1e-14
        assert risk_at(rows, best) <= rows.value(GRID).min() + 1e-14


def test_a_narrow_minimum_is_found_among_many():
    rng = np.random.default_rng(0)
    inputs, hidden = rng.normal(size=(200, 3)), np.array([1.5, -2, 0.5])
    targets = np.where(np.arange(200) < 40, inputs @ hidden, rng.normal(size=200))
    rows = population(Gaussian(noise=0.01, smoothing=0.01), inputs, targets, np.full(200, 1 / 200))
    assert best_point(rows, 3, rng) == pytest.approx(hidden, abs=0.01)


@pytest.mark.parametrize(("radius", "expected"), [(5, np.log(7 / 3)), (0.5, 0.5), (0, 0)])
def test_the_risk_is_right_to_rounding_where_the_rows_leave_directions_flat(radius, expected):
    inputs = np.array([[0.6, 0.8, 0]] * 2)
    rows = population(Logistic(), inputs, np.array([1.0, -1]), np.array([0.7, 0.3]))
    least = 0.7 * np.logaddexp(0, -expected) + 0.3 * np.logaddexp(0, expected)
    found = local_minimum(rows, np.array([-0.2, 0.1, 0.3]), radius)
    assert risk_at(rows, found) == pytest.approx(least, abs=5e-15)
