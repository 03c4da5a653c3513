import numpy as np
import pytest
from scipy import special

from riskbounds.guarantees.setup import Setup
from riskbounds.models import Gaussian, Logistic, Square
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.algorithms import Fits
from riskbounds.simulation.scenarios import Scenario


def rows_of(likelihood, inputs, targets, weights):
    return ScoreRisk(
        likelihood=likelihood,
        features=np.array([[inputs]], dtype=float),
        targets=np.array([targets], dtype=float),
        weights=np.array([weights]),
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("logistic", {"smoothing": 0.2}),
        ("gaussian", {}),
        ("square", {}),
        ("ctm", {"topics": 3}),
        ("sparse-gp", {"inducing": 3}),
        ("sparse-gp", {"inducing": 3, "algorithm": "2A"}),
        ("sparse-gp", {"inducing": 3, "likelihood": "logistic"}),
    ],
)
def test_test_rows_agree_with_samples_and_the_truth_is_best(model, options):
    rng = np.random.default_rng(0)
    population = Scenario.simulated(Setup.of(model, options), rng).population
    assert np.linalg.norm(population.best) == pytest.approx(2)
    others = population.best + 0.3 * rng.standard_normal((3, len(population.best)))
    points = Gaussians.points(np.vstack([population.best, others]))
    tested = np.array([population.test(rng).value(points) for _ in range(12)])
    sampled = np.array([population.draw(2000, [rng]).value(points) / 2000 for _ in range(12)])
    error = np.sqrt((tested.var(axis=0) + sampled.var(axis=0)) / 11)
    assert np.all(np.abs(tested.mean(axis=0) - sampled.mean(axis=0)) < 4 * error)
    assert np.all(tested.argmin(axis=1) == 0)


def test_the_search_passes_a_nearer_local_minimum():
    likelihood = Gaussian(noise=0.3, smoothing=0.1)
    rows = rows_of(likelihood, [1, 1], [0.2, -2.5], [0.4, 0.6])
    assert FinitePopulation.searched(rows, 3, np.random.default_rng(0)).best == pytest.approx(-2.5)


def test_the_search_stops_at_the_boundary():
    rows = rows_of(Logistic(), [1], [1], [1.0])
    assert FinitePopulation.searched(rows, 2, np.random.default_rng(0)).best == pytest.approx(2)


@pytest.mark.parametrize(
    ("likelihood", "loss"),
    [
        (Logistic(smoothing=0.1), lambda p: -np.log(0.9 * p + 0.1)),
        (Square(), lambda p: (1 - p) ** 2 / 2),
    ],
)
def test_a_mixture_is_scored_by_its_density(likelihood, loss):
    atoms = Gaussians.of(np.array([[-1.0], [2.0]]), np.array([[[0.5]], [[1.5]]]))
    grid = np.linspace(-12, 14, 4001)
    density = 0.3 * np.exp(-((grid + 1) ** 2)) / 0.5**0.5
    density += 0.7 * np.exp(-((grid - 2) ** 2) / 3) / 1.5**0.5
    density /= density.sum()
    chances = special.expit(np.outer([1, -0.5], grid))
    expected = [0.2, 0.8] @ loss(chances) @ density, [0.2, 0.8] @ loss(chances @ density)
    mixture = Fits(atoms=atoms, shares=np.array([[0.3, 0.7]]), kl=np.zeros(1), converged=np.ones(1))
    rows = rows_of(likelihood, [1, 0.5], [1, -1], [0.2, 0.8])
    assert mixture.risks(rows, [0])[:, 0] == pytest.approx(expected)
