"""Each general method proves a lemma that needs it."""

import pytest

from riskbounds.verify import (
    Array,
    Distribution,
    Integer,
    PositiveDefinite,
    Real,
    Sum,
    Symbol,
    Symmetric,
    at_most,
    binomial,
    ceiling,
    cosh,
    det,
    eigenvalues,
    equal,
    exp,
    expm,
    eye,
    log,
    normal_mean,
    pi,
    sqrt,
)
from riskbounds.verify.attempts import attempted
from riskbounds.verify.instance import Instance

K = Symbol("k", integer=True)
LINE, POSITIVE, DEFINITE = Real(), Real(above=0), PositiveDefinite(2, 0.5, 3)


def log_sum(a, b):
    parts = (x * log(x / y) for x, y in zip(a, b, strict=True))
    return sum(parts) >= sum(a) * log(sum(a) / sum(b))


def chebyshev(law):
    variance = law.mean(lambda x: (x - law.mean()) ** 2)
    return law.probability(lambda x: abs(x - law.mean()) >= 1) <= variance


LEMMAS = {
    "induction": (lambda n: Sum(1 / sqrt(K), (K, 1, n)) <= 2 * sqrt(n), Integer(1)),
    "a series": (lambda n: Sum(K**-2, (K, 1, n)) <= pi**2 / 6, Integer(1)),
    "ceilings": (lambda n: 2 ** ceiling(log(n) / log(2)) <= 2 * n, Integer(1)),
    "tangents of log": (log_sum, Array(3, POSITIVE)),
    "tangents of exp": (lambda law: exp(law.mean()) <= law.mean(exp), Distribution(3)),
    "a mean as a variable": (chebyshev, Distribution(3)),
    "a basis of vectors": (lambda x, y: x.dot(y) ** 2 <= x.dot(x) * y.dot(y), Array(4)),
    "sums of squares": (lambda a, b: (a * b).norm() <= a.norm() * b.norm(), Array((2, 2))),
    "logarithms": (lambda x: cosh(x) <= exp(x**2 / 2), LINE),
    "exponentials": (lambda: at_most(0, log(1 + exp(-100))), LINE),
    "a minimum": (lambda x, y: x * y <= x * log(x) - x + exp(y), POSITIVE),
    "eigenvalues": (lambda a: log(det(a)) <= a.trace() - 3, PositiveDefinite(3, 0.1, 9)),
    "congruence": (lambda a, b: det(a + b) >= det(a) + det(b), DEFINITE),
    "eigenvectors": (
        lambda a, b: eigenvalues(a + b)[-1] <= eigenvalues(a)[-1] + eigenvalues(b)[-1],
        Symmetric(3, -1, 1),
    ),
    "a matrix function": (lambda a: at_most(eye(2) + a, expm(a)), Symmetric(2, -1, 1)),
    "a Gaussian": (lambda t: equal(normal_mean(lambda z: exp(t * z)), exp(t**2 / 2)), LINE),
    "Stirling": (lambda n: binomial(2 * n, n) <= 4**n / sqrt(pi * n), Integer(1)),
}


@pytest.mark.parametrize("name", LEMMAS)
def test_it_is_proved(name):
    function, domain = LEMMAS[name]
    code = function.__code__
    variables = dict.fromkeys(code.co_varnames[: code.co_argcount], domain)
    attempts = attempted([Instance(function, variables, {})])
    assert (len(attempts.proofs), attempts.reason) == (1, "")
