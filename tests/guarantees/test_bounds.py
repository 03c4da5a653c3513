import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskbounds
from riskbounds import InputError, bound, bound_curve
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.models import Logistic

SETTINGS = [
    ("logistic", {}),
    ("logistic", {"smoothing": 0, "eta": 0.05, "min_variance": 0.01}),
    ("gaussian", {"noise": 0.3, "lambda_": 40}),
    ("gaussian", {"smoothing": 0, "psi": "sub-gaussian", "psi_variance": 2}),
    ("square", {"input_norm": 0.2, "psi": "sub-gamma", "psi_variance": 0.1, "psi_scale": 0.2}),
    ("square", {"dim": 2, "prior_mean": [1, -2], "prior_variance": [[2, 0.5], [0.5, 1]]}),
    ("ctm", {"algorithm": "2A", "topics": 3}),
    ("sparse-gp", {"target_bound": 3, "inducing": [[0.0], [1.0]], "dim": 1}),
]


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


def one(name, model, n, **options):
    (value,) = bound(model, n=n, **options)[name]
    return value


@pytest.mark.parametrize(
    ("model", "n", "paper", "sharp", "fast"),
    [
        ("logistic", 100, 3.994623, 1.000285, 0.7334),
        ("logistic", 10**4, 0.4357505, 0.1495888, 0.01641),
        ("gaussian", 10**4, 0.4220496, 0.1297712, 0.01705),
        ("ctm", 10**4, 0.5975406, 0.3054671, 0.03942),
    ],
)
def test_reference_values(model, n, paper, sharp, fast):
    assert one("paper", model, n).value == pytest.approx(paper, rel=2e-7)
    assert one("sharp", model, n, psi="hoeffding").value == pytest.approx(sharp, rel=5e-7)
    assert one("sharp", model, n).value <= sharp
    assert float(f"{one('fast', model, n).value:.4g}") == fast


@pytest.mark.parametrize(("model", "options"), SETTINGS)
def test_curves_lists_and_single_calls_agree(model, options):
    sizes = [1, 37, 10**4, 10**15]
    report = bound(model, n=sizes, **options)
    singles = tuple(value for n in sizes for value in bound(model, n=n, **options).bounds)
    assert any(value.applies for value in singles)
    for name in {value.name for value in singles}:
        expected = [value.value or math.nan for value in singles if value.name == name]
        listed = [value.value or math.nan for value in report[name]]
        for found in (listed, bound_curve(model, name, n=sizes, **options)):
            assert found == pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize(("model", "options"), SETTINGS)
def test_a_report_survives_json_and_its_setting_runs_it_again(model, options):
    report = bound(model, n=[10, 10**25 + 1], **options)
    stored = json.loads(report.to_json())
    assert BoundReport.from_dict(stored) == report
    assert bound(**stored["setting"]) == report


@given(
    st.sampled_from(["logistic", "gaussian", "square", "ctm"]),
    st.integers(1, 10**12),
    st.fixed_dictionaries(
        {
            "eta": powers(-3, 3),
            "smoothing": powers(-9, -0.01),
            "min_variance": powers(-9, 0),
            "prior_variance": powers(-2, 2),
            "prior_mean": st.floats(-2, 2),
        }
    ),
)
def test_at_equal_floors_sharp_is_below_paper_and_terms_add_up(model, n, options):
    report = bound(model, n=n, **options)
    assert 0 < report["sharp"][0].value <= report["paper"][0].value
    for value in filter(lambda value: value.applies, report.bounds):
        assert sum(value.terms.values()) == pytest.approx(value.value, rel=1e-12)
        assert value.vacuous == (value.value > report.constants["loss_range"])
        assert options["min_variance"] <= value.constants["epsilon"] <= 1


@given(st.integers(1, 10**6), st.integers(1, 50), powers(-2, 1))
def test_the_closed_form_never_undercuts_the_theorem_it_comes_from(n, dim, input_norm):
    report = bound("square", n=n, dim=dim, input_norm=input_norm)
    (rate,), (paper,) = report["paper-rate"], report["paper"]
    assert rate.applies == (1 / n + n**-0.5 < 5 / 16 * input_norm**2)
    assert not rate.applies or rate.value >= paper.value


@settings(max_examples=40)
@given(
    st.sampled_from(["logistic", "gaussian", "square", "ctm", "sparse-gp"]),
    st.integers(1, 10**30),
    st.sampled_from([0, 1e-300, 1e-12, 1 - 1e-16]),
    st.dictionaries(
        st.sampled_from(
            ["input_norm", "noise", "mean_norm", "max_variance", "eta", "lambda_", "target_bound"]
        ),
        powers(-49, 49),
    ),
    st.dictionaries(st.sampled_from(["prior_mean", "prior_variance"]), powers(-300, 300)),
)
def test_any_admitted_scale_gives_a_finite_bound_or_a_reason(model, n, smoothing, scales, prior):
    report = bound(model, n=n, smoothing=smoothing, **scales, **prior)
    for value in json.loads(report.to_json())["bounds"]:
        assert value["value"] > 0 if value["applies"] else value["reason"]
    assert "nan" not in repr(report)


@pytest.mark.parametrize(
    ("name", "model", "options", "cause"),
    [
        ("paper", "logistic", {"smoothing": 0}, "no finite bound"),
        ("paper-rate", "logistic", {"eta": 2}, "η = 1"),
        ("paper-rate", "logistic", {"lambda_": 11}, "λ = √n"),
        ("paper-rate", "logistic", {"min_variance": 0.1}, "b_V = A/B_H"),
        ("paper-rate", "logistic", {"prior_mean": 0.1}, "the prior"),
        ("paper-rate", "logistic", {"prior_variance": 2}, "the prior"),
        ("paper-rate", "square", {"input_norm": 0.01}, "E2"),
        ("sharp", "gaussian", {"smoothing": 0}, "bounded loss"),
        ("sharp", "logistic", {"smoothing": 0, "prior_mean": 1}, "`prior_mean` 0"),
        ("sharp", "logistic", {"psi": "sub-gamma", "psi_variance": 1}, "`psi_scale`"),
        ("sharp", "logistic", {"smoothing": 0, "psi": "nonnegative", "psi_variance": 1}, "convex"),
        ("sharp", "ctm", {"algorithm": "2D"}, "2D"),
        ("sharp", "sparse-gp", {"algorithm": "2D"}, "2D"),
        ("fast", "logistic", {"smoothing": 0}, "bounded loss"),
        ("fast", "ctm", {"algorithm": "2A"}, "not known to hold"),
        ("fast", "sparse-gp", {"algorithm": "2A"}, "not known to hold"),
        ("stability", "logistic", {}, "convex"),
        ("stability", "gaussian", {"smoothing": 0}, "Lipschitz"),
        ("surrogate", "sparse-gp", {}, "`target_bound`"),
        ("surrogate", "sparse-gp", {"likelihood": "logistic", "target_bound": 1}, "regression"),
    ],
)
def test_a_bound_whose_assumptions_fail_says_why(name, model, options, cause):
    value = one(name, model, 100, **options)
    assert (value.applies, value.value) == (False, None)
    assert cause in value.reason
    assert np.isnan(bound_curve(model, name, n=100, **options))


def test_no_assumption_buys_a_quadratic_loss_a_large_lambda():
    options = {"smoothing": 0, "psi": "sub-gaussian", "psi_variance": 1, "prior_variance": 4}
    assert one("sharp", "gaussian", 1000, **options).constants["lambda"] < 1 / 4
    assert not one("sharp", "gaussian", 1000, lambda_=0.26, **options).applies


def test_which_bounds_are_conditional_and_which_have_a_confidence():
    values = bound("sparse-gp", n=100, target_bound=2, delta=0.25).bounds
    assert [value.name for value in values if value.conditional] == ["fast", "central", "local"]
    claims = [(value.name, value.risk, value.confidence) for value in values if value.confidence]
    assert claims == [("surrogate", "bayes", 0.75)]


def test_the_advised_eta_is_the_best_for_stability():
    advice = one("stability", "logistic", 5000, smoothing=0).constants
    values = [
        one("stability", "logistic", 5000, smoothing=0, eta=advice["best_eta"] * factor).value
        for factor in (0.99, 1, 1.01)
    ]
    assert advice["best_value"] == values[1] == min(values)


def test_options_that_play_no_part_are_noted():
    assert bound("logistic", n=9, smoothing=0.1, noise=None).notes == ()
    assert bound("ctm", n=9, dim=3, psi="exact", psi_scale=2).notes == (
        "`dim` has no effect on ctm.",
        "`psi_scale` has no effect on the exact bound on Ψ.",
    )


def test_a_likelihood_object_stands_for_its_model():
    assert bound(Logistic(smoothing=0.2), n=50) == bound("logistic", n=50, smoothing=0.2)
    with pytest.raises(InputError, match="`smoothing` must be left to the likelihood"):
        bound(Logistic(), n=50, smoothing=0.2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bound("logistic", n=5, mean_nrom=1), "did you mean `mean_norm`"),
        (lambda: bound("logistic", n=5)["surrogate"], "one of paper"),
        (lambda: bound_curve("logistic", "sharp", n=[10, 0]), "`n` must"),
        (lambda: riskbounds.theory.expression("tight"), "one of paper"),
    ],
)
def test_slips_in_python_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
