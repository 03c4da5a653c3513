"""`uniform` for losses of a particular form: a score, topics, softmax and Poisson."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.theory.deviations import gaussian_deviation
from riskbounds.verify import (
    Abs,
    Array,
    Choice,
    Matrix,
    Max,
    Rational,
    Real,
    Simplex,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    diag,
    eigenvalues,
    equal,
    exp,
    eye,
    log,
    normal_mean,
    sqrt,
    xlogy,
)

from .._definitions import (
    derivative,
    logistic_loss,
    sigmoid,
    square_loss,
    squared_norm,
    topic_shares,
)
from .._one_dimension import PROBLEM, Line, holds

SOURCE = "Derivations, uniform"
POSITIVE, NONNEGATIVE, SHARE = Real(above=0), Real(0), Real(0, 1)


@claim(source=SOURCE, expected="proved", a=Real(), b=Real())
def two_signs(a, b):
    """With independent signs, E|s·a + s′·b| = max(|a|, |b|)."""
    return equal((Abs(a + b) + Abs(a - b)) / 2, Max(Abs(a), Abs(b)))


@claim(source=SOURCE, expected="proved", a=NONNEGATIVE, b=NONNEGATIVE, share=Real(above=0, below=1))
def sum_below_weighted_maximum(a, b, share):
    """a + b ≤ max(θa, θ′b) if 1/θ + 1/θ′ = 1."""
    return at_most(a + b, Max(a / share, b / (1 - share)))


@claim(source=SOURCE, expected="proved", z=Symmetric(2, -2, 2), v=Symmetric(2, 0, 1), cases=300)
def variance_term(z, v):
    """tr(ZV) ≤ (tr Z + √M·‖Z‖_F)/2 for 0 ⪯ V ⪯ I."""
    return at_most((z * v).trace(), (z.trace() + sqrt(2 * squared_norm(z))) / 2)


@claim(
    source=SOURCE,
    expected="proved",
    signs=Choice(-1, 1),
    centres=Array(3, POSITIVE),
    **dict.fromkeys(("rho_a", "rho_v", "root_dim", "reach", "variance"), POSITIVE),
)
def score_deviation_formula(signs, centres, rho_a, rho_v, root_dim, reach, variance):
    """C is the three plain terms, plus 2(θρ_a·B + θ′ρ_v·W) at the best θ."""
    width, (c1, c2, c3) = variance * root_dim / 2, signs * centres
    theta = 1 + sqrt(rho_v * width / (rho_a * reach))
    rest = 2 * (theta * rho_a * reach + theta / (theta - 1) * rho_v * width)
    intervals = (c1 - rho_a, c1 + rho_a), (c3 - rho_v, c3 + rho_v)
    found = theory.score_deviation(TERMS, c2, *intervals, root_dim**2, reach, variance)
    return equal(found, centres.dot(Matrix([reach, reach**2, width])) + rest)


@claim(source=SOURCE, expected="proved", f=Real(), root=Real(above=0, below=1))
def logistic_ranges(f, root):
    """Smoothed by α = root², −ℓ′ ≤ L = (1 − √α)/(1 + √α), and −L ≤ ℓ″ − ℓ′² ≤ ⅛."""
    slope, curvature = (derivative(lambda x: logistic_loss(x, root**2), f, k) for k in (1, 2))
    steepest, spread = (1 - root) / (1 + root), curvature - slope**2
    return [at_most(-slope, steepest), at_most(-steepest, spread), at_most(spread, Rational(1, 8))]


@claim(source=SOURCE, expected="proved", f=Real())
def square_ranges(f):
    """For the square loss |ℓ′| ≤ 4/27, and −ℓ″ ≤ (55√33 − 39)/4608."""
    slope, curvature = (derivative(square_loss, f, order) for order in (1, 2))
    return [at_most(-slope, Rational(4, 27)), at_most(-curvature, (55 * sqrt(33) - 39) / 4608)]


@claim(source=SOURCE, expected="proved", topics=Size(2, 4), shares=Simplex("topics"), cases=300)
def topic_laplacian_bounds(topics, shares):
    """Σ h_k(1 − h_k), over all topics but the last, is at most T₀."""
    return at_most(sum(h * (1 - h) for h in shares[:-1]), theory.topic_laplacian(TERMS, topics))


@claim(source=SOURCE, expected="proved", topics=Size(2, 6), shift=Real())
def topic_laplacian_attained(topics, shift):
    """It is attained where those topics share equally, or for two topics at ½."""
    moves = [shift, -shift, 0, 0, 0][: topics - 1]
    shares = [Rational(1, max(topics - 1, 2)) + move for move in moves]
    largest = theory.topic_laplacian(TERMS, topics)
    return equal(sum(h * (1 - h) for h in shares), largest - squared_norm(moves))


@claim(source=SOURCE, dim=Size(1, 3), unit=Vector("dim"), radius=Real(0, 6), cases=300)
def topic_share_kl_bounds(dim, unit, radius):
    """The KL from the shares at a point of the ball to equal shares is within the bound."""
    kl = sum(xlogy(h, h * (dim + 1)) for h in topic_shares(radius * unit))
    return at_most(kl, theory.topic_share_kl(TERMS, dim + 1, radius))


@claim(source=SOURCE, expected="proved", dim=Size(1, 4), radius=Real(0, 8), cases=300)
def topic_share_kl_formula(dim, radius):
    """It is log K less the binary entropy at σ(B_m‖a‖ − log M) or ½, for one topic's lead a."""
    direction = Matrix([1] + [-Rational(1, dim)] * (dim - 1))
    share = Max(Rational(1, 2), sigmoid(radius * direction.norm() - log(dim)))
    found = theory.topic_share_kl(TERMS, dim + 1, radius)
    return equal(log(dim + 1) + xlogy(share, share) + xlogy(1 - share, 1 - share), found)


@claim(source=SOURCE, m=Real(-5, 5), v=Real(0.01, 9), cases=60)
def topic_point_is_near_the_mean(m, v):
    """For two topics, the point with the mean shares of N(m, V) is within R of V/4."""
    first, second = (normal_mean(lambda w, s=sign: sigmoid(s * w), m, v) for sign in (1, -1))
    return at_most(Abs(log(first / second) - v / 4), theory.topic_point_radius(TERMS, 1, Abs(m), v))


@claim(source=SOURCE, expected="proved", dim=Size(1, 4), radius=POSITIVE, cap=POSITIVE)
def topic_point_radius_formula(dim, radius, cap):
    """R adds the ball, Stein's shift of at most B_V, and half the diagonal of [0, B_V/2]ᴹ."""
    farthest = Matrix([(radius + cap) / sqrt(dim) + cap / 4] * dim)
    return equal(farthest.norm(), theory.topic_point_radius(TERMS, dim, radius, cap))


@claim(source=SOURCE, classes=Size(2, 4), p=Simplex("classes"), cases=200)
def softmax_ranges(classes, p):
    """‖p − e_y‖² ≤ 2; and diag(p) − ppᵀ has trace at most 1 − 1/K, and eigenvalues at most ½."""
    hessian = diag(*p) - p * p.T
    return [
        at_most(squared_norm(p - eye(classes)[:, 0]), 2),
        at_most(hessian.trace(), 1 - Rational(1, classes)),
        at_most(eigenvalues(hessian)[-1], Rational(1, 2)),
    ]


@claim(source=SOURCE, expected="proved", **dict.fromkeys(("y", "dim", "b", "v"), POSITIVE))
def poisson_deviation_formula(y, dim, b, v):
    """C is Y·B, plus exp(a + v/2) at the sizes of its three parts, less the part free of q."""
    centre, radius = v / 2, v * sqrt(dim) / 2
    series = exp(b + (centre + radius) / 2) - exp(centre / 2)
    return equal(series + y * b, theory.poisson_deviation(TERMS, y, dim, b, v))


@claim(source=SOURCE, expected="proved", **dict.fromkeys(("y", "dim", "b", "v"), Real(above=0)))
def gaussian_deviation_formula(y, dim, b, v):
    """C is Y·B, plus that of ½a² + ½v, which leaves nothing to contract."""
    half = Rational(1, 2)
    plain_terms = theory.score_deviation(TERMS, half, (0, 0), (half, half), dim, b, v)
    return equal(y * b + plain_terms, gaussian_deviation(TERMS, y, dim, b, v))


@claim(source=SOURCE, smoothing=Real(0.001, 0.9), chance=SHARE, cases=15, **PROBLEM)
def uniform_holds(**problem):
    """For the smoothed logistic loss on any law, `uniform` bounds even the worst adequate fit."""
    return holds(Line.worst_excess, "uniform", "logistic", **problem)
