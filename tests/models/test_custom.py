import json
import pickle
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, optimize, stats

import riskbounds
from riskbounds import InputError
from riskbounds.inference.linear import fit_linear
from riskbounds.models import Custom, Gaussian, Logistic
from riskbounds.models.best_point import best_point
from riskbounds.models.score_risk import ScoreRisk

PROBIT = "-log(normcdf(y*f))"
STUDENT = "(nu + 1)/2*log(1 + (y - f)**2/nu)"


def values(report):
    return {bound.name: bound.value for bound in report.bounds}


@pytest.mark.parametrize("smoothing", [0, 0.01])
def test_bounds_match_the_built_in_logistic(smoothing):
    options = {"n": 10**4, "smoothing": smoothing}
    own = values(riskbounds.bound("custom", loss="log(1 + exp(-f))", sampler="model", **options))
    built_in = values(riskbounds.bound("logistic", **options))
    for name in ("sharp", "fast") if smoothing else ("stability",):
        assert built_in[name] * (1 - 1e-12) <= own[name] <= built_in[name] * (1 + 1e-5)


@pytest.mark.parametrize(
    ("loss", "reason"),
    [
        ("exp(f) - y*f", "tends to infinity"),
        ("max(0, 1 - y*f)", "kink"),
        ("sin(f**2)", "could not be bounded"),
        ("log(1e20 + f)", "real and finite"),
        ("sin(exp(log(f)))", "real and finite"),
        ("f/f*f**2", "real and finite"),
        ("softplus(f) + sign(f)", "may jump"),
    ],
)
def test_no_bound_applies_without_a_global_curvature(loss, reason):
    for bound in riskbounds.bound(Custom(loss), n=100).bounds:
        assert bound.value is None
        assert reason in bound.reason


def test_fast_and_stability_need_their_own_conditions():
    found = values(riskbounds.bound("custom", loss=PROBIT, sampler="probit", n=100))
    assert found["sharp"] > 0
    assert found["fast"] is None
    for loss in ("log(1 + f**2)", "max(0, 1 - f)**2", "softplus(f) - abs(f - 9)/9"):
        assert values(riskbounds.bound(Custom(loss), n=100))["stability"] is None


def test_an_assumed_psi_is_refused_where_the_loss_outgrows_the_prior():
    report = riskbounds.bound(Custom("f**2/2"), n=10**4, psi="sub-gaussian", psi_variance=1)
    assert values(report)["paper"] is None


def test_a_saved_setting_runs_again():
    report = riskbounds.bound("custom", loss="softplus(-c*f)", where={"c": {3, 4}}, n=100)
    again = riskbounds.bound(**json.loads(report.to_json())["setting"])
    assert values(again) == values(report)
    assert any(values(report).values())


@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        ("log(1 + exp(-f))", lambda f: mp.log1p(mp.exp(-f))),
        ("-log(1 - sigmoid(f))", lambda f: mp.log1p(mp.exp(f))),
        ("-log((1 + tanh(f))/2)", lambda f: mp.log1p(mp.exp(-2 * f))),
        ("-log(normcdf(f))", lambda f: -mp.log(mp.ncdf(f))),
        ("-log(1 - exp(-exp(f/9)))", lambda f: -mp.log(-mp.expm1(-mp.exp(f / 9)))),
        ("log(cosh(3*f)) + (f - 1)**3", lambda f: mp.log(mp.cosh(3 * f)) + (f - 1) ** 3),
    ],
)
def test_values_stay_accurate_far_from_zero(loss, oracle):
    scores = np.array([-400, -45, -30, -2, 0, 0.5, 30, 45, 400])
    found = Custom(loss, labels="binary").loss(scores, np.ones(9))
    with mp.workdps(60):
        exact = [[float(mp.diff(oracle, f, order)) for f in scores] for order in range(3)]
    np.testing.assert_allclose(found[:2], exact[:2], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(found[2], exact[2], rtol=1e-4, atol=1e-9)


def test_kinks_that_cancel_leave_the_true_slope():
    found = Custom("max(f, 0) + log(1 + exp(-abs(f)))").loss(np.zeros(1), np.ones(1))
    np.testing.assert_allclose(found[:2, 0], [np.log(2), 0.5])


def test_a_loss_may_jump_in_its_target():
    likelihood = Custom("-xlogy(y, sigmoid(f)) - xlogy(1 - y, sigmoid(-f))", where="y=0,1")
    scores, labels = np.array([-50.0, 0.3, 2.0]), np.array([1.0, -1.0, 1.0])
    np.testing.assert_allclose(
        likelihood.loss(scores, labels), Logistic().loss(scores, labels), atol=1e-12
    )


def test_a_likelihood_pickles_with_its_proved_constants():
    likelihood = Custom("(y - f)**2/a", where=["y=-1:1", "a=1,2"])
    first = values(riskbounds.bound(likelihood, n=100))
    assert values(riskbounds.bound(pickle.loads(pickle.dumps(likelihood)), n=100)) == first


@pytest.mark.parametrize("variance", [1e-3, 0.3, 9])
def test_gibbs_loss_against_adaptive_quadrature(variance):
    likelihood = Custom("2*log(1 + 25*f**2)", smoothing=0.01)

    def integrand(f):
        loss = -np.log(0.99 / (1 + 25 * (f - 7) ** 2) ** 2 + 0.01)
        return loss * stats.norm.pdf(f, 7.1, variance**0.5)

    reach = 9 * variance**0.5
    exact, _ = integrate.quad(integrand, 7.1 - reach, 7.1 + reach, points=[7], epsabs=1e-12)
    found = likelihood.gibbs(np.array([7.1]), np.array([variance]), np.array([7.0]))
    assert found[0] == pytest.approx(exact, abs=1e-8)


def test_a_kink_adds_to_the_expected_curvature():
    found = Custom("max(0, 1 - f)").gibbs(np.array([0.3]), np.array([1.0]), np.array([1.0]))
    density, mass = stats.norm.pdf(0.7), stats.norm.cdf(0.7)
    np.testing.assert_allclose(found[:, 0], [0.7 * mass + density, -mass, density], rtol=1e-11)


@pytest.mark.parametrize(
    ("custom", "built_in"),
    [
        (Custom("log(1 + exp(-y*f))", smoothing=0.01), Logistic(smoothing=0.01)),
        (Custom("softplus(f) - y*f", where="y=0,1"), Logistic()),
        (Custom("softplus(-f)", where="y=0,1"), Logistic()),
        (Custom("f**2/2 + log(2*pi)/2", smoothing=0.01), Gaussian(smoothing=0.01)),
    ],
)
def test_fits_match_the_built_in_likelihoods_after_pickling(custom, built_in):
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((80, 3))
    targets = built_in.sample(inputs @ [1, -2, 0.5], rng)
    first = fit_linear(custom, inputs, targets)
    copy = fit_linear(pickle.loads(pickle.dumps(custom)), inputs, targets)
    assert first.converged
    np.testing.assert_array_equal(copy.mean, first.mean)
    np.testing.assert_allclose(first.mean, fit_linear(built_in, inputs, targets).mean, atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "options", "law"),
    [
        ("f**2", {"sampler": "gaussian:2"}, stats.norm(0.5, 2)),
        ("f**2", {"sampler": "laplace"}, stats.laplace(0.5)),
        ("f**2", {"sampler": "student-t:2:3"}, stats.t(2, 0.5, 3)),
        ("f**2", {"sampler": lambda f, rng: f + rng.random(f.shape)}, stats.uniform(0.5)),
        ("exp(f) - y*f", {"sampler": "poisson"}, stats.poisson(np.exp(0.5))),
        (
            "softplus(f) - y*f",
            {"sampler": "logistic", "where": "y=0,1"},
            stats.bernoulli(stats.logistic.cdf(0.5)),
        ),
        (PROBIT, {"sampler": "probit"}, stats.bernoulli(stats.norm.cdf(0.5))),
        (
            PROBIT,
            {"sampler": "model", "smoothing": 0.5},
            stats.bernoulli((stats.norm.cdf(0.5) + 1) / 3),
        ),
    ],
)
def test_samplers_follow_their_laws(loss, options, law):
    drawn = Custom(loss, **options).sample(np.full(40_000, 0.5), np.random.default_rng(0))
    for point in (0, 0.9, 4):
        assert np.mean(drawn <= point) == pytest.approx(law.cdf(point), abs=0.01)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"loss": PROBIT, "sampler": "model"}, {"sharp", "fast"}),
        ({"loss": STUDENT, "where": "nu=4", "sampler": "student-t:4"}, {"sharp"}),
    ],
)
def test_bounds_hold_in_a_check(options, names):
    report = riskbounds.check("custom", n=50, dim=2, replicates=3, **options)
    assert names <= {bound.name for bound in report.bounds if bound.holds}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": None}, "`loss` is needed"),
        ({"loss": "softplus(f)", "where": "f=-1:1"}, "cannot confine f"),
        ({"loss": PROBIT, "labels": "binary", "where": "y=0:1"}, "`labels` is binary"),
        ({"loss": PROBIT, "sampler": "student-t"}, "student-t:NU"),
        ({"loss": PROBIT, "sampler": "gaussian:-1"}, "positive numbers"),
        ({"loss": "exp(-y*f)", "sampler": "model"}, "same sum"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Custom(**options)


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        (Custom("exp(f) - y*f", where="y=0:1"), "A target is -1"),
        (Custom(STUDENT, where="nu=3:5"), "single value"),
        (Custom("-log(f)"), "no real value"),
        (Custom("sqrt(f)**4"), "no real value"),
        (Custom("f**2 + floor(f)"), "may jump"),
    ],
)
def test_a_fit_that_makes_no_sense_is_refused(likelihood, message):
    with pytest.raises(InputError, match=message):
        fit_linear(likelihood, np.eye(2), [1, -1])


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        (Custom(PROBIT), "give `sampler`"),
        (Custom(PROBIT, sampler="gaussian"), "A target is"),
        (Custom("f**2", labels="real", sampler="probit"), "draws labels"),
        (Custom("f**2", sampler=lambda f, rng: 0), "for each score"),
    ],
)
def test_a_sampler_must_suit_the_loss(likelihood, message):
    with pytest.raises(InputError, match=message):
        likelihood.sample(np.zeros(3), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("text", "loss", "breaks"),
    [
        ("abs(y - f)**1.5", lambda r: abs(r) ** 1.5, [0]),
        ("max(0, abs(y - f) - 0.1)", lambda r: max(0, abs(r) - 0.1), [-0.1, 0.1]),
        ("40*sqrt((y - f)**2)", lambda r: 40 * abs(r), [-1, 0, 1]),
        ("5000*(y - f)**2", lambda r: 5000 * r * r, [-0.1, 0, 0.1]),
        ("(y - f)**4", lambda r: r**4, [-3, 0, 3]),
        ("exp(f - y) - f + y", lambda r: np.exp(r) - r, [-20, 0, 4]),
    ],
)
def test_averages_are_right_across_kinks_in_tails_and_on_narrow_peaks(text, loss, breaks):
    likelihood = Custom(text)
    for mean, deviation in [(-0.7, 1), (-0.001, 0.001), (2, 0.5), (-10, 1), (-21, 6)]:
        ends = mean + deviation * np.arange(-14, 15)
        ends = np.union1d(ends, [each for each in breaks if ends[0] < each < ends[-1]])

        def average(function, mean=mean, deviation=deviation, ends=ends):
            def integrand(r):
                return function(r) * np.exp(-(((r - mean) / deviation) ** 2) / 2)

            parts = (integrate.quad(integrand, *pair, epsabs=0) for pair in pairwise(ends))
            return sum(part[0] for part in parts) / (deviation * np.sqrt(2 * np.pi))

        arguments = np.array([[mean + 1], [deviation**2], [1.0]])
        bayes = -np.log(average(lambda r: np.exp(-loss(r))))
        assert likelihood.gibbs(*arguments)[0] == pytest.approx([average(loss)], 1e-9, 1e-10)
        assert likelihood.bayes(*arguments)[0] == pytest.approx([bayes], 1e-9, 1e-10)


def test_every_fit_of_the_hinge_converges():
    options = {"loss": "max(0,1-y*f)", "smoothing": 0, "sampler": "logistic", "dim": 2}
    (fit,) = riskbounds.check("custom", n=100, replicates=5, jobs=1, **options).measured
    assert fit.converged == 5


@pytest.mark.parametrize(("scale", "count"), [(1, 1), (1e6, 1), (1, 1e6)])
def test_a_fit_of_the_absolute_loss_meets_its_conditions_in_closed_form(scale, count):
    targets, prior = scale * np.array([-1.0, 0.3, 0.5, 4]), 100 * scale**2
    options = {"prior_variance": prior, "weights": np.full(4, count)}
    fit = fit_linear(Custom("abs(y - f)"), np.ones((4, 1)), targets, **options)
    mean, deviation = fit.mean[0], np.sqrt(fit.covariance[0, 0])
    scores = (mean - targets) / deviation
    slope = count * np.sum(stats.norm.sf(-scores) - stats.norm.sf(scores)) + mean / prior
    precision = count * 2 * stats.norm.pdf(scores).sum() / deviation + 1 / prior
    assert fit.converged
    assert (slope * deviation, precision * deviation**2) == pytest.approx((0, 1), abs=2e-3)


def test_the_best_point_of_a_kinked_loss_is_the_linear_programs():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(12, 3)), rng.normal(size=12)
    rows = ScoreRisk(
        likelihood=Custom("abs(y - f)"),
        features=inputs.T[None],
        targets=targets[None],
        weights=np.full((1, 12), 1 / 12),
    )
    dual = optimize.linprog(-targets, A_eq=inputs.T, b_eq=np.zeros(3), bounds=(-1, 1))
    best = best_point(rows, 10, rng)
    assert np.abs(inputs @ best - targets).sum() == pytest.approx(-dual.fun, abs=1e-9)


def test_a_concave_kink_is_not_taken_for_convex():
    clusters = {"inputs": np.ones((3, 1)), "targets": [-2, 0, 2], "weights": [90, 20, 80]}
    assert fit_linear(Custom("min(abs(y - f), 0.5)"), **clusters).mean[0] == pytest.approx(-2, 0.01)


@pytest.mark.parametrize(
    ("loss", "score", "target"),
    [
        ("(y-f)**2/(1+(y-f)**2) - 2*exp(-1e4*(y-f-12.123)**2)", -12.05, 0),
        ("1-cos(y*f)", 0.3, 60),
        ("1-cos(y*f)", 0.0, 12),
        ("1-exp(-(y*f-1)**2)", 0.0, 300),
        ("log(1+exp(-y*f))", 0.09, 300),
        ("log(1+(y*f)**2)", 0.0, 10),
        ("log(1+exp(-y*f))", 0.01, 200),
        ("log(1+(y-f)**2/(y**2+1e-6))", 0.02, 0.01),
    ],
)
def test_averages_are_right_where_a_loss_is_sharp_only_far_out_or_at_some_targets(
    loss, score, target
):
    likelihood = Custom(loss, labels="real", where="y=real")
    nodes, mean, targets = np.linspace(-8, 8, 100_001), np.array([score]), np.array([1.0 * target])
    masses = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    for deviation in (0.02, 0.2, 2):
        losses = likelihood.loss(score + deviation * nodes, targets)[0]
        arguments = mean, np.array([deviation**2]), targets
        assert likelihood.gibbs(*arguments)[0] == pytest.approx(masses @ losses, abs=1e-9)
        bayes = -np.log(masses @ np.exp(-losses))
        assert likelihood.bayes(*arguments)[0] == pytest.approx(bayes, abs=1e-9)
