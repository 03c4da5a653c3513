"""Lemmas of matrix analysis."""

from riskbounds.verify import (
    PositiveDefinite,
    Rational,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    det,
    equal,
    eye,
    inverse,
)

BHATIA = "Bhatia, Matrix Analysis"
HORN = "Horn and Johnson, Matrix Analysis"
TROPP = "Tropp, An Introduction to Matrix Concentration Inequalities"
DEFINITE = PositiveDefinite("d", 0.1, 10)
SEMIDEFINITE = Symmetric("d", 0, 10)
SYMMETRIC = Symmetric("d", -2, 2)


@claim(
    source="Abbasi-Yadkori, Pál and Szepesvári (2011), "
    "Improved algorithms for linear stochastic bandits",
    d=Size(1, 3),
    a=DEFINITE,
    x=Vector("d"),
)
def determinant_of_a_rank_one_update(d, a, x):
    """det(A + xxᵀ) = det A · (1 + xᵀA⁻¹x)."""
    return equal(det(a + x * x.T), det(a) * (1 + x.dot(inverse(a) * x)))


@claim(source=HORN, d=Size(1, 3), a=DEFINITE, x=Vector("d"))
def sherman_morrison(d, a, x):
    """The inverse of A + xxᵀ."""
    z = inverse(a) * x
    return equal(inverse(a + x * x.T), inverse(a) - z * z.T / (1 + x.dot(z)))


@claim(source=BHATIA, d=Size(1, 2), a=DEFINITE, gap=SEMIDEFINITE)
def inverse_reverses_order(d, a, gap):
    """A ⪯ B implies B⁻¹ ⪯ A⁻¹."""
    return at_most(inverse(a + gap), inverse(a))


@claim(source=TROPP, d=Size(1, 2), a=SYMMETRIC, b=SYMMETRIC)
def golden_thompson(d, a, b):
    """tr exp(A + B) ≤ tr(exp A · exp B)."""
    return at_most((a + b).exp().trace(), (a.exp() * b.exp()).trace())


@claim(source=TROPP, d=Size(1, 2), a=SYMMETRIC)
def exp_above_its_tangent(d, a):
    """I + A ⪯ exp A."""
    return at_most(eye(d) + a, a.exp())


@claim(source=HORN, d=Size(1, 2), a=PositiveDefinite("d", 1, 4), x=Vector("d"))
def kantorovich(d, a, x):
    """With a spectrum in [1, 4], (xᵀAx)(xᵀA⁻¹x) ≤ (25/16)‖x‖⁴."""
    return at_most(x.dot(a * x) * x.dot(inverse(a) * x), Rational(25, 16) * x.dot(x) ** 2)


@claim(
    source="Rasmussen and Williams, Gaussian Processes for Machine Learning",
    d=Size(2, 3),
    kernel=DEFINITE,
)
def conditioning_lowers_variance(d, kernel):
    """A Schur complement lies between 0 and the prior variance."""
    cross = kernel[1:, 0]
    variance = kernel[0, 0] - cross.dot(inverse(kernel[1:, 1:]) * cross)
    return [at_most(0, variance), at_most(variance, kernel[0, 0])]
