"""`fast`: the factor c(β), the central condition, and the bound itself."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import Array, Real, at_most, claim, equal, exp, normal_mean

from .._definitions import (
    collapsed_loss,
    gaussian_loss,
    logistic_loss,
    ordinary_loss,
    sigmoid,
    smoothed_chance,
    topic_shares,
)
from .._one_dimension import PROBLEM, Line, holds

SOURCE, CENTRAL = "Derivations, fast", "Derivations, central condition"
BETA, SHARE = Real(above=0, below=1), Real(0, 1)


def _sides(x, beta):
    return x - 1 + exp(-x), (1 - exp(-beta * x)) / beta - 1 + exp(-x)


@claim(source=SOURCE, expected="proved", beta=BETA, u=Real(above=0))
def fast_factor_attained(beta, u):
    """It is an equality at x = u."""
    left, right = _sides(u, beta)
    return equal(left, theory.fast_rate_factor(TERMS, beta, u) * right)


@claim(source=CENTRAL, expected="proved", f=Real(), best=Real(), alpha=BETA)
def central_logistic(f, best, alpha):
    """E exp(ℓ(w*) − ℓ(w)) = 1 for the smoothed logistic loss, under its own law."""
    moment = sum(
        smoothed_chance(y * best, alpha)
        * exp(logistic_loss(y * best, alpha) - logistic_loss(y * f, alpha))
        for y in (-1, 1)
    )
    return equal(moment, 1)


@claim(source=CENTRAL, f=Real(-4, 4), alpha=Real(0.001, 0.9), noise=Real(0.3, 3))
def central_gaussian(f, alpha, noise):
    """It is at most 1 for the smoothed Gaussian loss, when y is not smoothed."""

    def ratio(y):
        return exp(gaussian_loss(y, alpha, noise) - gaussian_loss(y - f, alpha, noise))

    return at_most(normal_mean(ratio, 0, noise**2), 1)


@claim(source=CENTRAL, expected="proved", s=SHARE, best=SHARE)
def central_square(s, best):
    """For the square loss it is at most exp(−3d²/8), where d = σ(wᵀx) − σ(w*ᵀx)."""
    zero, one = (exp(((y - best) ** 2 - (y - s) ** 2) / 2) for y in (0, 1))
    return at_most((1 - best) * zero + best * one, exp(-3 * (s - best) ** 2 / 8))


TOPICS = {
    "w": Array(1, Real(-5, 5)),
    "best": Array(1, Real(-5, 5)),
    "beta": Array(2, Real(0.01, 0.99)),
}


def _topic_moment(loss, w, best, beta):
    words = (beta, beta.applyfunc(lambda entry: 1 - entry))
    shares = topic_shares(best)
    return sum(word.dot(shares) * exp(loss(best, word) - loss(w, word)) for word in words)


@claim(source=CENTRAL, expected="proved", **TOPICS)
def central_topic_model(w, best, beta):
    """It is 1 for the collapsed topic loss."""
    return equal(_topic_moment(collapsed_loss, w, best, beta), 1)


@claim(source=CENTRAL, expected="refuted", **TOPICS)
def central_fails_for_2a(w, best, beta):
    """It is at most 1 for the loss of 2A. As that is false, `fast` is not offered there."""
    return at_most(_topic_moment(ordinary_loss, w, best, beta), 1)


@claim(source=SOURCE, smoothing=Real(0.01, 0.9), place=Real(-1, 1), **PROBLEM)
def fast_holds(place, **problem):
    """On data from the smoothed logistic model, the excess risk of VI is at most `fast`."""
    chance = smoothed_chance(place * problem["mean_norm"], problem["smoothing"])
    return holds(Line.fitted_excess, "fast", "logistic", chance=chance, **problem)


@claim(source=SOURCE, place=Real(-1, 1), **PROBLEM)
def fast_holds_for_square_loss(place, **problem):
    """So it is for the square loss."""
    chance = sigmoid(place * problem["mean_norm"])
    return holds(Line.fitted_excess, "fast", "square", smoothing=0, chance=chance, **problem)
