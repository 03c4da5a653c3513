"""Random claims with integrals, sums, limits and branches, against mpmath on their written form.

Each term is built twice from one recipe: in our language for the claim, and as a plain function of
mpmath numbers that shares no code with the evaluators.
"""

import random
from fractions import Fraction
from types import SimpleNamespace

import mpmath
import pytest

from riskbounds import verify
from riskbounds.verify import Integer, Real, at_most, claim

SIZES = 1, 2, 3, 5, 12, 40
GRID = [(mpmath.mpf(a), n) for a, n in zip((0.5, 2, 1, 0.75, 1.5, 1.9), SIZES, strict=True)]


def _bound(kind):
    def build(function, low, high):
        x = verify.Dummy()
        return kind(function(x), (x, low, high))

    return build


def _limit(function):
    x = verify.Dummy()
    return verify.Limit(function(x), x, 0)


def _mpmath_integral(function, low, high, *, kinks):
    inner = sorted(x for x in kinks if min(low, high) < x < max(low, high))
    return mpmath.quad(function, [low, *inner[:: 1 if low < high else -1], high])


def _mpmath_sum(function, low, high):
    if high == mpmath.inf:
        return mpmath.nsum(function, [low, high])
    return mpmath.fsum(function(mpmath.mpf(k)) for k in range(low, high + 1))


def _mpmath_limit(function):
    with mpmath.workdps(200):
        return function(mpmath.mpf(10) ** -60)


WRITTEN = SimpleNamespace(
    **{name: getattr(verify, name) for name in ("exp", "log", "sqrt", "floor", "sin")},
    oo=verify.oo,
    branch=lambda condition, a, b: verify.Piecewise((a, condition), (b, True)),
    integral=lambda *arguments, kinks: _bound(verify.Integral)(*arguments),
    sum=_bound(verify.Sum),
    limit=_limit,
)
MPMATH = SimpleNamespace(
    **{name: getattr(mpmath, name) for name in ("exp", "log", "sqrt", "floor", "sin")},
    oo=mpmath.inf,
    branch=lambda condition, a, b: a if condition else b,
    integral=_mpmath_integral,
    sum=_mpmath_sum,
    limit=_mpmath_limit,
)

BOUNDED = [
    lambda m, x, a, c: m.sin(c * x) + a,
    lambda m, x, a, c: m.branch(x < a, c, -a),
    lambda m, x, a, c: abs(x - a) / (c + x),
    lambda m, x, a, c: m.sqrt(x) * m.log(a + c),
    lambda m, x, a, c: m.branch((x > 1) ^ (x > a), x, c),
    lambda m, x, a, c: x**c - a,
]
DECAYING = [
    lambda m, x, a, c: 1 / (x**2 + a * x + c),
    lambda m, x, a, c: x**c * m.exp(-a * x),
    lambda m, x, a, c: m.exp(-((x - c) ** 2) / a),
    lambda m, x, a, c: (x - a) / (x + c) ** 3,
]
VANISHING = [
    lambda m, x, a, c: x ** (a + 1) / (c * x + x ** (a + 1)),
    lambda m, x, a, c: (m.exp(a * x) - 1 - a * x) / (c * x**2),
    lambda m, x, a, c: (1 + a * x) ** (c / x),
    lambda m, x, a, c: m.sin(a * x) / m.log(1 + c * x),
    lambda m, x, a, c: m.branch(x < a, x * m.log(x), c) + a,
]
OPERATORS = [
    (BOUNDED, lambda m, f, a, n, c: m.integral(f, 0, c + 1, kinks=[1, a])),
    (BOUNDED, lambda m, f, a, n, c: m.integral(f, c, a, kinks=[1])),
    (DECAYING, lambda m, f, a, n, c: m.integral(f, a - a / c, m.oo, kinks=[c, 10])),
    (BOUNDED + DECAYING, lambda m, f, a, n, c: m.sum(f, c + 1, n) / n**c),
    (DECAYING, lambda m, f, a, n, c: m.sum(f, c, m.oo)),
    (VANISHING, lambda m, f, a, n, c: m.limit(f)),
    (BOUNDED, lambda m, f, a, n, c: m.branch((a > 1) | (n > c), f(a), m.floor(n * a / c) / n)),
]


def random_term(rng):
    bodies, operator = rng.choice(OPERATORS)
    body, c, d = rng.choice(bodies), rng.randint(1, 3), rng.randint(1, 3)
    return lambda m, a, n: operator(m, lambda x: body(m, x, a, d), a, n, c)


@pytest.mark.parametrize("seed", range(40))
def test_no_verdict_contradicts_mpmath(seed):
    rng = random.Random(seed)
    terms = [(rng.choice([-1, 1]), random_term(rng)) for _ in range(rng.randint(1, 2))]

    def value(m, a, n):
        return sum(sign * term(m, a, n) for sign, term in terms)

    # Half the bounds lie just under the largest value that mpmath sees, and half above it.
    largest = max(value(MPMATH, a, n) for a, n in GRID)
    false = seed % 2 == 0
    bound = Fraction(f"{float(largest + (1 + abs(largest)) * (-1e-3 if false else 0.5)):.6g}")
    made = claim(
        lambda a, n: at_most(value(WRITTEN, a, n), bound),
        a=Real(0.5, 2),
        n=Integer(1, 40),
        prove=false,
    )
    verdict = made.check(rng=seed)
    assert verdict.status in (["refuted"] if false else ["refuted", "tested"]), verdict
    if verdict.status == "refuted":
        a, n = Fraction(verdict.witness["a"]), int(verdict.witness["n"])
        assert value(MPMATH, mpmath.mpf(a.numerator) / a.denominator, n) > float(bound) - 1e-9
