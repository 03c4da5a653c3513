"""The library's bounds are the formulas that docs/derivations/ arrives at."""

from riskbounds.verify import Max, Real, claim, equal, exp, sqrt

from .._definitions import bound_formula, scalar_kl

POSITIVE = Real(above=0)
SHARED = dict.fromkeys(("n", "eta", "M", "nu", "B_m", "mu_norm", "epsilon", "T"), POSITIVE)
BOUNDED = SHARED | dict.fromkeys(("b_V", "B_V", "u"), POSITIVE)


def _kl(cost, M, nu, B_m, mu_norm, **_):
    """From the mean that is farthest from the prior's, and a variance's cost on each of M axes."""
    return scalar_kl(B_m, nu, -mu_norm, nu) + M * cost


def _comparator(n, eta, epsilon, T, **rest):
    return epsilon * T / 2 + _kl(scalar_kl(0, epsilon, 0, rest["nu"]), **rest) / (eta * n)


def _largest_kl(b_V, B_V, **rest):
    return _kl(Max(*(2 * scalar_kl(0, v, 0, rest["nu"]) for v in (b_V, B_V))) / 2, **rest)


@claim(source="Derivations, sharp", expected="proved", lam=POSITIVE, **BOUNDED)
def sharp_formula(lam, **given):
    """`sharp` = G + (1/λ − 1/(ηn))₊·K_max + Ψ/λ, here with Hoeffding's Ψ."""
    n, eta, u = given["n"], given["eta"], given["u"]
    complexity = Max(1 / lam - 1 / (eta * n), 0) * _largest_kl(**given)
    derived = _comparator(**given) + complexity + lam * u**2 / (8 * n)
    return equal(bound_formula("sharp", psi="hoeffding", lambda_=lam, **given), derived)


@claim(source="Derivations, fast", expected="proved", beta=Real(above=0, below=1), **BOUNDED)
def fast_formula(beta, **given):
    """`fast` = c(β)·[G + (1/β − 1/η)₊·K_max/n]."""
    n, eta, u = given["n"], given["eta"], given["u"]
    factor = (u - 1 + exp(-u)) / ((1 - exp(-beta * u)) / beta - 1 + exp(-u))
    complexity = Max(1 / (beta * n) - 1 / (eta * n), 0) * _largest_kl(**given)
    derived = factor * (_comparator(**given) + complexity)
    return equal(bound_formula("fast", beta=beta, **given), derived)


@claim(source="Derivations, stability", expected="proved", rho=POSITIVE, **SHARED)
def stability_formula(rho, **given):
    """`stability` = G + ρ²·s_max·η."""
    derived = _comparator(**given) + rho**2 * given["nu"] * given["eta"]
    return equal(bound_formula("stability", rho=rho, **given), derived)


@claim(source="Derivations, uniform", expected="proved", C=POSITIVE, **SHARED)
def uniform_formula(C, **given):
    """`uniform` = G + C/√n."""
    derived = _comparator(**given) + C / sqrt(given["n"])
    return equal(bound_formula("uniform", C=C, **given), derived)
