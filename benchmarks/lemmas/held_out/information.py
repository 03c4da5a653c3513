"""Lemmas of information theory. Logarithms are natural."""

from riskbounds.verify import (
    Abs,
    E,
    Real,
    Simplex,
    Size,
    Sum,
    Symbol,
    claim,
    equal,
    exp,
    log,
    normal_mean,
    oo,
    pi,
    sqrt,
)

COVER = "Cover and Thomas, Elements of Information Theory"
TSYBAKOV = "Tsybakov, Introduction to Nonparametric Estimation"
CHANCE = Real(above=0, below=1)


def divergence(p, q):
    return sum(a * log(a / b) for a, b in zip(p, q, strict=True))


@claim(source=TSYBAKOV, k=Size(2, 3), p=Simplex("k", above=0), q=Simplex("k", above=0))
def kl_below_log_chi_squared(k, p, q):
    """KL ≤ log(1 + χ²)."""
    return divergence(p, q) <= log(1 + sum((a - b) ** 2 / b for a, b in zip(p, q, strict=True)))


@claim(source=TSYBAKOV, p=Real(0, 1), q=Real(0, 1))
def le_cam(p, q):
    """H²/2 ≤ TV ≤ H, for two coins."""
    squared = (sqrt(p) - sqrt(q)) ** 2 + (sqrt(1 - p) - sqrt(1 - q)) ** 2
    return [squared / 2 <= Abs(p - q), Abs(p - q) <= sqrt(squared)]


@claim(source=COVER, variance=Real(0.01, 100))
def gaussian_entropy(variance):
    """A Gaussian's differential entropy is log(2πeσ²)/2."""

    def surprise(x):
        return -log(exp(-(x**2) / (2 * variance)) / sqrt(2 * pi * variance))

    return equal(normal_mean(surprise, 0, variance), log(2 * pi * E * variance) / 2)


@claim(source="Boyd and Vandenberghe, Convex Optimization", x=Real(above=0), y=Real())
def fenchel_young_for_entropy(x, y):
    """The conjugate of x log x is exp(y − 1)."""
    return x * y <= x * log(x) + exp(y - 1)


@claim(source=COVER, p=CHANCE, q=CHANCE, weight=Real(0, 1))
def entropy_is_concave(p, q, weight):
    """Mixing two coins does not lower their average entropy."""

    def h(x):
        return -x * log(x) - (1 - x) * log(1 - x)

    return h(weight * p + (1 - weight) * q) >= weight * h(p) + (1 - weight) * h(q)


@claim(source=COVER, r=CHANCE)
def mean_of_a_geometric_law(r):
    """Σ n rⁿ = r/(1 − r)²."""
    n = Symbol("n", integer=True, positive=True)
    return equal(Sum(n * r**n, (n, 1, oo)), r / (1 - r) ** 2)


@claim(source=TSYBAKOV, x=Real(above=0))
def pinsker_pointwise(x):
    """(x − 1)² ≤ (4/3 + 2x/3)(x log x − x + 1), the step that gives Pinsker's inequality."""
    return (x - 1) ** 2 <= (4 + 2 * x) / 3 * (x * log(x) - x + 1)
