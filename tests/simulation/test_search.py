"""The search's quick stand-ins agree with what judges, and it finds what is known to be hard."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import riskbounds
from riskbounds.guarantees.setup import Setup
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.rows import Rows
from riskbounds.models.stacks import stacked
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.attack.counts import common_counts
from riskbounds.simulation.attack.evolution import evolved, started
from riskbounds.simulation.attack.goals import Statistic
from riskbounds.simulation.attack.objective import Candidate, Excess
from riskbounds.simulation.attack.parametrisations import parametrisations
from riskbounds.simulation.attack.search import Search
from riskbounds.simulation.measuring import RESTARTS
from riskbounds.simulation.workers import Workers

MODELS = [
    ("poisson", {"dim": 2, "target_bound": 3}),
    ("softmax", {"dim": 2}),
    ("sparse-gp", {"dim": 2, "inducing": 3, "smoothing": 0}),
    ("ctm", {"topics": 3}),
]


def excess_of(model, n, **options):
    setup = Setup.of(model, options)
    goal = Statistic("gibbs", None)
    parts = {"model": setup.model, "problem": setup.problem, "algorithm": None}
    return Excess(goal=goal, n=n, well_specified=False, **parts)


def generation(excess, count=4):
    rng = np.random.default_rng(0)
    kinds = parametrisations(excess.problem, excess.model.input_dim, excess.n, False, rng)
    kind = next(each for each in kinds if not each.ties)
    return excess.candidates([kind(kind.random(rng)) for _ in range(count)])


def in_full(excess):
    return replace(excess, algorithm=VariationalInference(restarts=RESTARTS))


def test_common_counts_are_multinomial():
    weights = np.array([0.69, 0.0, 0.29, 0.01, 0.01])
    counts = common_counts(100, np.array([weights[::-1], weights]), 4000, 0)[1]
    assert np.all(counts.sum(axis=1) == 100)
    assert counts.mean(axis=0) == pytest.approx(100 * weights, abs=0.05)
    assert np.cov(counts.T) == pytest.approx(stats.multinomial.cov(100, weights), abs=0.5)
    assert np.mean(counts[:, -1] == 0) == pytest.approx(0.99**100, abs=0.01)


def test_evolution_climbs_a_narrow_ridge():
    def values(points):
        return -((points.sum(axis=1) - 1) ** 2) - 1000 * np.ptp(points, axis=1) ** 2

    state, rng = started(np.zeros(4), 0.2), np.random.default_rng(0)
    for _ in range(100):
        state = evolved(state, values, rng)
    assert state[0] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("model", "options"), MODELS)
def test_a_stack_of_risks_is_each_of_them(model, options):
    excess, rng = excess_of(model, 100, **options), np.random.default_rng(0)
    risks = [excess.model.fixed_risk(each.rows) for each in generation(excess)]
    owners = np.array([2, 0, 2, 3])
    q = Gaussians.isotropic(rng.normal(size=(4, risks[0].dim)), 0.1)
    together = stacked(risks)[owners].expand(q)
    for index, owner in enumerate(owners):
        for name, alone in vars(risks[owner].expand(q[index : index + 1])).items():
            assert getattr(together, name)[index] == pytest.approx(alone[0], abs=1e-9)


@pytest.mark.parametrize(("model", "options"), MODELS[:3])
def test_a_generations_rough_fits_have_the_excess_of_exact_ones(model, options):
    excess = excess_of(model, 1000, **options)
    candidates = generation(excess)
    assert excess(candidates, 16, 0) == pytest.approx(in_full(excess)(candidates, 16, 0), rel=0.02)


@pytest.mark.parametrize(("axes", "target"), [(4, 2.35), (5, 2.25)])
def test_rough_fits_find_the_best_well_or_the_wide_gaussian_that_beats_it(axes, target):
    inputs, signs = np.repeat(np.eye(5)[:axes], 2, axis=0), np.tile([1, -1], axes)
    rows = Rows(inputs, target * signs, (1 + 0.016 * signs) / (2 * axes))
    excess, candidates = excess_of("gaussian", 10_000), [Candidate(rows, np.zeros(5), axes)]
    assert excess(candidates, 16, 0) == pytest.approx(in_full(excess)(candidates, 16, 0), abs=3e-4)


def test_tied_wells_are_found_at_any_options():
    # At x = 1 with y = ±3, the wells w = ±2 differ in each loss by σ, so √n·X tends to σ·τΦ(−τ).
    n, noise = 10**6, 0.8
    near, far = -np.log(0.99 * stats.norm.pdf([1, 5], scale=noise) + 0.01)
    known = (far - near) * 0.75 * stats.norm.cdf(-0.75) / math.sqrt(n)
    options = {"dim": 1, "mean_norm": 2, "noise": noise, "max_variance": 0.1}
    report = riskbounds.attack("gaussian", n=n, effort=0.02, replicates=600, jobs=1, **options)
    assert report.brackets[0].found > 0.9 * known
    assert report.brackets[0].lower > 0.6 * known


def test_a_search_stops_once_it_has_settled():
    excess = excess_of("logistic", 100, dim=1, smoothing=0)
    found = Search(excess, 12_000, 0, Workers(), None)()
    assert found.settled
    assert found.work < 6000


def test_the_effort_limits_an_exact_sum_too():
    options = {"loss": "min(1,abs(y-f))", "labels": "real", "smoothing": 0, "dim": 2}
    report = riskbounds.attack("custom", n=40, effort=0.002, jobs=1, **options)
    assert report.measured[0].replicates <= 1000


def test_the_report_says_when_the_effort_ran_out_first():
    report = riskbounds.attack("logistic", n=100, dim=2, smoothing=0, effort=0.002, jobs=1)
    assert report.brackets[0].settled is False
    assert "the effort ran out" in str(report)
