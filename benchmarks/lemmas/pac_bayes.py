"""Lemmas of PAC-Bayes analysis and variational inference."""

from riskbounds.verify import (
    Abs,
    Array,
    Distribution,
    Rational,
    Real,
    Simplex,
    Size,
    at_most,
    binomial,
    claim,
    equal,
    erfc,
    exp,
    implies,
    log,
    normal_mean,
    sqrt,
)

ALQUIER = "Alquier, User-friendly Introduction to PAC-Bayes Bounds"
CATONI = "Catoni (2007), PAC-Bayesian Supervised Classification"
MCALLESTER = "McAllester (2003), Simplified PAC-Bayesian margin bounds"
CHANCE = Real(above=0, below=1)
POSITIVE = Real(above=0)


def kl(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


def softplus(x):
    return log(1 + exp(x))


@claim(
    source=ALQUIER,
    k=Size(2, 3),
    rho=Simplex("k", above=0),
    prior=Simplex("k", above=0),
    h=Array("k", Real()),
)
def change_of_measure(k, rho, prior, h):
    """Donsker and Varadhan: the mean of h under ρ is at most KL(ρ, π) + log E_π exp(h)."""
    divergence = sum(rho[i] * log(rho[i] / prior[i]) for i in range(k))
    return rho.dot(h) <= divergence + log(sum(prior[i] * exp(h[i]) for i in range(k)))


@claim(source=MCALLESTER, p=Real(0, 1), q=Real(0, 1), c=Real(0))
def relaxed_kl_inverse(p, q, c):
    """(q − p)² ≤ 2qc implies q ≤ p + √(2pc) + 2c."""
    return implies((q - p) ** 2 <= 2 * q * c, q <= p + sqrt(2 * p * c) + 2 * c)


@claim(source=CATONI, x=Real(0), c=POSITIVE)
def catoni_linearised(x, c):
    """The inverse of Catoni's function lies below its tangent at 0."""
    return (1 - exp(-c * x)) / (1 - exp(-c)) <= c * x / (1 - exp(-c))


@claim(source="Maurer (2004), A note on the PAC Bayesian theorem", n=Size(8, 16))
def maurer_moment(n):
    """E exp(n kl) for a binomial sample lies between √n and 2√n."""
    moment = sum(
        binomial(n, k) * Rational(k, n) ** k * Rational(n - k, n) ** (n - k) for k in range(n + 1)
    )
    return [at_most(sqrt(n), moment), at_most(moment, 2 * sqrt(n))]


@claim(
    source="Thiemann, Igel, Wintenberger and Seldin (2017), "
    "A strongly quasiconvex PAC-Bayesian bound",
    p=Real(0, 1),
    q=Real(0, 1),
    c=Real(0),
    lam=Real(above=0, below=2),
)
def pac_bayes_lambda(p, q, c, lam):
    """q − p ≤ √(2qc) implies the PAC-Bayes-λ bound."""
    return implies(q - p <= sqrt(2 * q * c), q <= p / (1 - lam / 2) + c / (lam * (1 - lam / 2)))


@claim(source=ALQUIER, lam=POSITIVE, n=Real(1), divergence=POSITIVE, width=POSITIVE)
def best_temperature(lam, n, divergence, width):
    """No λ takes λC²/(8n) + KL/λ below C√(KL/(2n))."""
    return lam * width**2 / (8 * n) + divergence / lam >= width * sqrt(divergence / (2 * n))


@claim(
    source="Böhning and Lindsay (1988), Monotonicity of quadratic-approximation algorithms",
    x=Real(),
    y=Real(),
)
def bohning(x, y):
    """Softplus lies below each tangent parabola of curvature 1/4."""
    return softplus(x) <= softplus(y) + (x - y) / (1 + exp(-y)) + (x - y) ** 2 / 8


@claim(source=CATONI, prior=CHANCE, a=Real(), b=Real())
def gibbs_posterior_attains_the_bound(prior, a, b):
    """At the Gibbs posterior on two points, loss plus KL is minus the log partition function."""
    partition = prior * exp(-a) + (1 - prior) * exp(-b)
    rho = prior * exp(-a) / partition
    return equal(rho * a + (1 - rho) * b + kl(rho, prior), -log(partition))


@claim(
    source="Masegosa (2020), Learning under model misspecification",
    k=Size(2, 3),
    law=Distribution("k", POSITIVE),
)
def bayes_loss_below_gibbs_loss(k, law):
    """The log loss of a mixture is at most the mixture of the log losses."""
    return -log(law.mean()) <= law.mean(lambda p: -log(p))


@claim(
    source="Germain, Bach, Lacoste and Lacoste-Julien (2016), "
    "PAC-Bayesian theory meets Bayesian inference",
    y=Real(),
    m=Real(),
    v=POSITIVE,
)
def gibbs_square_loss(y, m, v):
    """Under a Gaussian posterior the square loss gains the variance."""
    return equal(normal_mean(lambda f: (y - f) ** 2, m, v), (y - m) ** 2 + v)


@claim(
    source="Srebro, Sridharan and Tewari (2010), Smoothness, low noise and fast rates",
    a=Real(0),
    b=Real(0),
    c=Real(0),
)
def self_bounding(a, b, c):
    """A ≤ B + C√A implies A ≤ B + C² + C√B."""
    return implies(a <= b + c * sqrt(a), a <= b + c**2 + c * sqrt(b))


@claim(source="Bach (2010), Self-concordant analysis for logistic regression", f=Real())
def logistic_is_self_concordant(f):
    """The logistic loss has |ℓ‴| ≤ ℓ″."""
    loss = softplus(-f)
    return Abs(loss.diff(f, 3)) <= loss.diff(f, 2)


@claim(source="Sampford (1953), Some inequalities on Mill's ratio and related functions", f=Real())
def probit_curvature(f):
    """The probit loss has curvature at most 1."""
    return (-log(erfc(-f / sqrt(2)) / 2)).diff(f, 2) <= 1


@claim(
    source="Masegosa, Lorenzen, Igel and Seldin (2020), "
    "Second order PAC-Bayesian bounds for the weighted majority vote",
    law=Distribution(3, Real(0, 1)),
)
def second_order_markov(law):
    """A majority vote errs at most four times as often as a pair of voters."""
    return at_most(law.probability(lambda w: w >= 0.5), 4 * law.mean(lambda w: w**2))
