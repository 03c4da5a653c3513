"""One-dimensional logistic problems, whose expected excess risk is an exact sum.

With x = ±B_x only the margin yx = ±B_x matters, so a sample is the binomial count of its
positive margins. Risks are integrated here, apart from the library.
"""

import functools

import numpy as np
import pytest
from scipy import optimize, special, stats

import riskbounds
from riskbounds.inference import fit_linear
from riskbounds.models import Logistic
from riskbounds.theory import Family

NODES = np.linspace(-9, 9, 721)
WEIGHTS = stats.norm.pdf(NODES) / stats.norm.pdf(NODES).sum()


def chance_of(weight, options):
    alpha = options["smoothing"]
    return (1 - alpha) * special.expit(weight * options["input_norm"]) + alpha


def risk_of(weight, positive, options):
    losses = -np.log(chance_of(weight, options)), -np.log(chance_of(-weight, options))
    return positive * losses[0] + (1 - positive) * losses[1]


def exact_excess(n, positive, floor, options):
    """The expected excess Gibbs and Bayes risks of VI with this floor."""
    margins = np.where(np.arange(n) < np.arange(n + 1)[:, None], 1.0, -1.0)
    radius = options["mean_norm"]
    fit = fit_linear(
        Logistic(smoothing=options["smoothing"]),
        np.full((n + 1, n, 1), options["input_norm"]),
        margins,
        prior_mean=options["prior_mean"],
        prior_variance=options["prior_variance"],
        family=Family(mean_norm=radius, min_variance=floor, max_variance=options["max_variance"]),
        eta=options["eta"],
    )
    assert fit.converged.all()
    draws = fit.mean + np.sqrt(fit.covariance[:, 0]) * NODES
    gibbs = risk_of(draws, positive, options) @ WEIGHTS
    right, wrong = (chance_of(sign * draws, options) @ WEIGHTS for sign in (1, -1))
    bayes = -positive * np.log(right) - (1 - positive) * np.log(wrong)
    best = risk_of(np.linspace(-radius, radius, 20001), positive, options).min()
    chances = stats.binom.pmf(np.arange(n + 1), n, positive)
    return chances @ gibbs - best, chances @ bayes - best


def random_problems(count, smoothed):
    rng = np.random.default_rng(0)

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    # With a fair coin and a q that stays at the prior, Lemma 5's term is nearly all of the excess.
    stuck = {"mean_norm": 1e-4, "max_variance": 0.1, "prior_mean": 0.0, "prior_variance": 0.1}
    yield 20, 0.5, stuck | {"smoothing": 0.01 * smoothed, "input_norm": 1.0, "eta": 1e-4}
    for _ in range(count):
        options = {
            "smoothing": between(0.01, 0.9) if smoothed else 0.0,
            "input_norm": between(0.5, 3),
            "mean_norm": between(0.003, 3),
            "max_variance": between(0.01, 3),
            "prior_mean": 0.0,
            "prior_variance": between(0.01, 3),
            "eta": between(0.001, 3),
        }
        right = chance_of(rng.choice([1, rng.random()]) * options["mean_norm"], options)
        yield int(rng.integers(1, 25)), right / (1 + options["smoothing"]), options


def tightness(smoothed):
    """For each bound, the largest ratio of the true excess to it."""
    ratios = {}
    for n, positive, options in random_problems(100, smoothed):
        at_floor = functools.cache(functools.partial(exact_excess, n, positive, options=options))
        for bound in riskbounds.bound("logistic", n=n, dim=1, **options).bounds:
            if bound.applies:
                gibbs, bayes = at_floor(bound.constants["min_variance"])
                assert bayes <= gibbs + 1e-12
                ratios[bound.name] = max(ratios.get(bound.name, 0), gibbs / bound.value)
    return ratios


def test_bounds_for_the_smoothed_loss_hold_and_are_nearly_attained():
    ratios = tightness(smoothed=True)
    assert max(ratios.values()) <= 1
    assert min(ratios["sharp"], ratios["fast"]) > 0.9


def test_bounds_for_the_plain_loss_hold_and_stability_is_nearly_attained():
    ratios = tightness(smoothed=False)
    assert max(ratios.values()) <= 1
    assert ratios["stability"] > 0.9


def test_the_cross_check_estimates_the_exact_excess():
    options = {"smoothing": 0.05, "input_norm": 1.5, "mean_norm": 2.0, "max_variance": 1.0}
    options |= {"prior_mean": 0.3, "prior_variance": 2.0, "eta": 0.7}
    report = riskbounds.check("logistic", n=12, dim=1, replicates=600, jobs=1, **options)
    (sharp,) = report["sharp"]
    measured = next(fit for fit in report.measured if fit.id == sharp.measured_id)
    # The direction of w* is random, and it matters because the prior is not centred.
    exact = [
        exact_excess(12, chance_of(truth, options) / 1.05, measured.min_variance, options)
        for truth in (4 / 3, -4 / 3)
    ]
    estimates = np.array([measured.gibbs.value, measured.bayes.value])
    errors = np.array([measured.gibbs.stderr, measured.bayes.stderr])
    assert any(np.all(np.abs(estimates - pair) < 3.5 * errors) for pair in exact)
    assert np.all(errors < 0.1 * estimates)


def test_a_table_is_its_own_population():
    options = {"smoothing": 0.05, "input_norm": 1.0, "mean_norm": 2.0, "max_variance": 1.0}
    options |= {"prior_mean": 0.0, "prior_variance": 2.0, "eta": 1.0}
    inputs = np.array([5.0, 5, 5, 5, 9, 9, 9, 9])[:, None]
    labels = [0, 0, 0, 1, 1, 1, 1, 0]
    report = riskbounds.check(
        "logistic", n=[5, 20], data=(inputs, labels), replicates=500, jobs=1, **options
    )
    for measured in report.measured:
        gibbs, bayes = exact_excess(measured.n, 0.75, measured.min_variance, options)
        assert measured.gibbs.value == pytest.approx(gibbs, abs=3.5 * measured.gibbs.stderr)
        assert measured.bayes.value == pytest.approx(bayes, abs=3.5 * measured.bayes.stderr)


def test_psi_is_estimated_near_its_definition():
    options = {"smoothing": 0.05, "input_norm": 1.0}
    table = (np.array([-1.0, -1, -1, -1, 1, 1, 1, 1])[:, None], [0, 0, 0, 1, 1, 1, 1, 0])
    n, lambda_ = 9, 4.0
    report = riskbounds.check(
        "logistic", n=n, data=table, lambda_=lambda_, prior_variance=2, replicates=2, **options
    )
    weights, counts = np.sqrt(2) * NODES[:, None], np.arange(n + 1)
    gaps = risk_of(weights, 0.75, options) - risk_of(weights, counts / n, options)
    psi = np.log(WEIGHTS @ np.exp(lambda_ * gaps) @ stats.binom.pmf(counts, n, 0.75))
    estimate = report["sharp"][0].measured_psi
    assert estimate.reliable
    assert estimate.value == pytest.approx(psi, abs=3.5 * estimate.stderr)

    def concavity(weight):
        around = -np.log(chance_of(weight + np.array([-1e-3, 0, 1e-3]), options))
        return -np.diff(around, 2)[0] / 1e-6

    peak = -optimize.minimize_scalar(concavity, bounds=(-1, 2), method="bounded").fun
    assert 0.95 * peak < report.largest_hessian <= peak + 1e-6


def test_a_sample_of_any_chance_counts_where_its_loss_is_huge():
    population = ([[1.0], [1.0]], [0, 1e15], [1, 1e-27])
    options = {"smoothing": 0, "prior_variance": 1e40, "mean_norm": 1e16, "n": 2, "jobs": 1}
    (fit,) = riskbounds.check("gaussian", population=population, **options).measured
    # The excess is (1 + Var y)/2n.
    assert fit.gibbs.value == pytest.approx(1001 / 4)


def test_no_claim_holds_that_a_separable_sample_breaks():
    """With one label only, of chance 2⁻¹⁹, the fit's exponential loss exceeds 10⁴⁰."""
    population = (np.linspace(1, 0.99, 5).repeat(2)[:, None], [1, -1] * 5, np.ones(10))
    options = {"smoothing": 0, "mean_norm": 100, "max_variance": 100, "n": 20, "replicates": 10}
    report = riskbounds.check(
        "custom", loss="exp(-y*f)", population=population, bounds=["mine=1"], jobs=1, **options
    )
    assert not report["mine"][0].holds


def test_a_quantile_sees_a_tail_of_any_size():
    population = ([[1.0], [1.0]], [0, 2], [1 - 1e-13, 1e-13])
    options = {"smoothing": 0, "prior_variance": 1e9, "n": 2, "confidence": 1 - 1e-13, "jobs": 1}
    report = riskbounds.check("gaussian", population=population, bounds=["mine=0.3"], **options)
    # The rare row is drawn with chance 2e-13, and then the mean is 1 and the variance ½.
    assert report["mine"][0].excess == pytest.approx(0.75)
    assert report["mine"][0].holds is False
