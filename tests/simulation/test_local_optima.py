"""No verdict rests on a fit or a best point that a search alone has found."""

import numpy as np
import pytest

import riskbounds
from riskbounds.guarantees.setup import Setup
from riskbounds.simulation import measuring
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.replicates import Study
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.tilting import least_excesses

COSINE = {"loss": "1-cos(4*(y-f))", "labels": "real", "smoothing": 0, "dim": 2, "jobs": 1}


def test_a_basin_that_no_start_reaches_gives_no_verdict():
    """By SciPy from many starts, on the loss's closed form, the excess is 0.397. Ours is 0.4015."""
    inputs = [[0.84, 0.49], [0.77, 0.54], [-0.72, 0.31]]
    population, claims = (inputs, [-0.1, -1.0, -0.1], [0.3, 0.41, 0.29]), ["low=0.4", "high=0.41"]
    report = riskbounds.check("custom", n=6, population=population, bounds=claims, **COSINE)
    assert [report[name][0].holds for name in ("low", "high")] == [None, None]
    assert report["low"][0].lower_limit < 0.397
    text = " ".join(str(report).split())
    assert "are not proved to be global optima" in text
    assert "VI's mean excess" not in text
    assert "(exactly, of the best fits found)" in text


def test_a_search_that_fails_costs_a_verdict_and_gives_no_wrong_one(monkeypatch):
    wells = ([[1.0]] * 3, [-2, 0.2, 2], [0.3, 0.4, 0.3])
    options = {"noise": 0.2, "n": 7, "population": wells, "jobs": 1}
    truth = riskbounds.check("gaussian", **options).measured[0].gibbs.value

    def verdicts():
        claims = [f"above={truth * 1.01}", f"below={truth * 0.99}"]
        report = riskbounds.check("gaussian", bounds=claims, **options)
        return [report[name][0].holds for name in ("above", "below")], report.measured[0].gibbs

    assert verdicts()[0] == [True, False]
    monkeypatch.setattr(measuring, "RESTARTS", 0)
    monkeypatch.setattr("riskbounds.inference.optimality.proving.restart_from", lambda *_: None)
    holds, excess = verdicts()
    assert excess.value < 0.9 * truth
    assert holds == [None, None]


@pytest.mark.parametrize("model", ["logistic", "gaussian", "square", "sparse-gp", "ctm"])
def test_each_model_still_refutes_a_claim_that_is_far_too_low(model):
    report = riskbounds.check(model, n=60, replicates=30, bounds=["mine=0.2/n"], jobs=1)
    assert report["mine"][0].holds is False
    assert report["mine"][0].lower_limit < report.measured[0].gibbs.value


def test_fits_are_proved_only_at_the_sizes_where_a_claim_is_exceeded():
    report = riskbounds.check("logistic", n=[20, 500], replicates=30, bounds=["c=0.03"], jobs=1)
    assert [report.fit_at(n).optimal for n in (20, 500)] == [30, None]
    assert [bound.holds for bound in report["c"]] == [False, True]


def test_a_claim_that_holds_on_samples_is_said_to_hold_on_those():
    options = {"smoothing": 0, "n": 9, "bounds": ["mine=9"], "jobs": 1}
    sampled = riskbounds.check("logistic", replicates=9, **options)
    exact = riskbounds.check("logistic", population=([[1.0]] * 2, [1, -1], [2, 1]), **options)
    assert sampled.headline().startswith("Every bound holds on these data, in the fits that were")
    assert exact.headline().startswith("Every bound holds on these data.")


def test_a_best_point_that_is_missed_decides_nothing():
    """A fifth of the rows lie on one plane, in a well too narrow for any search to hit."""
    rng = np.random.default_rng(0)
    inputs, planted = rng.normal(size=(200, 12)), rng.normal(size=12)
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True) * (1 + 1e-9)
    planted *= 2.5 / np.linalg.norm(planted)
    targets = np.where(np.arange(200) < 40, inputs @ planted, rng.uniform(-2, 2, 200))

    def risk(point):
        density = np.exp(-(((targets - inputs @ point) / 0.02) ** 2) / 2) / 0.02 / 2.5066283
        return np.mean(-np.log(0.99 * density + 0.01))

    report = riskbounds.check(
        "gaussian",
        noise=0.02,
        n=1,
        replicates=20,
        population=(inputs, targets, np.ones(200)),
        fit=lambda inputs, targets: (np.zeros(12), 0),
        bounds=[f"false={risk(0 * planted) - risk(planted) - 0.01}"],
        claims=[f"true=best_risk <= {risk(planted) + 0.01}", "free=risk <= 5"],
    )
    assert report["false"][0].excess < report["false"][0].value
    assert [report[name][0].holds for name in ("false", "true", "free")] == [None, None, True]


def test_a_topic_models_floors_lie_below_the_optimum_even_from_a_poor_fit():
    rng, setup = np.random.default_rng(0), Setup.of("ctm", {"topics": 3}, measured=True)
    population = Scenario.simulated(setup, rng).population
    generators = rng.spawn(6)
    batch = Study.of(setup.problem, population, 0).batch(
        population.draw(2000, generators), 2000, generators
    )
    fits, rows, best = VariationalInference().fit(batch, None).atoms, population.rows, batch.best
    baseline = -rows.weights[0] @ np.log(rows.weights[0])
    for index, excess in enumerate(rows.gibbs_and_bayes(fits).T - baseline):
        objective, fit = batch.objective[[index]], fits[[index]]
        floors = least_excesses(objective, fit, rows, best)
        assert np.all((excess - 0.3 * excess[0] < floors) & (floors < excess))
        poor = type(fit)(fit.mean + 2 * (fit.mean - best), 2 * fit.variances, fit.axes)
        assert rows.value(poor) - baseline > 1.5 * excess[0]
        assert np.all(least_excesses(objective, poor, rows, best) < excess)


def test_a_topic_model_whose_prior_fights_the_data_gets_no_floor():
    """Each logit can stay at the prior or follow the data. By a search of all basins, 0.42."""
    population = 0.02 + 0.84 * np.eye(8), np.arange(8), 0.75 ** np.arange(8)
    prior = {"prior_mean": -12, "prior_variance": 0.1, "mean_norm": 50}
    options = {"n": 3000, "population": population, "replicates": 30, "jobs": 1, **prior}
    (claim,) = riskbounds.check("ctm", topics=8, bounds=["mine=0.43"], **options)["mine"]
    assert claim.holds is None
    assert claim.lower_limit < 0.1


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        ("min(1,(y-f)**2)/4 + min(1,100*abs(f-y-1.7))", 0),
        ("1.25 - exp(-f**2)/4 - exp(-(y*(f-1.7))**2)", 1000),
        ("1.25 - exp(-(f-y)**2)/4 - exp(-(3000*(f-y-1.7))**2) + exp(2*f-12)/10", 0),
        ("1.25 - exp(-(f-y)**2)/4 - exp(-(1e7*(f-y-1.7))**2)", 0),
    ],
)
def test_a_well_that_no_table_would_show_leaves_a_claim_undecided(loss, target):
    """At f = 1.7 each loss is at most 0.25, and it is above 0.9 a little way off."""
    options = {"loss": loss, "labels": "real", "smoothing": 0, "n": 100, "jobs": 1}
    population, claims = ([[1]], [target], [1]), ["point=best_risk <= 0.5", "fit=risk <= 0.5"]
    assert not riskbounds.check("custom", population=population, claims=claims, **options).violated


def test_an_attack_gives_no_lower_end_from_fits_that_are_not_proved(monkeypatch):
    options = {"dim": 1, "n": 30, "effort": 0.01, "jobs": 1}
    (proved,) = riskbounds.attack("logistic", **options).brackets
    assert proved.lower > 0.7 * proved.found > 0
    monkeypatch.setattr(
        "riskbounds.simulation.algorithms.prove_or_move",
        lambda objective, state: np.zeros(len(state.q), dtype=bool),
    )
    (unproved,) = riskbounds.attack("logistic", **options).brackets
    assert unproved.lower <= 0 < unproved.found
