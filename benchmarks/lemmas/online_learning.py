"""Lemmas of online learning, bandits and optimisation."""

from riskbounds.verify import (
    Array,
    Distribution,
    Integer,
    Rational,
    Real,
    Size,
    Sum,
    Symbol,
    Vector,
    at_most,
    ceiling,
    claim,
    equal,
    exp,
    implies,
    log,
    oo,
    sqrt,
)

CESA_BIANCHI = "Cesa-Bianchi and Lugosi, Prediction, Learning, and Games"
HAZAN = "Hazan, Introduction to Online Convex Optimization"
LATTIMORE = "Lattimore and Szepesvári, Bandit Algorithms"
ORABONA = "Orabona, A Modern Introduction to Online Learning"
SHALEV_SHWARTZ = "Shalev-Shwartz and Ben-David, Understanding Machine Learning"
POSITIVE = Real(above=0)
t = Symbol("t", integer=True, nonnegative=True)


@claim(source=ORABONA, horizon=Integer(1))
def sum_of_inverse_roots(horizon):
    """Σ 1/√t ≤ 2√T − 1."""
    return Sum(1 / sqrt(t), (t, 1, horizon)) <= 2 * sqrt(horizon) - 1


@claim(
    source="Auer, Cesa-Bianchi and Gentile (2002), "
    "Adaptive and self-confident on-line learning algorithms",
    n=Size(1, 4),
    a=Array("n", POSITIVE),
)
def adagrad_sum(n, a):
    """Σ aₜ/√(a₁ + … + aₜ) ≤ 2√(Σ aₜ)."""
    return sum(a[i] / sqrt(sum(a[: i + 1])) for i in range(n)) <= 2 * sqrt(sum(a))


@claim(source=ORABONA, n=Size(1, 3), a=Array("n", Real(0)))
def logarithmic_sum(n, a):
    """Σ aₜ/(1 + a₁ + … + aₜ) ≤ log(1 + Σ aₜ)."""
    return sum(a[i] / (1 + sum(a[: i + 1])) for i in range(n)) <= log(1 + sum(a))


@claim(source=LATTIMORE, x=Real(at_most=1))
def exp3_parabola(x):
    """eˣ ≤ 1 + x + x² for x ≤ 1."""
    return exp(x) <= 1 + x + x**2


@claim(source=CESA_BIANCHI, law=Distribution(2, Real(0, 1)), s=Real())
def small_loss_moment(law, s):
    """For X in [0, 1], log E exp(sX) ≤ (eˢ − 1) E X."""
    return log(law.mean(lambda x: exp(s * x))) <= (exp(s) - 1) * law.mean()


@claim(source="Shalev-Shwartz, Online Learning and Online Convex Optimization", epochs=Integer(0))
def doubling_trick(epochs):
    """Restarting at each power of two costs a factor √2/(√2 − 1)."""
    return Sum(sqrt(2**t), (t, 0, epochs)) <= sqrt(2) / (sqrt(2) - 1) * sqrt(2**epochs)


@claim(
    source="Zinkevich (2003), "
    "Online convex programming and generalized infinitesimal gradient ascent",
    dim=Size(1, 3),
    x=Array("dim", Real()),
    u=Array("dim", Real()),
    g=Array("dim", Real()),
    eta=POSITIVE,
)
def gradient_step(dim, x, u, g, eta):
    """One step's linear regret is a fall in squared distance, plus η‖g‖²/2."""
    before, after = x - u, x - eta * g - u
    fall = before.dot(before) - after.dot(after)
    return equal(g.dot(x - u), fall / (2 * eta) + eta * g.dot(g) / 2)


@claim(
    source="Freund and Schapire (1997), A decision-theoretic generalization of on-line learning",
    beta=Real(above=0, at_most=1),
    x=Real(0, 1),
)
def hedge_chord(beta, x):
    """βˣ ≤ 1 − (1 − β)x."""
    return beta**x <= 1 - (1 - beta) * x


@claim(source="Jaggi (2013), Revisiting Frank-Wolfe", k=Integer(0), gap=Real(0), c=POSITIVE)
def frank_wolfe_induction(k, gap, c):
    """A step of size 2/(k + 2) carries the rate 4C/(k + 2) forward."""
    step = 2 / (k + 2)
    return implies(gap <= 4 * c / (k + 2), (1 - step) * gap + step**2 * c <= 4 * c / (k + 3))


@claim(
    source="Sutton and Barto, Reinforcement Learning: An Introduction",
    gamma=Real(above=0, below=1),
    start=Integer(0),
)
def discounted_tail(gamma, start):
    """Discounted rewards from step H on add up to γᴴ/(1 − γ)."""
    return equal(Sum(gamma**t, (t, start, oo)), gamma**start / (1 - gamma))


@claim(source=SHALEV_SHWARTZ, epsilon=Real(above=0, below=1), delta=Real(above=0, below=1))
def realisable_sample_size(epsilon, delta):
    """A hypothesis of error ε survives ⌈log(1/δ)/ε⌉ examples with probability at most δ."""
    return (1 - epsilon) ** ceiling(log(1 / delta) / epsilon) <= delta


@claim(source="Schapire and Freund, Boosting: Foundations and Algorithms", error=Real(0, 1))
def adaboost_round(error):
    """A round with edge γ shrinks the exponential loss by exp(−2γ²)."""
    return 2 * sqrt(error * (1 - error)) <= exp(-2 * (Rational(1, 2) - error) ** 2)


@claim(source="Neu (2015), Explore no more", z=Real(0))
def implicit_exploration(z):
    """z/(1 + z/2) ≤ log(1 + z)."""
    return z / (1 + z / 2) <= log(1 + z)


@claim(source=HAZAN, x=Array(2, Real()), u=Vector(2))
def projection_onto_a_ball(x, u):
    """Projecting onto the unit ball brings a point no farther from any point of the ball."""
    projected = x / sqrt(x.dot(x))
    return implies(x.dot(x) >= 1, at_most((projected - u).dot(projected - u), (x - u).dot(x - u)))
