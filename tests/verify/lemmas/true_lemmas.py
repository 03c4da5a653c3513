"""True lemmas, most of them tight. Each expects the strongest status that the engine reaches."""

import numpy as np

from riskbounds import theory
from riskbounds.theory import SYMBOLS
from riskbounds.verify import (
    Abs,
    Choice,
    Distribution,
    Integer,
    Max,
    Min,
    PositiveDefinite,
    Rational,
    Real,
    Simplex,
    Size,
    Symmetric,
    Vector,
    at_most,
    atan,
    claim,
    cosh,
    det,
    eigenvalues,
    equal,
    erfc,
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
    tanh,
    xlogy,
)

POSITIVE = Real(above=0)
CHANCE = Real(above=0, below=1)


@claim(expected="proved", x=Real())
def exp_is_above_its_tangent(x):
    return exp(x) >= 1 + x


@claim(expected="proved", t=POSITIVE, s=POSITIVE)
def library_variance_cost(t, s):
    return at_most(0, theory.variance_cost(SYMBOLS, t / s))


@claim(expected="proved", x=Real(0))
def exp_is_above_its_cubic(x):
    return exp(x) >= 1 + x + x**2 / 2 + x**3 / 6


@claim(expected="proved", x=Real(above=-1))
def log_lies_between(x):
    return [x / (1 + x) <= log(1 + x), log(1 + x) <= x]


@claim(expected="proved", x=POSITIVE)
def entropy_term(x):
    return x * log(x) >= x - 1


@claim(expected="proved", f=Real())
def logistic_curvature(f):
    return log(1 + exp(-f)).diff(f, 2) <= 0.25


@claim(expected="proved", f=Real())
def softplus_growth(f):
    return log(1 + exp(-f)) <= log(2) + Abs(f)


@claim(expected="proved", f=Real())
def square_loss_curvature_is_tight_at_an_irrational_point(f):
    return at_most(((1 + exp(f)) ** -2 / 2).diff(f, 2), theory.square_curvature(SYMBOLS))


@claim(expected="proved", x=Real())
def cosh_is_sub_gaussian(x):
    return log(cosh(x)) <= x**2 / 2


@claim(expected="proved", t=Real())
def gaussian_slope(t):
    return t * exp(-(t**2) / 2) <= exp(-Rational(1, 2))


@claim(expected="proved", x=Real(0))
def gaussian_tail(x):
    return erfc(x) <= exp(-(x**2))


@claim(expected="proved", x=Real(0, pi / 2))
def jordan(x):
    return sin(x) >= 2 * x / pi


@claim(expected="proved", x=POSITIVE)
def strictly_below_the_diagonal(x):
    return [tanh(x) < x, atan(x) < x]


@claim(expected="proved", p=CHANCE, q=CHANCE)
def pinsker(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 2 * (p - q) ** 2


@claim(expected="proved", p=Real(0, 1), t=Real())
def hoeffding_for_a_coin(p, t):
    return log(1 - p + p * exp(t)) - p * t <= t**2 / 8


@claim(expected="proved", a=POSITIVE, b=POSITIVE, rate=POSITIVE)
def best_rate(a, b, rate):
    return a / rate + b * rate >= 2 * sqrt(a * b)


@claim(expected="proved", x=POSITIVE, y=POSITIVE)
def log_is_monotone(x, y):
    return implies(x <= y, log(x) <= log(y))


@claim(expected="proved", x=Real(), y=Real())
def triangle(x, y):
    return Abs(x + y) <= Abs(x) + Abs(y)


@claim(expected="proved", x=Real(0), y=Real(0))
def root_is_subadditive(x, y):
    return sqrt(x + y) <= sqrt(x) + sqrt(y)


@claim(expected="proved", x=Real(0, 1))
def binary_entropy(x):
    return -xlogy(x, x) - xlogy(1 - x, 1 - x) <= log(2)


@claim(expected="proved", n=Integer(1))
def rates_are_ordered(n):
    return 1 / n + 1 / sqrt(n) <= 2 / sqrt(n)


@claim(expected="proved", x=Real(-3, 3), y=Real(-3, 3))
def needs_bisection(x, y):
    return sin(x * y) + x * sin(y) / 3 <= 1.9


@claim(expected="proved", f=Real(), y=Choice(1, -1))
def logistic_slope(f, y):
    return equal(log(1 + exp(-y * f)).diff(f), -y / (1 + exp(y * f)))


@claim(expected="proved", x=Real(), y=Real())
def max_and_min(x, y):
    return equal(Max(x, y) + Min(x, y), x + y)


@claim(expected="proved", dim=Size(1, 3), v=PositiveDefinite("dim", 0.5, 2))
def log_det_slope(dim, v):
    return equal(log(det(v)).diff(v[0, 0]), inverse(v)[0, 0])


@claim(expected="proved", law=Distribution(3, Real(-1, 1)))
def variance_of_a_mean(law):
    spread = law.repeated(2).mean(lambda pair: (sum(pair) / 2 - law.mean()) ** 2)
    return equal(spread, law.mean(lambda x: (x - law.mean()) ** 2) / 2)


@claim(expected="proved")
def gibbs_loss_at_unit_variance():
    return less_than(Abs(normal_mean(lambda f: log(1 + exp(-f))) - 0.80606), 1e-5)


@claim(expected="proved", x=Real(0, 1))
def decimals_mean_what_they_say(x):
    return equal(0.1 * x + x / 3, x / 10 + (1 / 3) * x)


@claim(expected="inconclusive", x=Real(1, 2))
def a_rounded_constant_does_not_refute(x):
    return [at_most(x * log(2), x * float(log(2))), at_most(x * float(log(2)), x * log(2))]


@claim(expected="inconclusive", x=Real(1, 2))
def python_arithmetic_does_not_refute(x):
    return at_most((0.1 + 0.2) * x - 0.3 * x, 0)


@claim(expected="tested", x=Real(above=0, at_most=1e-6), prove=False)
def cancellation_does_not_refute(x):
    return (exp(x) - 1 - x) / x**2 >= 0.5


@claim(dim=Size(1, 3), x=Vector("dim", 2), y=Vector("dim", 3), prove=False)
def cauchy_schwarz(dim, x, y):
    return at_most(x.dot(y), sqrt(x.dot(x) * y.dot(y)))


@claim(dim=Size(1, 3), a=PositiveDefinite("dim", 0.1, 2), gap=Symmetric("dim", 0, 1), prove=False)
def inverse_is_operator_monotone(dim, a, gap):
    return at_most(inverse(a + gap), inverse(a))


@claim(expected="proved", m=Vector(3), v=PositiveDefinite(3, 0.1, 2))
def rayleigh(m, v):
    return at_most(m.dot(v * m), eigenvalues(v)[-1] * m.dot(m))


@claim(p=Simplex(3), q=Simplex(3, above=0), prove=False)
def gibbs(p, q):
    return at_most(0, sum(xlogy(a, a / b) for a, b in zip(p, q, strict=True)))


@claim(law=Distribution(2, Real(0, 1)), n=Size(1, 2), rate=Real(0, 4), prove=False)
def hoeffding(law, n, rate):
    moment = law.repeated(n).mean(lambda sample: exp(rate * (sum(sample) / n - law.mean())))
    return log(moment) <= rate**2 / (8 * n)


@claim(law=Distribution(2, Real(0, 2)), prove=False)
def markov(law):
    return at_most(law.probability(lambda x: x >= 1), law.mean())


@claim(expected="proved", m=Real(-3, 3), v=Real(0, 4), cases=200)
def normal_moment(m, v):
    return equal(normal_mean(exp, m, v), exp(m + v / 2))


@claim(expected="tested", m=Real(-1, 1))
def simulated_chance(m):
    chance = monte_carlo(lambda rng, k, m: m + rng.normal(size=k) > 0, m, within=(0, 1))
    return equal(chance, erfc(-m / sqrt(2)) / 2)


@claim(expected="tested", x=Real(0, 1))
def rounding_an_argument_does_not_refute(x):
    return equal(numeric(np.abs, x, error=0), x)
