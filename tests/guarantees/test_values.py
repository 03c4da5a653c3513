"""The bounds written again in mpmath, and the excess risk itself by enumeration."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from riskbounds import bound, theory

CASES = [
    (100, {}),
    (10**15, {"dim": 10**6, "smoothing": 1e-12}),
    (10**30, {"eta": 1e6}),
    (3, {"dim": 1, "eta": 0.02, "mean_norm": 0, "smoothing": 0.6}),
    (800, {"dim": 2, "prior_mean": [3, -4], "prior_variance": [0.1, 5], "min_variance": 0.2}),
    (800, {"input_norm": 2.5, "max_variance": 0.001, "eta": 0.3}),
]


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(90):
        yield


def phi(t):
    return t - 1 - mp.log(t)


def by_hand(name, setting, n, chosen):
    """A bound for logistic regression, at these values of its free parameters."""
    dim, n = setting["dim"], mp.mpf(n)
    alpha, eta, cap, norm = (
        mp.mpf(setting[key]) for key in ("smoothing", "eta", "max_variance", "input_norm")
    )
    floor, epsilon, lambda_, beta = (
        mp.mpf(chosen.get(key, 0)) for key in ("min_variance", "epsilon", "lambda", "beta")
    )
    variances = [mp.mpf(s) for s in np.atleast_1d(setting["prior_variance"]).tolist()]
    copies, low, high = dim // len(variances), min(variances), max(variances)
    radius = mp.norm(np.atleast_1d(setting["prior_mean"]).tolist()) + setting["mean_norm"]
    kl = (radius**2 / low + copies * sum(phi(epsilon / s) for s in variances)) / 2
    if name == "stability":
        return epsilon * norm**2 / 8 + kl / (eta * n) + norm**2 * eta * high

    u, odds = -mp.log(alpha), alpha / (1 - alpha)
    printed = (1 / (16 * odds**2) + mp.sqrt(3) / (18 * odds)) * norm**2
    if name == "paper-rate":
        return dim / mp.sqrt(n) * (1 + mp.log(printed * n * high) + u**2 / (2 * dim))
    if name == "paper":
        kl = ((dim * cap + radius**2) / low + dim * mp.log(high) - dim - dim * mp.log(floor)) / 2
        weight = 1 / (eta * n) + 1 / lambda_
        return floor * dim * printed / 2 + weight * kl + lambda_ * u**2 / (2 * n)

    outer = (1 + alpha) / (2 * mp.sqrt(alpha))
    inner = (outer + mp.sqrt(outer**2 + 8)) / 2
    trace = mp.sqrt((outer**2 - 1) * (inner**2 - 1)) / (inner + outer) ** 2 * norm**2
    comparator = epsilon * trace / 2 + kl / (eta * n)
    worst = sum(max(phi(floor / s), phi(cap / s)) for s in variances)
    kl = (radius**2 / low + copies * worst) / 2
    if name == "sharp":
        psi = n * phi(lambda_ * u / n / mp.expm1(lambda_ * u / n))
        return comparator + max(1 / lambda_ - 1 / (eta * n), 0) * kl + psi / lambda_
    factor = (u - 1 + alpha) / ((1 - alpha**beta) / beta - 1 + alpha)
    return factor * (comparator + max(1 / beta - 1 / eta, 0) * kl / n)


def applying(n, options):
    for more in ({}, {"smoothing": 0}):
        report = bound("logistic", n=n, **options | more)
        for value in report.bounds:
            wanted = ("stability",) if more else ("paper", "paper-rate", "sharp", "fast")
            if value.applies and value.name in wanted:
                yield report.setting, value


@pytest.mark.parametrize(("n", "options"), CASES)
def test_reported_values_are_upper_ends_of_the_true_ones(n, options):
    found = list(applying(n, options))
    assert {"paper", "sharp", "fast", "stability"} <= {value.name for _, value in found}
    for setting, value in found:
        true = by_hand(value.name, setting, n, value.constants)
        assert true <= value.value <= true * (1 + 1e-13), value.name


@pytest.mark.parametrize(("n", "options"), CASES)
def test_no_other_choice_of_free_parameters_is_better(n, options):
    for setting, value in applying(n, options):
        if value.name.startswith("paper"):
            continue
        chosen = value.constants
        limits = {"epsilon": (chosen["min_variance"], setting["max_variance"]), "beta": (0, 0.9999)}
        for key in {"epsilon", "beta", "lambda"} & chosen.keys():
            for factor in (0.01, 0.5, 0.99, 1.01, 2, 100):
                moved = float(np.clip(chosen[key] * factor, *limits.get(key, (0, np.inf))))
                other = by_hand(value.name, setting, n, chosen | {key: moved})
                assert value.value <= other * (1 + 1e-8), (value.name, key, factor)


def test_the_surrogate_bound_is_theorem_14():
    options = {"inducing": 4, "kernel_variance": 4, "noise": 0.5, "max_variance": 0.7}
    (value,) = bound("sparse-gp", n=400, target_bound=1.5, delta=0.1, **options)["surrogate"]
    residual = 1.5 + 2 * 3
    in_mean, in_covariance = 2 * residual / 0.25, 4 / (2 * 0.25) * (1 + residual**2 / 0.25)
    expected = (3**2 + 4 * 0.7**2 + 8 * (in_mean**2 + in_covariance**2)) / (0.1 * 20)
    assert value.value == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("name", "model", "options"),
    [
        *((name, "logistic", {}) for name in ("paper", "paper-rate", "sharp", "fast")),
        ("sharp", "logistic", {"psi": "sub-gamma", "psi_variance": 4, "psi_scale": 0.7}),
        ("sharp", "logistic", {"smoothing": 0, "psi": "linear-growth"}),
        ("stability", "logistic", {"smoothing": 0}),
        ("surrogate", "sparse-gp", {"target_bound": 2, "inducing": 5}),
    ],
)
def test_a_bounds_expression_has_its_value(name, model, options):
    report = bound(model, n=900, **options)
    (value,), chosen = report[name], report[name][0].constants
    known = {"n": 900, "M": 5, "eta": 1, "delta": 0.05, "B_m": 3, "B_V": 1, "B_x": 1, "mu_norm": 0}
    known |= {"s": 2, "c": options.get("psi_scale", mp.log(2)), "B_y": 2, "sigma_Y": 1, "rho": 1}
    known |= {"nu": report.setting["prior_variance"], "u": report.constants["loss_range"]}
    known |= {"B_H": chosen.get("hessian"), "T": chosen.get("trace"), "b_V": chosen["min_variance"]}
    formula = theory.expression(name, psi=options.get("psi"))
    numbers = {symbol: (chosen | known)[symbol.name] for symbol in formula.free_symbols}
    assert float(formula.subs(numbers)) == pytest.approx(value.value, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "n", "best", "options", "share"),
    [
        ("sharp", 1, 0.0, {"smoothing": 0.01, "mean_norm": 0, "eta": 1e-3}, 0.8),
        ("sharp", 20, 1.0, {"smoothing": 0.3, "mean_norm": 1}, 0),
        ("paper", 5, 0.5, {"smoothing": 0.5, "mean_norm": 1}, 0),
        ("fast", 1, 0.0, {"smoothing": 0.01, "mean_norm": 0, "eta": 1e-3}, 0.2),
        ("fast", 40, 2.0, {"smoothing": 0.1, "mean_norm": 2}, 0),
        ("stability", 2, 0.0, {"smoothing": 0, "mean_norm": 0, "eta": 1e-3}, 0.8),
        ("stability", 30, -1.0, {"smoothing": 0, "mean_norm": 2, "eta": 0.2}, 0),
    ],
)
def test_the_exact_excess_risk_in_one_dimension_is_within_the_bound(name, n, best, options, share):
    """x = 1, so a sample is a count of heads, and VI is a search on a grid over Q."""
    (value,) = bound("logistic", n=n, dim=1, prior_variance=1, **options)[name]
    alpha, reach, eta = options["smoothing"], options["mean_norm"], options.get("eta", 1)
    means = np.unique(np.linspace(-reach, reach, 81))
    variances = np.geomspace(value.constants["min_variance"] or 1e-3, 1, 60)
    m, v = (axis.ravel() for axis in np.meshgrid(means, variances))
    z, weights = np.polynomial.hermite_e.hermegauss(30)

    def losses(f):
        return -np.log((1 - alpha) * special.expit(np.multiply.outer([1, -1], f)) + alpha)

    gibbs = losses(m[:, None] + np.outer(v**0.5, z)) @ weights / weights.sum()
    chances, heads = np.exp(-losses(best)) / (1 + alpha), np.arange(n + 1)
    objective = np.column_stack([heads, n - heads]) @ gibbs + (v + m**2 - 1 - np.log(v)) / (2 * eta)
    risk = stats.binom.pmf(heads, n, chances[0]) @ (chances @ gibbs)[objective.argmin(axis=1)]
    assert share * value.value < risk - chances @ losses(best) <= value.value
