"""`sharp`: the KL over Q, the bounds on Ψ, and the bound itself."""

import riskbounds
from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Array,
    Choice,
    Integer,
    Matrix,
    PositiveDefinite,
    Real,
    Size,
    Vector,
    at_most,
    claim,
    diag,
    equal,
    exp,
    eye,
    log,
    normal_mean,
    numeric,
    sqrt,
)

from .._definitions import (
    coin_log_moment,
    derivative,
    gaussian_kl,
    logistic_loss,
    normal_log_density,
    spectrum,
    squared_norm,
    tilted_log_moment,
)
from .._one_dimension import PROBLEM, Line, holds

SOURCE, PSI, POSITIVE = "Derivations, sharp", "Derivations, Ψ", Real(above=0)
SCALES = {"n": POSITIVE, "u": POSITIVE}
MEAN_NORM, FLOOR, CAP = 2, 0.25, 2
GAUSSIANS = {
    "dim": Size(1, 3),
    "m": Vector("dim", radius=MEAN_NORM),
    "mu": Vector("dim", radius=2),
    "s": Array("dim", Real(0.2, 4)),
}


@claim(source=SOURCE, **GAUSSIANS, V=PositiveDefinite("dim", FLOOR, CAP))
def largest_kl_bounds(dim, m, mu, s, V):
    """KL(q‖p) ≤ K_max on Q, and K_max is no larger than Lemma 4's bound."""
    limits = (sqrt(squared_norm(mu)) + MEAN_NORM, FLOOR, CAP, spectrum(s))
    largest = theory.kl_bound_sharp(TERMS, *limits)
    return [
        at_most(gaussian_kl(m, V, mu, diag(*s)), largest),
        at_most(largest, theory.kl_bound_paper(TERMS, *limits)),
    ]


@claim(source=SOURCE, expected="proved", t=POSITIVE)
def variance_cost_is_convex(t):
    """φ(t) is twice the KL between centred Gaussians of variance ratio t, and is convex."""
    cost, origin = theory.variance_cost(TERMS, t), Matrix([0])
    kl = gaussian_kl(origin, Matrix([t]), origin, eye(1))
    return [equal(cost, 2 * kl), at_most(0, cost.diff(t, 2))]


@claim(source=SOURCE, expected="proved", radius=POSITIVE, mu=POSITIVE, s=POSITIVE)
def largest_kl_attained(radius, mu, s):
    """For Σ = diag(b_V, B_V) with B_V = 8b_V it is attained, at V = diag(B_V, b_V)."""
    kl = gaussian_kl(Matrix([radius, 0]), diag(8 * s, s), Matrix([-mu, 0]), diag(s, 8 * s))
    return equal(kl, theory.kl_bound_sharp(TERMS, radius + mu, s, 8 * s, spectrum([s, 8 * s])))


@claim(source=SOURCE, **GAUSSIANS, epsilon=Real(0.01, 4))
def comparator_kl_bounds(dim, m, mu, s, epsilon):
    """KL(N(m, εI)‖p) ≤ K(ε)."""
    radius = sqrt(squared_norm(mu)) + MEAN_NORM
    bound = theory.kl_bound_isotropic(TERMS, radius, epsilon, spectrum(s))
    return at_most(gaussian_kl(m, epsilon * eye(dim), mu, diag(*s)), bound)


@claim(source=SOURCE, expected="proved", x=Real(), epsilon=POSITIVE)
def heat_equation(x, epsilon):
    """The density of N(0, ε) grows with ε at half its second derivative, which gives ½εT."""
    density = exp(normal_log_density(x, 0, epsilon))
    slope = theory.point_cost(TERMS, epsilon, density.diff(x, 2)) / epsilon
    return equal(density.diff(epsilon), slope)


@claim(source=PSI, expected="proved", growth=POSITIVE, **SCALES)
def psi_exact_attained(growth, n, u):
    """A loss that is 0 with probability 1/t − 1/(eᵗ − 1), and otherwise u, attains it."""
    t = log(1 + growth)
    log_moment = coin_log_moment(t / u, 1 / t - 1 / growth, u)
    return equal(n * log_moment, theory.psi_exact(TERMS, n * t / u, n, u))


@claim(source=PSI, expected="proved", t=Real(0.01, 50), **SCALES)
def psi_exact_improves_hoeffding(t, n, u):
    """It is at most Hoeffding's λ²u²/(8n)."""
    given = n * t / u, n, u
    return at_most(theory.psi_exact(TERMS, *given) / n, theory.psi_hoeffding(TERMS, *given) / n)


@claim(source=PSI, expected="proved", chance=Real(0, 1), lam=POSITIVE, **SCALES)
def psi_hoeffding_attained(chance, lam, n, u):
    """A coin's Ψ starts as that, less a term in its bias. The printed bound is four times it."""
    leading = derivative(lambda t: coin_log_moment(t, chance, u), 0, 2) * lam**2 / (2 * n)
    unbiased = leading + (lam * u * (2 * chance - 1)) ** 2 / (8 * n)
    return [
        equal(theory.psi_hoeffding(TERMS, lam, n, u), unbiased),
        equal(theory.psi_printed(TERMS, lam, n, u), 4 * unbiased),
    ]


@claim(
    source=PSI,
    expected="proved",
    x=Real(),
    v=Array(2, POSITIVE),
    prior=Real(0, 1),
    lam=POSITIVE,
    n=POSITIVE,
)
def psi_nonnegative_is_gaussian(x, v, prior, lam, n):
    """It is the Ψ that a Gaussian Δr would have, with the variance E ℓ(w)² at each w."""
    masses = [1 - prior, prior]
    moments = [exp(n * tilted_log_moment(x, lam / n, variance)) for variance in v]
    bound = theory.psi_nonnegative(TERMS, lam, n, list(zip(v, masses, strict=True)))
    return equal(exp(bound), Matrix(masses).dot(Matrix(moments)))


@claim(source=PSI, expected="proved", f=Real(at_least=0), side=Choice(-1, 1))
def logistic_grows_linearly(f, side):
    """The plain logistic loss is at most log 2 + |f|."""
    return at_most(logistic_loss(side * f), log(2) + Abs(f))


@claim(source=PSI, n=Choice(1, 9), chance=Real(0, 1), share=Real(0.05, 0.95), v=Real(0.1, 4))
def psi_linear_growth(n, chance, share, v):
    """For it, Ψ ≤ 2t·log²2 − ½log(1 − 4tv), where t = λ²/(2n) and v is the prior variance of f."""
    lam = share * sqrt(n / (2 * v))

    def moment(w):
        # The loss of the label −1 exceeds that of +1 by w.
        step = lam * w / n
        return (chance * exp(step * (1 - chance)) + (1 - chance) * exp(-step * chance)) ** n

    bound = theory.psi_linear_growth(TERMS, lam, n, log(2), v)
    return at_most(log(normal_mean(moment, 0, v)), bound)


@claim(
    source=PSI,
    expected="proved",
    f=Real(),
    share=Real(above=0, below=1),
    c=POSITIVE,
    lam=POSITIVE,
    n=POSITIVE,
)
def psi_linear_growth_is_a_gaussian_mean(f, share, c, lam, n):
    """That is log E exp(2t(c² + f²)): the exponential only widens the prior's density of f."""
    t = lam**2 / (2 * n)
    v = share / (4 * t)
    widened = normal_log_density(f, 0, v / (1 - share))
    log_moment = 2 * t * (c**2 + f**2) + normal_log_density(f, 0, v) - widened
    return equal(log_moment, theory.psi_linear_growth(TERMS, lam, n, c, v))


@claim(
    source=PSI,
    expected="proved",
    w=Real(),
    s=POSITIVE,
    noise=POSITIVE,
    kept=Real(above=0, below=1),
    excess=Real(0),
)
def quadratic_psi_diverges(w, s, noise, kept, excess):
    """If λ·s_max·B_H ≥ 1/(1 − κ), a sample of zeros keeps the prior's integrand from falling.

    Here y = 0, and x is 0 with probability κ and otherwise 1. So Ψ is infinite.
    """
    lam = (1 + excess) / (kept * s * theory.gaussian_curvature(TERMS, 0, noise))
    at_one, at_zero = (-normal_log_density(0, f, noise**2) for f in (w, 0))
    log_integrand = lam * kept * (at_one - at_zero) + normal_log_density(w, 0, s)
    return at_most(log_integrand.subs(w, 0), log_integrand)


def _ceiling_share(n, prior_variance, noise):
    options = {"smoothing": 0, "psi": "sub-gaussian", "psi_variance": 0.01, "noise": noise}
    report = riskbounds.bound("gaussian", n=n, prior_variance=prior_variance, **options)
    used = [bound.constants["lambda"] for bound in report.bounds if bound.applies]
    return max(used) * prior_variance / noise**2


@claim(source=PSI, n=Integer(1, 10**6), s=Real(0.1, 9), noise=Real(0.1, 9), cases=15)
def quadratic_psi_is_refused(n, s, noise):
    """Whatever is assumed of Ψ, no bound on the plain Gaussian loss uses λ·s_max·B_H ≥ 1."""
    return numeric(_ceiling_share, n, s, noise, error=1e-12) < 1


@claim(source=SOURCE, smoothing=Real(0, 0.9), chance=Real(0, 1), **PROBLEM)
def sharp_holds(**problem):
    """The excess risk of VI on the logistic loss, plain or smoothed, is at most `sharp`."""
    return holds(Line.fitted_excess, "sharp", "logistic", **problem)


def _at_floor(model, name):
    def value(n, dim, eta, floor, prior_mean):
        options = {"dim": dim, "eta": eta, "min_variance": floor, "prior_mean": prior_mean}
        return riskbounds.bound_curve(model, name, n=n, **options)

    return value


@claim(
    source=SOURCE,
    model=Choice("logistic", "gaussian", "square", "ctm"),
    n=Integer(1, 10**8),
    dim=Integer(1, 100),
    eta=Real(0.001, 10),
    floor=Real(1e-6, 1),
    prior_mean=Real(-2, 2),
)
def sharp_is_at_most_paper(model, **setting):
    """At equal b_V, `sharp` ≤ `paper`."""
    order = [setting[key] for key in ("n", "dim", "eta", "floor", "prior_mean")]
    sharp, paper = (numeric(_at_floor(model, name), *order) for name in ("sharp", "paper"))
    return at_most(sharp, paper)
