"""Lemmas behind concentration inequalities."""

from riskbounds.verify import (
    Array,
    Distribution,
    E,
    Integer,
    Max,
    Rational,
    Real,
    Size,
    at_most,
    claim,
    equal,
    erfc,
    exp,
    factorial,
    log,
    normal_mean,
    pi,
    sqrt,
)

BLM = "Boucheron, Lugosi and Massart, Concentration Inequalities"
MITZENMACHER = "Mitzenmacher and Upfal, Probability and Computing"
VERSHYNIN = "Vershynin, High-Dimensional Probability"
WAINWRIGHT = "Wainwright, High-Dimensional Statistics"


@claim(
    source="Hoeffding (1963), Probability inequalities for sums of bounded random variables",
    a=Real(below=0),
    b=Real(above=0),
    lam=Real(),
)
def hoeffding_lemma(a, b, lam):
    """A centred variable on the two points a and b has variance proxy (b − a)²/4."""
    return (b * exp(lam * a) - a * exp(lam * b)) / (b - a) <= exp(lam**2 * (b - a) ** 2 / 8)


@claim(source=MITZENMACHER, delta=Real(above=0, at_most=1), mu=Real(above=0))
def chernoff_upper_tail(delta, mu):
    """The multiplicative Chernoff bound above the mean is at most exp(−μδ²/3)."""
    return (exp(delta) / (1 + delta) ** (1 + delta)) ** mu <= exp(-mu * delta**2 / 3)


@claim(source=WAINWRIGHT, lam=Real(-0.25, 0.25))
def chi_squared_is_sub_exponential(lam):
    """A centred χ² variable is sub-exponential with parameters (2, 4)."""
    return exp(-lam) / sqrt(1 - 2 * lam) <= exp(2 * lam**2)


@claim(
    source="Laurent and Massart (2000), Adaptive estimation of a quadratic functional",
    u=Real(above=0, below=0.5),
)
def chi_squared_is_sub_gamma(u):
    """The log moment generating function of Z² − 1 is at most u²/(1 − 2u)."""
    return -u - log(1 - 2 * u) / 2 <= u**2 / (1 - 2 * u)


@claim(source=VERSHYNIN, t=Real(above=0))
def mills_ratio(t):
    """The Gaussian tail lies between (1/t − 1/t³)φ(t) and φ(t)/t."""
    tail, density = erfc(t / sqrt(2)) / 2, exp(-(t**2) / 2) / sqrt(2 * pi)
    return [(1 / t - 1 / t**3) * density <= tail, tail <= density / t]


@claim(source=WAINWRIGHT, mu=Real(-3, 3), variance=Real(above=0, at_most=4), lam=Real(-2, 2))
def gaussian_moment_generating_function(mu, variance, lam):
    """E exp(λX) = exp(λμ + λ²σ²/2)."""
    moment = normal_mean(lambda x: exp(lam * x), mu, variance)
    return equal(moment, exp(lam * mu + lam**2 * variance / 2))


@claim(source="Robbins (1955), A remark on Stirling's formula", n=Integer(1))
def stirling(n):
    """n! is within a factor exp(1/(12n)) above Stirling's formula."""
    formula = sqrt(2 * pi * n) * (n / E) ** n
    return [formula <= factorial(n), factorial(n) <= formula * exp(1 / (12 * n))]


@claim(source=VERSHYNIN, x=Real())
def exp_below_exp_of_square(x):
    """eˣ ≤ x + exp(x²), which turns a bound on E exp(X²) into one on E exp(X)."""
    return exp(x) <= x + exp(x**2)


@claim(source=BLM, size=Size(2, 3), law=Distribution("size", Real(0, 1)))
def variance_of_a_bounded_variable(size, law):
    """A variable in [0, 1] has variance at most 1/4."""
    return law.mean(lambda x: (x - law.mean()) ** 2) <= Rational(1, 4)


@claim(source=BLM, u=Real(0))
def sub_gamma_rate(u):
    """h₁(u) = 1 + u − √(1 + 2u) is at least u²/(2(1 + u))."""
    return 1 + u - sqrt(1 + 2 * u) >= u**2 / (2 * (1 + u))


@claim(source=BLM, x=Real(at_most=1), lam=Real(0))
def bennett_parabola(x, lam):
    """For x ≤ 1, exp(λx) ≤ 1 + λx + x²(exp(λ) − 1 − λ)."""
    return exp(lam * x) <= 1 + lam * x + x**2 * (exp(lam) - 1 - lam)


@claim(source=BLM, n=Size(2, 3), x=Array("n", Real()), lam=Real(above=0))
def soft_maximum(n, x, lam):
    """The soft maximum exceeds the maximum by at most (log n)/λ."""
    soft = log(sum(exp(lam * each) for each in x)) / lam
    return [at_most(Max(*x), soft), at_most(soft, Max(*x) + log(n) / lam)]


@claim(source=WAINWRIGHT, lam=Real(-1, 0.25))
def chi_squared_moment_generating_function(lam):
    """E exp(λZ²) = 1/√(1 − 2λ)."""
    return equal(normal_mean(lambda z: exp(lam * z**2)), 1 / sqrt(1 - 2 * lam))


@claim(
    source="Kearns and Saul (1998), "
    "Large deviation methods for approximate probabilistic inference",
    p=Real(above=0, below=0.5),
    t=Real(),
)
def kearns_saul(p, t):
    """The best variance proxy of a Bernoulli variable."""
    moment = (1 - p) * exp(-t * p) + p * exp(t * (1 - p))
    return log(moment) <= (1 - 2 * p) * t**2 / (4 * log((1 - p) / p))
