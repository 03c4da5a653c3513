"""Theorem 14: sparse GP regression by a convex surrogate (E5).

The loss depends on q through the residual y − aᵀm − b and the variance s = σ² + σ_Y² + aᵀVa.
"""

import numpy as np

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Array,
    Distribution,
    PositiveDefinite,
    Real,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    equal,
    kronecker_product,
    log,
    numeric,
    pi,
    sqrt,
)

from .._definitions import bound_formula, derivative, normal_log_density, squared_norm
from .._finite import binomial

PROOF, POSITIVE = "Theorem 14, proof", Real(above=0)
SCALARS = {"residual": Real(), "extra": Real(at_least=0), "noise": POSITIVE}
VECTORS = {"a": Vector(2), "m": Vector(2), "V": PositiveDefinite(2, 0.1, 2), "y": Real()}


def _loss(residual, s, logarithm=log):
    return (log(2 * pi) + logarithm(s) + residual**2 / s) / 2


def _tangent(noise):
    return lambda s: log(noise**2) + s / noise**2 - 1


@claim(
    source="Equation (25)", expected="proved", y=Real(), f=Real(), g=Real(), v=POSITIVE, e=POSITIVE
)
def eq_25(y, f, g, v, e):
    """−log ∫N(y; f, σ_Y²)N(f; g, v) df is (25): the integrand is exp(−(25)) times a density."""
    joint = normal_log_density(y, f, e) + normal_log_density(f, g, v)
    posterior = normal_log_density(f, (g * e + y * v) / (v + e), v * e / (v + e))
    return equal(posterior - joint, _loss(y - g, v + e))


@claim(source=PROOF, expected="proved", a=VECTORS["a"], V=VECTORS["V"])
def variance_in_vec_form(a, V):
    """aᵀVa = (a ⊗ a)ᵀvec V."""
    return equal(a.dot(V * a), kronecker_product(a, a).dot(V.reshape(4, 1)))


@claim(source=PROOF, expected="proved", s=POSITIVE)
def bayes_loss_is_not_convex(s):
    """At zero residual (25) is strictly concave in the variance."""
    return _loss(0, s).diff(s, 2) < 0


@claim(source=PROOF, expected="proved", residual=Real(), s=POSITIVE, dr=Real(), ds=Real())
def surrogate_is_convex(residual, s, dr, ds):
    """β²/α is jointly convex for α > 0, and so is the surrogate."""
    bend = derivative(lambda t: _loss(residual + t * dr, s + t * ds, _tangent(1)), 0, 2)
    return at_most(0, bend)


@claim(source="Equation (26)", expected="proved", **VECTORS, dm=Vector(2), noise=POSITIVE)
def eq_26(a, m, V, y, dm, noise):
    """The gradient in m is −(y − aᵀm − b)·a/s, for (25) and for the surrogate."""
    s = noise**2 + a.dot(V * a)
    return [
        equal(
            derivative(lambda t, g=logarithm: _loss(y - a.dot(m + t * dm), s, g), 0),
            -(y - a.dot(m)) * a.dot(dm) / s,
        )
        for logarithm in (log, _tangent(noise))
    ]


def _eq_27(residual, s):
    return (1 / s - residual**2 / s**2) / 2


@claim(source="Equation (27)", expected="proved", **VECTORS, dV=Symmetric(2, -1, 1), noise=POSITIVE)
def eq_27(a, m, V, y, dV, noise):
    """½(1/s − (y − aᵀm − b)²/s²)(a ⊗ a) is the gradient in V of the loss (25) itself."""
    residual = y - a.dot(m)
    slope = derivative(lambda t: _loss(residual, noise**2 + a.dot((V + t * dV) * a)), 0)
    return equal(slope, _eq_27(residual, noise**2 + a.dot(V * a)) * a.dot(dV * a))


@claim(source="Equation (27)", expected="refuted", residual=Real(), s=POSITIVE)
def e5_gradient_printed(residual, s):
    """(27) is the gradient of the surrogate, which drops the logarithm."""
    return equal(_loss(residual, s, lambda s: 0).diff(s), _eq_27(residual, s))


@claim(source=PROOF, expected="refuted", **SCALARS)
def e5_upper_bound_printed(residual, extra, noise):
    """Deleting the logarithmic term gives an upper bound on (25)."""
    s = noise**2 + extra
    return at_most(_loss(residual, s), _loss(residual, s, lambda s: 0))


@claim(source="Erratum E5", expected="proved", residual=Real(), ratio=POSITIVE, noise=POSITIVE)
def e5_upper_bound_repaired(residual, ratio, noise):
    """Replacing log s by its tangent at σ_Y² does."""
    s = noise**2 * ratio
    return at_most(_loss(residual, s), _loss(residual, s, _tangent(noise)))


def _rho_v_holds(logarithm, residual, extra, noise, a):
    slope = derivative(lambda V: _loss(residual, noise**2 + extra + a**2 * V, logarithm), 0)
    bound = theory.surrogate_lipschitz_covariance(TERMS, a, residual, noise)
    return [at_most(slope, bound), at_most(-bound, slope)]


@claim(source=PROOF, expected="refuted", **SCALARS, a=POSITIVE)
def e5_lipschitz_printed(residual, extra, noise, a):
    """ρ_V bounds the slope in V, if "drops the log" replaces log s by s."""
    return _rho_v_holds(lambda s: s, residual, extra, noise, a)


@claim(source="Erratum E5", expected="proved", **SCALARS, a=POSITIVE)
def e5_lipschitz_repaired(residual, extra, noise, a):
    """ρ_V bounds the slope in V of the tangent surrogate."""
    return _rho_v_holds(_tangent(noise), residual, extra, noise, a)


@claim(source=PROOF, expected="proved", **SCALARS | {"residual": POSITIVE}, a=POSITIVE)
def lipschitz_in_mean(residual, extra, noise, a):
    """ρ_m bounds the slope in m."""
    slope = derivative(lambda m: _loss(residual - a * m, noise**2 + extra, _tangent(noise)), 0)
    return at_most(Abs(slope), theory.surrogate_lipschitz_mean(TERMS, a, residual, noise))


@claim(source=PROOF, expected="proved", z=Array(2, Real()), step=Array(2, Real()))
def regulariser_is_strongly_convex(z, step):
    """‖m‖² + ‖V‖_F² is ½-strongly convex; it is even 2-strongly convex."""
    return equal(derivative(lambda t: squared_norm(z + t * step), 0, 2), 2 * squared_norm(step))


CAPPED = {"dim": Size(1, 3), "V": PositiveDefinite("dim", 0.01, 2)}


@claim(source="Equation (28)", expected="refuted", **CAPPED)
def e5_regulariser_printed(dim, V):
    """‖vec V‖² ≤ B_V², where B_V bounds the eigenvalues of V as it does elsewhere."""
    return at_most(squared_norm(V), 2**2)


@claim(source="Erratum E5", expected="proved", **CAPPED)
def e5_regulariser_repaired(dim, V):
    """‖vec V‖² ≤ M·B_V²."""
    return at_most(squared_norm(V), dim * 2**2)


@claim(
    source="Equation (28)",
    expected="proved",
    **dict.fromkeys(("n", "M", "B_m", "B_V", "B_x", "B_y", "sigma_Y", "delta"), POSITIVE),
)
def eq_28(n, M, B_m, B_V, B_x, B_y, sigma_Y, delta):
    """`surrogate` is (28), repaired, at η = 1/√n and divided by δ."""
    residual = B_y + B_x * B_m
    rho_m = B_x * residual / sigma_Y**2
    rho_v = B_x**2 * (1 + residual**2 / sigma_Y**2) / (2 * sigma_Y**2)
    given = {"B_m": B_m, "B_V": B_V, "B_x": B_x, "B_y": B_y, "sigma_Y": sigma_Y}
    printed = (B_m**2 + M * B_V**2 + 8 * (rho_m**2 + rho_v**2)) / (delta * sqrt(n))
    return equal(bound_formula("surrogate", n=n, M=M, delta=delta, **given), printed)


@claim(source=PROOF, expected="proved", excess=Distribution(3, Real(0, 5)), level=Real(0.01, 5))
def markov(excess, level):
    """A nonnegative excess reaches a level with probability at most its mean over that level."""
    return at_most(excess.probability(lambda value: value >= level), excess.mean() / level)


def _surrogate_excess(n, ones, chance, noise):
    """For a = 1, y = ±1, |m| ≤ 1 and V ≤ 1, by searching a grid."""
    m, v = np.meshgrid(np.linspace(-1, 1, 101), np.linspace(0, 1, 51))

    def risk(share):
        return (v / noise**2 + (1 - 2 * m * (2 * share - 1) + m**2) / (noise**2 + v)) / 2

    fitted = np.argmin(n * risk(ones / n) + np.sqrt(n) * (m**2 + v**2))
    return risk(chance).flat[fitted] - risk(chance).min()


@claim(source="Theorem 14 (main paper)", n=Size(1, 3), chance=Real(0, 1), noise=Real(0.3, 5))
def theorem_14(n, chance, noise):
    """The surrogate's mean excess risk is at most δ times `surrogate`, as Markov's step needs."""
    excess = binomial(n, chance).mean(lambda k: numeric(_surrogate_excess, n, k, chance, noise))
    ones = dict.fromkeys(("M", "B_m", "B_V", "B_x", "B_y", "delta"), 1)
    return at_most(excess, bound_formula("surrogate", n=n, sigma_Y=noise, **ones))
