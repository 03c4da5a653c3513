"""Lemmas of online learning, bandits and optimisation."""

from riskbounds.verify import Integer, Min, Real, Sum, Symbol, claim, exp, implies, log

CESA_BIANCHI = "Cesa-Bianchi and Lugosi, Prediction, Learning, and Games"
HAZAN = "Hazan, Introduction to Online Convex Optimization"
LATTIMORE = "Lattimore and Szepesvári, Bandit Algorithms"
ORABONA = "Orabona, A Modern Introduction to Online Learning"
SHALEV_SHWARTZ = "Shalev-Shwartz and Ben-David, Understanding Machine Learning"
POSITIVE = Real(above=0)
t = Symbol("t", integer=True, nonnegative=True)


@claim(source=HAZAN, horizon=Integer(1))
def harmonic_sum(horizon):
    """Σ 1/t ≤ 1 + log T."""
    return Sum(1 / t, (t, 1, horizon)) <= 1 + log(horizon)


@claim(
    source="Cesa-Bianchi, Mansour and Stoltz (2007), "
    "Improved second-order bounds for prediction with expert advice",
    z=Real(-0.5),
)
def prod_inequality(z):
    """log(1 + z) ≥ z − z²."""
    return log(1 + z) >= z - z**2


@claim(source=LATTIMORE, u=Real(0))
def elliptical_potential_step(u):
    """min(1, u) ≤ 2 log(1 + u)."""
    return Min(1, u) <= 2 * log(1 + u)


@claim(source=CESA_BIANCHI, p=Real(0, 1), y=Real(0, 1), eta=Real(above=0, at_most=0.5))
def square_loss_is_exp_concave(p, y, eta):
    """exp(−η(p − y)²) is concave on [0, 1] for η ≤ 1/2."""
    return exp(-eta * (p - y) ** 2).diff(p, 2) <= 0


@claim(source=SHALEV_SHWARTZ, a=Real(1), b=POSITIVE, x=POSITIVE)
def solving_for_a_sample_size(a, b, x):
    """x ≥ 4a log(2a) + 2b implies x ≥ a log x + b."""
    return implies(x >= 4 * a * log(2 * a) + 2 * b, x >= a * log(x) + b)


@claim(source=ORABONA, a=POSITIVE, b=POSITIVE, p=Real(above=1))
def young_inequality(a, b, p):
    """ab ≤ aᵖ/p + b^q/q for conjugate exponents."""
    q = p / (p - 1)
    return a * b <= a**p / p + b**q / q


@claim(
    source="Bubeck and Cesa-Bianchi, "
    "Regret Analysis of Stochastic and Nonstochastic Multi-armed Bandit Problems",
    horizon=Integer(2),
    alpha=Real(above=2),
)
def ucb_failures(horizon, alpha):
    """Σ t^(1 − α) from t = 2 on is at most 1/(α − 2)."""
    return Sum(t ** (1 - alpha), (t, 2, horizon)) <= 1 / (alpha - 2)
