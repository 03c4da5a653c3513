"""Section A.1: bounds on Ψ(λ, n)."""

from sympy import Abs, exp, log

from riskbounds import theory
from riskbounds.theory import SYMBOLS
from riskbounds.verify import Distribution, Finite, Real, Size, at_most, claim, equal

from .._definitions import normal_log_density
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


@claim(
    source="Section A.1",
    expected="tested",
    prove=False,
    k=Size(2, 3),
    loss=Distribution("k", Real(0, 1)),
    t=Real(0, 10),
)
def hoeffding_as_printed(k, loss, t):
    """E exp(tΔr) ≤ exp(t²(b − a)²/2)."""
    return at_most(log(loss.mean(lambda value: exp(t * (loss.mean() - value)))), t**2 / 2)


@claim(source="Section A.1", expected="tested", prove=False, **MODEL, lam=Real(0.01, 10))
def psi_bounded_loss(n, losses, chance, prior, lam):
    """Ψ(λ, n) ≤ λ²(b − a)²/(2n)."""
    psi = FiniteModel(n, losses, chance, prior).psi(lam)
    return at_most(psi, theory.psi_printed(SYMBOLS, lam, n, 1))


@claim(source="Section A.1", expected="proved", x=Real(), v=POSITIVE, lam=POSITIVE, n=POSITIVE)
def psi_sub_gaussian(x, v, lam, n):
    """The sub-Gaussian bound is the exact Ψ of a Gaussian Δr: a tilt only shifts its density."""
    tilted = lam * x / n + normal_log_density(x, 0, v)
    log_moment = tilted - normal_log_density(x, lam * v / n, v)
    return equal(n * log_moment, theory.psi_sub_gaussian(SYMBOLS, lam, n, v))


@claim(source="Section A.1", expected="proved", t=Real(at_least=0, below=1))
def psi_sub_gamma(t):
    """The sub-gamma bound covers a centred exponential Δr, whose log moment is −t − log(1 − t)."""
    return at_most(-t - log(1 - t), theory.psi_sub_gamma(SYMBOLS, t, 1, 1, 1))
