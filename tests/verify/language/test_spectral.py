"""Functions of symmetric matrices, against mpmath's and against known theorems."""

import math

import mpmath
import pytest

from riskbounds import InputError
from riskbounds.core.balls import precision
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.ranges import span
from riskbounds.verify import (
    Matrix,
    PositiveDefinite,
    Real,
    Size,
    Symmetric,
    at_most,
    claim,
    eigenvalues,
    equal,
    expm,
    eye,
    log,
    logm,
    pi,
    powm,
    sqrt,
)

SEMIDEFINITE, DEFINITE = Symmetric("d", 0, 3), PositiveDefinite("d", 0.1, 3)


@pytest.mark.parametrize(
    "rows", [[[5, 1, 0], [1, 3, 2], [0, 2, 7]], [[2, 1, 1], [1, 2, 1], [1, 1, 2]]]
)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (expm, mpmath.expm),
        (logm, mpmath.logm),
        (lambda a: powm(a, pi), lambda a: mpmath.expm(mpmath.pi * mpmath.logm(a))),
        (lambda a: powm(a, -0.5), lambda a: mpmath.sqrtm(a) ** -1),
    ],
)
def test_an_entry_is_enclosed(rows, ours, theirs):
    with precision(), mpmath.workdps(40):
        truth, matrix = theirs(mpmath.matrix(rows) / 3), ours(Matrix(rows) / 3)
        for place in (0, 0), (2, 1), (0, 2):
            enclosure = Exact({})(meaning(matrix[place].node))
            low, high = (
                mpmath.mpf(tuple(map(int, e.man_exp()))) for e in (enclosure.low, enclosure.high)
            )
            assert low <= truth[place].real <= high < low + 1e-11


@pytest.mark.parametrize(
    ("function", "domain", "status"),
    [
        (lambda a, b: (a + b).exp().trace() <= (a.exp() * b.exp()).trace(), SEMIDEFINITE, "tested"),
        (
            lambda a, b: (a + b).exp().trace() >= (a.exp() * b.exp()).trace(),
            SEMIDEFINITE,
            "refuted",
        ),
        (lambda a, b: a.exp() <= (a + b).exp(), SEMIDEFINITE, "refuted"),
        (lambda a, b: a.log() <= log(a + b), DEFINITE, "tested"),
        (lambda a, b: a.det() <= a.trace() ** a.rows, DEFINITE, "tested"),
        (lambda a, b: at_most(a**0.5, (a + b) ** 0.5), SEMIDEFINITE, "tested"),
        (lambda a, b: at_most(a**1.2, (a + b) ** 1.2), SEMIDEFINITE, "refuted"),
        (lambda a, b: equal(sqrt(a) * sqrt(a), a), SEMIDEFINITE, "tested"),
        (lambda a, b: (a * b).norm(2) <= a.norm(2) * eigenvalues(b)[-1], SEMIDEFINITE, "tested"),
    ],
)
def test_theorems_stand_and_their_neighbours_fall(function, domain, status):
    made = claim(lambda d, a, b: function(a, b), d=Size(1, 3), a=domain, b=domain, prove=False)
    verdict = made.check()
    assert verdict.status == status
    assert status == "tested" or verdict.witness["d"] != "1"


def test_a_power_may_be_a_variable():
    def monotone(d, a, b, p):
        return at_most(a**p, (a + b) ** p)

    witness = (
        claim(monotone, d=Size(2, 2), a=DEFINITE, b=SEMIDEFINITE, p=Real(0.1, 1.3)).check().witness
    )
    assert float(witness["p"]) > 1


def test_the_logarithm_of_an_indefinite_matrix_settles_nothing():
    verdict = claim(lambda a: logm(a)[0, 1] <= 99, a=Symmetric(2, -1, 9)).check()
    assert verdict.status == "inconclusive"
    assert verdict.reason.startswith("log(a)[0, 1] has no value there")


@pytest.mark.parametrize("function", [expm, logm, eigenvalues, lambda a: powm(a, 0.5)])
def test_only_a_symmetric_matrix_is_taken(function):
    with pytest.raises(InputError, match="symmetric"):
        function([[0, 1], [2, 0]])


@pytest.mark.parametrize(
    ("function", "domain", "status"),
    [
        (lambda a: a.trace() ** 2 <= 2 * (a * a).trace(), Symmetric(2), "proved"),
        (lambda a: a.trace() <= 1e6, Symmetric(2, 0, math.inf), "refuted"),
        (lambda a: a[0, 1] <= 1e6, Symmetric(2, high=0), "refuted"),
        (lambda a: log(a.det()) <= a.trace() - 3, PositiveDefinite(3), "proved"),
        (lambda a: a.det() >= 1e-6, PositiveDefinite(2, 0, math.inf), "refuted"),
        (lambda a: a.inv().trace() > 0, Symmetric(2, 0), "inconclusive"),
    ],
)
def test_a_spectrum_may_be_unbounded(function, domain, status):
    assert claim(function, a=domain).check().status == status


A, B = [[2, 1, 0], [1, -1, 1], [0, 1, 1]], [[1, 0, 1], [0, 2, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b, unit, exp: exp(-a / 2),
        lambda a, b, unit, exp: exp(a * a - 3 * unit) - a,
        lambda a, b, unit, exp: (a * exp(a) + 9 * unit) ** -2,
        lambda a, b, unit, exp: exp(exp(a**-1) / 4).T,
        lambda a, b, unit, exp: exp(a) + b,
        lambda a, b, unit, exp: exp(a + b) * (a + b),
        lambda a, b, unit, exp: exp(a) * b * exp(a),
        lambda a, b, unit, exp: exp(2 * unit) * a,
        lambda a, b, unit, exp: exp(0 * (a * b)) + a**0,
    ],
)
def test_a_function_of_a_matrix_has_the_right_spectrum(formula):
    ours = formula(Matrix(A), Matrix(B), eye(3), expm)
    with precision(), mpmath.workdps(30):
        truth = formula(mpmath.matrix(A), mpmath.matrix(B), mpmath.eye(3), mpmath.expm)
        spectrum = list(mpmath.eigsy(truth, eigvals_only=True))
        expected = [*spectrum, sum(spectrum), math.prod(spectrum)]
        terms = [*eigenvalues(ours), ours.trace(), ours.det()]
        found = [float(span(Exact({})(meaning(term.node))).ball()) for term in terms]
    assert found == pytest.approx([*map(float, expected)], rel=1e-8)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: eigenvalues(expm(logm(a)))[-1] >= -5,
        lambda a: (0 * logm(a)).trace() >= 0,
        lambda a: at_most(0, expm(a.inv())),
    ],
)
def test_a_spectrum_has_no_value_where_its_matrix_has_none(function):
    assert claim(function, a=Symmetric(2, 0, 1), cases=30).check().status != "proved"


def test_a_changed_entry_ends_what_was_known_of_the_spectrum():
    changed = expm(Matrix([[0, 0], [0, 0]]))
    changed[0, 0] = 5
    assert claim(lambda: equal(changed.trace(), 6), id="trace").check().status == "proved"
