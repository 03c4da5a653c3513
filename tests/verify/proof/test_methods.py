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
    factorial,
    implies,
    integral,
    log,
    normal_mean,
    oo,
    pi,
    sin,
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


def cyclic(term, *values):
    return sum(term(*values[k:], *values[:k]) for k in range(len(values)))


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
    "a bounded integrand": (lambda a: integral(lambda t: exp(-a / t), 0, 1) <= 1, POSITIVE),
    "a singular end": (lambda: at_most(integral(lambda t: sin(t) / t, 0, 1), 0.9461), LINE),
    "a bounded factor": (
        lambda x: integral(lambda t: exp(-t) / t, x, oo) <= exp(-x) / x,
        POSITIVE,
    ),
    "Taylor's remainder": (
        lambda x, n: -log(1 - x) - Sum(x**K / K, (K, 1, n)) <= x ** (n + 1) / (1 - x),
        (Real(above=0, below=1), Integer(1)),
    ),
    "the ratio test": (
        lambda n: Sum(1 / factorial(K), (K, n, oo)) <= 2 / factorial(n),
        Integer(1),
    ),
    "alternating signs": (lambda n: abs(Sum((-1) ** K / K, (K, n, oo))) <= 1 / n, Integer(1)),
    "Taylor models": (
        lambda x: abs((x - x**3 / 6 + x**5 / 120) / sin(x) - 1) <= 1e-5,
        Real(0.01, 0.5),
    ),
    "the spectrum of f(A)": (lambda a: expm(a) <= eye(3) + a + a * a, Symmetric(3, -1, 1)),
    "a monotone trace": (
        lambda a, b: implies(a <= b, expm(a).trace() <= expm(b).trace()),
        Symmetric(2, -1, 1),
    ),
    "chords": (
        lambda law: log(law.mean(exp)) <= law.mean() + 0.125,
        Distribution(3, Real(0, 1)),
    ),
    "differences": (
        lambda a, b, c: cyclic(lambda a, b, c: a**3 * (a - b) * (a - c), a, b, c) >= 0,
        POSITIVE,
    ),
    "a constraint": (
        lambda a, b, c: implies(
            a**2 + b**2 + c**2 >= 3, cyclic(lambda a, b, c: a * b / c, a, b, c) >= 3
        ),
        POSITIVE,
    ),
    "means for roots": (
        lambda a, b, c: cyclic(lambda a, b, c: a / sqrt(a**2 + 8 * b * c), a, b, c) >= 1,
        POSITIVE,
    ),
}


@pytest.mark.parametrize("name", LEMMAS)
def test_it_is_proved(name):
    function, domain = LEMMAS[name]
    code = function.__code__
    domains = domain if isinstance(domain, tuple) else [domain] * code.co_argcount
    variables = dict(zip(code.co_varnames, domains, strict=False))
    attempts = attempted([Instance(function, variables, {})])
    assert (len(attempts.proofs), attempts.reason) == (1, "")
