"""Section A.1: bounds on Ψ(λ, n)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Distribution,
    Finite,
    Real,
    Size,
    Sum,
    Symbol,
    at_most,
    claim,
    equal,
    exp,
    log,
    oo,
)

from .._definitions import tilted_log_moment
from .._finite import MODEL, FiniteModel

POSITIVE = Real(above=0)


@claim(source="Equation (16)", expected="proved", **MODEL, lam=Real(0, 10))
def eq_16(n, losses, chance, prior, lam):
    """exp Ψ is the prior mean of a product of n moment generating functions."""
    model = FiniteModel(n, losses, chance, prior)

    def product(w):
        outcome = Finite([0, 1], [1 - chance, chance])
        return outcome.mean(lambda z: exp(lam * (model.risk(w) - losses[w, z]) / n)) ** n

    return equal(exp(model.psi(lam)), (1 - prior) * product(0) + prior * product(1))


@claim(source="Section A.1", expected="proved", k=Size(2, 3), loss=Distribution("k", Real(2, 5)))
def centred_loss_range(k, loss):
    """A loss in [a, b] lies within b − a of its mean."""
    return [at_most(Abs(loss.mean() - value), 5 - 2) for value in loss.values]


@claim(source="Section A.1", k=Size(2, 3), loss=Distribution("k", Real(0, 1)), t=Real(0, 10))
def hoeffding_as_printed(k, loss, t):
    """E exp(tΔr) ≤ exp(t²(b − a)²/2)."""
    return at_most(log(loss.mean(lambda value: exp(t * (loss.mean() - value)))), t**2 / 2)


@claim(source="Section A.1", **MODEL, lam=Real(0.01, 10), u=Real(0.1, 3))
def psi_bounded_loss(n, losses, chance, prior, lam, u):
    """Ψ(λ, n) ≤ λ²(b − a)²/(2n)."""
    psi = FiniteModel(n, u * losses, chance, prior).psi(lam)
    return at_most(psi, theory.psi_printed(TERMS, lam, n, u))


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
