"""`central`: the exact factors, and what lets a grid enclose them."""

from riskbounds.verify import Rational, Real, Simplex, at_most, claim, equal, exp, implies, log

from .._definitions import derivative, normal_log_density, smoothed_chance
from .._one_dimension import PROBLEM, Line, holds

SOURCE = "Derivations, central"
POSITIVE, INSIDE, SHARE = Real(above=0), Real(above=0, below=1), Real(0, 1)


def _annealed(true, fitted, beta):
    pairs = (true, fitted), (1 - true, 1 - fitted)
    return (1 - sum(p * (q / p) ** beta for p, q in pairs)) / beta


def _shares(x, beta):
    scale = 1 - exp(-x)
    return x / scale - 1, (1 - exp(-beta * x)) / (beta * scale) - 1


@claim(source=SOURCE, s=SHARE, best=SHARE, beta=Real(0.01, 2))
def square_factor(s, best, beta):
    """For the square loss, c(β) = β/(2(1 − e⁻ᵏ)) with k = β(4 − β)/8."""
    zero, one = (exp(beta * ((y - best) ** 2 - (y - s) ** 2) / 2) for y in (0, 1))
    annealed = (1 - (1 - best) * zero - best * one) / beta
    factor = beta / (2 * (1 - exp(-beta * (4 - beta) / 8)))
    return at_most((s - best) ** 2 / 2, factor * annealed)


@claim(source=SOURCE, expected="proved", x=POSITIVE, y=POSITIVE, beta=INSIDE)
def ratio_from_two_excess_losses(x, y, beta):
    """For two labels, K/A depends only on the values x and −y that L takes."""
    true = (exp(y) - 1) / (exp(y) - exp(-x))
    kl = true * x - (1 - true) * y
    annealed = (1 - true * exp(-beta * x) - (1 - true) * exp(beta * y)) / beta
    plus, minus, weight = _shares(x, beta), _shares(-y, beta), true * (1 - exp(-x))
    return [
        equal(true * exp(-x) + (1 - true) * exp(y), 1),
        equal(kl, weight * (plus[0] - minus[0])),
        equal(annealed, weight * (plus[1] - minus[1])),
    ]


@claim(source=SOURCE, x=Real(0.01, 20), y=Real(0.01, 20), beta=Real(0.05, 0.95), cases=300)
def ratio_is_monotone(x, y, beta):
    """It rises with x, and falls with y."""

    def ratio(x, y):
        plus, minus = _shares(x, beta), _shares(-y, beta)
        return (plus[0] - minus[0]) / (plus[1] - minus[1])

    return [
        at_most(0, derivative(lambda t: ratio(t, y), x)),
        at_most(derivative(lambda t: ratio(x, t), y), 0),
    ]


@claim(
    source=SOURCE,
    expected="proved",
    true=Real(0.01, 0.99),
    share=Real(0.01, 0.99),
    beta=Real(0.05, 0.95),
)
def annealed_is_monotone(true, share, beta):
    """A grows as the two probabilities move apart."""
    fitted = share * true
    return [
        at_most(0, derivative(lambda p: _annealed(p, fitted, beta), true)),
        at_most(derivative(lambda p: _annealed(true, p, beta), fitted), 0),
    ]


@claim(source=SOURCE, expected="proved", a=Real(0), s=Real(0), v=POSITIVE, widest=POSITIVE)
def worst_gaussian(a, s, v, widest):
    """Over the density of the Gaussian at the box's edge, any other favours the inner side."""

    def log_ratio(f):
        return normal_log_density(f, a, v) - normal_log_density(f, 0, widest)

    return at_most(log_ratio(-s), log_ratio(s))


@claim(source=SOURCE, expected="proved", x=Real(-30, 30), beta=POSITIVE)
def waste_grows_with_size(x, beta):
    """L − (1 − exp(−βL))/β falls for L < 0, and rises for L > 0."""
    return at_most(0, x * derivative(lambda t: t - (1 - exp(-beta * t)) / beta, x))


@claim(
    source=SOURCE,
    expected="proved",
    law=Simplex(2, at_least=0.01),
    first=Real(0.01, 0.99),
    second=Real(0.01, 0.99),
    other=SHARE,
)
def best_mixture_is_central(law, first, second, other):
    """If no mixture of two topics beats the first topic, then E[p(y|h)/p(y|h*)] ≤ 1 for every h."""
    mixed = other * second + (1 - other) * first

    def risk(share):
        chance = share * second + (1 - share) * first
        return -law[0] * log(chance) - law[1] * log(1 - chance)

    moment = law[0] * mixed / first + law[1] * (1 - mixed) / (1 - first)
    return implies(derivative(risk, Rational(0)) >= 0, at_most(moment, 1))


@claim(source=SOURCE, smoothing=Real(0, 0.9), place=Real(-1, 1), cases=15, **PROBLEM)
def central_holds(place, **problem):
    """On data from the logistic model, the excess risk of VI is at most `central`."""
    chance = smoothed_chance(place * problem["mean_norm"], problem["smoothing"])
    return holds(Line.fitted_excess, "central", "logistic", chance=chance, **problem)
