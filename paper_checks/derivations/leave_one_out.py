"""`leave-one-out`: the path between two fits, and what leaving a point out costs."""

from riskbounds.verify import (
    Abs,
    Array,
    Matrix,
    Real,
    at_most,
    claim,
    equal,
    erfc,
    exp,
    eye,
    implies,
    integral,
    log,
    normal_mean,
    pi,
    sqrt,
)

from .._definitions import bound_formula, derivative, logistic_loss, normal_density, sigmoid
from .._one_dimension import PROBLEM, Line, holds

SOURCE = "Derivations, leave-one-out"
POSITIVE, NONNEGATIVE, SHARE = Real(above=0), Real(0), Real(0, 1)


def _curvature(f):
    return sigmoid(f) * sigmoid(-f)


@claim(source=SOURCE, expected="proved", f=Real())
def logistic_self_concordance(f):
    """For the plain logistic loss |ℓ‴| ≤ ℓ″ ≤ ¼, and −ℓ″/2 ≤ ℓ⁗ ≤ ℓ″."""
    second, third, fourth = (derivative(logistic_loss, f, order) for order in (2, 3, 4))
    pairs = (
        (third, second),
        (-third, second),
        (4 * second, 1),
        (fourth, second),
        (-second, 2 * fourth),
    )
    return [at_most(*pair) for pair in pairs]


@claim(source=SOURCE, expected="proved", t=POSITIVE, tau=SHARE)
def path_stays_in_family(t, tau):
    """Along the path a variance, and its inverse, lie below their chords."""
    root = 1 - tau + tau * t
    return [at_most(root**2, 1 - tau + tau * t**2), at_most(1 / root**2, 1 - tau + tau / t**2)]


@claim(source=SOURCE, expected="proved", t=POSITIVE)
def entropy_along_path(t):
    """The slope of −log(1 + τ(t − 1)) rises by (t − 1)²/t from τ = 0 to 1."""
    start, end = (derivative(lambda tau: -log(1 + tau * (t - 1)), at) for at in (0, 1))
    return equal(end - start, (t - 1) ** 2 / t)


@claim(source=SOURCE, expected="proved", x=Real(0, 1), t=POSITIVE)
def geometric_mean_of_two_fits(x, t):
    """x ≤ 1 and t²x ≤ 1 give tx ≤ 1."""
    return implies(t**2 * x <= 1, at_most(t * x, 1))


@claim(source=SOURCE, a=Real(-4, 4), sigma=Real(0.1, 2), cases=40)
def stein_slope(a, sigma):
    """The Gibbs loss's slope in σ, E ξℓ′, is σ·E ℓ″."""
    sideways = normal_mean(lambda xi: -xi * sigmoid(-a - sigma * xi), 0, 1)
    return equal(sideways, sigma * normal_mean(_curvature, a, sigma**2))


@claim(
    source=SOURCE, expected="proved", ga=Real(), gs=Real(), alpha=Real(), b=Real(), weight=POSITIVE
)
def weighted_cauchy_schwarz(ga, gs, alpha, b, weight):
    """(g_a·α + g_σ·b)² ≤ (g_a² + R·g_σ²)(α² + b²/R)."""
    return at_most(
        (ga * alpha + gs * b) ** 2, (ga**2 + weight * gs**2) * (alpha**2 + b**2 / weight)
    )


@claim(source=SOURCE, expected="proved", a=Real(), t=Real())
def curvature_falls_slowly(a, t):
    """ℓ″(a + t) ≥ ℓ″(a)·exp(−|t|), which gives the constants in closed form."""
    return at_most(_curvature(a) * exp(-Abs(t)), _curvature(a + t))


@claim(source=SOURCE, expected="proved", s=Real(0.01, 3), cases=40)
def closed_form_moments(s):
    """E exp(−S|ξ|) = e₀ and E ξ²·exp(−S|ξ|) = e₂, to within the tail beyond 12."""
    zeroth = exp(s**2 / 2) * erfc(s / sqrt(2))
    second = (1 + s**2) * zeroth - s * sqrt(2 / pi)
    found = [
        2 * integral(lambda x, k=power: x**k * exp(-s * x) * normal_density(x, 0, 1), 0, 12)
        for power in (0, 2)
    ]
    return [at_most(Abs(found[0] - zeroth), 1e-8), at_most(Abs(found[1] - second), 1e-8)]


@claim(source=SOURCE, expected="proved", rest=POSITIVE, x=Real(), total=Real(), y=Real())
def ridge_left_out(rest, x, total, y):
    """For ridge regression on one weight, leaving a point out costs at most k·(its residual)²."""
    without, with_it = total / rest, (total + x * y) / (rest + x**2)
    gap = ((y - x * without) ** 2 - (y - x * with_it) ** 2) / 2
    return at_most(gap, x**2 / (rest + x**2) * (y - x * without) ** 2)


@claim(source=SOURCE, expected="proved", x=Array(2, Real()), others=Array(2, Real()), k=POSITIVE)
def sherman_morrison(x, others, k):
    """A point's leverage l, and its t without it, have t = l(1 + t)."""
    without = others * others.T + k * eye(2)
    t, leverage = (x.dot(m.adjugate() * x) / m.det() for m in (without, Matrix(without + x * x.T)))
    return equal(t, leverage * (1 + t))


@claim(source=SOURCE, chance=SHARE, cases=20, **PROBLEM)
def leave_one_out_holds(**problem):
    """For the plain logistic loss on any law, the excess risk of VI is at most `leave-one-out`."""
    return holds(Line.fitted_excess, "leave-one-out", "logistic", smoothing=0, **problem)


@claim(
    source=SOURCE,
    expected="proved",
    **dict.fromkeys(("n", "eta", "M", "nu", "B_m", "mu_norm", "B_x", "b_V"), POSITIVE),
    **dict.fromkeys(("h_1", "rho2", "omega"), POSITIVE),
)
def leave_one_out_formula(**given):
    """For that loss, `leave-one-out` = (ρ²·D(h₁) + U_N)/N."""
    points, eta, dim, prior = given["n"] + 1, given["eta"], given["M"], given["nu"]
    mass = points * given["B_x"] ** 2
    leverage = mass / (given["h_1"] * mass / dim + 1 / (eta * prior))
    pull = (given["B_m"] + given["mu_norm"]) ** 2 / (4 * eta * prior)
    training = pull + given["omega"] * (dim / eta + given["b_V"] * mass / 4)
    derived = (given["rho2"] * leverage + training) / points
    return equal(bound_formula("leave-one-out", **given), derived)
