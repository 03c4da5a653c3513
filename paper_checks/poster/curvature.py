"""The curvature C = sup 2·KL((1−γ)q + γs ‖ q)/γ², and when it is finite (P1)."""

from riskbounds.inference import boosting
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Dummy,
    Integral,
    Rational,
    Real,
    Simplex,
    Size,
    at_most,
    claim,
    equal,
    exp,
    log,
    sqrt,
)

from .._definitions import derivative, discrete_kl, normal_density, normal_log_density

POSITIVE, LAW = Real(above=0), Simplex("size", at_least=0.01)


def _curvature(step, mean, variance):
    """2KL/γ² for s = N(mean, variance) and q = N(0, 1), less its tails, which are positive."""
    x = Dummy(real=True)
    tilt = exp(x**2 / 2 - (x - mean) ** 2 / (2 * variance)) / sqrt(variance)
    ratio = 1 + step * (tilt - 1)
    integrand = normal_density(x, 0, 1) * (ratio * log(ratio) - ratio + 1)
    return 2 * Integral(integrand, (x, -16, 16)) / step**2


@claim(
    source="Poster, curvature theorem",
    expected="refuted",
    step=Real(1e-7, 1),
    witness={"step": Rational(1, 10**6)},
)
def p1_printed(step):
    """Bounded parameters bound the curvature: for variances in [1, 4], say by 5000.

    No one point refutes every constant; `p1_grows_without_bound` does that.
    """
    return at_most(_curvature(step, 0, 4), 5000)


@claim(source="Erratum P1", expected="proved", x=Real(), excess=Real(at_least=0))
def p1_grows_without_bound(x, excess):
    """If s has twice the variance of q or more, s²/q never falls below its value at 0.

    So χ²(s‖q) = ∫s²/q − 1 is infinite, and by `p1_lower_bound` and Fatou's lemma so is C.
    """
    log_integrand = 2 * normal_log_density(x, 0, 2 + excess) - normal_log_density(x, 0, 1)
    return at_most(log_integrand.subs(x, 0), log_integrand)


def _chi_squared(s, q):
    return sum((a - b) ** 2 / b for a, b in zip(s, q, strict=True))


@claim(source="Erratum P1", expected="proved", s=POSITIVE, q=POSITIVE)
def p1_lower_bound(s, q):
    """At each point the integrand of 2KL/γ² tends to that of χ²(s‖q) as γ → 0. So C ≥ sup χ²."""

    def integrand(step):
        y = q + step * (s - q)
        return y * log(y / q) - y + q

    limits = (0, 0, _chi_squared([s], [q]))
    return [equal(derivative(integrand, 0, order), limits[order]) for order in range(3)]


@claim(source="Erratum P1", expected="proved", size=Size(2, 3), s=LAW, q=LAW, step=Real(0.01, 1))
def p1_upper_bound(size, s, q, step):
    """2·KL((1−γ)q + γs ‖ q)/γ² ≤ 2χ²(s‖q)."""
    curvature = 2 * discrete_kl(q + step * (s - q), q) / step**2
    return at_most(curvature, boosting.curvature_bound(TERMS, _chi_squared(s, q)))


@claim(source="Erratum P1", expected="proved", mass=Real(above=0, below=1))
def p1_upper_bound_is_sharp(mass):
    """It is nearly attained by an atom that only leaves out a set to which q gives little mass."""
    s, q = [0, 1], [mass, 1 - mass]
    curvature, bound = 2 * discrete_kl(s, q), boosting.curvature_bound(TERMS, _chi_squared(s, q))
    return [at_most((1 - mass) * bound, curvature), at_most(curvature, bound)]


@claim(
    source="Erratum P1", step=Real(0.01, 1), mean=Real(0.1, 1), variance=Real(0.6, 1.8), cases=200
)
def p1_repaired(step, mean, variance):
    """Gaussian atoms with bounded means and σ²_max < 2σ²_min have bounded curvature."""
    chi_squared = boosting.gaussian_chi_squared(TERMS, mean, variance, 1, 1)
    return at_most(_curvature(step, mean, variance), boosting.curvature_bound(TERMS, chi_squared))


@claim(
    source="Erratum P1",
    expected="proved",
    dim=Size(1, 2),
    x=Array("dim"),
    m=Array("dim"),
    a=POSITIVE,
    room=POSITIVE,
)
def gaussian_chi_squared(dim, x, m, a, room):
    """For s = N(m, aI) and q = N(0, bI) with a < 2b, s²/q is 1 + χ² times a density."""
    b = (a + room) / 2

    def log_ratio(x, m):
        integrand = 2 * normal_log_density(x, m, a) - normal_log_density(x, 0, b)
        return integrand - normal_log_density(x, 2 * b * m / room, a * b / room)

    chi_squared = boosting.gaussian_chi_squared(TERMS, m.norm(), a, b, dim)
    return equal(sum(map(log_ratio, x, m)), log(1 + chi_squared))


def _laplace_chi_squared(m, a, b):
    """∫s²/q − 1 for m ≥ 0, in the three pieces on which the integrand is an exponential."""
    x = Dummy(real=True)

    def primitive(from_m, from_0, at):
        exponent = -2 * from_m * (x - m) / a + from_0 * x / b
        return (b * exp(exponent) / (2 * a**2 * exponent.diff(x))).subs(x, at)

    middle = primitive(-1, 1, m) - primitive(-1, 1, 0)
    return primitive(-1, -1, 0) + middle - primitive(1, 1, m) - 1


LAPLACE = {"m": Real(at_least=0), "ratio": Real(above=0, below=2)}


@claim(source="Erratum P1", expected="proved", **LAPLACE, b=POSITIVE)
def laplace_chi_squared(m, ratio, b):
    """The library's χ² between Laplace laws is ∫s²/q − 1, if their scales' ratio is below 2."""
    formula = boosting.laplace_chi_squared(TERMS, m, ratio * b, b)
    return equal(formula, _laplace_chi_squared(m, ratio * b, b))


@claim(
    source="Erratum P1", m=Real(0, 5), b=Real(0.1, 9), room=Real(0, 0.9), place=Array(2, Real(0, 1))
)
def laplace_chi_squared_bound(m, b, room, place):
    """Its bound holds for every pair of scales within the limits."""
    bound = boosting.laplace_chi_squared_bound(TERMS, m * b, b * (1 + room), b, 1)
    return at_most(_laplace_chi_squared(m * b, *(b * (1 + room * each) for each in place)), bound)


@claim(
    source="Erratum P1",
    expected="proved",
    dim=Size(1, 3),
    m=Real(0),
    room=Real(0, below=1),
    b=POSITIVE,
)
def laplace_chi_squared_bound_attained(dim, m, room, b):
    """It is attained at distance 0, and from there 1 + χ² grows as exp(distance/b)."""
    a = b * (1 + room)
    bound = boosting.laplace_chi_squared_bound(TERMS, m, a, b, dim)
    return equal(1 + bound, exp(m / b) * (1 + _laplace_chi_squared(0, a, b)) ** dim)
