"""What `check` learns at the best point: the options of `local`, and the first-order prediction."""

import numpy as np
import pytest
from scipy.special import expit

from riskbounds import InputError, bound, check

MARGINS = np.array([[0.9, 0.3], [-0.8, -0.5], [0.2, -0.6], [0.5, 0.7], [-0.3, 0.1]])
WRONG = MARGINS, np.ones(5), [0.4, 0.1, 0.2, 0.2, 0.1]
QUICK = {"smoothing": 0, "replicates": 2, "jobs": 1}


# n times the two excess risks, measured apart from this library on 60,000 samples of 10⁵ draws.
@pytest.mark.parametrize(
    ("options", "gibbs", "bayes"),
    [
        ({}, 1.773, 0.999),
        ({"eta": 0.25}, 4.767, 1.673),
        ({"eta": 4}, 1.026, 0.833),
        ({"family": "diagonal"}, 1.770, 0.847),
        ({"mean_norm": 1}, 1.153, 0.395),
    ],
)
def test_the_prediction_for_a_wrong_model(options, gibbs, bayes):
    predicted = (
        check("logistic", n=10**5, population=WRONG, **QUICK, **options).measured[0].predicted
    )
    assert 1e5 * predicted.gibbs == pytest.approx(gibbs, abs=0.012)
    assert 1e5 * predicted.bayes == pytest.approx(bayes, abs=0.012)


@pytest.mark.parametrize("model", ["square", "gaussian"])
def test_the_prediction_is_the_exact_excess_to_first_order(model):
    coin = [[1.0], [1.0]], [1, -1], [0.7, 0.3]
    fit = check(model, n=10**5, population=coin, jobs=1).measured[0]
    assert fit.exact
    assert fit.predicted.gibbs == pytest.approx(fit.gibbs.value, rel=0.01)
    assert fit.predicted.bayes == pytest.approx(fit.bayes.value, rel=0.01)


@pytest.mark.parametrize("algorithm", ["2Bi", "2A"])
def test_the_prediction_for_topics(algorithm):
    report = check("ctm", n=10**6, topics=3, algorithm=algorithm, replicates=100, jobs=1)
    fit = report.measured[0]
    assert abs(fit.predicted.gibbs - fit.gibbs.value) < 4 * fit.gibbs.stderr
    assert abs(fit.predicted.bayes - fit.bayes.value) < 4 * fit.bayes.stderr


def test_there_is_no_prediction_for_direct_loss_minimisation():
    report = check("ctm", n=20, topics=2, algorithm="2D", replicates=2, jobs=1)
    assert [fit.predicted for fit in report.measured] == [None]


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_the_spheres_hessian_is_that_of_many_draws(dim):
    setting = check("logistic", n=10, dim=dim, **QUICK).setting
    inputs = np.random.default_rng(0).standard_normal((200_000, dim))
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True)
    curvatures = expit(2 * inputs[:, 0]) * expit(-2 * inputs[:, 0])
    least = np.linalg.eigvalsh((inputs.T * curvatures) @ inputs / len(inputs))[0]
    assert setting["hessian_floor"] == pytest.approx(least, rel=0.01)
    assert setting["feature_floor"] == pytest.approx(1 / dim, rel=1e-5)
    assert setting["effective_dim"] is None


def test_local_is_told_of_a_wrong_model_only_inside_the_ball():
    inside = check("logistic", n=10**7, population=WRONG, **QUICK)
    # The prediction is d/2 + M/2.
    assert inside.setting["effective_dim"] == pytest.approx(2 * 1.773 - 2, abs=0.01)
    assert 1.773 < 1e7 * inside["local"][0].value < 1.9
    held = check("logistic", n=10**7, population=WRONG, mean_norm=1, **QUICK)
    assert "inside the ball" in held["local"][0].reason


def test_a_stated_fact_must_be_true_of_the_simulated_data():
    assert check("gaussian", n=9, feature_floor=0.1, **QUICK).setting["feature_floor"] == 0.1
    with pytest.raises(
        InputError, match=r"`hessian_floor` is 0\.04, but the population has 0\.034"
    ):
        check("logistic", n=9, hessian_floor=0.04, **QUICK)
    with pytest.raises(InputError, match=r"`target_rms` is 2, but the population has 2\.236"):
        check("gaussian", n=9, target_rms=2, **QUICK)


def test_a_given_population_overrules_a_false_fact_and_says_so():
    wide = [[1.0], [1.0], [0.5]], [-10, 0, 3], [0.25, 0.25, 0.5]
    report = check("gaussian", n=50, population=wide, mean_norm=1, target_rms=0.1, **QUICK)
    assert report["leave-one-out"][0].holds
    assert report.setting["target_rms"] == pytest.approx(np.sqrt(50), rel=1e-5)
    assert "`target_rms` is 0.1, but the population has 7.07107." in report.notes
    with pytest.raises(InputError, match=r"`target_rms` is 0\.1, but"):
        check("gaussian", n=50, data=([[1.0], [2.0]], [3, 4.5]), target_rms=0.1, **QUICK)


@pytest.mark.parametrize(
    ("model", "options", "fact"),
    [
        ("gaussian", {}, "target_rms"),
        ("poisson", {}, "target_rms"),
        ("gaussian", {"population": ([[1.0], [0.5]], [2, -1], [1, 1])}, "target_bound"),
        (
            "gaussian",
            {"data": ([[1.0], [1.0], [3.0]], [2, -1, 0]), "target_bound": 9},
            "target_rms",
        ),
    ],
)
def test_a_bound_that_reads_the_population_is_conditional_on_what_it_read(model, options, fact):
    report = check(model, n=100, **options, **QUICK)
    assert report["uniform"][0].conditional
    assert report["uniform"][0].condition.count("`") == 2
    assert f"`{fact}`" in report["uniform"][0].condition
    assert report.best[0].any_data is None
    assert "on any allowed data" not in report.headline()


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gaussian", {"population": ([[1.0], [0.5]], [2, -1], [1, 1])}),
        ("logistic", {"smoothing": 0}),
        ("sparse-gp", {"inducing": 2, "smoothing": 0, "target_bound": 2}),
    ],
)
def test_the_bounds_on_any_data_are_those_that_need_no_population(model, options):
    report = check(model, n=100, dim=1, replicates=2, jobs=1, **options)
    blind = bound(model, n=100, dim=1, **{k: v for k, v in options.items() if k != "population"})
    general = {b.name: b.value for b in report.bounds if b.applies and not b.conditional}
    assert general
    assert general == {name: blind[name][0].value for name in general}


@pytest.mark.parametrize(
    ("model", "name", "options"),
    [
        ("gaussian", "leave-one-out", {"smoothing": 0, "target_rms": 1}),
        ("logistic", "sharp", {"psi": "sub-gaussian", "psi_variance": 1e-12}),
    ],
)
def test_a_fact_that_the_user_states_is_a_condition_too(model, name, options):
    report = bound(model, n=10_000, **options)
    assert f"`{[*options][-1]}`" in report[name][0].condition
    assert report.best[0].any_data != name
