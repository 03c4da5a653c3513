"""What confirms a witness must hold the true value, which mpmath gives separately."""

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Abs, Integral, Max, Rational, erfc, exp, log, sqrt

from riskbounds.core.balls import precision
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.verify import at_most, det, eigenvalues, inverse, monte_carlo, normal_mean
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.evaluation.exact import Exact
from riskbounds.verify.evaluation.opaque import interval
from riskbounds.verify.evaluation.rounded import Rounded

x = sympy.Symbol("x", real=True)


def ends(expression, seed=0):
    with precision():
        enclosure = interval(Exact({}, seed)(computable(expression)))
        return [mpmath.mpf(tuple(map(int, e.man_exp()))) for e in (enclosure.low, enclosure.high)]


def assert_encloses(expression, truth, width):
    low, high = ends(expression)
    assert low <= truth <= high
    assert high - low < width


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(40):
        yield


@pytest.mark.parametrize(
    "function",
    [
        log(1 + exp(-x)),
        log(Rational(1, 100) + 1 / (1 + exp(x))),
        exp(3 * x),
        x**6,
        Abs(x),
        Max(x, 0) * erfc(x),
        exp(x**2 / 6) * log(1 + exp(x**2 / 6)),
    ],
    ids=str,
)
def test_gaussian_expectations(function):
    plain = sympy.lambdify(x, function, "mpmath")
    truth = mpmath.quad(
        lambda t: plain(t) * mpmath.npdf(t, 0.5, 2 ** mpmath.mpf(0.5)), [-60, -8, 0, 8, 60]
    )
    assert_encloses(
        normal_mean(lambda t: function.subs(x, t), 0.5, 2), truth, 1e-12 * (1 + abs(truth))
    )


@pytest.mark.parametrize("function", [1 / x, log(100 + x), x * exp(x**2 / 2)], ids=str)
def test_an_expectation_that_does_not_exist_is_not_enclosed(function):
    with pytest.raises(UndefinedError):
        ends(normal_mean(lambda t: function.subs(x, t)))


def test_mass_far_in_a_tail_is_not_lost():
    assert_encloses(normal_mean(lambda t: exp(20 * t - 200)), 1, 1e-9)


def test_finite_integrals():
    [relation] = at_most(Integral(sqrt(1 + x**3), (x, 1, 3)), 0).conclusions
    assert_encloses(relation.left, mpmath.quad(lambda t: mpmath.sqrt(1 + t**3), [1, 3]), 1e-12)


@pytest.mark.parametrize(
    "rows", [[[2, 1, 0], [1, -3, 5], [0, 5, 7]], [[2, 1, 1], [1, 2, 1], [1, 1, 2]]]
)
def test_matrix_functions(rows):
    matrix = sympy.Matrix(rows) / 3
    truths = mpmath.eigsy(mpmath.matrix(rows) / 3, eigvals_only=True)
    for value, truth in zip(eigenvalues(matrix), truths, strict=True):
        assert_encloses(value, truth, 1e-12)
    matrix[0, 2] = x
    assert sympy.expand(det(matrix) - matrix.det()) == 0
    assert sympy.simplify(inverse(matrix) * matrix) == sympy.eye(3)


@pytest.mark.parametrize("seed", range(3))
def test_monte_carlo_allows_for_an_event_too_rare_to_be_drawn(seed):
    chance = monte_carlo(lambda rng, count: rng.random(count) < 1e-7, within=(0, 1))
    low, high = ends(chance, seed)
    assert low <= 1e-7 <= high < 1e-3


def test_the_float_error_estimate_covers_cancellation():
    points = np.geomspace(1e-12, 1, 50)
    [values], [errors] = Rounded([(exp(x) - 1 - x) / x**2], [x])(points[None])
    truths = [float((mpmath.expm1(t) - t) / mpmath.mpf(t) ** 2) for t in points]
    assert (abs(values - truths) <= errors).all()
    assert errors[-1] < 1e-12
