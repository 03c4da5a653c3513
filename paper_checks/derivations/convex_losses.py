"""`leave-one-out` for any convex loss that is curved on the box: Poisson, softmax and typed in.

The path between two fits, and the entropy along it, are in leave_one_out.py.
"""

from riskbounds import theory
from riskbounds.theory.losses import softmax_floor_factor, softmax_least_curvature
from riskbounds.verify import (
    Array,
    Integer,
    Max,
    Min,
    Real,
    at_most,
    claim,
    cosh,
    equal,
    exp,
    eye,
    implies,
    log,
    normal_mean,
    sqrt,
)

from .._definitions import derivative

SOURCE = "Derivations, convex losses"
POSITIVE, NONNEGATIVE, SHARE = Real(above=0), Real(0), Real(0, 1)


@claim(
    source=SOURCE, expected="proved", rise=NONNEGATIVE, pull=NONNEGATIVE, h=POSITIVE, k=NONNEGATIVE
)
def least_of_two_costs(rise, pull, h, k):
    """min(R, L‖∇Λ‖k) ≤ (R + L‖∇Λ‖/h)·hk/(1 + hk)."""
    return at_most(Min(rise, pull * k), (rise + pull / h) * h * k / (1 + h * k))


@claim(
    source=SOURCE,
    expected="proved",
    x=Array(2, Real()),
    others=Array(2, Real()),
    h=POSITIVE,
    ridge=POSITIVE,
)
def leverage_of_a_weighted_point(x, others, h, ridge):
    """hk/(1 + hk) is the point's leverage h·xᵀA⁻¹x, and these add up to less than d."""
    without = others * others.T + ridge * eye(2)
    whole = without + h * x * x.T

    def form(matrix, vector):
        return vector.dot(matrix.adjugate() * vector) / matrix.det()

    k, leverage = form(without, x), h * form(whole, x)
    return [equal(h * k / (1 + h * k), leverage), at_most(leverage + form(whole, others), 2)]


@claim(source=SOURCE, expected="proved", a=Real(), beta=Real(), alpha=Real(), b=Real(), y=Real())
def poisson_hessian(a, beta, alpha, b, y):
    """Along (α, b) the Poisson loss curves by λ((α + βb)² + b²)."""

    def along(t):
        return exp(a + t * alpha + (beta + t * b) ** 2 / 2) - y * (a + t * alpha)

    rate = exp(a + beta**2 / 2)
    return equal(derivative(along, 0, 2), rate * ((alpha + beta * b) ** 2 + b**2))


@claim(source=SOURCE, expected="proved", r=Real(1), alpha=Real(), b=Real())
def sheared_norm(r, alpha, b):
    """(α + σb)² + b² is within a factor r² of α² + b², where σ = r − 1/r."""
    form, norm = (alpha + (r - 1 / r) * b) ** 2 + b**2, alpha**2 + b**2
    return [at_most(norm, r**2 * form), at_most(form, r**2 * norm)]


@claim(source=SOURCE, expected="proved", r=Real(1))
def shear_costs_less_than_its_exponential(r):
    """r² ≤ exp(σ), where σ = r − 1/r."""
    return at_most(2 * log(r), r - 1 / r)


@claim(source=SOURCE, expected="proved", sigma=NONNEGATIVE, cap=NONNEGATIVE)
def poisson_worst_deviation(sigma, cap):
    """σ²/2 − σ is least on [0, S] at min(S, 1)."""
    worst = Min(cap, 1)
    return implies(sigma <= cap, at_most(worst**2 / 2 - worst, sigma**2 / 2 - sigma))


@claim(
    source=SOURCE,
    expected="proved",
    **dict.fromkeys(("a", "beta", "alpha", "b", "y", "between"), Real()),
)
def poisson_rise(a, beta, alpha, b, y, between):
    """If λ̃ is the logarithmic mean of λ and λ′, then Λ rises by (λ̃ − y)α + λ̃(β + β′)b/2."""
    step = a + alpha + (beta + b) ** 2 / 2 - (a + beta**2 / 2)
    return equal(
        between * step - y * alpha, (between - y) * alpha + between * (2 * beta + b) * b / 2
    )


@claim(source=SOURCE, expected="proved", low=Real(), high=Real(), y=Real(), w=Real(), t=SHARE)
def poisson_slope_is_greatest_at_an_end(low, high, y, w, t):
    """(λ̃ − y)² + w²λ̃² is convex in λ̃."""

    def norm(rate):
        return (rate - y) ** 2 + (w * rate) ** 2

    return at_most(norm((1 - t) * low + t * high), (1 - t) * norm(low) + t * norm(high))


@claim(source=SOURCE, expected="proved", slope=Real(), gradient=Real(), weight=POSITIVE)
def product_below_squares(slope, gradient, weight):
    """2L‖∇Λ‖ ≤ κL² + ‖∇Λ‖²/κ."""
    return at_most(2 * slope * gradient, weight * slope**2 + gradient**2 / weight)


@claim(source=SOURCE, a=Array(3, Real(-3, 3)))
def softmax_inverse_chances(a):
    """Σ_(k<l) (cosh(a_k − a_l) − 1) ≤ ½K(cosh(√2‖a‖) − 1)."""
    total = sum(cosh(a[k] - a[j]) - 1 for k in range(3) for j in range(k))
    return at_most(total, 3 * (cosh(sqrt(2 * a.dot(a))) - 1) / 2)


@claim(source=SOURCE, expected="proved", z=Array(2, Real()), centre=Real())
def centred_scores(z, centre):
    """A centred Z has ‖Z‖² = ΣZ_k(Z_k − c) for any c, and Z_k² ≤ (1 − 1/K)‖Z‖²."""
    scores = [z[0], z[1], -z[0] - z[1]]
    norm = sum(score**2 for score in scores)
    inner = sum(score * (score - centre) for score in scores)
    return [equal(inner, norm), at_most(scores[0] ** 2, 2 * norm / 3)]


@claim(
    source=SOURCE, expected="proved", alpha=Real(-2, 2), b=Real(-2, 2), shift=Real(-2, 2), cases=30
)
def tilted_square(alpha, b, shift):
    """E (α + bξ)²·exp(δξ) = exp(δ²/2)·((α + bδ)² + b²)."""
    tilted = normal_mean(lambda xi: (alpha + b * xi) ** 2 * exp(shift * xi), 0, 1)
    return equal(tilted, exp(shift**2 / 2) * ((alpha + b * shift) ** 2 + b**2))


@claim(source=SOURCE, expected="proved", variance=POSITIVE)
def softmax_floor_factor_is_an_eigenvalue(variance):
    """κ is the larger root of κ² − (2 + δ²)κ + 1, at δ² = 2S²."""
    factor = softmax_floor_factor(theory.TERMS, variance)
    return [equal(factor**2 + 1, (2 + 2 * variance) * factor), at_most(1, factor)]


@claim(
    source=SOURCE, expected="proved", classes=Integer(2, 50), reach=Real(0, 9), variance=Real(0, 9)
)
def softmax_curvature_formula(classes, reach, variance):
    """1/h is (1 − 1/K) times the bound on E Σ1/p_k."""
    pairs = classes * (classes - 1) / 2 + classes * (cosh(sqrt(2) * reach) - 1) / 2
    inverse_chances = classes + 2 * exp(variance) * pairs
    least = softmax_least_curvature(theory.TERMS, classes, reach, variance)
    return equal(least * (1 - 1 / classes) * inverse_chances, 1)


@claim(source=SOURCE, expected="proved", y=NONNEGATIVE, a=Real(), b=Real(), reach=NONNEGATIVE)
def gaussian_spread(y, a, b, reach):
    """Over |a| ≤ B, (y − a)² varies by at most 4yB + (B − y)₊²."""
    inside = (a <= reach) & (-reach <= a) & (b <= reach) & (-reach <= b)
    spread = 4 * y * reach + Max(reach - y, 0) ** 2
    return implies(inside, at_most((y - a) ** 2 - (y - b) ** 2, spread))
