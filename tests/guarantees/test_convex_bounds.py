"""`leave-one-out` and `offset` for convex losses: real fits, their assumptions, and vacuity."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

import riskbounds
from riskbounds import bound
from riskbounds.inference import fit_linear
from riskbounds.models import Custom, Logistic, Poisson
from riskbounds.theory import DiagonalFamily, Family

TYPED = Custom("log(1 + exp(-y*f))")


def one(name, model, n=10**6, **options):
    return bound(model, n=n, **options)[name][0]


@pytest.mark.parametrize(
    ("name", "model", "options", "ceiling"),
    [
        ("leave-one-out", "poisson", {"target_bound": 3}, 0.0033),
        ("leave-one-out", "softmax", {}, 0.0022),
        ("leave-one-out", TYPED, {}, 0.00026),
        ("offset", Logistic(), {"confidence": 0.999}, 0.0019),
    ],
)
def test_the_best_bound_on_any_data_falls_as_one_over_n(name, model, options, ceiling):
    report = bound(model, n=[10**6, 10**9], **options)
    near, far = (each.value for each in report[name])
    assert [best.any_data for best in report.best] == [name, name]
    assert near <= ceiling
    assert far == pytest.approx(near / 1000, rel=0.01)


@pytest.mark.parametrize("family", [Family, DiagonalFamily])
@pytest.mark.parametrize("floor", [0.0, 0.05])
@pytest.mark.parametrize("likelihood", [Poisson(), TYPED], ids=["poisson", "typed"])
def test_leaving_each_point_out_costs_no_more_than_the_bound(likelihood, floor, family):
    """The inequality behind the bound holds on every sample, and here on one with lone points."""
    rng, limits = np.random.default_rng(0), {"mean_norm": 0.5, "max_variance": 0.1}
    inputs = np.array([[1.0, 0], [0, 1.0], [0.1, 0.1], [-0.2, 0.1]])
    targets = np.array([1.0, -1, 1, -1] if likelihood.binary else [3.0, 3, 0, 1])
    options = {"eta": 30, "prior_mean": rng.normal(0, 0.3, 2), "prior_variance": [1.0, 3.0]}
    options["family"] = family(min_variance=floor, **limits)
    total = 0
    for left, (x, y) in enumerate(zip(inputs, targets, strict=True)):
        rest = np.arange(len(targets)) != left
        q = fit_linear(likelihood, inputs[rest], targets[rest], jobs=1, **options)
        moments = (np.array([value]) for value in (x @ q.mean, x @ q.covariance @ x, y))
        total += likelihood.gibbs(*moments)[0][0]
    best = optimize.minimize(
        lambda w: likelihood.loss(inputs @ w, targets)[0].sum(),
        np.zeros(2),
        constraints={"type": "ineq", "fun": lambda w: 0.25 - w @ w},
    )
    limit = {} if likelihood.binary else {"target_bound": 3}
    found = one("leave-one-out", likelihood, len(targets) - 1, dim=2, **options, **limit)
    assert 0.02 < (total - best.fun) / len(targets) / found.value <= 1


def test_offset_covers_the_exact_quantile_of_a_coin():
    """With one weight and a wide prior, the fit is the logit of the share of heads, clipped."""
    n, chance, failure = 10**6, expit(0.9), 1e-6
    heads = stats.binom.ppf([failure / 2, 1 - failure / 2], n, chance)
    scores = np.log(heads / (n - heads))
    excess = np.min(np.logaddexp(0, scores) - np.logaddexp(0, 0.9) - chance * (scores - 0.9))
    options = {"dim": 1, "mean_norm": 1, "max_variance": 0.01, "prior_variance": 100}
    found = one("offset", Logistic(), n, confidence=1 - failure, **options)
    assert 0.01 < excess / found.value < 1


@pytest.mark.parametrize(
    ("model", "options", "why"),
    [
        ("poisson", {}, "`target_bound`"),
        ("poisson", {"target_rms": 3}, "every count"),
        ("logistic", {}, "convex"),
        (Custom("log(1 + (y - f)**2)"), {"target_bound": 1}, "convex"),
        (Custom("max(0, 1 - y*f)**2"), {}, "two continuous derivatives"),
        (Custom("(y - f)**2", where="y=-1:1"), {}, "bounded slope"),
        (Custom("log(cosh(y - f))"), {"target_rms": 1}, "`target_bound`"),
        ("sparse-gp", {"likelihood": Logistic()}, "outside the logarithm"),
        ("sparse-gp", {"likelihood": Logistic(), "algorithm": "2D"}, "outside the logarithm"),
    ],
)
def test_a_missing_assumption_is_named(model, options, why):
    report = bound(model, n=1000, **options)
    assert why in report["leave-one-out"][0].reason
    assert not report["offset"][0].applies


@pytest.mark.parametrize(
    ("name", "model", "options"),
    [
        ("leave-one-out", "poisson", {"target_bound": 3}),
        ("leave-one-out", "softmax", {}),
        ("leave-one-out", TYPED, {}),
        ("offset", TYPED, {}),
    ],
)
def test_a_floor_costs_only_where_it_can_bind(name, model, options):
    free, held = (
        bound(model, n=[100, 10**9], min_variance=floor, **options)[name] for floor in (None, 1e-5)
    )
    assert held[0].value == pytest.approx(free[0].value, rel=1e-12)
    assert held[1].value > 1e-5 / 4 + free[1].value


def test_counts_that_were_read_off_the_data_are_a_condition():
    population = ([[1.0], [-1.0]], [2, 0], [0.5, 0.5])
    options = {"population": population, "n": 20, "jobs": 1}
    (read,) = riskbounds.check("poisson", **options)["leave-one-out"]
    (stated,) = riskbounds.check("poisson", target_bound=2, **options)["leave-one-out"]
    assert read.condition == "the data meet `target_bound` 2"
    assert (stated.conditional, stated.value, stated.holds) == (False, read.value, True)
    assert any("`target_bound`" in each for each in stated.assumptions)


@pytest.mark.parametrize(
    ("model", "options", "spread"),
    [
        (Logistic(), {}, 3.174),
        (TYPED, {}, 3.125),
        ("poisson", {"target_bound": 3}, np.exp(3.5) - np.exp(-3)),
        ("poisson", {"target_rms": 3}, np.exp(3.5) - np.exp(-3)),
        ("gaussian", {"smoothing": 0, "target_bound": 1}, (4**2 + 1) / 2),
        ("softmax", {}, np.sqrt(2 * 39)),
    ],
)
def test_an_unbounded_loss_is_vacuous_past_its_spread(model, options, spread):
    claims = [f"below={0.999 * spread}", f"above={1.001 * spread}"]
    report = bound(model, n=10, bounds=claims, **options)
    assert [report[name][0].vacuous for name in ("below", "above")] == [False, True]
    assert report.constants["spread"] == pytest.approx(spread, rel=1e-3)
