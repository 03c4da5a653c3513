"""Functions of symmetric matrices, against mpmath's and against known theorems."""

import mpmath
import pytest
import sympy

from riskbounds import InputError
from riskbounds.core.balls import precision
from riskbounds.verify import (
    PositiveDefinite,
    Real,
    Size,
    Symmetric,
    at_most,
    claim,
    equal,
    expm,
    logm,
    powm,
)
from riskbounds.verify.evaluation.exact import Exact

SEMIDEFINITE, DEFINITE = Symmetric("d", 0, 3), PositiveDefinite("d", 0.1, 3)


@pytest.mark.parametrize(
    "rows", [[[5, 1, 0], [1, 3, 2], [0, 2, 7]], [[2, 1, 1], [1, 2, 1], [1, 1, 2]]]
)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (expm, mpmath.expm),
        (logm, mpmath.logm),
        (lambda a: powm(a, sympy.pi), lambda a: mpmath.expm(mpmath.pi * mpmath.logm(a))),
        (lambda a: powm(a, -0.5), lambda a: mpmath.sqrtm(a) ** -1),
    ],
)
def test_an_entry_is_enclosed(rows, ours, theirs):
    with precision(), mpmath.workdps(40):
        truth, matrix = theirs(mpmath.matrix(rows) / 3), ours(sympy.Matrix(rows) / 3)
        for place in (0, 0), (2, 1), (0, 2):
            enclosure = Exact({})(matrix[place])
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
        (lambda a, b: a.log() <= sympy.log(a + b), DEFINITE, "tested"),
        (lambda a, b: sympy.Determinant(a) <= sympy.Trace(a) ** a.rows, DEFINITE, "tested"),
        (lambda a, b: at_most(a**0.5, (a + b) ** 0.5), SEMIDEFINITE, "tested"),
        (lambda a, b: at_most(a**1.2, (a + b) ** 1.2), SEMIDEFINITE, "refuted"),
        (lambda a, b: equal(sympy.sqrt(a) * sympy.sqrt(a), a), SEMIDEFINITE, "tested"),
        (lambda a, b: (a * b).norm(2) <= a.norm(2) * max_of(b), SEMIDEFINITE, "tested"),
    ],
)
def test_theorems_stand_and_their_neighbours_fall(function, domain, status):
    made = claim(lambda d, a, b: function(a, b), d=Size(1, 3), a=domain, b=domain, prove=False)
    verdict = made.check()
    assert verdict.status == status
    assert status == "tested" or verdict.witness["d"] != "1"


def max_of(matrix):
    return sympy.Max(*matrix.eigenvals())


def test_a_power_may_be_a_variable():
    def monotone(d, a, b, p):
        return at_most(a**p, (a + b) ** p)

    witness = (
        claim(monotone, d=Size(2, 2), a=DEFINITE, b=SEMIDEFINITE, p=Real(0.1, 1.3)).check().witness
    )
    assert float(witness["p"]) > 1


def test_the_logarithm_of_an_indefinite_matrix_settles_nothing():
    verdict = claim(lambda a: logm(a)[0, 1] <= 99, a=Symmetric(2, -1, 9)).check()
    assert (verdict.status, verdict.reason) == (
        "inconclusive",
        "a side has no real, finite value there",
    )


def test_only_a_symmetric_matrix_is_taken():
    with pytest.raises(InputError, match="symmetric"):
        expm([[0, 1], [2, 0]])
