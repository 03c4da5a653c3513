"""Section B: the Gaussian KL, its strong convexity (Lemma 19) and its bound (Lemma 4, E1)."""

import riskbounds
from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Matrix,
    Max,
    Min,
    PositiveDefinite,
    Real,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    det,
    diag,
    equal,
    inverse,
    kronecker_product,
    log,
    numeric,
    symbols,
)

from .._definitions import (
    derivative,
    gaussian_kl,
    normal_log_density,
    quadratic_mean,
    scalar_kl,
    spectrum,
    squared_norm,
)

POSITIVE = Real(above=0)
MEAN_NORM, FLOOR, CAP = 2, 0.5, 1.5
COVARIANCE = PositiveDefinite("dim", FLOOR, CAP)
VARIANCES = Array("dim", Real(0.2, 4))
PAIR = {"m": Vector("dim", radius=MEAN_NORM), "V": COVARIANCE, "mu": Vector("dim", radius=2)}


@claim(source="Equation (17)", expected="proved", dim=Size(1, 2), **PAIR, Sigma=COVARIANCE)
def eq_17(dim, m, V, mu, Sigma):
    """E_q log(q/p) = ½(tr Σ⁻¹V + (μ − m)ᵀΣ⁻¹(μ − m) + log|Σ|/|V| − M)."""
    w = Matrix(symbols(f"w:{dim}", real=True))

    def log_density(mean, covariance):
        return -((w - mean).dot(inverse(covariance) * (w - mean)) + log(det(covariance))) / 2

    # The log ratio is quadratic, so its mean needs only the first two moments.
    ratio = log_density(m, V) - log_density(mu, Sigma)
    hessian = Matrix([ratio]).jacobian(w).jacobian(w)
    mean = ratio.subs(zip(w, m, strict=True)) + (hessian * V).trace() / 2
    return equal(mean, gaussian_kl(m, V, mu, Sigma))


@claim(source="Equation (17)", expected="proved", m=Real(), v=POSITIVE, mu=Real(), s=POSITIVE)
def eq_17_formula(m, v, mu, s):
    """The library's formula is E_q log(q/p)."""
    mean = quadratic_mean(
        lambda w: normal_log_density(w, m, v) - normal_log_density(w, mu, s), m, v
    )
    return equal(theory.kl_divergence(TERMS, (m - mu) ** 2 / s, [(v / s, 1)]), mean)


@claim(source="Equation (17)", dim=Size(2, 3), **PAIR, Sigma=COVARIANCE)
def eq_17_for_matrices(dim, m, V, mu, Sigma):
    """riskbounds.gaussian_kl computes it."""
    computed = numeric(riskbounds.gaussian_kl, m, V, mu, Sigma, error=1e-12)
    return equal(computed, gaussian_kl(m, V, mu, Sigma))


STEP = {"dm": Vector("dim"), "dV": Symmetric("dim", -1, 1)}


@claim(source="Lemma 19, proof", expected="proved", dim=Size(1, 2), **PAIR, s=VARIANCES, **STEP)
def lemma_19_hessian(dim, m, V, mu, s, dm, dV):
    """The KL's Hessian is Σ⁻¹ in m and ½V⁻¹ ⊗ V⁻¹ in V."""
    bend = derivative(lambda t: gaussian_kl(m + t * dm, V + t * dV, mu, diag(*s)), 0, 2)
    flat, hessian = dV.reshape(dim**2, 1), kronecker_product(inverse(V), inverse(V)) / 2
    return equal(bend, dm.dot(diag(*s).inv() * dm) + flat.dot(hessian * flat))


@claim(source="Lemma 19", dim=Size(1, 2), **PAIR, s=VARIANCES, **STEP)
def lemma_19(dim, m, V, mu, s, dm, dV):
    """On Q the KL is σ-strongly convex, with σ = min(1/λ_max(Σ), 1/(2B_V²))."""
    bend = derivative(lambda t: gaussian_kl(m + t * dm, V + t * dV, mu, diag(*s)), 0, 2)
    sigma = theory.kl_strong_convexity(TERMS, CAP, spectrum(s))
    return at_most(sigma * (squared_norm(dm) + squared_norm(dV)), bend)


@claim(source="Lemma 19", expected="proved", m=Real(), cap=POSITIVE, s=POSITIVE, ratio=Real(1))
def lemma_19_attained(m, cap, s, ratio):
    """σ is attained: in m along the prior's widest axis, or in V at the cap."""
    in_mean = derivative(lambda each: scalar_kl(each, cap, 0, ratio * s), m, 2)
    in_variance = derivative(lambda each: scalar_kl(m, each, 0, s), cap, 2)
    sigma = theory.kl_strong_convexity(TERMS, cap, spectrum([s, ratio * s]))
    return equal(sigma, Min(in_mean, in_variance))


@claim(source="Lemma 4, proof", expected="refuted", dim=Size(1, 2), m=PAIR["m"], mu=PAIR["mu"])
def e1_step_printed(dim, m, mu):
    """‖μ − m‖² ≤ ‖μ‖² + ‖m‖²."""
    return at_most(squared_norm(mu - m), squared_norm(mu) + squared_norm(m))


@claim(source="Lemma 4 (main paper)", expected="refuted", dim=Size(1, 2), **PAIR, s=VARIANCES)
def e1_printed(dim, m, V, mu, s):
    """KL ≤ ½((M·B_V + ‖μ‖² + B_m²)/λ_min(Σ) + M log(λ_max(Σ)/b_V) − M) on Q."""
    spread = (dim * CAP + squared_norm(mu) + MEAN_NORM**2) / Min(*s)
    bound = (spread + dim * log(Max(*s) / FLOOR) - dim) / 2
    return at_most(gaussian_kl(m, V, mu, diag(*s)), bound)
