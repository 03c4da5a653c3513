import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import riskbounds
from riskbounds import InputError
from riskbounds.inference import optimiser
from riskbounds.theory.bounds import BOUNDS


def check(model="logistic", **options):
    return riskbounds.check(model, **{"n": 60, "replicates": 8, "jobs": 1, **options})


def plant(monkeypatch, name, factor):
    """Scale a bound's terms, as a slip in its constants would."""
    honest = BOUNDS[name].typical

    def derive(ops, given, n, chosen):
        found = honest.derive(ops, given, n, chosen)
        return replace(found, terms={k: v * ops.number(factor) for k, v in found.terms.items()})

    planted = [replace(honest, derive=derive)]
    monkeypatch.setitem(BOUNDS, name, replace(BOUNDS[name], theorems=lambda problem: planted))


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(150, 3)) * [1, 1e3, 1e-3] + 7, columns=[*"abc"])
    return frame.assign(size=frame["a"] + rng.normal(size=150))


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("logistic", {}, {"paper", "paper-rate", "sharp", "fast"}),
        ("logistic", {"smoothing": 0, "eta": 0.1}, {"sharp", "stability"}),
        ("gaussian", {"prior_mean": 0.2, "prior_variance": [1, 2, 3, 4, 5]}, {"sharp", "fast"}),
        ("square", {"min_variance": 0.5}, {"paper", "sharp", "fast"}),
        ("ctm", {"topics": 4}, {"paper", "sharp", "fast"}),
        ("ctm", {"topics": 4, "algorithm": "2A"}, {"paper", "sharp"}),
        ("ctm", {"topics": 3, "algorithm": "2D"}, set()),
        ("sparse-gp", {"inducing": 4}, {"paper", "sharp", "fast"}),
        ("sparse-gp", {"inducing": 4, "likelihood": "logistic", "algorithm": "2A"}, {"sharp"}),
        ("sparse-gp", {"inducing": 4, "target_bound": 2}, {"sharp", "surrogate"}),
    ],
)
def test_bounds_and_their_assumptions_stand(model, options, expected):
    report = check(model, **options)
    applying = [bound for bound in report.bounds if bound.applies]
    fits = {fit.id: fit for fit in report.measured}
    assert {bound.name for bound in applying} >= expected
    assert all(bound.holds is (True if bound.applies else None) for bound in report.bounds)
    assert fits
    for fit in fits.values():
        assert fit.converged == fit.replicates == 8
        # The surrogate's fit can be a point, for which the two risks are equal.
        assert fit.bayes.value < fit.gibbs.value or fit.bayes.value == pytest.approx(
            fit.gibbs.value
        )
    for bound in applying:
        fit = fits[bound.measured_id]
        assert fit.min_variance >= bound.constants["min_variance"]
        if "kl_bound" in bound.constants:
            assert 0 < fit.largest_kl <= bound.constants["kl_bound"]
        if "psi" in bound.constants:
            assert 0 < bound.measured_psi.value <= bound.constants["psi"]
    assert 0 < report.largest_hessian <= (report.constants["hessian"]["sharp"] or np.inf)


def test_a_small_excess_is_resolved_and_matches_asymptotic_theory():
    (fit,) = check(n=10_000, replicates=40).measured
    assert fit.gibbs.stderr < 5e-5
    assert fit.gibbs.value == pytest.approx(5 / 10_000, abs=3.5 * fit.gibbs.stderr)
    assert fit.bayes.value == pytest.approx(5 / 20_000, abs=3.5 * fit.bayes.stderr)


def test_a_planted_false_bound_is_caught(monkeypatch):
    plant(monkeypatch, "sharp", 0.01)
    report = check(replicates=30)
    assert [bound.name for bound in report.bounds if bound.holds is False] == ["sharp"]
    assert report.violated
    assert "VIOLATED" in repr(report)


def test_a_planted_high_probability_bound_is_caught_by_counting(monkeypatch):
    plant(monkeypatch, "surrogate", 1e-9)
    (bound,) = check("sparse-gp", inducing=3, target_bound=3)["surrogate"]
    assert (bound.holds, bound.violations) == (False, 8)


def test_failed_fits_are_reported_and_refute_nothing(monkeypatch):
    monkeypatch.setattr(optimiser, "_DESCENT_STEPS", 0)
    monkeypatch.setattr(optimiser, "polish", lambda o, q, tolerance: optimiser.Iterates.at(o, q))
    plant(monkeypatch, "sharp", 0.001)
    report = check()
    assert all(fit.converged == 0 and fit.replicates == 8 for fit in report.measured)
    assert report["sharp"][0].holds is None
    assert "did NOT converge" in repr(report)


def test_rounding_does_not_refute_a_bound_that_is_nearly_zero():
    tiny = {"mean_norm": 0, "max_variance": 1e-30, "prior_variance": 1e-30}
    report = check(**tiny)
    assert report["fast"][0].value < 1e-20
    assert not report.violated


def test_a_fit_is_shared_just_where_no_floor_is_active():
    assert len(check(n=200).measured) == 1
    # For the square loss the paper's floor lies above the variance that VI would choose.
    report = check("square", n=20_000, dim=2, replicates=4)
    own = check(
        "square", n=20_000, dim=2, replicates=4, min_variance=report.measured[1].min_variance
    )
    assert report["paper"][0].measured_id == report.measured[1].id
    assert report["sharp"][0].measured_id == report.measured[0].id
    assert report.measured[1].gibbs.value == pytest.approx(own.measured[0].gibbs.value, rel=1e-3)
    assert report.measured[1].gibbs.value > 2 * report.measured[0].gibbs.value


def test_a_seed_fixes_each_size_whatever_the_others():
    alone, among = check(), check(n=[30, 60])
    assert alone.measured == among.measured[1:]
    assert alone.measured != check(seed=1).measured == check(rng=1).measured
    drawn = check(rng=np.random.default_rng(5))
    assert drawn.measured == check(seed=drawn.setting["seed"]).measured


def test_the_setting_runs_again():
    report = check("gaussian", noise=0.7, lambda_=3, excess=0.5)
    setting = json.loads(report.to_json())["setting"]
    assert riskbounds.check(**setting, jobs=1).to_dict() == report.to_dict()
    assert (
        report.samples == riskbounds.samples("gaussian", noise=0.7, lambda_=3, excess=0.5).samples
    )


def test_boosting_gains_where_the_cap_binds_and_keeps_the_bounds():
    options = {"n": 6, "dim": 2, "replicates": 4, "max_variance": 0.4}
    report, single = check(posterior="boosted", **options), check(**options)
    (fit,) = report.measured
    assert [(bound.name, bound.holds) for bound in report.bounds] == [("sharp", 1), ("fast", 1)]
    assert fit.atoms > 1
    assert fit.gain > 0.1
    assert 0 < fit.kl.value < single.measured[0].kl.value


def test_a_table_is_scaled_and_does_not_get_fast(table):
    report = check("gaussian", data=table)
    rescaled = check("gaussian", data=table * [3, 1e-5, 1e100, 10])
    assert report.constants["dim"] == 3
    assert report.measured[0].gibbs.value == pytest.approx(rescaled.measured[0].gibbs.value)
    assert report["sharp"][0].holds
    assert not report["fast"][0].applies
    assert any("into the ball" in note for note in report.notes)


def test_a_sparse_gp_takes_its_likelihood_and_target_bound_from_the_table(table):
    regression = check("sparse-gp", data=table, inducing=4)
    standardised = (table["size"] - table["size"].mean()) / table["size"].std(ddof=0)
    assert regression.setting["target_bound"] == pytest.approx(standardised.abs().max())
    assert regression["surrogate"][0].holds
    labelled = check("sparse-gp", data=table.assign(size=table["size"] > 7), inducing=4)
    assert labelled.setting["likelihood"] == "logistic"


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("logistic", {"replicates": 1}, "replicates"),
        ("logistic", {"seed": -1}, "seed"),
        ("logistic", {"jobs": 0}, "jobs"),
        ("logistic", {"posterior": "flow"}, "posterior"),
        ("logistic", {"target": "y"}, "needs `data`"),
        ("logistic", {"dim": 10**6}, "limit of 2,000"),
        ("logistic", {"n": 10**9}, "n × M"),
        ("logistic", {"replicates": 10**12}, "limit"),
        ("ctm", {"topic_floor": 0.01}, "below 1"),
        ("ctm", {"algorithm": "2D", "posterior": "boosted"}, "2D"),
    ],
)
def test_bad_options_are_named(model, options, cause):
    with pytest.raises(InputError, match=cause):
        check(model, **options)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("logistic", {}, "two classes"),
        ("ctm", {}, "takes no `data`"),
        ("gaussian", {"dim": 5}, "has 3 inputs"),
        ("sparse-gp", {"target_bound": 0.1}, "reaches"),
    ],
)
def test_a_table_that_does_not_suit_the_model_is_refused(table, model, options, cause):
    with pytest.raises(InputError, match=cause):
        check(model, data=table, **options)


def test_a_saturated_loss_is_said_to_test_nothing(table):
    options = {"loss": "(y - f)**2 / 2", "replicates": 2}
    far = check("custom", data=table.assign(size=table["size"] + 400), **options)
    assert any("tests nothing" in note for note in far.notes)
    assert not any("tests nothing" in note for note in check().notes)
