"""Averaging over a latent f ~ N(g, τ²) raises none of the constants, under 2A or 2Bi."""

import riskbounds
from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Choice,
    Real,
    at_most,
    claim,
    equal,
    exp,
    log,
    normal_mean,
    numeric,
    pi,
    sqrt,
)

from .._definitions import gaussian_loss, logistic_loss

SOURCE, ALGORITHM = "Derivations, sparse GP", Choice("2A", "2Bi")
LATENT = {"g": Real(-6, 6), "latent": Real(0.05, 4)}
ALPHA = Real(0.001, 0.9)


def _averaged(algorithm, loss, g, latent):
    if algorithm == "2A":
        return normal_mean(loss, g, latent)
    return -log(normal_mean(lambda f: exp(-loss(f)), g, latent))


def _second_difference(algorithm, loss, g, latent, step):
    """A mean of the second derivative in g, so any bound on that bounds it."""
    low, middle, high = (_averaged(algorithm, loss, g + k * step, latent) for k in (-1, 0, 1))
    return (low - 2 * middle + high) / step**2


@claim(source=SOURCE, algorithm=ALGORITHM, **LATENT, alpha=ALPHA)
def latent_logistic_constants(algorithm, g, latent, alpha):
    """The smoothed logistic loss keeps its curvature and its range."""

    def loss(f):
        return logistic_loss(f, alpha)

    bend = _second_difference(algorithm, loss, g, latent, 0.125)
    value = _averaged(algorithm, loss, g, latent)
    return [
        at_most(bend, theory.logistic_curvature(TERMS, alpha)),
        at_most(0, value),
        at_most(value, theory.log_loss_range(TERMS, alpha)),
    ]


@claim(source=SOURCE, algorithm=ALGORITHM, **LATENT, alpha=ALPHA)
def latent_gaussian_curvature(algorithm, g, latent, alpha):
    """The smoothed Gaussian loss keeps its curvature."""
    bend = _second_difference(algorithm, lambda f: gaussian_loss(f, alpha, 1), g, latent, 0.125)
    return at_most(bend, theory.gaussian_curvature(TERMS, alpha, 1))


@claim(source=SOURCE, algorithm=ALGORITHM, **LATENT)
def latent_logistic_stays_convex(algorithm, g, latent):
    """The plain logistic loss stays convex and 1-Lipschitz, as `stability` needs."""
    here, there = (_averaged(algorithm, logistic_loss, each, latent) for each in (g, g + 1))
    bend = _second_difference(algorithm, logistic_loss, g, latent, 1)
    return [at_most(0, bend), at_most(Abs(here - there), 1)]


def _offset(algorithm, kernel_variance):
    return log(2) + (sqrt(2 * kernel_variance / pi) if algorithm == "2A" else 0)


@claim(source=SOURCE, algorithm=ALGORITHM, **LATENT)
def latent_logistic_growth(algorithm, g, latent):
    """It is at most c + |g|, with c = log 2 under 2Bi and log 2 + √(2k(x, x)/π) under 2A."""
    loss = _averaged(algorithm, logistic_loss, g, latent)
    return at_most(loss, _offset(algorithm, latent) + Abs(g))


@claim(source=SOURCE, algorithm=ALGORITHM, k=Real(0.1, 4), cases=10)
def latent_psi_uses_that_growth(algorithm, k):
    """The library's Ψ for the plain logistic sparse GP is the linear-growth bound with that c."""

    def reported(k):
        options = {"likelihood": "logistic", "smoothing": 0, "kernel_variance": k, "lambda_": 2}
        report = riskbounds.bound("sparse-gp", n=100, algorithm=algorithm, **options)
        return report["sharp"][0].constants["psi"]

    derived = theory.psi_linear_growth(TERMS, 2, 100, _offset(algorithm, k), k)
    return equal(numeric(reported, k, error=1e-12), derived)
