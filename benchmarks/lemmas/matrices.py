"""Lemmas of matrix analysis."""

from math import prod

from riskbounds.verify import (
    Array,
    PositiveDefinite,
    Rational,
    Real,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    det,
    eigenvalues,
    inverse,
    log,
    sqrt,
)

BHATIA = "Bhatia, Matrix Analysis"
BOYD = "Boyd and Vandenberghe, Convex Optimization"
HORN = "Horn and Johnson, Matrix Analysis"
DEFINITE = PositiveDefinite("d", 0.1, 10)
SEMIDEFINITE = Symmetric("d", 0, 10)
SYMMETRIC = Symmetric("d", -2, 2)


@claim(source=BOYD, d=Size(1, 3), a=DEFINITE)
def log_det_below_trace(d, a):
    """log det A ≤ tr A − d."""
    return log(det(a)) <= a.trace() - d


@claim(source=HORN, x=Array(4, Real()), y=Array(4, Real()))
def cauchy_schwarz(x, y):
    """⟨x, y⟩² ≤ ‖x‖²‖y‖², in four dimensions."""
    return x.dot(y) ** 2 <= x.dot(x) * y.dot(y)


@claim(source=HORN, d=Size(2, 3), a=DEFINITE)
def hadamard(d, a):
    """A positive definite matrix's determinant is at most the product of its diagonal."""
    return det(a) <= prod(a[i, i] for i in range(d))


@claim(source=BOYD, d=Size(1, 2), a=DEFINITE, b=DEFINITE)
def log_det_is_concave(d, a, b):
    """log det is midpoint concave."""
    return log(det((a + b) / 2)) >= (log(det(a)) + log(det(b))) / 2


@claim(source=HORN, d=Size(1, 3), a=SEMIDEFINITE, b=SEMIDEFINITE)
def trace_of_a_product(d, a, b):
    """0 ≤ tr AB ≤ tr A · tr B, for semidefinite matrices."""
    return [at_most(0, (a * b).trace()), at_most((a * b).trace(), a.trace() * b.trace())]


@claim(source=BHATIA, d=Size(1, 2), a=DEFINITE, gap=SEMIDEFINITE)
def root_keeps_order(d, a, gap):
    """Löwner and Heinz: A ⪯ B implies √A ⪯ √B."""
    return at_most(a ** Rational(1, 2), (a + gap) ** Rational(1, 2))


@claim(source=BHATIA, d=Size(1, 3), a=SYMMETRIC, b=SYMMETRIC)
def weyl(d, a, b):
    """The largest eigenvalue is subadditive."""
    return at_most(eigenvalues(a + b)[-1], eigenvalues(a)[-1] + eigenvalues(b)[-1])


@claim(source=HORN, d=Size(1, 3), a=SYMMETRIC, x=Vector("d"))
def rayleigh_quotient(d, a, x):
    """xᵀAx ≥ λ_min ‖x‖²."""
    return at_most(eigenvalues(a)[0] * x.dot(x), x.dot(a * x))


@claim(source="Lattimore and Szepesvári, Bandit Algorithms", d=Size(1, 3), a=DEFINITE)
def determinant_trace(d, a):
    """det A ≤ (tr A / d)ᵈ."""
    return at_most(det(a), (a.trace() / d) ** d)


@claim(source=HORN, a=PositiveDefinite(2, 0.1, 10), b=PositiveDefinite(2, 0.1, 10))
def minkowski_determinant(a, b):
    """√det is superadditive on 2×2 positive definite matrices."""
    return sqrt(det(a + b)) >= sqrt(det(a)) + sqrt(det(b))


@claim(source=HORN, a=Array((2, 2), Real()), b=Array((2, 2), Real()))
def frobenius_is_submultiplicative(a, b):
    """‖AB‖ ≤ ‖A‖‖B‖ in the Frobenius norm."""
    return (a * b).norm() <= a.norm() * b.norm()


@claim(source=BOYD, d=Size(1, 3), a=DEFINITE, x=Array("d", Real()), y=Array("d", Real()))
def conjugate_of_a_quadratic(d, a, x, y):
    """⟨x, y⟩ ≤ xᵀAx/2 + yᵀA⁻¹y/2."""
    return x.dot(y) <= x.dot(a * x) / 2 + y.dot(inverse(a) * y) / 2


@claim(source=BHATIA, d=Size(1, 3), a=SYMMETRIC, b=SYMMETRIC)
def square_is_operator_convex(d, a, b):
    """((A + B)/2)² ⪯ (A² + B²)/2."""
    return at_most(((a + b) / 2) ** 2, (a**2 + b**2) / 2)


@claim(
    source="Hazan, Agarwal and Kale (2007), "
    "Logarithmic regret algorithms for online convex optimization",
    d=Size(1, 2),
    b=DEFINITE,
    gap=SEMIDEFINITE,
)
def newton_step_potential(d, b, gap):
    """For A ⪰ B ≻ 0, tr A⁻¹(A − B) ≤ log(det A / det B)."""
    a = b + gap
    return (inverse(a) * gap).trace() <= log(det(a) / det(b))
