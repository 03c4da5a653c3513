"""Lemmas behind concentration inequalities."""

from riskbounds.verify import (
    Abs,
    E,
    Integer,
    Real,
    Sum,
    Symbol,
    binomial,
    claim,
    cosh,
    exp,
    implies,
    log,
    pi,
)

BLM = "Boucheron, Lugosi and Massart, Concentration Inequalities"
MITZENMACHER = "Mitzenmacher and Upfal, Probability and Computing"
VERSHYNIN = "Vershynin, High-Dimensional Probability"


@claim(source=VERSHYNIN, x=Real())
def rademacher_is_sub_gaussian(x):
    """cosh x ≤ exp(x²/2)."""
    return cosh(x) <= exp(x**2 / 2)


@claim(source=BLM, u=Real(0))
def bennett_implies_bernstein(u):
    """h(u) = (1 + u) log(1 + u) − u is at least u²/(2 + 2u/3)."""
    return (1 + u) * log(1 + u) - u >= u**2 / (2 + 2 * u / 3)


@claim(source=VERSHYNIN, z=Real(above=-3, below=3))
def bernstein_moment_bound(z):
    """eᶻ ≤ 1 + z + (z²/2)/(1 − |z|/3)."""
    return exp(z) <= 1 + z + z**2 / 2 / (1 - Abs(z) / 3)


@claim(source=MITZENMACHER, delta=Real(above=0, below=1))
def chernoff_lower_tail(delta):
    """The multiplicative Chernoff bound below the mean is at most exp(−δ²/2)."""
    return exp(-delta) / (1 - delta) ** (1 - delta) <= exp(-(delta**2) / 2)


@claim(source=VERSHYNIN, n=Integer(1), k=Integer(1))
def binomial_coefficient(n, k):
    """C(n, k) ≤ (en/k)ᵏ."""
    return implies(k <= n, binomial(n, k) <= (E * n / k) ** k)


@claim(
    source="Srinivas, Krause, Kakade and Seeger (2010), Gaussian process optimization",
    horizon=Integer(1),
    delta=Real(above=0, below=1),
)
def union_bound_over_time(horizon, delta):
    """Failure probabilities 6δ/(π²t²) add up to at most δ."""
    t = Symbol("t", integer=True, positive=True)
    return Sum(6 * delta / (pi**2 * t**2), (t, 1, horizon)) <= delta


@claim(source=BLM, variance=Real(above=0), t=Real(above=0), u=Real(0))
def cantelli_shift(variance, t, u):
    """No shift u in Chebyshev's inequality beats Cantelli's σ²/(σ² + t²)."""
    return (variance + u**2) / (t + u) ** 2 >= variance / (variance + t**2)
