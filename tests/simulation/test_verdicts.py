"""All the evidence of a run reaches its verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import riskbounds
from riskbounds.cli.main import cli
from riskbounds.guarantees.setup import Setup
from riskbounds.models import Custom, Logistic
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.rows import Rows
from riskbounds.simulation import confidence, scenarios
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.floors import least_excess
from riskbounds.simulation.measuring import RESTARTS
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.replicates import RISKS, Study, outcome_type
from riskbounds.simulation.verdicts import judged
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.bounds.record import Method


def check(model="logistic", **options):
    return riskbounds.check(model, **{"n": 60, "replicates": 8, "jobs": 1, **options})


def outcomes_of(excesses, converged=True, error=0.0):
    fits = np.zeros(len(excesses), outcome_type(1))
    fits["gibbs"] = fits["bayes"] = excesses
    fits["converged"] = fits["optimal"] = converged
    fits["error_gibbs"] = error
    return Outcomes(fits, {"gibbs": 0.0})


def claim(formula):
    return riskbounds.bound("logistic", n=100, bounds=[f"mine={formula}"])["mine"][0]


@pytest.mark.parametrize(
    ("draw", "floor"),
    [
        (lambda rng, size: rng.exponential(size=size), 0),
        (lambda rng, size: rng.uniform(-9, 11, size), -9),
        (lambda rng, size: np.where(rng.random(size) < 0.99, 1.1, -8.9), -9),
        # The low outcome is often missed altogether, which leaves Student's t no spread.
        (lambda rng, size: (rng.random(size) < 0.95) / 0.95, 0),
    ],
)
def test_the_lower_limit_passes_the_mean_no_more_often_than_stated(draw, floor):
    samples = draw(np.random.default_rng(0), (400, 30))
    limits = np.array([confidence.mean_limit(sample, floor, 0.05) for sample in samples])
    # Binomial(400, 0.05) passes 35 with chance 0.0006.
    assert np.sum(limits > 1) <= 35


def test_the_lower_limit_closes_in_on_the_mean():
    sample = np.random.default_rng(0).exponential(size=10_000)
    assert 0.94 < confidence.mean_limit(sample, 0, 0.001) < sample.mean() - 0.03


@pytest.mark.parametrize(("above", "holds"), [(0, True), (5, None), (13, None), (14, False)])
def test_a_bound_in_probability_is_judged_by_its_violations(above, holds):
    # Binomial(100, 0.05) reaches 13 with chance 0.0015, and 14 with chance 0.0005.
    outcomes = outcomes_of(2.0 * (np.arange(100) < above))
    verdict = judged(claim("1; confidence=0.95"), outcomes, 0.001)
    assert (verdict.holds, verdict.violations) == (holds, above)


@pytest.mark.parametrize("replicates", [2, 3, 5])
def test_a_mean_above_the_bound_never_holds(replicates):
    report = check(replicates=replicates, bounds=["low=0.001*dim/n"])
    assert report["low"][0].holds is not True
    assert "Every bound holds" not in report.headline()


@pytest.mark.parametrize(("failed", "holds"), [(1, False), (24, None)])
def test_converged_fits_alone_can_refute(failed, holds):
    excesses = np.random.default_rng(0).uniform(0.5, 1.5, 25)
    assert (
        judged(claim("0.001"), outcomes_of(excesses, np.arange(25) >= failed), 0.001).holds is holds
    )


def test_failed_fits_do_not_refute_by_their_own_risks():
    excesses = np.where(np.arange(100) < 50, 9.0, 0.5)
    assert judged(claim("1"), outcomes_of(excesses, excesses < 1), 0.001).holds is None


def test_a_refuted_assumption_on_psi_is_a_verdict():
    line = (
        "check logistic --n 10000 --psi sub-gaussian --psi-variance 1e-12 --replicates 2 --jobs 1"
    )
    result = CliRunner().invoke(cli, line.split())
    assert result.exit_code == 1
    assert "An assumption is REFUTED" in result.stdout


def test_a_true_assumption_on_psi_stands():
    report = check(psi="sub-gaussian", psi_variance=np.log(100) ** 2 / 4)
    assert report["sharp"][0].holds
    assert not report.violated


@pytest.mark.parametrize(
    ("smoothing", "constant", "name"),
    [
        (0.01, "hessian", "curvature"),
        (0.01, "loss_range", "range"),
        (0, "convex_lipschitz", "slope"),
    ],
)
def test_a_likelihood_with_a_false_constant_is_caught(smoothing, constant, name):
    @dataclass(frozen=True, kw_only=True)
    class Mistaken(Logistic):
        def constants(self, ops):
            true = super().constants(ops)
            return replace(true, **{constant: getattr(true, constant) / 2})

    report = check(Mistaken(smoothing=smoothing))
    assert report.violated
    assert name in report["sharp"][0].refuted
    assert not any(bound.holds for bound in report.bounds)


def test_a_false_bound_on_the_kl_is_caught(monkeypatch):
    honest = BOUNDS["sharp"].typical

    def derive(ops, given, n, chosen):
        found = honest.derive(ops, given, n, chosen)
        return replace(found, constants=found.constants | {"kl_bound": ops.number(0.01)})

    planted = [replace(honest, derive=derive)]
    monkeypatch.setitem(BOUNDS, "sharp", replace(BOUNDS["sharp"], theorems=lambda problem: planted))
    report = check()
    assert "KL" in report["sharp"][0].refuted
    assert report["paper"][0].holds


def clustered_table():
    """Targets in three clusters, whose mean lies at the smallest."""
    targets = np.repeat([-1.0, 0.0, 2.0], [20, 10, 10])
    signs = np.tile([1.0, -1.0], 20)
    return signs[:, None], signs * targets


def test_rescued_fits_are_counted_beside_the_excess_without_rescue():
    report = check("gaussian", data=clustered_table(), noise=0.15, n=2000)
    fit = report.fit_at(2000)
    assert fit.rescued == 8
    assert fit.gibbs.value < 0.01 < report["sharp"][0].value < fit.unaided.gibbs
    assert "rescued" in repr(report)


def test_a_missed_best_point_is_found_from_the_fits(monkeypatch):
    options = {"data": clustered_table(), "noise": 0.6, "n": 2000}
    expected = check("gaussian", **options).fit_at(2000).gibbs.value
    missed = classmethod(lambda cls, rows, radius, rng, notes: cls(rows=rows, best=np.array([3.0])))
    monkeypatch.setattr(scenarios.FinitePopulation, "searched", missed)
    assert check("gaussian", **options).fit_at(2000).gibbs.value == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize(
    ("value", "holds"), [(0.5, False), (0.95, None), (1.05, None), (1.2, True)]
)
def test_a_claim_within_the_numerical_error_is_undecided(value, holds):
    assert judged(claim(value), outcomes_of(np.ones(500), error=0.1), 0.001).holds is holds


def test_a_claim_does_not_hold_beside_a_fit_that_failed():
    assert judged(claim("9"), outcomes_of(np.ones(50), np.arange(50) > 0), 0.001).holds is None


PRICES = [[1.0], [1.0]], [300_000, 330_000], [0.5, 0.5]
COUNTS = [[1.0], [1.0]], [999_000, 1_001_000], [0.5, 0.5]


def test_a_small_excess_of_a_huge_risk_is_exact():
    report = check("gaussian", smoothing=0, population=PRICES, n=1000, bounds=["mine=0.5/n"])
    assert report.measured[0].gibbs.value == pytest.approx(0.5 / 1000.1, rel=1e-9)
    assert report["mine"][0].holds


@pytest.mark.parametrize(
    ("model", "options", "times_n"),
    [
        ("gaussian", {"population": PRICES, "smoothing": 0, "n": 10**6}, 0.5),
        ("gaussian", {"population": PRICES, "smoothing": 0, "n": 10**9, "noise": 1e-4}, 0.5),
        ("poisson", {"population": COUNTS, "n": 10**9}, 0.5),
        ("poisson", {"population": COUNTS, "n": 10**9, "mean_norm": 15}, 1),
        (Custom("exp(f) - y*f"), {"population": COUNTS, "n": 10**9, "mean_norm": 15}, 1),
    ],
)
def test_rounding_does_not_hide_an_excess(model, options, times_n):
    report = check(model, replicates=100, bounds=["mine=0"], **options)
    gibbs = report.measured[0].gibbs
    assert report["mine"][0].holds is False
    assert abs(gibbs.value - times_n / options["n"]) <= 3 * gibbs.stderr + 1e-6 * gibbs.value
    assert gibbs.stderr < gibbs.value / 10


@pytest.mark.parametrize("classes", [10, 40])
def test_the_bias_of_sobol_points_refutes_nothing(classes):
    # By symmetry the prediction is uniform, as the best point's is.
    options = {"classes": classes, "dim": 1, "mean_norm": 0, "n": 1, "replicates": 30}
    report = check("softmax", bounds=["mine=1e-6; bayes"], **options)
    assert report["mine"][0].lower_limit <= 0
    assert abs(report.measured[0].bayes.value) < report.measured[0].bayes.stderr


def least_squares(inputs, targets, weights):
    root = np.sqrt(weights)
    return np.linalg.lstsq(inputs * root[:, None], targets * root)[0], 0


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_low_outcome_forbids_a_refutation(seed):
    # Nearly every sample has the excess 3, but the mean is −6.99.
    rare = [[1, 0], [0, 1]], [0, 1e4], [1 - 1e-4, 1e-4]
    options = {"population": rare, "smoothing": 0, "n": 20, "fit": least_squares, "seed": seed}
    (mine,) = check("gaussian", bounds=["mine=1"], **options)["mine"]
    assert mine.holds is None
    assert mine.lower_limit < -6.99


@pytest.mark.parametrize(
    ("population", "noise"),
    [
        # One sample in 10⁶ draws the last row, which drags the fit far from all the others.
        (([[1], [1], [1]], [1, -1, 1e5], [0.5, 0.5, 1e-8]), 1),
        # One in 40,000 lacks the second input, and keeps the prior's variance along it.
        (([[1, 0], [0, 1]], [0, 0], [0.9, 0.1]), 1e-4),
    ],
)
def test_a_rare_high_outcome_keeps_a_claim_from_holding(population, noise):
    def ridge(inputs, targets, weights):
        covariance = np.linalg.inv((inputs.T * weights) @ inputs / noise**2 + np.eye(len(inputs.T)))
        return covariance @ (inputs.T * weights) @ targets / noise**2, covariance

    options = {"population": population, "noise": noise, "smoothing": 0, "n": 100, "fit": ridge}
    report = check("gaussian", bounds=["low=0.2", "high=1000"], **options)
    assert report.measured[0].gibbs.value < 0.05
    assert (report["low"][0].holds, report["high"][0].holds) == (None, True)


@pytest.mark.parametrize(
    ("model", "options", "targets"),
    [
        ("logistic", {"smoothing": 0.05}, [1, -1, 1, 1]),
        ("square", {}, [1, 1, 1, -1]),
        ("gaussian", {"noise": 0.7}, [4, -1, 0.5, 2]),
        ("poisson", {}, [40, 0, 3, 1]),
        ("softmax", {}, [0, 1, 2, 0]),
        ("sparse-gp", {"inducing": 2, "algorithm": "2A", "smoothing": 0}, [4, -1, 0.5, 2]),
        ("ctm", {"algorithm": "2A"}, [0, 1, 2, 3]),
        ("ctm", {}, [0, 1, 2, 3]),
        ("custom", {"loss": "abs(y - f)", "smoothing": 0}, [4, -1, 0.5, 2]),
    ],
)
def test_no_gaussian_has_an_excess_below_the_floor(model, options, targets):
    rng = np.random.default_rng(0)
    inputs = np.array([[0.5, 0.1], [0.2, 0.6], [0.1, 0.2], [0.2, 0.1]])
    rows = Rows(inputs, np.array(targets, float), np.array([0.5, 0.2, 0.2, 0.1]))
    scenario = scenarios.Scenario.from_rows(Setup.of(model, options, rows), rows)
    problem, population = scenario.setup.problem, scenario.population
    shape = 300, problem.prior.dim
    roots = rng.normal(size=(*shape, shape[1])) * rng.random((300, 1, 1)) ** 2
    means = population.best + rng.normal(size=shape) * 10 ** rng.uniform(-1, 1, (300, 1))
    anywhere = Gaussians.of(means, roots @ roots.mT)
    baseline = population.rows.value(Gaussians.points(population.best[None]))
    members = {Method.USERS_FIT: anywhere, Method.VI: anywhere.projected(problem.family)}
    for method, q in members.items():
        for risk, values in zip(RISKS, population.rows.gibbs_and_bayes(q), strict=True):
            floor = least_excess(problem, population, method, risk)
            assert -np.inf < floor <= np.min(values - baseline) + 1e-9


def test_the_floor_for_topics_is_the_best_mixtures_risk():
    rows = Rows(
        np.array([[0.5, 0.1], [0.1, 0.4], [0.1, 0.1]]), np.arange(3), np.array([0.4, 0.3, 0.3])
    )
    scenario = scenarios.Scenario.from_rows(Setup.of("ctm", {}, rows), rows)
    # The best mixture lies inside the ball, so nothing beats the best point.
    floor = least_excess(scenario.setup.problem, scenario.population, Method.VI, "bayes")
    assert -1e-6 < floor <= 0


def test_rare_samples_that_are_harmless_leave_a_claim_holding():
    rng = np.random.default_rng(0)
    many = rng.uniform(-0.5, 0.5, (150, 2)), rng.choice([-1, 1], 150), np.ones(150)
    report = check(smoothing=0, population=many, n=500, replicates=100, bounds=["mine=1.5*dim/n"])
    assert report["mine"][0].holds


def tied_wells(axes, **options):
    """Each of some turned axes has two wells, and the best is on the side that was drawn more."""
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(axes + 1, axes)))[0].T
    weights = np.repeat([1.015, 0.985], axes) / (2 * axes)
    rows = Rows(np.tile(frame, (2, 1)), np.repeat([2.35, -2.35], axes), weights)
    return frame, scenarios.Scenario.from_rows(Setup.of("gaussian", options, rows), rows)


@pytest.mark.parametrize(("axes", "replicates"), [(4, 100), (12, 10)])
def test_each_fit_finds_the_best_of_many_wells(axes, replicates):
    frame, scenario = tied_wells(axes, mean_norm=1.5 * axes**0.5, max_variance=0.3)
    study = Study.of(scenario.setup.problem, scenario.population, 0)
    generators = np.random.default_rng(0).spawn(replicates)
    samples = scenario.population.draw(10_000, generators)
    fits = VariationalInference(restarts=RESTARTS).fit(
        study.batch(samples, 10_000, generators), None
    )
    leads = samples.weights[:, :axes] - samples.weights[:, axes:]
    assert np.all(fits.atoms.mean @ frame.T * leads >= 0)
    assert frame @ scenario.population.best == pytest.approx(1.5)


def test_with_few_rows_a_fit_finds_the_basin_beside_its_own():
    """For the counts (2, 2, 1), a narrow optimum lies inside a wide one, and is 0.27 lower."""
    inputs, targets = np.array([[-0.29, -0.72], [-0.6, 0.3], [-0.27, -0.76]]), [-0.3, -0.9, -0.8]
    options = {"loss": "1-cos(4*(y-f))", "labels": "real", "smoothing": 0, "dim": 2}
    population = inputs, targets, [0.21, 0.31, 0.48]
    report = riskbounds.check("custom", n=5, population=population, jobs=1, **options)
    # From the loss's Gaussian mean in closed form, minimised by SciPy from many starts.
    assert report.measured[0].gibbs.value == pytest.approx(0.41522, abs=2e-5)


@pytest.mark.parametrize(("axes", "radius"), [(4, 3), (5, 2.8), (2, 1), (1, 9)])
def test_the_floor_is_near_the_least_excess_in_the_family(axes, radius):
    _, scenario = tied_wells(axes, mean_norm=radius)
    problem, population = scenario.setup.problem, scenario.population
    # With so many draws VI minimises the risk itself. In the smaller balls a wide q wins.
    rows = population.with_counts(10**9 * population.rows.weights)
    batch = Study.of(problem, population, 0).batch(rows, 10**9, [])
    q = VariationalInference(restarts=RESTARTS).fit(batch, None).atoms
    least = population.rows.value(q) - population.rows.value(Gaussians.points(batch.best[None]))
    assert least - 0.02 < least_excess(problem, population, Method.VI, "gibbs") <= least


@pytest.mark.parametrize("command", ["check", "attack"])
@pytest.mark.parametrize("formula", ["lambda/n", "u/n", "log(-n)"])
def test_a_claim_that_cannot_be_judged_is_bad_input(command, formula):
    line = f"{command} logistic --smoothing 0 --n 10,100 --bound g={formula}"
    result = CliRunner().invoke(cli, line.split())
    assert result.exit_code == 2
    assert "g cannot be judged" in result.stderr


def test_a_size_at_which_a_claim_has_no_value_is_not_said_to_hold():
    report = check(n=[20, 60], bounds=["mine=sqrt(n - 30)"])
    assert "mine was NOT judged at n = 20" in report.headline()
    assert [report.verdict(n) for n in (20, 60)] == ["not judged", "holds"]


@pytest.mark.parametrize(("level", "replicates"), [(0.999, 100), (0.95, 20), (None, 2), (None, 3)])
def test_too_few_replicates_do_not_let_a_false_claim_hold(level, replicates):
    """The excess is 1 + χ²₁, as for a Gaussian mean, and the claim is a tenth too low."""
    truth = 2 if level is None else 1 + stats.chi2.ppf(level, 1)
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        fits = np.zeros(replicates, outcome_type(1))
        fits["converged"], fits["gibbs"] = True, 1 + rng.chisquare(1, replicates)
        held += Outcomes(fits, {"gibbs": 0}).upper_estimate("gibbs", level) <= 0.9 * truth
    # Student's t does not allow for the skew of a mean.
    assert held <= (0 if level else 60)


@pytest.mark.parametrize("source", ["data", "population"])
def test_one_outlier_among_thousands_of_rows_keeps_a_false_claim_from_holding(source):
    rng = np.random.default_rng(0)
    inputs, targets = rng.choice([-1.0, 1.0], (3000, 1)), rng.normal(0, 0.01, 3000)
    targets[1500] = 300
    given = {source: (inputs, targets, np.ones(3000))[: 2 + (source == "population")]}
    options = dict(smoothing=0, mean_norm=100, n=10, replicates=10, jobs=1, **given)
    # The excess is (1 + Var y)/2n, which is at least 0.1, and about 0.05 without the outlier.
    for seed in range(3):
        report = riskbounds.check("gaussian", bounds=["low=0.07", "high=9"], seed=seed, **options)
        assert not report["low"][0].holds
        assert report["high"][0].holds or report.measured[0].gibbs.value > 1
