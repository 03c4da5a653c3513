"""Boosting as Frank–Wolfe: convexity, the rate (P2), the corrective step (P3) and the gap."""

from riskbounds.inference import boosting
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Integer,
    Max,
    Min,
    Rational,
    Real,
    Simplex,
    Size,
    at_most,
    claim,
    equal,
    exp,
    implies,
    log,
    loggamma,
)

from .._definitions import bernoulli_kl, derivative, discrete_kl

LAW, SHARE, CHANCE = Simplex("size", above=0), Real(0, 1), Real(0.01, 0.99)
ACCURACY = Real(above=0, at_most=1)


@claim(
    source="Poster, properties", expected="proved", size=Size(2, 3), q=LAW, s=LAW, p=LAW, step=SHARE
)
def convex_objective(size, q, s, p, step):
    """KL(q‖p) is convex in q."""
    chord = (1 - step) * discrete_kl(q, p) + step * discrete_kl(s, p)
    return at_most(discrete_kl((1 - step) * q + step * s, p), chord)


@claim(source="Poster, properties", expected="proved", a=SHARE, b=SHARE, step=SHARE)
def convex_constraint_set(a, b, step):
    """A step between two mixtures of atoms leaves a mixture: its weights stay in [0, 1]."""
    weight = (1 - step) * a + step * b
    return [at_most(0, weight), at_most(weight, 1)]


def _kl(q, p):
    """Between Bernoulli laws, in a form that SymPy can differentiate."""
    return q * (log(q) - log(p)) + (1 - q) * (log(1 - q) - log(1 - p))


def _gain(q, s, p):
    """⟨q − s, log(q/p)⟩ for Bernoulli laws."""
    return (q - s) * (log(q) - log(p) - log(1 - q) + log(1 - p))


@claim(source="Poster, linear minimisation oracle", expected="proved", q=CHANCE, s=CHANCE, p=CHANCE)
def objective_gradient(q, s, p):
    """⟨∇D(q), s − q⟩ = ⟨log(q/p), s − q⟩."""
    return equal(derivative(lambda t: _kl(q + t * (s - q), p), 0), -_gain(q, s, p))


@claim(source="Poster, curvature", expected="proved", q=CHANCE, y=CHANCE, p=CHANCE)
def curvature_is_a_divergence(q, y, p):
    """D(y) exceeds its linearisation at q by KL(y‖q), which is why that defines the curvature."""
    return equal(_kl(y, p) - _kl(q, p) + _gain(q, y, p), _kl(y, q))


# The atoms are the Bernoulli laws from LOW to HIGH. The run starts at LOW, and HIGH is the optimum.
LOW, HIGH, TARGET = Rational(2, 5), Rational(3, 5), Rational(9, 10)


def _rate_holds(t, accuracy, remaining):
    """The oracle's atom lies a share δ of the way to HIGH, so it finds that share of the gap."""
    chi_squared = (HIGH - LOW) ** 2 / (LOW * (1 - LOW))
    start, now = (
        _kl(HIGH - share * (HIGH - LOW), TARGET) - _kl(HIGH, TARGET) for share in (1, remaining)
    )
    curvature = boosting.curvature_bound(TERMS, chi_squared)
    return at_most(now, boosting.frank_wolfe_rate(TERMS, t, curvature, start, accuracy))


@claim(source="Poster, rate and variant 0", expected="refuted", t=Integer(0, 10**5))
def p2_printed(t):
    """ε_t ≤ 2(C/δ + ε₀)/(δt + 2) with the step γ = 2/(t + 2), here at δ = ¼."""
    accuracy = Rational(1, 4)
    return _rate_holds(t, accuracy, _product(t, 2 * accuracy, 2))


@claim(source="Erratum P2", t=Integer(0, 10**5), accuracy=Real(0.05, 0.95))
def p2_repaired(t, accuracy):
    """The rate holds on the same problem with the step γ = 2/(δt + 2)."""
    return _rate_holds(t, accuracy, _product(t, 2, 2 / accuracy))


def _product(t, a, b):
    """Π (1 − a/(k + b)) over k < t: the share of the way that t steps, of δγ_k each, leave."""
    # Left to itself, SymPy would rewrite these as gamma functions, which overflow.
    top, bottom = (loggamma(t + x) - loggamma(x) for x in (b - a, b))
    return exp(top - bottom)


@claim(
    source="Erratum P2",
    expected="proved",
    t=Integer(0),
    accuracy=ACCURACY,
    curvature=Real(at_least=0),
    start=Real(at_least=0),
)
def p2_induction_step(t, accuracy, curvature, start):
    """On any problem, ε ↦ (1 − δγ)ε + γ²C/2 takes the rate at t to no more than that at t + 1."""
    step = boosting.frank_wolfe_step(TERMS, t, accuracy)
    now, then = (
        boosting.frank_wolfe_rate(TERMS, each, curvature, start, accuracy) for each in (t, t + 1)
    )
    return at_most((1 - accuracy * step) * now + step**2 * curvature / 2, then)


@claim(
    source="Erratum P2",
    expected="proved",
    t=Integer(0),
    accuracy=ACCURACY,
    curvature=Real(above=0),
    start=Real(0),
)
def p2_step_is_best(t, accuracy, curvature, start):
    """The rate is 2(C/δ + ε₀)/(δt + 2), and for ε₀ = 0 that step minimises the next error."""
    rate = boosting.frank_wolfe_rate(TERMS, t, curvature, start, accuracy)
    step, error = boosting.frank_wolfe_step(TERMS, t, accuracy), rate.subs(start, 0)
    slope = derivative(lambda size: (1 - accuracy * size) * error + size**2 * curvature / 2, step)
    return [
        equal(rate * accuracy * (accuracy * t + 2), 2 * (curvature + accuracy * start)),
        equal(slope, 0),
    ]


PAIR = {"a": Real(0.1, 0.4), "b": Real(0.6, 0.9), "p": CHANCE}


@claim(source="Poster, variant 2", expected="refuted", **PAIR, step=SHARE)
def p3_printed(a, b, p, step):
    """The best member of the set S of atoms is as good as a Frank–Wolfe step between them."""
    best = Min(bernoulli_kl(a, p), bernoulli_kl(b, p))
    return at_most(best, bernoulli_kl((1 - step) * a + step * b, p))


@claim(source="Erratum P3", expected="proved", **PAIR, step=SHARE)
def p3_repaired(a, b, p, step):
    """The best member of conv(S) is, so variant 2 keeps the rate."""
    return at_most(bernoulli_kl(Max(a, Min(b, p)), p), bernoulli_kl((1 - step) * a + step * b, p))


def _gap_and_error(a, b, p, share):
    q = (1 - share) * a + share * b
    gap = Max(_gain(q, a, p), _gain(q, b, p))
    return q, gap, _kl(q, p) - _kl(Max(a, Min(b, p)), p)


@claim(source="Poster, duality gap", **PAIR, share=SHARE)
def duality_gap(a, b, p, share):
    """max_s ⟨q − s, log(q/p)⟩ ≥ KL(q‖p) − KL(q*‖p)."""
    _, gap, error = _gap_and_error(a, b, p, share)
    return at_most(error, gap)


@claim(source="Remark P6", **PAIR, share=SHARE, s=CHANCE, accuracy=ACCURACY)
def p6_repaired(a, b, p, share, s, accuracy):
    """The gap that a δ-approximate oracle finds, divided by δ, bounds the error."""
    q, gap, error = _gap_and_error(a, b, p, share)
    found = _gain(q, s, p)
    return implies(at_most(accuracy * gap, found), at_most(error, found / accuracy))
