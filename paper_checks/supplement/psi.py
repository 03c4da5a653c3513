"""Section A.1: bounds on Ψ(λ, n)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Real,
    Sum,
    Symbol,
    at_most,
    claim,
    equal,
    exp,
    implies,
    log,
    oo,
    using,
)
from riskbounds.verify.lemmas import hoeffding_lemma

from .._definitions import tilted_log_moment
from .._learning import LEARNING, POSITIVE, Learning


@claim(source="Equation (16)", expected="proved", **LEARNING, lam=Real())
def eq_16(data, n, prior, loss, lam):
    """exp Ψ is the prior mean of a product of n moment generating functions."""
    model = Learning(data, n, prior, loss)
    return equal(exp(model.psi(lam)), prior.mean(lambda w: model.one_draw(w, lam / n) ** n))


@claim(source="Section A.1", expected="proved", **LEARNING, lam=Real(), c=Real())
def psi_by_one_draw(data, n, prior, loss, lam, c):
    """Ψ ≤ nc, if c bounds every log moment generating function at λ/n."""
    model = Learning(data, n, prior, loss)
    bounded = prior.always(lambda w: log(model.one_draw(w, lam / n)) <= c)
    each = prior.always(lambda w: model.moment_at(w, lam) <= exp(n * c))
    return implies(bounded, using(each, model.psi(lam) <= n * c))


@claim(source="Section A.1", expected="proved", **LEARNING, lam=POSITIVE, a=Real(), u=POSITIVE)
def psi_bounded_loss(data, n, prior, loss, lam, a, u):
    """For a loss of range u, Ψ ≤ λ²u²/(2n) as printed, and also a quarter of that."""
    model = Learning(data, n, prior, loss)
    steps = [
        prior.always(lambda w: hoeffding_lemma(data.map(loss(w)), a, a + u, -lam / n)),
        psi_by_one_draw(data, n, prior, loss, lam, (lam * u / n) ** 2 / 8),
    ]
    formulas = theory.psi_printed, theory.psi_hoeffding
    bounds = [model.psi(lam) <= formula(TERMS, lam, n, u) for formula in formulas]
    return implies(model.is_within(a, u), using(steps, bounds))


@claim(source="Section A.1", expected="proved", **LEARNING, lam=POSITIVE, v=POSITIVE, c=Real(0))
def psi_light_tails(data, n, prior, loss, lam, v, c):
    """The bound for a sub-gamma Δr of variance v and scale c. At c = 0 it is sub-Gaussian."""
    model, t = Learning(data, n, prior, loss), lam / n
    cumulant = v * t**2 / (2 * (1 - c * t))
    tails = [c * t < 1, prior.always(lambda w: log(model.one_draw(w, t)) <= cumulant)]
    bound = model.psi(lam) <= theory.psi_sub_gamma(TERMS, lam, n, v, c)
    return implies(tails, using(psi_by_one_draw(data, n, prior, loss, lam, cumulant), bound))


@claim(source="Section A.1", expected="proved", x=Real(), v=POSITIVE, lam=POSITIVE, n=POSITIVE)
def psi_sub_gaussian(x, v, lam, n):
    """The sub-Gaussian bound is the exact Ψ of a Gaussian Δr: a tilt only shifts its density."""
    log_moment = tilted_log_moment(x, lam / n, v)
    return equal(n * log_moment, theory.psi_sub_gaussian(TERMS, lam, n, v))


SUB_GAMMA = {"t": Real(at_least=0, below=1), "n": POSITIVE, "v": POSITIVE, "c": POSITIVE}


@claim(source="Section A.1", expected="proved", **SUB_GAMMA)
def psi_sub_gamma(t, n, v, c):
    """The sub-gamma bound covers a centred gamma Δr of variance v and scale c, at t = cλ/n."""
    log_moment = v / c**2 * (-t - log(1 - t))
    return at_most(n * log_moment, theory.psi_sub_gamma(TERMS, n * t / c, n, v, c))


@claim(source="Section A.1", expected="proved", **SUB_GAMMA)
def psi_sub_gamma_is_bernstein(t, n, v, c):
    """It is the series of the log moment, with each cumulant at Bernstein's limit k!·vcᵏ⁻²/2."""
    k = Symbol("k", integer=True)
    log_moment = v / (2 * c**2) * Sum(t**k, (k, 2, oo))
    return equal(n * log_moment, theory.psi_sub_gamma(TERMS, n * t / c, n, v, c))
