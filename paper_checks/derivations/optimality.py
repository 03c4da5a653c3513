"""What the optimality conditions of VI give on every sample."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Matrix,
    Max,
    Min,
    Real,
    Vector,
    at_most,
    claim,
    diag,
    equal,
    eye,
    log,
    normal_mean,
    sqrt,
)

from .._definitions import derivative, gaussian_kl, logistic_loss, sigmoid, spectrum

SOURCE = "Derivations, optimality"
POSITIVE, NONNEGATIVE, SHARE = Real(above=0), Real(0), Real(0, 1)


def _phi(t):
    return t - 1 - log(t)


@claim(source=SOURCE, expected="proved", m=Real(), w=Real(), mu=Real())
def prior_pull(m, w, mu):
    """(m − μ)(w − m) ≤ (w − μ)²/4, in each coordinate of a basis that whitens the prior."""
    return at_most((m - mu) * (w - m), (w - mu) ** 2 / 4)


@claim(
    source=SOURCE,
    expected="proved",
    precision=POSITIVE,
    low=Real(0.01, 1),
    width=Real(0, 3),
    place=SHARE,
)
def clipped_variance_is_stationary(precision, low, width, place):
    """1/Π, clipped to [b_V, B_V], meets (Π − 1/V)(V′ − V) ≥ 0 for every V′ there."""
    fitted = Max(low, Min(1 / precision, low + width))
    other = low + place * width
    return at_most((other - fitted) / fitted, precision * (other - fitted))


@claim(source=SOURCE, expected="proved", h=NONNEGATIVE, s=POSITIVE, b=NONNEGATIVE, rest=POSITIVE)
def summed_variance(h, s, b, rest):
    """With V′ = b_V that condition reads ηĤV ≤ 1 + ηĤ·b_V, less two terms that are not negative."""
    v = b + rest
    return equal((1 / s + h - 1 / v) * (b - v), 1 + h * b - h * v - b / v - (v - b) / s)


@claim(source=SOURCE, expected="proved", e=NONNEGATIVE, mean=NONNEGATIVE, h=POSITIVE, k=POSITIVE)
def leverage_is_concave(e, mean, h, k):
    """e/(he + λ₀) lies below each of its tangents."""
    slope = derivative(lambda t: t / (h * t + k), mean)
    return at_most(e / (h * e + k), mean / (h * mean + k) + slope * (e - mean))


@claim(source=SOURCE, expected="proved", e=Array(2, NONNEGATIVE), h=POSITIVE, ridge=POSITIVE)
def leverage_sum_bounds(e, h, ridge):
    """Σ xᵀ(h·Σ xxᵀ + λ₀I)⁻¹x ≤ D(h) in the plane, where Σ xxᵀ has the eigenvalues e."""
    total = ((h * diag(*e) + ridge * eye(2)).inv() * diag(*e)).trace()
    return at_most(total, theory.leverage_sum(TERMS, sum(e), 2, h, ridge))


@claim(source=SOURCE, expected="proved", x=Real(), y=Real(), h=POSITIVE, ridge=POSITIVE)
def leverage_sum_attained(x, y, h, ridge):
    """It is an equality for two orthogonal points of one length, on each of several planes."""
    points = Matrix([[x, y], [-y, x]])
    gram = points.T * points
    total = ((h * gram + ridge * eye(2)).inv() * gram).trace()
    return [
        equal(
            planes * total,
            theory.leverage_sum(TERMS, planes * gram.trace(), 2 * planes, h, ridge),
        )
        for planes in (1, 2)
    ]


@claim(source=SOURCE, a=Real(-6, 6), v=Real(0.01, 9), other=Real(-8, 8), cases=60)
def training_loss_of_one_point(a, v, other):
    """g(a, v) − ℓ(â) ≤ (a − â)·E ℓ′ + ω·v·E ℓ″, for the plain logistic loss."""
    weight = theory.logistic_variance_weight(TERMS, v)

    def difference(f):
        slope, curvature = -sigmoid(-f), sigmoid(f) * sigmoid(-f)
        return logistic_loss(f) - slope * (a - other) - weight * v * curvature

    return at_most(normal_mean(difference, a, v), logistic_loss(other))


@claim(source=SOURCE, expected="proved", h=POSITIVE, v=POSITIVE)
def variance_weight_formula(h, v):
    """ω·hv is the lesser of hv, from convexity, and ½v(h + vh/4), from Poincaré's inequality."""
    return equal(
        h * v * Min(1, (h + v * h / 4) / (2 * h)),
        h * v * theory.logistic_variance_weight(TERMS, v),
    )


@claim(source=SOURCE, expected="proved", rise=NONNEGATIVE)
def shrinkage_cost_is_concave(rise):
    """φ(1/y) is increasing and concave for y ≥ 2."""
    slope, bend = (derivative(lambda y: _phi(1 / y), 2 + rise, order) for order in (1, 2))
    return [at_most(0, slope), at_most(bend, 0)]


@claim(
    source=SOURCE,
    unit=Vector(2),
    radius=Real(0, 3),
    cap=Real(0.05, 4),
    prior=Array(2, Real(0.05, 5)),
    hessian=Array(2, Real(-3, 40)),
    cases=300,
)
def stationary_kl_bounds(unit, radius, cap, prior, hessian):
    """K̄ bounds the KL of a stationary fit, whatever the prior and the Hessian's signs."""
    variances = [1 / Max(1 / cap, 1 / s + h) for s, h in zip(prior, hessian, strict=True)]
    kl = gaussian_kl(radius * unit, diag(*variances), Matrix([0, 0]), diag(*prior))
    information = sum(Max(h, 0) for h in hessian)
    return at_most(kl, theory.kl_bound_stationary(TERMS, radius, cap, information, spectrum(prior)))


@claim(
    source=SOURCE,
    expected="proved",
    radius=POSITIVE,
    cap=POSITIVE,
    t=POSITIVE,
    s=POSITIVE,
    ratio=Real(1),
)
def stationary_kl_formula(radius, cap, t, s, ratio):
    """K̄ is the KL at the variance s_min/y, plus what an uneven prior and a high cap can add."""
    narrow = s / (Max(2, s / cap) + s * t / 2)
    kl = gaussian_kl(Matrix([radius, 0]), narrow * eye(2), Matrix([0, 0]), s * eye(2))
    extra = log(sqrt(ratio)) + _phi(Max(1, cap / s))
    found = theory.kl_bound_stationary(TERMS, radius, cap, t, spectrum([s, ratio * s]))
    return equal(kl + extra, found)
