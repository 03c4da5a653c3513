"""The oracle: the entropy lemma, the RELBO and its maximiser (P4, P5), and its gap (P6)."""

from riskbounds.verify import (
    Array,
    Dummy,
    Integral,
    Max,
    Min,
    Rational,
    Real,
    Simplex,
    Size,
    at_most,
    claim,
    cosh,
    equal,
    exp,
    log,
    normal_mean,
    oo,
    pi,
    sqrt,
    xlogy,
)

from .._definitions import normal_log_density, quadratic_mean

POSITIVE, LAW = Real(above=0), Simplex("size", above=0)
LEMMA = "Poster, entropy lemma"


@claim(source="Poster, naive oracle", size=Size(2, 3), s=LAW, q=LAW, p=LAW)
def naive_oracle_is_degenerate(size, s, q, p):
    """No s makes ⟨s, log(q/p)⟩ smaller than a point mass does."""
    ratios = [log(a / b) for a, b in zip(q, p, strict=True)]
    mean = sum(mass * ratio for mass, ratio in zip(s, ratios, strict=True))
    return at_most(Min(*ratios), mean)


@claim(source=LEMMA, mass=Simplex(3), widths=Array(3, Real(0.01, 10)))
def entropy_lemma(mass, widths):
    """H(s) ≥ −log ‖s‖_∞, here for densities that are constant on three intervals."""
    heights = [a / b for a, b in zip(mass, widths, strict=True)]
    entropy = -sum(xlogy(a, height) for a, height in zip(mass, heights, strict=True))
    return at_most(-log(Max(*heights)), entropy)


@claim(source=LEMMA, expected="proved", mean=Real(), variance=POSITIVE)
def entropy_converse_gaussian(mean, variance):
    """For a Gaussian, H + log ‖s‖_∞ = ½ whatever its scale, so each bounds the other."""
    peak = normal_log_density(mean, mean, variance)
    excess = normal_mean(lambda x: peak - normal_log_density(x, mean, variance), mean, variance)
    return equal(excess, Rational(1, 2))


@claim(source=LEMMA, expected="proved", scale=POSITIVE)
def entropy_converse_laplace(scale):
    """For a Laplace law it is 1."""
    x = Dummy(positive=True)
    log_density = -x / scale - log(2 * scale)
    excess = exp(-x / scale) / scale * (log_density.subs(x, 0) - log_density)
    return equal(Integral(excess, (x, 0, oo)), 1)


@claim(source=LEMMA, expected="proved")
def entropy_converse_cauchy():
    """For a Cauchy law it is log 4: the integral over |x| ≤ sinh 30 scales is within 10⁻⁹ of it."""
    u = Dummy(real=True)
    excess = Integral(2 * log(cosh(u)) / (pi * cosh(u)), (u, -30, 30))
    return [at_most(log(4) - Rational(1, 10**9), excess), at_most(excess, log(4))]


# Two-point laws, each given by its odds so that every logarithm has a positive argument.
def _law(odds):
    return [1 / (1 + odds), odds / (1 + odds)]


def _mean_log(s, q):
    return sum(a * log(b) for a, b in zip(_law(s), _law(q), strict=True))


def _relbo(s, q, p, lam):
    return _mean_log(s, p) - lam * _mean_log(s, s) - _mean_log(s, q)


ODDS = {"s": POSITIVE, "q": POSITIVE, "p": POSITIVE, "lam": POSITIVE}


@claim(source="Poster, entropy constraint", expected="proved", **ODDS, limit=Real())
def relbo_is_the_lagrangian(s, q, p, lam, limit):
    """⟨s, log(q/p)⟩ + λ(−H(s) − M) = −RELBO(s, λ) − λM."""
    linear = sum(a * log(b / c) for a, b, c in zip(_law(s), _law(q), _law(p), strict=True))
    return equal(linear + lam * (_mean_log(s, s) - limit), -_relbo(s, q, p, lam) - lam * limit)


@claim(source="Poster, equivalent KL", expected="refuted", **dict.fromkeys(ODDS, Real(0.1, 10)))
def p4_printed(s, q, p, lam):
    """The law proportional to √(p/q) maximises the RELBO."""
    return at_most(_relbo(s, q, p, lam), _relbo(sqrt(p / q), q, p, lam))


@claim(source="Erratum P4", expected="proved", **ODDS)
def p4_repaired(s, q, p, lam):
    """The RELBO falls short of its value at s* ∝ (p/q)^(1/λ) by λ·KL(s‖s*)."""
    best = (p / q) ** (1 / lam)
    kl = _mean_log(s, s) - _mean_log(s, best)
    return equal(_relbo(best, q, p, lam) - _relbo(s, q, p, lam), lam * kl)


def _gaussian_mean_log(mean, variance, other_variance):
    """E log N(x; 0, other_variance) under N(mean, variance)."""
    return quadratic_mean(lambda x: normal_log_density(x, 0, other_variance), mean, variance)


def _gaussian_relbo(mean, variance, q_variance):
    """For s = N(mean, variance), q = N(0, q_variance), p = N(0, 1) and λ = 1."""
    entropy = -_gaussian_mean_log(0, variance, variance)
    fit, overlap = (_gaussian_mean_log(mean, variance, other) for other in (1, q_variance))
    return fit + entropy - overlap


@claim(source="Remark P5", expected="refuted", mean=Real(), variance=POSITIVE)
def p5_printed(mean, variance):
    """The RELBO has a maximum for p = N(0, 1) and q = N(0, ½): say, it stays below 5000.

    The poster does not claim this; it leaves the bounds on the atoms implicit.
    """
    return at_most(_gaussian_relbo(mean, variance, Rational(1, 2)), 5000)


@claim(
    source="Remark P5", expected="proved", mean=Real(), variance=POSITIVE, v=Real(above=0, below=1)
)
def p5_grows_without_bound(mean, variance, v):
    """For any q = N(0, v) with v < 1, it grows as (1 − v)m²/(2v) with the atom's mean."""
    far, near = (_gaussian_relbo(each, variance, v) for each in (mean, 0))
    return equal(far - near, (1 - v) * mean**2 / (2 * v))


@claim(source="Remark P5", expected="proved", mean=Real(-3, 3), variance=Real(0.1, 2))
def p5_repaired(mean, variance):
    """With bounded parameters it has a maximiser, here the farthest and widest atom."""
    half = Rational(1, 2)
    return at_most(_gaussian_relbo(mean, variance, half), _gaussian_relbo(3, 2, half))


@claim(source="Remark P6", expected="refuted", v=Real(1.1, 10))
def p6_printed(v):
    """The gap at the RELBO's maximiser bounds the error, for q = N(0, v) and p = N(0, 1).

    The poster claims that only of an exact oracle.
    """

    def log_ratio_mean(variance):
        return _gaussian_mean_log(0, variance, v) - _gaussian_mean_log(0, variance, 1)

    # By P4 the maximiser at λ = 1 is proportional to p/q. As p is an atom, the error is the KL.
    return at_most(log_ratio_mean(v), log_ratio_mean(v) - log_ratio_mean(v / (v - 1)))
