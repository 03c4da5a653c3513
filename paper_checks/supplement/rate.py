"""Section B: Theorem 6 and its 1/√n rate (E2)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import Integer, Real, at_most, claim, equal, exp, log, normal_mean, sqrt

from .._definitions import bound_formula, logistic_loss
from .._one_dimension import PROBLEM, Line, holds

POSITIVE = Real(above=0)
SIZES = {"M": POSITIVE, "B_m": POSITIVE, "B_V": POSITIVE}
SOURCE = "Section B, the 1/√n rate"


@claim(source="Lemma 5 (main paper)", w=Real(-5, 5), epsilon=Real(0.01, 4), alpha=Real(0.001, 0.5))
def lemma_5(w, epsilon, alpha):
    """r(N(ŵ, εI)) ≤ r(ŵ) + ½εM·B_H."""
    cost = normal_mean(lambda f: logistic_loss(f, alpha), w, epsilon) - logistic_loss(w, alpha)
    hessian = theory.logistic_curvature(TERMS, alpha)
    return at_most(cost, theory.point_cost(TERMS, epsilon, hessian))


@claim(source="Theorem 6 (main paper)", smoothing=Real(0.01, 0.9), chance=Real(0, 1), **PROBLEM)
def theorem_6(**problem):
    """The excess risk of VI on the smoothed logistic loss is at most `paper`."""
    return holds(Line.fitted_excess, "paper", "logistic", **problem)


def _kl_constant(nu, M, B_m, B_V):
    """B′_R, the part of Lemma 4's bound that is free of b_V."""
    return theory.kl_bound_paper(TERMS, B_m, 1, B_V, [(nu, M)])


@claim(source=SOURCE, expected="proved", nu=POSITIVE, **SIZES)
def kl_constant_and_slope(nu, M, B_m, B_V):
    """B′_R(ν) = ½((M·B_V + B_m²)/ν + M log ν − M), and its derivative is as printed."""
    spread, constant = M * B_V + B_m**2, _kl_constant(nu, M, B_m, B_V)
    return [
        equal(constant, (spread / nu + M * log(nu) - M) / 2),
        equal(constant.diff(nu), (-spread / nu**2 + M / nu) / 2),
    ]


@claim(source=SOURCE, expected="proved", nu=POSITIVE, **SIZES)
def best_prior_variance(nu, M, B_m, B_V):
    """B′_R is stationary at ν* = B_V + B_m²/M, where it is ½M log ν*."""
    best = theory.default_prior_variance(TERMS, M, B_m, B_V)
    constant = _kl_constant(nu, M, B_m, B_V)
    return [
        equal(constant.diff(nu).subs(nu, best), 0),
        equal(constant.subs(nu, best), M * log(B_V + B_m**2 / M) / 2),
    ]


def _delta(A, M, B_H, nu):
    return A * M * (1 + log(B_H) - log(A) + log(nu)) / 2


@claim(source=SOURCE, expected="proved", n=POSITIVE, B_H=POSITIVE, u=POSITIVE, **SIZES)
def delta_term(n, B_H, u, M, B_m, B_V):
    """At b_V = A/B_H, η = 1 and λ = √n, `paper` is Δ(B_H) + (b − a)²/(2√n)."""
    A, nu = 1 / sqrt(n) + 1 / n, theory.default_prior_variance(TERMS, M, B_m, B_V)
    chosen = {"eta": 1, "lambda_": sqrt(n), "b_V": A / B_H, "mu_norm": 0, "nu": nu}
    paper = bound_formula("paper", n=n, B_H=B_H, u=u, M=M, B_m=B_m, B_V=B_V, **chosen)
    return equal(paper, _delta(A, M, B_H, nu) + u**2 / (2 * sqrt(n)))


@claim(source=SOURCE, expected="proved", n=Integer(1))
def step_size_sandwich(n):
    """2/n ≤ 1/√n + 1/n ≤ 2/√n."""
    A = 1 / sqrt(n) + 1 / n
    return [at_most(2 / n, A), at_most(A, 2 / sqrt(n))]


@claim(source=SOURCE, expected="refuted", n=Integer(1, 10**4), B_H=Real(1e-6, 10), nu=Real(1, 5))
def e2_printed(n, B_H, nu):
    """Δ(B_H) ≤ (M/√n)(1 + log B_H + log n + log ν*), with no side condition."""
    rate = (1 + log(B_H) + log(n) + log(nu)) / sqrt(n)
    return at_most(_delta(1 / sqrt(n) + 1 / n, 1, B_H, nu), rate)


@claim(
    source="Erratum E2",
    expected="proved",
    n=Integer(1),
    slack=Real(at_least=0),
    u=POSITIVE,
    M=POSITIVE,
    nu=POSITIVE,
)
def e2_repaired(n, slack, u, M, nu):
    """The overall bound `paper-rate` holds if A ≤ B_H·ν*, and so if A ≤ B_H·B_V."""
    A = 1 / sqrt(n) + 1 / n
    B_H = A * exp(slack) / nu
    rate = bound_formula("paper-rate", n=n, B_H=B_H, u=u, M=M, nu=nu)
    return at_most(_delta(A, M, B_H, nu) + u**2 / (2 * sqrt(n)), rate)
