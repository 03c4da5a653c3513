"""The constants of the topic model's two Gibbs losses."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Abs,
    Array,
    Matrix,
    Piecewise,
    Rational,
    Real,
    Size,
    Vector,
    acosh,
    at_most,
    claim,
    equal,
    log,
    sqrt,
)

from .._definitions import collapsed_loss, derivative, ordinary_loss, topic_shares

SOURCE, SHARE = "Derivations, topic model", Real(0, 1)
WORD = {
    "dim": Size(1, 3),
    "w": Array("dim", Real(-8, 8)),
    "heights": Array(4, SHARE),
    "gamma": Real(0.001, 0.9),
}


def _word(dim, heights, gamma):
    """Each topic's probability of the word, in [γ, 1]."""
    return heights[: dim + 1, :].applyfunc(lambda height: gamma + (1 - gamma) * height)


def _trace(loss, w):
    return sum(loss.diff(entry, 2) for entry in w)


@claim(source=SOURCE, **WORD, v=Vector("dim"))
def topic_hessian_bounds(dim, w, heights, gamma, v):
    """The collapsed loss has B_H = D(γ) for two topics, and 2D(γ) for more."""
    bend = derivative(lambda t: collapsed_loss(w + t * v, _word(dim, heights, gamma)), 0, 2)
    return at_most(bend, theory.topic_hessian(TERMS, dim + 1, gamma))


def _peak(gamma):
    """The log odds of the likelier topic at which the curvature is D(γ)."""
    C = (1 + gamma) / (2 * sqrt(gamma))
    return acosh((C + sqrt(C**2 + 8)) / 2) + log(gamma) / 2


@claim(source=SOURCE, expected="proved", gamma=Real(0.001, 0.9))
def topic_hessian_attained(gamma):
    """Two topics attain it, and three come within 10⁻⁶ as the last one's share vanishes."""
    peak, far = _peak(gamma), 20
    two = derivative(lambda t: collapsed_loss([t], Matrix([1, gamma])), peak, 2)
    word, step = Matrix([1, gamma, gamma]), 1 / sqrt(2)
    three = derivative(
        lambda t: collapsed_loss([far + peak + t * step, far - t * step], word), 0, 2
    )
    return [
        equal(two, theory.topic_hessian(TERMS, 2, gamma)),
        at_most(Abs(three - theory.topic_hessian(TERMS, 3, gamma)), Rational(1, 10**6)),
    ]


@claim(source=SOURCE, expected="proved", a=SHARE, b=SHARE, x=SHARE, v=SHARE)
def topic_three_point_form(a, b, x, v):
    """For a point v of mass a or b beside a Bernoulli(x), F = (b−a)[x(1−x) + (a+b−1)(v−x)²]."""

    def variance(mass):
        return mass * v**2 + (1 - mass) * x - (mass * v + (1 - mass) * x) ** 2

    return equal(variance(a) - variance(b), (b - a) * (x * (1 - x) + (a + b - 1) * (v - x) ** 2))


@claim(source=SOURCE, **WORD)
def topic_trace_bounds(dim, w, heights, gamma):
    """The collapsed loss's Hessian has trace at most T."""
    trace = _trace(collapsed_loss(w, _word(dim, heights, gamma)), w)
    return at_most(trace, theory.topic_trace(TERMS, dim + 1, gamma))


@claim(source=SOURCE, expected="proved", topics=Size(2, 4), gamma=Real(0.001, 0.9))
def topic_trace_formula(topics, gamma):
    """T is the lesser of M·B_H and Σh(1 − h), which is largest at equal shares."""
    spread = sum(h * (1 - h) for h in topic_shares([0] * (topics - 1)))
    axes = (topics - 1) * theory.topic_hessian(TERMS, topics, gamma)
    lesser = Piecewise((spread, spread <= axes), (axes, True))
    return equal(theory.topic_trace(TERMS, topics, gamma), lesser)


@claim(source=SOURCE, **WORD, v=Vector("dim"))
def ordinary_topic_constant_bounds(dim, w, heights, gamma, v):
    """Under 2A, √3u/18 for two topics and u/2 for more bound both the Hessian and its trace."""
    word = _word(dim, heights, gamma)
    bound = theory.topic_hessian_2a(TERMS, dim + 1, gamma)
    bend = derivative(lambda t: ordinary_loss(w + t * v, word), 0, 2)
    return [at_most(bend, bound), at_most(_trace(ordinary_loss(w, word), w), bound)]


@claim(source=SOURCE, expected="proved", gamma=Real(above=0, below=1))
def ordinary_topic_constant_attained(gamma):
    """For two topics it is attained."""
    bend = derivative(lambda t: ordinary_loss([t], Matrix([1, gamma])), log(2 + sqrt(3)), 2)
    return equal(bend, theory.topic_hessian_2a(TERMS, 2, gamma))


@claim(source=SOURCE, expected="proved", topics=Size(3, 4), gamma=Real(above=0, below=1), w=Real())
def ordinary_topic_constant_is_half_the_range(topics, gamma, w):
    """For more it is half the loss's range, which two opposite words' losses add up to."""
    weights, word = [w] * (topics - 1), Matrix([1] * (topics - 1) + [gamma])
    opposite = word.applyfunc(lambda chance: gamma / chance)
    spread = ordinary_loss(weights, word) + ordinary_loss(weights, opposite)
    return equal(spread / 2, theory.topic_hessian_2a(TERMS, topics, gamma))
