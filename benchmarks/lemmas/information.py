"""Lemmas of information theory. Logarithms are natural."""

from riskbounds.verify import (
    Abs,
    Array,
    Integer,
    Rational,
    Real,
    Simplex,
    Size,
    at_most,
    binomial,
    claim,
    exp,
    implies,
    log,
    sqrt,
    xlogy,
)

COVER = "Cover and Thomas, Elements of Information Theory"
POLYANSKIY = "Polyanskiy and Wu, Information Theory: From Coding to Learning"
TSYBAKOV = "Tsybakov, Introduction to Nonparametric Estimation"
CHANCE = Real(above=0, below=1)


def divergence(p, q):
    return sum(a * log(a / b) for a, b in zip(p, q, strict=True))


def kl(p, q):
    return divergence([p, 1 - p], [q, 1 - q])


def entropy(p):
    return -sum(xlogy(a, a) for a in p)


@claim(source=COVER, k=Size(2, 4), p=Simplex("k", above=0), q=Simplex("k", above=0))
def gibbs_inequality(k, p, q):
    """Relative entropy is not negative."""
    return divergence(p, q) >= 0


@claim(source=COVER, n=Size(2, 3), a=Array("n", Real(above=0)), b=Array("n", Real(above=0)))
def log_sum(n, a, b):
    """Σ aᵢ log(aᵢ/bᵢ) ≥ (Σ aᵢ) log(Σ aᵢ / Σ bᵢ)."""
    return divergence(a, b) >= sum(a) * log(sum(a) / sum(b))


@claim(source=TSYBAKOV, k=Size(2, 3), p=Simplex("k", above=0), q=Simplex("k", above=0))
def pinsker(k, p, q):
    """KL(p, q) ≥ ‖p − q‖₁²/2."""
    return divergence(p, q) >= sum(Abs(gap) for gap in p - q) ** 2 / 2


@claim(source=TSYBAKOV, p=CHANCE, q=CHANCE)
def bretagnolle_huber(p, q):
    """The two errors of a test add up to at least exp(−KL)/2."""
    return p + (1 - q) >= exp(-kl(p, q)) / 2


@claim(source=TSYBAKOV, k=Size(2, 3), p=Simplex("k", above=0), q=Simplex("k", above=0))
def hellinger_below_kl(k, p, q):
    """The squared Hellinger distance is at most KL."""
    return sum((sqrt(a) - sqrt(b)) ** 2 for a, b in zip(p, q, strict=True)) <= divergence(p, q)


@claim(source=COVER, k=Size(2, 4), p=Simplex("k"))
def uniform_has_most_entropy(k, p):
    """H(p) ≤ log k."""
    return at_most(entropy(p), log(k))


@claim(
    source="Topsøe (2001), "
    "Bounds for entropy and divergence for distributions over a two-element set",
    p=CHANCE,
)
def binary_entropy_above_parabola(p):
    """h(p) ≥ 4p(1 − p) log 2."""
    return -p * log(p) - (1 - p) * log(1 - p) >= 4 * p * (1 - p) * log(2)


@claim(source=POLYANSKIY, m=Real(), s=Real(above=0), t=Real(above=0))
def gaussian_kl_is_not_negative(m, s, t):
    """KL(N(m, s²), N(0, t²)) ≥ 0, from its closed form."""
    return log(t / s) + (s**2 + m**2) / (2 * t**2) - Rational(1, 2) >= 0


@claim(source=POLYANSKIY, p=CHANCE, q=CHANCE, flip=CHANCE)
def data_processing(p, q, flip):
    """A binary symmetric channel does not increase relative entropy."""
    return kl(p * (1 - flip) + (1 - p) * flip, q * (1 - flip) + (1 - q) * flip) <= kl(p, q)


@claim(source=COVER, joint=Simplex(4, above=0))
def entropy_is_subadditive(joint):
    """H(X, Y) ≤ H(X) + H(Y), for two bits."""
    a, b, c, d = joint
    return at_most(entropy(joint), entropy([a + b, c + d]) + entropy([a + c, b + d]))


@claim(source=COVER, n=Integer(2), k=Integer(1))
def size_of_a_type_class(n, k):
    """C(n, k) ≤ exp(n h(k/n))."""
    p = k / n
    return implies(k <= n - 1, log(binomial(n, k)) <= -n * (p * log(p) + (1 - p) * log(1 - p)))


@claim(source=TSYBAKOV, p=CHANCE, q=CHANCE)
def kl_below_chi_squared(p, q):
    """kl(p, q) ≤ (p − q)²/(q(1 − q))."""
    return kl(p, q) <= (p - q) ** 2 / (q * (1 - q))


@claim(source="Slivkins, Introduction to Multi-Armed Bandits", gap=Real(above=0, below=0.5))
def nearly_fair_coins(gap):
    """A coin of bias ε/2 is within 2ε² of a fair one, and the fair one within ε² of it."""
    fair, biased = Rational(1, 2), (1 + gap) / 2
    return [kl(biased, fair) <= 2 * gap**2, kl(fair, biased) <= gap**2]


@claim(source="Lin (1991), Divergence measures based on the Shannon entropy", p=CHANCE, q=CHANCE)
def jensen_shannon_is_bounded(p, q):
    """The Jensen–Shannon divergence is at most log 2."""
    middle = (p + q) / 2
    return (kl(p, middle) + kl(q, middle)) / 2 <= log(2)
