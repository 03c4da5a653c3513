"""The definitions that the library's formulas are checked against. None of them uses a formula."""

from riskbounds import theory
from riskbounds.verify import Dummy, Matrix, as_term, det, exp, inverse, log, pi, sqrt, xlogy


def derivative(function, at, order=1):
    point = Dummy(real=True)
    return function(point).diff(point, order).subs(point, at)


def sigmoid(f):
    return 1 / (1 + exp(-f))


def normal_density(x, mean, variance):
    return exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * pi * variance)


def normal_log_density(x, mean, variance):
    return -((x - mean) ** 2 / variance + log(2 * pi) + log(variance)) / 2


def quadratic_mean(function, mean, variance):
    """The exact mean of a quadratic function of a variable with these two moments."""
    return function(mean) + derivative(function, mean, 2) * variance / 2


def tilted_log_moment(x, t, variance):
    """log E exp(tX) for a centred Gaussian: a tilt only shifts its density, at any point x."""
    shifted = normal_log_density(x, t * variance, variance)
    return t * x + normal_log_density(x, 0, variance) - shifted


def smoothed_loss(likelihood, alpha):
    return -log((1 - alpha) * likelihood + alpha)


def logistic_loss(f, alpha=0):
    """The smoothed logistic loss of the label +1."""
    return smoothed_loss(sigmoid(f), alpha)


def smoothed_chance(f, alpha):
    """The chance of the label +1 under the smoothed logistic model."""
    return ((1 - alpha) * sigmoid(f) + alpha) / (1 + alpha)


def gaussian_loss(f, alpha, noise):
    """The smoothed Gaussian loss of the target 0."""
    return smoothed_loss(normal_density(0, f, noise**2), alpha)


def square_loss(f):
    return (1 - sigmoid(f)) ** 2 / 2


def topic_shares(w):
    """h(w): K shares from K − 1 weights."""
    odds = [*(exp(entry) for entry in w), 1]
    return Matrix(odds) / sum(odds)


def collapsed_loss(w, beta):
    """Equation (31) at a point w, for a word that topic k gives probability beta[k]."""
    return -log(beta.dot(topic_shares(w)))


def ordinary_loss(w, beta):
    """Equation (30) at a point w."""
    return -beta.applyfunc(log).dot(topic_shares(w))


def discrete_kl(q, p):
    return sum(xlogy(a, a / b) for a, b in zip(q, p, strict=True))


def bernoulli_kl(q, p):
    return discrete_kl([q, 1 - q], [p, 1 - p])


def coin_log_moment(t, chance, size):
    """log E exp(t(E ℓ − ℓ)) for a loss that is 0 with this chance, and otherwise `size`."""
    return log(chance * exp(t * size) + 1 - chance) - t * size * chance


def gaussian_kl(m, V, mu, Sigma):
    """Equation (17), which `eq_17` checks against E_q log(q/p)."""
    precision = inverse(Sigma)
    quadratic = (precision * V).trace() + (mu - m).dot(precision * (mu - m))
    return (quadratic + log(det(Sigma)) - log(det(V)) - m.rows) / 2


def scalar_kl(m, v, mu, s):
    """The same for N(m, v) and N(μ, s) on the line."""
    return gaussian_kl(*(Matrix([each]) for each in (m, v, mu, s)))


def squared_norm(matrix):
    """Euclidean for a vector, Frobenius for a matrix."""
    return sum(entry**2 for entry in matrix)


def spectrum(variances):
    """A diagonal Σ as the library takes it. Q is invariant under rotation, so nothing is lost."""
    return [(variance, 1) for variance in variances]


def bound_formula(name, *, psi=None, **values):
    """The library's expression for a bound, at these values of its symbols."""
    return as_term(theory.expression(name, psi=psi), **values)
