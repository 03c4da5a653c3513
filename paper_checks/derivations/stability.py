"""`stability`: Theorem 1 without its factor 4, in the coordinates (m, V^½)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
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
    diag,
    eigenvalues,
    equal,
    normal_mean,
    sqrt,
)

from .._definitions import derivative, gaussian_kl, logistic_loss, squared_norm
from .._finite import ABSOLUTE_LOSS, absolute_loss_excess, binomial
from .._one_dimension import PROBLEM, Line, holds

SOURCE, POSITIVE, SHARE = "Derivations, stability", Real(above=0), Real(0, 1)
ROOT = PositiveDefinite(2, 0.5, 2)


@claim(source=SOURCE, expected="proved", **ABSOLUTE_LOSS)
def theorem_1_sharp(n, chance, h, eta, rho, sigma):
    """E r(h*) ≤ r(h) + R(h)/(ηn) + ρ²η/σ, for the loss ρ|h − z|, z = ±1, and R = σh²/2."""
    excess = rho * absolute_loss_excess(n, chance, h, eta * rho / sigma)
    return at_most(excess, theory.theorem_1_sharp(TERMS, sigma * h**2 / 2, n, eta, rho, sigma))


@claim(
    source=SOURCE,
    expected="proved",
    n=Size(1, 4),
    chance=SHARE,
    **dict.fromkeys(("R", "eta", "rho", "sigma"), POSITIVE),
)
def stability_cost_attained(n, chance, R, eta, rho, sigma):
    """For the loss z·h, z = ±ρ, and R = σh²/2, E[r(h*) − r̂(h*)] is 4p(1 − p) times ρ²η/σ.

    So at p = ½ it is all that the theorem adds to R/(ηn).
    """

    def gap(ones):
        total = rho * (2 * ones - n)
        return (rho * (2 * chance - 1) - total / n) * (-eta * total / sigma)

    cost = theory.theorem_1_sharp(TERMS, R, n, eta, rho, sigma) - R / (eta * n)
    return equal(binomial(n, chance).mean(gap), 4 * chance * (1 - chance) * cost)


@claim(source=SOURCE, A=ROOT, B=ROOT, step=SHARE)
def floor_is_convex_in_symmetric_root(A, B, step):
    """Between two symmetric roots, V = C² keeps its eigenvalues within the floor and the cap."""
    root = (1 - step) * A + step * B
    least, most = eigenvalues(root * root)
    return [at_most(0.25, least), at_most(most, 4)]


@claim(source=SOURCE, expected="refuted", entries=Array((2, 3), Real(0.1, 4)))
def floor_is_not_convex_in_cholesky_factor(entries):
    """A floor is kept between two Cholesky factors. As that is false, the root is symmetric."""
    first, second = (Matrix([[a, 0], [b, c]]) for a, b, c in entries.tolist())
    *ends, middle = (eigenvalues(C * C.T)[0] for C in (first, second, (first + second) / 2))
    return at_most(Min(*ends), middle)


@claim(
    source=SOURCE,
    expected="proved",
    C=ROOT,
    s=Array(2, Real(0.2, 4)),
    dm=Vector(2),
    dC=Symmetric(2, -1, 1),
)
def kl_is_strongly_convex_in_root(C, s, dm, dC):
    """In (m, C) the KL is 1/s_max-strongly convex."""
    bend = derivative(lambda t: gaussian_kl(t * dm, (C + t * dC) ** 2, 0 * dm, diag(*s)), 0, 2)
    return at_most((squared_norm(dm) + squared_norm(dC)) / Max(*s), bend)


TWO = {"x": Vector(2), "a": Vector(2, radius=3), "A": ROOT, "b": Vector(2, radius=3), "B": ROOT}


def _gibbs_loss(x, m, C):
    return normal_mean(logistic_loss, x.dot(m), squared_norm(C * x))


@claim(source=SOURCE, cases=200, **TWO)
def gibbs_loss_is_convex_in_root(x, a, A, b, B):
    """The plain logistic Gibbs loss is convex in (m, C)."""
    chord = (_gibbs_loss(x, a, A) + _gibbs_loss(x, b, B)) / 2
    return at_most(_gibbs_loss(x, (a + b) / 2, (A + B) / 2), chord)


@claim(source=SOURCE, cases=200, **TWO)
def gibbs_loss_is_lipschitz_in_root(x, a, A, b, B):
    """It is B_x-Lipschitz there."""
    distance = sqrt(squared_norm(a - b) + squared_norm(A - B))
    return at_most(Abs(_gibbs_loss(x, a, A) - _gibbs_loss(x, b, B)), distance)


@claim(source=SOURCE, chance=SHARE, floor=SHARE, **PROBLEM)
def stability_holds(floor, **problem):
    """With or without a floor, the excess risk of plain logistic VI is at most `stability`."""
    floor = floor * problem["max_variance"]
    return holds(Line.fitted_excess, "stability", "logistic", smoothing=0, floor=floor, **problem)
