"""`uniform` for any smooth loss: the three integrals of the heat flow."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Matrix,
    Max,
    Real,
    Vector,
    at_most,
    claim,
    diag,
    equal,
    exp,
    eye,
    integral,
    log,
    normal_mean,
    sin,
    sqrt,
)

from .._definitions import derivative, gaussian_kl, normal_density

SOURCE = "Derivations, uniform"
POSITIVE, ORIGIN = Real(above=0), Matrix([0, 0])
FAMILY = {"time": Real(0.5, 10), "dim": Real(1, 12), "radius": Real(0.1, 3), "cap": Real(0.01, 1)}


def _kl(mean, variances, time, radius, cap):
    reference = (time + Max(radius**2 / 2, cap / 2)) * eye(2)
    return gaussian_kl(mean, diag(*variances) + time * eye(2), ORIGIN, reference)


@claim(source=SOURCE, expected="proved", w=Real(), m=Real(), t=POSITIVE)
def heat_equation(w, m, t):
    """A Gaussian density's slope in its variance is half its second derivative."""
    in_time = derivative(lambda v: normal_density(w, m, v), t)
    return equal(in_time, derivative(lambda x: normal_density(x, m, t), w, 2) / 2)


@claim(
    source=SOURCE,
    unit=Vector(2),
    shares=Array(2, Real(0, 1)),
    time=Real(0.001, 10),
    radius=Real(0, 3),
    cap=Real(0.01, 9),
    cases=300,
)
def blurred_kl_bounds(unit, shares, time, radius, cap):
    """κ(t) bounds the KL from N(m, V + tI) to the reference Gaussian."""
    kl = _kl(radius * unit, cap * shares, time, radius, cap)
    return at_most(kl, theory.blurred_kl(TERMS, time, 2, radius, cap))


@claim(source=SOURCE, expected="proved", time=POSITIVE, radius=POSITIVE, cap=POSITIVE)
def blurred_kl_attained(time, radius, cap):
    """It is attained at V = 0 and ‖m‖ = R."""
    kl = _kl(Matrix([radius, 0]), (0, 0), time, radius, cap)
    return equal(kl, theory.blurred_kl(TERMS, time, 2, radius, cap))


@claim(source=SOURCE, expected="proved", t=Real(0.001, 50), share=Real(0, 1))
def path_integrand_is_convex(t, share):
    """√κ(t) is convex, so trapezoids lie above it. Here c₀ = 1, and `share` is R²/(Mc₀)."""

    def kappa(t):
        return log(1 + 1 / t) - (1 - share) / (t + 1)

    return at_most(derivative(kappa, t) ** 2, 2 * kappa(t) * derivative(kappa, t, 2))


@claim(source=SOURCE, cases=30, **FAMILY)
def blur_path_encloses(time, dim, radius, cap):
    """`blur_path` is above the integral of √(κ/2), and within 2% of it."""
    scale = Max(radius**2 / dim, cap / 2)

    def root(log_time):
        t = time * exp(log_time)
        kappa = dim * log(1 + scale / t) / 2 - (dim * scale - radius**2) / (2 * (t + scale))
        return t * sqrt(kappa / 2)

    true, found = integral(root, -30, 0), theory.blur_path(TERMS, time, dim, radius, cap)
    return [at_most(true, found), at_most(found, 1.02 * true)]


@claim(source=SOURCE, m=Real(-1, 1), stretch=Real(-0.6, 0.6), cases=40)
def chi_squared_of_a_gaussian(m, stretch):
    """1 + χ² from N(m, 1 + δ) to N(0, 1) is exp(m²/(1 − δ))/√(1 − δ²)."""

    def ratio(w):
        return exp(w**2 / 2 - (w - m) ** 2 / (2 + 2 * stretch)) / sqrt(1 + stretch)

    closed = exp(m**2 / (1 - stretch)) / sqrt(1 - stretch**2)
    return equal(normal_mean(ratio, m, 1 + stretch), closed)


@claim(source=SOURCE, m=Real(-2, 2), k=Real(0.1, 2), phase=Real(-2, 2), cases=60)
def hermite_duality(m, k, phase):
    """A function's means under N(m, 1) and N(0, 1) differ by at most √I times its slope's size."""
    gap = (sin(k * m + phase) - sin(phase)) * exp(-(k**2) / 2)
    slope = normal_mean(lambda w: derivative(lambda x: sin(k * x + phase), w) ** 2, 0, 1)
    return at_most(gap**2, slope * theory.blur_mass(TERMS, 1, 1, m, 0))


@claim(source=SOURCE, cases=30, **FAMILY | {"time": Real(3, 12)})
def blur_mass_encloses(time, dim, radius, cap):
    """`blur_mass` is above s times the integral of χ²(ρ)/ρ, and within 0.2% of it."""
    scale = time + cap / 2

    def height(rho):
        stretch = rho * cap / (2 * scale)
        moment = (1 - stretch**2) ** (-dim / 2) * exp(rho * radius**2 / (scale * (1 - stretch)))
        return (moment - 1) / rho

    true, found = (
        scale * integral(height, 1e-6, 1),
        theory.blur_mass(TERMS, time, dim, radius, cap),
    )
    return [at_most(true, found), at_most(found, 1.002 * true)]
