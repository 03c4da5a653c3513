"""The bounds near the truth against exact sums over samples, and under changes of units."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, log_expit

from riskbounds import bound

NAMES = ("leave-one-out", "uniform", "central", "local")
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
WEIGHTS /= WEIGHTS.sum()


def between(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def values(model, n, **options):
    report = bound(model, n=n, **options)
    return {name: report[name][0].value for name in NAMES if report[name][0].applies}


def ridge_excess(inputs, chances, truth, n, options):
    """Regression with Gaussian noise, in a ball so wide that the fit is ridge regression."""
    noise, eta = options["noise"] ** 2, options["eta"]
    prior = np.diag(1 / np.array(options["prior_variance"])) / eta
    hessian, total = (inputs.T * chances) @ inputs / noise, 0
    pull = prior @ (truth - options["prior_mean"])
    for counts in itertools.product(range(n + 1), repeat=len(chances) - 1):
        if sum(counts) <= n:
            counts = np.array([*counts, n - sum(counts)])
            gram = (inputs.T * counts) @ inputs / noise
            inverse = np.linalg.inv(gram + prior)
            diagonal = options["family"] == "diagonal"
            spread = np.diag(1 / np.diag(gram + prior)) if diagonal else inverse
            error = inverse @ (gram + np.outer(pull, pull)) @ inverse + spread / eta
            total += stats.multinomial.pmf(counts, n, chances) * np.vdot(hessian, error) / 2
    return total


def test_the_gaussian_bounds_hold_and_local_is_nearly_attained():
    rng, ratios = np.random.default_rng(0), []
    for trial in range(16):
        dim = 1 + trial % 2
        inputs = rng.standard_normal((dim + 1, dim))
        inputs /= np.linalg.norm(inputs, axis=1, keepdims=True) / 1.7
        chances, truth = rng.dirichlet([4] * (dim + 1)), rng.standard_normal(dim)
        options = {
            "noise": between(rng, 0.3, 3),
            "eta": between(rng, 0.1, 10),
            "prior_mean": rng.standard_normal(dim),
            "prior_variance": between(rng, 30, 100, dim),
            "family": rng.choice(["full", "diagonal"]),
        }
        n = int(rng.integers(2, 25)) if dim == 2 else 400
        exact = ridge_excess(inputs, chances, truth, n, options)
        options |= {
            "feature_floor": np.linalg.eigvalsh((inputs.T * chances) @ inputs)[0] * (1 - 1e-9),
            "target_rms": np.hypot(np.abs(inputs @ truth).max(), options["noise"]),
        }
        limits = {"dim": dim, "input_norm": 1.7, "mean_norm": 30, "max_variance": 100}
        found = values("gaussian", n, smoothing=0, **limits, **options)
        assert found.keys() == {"leave-one-out", "uniform", "local"}
        ratios.append(exact / min(found.values()))
    assert 0.9 < max(ratios) <= 1


def logistic_excesses(chance, n, options):
    """With x = 1: the excess of the fit at each likely count of positive labels, and its chance."""
    radius, eta, prior = options["mean_norm"], options["eta"], options["prior_variance"]

    def risk(mean, log_variance, share):
        scores = mean + np.exp(log_variance / 2) * NODES
        return -WEIGHTS @ (share * log_expit(scores) + (1 - share) * log_expit(-scores))

    def objective(q, share):
        kl = ((q[0] - options["prior_mean"]) ** 2 + np.exp(q[1])) / prior - q[1]
        return n * risk(*q, share) + kl / (2 * eta)

    counts = np.arange(stats.binom.ppf(1e-7, n, chance), stats.binom.isf(1e-7, n, chance) + 1)
    some = np.unique(np.round(np.linspace(counts[0], counts[-1], 25)))
    box = [(-radius, radius), (-40, np.log(options["max_variance"]))]
    start = [0, min(-np.log(eta * n), box[1][1])]
    fits = [optimize.minimize(objective, start, (k / n,), bounds=box, tol=1e-13).x for k in some]
    # Between those counts the fit is smooth.
    fits = np.transpose([np.interp(counts, some, part) for part in np.transpose(fits)])
    best = risk(np.clip(np.log(chance / (1 - chance)), -radius, radius), -np.inf, chance)
    return np.array([risk(*fit, chance) - best for fit in fits]), stats.binom.pmf(counts, n, chance)


def test_the_logistic_bounds_hold_in_the_mean_and_in_probability():
    rng, ratios = np.random.default_rng(0), {name: [] for name in NAMES}
    # With a tiny η the fit stays at the prior, and the regulariser is most of each bound.
    for n, eta in (
        (1, 1),
        (2, 1e-3),
        (5, 3),
        (12, 0.1),
        (24, 1e-3),
        (24, 1),
        (3000, 3),
        (10**5, 0.5),
    ):
        options = {
            "mean_norm": between(rng, 0.2, 3),
            "max_variance": between(rng, 0.05, 2),
            "eta": eta,
            "prior_mean": rng.normal(0, 0.3),
            "prior_variance": between(rng, 0.2, 5),
        }
        chance = expit(rng.uniform(-0.6, 0.6) * options["mean_norm"])
        excesses, chances = logistic_excesses(chance, n, options)
        options |= {"dim": 1, "smoothing": 0, "feature_floor": 1}
        options["hessian_floor"] = chance * (1 - chance)
        for name, value in values("logistic", n, **options).items():
            ratios[name].append(chances @ excesses / value)
        for value in values("logistic", n, confidence=0.8, **options).values():
            assert chances @ (excesses > value) <= 0.2
    largest = np.array([max(each) for each in ratios.values()])
    assert np.all((largest > 0.1) & (largest <= 1)), largest
    assert max(ratios["local"]) > 0.85


@pytest.mark.parametrize("confidence", [None, 0.9])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("logistic", {"smoothing": 0, "min_variance": 0.05}),
        ("logistic", {"smoothing": 0, "feature_floor": 0.2}),
        ("logistic", {"smoothing": 0, "hessian_floor": 0.03, "effective_dim": 7}),
        ("logistic", {}),
        ("gaussian", {"smoothing": 0, "target_bound": 2, "feature_floor": 0.1}),
        ("gaussian", {"smoothing": 0, "target_bound": 2, "min_variance": 0.05}),
        ("gaussian", {}),
        ("square", {}),
        ("softmax", {}),
        ("poisson", {"target_bound": 2}),
    ],
)
def test_the_units_of_x_do_not_matter(model, options, confidence):
    options = options | {"input_norm": 1, "mean_norm": 2, "max_variance": 0.5}
    options |= {"prior_mean": 0.25, "prior_variance": 1.5}
    powers = {"input_norm": 1, "feature_floor": 2, "hessian_floor": 2, "mean_norm": -1}
    powers |= {"prior_mean": -1} | dict.fromkeys(
        ("max_variance", "min_variance", "prior_variance"), -2
    )
    scaled = {name: value * 4.0 ** powers.get(name, 0) for name, value in options.items()}
    first, second = (
        values(model, 20_000, eta=0.7, confidence=confidence, **o) for o in (options, scaled)
    )
    assert first
    assert second == pytest.approx(first, rel=1e-6)


def test_the_units_of_y_do_not_matter():
    def found(unit):
        lengths = {"noise": 0.8 * unit, "target_bound": 2 * unit, "mean_norm": unit}
        areas = {"max_variance": unit**2, "prior_variance": 0.3 * unit**2}
        return values("gaussian", 50, smoothing=0, feature_floor=0.1, **lengths, **areas)

    assert len(found(1)) == 3
    assert found(8) == pytest.approx(found(1), rel=1e-6)
