"""`local`: the two tail inequalities, and the steps that keep a fit near the best point."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Distribution,
    Matrix,
    Min,
    Piecewise,
    Real,
    Size,
    at_most,
    binomial,
    claim,
    equal,
    exp,
    log,
    normal_mean,
    sqrt,
)

from .._definitions import bernoulli_kl, logistic_loss, sigmoid

SOURCE = "Derivations, local"
POSITIVE, INSIDE = Real(above=0), Real(above=0, below=1)


def _curvature(f):
    return sigmoid(f) * sigmoid(-f)


@claim(source=SOURCE, expected="proved", shortfall=INSIDE, count=Real(0.1, 200), dim=Real(1, 20))
def eigenvalue_tail_formula(shortfall, count, dim):
    """π(ε) is Chernoff's bound M·exp(θ(1 − ε)n/L + (e⁻ᶿ − 1)n/L), at its best θ = −log(1 − ε)."""
    theta = -log(1 - shortfall)
    chernoff = dim * exp(count * (theta * (1 - shortfall) + exp(-theta) - 1))
    return equal(Min(1, chernoff), theory.eigenvalue_tail(TERMS, shortfall, count, dim))


@claim(source=SOURCE, expected="proved", n=Size(8, 8), k=Size(0, 3), p=Real(0.4, 0.99), cases=200)
def eigenvalue_tail_bounds(n, k, p):
    """For one dimension it bounds a binomial tail: P(at most k of n) with (1 − ε)np just over k."""
    tail = sum(binomial(n, j) * p**j * (1 - p) ** (n - j) for j in range(k + 1))
    return at_most(tail, theory.eigenvalue_tail(TERMS, 1 - (k + 0.001) / (n * p), n * p, 1))


@claim(
    source=SOURCE, expected="proved", **dict.fromkeys(("x", "n", "d", "gamma", "kappa"), POSITIVE)
)
def norm_quantile_formula(x, n, d, gamma, kappa):
    """z√n is Bousquet's E S + √(2x(nσ² + 2κ·E S)) + κx/3, with E S = √(nd) and σ² = γ."""
    mean = sqrt(n * d)
    bousquet = mean + sqrt(2 * x * (n * gamma + 2 * kappa * mean)) + kappa * x / 3
    return equal(bousquet, sqrt(n) * theory.norm_quantile(TERMS, x, n, d, gamma, kappa))


@claim(source=SOURCE, n=Size(12, 12), p=Real(0.001, 0.5), x=Real(0.1, 9), cases=200)
def norm_quantile_bounds(n, p, x):
    """A centred binomial count passes z(x)·√n with probability at most e⁻ˣ."""
    level = sqrt(n) * theory.norm_quantile(TERMS, x, n, p * (1 - p), p * (1 - p), 1 - p)
    chance = sum(
        Piecewise((binomial(n, j) * p**j * (1 - p) ** (n - j), Abs(j - n * p) > level), (0, True))
        for j in range(n + 1)
    )
    return at_most(chance, exp(-x))


@claim(source=SOURCE, expected="proved", n=Size(1, 3), law=Distribution(2, Real(-1, 1)))
def fourth_moment(n, law):
    """For centred numbers, E Z⁴ = 3(1 − 1/n)d² + E ξ⁴/n, which is at most d² + 2γd + κ²d/n."""
    centre = law.mean()
    second, fourth = (law.mean(lambda x, k=power: (x - centre) ** k) for power in (2, 4))
    moment = law.repeated(n).mean(lambda sample: (sum(sample) - n * centre) ** 4)
    return equal(moment, 3 * n * (n - 1) * second**2 + n * fourth)


@claim(source=SOURCE, expected="proved", true=INSIDE, fitted=INSIDE)
def squared_slope_by_pinsker(true, fitted):
    """Averaged over the label, g_a² ≤ ¼ + KL(p*‖p̄)/2."""
    mean_square = true * (1 - fitted) ** 2 + (1 - true) * fitted**2
    return at_most(4 * mean_square, 1 + 2 * bernoulli_kl(true, fitted))


@claim(source=SOURCE, a=Real(-8, 8), v=Real(0.01, 4), cases=60)
def blur_keeps_curvature(a, v):
    """exp(−v/4) ≤ E ℓ″(a + √v·ξ)/ℓ″(a) ≤ exp(v/2)."""
    ratio = normal_mean(_curvature, a, v) / _curvature(a)
    return [at_most(exp(-v / 4), ratio), at_most(ratio, exp(v / 2))]


@claim(source=SOURCE, a=Real(-6, 6), v=Real(0.01, 4), cases=60)
def blur_moves_loss_and_slope(a, v):
    """Blurring moves the loss, and its slope, by at most ℓ″(a)·(exp(v/2) − 1)."""
    allowed = _curvature(a) * (exp(v / 2) - 1)
    moved = Matrix([normal_mean(part, a, v) - part(a) for part in (logistic_loss, sigmoid)])
    return [at_most(Abs(each), allowed) for each in moved]


@claim(source=SOURCE, expected="proved", a=Real(-8, 8), t=Real(0.01, 8))
def taylor_with_self_concordance(a, t):
    """ℓ is within ℓ″(a)(eᵗ − 1 − t) of its tangent, and ℓ′ rises by at least ℓ″(a)(1 − e⁻ᵗ)."""
    remainder = logistic_loss(a + t) - logistic_loss(a) + t * sigmoid(-a)
    return [
        at_most(remainder, _curvature(a) * (exp(t) - 1 - t)),
        at_most(_curvature(a) * (1 - exp(-t)), sigmoid(a + t) - sigmoid(a)),
    ]
