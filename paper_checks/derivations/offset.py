"""`offset`: Huber's function, contraction under a convex function, and the tail."""

from riskbounds import theory
from riskbounds.theory.concentration import chi_square_quantile
from riskbounds.verify import (
    Abs,
    Array,
    Max,
    Rational,
    Real,
    at_most,
    claim,
    cosh,
    equal,
    erfc,
    exp,
    implies,
    integral,
    log,
    pi,
    sqrt,
)

from .._definitions import bound_formula, normal_density
from .._one_dimension import PROBLEM, Line, holds

SOURCE = "Derivations, offset"
POSITIVE, NONNEGATIVE, SHARE = Real(above=0), Real(0), Real(0, 1)


def _huber(t, knee):
    return (t**2 - Max(Abs(t) - knee, 0) ** 2) / 2


@claim(source=SOURCE, expected="proved", t=Real(), s=Real(), knee=NONNEGATIVE)
def huber_slope(t, s, knee):
    """Huber's function has a slope of at most its knee."""
    return at_most(_huber(t, knee) - _huber(s, knee), knee * Abs(t - s))


@claim(source=SOURCE, expected="proved", mean=Real(), xi=Real(), sigma=NONNEGATIVE, cap=NONNEGATIVE)
def beyond_the_knee(mean, xi, sigma, cap):
    """With σ ≤ S, (|a + σξ| − |a| − 2S)₊ ≤ σ(|ξ| − 2)₊."""
    beyond = Max(Abs(mean + sigma * xi) - Abs(mean) - 2 * cap, 0)
    return implies(sigma <= cap, at_most(beyond, sigma * Max(Abs(xi) - 2, 0)))


@claim(source=SOURCE, expected="proved")
def huber_keeps_most_of_the_square():
    """E (|ξ| − 2)₊² has a closed form, which is below 0.012."""
    closed = 5 * erfc(sqrt(2)) - 4 * exp(-2) / sqrt(2 * pi)
    found = 2 * integral(lambda x: (x - 2) ** 2 * normal_density(x, 0, 1), 2, 12)
    return [at_most(Abs(found - closed), 1e-8), at_most(closed, Rational(12, 1000))]


@claim(source=SOURCE, rest=Array(3, Real()), t=Array(3, Real()), psi=Array(3, Real()))
def contraction_of_one_sign(rest, t, psi):
    """For a 1-Lipschitz ψ with ψ(0) = 0, neither the sum nor the larger of sup(A ± ψ) is above
    that of sup(A ± t).
    """

    def suprema(values):
        return [Max(*(rest[w] + sign * values[w] for w in range(3))) for sign in (1, -1)]

    # The least of such cones is 1-Lipschitz, and takes any values that such a function can.
    def cones(x):
        return -Max(*(-psi[w] - Abs(x - t[w]) for w in range(3)))

    curved, linear = suprema([cones(t[w]) - cones(0) for w in range(3)]), suprema(t)
    return [at_most(sum(curved), sum(linear)), at_most(Max(*curved), Max(*linear))]


@claim(source=SOURCE, expected="proved", z=Real(), t=Real(), slope=Real(), h=POSITIVE)
def offset_supremum(z, t, slope, h):
    """Along an axis of the inputs' column space, Lzt − h′t²/4 ≤ L²z²/h′."""
    return at_most(slope * z * t - h * t**2 / 4, slope**2 * z**2 / h)


@claim(source=SOURCE, expected="proved", x=Real())
def a_sign_is_sub_gaussian(x):
    """E exp(xε) ≤ exp(x²/2)."""
    return at_most(log(cosh(x)), x**2 / 2)


@claim(source=SOURCE, dim=Real(1, 1e4), surprise=Real(1e-3, 50))
def chernoff_quantile(dim, surprise):
    """At χ the best Chernoff bound is at most e⁻ˣ, and χ ≤ M + 2√(Mx) + 2x."""
    level = chi_square_quantile(theory.TERMS, dim, surprise)
    return [
        at_most(2 * surprise, level - dim - dim * log(level / dim)),
        at_most(dim, level),
        at_most(level, dim + 2 * sqrt(dim * surprise) + 2 * surprise),
    ]


@claim(source=SOURCE, chance=SHARE, cases=10, **PROBLEM)
def offset_holds(**problem):
    """For the plain logistic loss on any law, the excess risk of VI is at most `offset`."""
    return holds(Line.fitted_excess, "offset", "logistic", smoothing=0, **problem)


@claim(
    source=SOURCE,
    expected="proved",
    **dict.fromkeys(("n", "eta", "M", "nu", "B_m", "mu_norm", "B_x", "b_V"), POSITIVE),
    **dict.fromkeys(("h", "rho", "S", "B_H", "T"), POSITIVE),
)
def offset_formula(n, eta, M, h, rho, S, B_x, B_m, **rest):
    """In the mean, `offset` = (U + c·M)/n."""
    cost = 2 * (rho + h * (B_m * B_x + S)) ** 2 / (Rational(988, 1000) * h)
    pull = (B_m + rest["mu_norm"]) ** 2 / (4 * eta * rest["nu"])
    weight = (rest["B_H"] / B_x**2 + h) / (2 * h)
    training = pull + weight * (M / eta + rest["b_V"] * n * rest["T"])
    given = {"n": n, "eta": eta, "M": M, "h": h, "rho": rho, "S": S, "B_x": B_x, "B_m": B_m}
    return equal(bound_formula("offset", **given, **rest), (training + cost * M) / n)
