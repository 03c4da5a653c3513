"""Proofs of global optimality, against a loss whose Gaussian mean has a closed form."""

import numpy as np
import pytest

from riskbounds.inference.descent import Iterates
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimality.proving import TIE, global_optima, prove_or_move
from riskbounds.inference.optimality.quadratics import Quadratics
from riskbounds.inference.optimality.rise import Grid, Rise
from riskbounds.inference.optimiser import minimise_from
from riskbounds.models import Custom, Gaussian
from riskbounds.models.best_point import local_minima
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.theory import DiagonalFamily, Family
from riskbounds.theory.gaussian import Prior

COSINE, PRIOR_VARIANCE, STARTS = Custom("1-cos(2*(y-f))", labels="real"), 2.0, 12


def objective_of(inputs, targets, counts, family, likelihood=COSINE, eta=1.0):
    """The same sample for each of some starts."""
    weights = np.tile(np.asarray(counts, float), (STARTS, 1))
    rows = {"features": inputs.T[None].copy(), "targets": np.array([targets]), "weights": weights}
    prior = Prior(dim=inputs.shape[1], mean=np.zeros(()), variance=np.array(PRIOR_VARIANCE))
    return Objective(ScoreRisk(likelihood=likelihood, **rows), prior, family, eta)


def random_objective(rng, dim):
    floor, cap = rng.choice([0, 0, 0.05]), rng.choice([0.1, 1])
    family = rng.choice([Family, DiagonalFamily])(
        mean_norm=rng.choice([1, 3]), min_variance=floor, max_variance=cap
    )
    inputs, counts = rng.uniform(-0.7, 0.7, (4, dim)), rng.integers(1, 5, 4) * rng.choice([1, 100])
    return objective_of(inputs, rng.uniform(-2, 2, 4), counts, family, eta=rng.choice([0.3, 1]))


def members(objective, rng, count):
    family, dim = objective.family, objective.risk.dim
    means = within_ball(rng.normal(size=(count, dim)) * family.mean_norm / 1.5, family.mean_norm)
    axes = np.linalg.qr(rng.normal(size=(count, dim, dim)))[0]
    return Gaussians(means, 10 ** rng.uniform(-4, 0.5, (count, dim)), axes).projected(family)


def nats(objective, means, covariances):
    """η times the objective, less a constant."""
    rows = objective.risk.observed(0)
    variances = np.einsum("ji,rik,jk->rj", rows.inputs, covariances, rows.inputs)
    losses = 1 - np.cos(2 * (rows.targets - means @ rows.inputs.T)) * np.exp(-2 * variances)
    squares = np.sum(means**2, axis=1) + np.trace(covariances, axis1=1, axis2=2)
    kl = (squares / PRIOR_VARIANCE - np.linalg.slogdet(covariances)[1]) / 2
    return objective.eta * losses @ rows.weights + kl


def local_optima(objective, rng):
    state = minimise_from(objective, members(objective, rng, STARTS), 1e-11)
    return state[np.flatnonzero(state.converged(1e-10))]


@pytest.mark.parametrize("logarithmic", [True, False])
def test_the_objective_rises_at_least_as_its_table_says(logarithmic):
    rng, compared = np.random.default_rng(0), 0
    for dim in [1, 2, 3] * 6:
        objective = random_objective(rng, dim)
        fit, one = local_optima(objective, rng).q[:1], objective[np.arange(1)]
        with np.errstate(all="ignore"):
            rise = Rise.of(one, fit, Grid.of(one, 8), logarithmic=logarithmic)
        others = members(objective, rng, 3000)
        # Far from the fit's own covariance the bound is loose, so most are near it.
        share = rng.random((3000, 1, 1)) ** 4
        covariances = share * others.covariance + (1 - share) * fit.covariance
        steps = (others.mean - fit.mean) * rng.random((3000, 1)) ** 2
        moves = steps @ rise.lines.units[0]
        said = np.sum(rise.ratios(np.zeros(3000, int), moves) * moves**2, axis=1) / 2
        said += steps @ rise.gradient[0] + np.vecdot(steps @ rise.precision, steps) / 2
        true = nats(one, fit.mean + steps, covariances) - nats(one, fit.mean, fit.covariance)
        if not np.isnan(said).any():
            assert -1e-6 < np.min(true - said) < 0.01
            compared += 1
    assert compared >= 12


def test_only_the_least_of_the_local_optima_is_proved():
    rng, proved_best, beaten = np.random.default_rng(1), 0, 0
    for dim in [1, 2] * 10:
        objective = random_objective(rng, dim)
        fits, others = local_optima(objective, rng).q, members(objective, rng, 20_000)
        values = nats(objective, fits.mean, fits.covariance)
        distinct = np.unique(values.round(4), return_index=True)[1]
        least = min(values.min(), nats(objective, others.mean, others.covariance).min())
        proved, _ = global_optima(objective[distinct], fits[distinct])
        assert not np.any(proved & (values[distinct] > least + TIE))
        proved_best, beaten = proved_best + proved[0], beaten + len(distinct) - 1
    assert proved_best >= 15
    assert beaten >= 5


@pytest.mark.parametrize(("lead", "proved"), [(0, [True, True]), (0.01, [True, False])])
def test_a_well_that_is_a_little_deeper_is_told_from_a_tie(lead, proved):
    family, robust = Family(mean_norm=3, max_variance=1), Gaussian(noise=0.5, smoothing=0.01)
    objective = objective_of(np.ones((2, 1)), [2, -2], [50 + lead, 50], family, robust)[:2]
    wells = minimise_from(objective, Gaussians.isotropic(np.array([[2.0], [-2.0]]), 0.01), 1e-11)
    assert global_optima(objective, wells.q)[0].tolist() == proved


def test_a_fit_that_is_beaten_moves_to_where_its_proof_failed():
    family, robust = Family(mean_norm=3, max_variance=1), Gaussian(noise=0.1, smoothing=0.01)
    objective = objective_of(np.ones((3, 1)), [-2, 0, 1.7], [30, 20, 31], family, robust)[:1]
    state = minimise_from(objective, Gaussians.isotropic(np.zeros((1, 1)), 0.001))
    assert abs(state.q.mean.item()) < 0.01
    assert prove_or_move(objective, state).all()
    assert state.q.mean.item() == pytest.approx(1.7, abs=0.01)


def test_a_fit_that_has_not_converged_is_not_proved():
    objective = objective_of(np.ones((1, 1)), [0], [9], Family(mean_norm=1, max_variance=1))[:1]
    state = Iterates.at(objective, Gaussians.isotropic(np.zeros((1, 1)), 0.5))
    assert not prove_or_move(objective, state).any()


def test_the_best_point_is_proved_and_no_other_minimum():
    rng, grid = np.random.default_rng(2), np.linspace(-3, 3, 6001)[:, None]
    inputs, targets = np.array([[1], [0.6], [-0.45]]), np.array([0.3, 1, 1.2])
    objective = objective_of(inputs, targets, [30, 20, 10], Family(mean_norm=3, max_variance=1))
    points = local_minima(objective.risk, rng.uniform(-3, 3, (STARTS, 1)), 3)
    best = grid[np.argmax(np.cos(2 * (targets - grid @ inputs.T)) @ [30, 20, 10])]
    is_best = np.abs(points - best)[:, 0] < 0.01
    assert 0 < is_best.sum() < STARTS
    assert np.array_equal(global_optima(objective, Gaussians.points(points))[0], is_best)


def test_no_point_below_the_level_is_cleared_or_cut_off():
    rng, count = np.random.default_rng(3), 400
    noise, centres = rng.normal(size=(count, 3, 3)), rng.uniform(-1, 1, (count, 3))
    hessian = noise + noise.mT + rng.uniform(0, 8, (count, 1, 1)) * np.eye(3)
    origin, gradient = rng.uniform(-1, 1, (2, count, 3))
    quadratics = Quadratics(origin, rng.normal(size=count) - 1, gradient, hessian)
    low, high = centres + rng.random((2, count, 3)) * np.reshape([-1, 1], (2, 1, 1))
    least = quadratics.least(low, high, 1.2, 0.0)
    points = np.clip(rng.uniform(low - 0.1, high + 0.1, (2000, count, 3)), low, high)
    steps = points - origin
    values = np.einsum("pri,rij,prj->pr", steps, hessian, steps) / 2 + np.vecdot(steps, gradient)
    below = (values + quadratics.value < 0) & (np.linalg.norm(points, axis=2) <= 1.2)
    kept = np.all((least.low <= points) & (points <= least.high), axis=2) & ~least.cleared
    assert kept[below].all()
    assert least.cleared.sum() > np.sum(~below.any(axis=0)) / 2
    assert below.any(axis=0).sum() > count / 4
