"""Corollary 13: binary classification with the square loss (E4)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import Array, Choice, Rational, Real, at_most, claim, equal, hessian

from .._definitions import coin_log_moment, sigmoid, square_loss
from .._one_dimension import PROBLEM, Line, holds

PROOF, LABEL, CHANCE = "Corollary 13, proof", Choice(-1, 1), Real(0, 1)


def _printed_loss(y, p):
    return (y - (2 * p - 1)) ** 2 / 8


def _hessian_factor(y, s):
    return (1 - s) * s * y**2 * ((1 - s) * s + (2 * s - y - 1) * (1 - 2 * s) / 2)


@claim(source=PROOF, expected="proved", y=LABEL, p=CHANCE)
def square_loss_range(y, p):
    """0 ≤ ⅛(y − (2p − 1))² ≤ ½."""
    loss = _printed_loss(y, p)
    return [at_most(0, loss), at_most(loss, theory.square_loss_range(TERMS))]


@claim(source=PROOF, expected="proved", lam=Real(above=0), n=Real(above=0))
def square_loss_psi(lam, n):
    """The bound on Ψ/λ is λ/(8n), for the range between a wrong prediction and a right one."""
    spread = _printed_loss(1, 0) - _printed_loss(1, 1)
    psi = theory.psi_printed(TERMS, lam, n, theory.square_loss_range(TERMS))
    return [
        at_most(n * coin_log_moment(lam / n, Rational(1, 2), spread), psi),
        equal(psi / lam, lam / (8 * n)),
    ]


@claim(source=PROOF, expected="proved", y=LABEL, p=CHANCE, step=Real())
def square_loss_derivatives(y, p, step):
    """∂ℓ′/∂p = ½(2p − y − 1) and ∂²ℓ′/∂p² = 1: with them Taylor's formula is exact."""
    taylor = _printed_loss(y, p) + step * (2 * p - y - 1) / 2 + step**2 / 2
    return equal(_printed_loss(y, p + step), taylor)


@claim(source=PROOF, expected="proved", y=LABEL, w=Array(2, Real()), x=Array(2, Real()))
def square_loss_hessian(y, w, x):
    """∇²ℓ′ = (1 − σ)σy²[(1 − σ)σ + ½(2p − y − 1)(1 − 2σ)]xxᵀ."""
    s = sigmoid(y * w.dot(x))
    return equal(hessian(_printed_loss(y, s), w), _hessian_factor(y, s) * x * x.T)


@claim(source=PROOF, expected="proved", y=LABEL, s=CHANCE)
def square_printed_constant(y, s):
    """That factor of xxᵀ is at most ¼(¼ + 1) = 5/16."""
    bound = theory.square_curvature_printed(TERMS)
    return [at_most(_hessian_factor(y, s), bound), equal(bound, (Rational(1, 4) + 1) / 4)]


@claim(source=PROOF, expected="refuted", y=LABEL, margin=Real(at_least=0))
def e4_printed(y, margin):
    """With p = σ(y·wᵀx), a right prediction costs no more than the opposite, wrong one."""
    return at_most(_printed_loss(y, sigmoid(margin)), _printed_loss(y, sigmoid(-margin)))


@claim(source="Erratum E4", expected="proved", y=LABEL, margin=Real(at_least=0))
def e4_repaired(y, margin):
    """With p = σ(wᵀx) the loss is ½(1 − σ(y·wᵀx))², and a right prediction costs less."""
    loss = _printed_loss(y, sigmoid(y * margin))
    return [equal(loss, square_loss(margin)), at_most(loss, square_loss(-margin))]


@claim(source="Corollary 13 (main paper)", chance=CHANCE, **PROBLEM)
def corollary_13(**problem):
    """The excess risk of VI on the repaired square loss is at most `paper`."""
    return holds(Line.fitted_excess, "paper", "square", smoothing=0, **problem)
