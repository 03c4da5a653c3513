"""Section A for every n and every finite law: Lemma 18 and Theorem 2."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.theory.theorems import regulariser_cost
from riskbounds.verify import (
    Distribution,
    Function,
    Integer,
    Real,
    Repeated,
    claim,
    exp,
    implies,
    log,
    using,
)
from riskbounds.verify.lemmas import compression, gibbs, jensen

from .._learning import COMPARED, FITTED, LEARNING, POSITIVE, Learning


@claim(
    source="Lemma 18, equation (12)",
    expected="proved",
    data=Distribution(),
    n=Integer(1),
    samples=Repeated("data", "n"),
    fit=Function("samples", "data"),
    fit_penalty=Function("samples", values=Real(0)),
    rival=Function("data"),
    penalty=Real(),
    eta=POSITIVE,
)
def lemma_18(data, n, samples, fit, fit_penalty, rival, penalty, eta):
    """E r(h*) ≤ r(h) + R(h)/(ηn) + E[r(h*) − r̂(h*, S)], where each h is known by its losses."""
    minimises = samples.always(
        lambda S: n * S.mean(fit(S)) + fit_penalty(S) / eta <= n * S.mean(rival) + penalty / eta
    )
    gap = samples.mean(lambda S: data.mean(fit(S)) - S.mean(fit(S)))
    bound = data.mean(rival) + regulariser_cost(TERMS, penalty, n, eta) + gap
    return implies(minimises, samples.mean(lambda S: data.mean(fit(S))) <= bound)


@claim(source="Theorem 2, proof", expected="proved", **compression.variables)
def compression_lemma(prior, q, f):
    """E_q f ≤ KL(q‖p) + log E_p exp f."""
    bound = q.kl() + log(prior.mean(lambda w: exp(f(w))))
    return using(compression(prior, q, f), q.mean(f) <= bound)


@claim(source="Equations (13) and (14)", expected="proved", **LEARNING, **FITTED, lam=POSITIVE)
def eq_14(data, n, prior, loss, samples, fit, lam):
    """E[r(q*) − r̂(q*, S)] ≤ (E KL(q*‖p) + Ψ)/λ, for any algorithm."""
    model = Learning(data, n, prior, loss)
    steps = [
        samples.always(lambda S: compression(prior, fit(S), model.scaled_gap(S, lam))),
        jensen(samples, samples, lambda S: log(model.moment(S, lam))),
    ]
    gap = samples.mean(lambda S: model.risk(fit(S), data) - model.risk(fit(S), S))
    return using(steps, gap <= (samples.mean(lambda S: fit(S).kl()) + model.psi(lam)) / lam)


@claim(
    source="Equation (15)",
    expected="proved",
    **dict.fromkeys(["kl", "K", "psi", "n", "eta", "lam"], POSITIVE),
)
def eq_15(kl, K, psi, n, eta, lam):
    """The library's formula is the sum of what equations (12) and (14) charge."""
    return theory.theorem_2(TERMS, kl, K, psi, n, eta, lam) == kl / (eta * n) + K / lam + psi / lam


@claim(source="Theorem 2, equation (15)", expected="proved", **COMPARED, lam=POSITIVE)
def theorem_2(data, n, prior, loss, samples, fit, q, eta, K, lam):
    """E r(q*) ≤ r(q) + KL(q‖p)/(ηn) + (K + Ψ)/λ, if q* does as well as q and its KL is ≤ K."""
    model = Learning(data, n, prior, loss)
    steps = [
        samples.always(lambda S: gibbs(prior, fit(S))),
        eq_14(data, n, prior, loss, samples, fit, lam),
    ]
    bound = theory.theorem_2(TERMS, q.kl(), K, model.psi(lam), n, eta, lam)
    return implies(model.is_fitted(fit, q, eta, K), using(steps, model.excess(fit, q) <= bound))
