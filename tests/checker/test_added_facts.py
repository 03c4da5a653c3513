"""Steps that add facts: those hold by mpmath, and a use that lacks a condition is stopped."""

import itertools
import random

import mpmath as mp
import pytest
from flint import acb, arb, fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Context, Fact
from riskbounds.checker.limits import limit
from riskbounds.checker.rules import RULES
from riskbounds.checker.rules.numerics import integrated, on_balls
from riskbounds.checker.terms import HALF, INFINITY, ONE, PI, ZERO, exp, log, make, number, opened
from riskbounds.checker.work import RejectedError, budget

X, SHARE = (make("real", value=name) for name in "xθ")
K, TWO, GOAL = make("bound", value=0), number(2), Goal((), ZERO)
SIGN = make("cos", PI * K)


def factorial(n):
    return exp(make("psi", n + 1, value=-1))


def head(body, low=0, high=2):
    return make("sum", body, number(low), number(high))


def power(u, exponent):
    return exp(exponent * log(u))


SERIES = {
    "exp": (power(X, K) / factorial(K), exp(X), ONE),
    "exp of a negative": (3 * SIGN * power(X, K) / factorial(K), exp(-X), number(3)),
    "log": (SIGN * power(X, K + 1) / (K + 1), log(1 + X), ONE),
    "log below 1": (power(X, K + 1) / (K + 1), log(1 - X), -ONE),
    "atan": (SIGN * power(X, 2 * K + 1) / (2 * K + 1), make("atan", X), ONE),
    "sin": (SIGN * power(X, 2 * K + 1) / factorial(2 * K + 1), make("sin", X), ONE),
    "cos": (SIGN * power(X, 2 * K) / factorial(2 * K), make("cos", X), ONE),
}
EXP = SERIES["exp"][0]


def holds(evaluate, term, strict, point):
    value = evaluate(term, point)
    return value is not None and (value > 0 if strict else value > -1e-9)


def fails_somewhere(evaluate, goal, x):
    variables = sorted({v for term in goal.terms() for v in term.variables} - {X}, key=str)
    for values in itertools.product(map(mp.mpf, range(-1, 5)), repeat=len(variables)):
        point = {X: mp.mpf(x), **dict(zip(variables, values, strict=True))}
        is_met = all(holds(evaluate, *fact, point) for fact in goal.facts)
        is_defined = is_met and evaluate(goal.term, point) is not None
        if is_defined and not holds(evaluate, goal.term, goal.strict, point):
            return True
    return False


@pytest.mark.parametrize("name", SERIES)
def test_a_series_has_the_remainder_that_it_is_given(name, evaluate):
    body, function, scale = SERIES[name]
    for x, last in itertools.product(
        (0.2, 0.9) if "log" in name or name == "atan" else (0.2, 4), (-1, 0, 3)
    ):
        total, point = head(body, 0, last), {X: mp.mpf(x)}
        *conditions, informed = RULES["power_series"](GOAL, total, function, scale, SHARE)
        assert not any(fails_somewhere(evaluate, each, x) for each in conditions)
        remainder = (scale * function - total) / opened(body, number(last + 1))
        point[SHARE] = evaluate(remainder, point)
        assert all(holds(evaluate, *fact, point) for fact in informed.facts[:2])
    point = {X: mp.mpf(0.2), SHARE: evaluate(remainder, {X: mp.mpf(0.2)})}
    assert all(holds(evaluate, *fact, point) for fact in informed.facts)


SQUARE, NOWHERE = (X, ONE, ONE, TWO), log(-exp(X))
TAKEN = Goal((Fact(SHARE),), ZERO)
MISUSES = {
    "another first term": ("power_series", head(EXP), exp(X), TWO, SHARE),
    "another ratio": ("power_series", head(EXP), exp(2 * X), ONE, SHARE),
    "a ratio that changes in the tail": (
        *("power_series", head(make("if", K - 3, ONE, EXP))),
        *(exp(X), ONE, SHARE),
    ),
    "a term of the tail with no value": (
        *("power_series", head(EXP + 0 * log(4 - K))),
        *(exp(X), ONE, SHARE),
    ),
    "a head that ends too soon": ("power_series", head(EXP, 0, -3), exp(X), ONE, SHARE),
    "a head that ends at a half": ("power_series", head(EXP, 0, HALF), exp(X), ONE, SHARE),
    "a head that has no end": (
        "power_series",
        make("sum", EXP, ZERO, INFINITY),
        exp(X),
        ONE,
        SHARE,
    ),
    "an integral for a head": (
        "power_series",
        make("integral", EXP, ZERO, TWO),
        exp(X),
        ONE,
        SHARE,
    ),
    "log beyond its radius": ("power_series", head(SERIES["log"][0]), log(1 + X), ONE, SHARE),
    "log of a negative": ("power_series", head(SERIES["log below 1"][0]), log(1 - X), -ONE, SHARE),
    "atan beyond its radius": (
        "power_series",
        head(SERIES["atan"][0]),
        make("atan", X),
        ONE,
        SHARE,
    ),
    "a function with no series": (
        "power_series",
        head(SERIES["cos"][0]),
        make("erfc", X),
        ONE,
        SHARE,
    ),
    "a scale with no value": ("power_series", head(EXP), exp(X), 1 + 0 * NOWHERE, SHARE),
    "a share that is not new": ("power_series", head(EXP), exp(X), ONE, X),
    "a share that is whole": ("power_series", head(EXP), exp(X), ONE, make("integer", value="m")),
    "a spectrum with no value": ("spectrum", (X, NOWHERE, ONE, TWO)),
    "a spectrum of no square": ("spectrum", (X, ONE, TWO)),
    "not their sum": ("weyl", SQUARE, SQUARE, SQUARE),
    "a summand with no value": ("weyl", SQUARE, (0 * NOWHERE, ZERO, ZERO, ZERO), SQUARE),
    "sizes that differ": ("weyl", SQUARE, (ZERO,), SQUARE),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_use_that_lacks_a_condition_is_stopped(name, evaluate):
    rule, *arguments = MISUSES[name]
    try:
        *conditions, _ = RULES[rule](GOAL, *arguments)
    except (RejectedError, ValueError):
        return
    assert any(fails_somewhere(evaluate, each, 1.5) for each in conditions)


def test_a_share_that_a_fact_holds_is_not_new():
    with pytest.raises(RejectedError, match="new variable"):
        RULES["power_series"](TAKEN, head(EXP), exp(X), ONE, SHARE)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_eigenvalues_obey_their_laws_even_if_the_entries_are_not_symmetric(size, evaluate):
    rng = random.Random(size)
    for _ in range(4):
        a, b = (tuple(number(rng.randint(-4, 4)) for _ in range(size**2)) for _ in range(2))
        total = tuple(x + y for x, y in zip(a, b, strict=True))
        [summed], [ordered] = RULES["weyl"](GOAL, a, b, total), RULES["spectrum"](GOAL, a)
        assert all(holds(evaluate, *fact, {}) for fact in summed.facts + ordered.facts)


@pytest.mark.parametrize(
    ("body", "cuts"),
    [
        (make("if", K - fmpq(1, 3), exp(K), -K), [-1, mp.mpf(1) / 3, 2]),
        (make("if", K**2 - 1, log(K + 2), ONE), [-1, 1, 2]),
        (make("atan", 40 * K), [-1, -0.1, 0, 0.1, 2]),
    ],
)
def test_quadrature_minds_jumps_and_branch_cuts(body, cuts, evaluate):
    with budget(10**6):
        value = integrated(make("integral", body, -ONE, TWO))
    with mp.workdps(20):
        truth = mp.quad(lambda t: evaluate(opened(body, X), {X: t}), cuts)
    assert float(value.rad()) < 1e-12
    assert float(value) == pytest.approx(float(truth), abs=1e-11)


def test_a_factorial_outgrows_exponentials_and_no_more():
    def at_infinity(exponent):
        return limit(Context(()), exp(exponent - make("psi", X, value=-1)), X, INFINITY, -1)

    assert at_infinity(100 * X) is ZERO
    for exponent in X * log(X), 2 * X * log(X), X**2:
        with pytest.raises(RejectedError):
            at_infinity(exponent)


def test_atan_is_not_analytic_on_its_cut():
    on_cut, beside = (acb(arb(real, 0.1), 2) for real in (0, 1))
    assert not on_balls(make("atan", X), [on_cut], analytic=True).is_finite()
    assert on_balls(make("atan", X), [beside], analytic=True).is_finite()
