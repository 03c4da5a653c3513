"""Section A: Theorem 1 and its corollaries, on models small enough to enumerate."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Array,
    Max,
    Real,
    Size,
    at_most,
    claim,
    equal,
    exp,
    log,
    numeric,
    sqrt,
)

from .._definitions import bernoulli_kl, derivative
from .._finite import ABSOLUTE_LOSS, CHANCE, MODEL, FiniteModel, absolute_loss_excess, binomial

ETA, POSITIVE = Real(0.05, 5), Real(above=0)
LIKELIHOODS = Array((2, 2), Real(0.05, 1))


@claim(source="Section A", expected="proved", **MODEL, eta=ETA)
def gibbs_posterior_is_rclm(n, losses, chance, prior, eta):
    """The prior tilted by exp(−ηΣℓ) is stationary for the summed Gibbs loss plus KL/η."""
    model = FiniteModel(n, losses, chance, prior)
    slope = n * derivative(lambda q: model.empirical_risk(q, 1), 0)
    q = model.fit(1, eta)
    # The KL's derivative in q is the logarithm of this odds ratio.
    return equal(q * (1 - prior) / (prior * (1 - q)), exp(-eta * slope))


@claim(source="Theorem 1 (main paper)", expected="proved", **ABSOLUTE_LOSS)
def theorem_1(n, chance, h, eta, rho, sigma):
    """E r(h*) ≤ r(h) + R(h)/(ηn) + 4ρ²η/σ, for the loss ρ|h − z|, z = ±1, and R = σh²/2."""
    excess = rho * absolute_loss_excess(n, chance, h, eta * rho / sigma)
    return at_most(excess, theory.theorem_1(TERMS, sigma * h**2 / 2, n, eta, rho, sigma))


def _corollary(model, q, eta):
    """On two hypotheses a Gibbs loss is linear in q, and the KL is 4-strongly convex."""
    lipschitz = Max(*(Abs(model.losses[1, z] - model.losses[0, z]) for z in (0, 1)))
    bound = theory.theorem_1(TERMS, model.kl(q), model.n, eta, lipschitz, 4)
    return at_most(model.fitted_risk(eta) - model.risk(q), bound)


@claim(source="Corollary 15", **MODEL, q=CHANCE, eta=ETA)
def corollary_15(n, losses, chance, prior, q, eta):
    """E r_Gib(q*) ≤ r_Gib(q) + KL(q‖p)/(ηn) + 4ρ²η/σ."""
    return _corollary(FiniteModel(n, losses, chance, prior), q, eta)


@claim(
    source="Corollary 16",
    n=Size(1, 2),
    latent=Array(2, Real(0, 1)),
    emission=Array(2, CHANCE),
    chance=CHANCE,
    prior=CHANCE,
    q=CHANCE,
    eta=ETA,
)
def corollary_16(n, latent, emission, chance, prior, q, eta):
    """The same for the collapsed loss 2Gib, with a binary f between w and y."""
    ones = latent.applyfunc(lambda f: (1 - f) * emission[0] + f * emission[1])
    losses = -ones.applyfunc(lambda p: log(1 - p)).row_join(ones.applyfunc(log))
    return _corollary(FiniteModel(n, losses, chance, prior), q, eta)


def _fitted_bayes_risk(n, ones, likelihoods, chance, prior, eta):
    step, counts = likelihoods[1] - likelihoods[0], np.array([n - ones, ones])

    def slope(q):
        return (logit(q) - logit(prior)) / eta - counts @ (step / (likelihoods[0] + q * step))

    ends = (1e-15, 1 - 1e-15)
    fitted = ends[0] if slope(ends[0]) > 0 else ends[1] if slope(ends[1]) < 0 else None
    fitted = fitted or brentq(slope, *ends)
    return -np.array([1 - chance, chance]) @ np.log(likelihoods[0] + fitted * step)


@claim(
    source="Corollary 17",
    n=Size(1, 3),
    likelihoods=LIKELIHOODS,
    chance=CHANCE,
    prior=CHANCE,
    q=CHANCE,
    eta=ETA,
)
def corollary_17(n, likelihoods, chance, prior, q, eta):
    """The same for the Bayes loss 2Bay, minimised directly."""
    fitted = binomial(n, chance).mean(
        lambda ones: numeric(_fitted_bayes_risk, n, ones, likelihoods, chance, prior, eta)
    )
    predicted = (1 - q) * likelihoods[0, :] + q * likelihoods[1, :]
    risk = -(1 - chance) * log(predicted[0]) - chance * log(predicted[1])
    ratios = [likelihoods[w, z] / likelihoods[1 - w, z] for w in (0, 1) for z in (0, 1)]
    lipschitz = Max(*ratios) - 1
    bound = theory.theorem_1(TERMS, bernoulli_kl(q, prior), n, eta, lipschitz, 4)
    return at_most(fitted - risk, bound)


@claim(
    source="Section A, after Corollary 17",
    expected="proved",
    kl=POSITIVE,
    n=POSITIVE,
    rho=POSITIVE,
    sigma=POSITIVE,
)
def corollary_rates(kl, n, rho, sigma):
    """At η = 1 the residual term stays; at η = 1/√n both terms fall as 1/√n."""
    residual = 4 * rho**2 / sigma
    return [
        equal(theory.theorem_1(TERMS, kl, n, 1, rho, sigma), kl / n + residual),
        equal(theory.theorem_1(TERMS, kl, n, 1 / sqrt(n), rho, sigma), (kl + residual) / sqrt(n)),
    ]


@claim(source="Lemma 18, proof", expected="proved", **MODEL, q=CHANCE, eta=ETA)
def lemma_18_on_each_sample(n, losses, chance, prior, q, eta):
    """n·r̂(q*) ≤ n·r̂(q*) + R(q*)/η ≤ n·r̂(q) + R(q)/η."""
    model = FiniteModel(n, losses, chance, prior)
    fitted = model.fit(1, eta)
    objective = [n * model.empirical_risk(each, 1) + model.kl(each) / eta for each in (fitted, q)]
    return [at_most(n * model.empirical_risk(fitted, 1), objective[0]), at_most(*objective)]
