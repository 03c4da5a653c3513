"""Lemmas of PAC-Bayes analysis and variational inference."""

from riskbounds.verify import Abs, Max, Real, claim, equal, exp, implies, log, normal_mean, pi, tanh

BISHOP = "Bishop, Pattern Recognition and Machine Learning"
MCALLESTER = "McAllester (2003), Simplified PAC-Bayesian margin bounds"
CHANCE = Real(above=0, below=1)
POSITIVE = Real(above=0)


def kl(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


def softplus(x):
    return log(1 + exp(x))


@claim(source=MCALLESTER, p=CHANCE, q=CHANCE)
def refined_pinsker(p, q):
    """For p ≤ q, kl(p, q) ≥ (q − p)²/(2q)."""
    return implies(p <= q, kl(p, q) >= (q - p) ** 2 / (2 * q))


@claim(
    source="Germain, Lacasse, Laviolette and Marchand (2009), "
    "PAC-Bayesian learning of linear classifiers",
    p=CHANCE,
    q=CHANCE,
    c=POSITIVE,
)
def catoni_below_kl(p, q, c):
    """Catoni's comparison function is at most kl, whatever its parameter."""
    return -log(1 - q * (1 - exp(-c))) - c * p <= kl(p, q)


@claim(
    source="Jaakkola and Jordan (2000), Bayesian parameter estimation via variational methods",
    x=Real(),
    xi=POSITIVE,
)
def jaakkola_jordan(x, xi):
    """The quadratic lower bound on the log of the logistic function."""
    return -softplus(-x) >= -softplus(-xi) + (x - xi) / 2 - tanh(xi / 2) / (4 * xi) * (x**2 - xi**2)


@claim(source="Catoni (2012), Challenging the empirical mean and empirical variance", x=Real())
def catoni_influence(x):
    """There is room for an influence function between Catoni's two envelopes."""
    return -log(1 - x + x**2 / 2) <= log(1 + x + x**2 / 2)


@claim(
    source="Fan, Grama and Liu (2015), Exponential inequalities for martingales with applications",
    x=Real(-1),
    lam=Real(at_least=0, below=1),
)
def fan_inequality(x, lam):
    """The step behind empirical Bernstein bounds."""
    return exp(lam * x + x**2 * (lam + log(1 - lam))) <= 1 + lam * x


@claim(source=BISHOP, m=Real(-5, 5), v=Real(0.1, 10), w=Real(0.1, 10))
def gaussian_kl_closed_form(m, v, w):
    """KL(N(m, v), N(0, w)) from its definition."""

    def log_ratio(x):
        return (
            -((x - m) ** 2) / (2 * v) - log(2 * pi * v) / 2 + x**2 / (2 * w) + log(2 * pi * w) / 2
        )

    return equal(normal_mean(log_ratio, m, v), (log(w / v) + (v + m**2) / w - 1) / 2)


@claim(
    source="Bartlett, Jordan and McAuliffe (2006), Convexity, classification, and risk bounds",
    eta=Real(0, 1),
    f=Real(),
)
def hinge_conditional_risk(eta, f):
    """The conditional hinge risk is at least 1 − |2η − 1|."""
    return eta * Max(0, 1 - f) + (1 - eta) * Max(0, 1 + f) >= 1 - Abs(2 * eta - 1)
