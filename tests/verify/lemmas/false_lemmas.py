"""Planted false lemmas, each wrong in its own way. No witness is supplied."""

import numpy as np

from riskbounds import theory
from riskbounds.theory import SYMBOLS
from riskbounds.verify import (
    Abs,
    Array,
    Choice,
    Distribution,
    Integer,
    Integral,
    Max,
    PositiveDefinite,
    Rational,
    Real,
    Simplex,
    Size,
    Symbol,
    Symmetric,
    Vector,
    at_most,
    claim,
    cosh,
    det,
    equal,
    exp,
    implies,
    inverse,
    less_than,
    log,
    monte_carlo,
    normal_mean,
    numeric,
    pi,
    sin,
    sqrt,
    xlogy,
)


@claim(f=Real())
def curvature_one_percent_low(f):
    return log(1 + exp(-f)).diff(f, 2) <= 0.99 / 4


@claim(f=Real())
def library_constant_one_percent_low(f):
    loss = -log(0.99 / (1 + exp(-f)) + 0.01)
    return at_most(loss.diff(f, 2), 0.99 * theory.logistic_curvature(SYMBOLS, 0.01))


@claim(p=Real(above=0, below=1), q=Real(above=0, below=1))
def pinsker_one_percent_high(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 2.02 * (p - q) ** 2


@claim(x=Real(0, 1))
def fails_only_at_an_end(x):
    return x**2 < 1


@claim(x=Real(0, pi))
def fails_only_at_an_irrational_end(x):
    return less_than(x, pi)


@claim(x=Real())
def fails_only_at_one_inner_point(x):
    return less_than(0, (3 * x - 1) ** 2)


@claim(m=Vector(2, radius=5))
def fails_only_on_a_sphere(m):
    return m.dot(m) < 25


@claim(p=Simplex(3))
def fails_only_at_a_vertex(p):
    return p.dot(p) < 1


@claim(dim=Size(1, 4), x=Vector("dim"))
def fails_only_from_dimension_three(dim, x):
    return sum(map(Abs, x)) <= sqrt(2)


@claim(dim=Size(1, 3), a=PositiveDefinite("dim", 0.1, 2), gap=Symmetric("dim", 0, 1))
def squaring_is_operator_monotone(dim, a, gap):
    return at_most(a * a, (a + gap) * (a + gap))


@claim(dim=Size(1, 3), a=Symmetric("dim", -1, 1), b=Symmetric("dim", -1, 1))
def fails_only_without_commuting(dim, a, b):
    return equal((a * b * a * b).trace(), (a * a * b * b).trace())


@claim(a=PositiveDefinite(2, 0.5, 2), b=PositiveDefinite(2, 0.5, 2))
def log_det_is_convex(a, b):
    return at_most(2 * log(det((a + b) / 2)), log(det(a)) + log(det(b)))


@claim(v=PositiveDefinite(3, 0.5, 2))
def inverse_trace_one_percent_low(v):
    return at_most(inverse(v).trace(), 5.94)


@claim(x=Array(6, Real(-1, 1)))
def fails_in_a_tiny_ball_of_six_dimensions(x):
    return sum((entry - Rational(k, 10)) ** 2 for k, entry in enumerate(x, 1)) >= 1e-3


@claim(x=Real(0, 1))
def fails_in_a_spike_that_no_slope_points_to(x):
    return 2 * exp(-(10**16) * (x - Rational(3141, 10007)) ** 2) + x / 2 <= 1


@claim(x=Real(1))
def fails_only_far_out(x):
    return log(x) <= 20


@claim(x=Real(above=0, at_most=1))
def fails_only_next_to_zero(x):
    return -log(x) <= 20


@claim(x=Real(1, 2))
def fails_by_less_than_a_float_can_see(x):
    return at_most(exp(x) + Rational(1, 10**30), exp(x))


@claim(n=Integer(2, 1000))
def fails_at_one_integer(n):
    return at_most(n**2, 2**n)


@claim(x=Real(above=0), y=Real(above=0))
def assumption_too_weak(x, y):
    return implies(x + y <= 2.01, x * y <= 1)


@claim(f=Real(), y=Choice(1, -1))
def derivative_lacks_the_label(f, y):
    return equal(log(1 + exp(-y * f)).diff(f), -1 / (1 + exp(y * f)))


@claim(x=Real())
def root_of_a_square(x):
    return equal(sqrt(x**2), x)


@claim(x=Real())
def cosh_bound_one_percent_low(x):
    return cosh(x) <= exp(0.495 * x**2)


@claim(mu=Vector(2), m=Vector(2))
def squared_triangle_inequality(mu, m):
    return (mu - m).dot(mu - m) <= mu.dot(mu) + m.dot(m)


@claim(p=Simplex(2, above=0), q=Simplex(2, above=0))
def divergence_is_symmetric(p, q):
    return equal(
        *(
            sum(map(xlogy, a, a.multiply_elementwise(b.applyfunc(lambda x: 1 / x))))
            for a, b in ((p, q), (q, p))
        )
    )


@claim(law=Distribution(2, Real(0, 1)), n=Size(1, 2), rate=Real(0, 4))
def hoeffding_one_percent_low(law, n, rate):
    moment = law.repeated(n).mean(lambda sample: exp(rate * (sum(sample) / n - law.mean())))
    return log(moment) <= 0.99 * rate**2 / (8 * n)


@claim(law=Distribution(2, Real(0, 2)))
def markov_one_percent_low(law):
    return at_most(law.probability(lambda x: x >= 1), 0.99 * law.mean())


@claim(a=Real(0.1, 9), b=Real(0.1, 9), cases=200)
def gibbs_loss_is_convex_in_the_variance(a, b):
    def risk(variance):
        return normal_mean(lambda f: log(1 + exp(-f)), 0, variance)

    return at_most(risk((a + b) / 2), (risk(a) + risk(b)) / 2)


@claim(b=Real(0, 3), cases=200)
def sine_integral_too_small(b):
    t = Symbol("t")
    return at_most(Integral(sin(t**2), (t, 0, b)), 0.89)


@claim(m=Real(-1, 1))
def simulated_chance_too_small(m):
    chance = monte_carlo(lambda rng, k, m: m + rng.normal(size=k) > 0, m, within=(0, 1))
    return at_most(chance, Max(m, 0) / 4 + 0.5)


@claim(x=Vector(2))
def float_function_too_large(x):
    return at_most(numeric(lambda x: np.logaddexp(*x), x, error=1e-12), Max(*x) + 0.6)


@claim
def pi_is_a_fraction():
    return equal(pi, Rational(355, 113))
