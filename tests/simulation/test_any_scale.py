"""Verdicts on finite populations of any scale, against their excess in mpmath."""

import itertools

import mpmath
import numpy as np
import pytest

import riskbounds

DIGITS = 80


def every_sample(n, weights):
    for counts in itertools.product(range(n + 1), repeat=len(weights)):
        if sum(counts) == n:
            terms = (w**k / mpmath.factorial(k) for w, k in zip(weights, counts, strict=True))
            yield counts, mpmath.factorial(n) * mpmath.fprod(terms)


def root(rising, low, high):
    """Of a function that rises, or the end that is nearest to it."""
    if rising(high) < 0:
        return high
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return low


def least_in_ball(hessian, pull, radius):
    """The minimiser of mᵀHm/2 − mᵀb over the ball, from its multiplier."""
    curvatures, axes = mpmath.eigsy(hessian)
    loads = list(zip(axes.T * pull, curvatures, strict=True))

    def point(log_multiplier):
        multiplier = mpmath.exp(log_multiplier)
        return [load / (curvature + multiplier) for load, curvature in loads]

    tiny = mpmath.mpf(-130)
    if mpmath.norm(point(tiny)) <= radius:
        return axes * mpmath.matrix(point(tiny))
    found = mpmath.matrix(point(root(lambda each: radius - mpmath.norm(point(each)), tiny, 130)))
    return axes * found * (radius / mpmath.norm(found))


def gaussian_excess(inputs, targets, weights, *, n, noise, mean_norm, prior_variance, max_variance):
    rows = [mpmath.matrix(x) for x in inputs]
    dim, noise = len(inputs[0]), mpmath.mpf(noise) ** 2

    def quadratic(counts):
        terms = list(zip(counts, rows, targets, strict=True))
        hessian = sum((x * x.T * k for k, x, _ in terms), mpmath.zeros(dim))
        return hessian / noise, sum((x * k * y for k, x, y in terms), mpmath.zeros(dim, 1)) / noise

    def risks(mean, covariance):
        gibbs = bayes = 0
        for x, y, weight in zip(rows, targets, weights, strict=True):
            square, spread = ((x.T * mean)[0] - y) ** 2, (x.T * covariance * x)[0]
            gibbs += weight * (square + spread) / noise / 2
            bayes += weight * (square / (noise + spread) + mpmath.log(1 + spread / noise)) / 2
        return mpmath.matrix([gibbs, bayes])

    total = -risks(least_in_ball(*quadratic(weights), mean_norm), mpmath.zeros(dim))
    for counts, chance in every_sample(n, weights):
        hessian, pull = quadratic(counts)
        hessian += mpmath.eye(dim) / prior_variance
        precisions, axes = mpmath.eigsy(hessian)
        variances = mpmath.diag([min(1 / each, max_variance) for each in precisions])
        total += chance * risks(least_in_ball(hessian, pull, mean_norm), axes * variances * axes.T)
    return dict(zip(("gibbs", "bayes"), total, strict=True))


def poisson_excess(inputs, targets, weights, *, n, mean_norm, prior_variance, max_variance):
    """With x = 1 in every row, a sample matters only through its total count."""
    radius, mean_count = mpmath.mpf(mean_norm), mpmath.fdot(weights, targets)

    def risk(mean, variance):
        return mpmath.exp(mean + variance / 2) - mean_count * mean

    def fit(total):
        def variance_at(mean):
            # v solves 1/v = n·exp(m + v/2) + 1/ν, and the map below is a contraction.
            variance, last = 0, 1
            while abs(variance - last) > 1e-13 * variance:
                precision = n * mpmath.exp(mean + variance / 2) + 1 / mpmath.mpf(prior_variance)
                variance, last = min(1 / precision, max_variance), variance
            return variance

        def slope(mean):
            return n * mpmath.exp(mean + variance_at(mean) / 2) - total + mean / prior_variance

        mean = root(slope, -radius, radius)
        return mean, variance_at(mean)

    fits = ((fit(mpmath.fdot(counts, targets)), p) for counts, p in every_sample(n, weights))
    best = max(-radius, min(mpmath.log(mean_count), radius))
    return {"gibbs": sum(chance * risk(*q) for q, chance in fits) - risk(best, 0)}


def random_problem(seed):
    rng = np.random.default_rng(seed)

    def magnitude(low, high):
        return float(10 ** rng.uniform(low, high))

    weights = rng.dirichlet(np.ones(rng.integers(2, 4)))
    scatter = rng.normal(size=len(weights)) * magnitude(-4, 0)
    options = {"n": int(rng.integers(1, 5)), "max_variance": 1.0, "prior_variance": magnitude(0, 2)}
    if seed % 4 == 0:
        counts = np.round(magnitude(0, 12) * np.exp(scatter)) + np.arange(len(weights))
        population = np.ones((len(weights), 1)), counts, weights
        return "poisson", population, options | {"mean_norm": float(rng.choice([3, 40]))}
    inputs = rng.uniform(-0.7, 0.7, (len(weights), rng.integers(1, 3)))
    scale = magnitude(-6, 6)
    targets = scale * (inputs @ rng.normal(size=inputs.shape[1]) + scatter)
    options |= {"noise": magnitude(-6, 6), "mean_norm": float(rng.choice([3, 10 * scale]))}
    return "gaussian", (inputs, targets, weights), options


@pytest.mark.parametrize("seed", range(32))
def test_no_verdict_contradicts_the_exact_excess(seed):
    model, population, options = random_problem(seed)
    with mpmath.workdps(DIGITS):
        inputs, targets, weights = (part.tolist() for part in population)
        weights = [weight / mpmath.fsum(weights) for weight in weights]
        oracle = gaussian_excess if model == "gaussian" else poisson_excess
        exact = {risk: float(v) for risk, v in oracle(inputs, targets, weights, **options).items()}
    claims = [
        f"{risk} {name}={value + share * abs(value)!r}; {risk}"
        for risk, value in exact.items()
        for name, share in {"above": 1e-9, "below": -0.01, "well above": 0.01}.items()
    ]
    options |= {"smoothing": 0} if model == "gaussian" else {}
    report = riskbounds.check(model, population=population, bounds=claims, jobs=1, **options)
    assert all(bound.holds for bound in report.bounds if bound.proven and bound.applies)
    for risk in exact:
        assert report[f"{risk} above"][0].holds is not False
        assert report[f"{risk} below"][0].holds is not True
    # To call everything undecided would pass the above.
    assert (report["gibbs below"][0].holds, report["gibbs well above"][0].holds) == (False, True)
