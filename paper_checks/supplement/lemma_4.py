"""Section B: Lemma 4 with erratum E1 repaired, for every dimension."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Integer,
    PositiveDefinite,
    Real,
    Symmetric,
    claim,
    det,
    eigenvalues,
    eye,
    implies,
    inverse,
    log,
    using,
)
from riskbounds.verify.lemmas import dot_product

from .._definitions import gaussian_kl

PROOF, POSITIVE = "Lemma 4, proof", Real(above=0)


@claim(source=PROOF, expected="proved", A=PositiveDefinite(), B=Symmetric())
def lemma_4_trace(A, B):
    """tr(AB) ≤ λ_max(B)·tr(A), for positive definite A."""
    return (A * B).trace() <= eigenvalues(B)[-1] * A.trace()


@claim(source=PROOF, expected="proved", x=Array(), A=PositiveDefinite())
def lemma_4_quadratic_form(x, A):
    """xᵀΣ⁻¹x ≤ ‖x‖²/λ_min(Σ)."""
    return x.dot(inverse(A) * x) <= x.dot(x) / eigenvalues(A)[0]


@claim(source=PROOF, expected="proved", M=Integer(1), A=PositiveDefinite("M"))
def lemma_4_determinant(M, A):
    """λ_min(A)ᴹ ≤ det A ≤ λ_max(A)ᴹ, in logarithms."""
    least, most = eigenvalues(A)[0], eigenvalues(A)[-1]
    return [M * log(least) <= log(det(A)), log(det(A)) <= M * log(most)]


@claim(source="Erratum E1", expected="proved", m=Array(), mu=Array())
def e1_step_repaired(m, mu):
    """‖μ − m‖² ≤ (‖μ‖ + ‖m‖)²."""
    return using(dot_product(mu, m), (mu - m).dot(mu - m) <= (mu.norm() + m.norm()) ** 2)


@claim(
    source="Erratum E1",
    expected="proved",
    M=Integer(1),
    **dict.fromkeys(["m", "mu"], Array("M")),
    **dict.fromkeys(["V", "Sigma"], PositiveDefinite("M")),
    **dict.fromkeys(["B_m", "b_V", "B_V"], POSITIVE),
)
def e1_repaired(M, m, mu, V, Sigma, B_m, b_V, B_V):
    """Lemma 4 holds with (‖μ‖ + B_m)² in place of ‖μ‖² + B_m²."""
    least, most, radius = eigenvalues(Sigma)[0], eigenvalues(Sigma)[-1], mu.norm() + B_m
    # The formula reads only the ends of the spectrum, and how many eigenvalues there are.
    bound = theory.kl_bound_paper(TERMS, radius, b_V, B_V, [(least, M), (most, 0)])
    steps = [
        e1_step_repaired(m, mu),
        (mu - m).dot(mu - m) <= radius**2,
        lemma_4_quadratic_form(mu - m, Sigma),
        (mu - m).dot(inverse(Sigma) * (mu - m)) <= radius**2 / least,
        (inverse(Sigma) * V).trace() <= M * B_V / least,
        lemma_4_determinant(M, Sigma),
        M * log(b_V) <= log(det(V)),
        least <= most,
        2 * bound == (M * B_V + radius**2) / least + M * (log(most) - log(b_V)) - M,
    ]
    in_the_family = [m.norm() <= B_m, b_V * eye(M) <= V, B_V * eye(M) >= V]
    return implies(in_the_family, using(steps, gaussian_kl(m, V, mu, Sigma) <= bound))
