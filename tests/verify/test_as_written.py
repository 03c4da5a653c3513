"""A verdict is about the claim as it was written, whatever SymPy would have made of it."""

import math
import threading

import pytest
import sympy
from sympy import (
    Abs,
    Eq,
    Float,
    Heaviside,
    Integral,
    Limit,
    Max,
    Piecewise,
    Product,
    Sum,
    Xor,
    asinh,
    atan,
    binomial,
    ceiling,
    erf,
    exp,
    factorial,
    floor,
    gamma,
    log,
    oo,
    sin,
    sqrt,
    tan,
)

from riskbounds.verify import (
    Array,
    Distribution,
    Finite,
    Integer,
    Real,
    Size,
    at_most,
    claim,
    equal,
    implies,
    less_than,
    normal_mean,
    run,
    xlogy,
)
from riskbounds.verify.language.tracing import as_written

t, s = sympy.Symbol("t", real=True), sympy.Symbol("s", positive=True)
j, k = sympy.symbols("j k", integer=True)
UNIT, ONE_TO_TWO, COUNT, POSITIVE = Real(0, 1), Real(1, 2), Integer(1), Real(above=0)


def lorentzian(a):
    return 1 / (t**2 + a * t + 1)


def centred(bound):
    return lambda x: implies(Eq(x.mean(), 0), x.mean(exp) <= bound)


FALSE = {
    "a positive integral is at most 0": (
        lambda x: Integral(lorentzian(x), (t, 0, oo)) <= 0,
        Real(0.5, 1),
    ),
    "the same, by integrate": (lambda x: sympy.integrate(lorentzian(x), (t, 0, oo)) <= 0, UNIT),
    "the same, by doit": (lambda x: Integral(lorentzian(x), (t, 0, oo)).doit() <= 0, UNIT),
    "a double pole is integrable": (
        lambda x: less_than(Integral((t - x) ** -2, (t, 0, oo)), 0),
        ONE_TO_TWO,
    ),
    "a pole among numbers alone": (
        lambda x: [x <= 1, Integral((t - 1) ** -2, (t, 0, 3)) <= 9],
        UNIT,
    ),
    "a singular end is small": (
        lambda x: Integral((t - t**2) ** (x - 1), (t, 0, 1)) <= 3,
        Real(0.5, 6),
    ),
    "the slower power dominates": (lambda x: equal(Limit(s**x / (s + s**x), s, 0), 1), Real(2, 3)),
    "the same, by limit": (lambda x: equal(sympy.limit(s**x / (s + s**x), s, 0), 1), Real(2, 3)),
    "an infinite limit is small": (lambda x: Limit(x / t, t, 0) <= 2, ONE_TO_TWO),
    "an infinite mean is small": (
        lambda x: normal_mean(lambda z: exp(x * z**2)) <= 1 + 100 * x,
        Real(0.6, 1),
    ),
    "a Gaussian tail is 0": (lambda: at_most(1 - erf(10 / math.sqrt(2)), 0), None),
    "the same, by evalf": (lambda: at_most(1 - erf(7).evalf(), 0), None),
    "a density with a computed constant": (
        lambda x: Integral(exp(-(t**2) / 2) / math.sqrt(2 * math.pi), (t, -x, oo)) <= 0.8,
        UNIT,
    ),
    "a long decimal is 1": (lambda x: x * Float("1.00000000000000000001", 30) <= x, ONE_TO_TWO),
    "the harmonic numbers stay below 20": (lambda x: Sum(1 / k, (k, 1, x)) <= 20, COUNT),
    "a slow series converges": (lambda: Sum(1 / (k * log(k)), (k, 2, oo)) <= 1000, None),
    "the Basel sum, in its seventh digit": (lambda: Sum(k**-2, (k, 1, oo)) <= 1.644933, None),
    "an alternating series": (lambda: Sum((-1) ** (k + 1) / k, (k, 1, oo)) <= 0.693, None),
    "a series short of a term": (
        lambda x: equal(Sum(x**k / factorial(k), (k, 1, oo)), exp(x)),
        ONE_TO_TWO,
    ),
    "an infinite product": (lambda x: Product(1 + x / k**2, (k, 1, oo)) <= 1 + 2 * x, UNIT),
    "a limit of partial sums": (lambda x: Limit(Sum(x / k**2, (k, 1, j)), j, oo) <= 3, ONE_TO_TWO),
    "a series is finite at 1": (lambda x: Sum(k**-x, (k, 1, oo)) < oo, ONE_TO_TWO),
    "sums that simplify would join": (
        lambda x: equal(sympy.simplify(Sum(k, (k, 1, 5 * x)) + Sum(k, (k, 5 * x + 1, 7))), 28),
        Integer(1, 9),
    ),
    "a ceiling that floats miss": (lambda: sympy.ceiling(exp(exp(-1000))) <= 1, None),
    "a floor that floats miss": (lambda: floor(sympy.cos(sympy.S(10) ** -200)) >= 1, None),
    "a variable bound past its own domain": (lambda x: Integral(Abs(x), (x, -x, x)) <= 0, UNIT),
    "a variable replaced past its own domain": (lambda x: Abs(x).subs(x, x - 2) <= 0, UNIT),
    "a tiny loss is the lesser": (
        lambda x: Max(log(1 + exp(-x)), exp(-2 * x)) <= exp(-2 * x),
        Size(50, 50),
    ),
    "a tiny loss is not positive": (
        lambda x: Piecewise((x, log(1 + exp(-100)) > 0), (0, True)) <= 0,
        UNIT,
    ),
    "an empty product of zeros": (lambda x: sympy.sign(Product(0, (k, x + 3, x))) <= 0, COUNT),
    "a double sum": (lambda x: Sum(1 / (j * k), (j, 1, k), (k, 1, x)) <= 5, COUNT),
    "Sauer's lemma with 2 for e": (
        lambda x: Sum(binomial(60, k), (k, 0, x)) <= (120 / x) ** x,
        Integer(1, 60),
    ),
    "the ceiling is above the floor": (lambda x: equal(ceiling(x), floor(x) + 1), Real(0.1, 10)),
    "no count is a power of two": (lambda x: 2 ** ceiling(log(x, 2)) > x, Integer(3)),
    "a step inside an integral": (
        lambda x: Integral(Piecewise((1, t < x), (t, True)), (t, 0, 2)) <= 2.4,
        Real(0, 2),
    ),
    "either side of 0": (lambda x: (x < 0) | (x > 0), Real()),
    "a centred moment": (centred(1.5), Distribution(2, Real(-1, 1))),
    "a vector's entries by index": (lambda x: Sum(x[k], (k, 0, 1)) <= 1, Array(2, UNIT)),
    "on the unit circle": (lambda x: implies(Eq(x.norm(), 1), sum(x) <= 1.4), Array(2)),
}
TRUE = {
    "a positive integral": (
        lambda x: at_most(1, Integral(lorentzian(x), (t, 0, oo))),
        Real(0.5, 1),
    ),
    "an empty sum": (lambda x: at_most(0, Sum(k**2, (k, 3, x))), COUNT),
    "the same, by summation": (lambda x: at_most(0, sympy.summation(k**2, (k, 3, x))), Size(0, 4)),
    "an empty product": (lambda x: at_most(1, Product(k, (k, 4, x))), COUNT),
    "the slope of xlogy": (lambda x: equal(xlogy(x, 2).diff(x), log(2)), UNIT),
    "the slope of a size": (lambda x: equal(Abs(x).diff(x) ** 2, 1), Real()),
    "exclusive or": (lambda x: equal(Piecewise((1, Xor(x > 0, x > 1)), (0, True)), 0), Real(2)),
    "a geometric series": (lambda x: equal(Sum(x**k, (k, 0, oo)), 1 / (1 - x)), Real(-0.9, 0.9)),
    "a Poisson mean": (
        lambda x: equal(Sum(k * x**k / factorial(k), (k, 0, oo)), x * exp(x)),
        Real(0, 9),
    ),
    "a series is finite": (lambda x: Sum(k**-x, (k, 1, oo)) < oo, Real(2, 3)),
    "Euler's integral": (
        lambda x: equal(Integral(s ** (x - 1) * exp(-s), (s, 0, oo)), gamma(x)),
        Real(0.3, 6),
    ),
    "Mills' ratio": (
        lambda x: Integral(exp(-(t**2) / 2), (t, x, oo)) <= exp(-(x**2) / 2) / x,
        POSITIVE,
    ),
    "a double integral": (lambda x: equal(Integral(t * s, (t, 0, s), (s, 0, x)), x**4 / 8), UNIT),
    "compound interest": (lambda x: equal(Limit((1 + x / s) ** s, s, oo), exp(x)), Real(-3, 3)),
    "the floor of a computed float": (lambda x: x <= floor(math.sqrt(5)), ONE_TO_TWO),
    "a remainder of a remainder": (
        lambda x: equal(2 * (x % 3) % 5, 2 * (x - 3 * floor(x / 3))),
        Integer(0, 20),
    ),
    "a slope with two kinks": (lambda x: abs(Max(Abs(x) - 1, 0).diff(x)) <= 1, Real()),
    "the size of a tiny number": (lambda: Abs(log(1 + exp(-100)) - exp(-200)) >= 0, None),
    "two halves": (lambda x: equal(floor(x / 2) + ceiling(x / 2), x), Integer()),
    "a centred moment": (centred(exp(0.5)), Distribution(2, Real(-1, 1))),
}
UNSETTLED = {
    "a principal value": (lambda x: Integral(1 / (t - x), (t, 0, 3)) <= 10, "converge"),
    "a pole at an irrational point": (
        lambda x: Integral((t**3 - 2) ** -2, (t, 0, 3)) <= 1e9 * x,
        "converge",
    ),
    "a wave with no end": (lambda x: Integral(sin(x * t), (t, 0, oo)) <= 10, "converge"),
    "terms that never shrink": (lambda x: Sum((-1) ** k, (k, 0, oo)) <= x, "converge"),
    "a limit that oscillates": (lambda x: Limit(sin(1 / t), t, 0) <= x, "exist"),
    "a limit with two sides": (lambda x: Limit(Abs(t) / t, t, 0, "+-") <= x, "no real"),
    "a jump that moves": (lambda x: Integral(Heaviside(x - t), (t, 0, 3)).diff(x) <= 0, "jump"),
    "a slope at the kink": (lambda x: Max(t, 0).diff(t).subs(t, 0) <= x, "kink"),
    "a sign that the limits deny": (lambda x: Integral(Abs(s), (s, -x, x)) <= 0, "declared"),
    "an event that Python decided": (
        lambda x: Finite([x, 0], [0.5, 0.5]).probability(lambda value: value == 1) <= 0,
        "sympy.Eq",
    ),
    "a point mass": (lambda x: Integral(sympy.DiracDelta(t - x), (t, 0, 3)) <= 0, "DiracDelta"),
    "a positive index from 0": (
        lambda x: Sum(sympy.sign(s), (s, 0, 3)).doit() >= 3 + x,
        "declared",
    ),
    "a positive symbol from below": (lambda x: Limit(Abs(s) / s, s, 0, "-") >= 1, "declared"),
    "branches that meet on a region": (
        lambda x: sympy.Min(Max(x - 1.5, 0) ** 2, Max(x - 1.5, 0)).diff(x) > 0,
        "region",
    ),
    "a sum from a fraction": (lambda x: Sum(k, (k, x, 9)) <= 99, "integer"),
    "a condition that is no comparison": (
        lambda x: Piecewise((0, sympy.Q.prime(x)), (1, True)) <= 0,
        "condition",
    ),
}


def verdict(function, domain, **options):
    return claim(function, **({"x": domain} if domain else {}), **options).check()


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted(name):
    assert verdict(*FALSE[name]).status == "refuted"


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_stands(name):
    assert verdict(*TRUE[name], prove=False).status == "tested"


@pytest.mark.parametrize("name", UNSETTLED)
def test_what_cannot_be_settled_says_why(name):
    function, reason = UNSETTLED[name]
    result = verdict(function, ONE_TO_TWO)
    assert result.status == "inconclusive"
    assert reason in result.reason


def test_a_tail_that_turns_negative_far_out_is_not_proved():
    def tail(x, a):
        u = asinh((a - 1) * x)
        return at_most(0, (100 + u) / sqrt(1 + u**2))

    assert claim(tail, x=Real(2), a=Real(0, 0.5)).check().status == "refuted"


def test_an_assumption_with_a_constant_slope_need_not_be_linear():
    sawtooth = verdict(lambda x: implies(atan(tan(x)) <= -1.5707963, x <= 0), Real(-2, 2))
    assert sawtooth.status == "refuted"


def test_a_verdict_names_the_kinks_that_it_leaves_out():
    hinge = verdict(lambda x: Piecewise((1 - x, x < 1), (0, True)).diff(x, 2) <= 0, Real())
    assert (hinge.status, hinge.domain) == ("proved", "x ∈ ℝ; except where x = 1")


def test_a_kink_is_seen_though_sympy_has_taken_that_derivative_before():
    loss = 2 * Abs(t) + t
    plain = loss.diff(t)
    assert verdict(lambda x: loss.diff(t).subs(t, x) <= 3, Real()).excluded == ("x = 0",)
    assert loss.diff(t) == plain


def test_solving_an_assumed_equation_lets_in_no_point_where_it_is_undefined():
    made = claim(lambda x, y: implies(Eq(x / y, 1), x > 0), x=UNIT, y=UNIT, prove=False)
    assert made.check().status == "tested"


def test_a_derivative_inside_an_improper_integral_neither_proves_nor_refutes():
    def slope(x):
        return normal_mean(lambda z: z**3, x, 1).diff(x)

    right = verdict(lambda x: equal(slope(x), 3 * x**2 + 3), UNIT)
    assert (right.status, "differentiating inside" in right.method) == ("tested", True)
    assert verdict(lambda x: equal(slope(x), 3 * x**2), UNIT).status == "inconclusive"


def test_the_slope_of_a_divergent_integral_is_not_proved():
    assert verdict(lambda x: Integral(1 / t, (t, 0, x)).diff(x) > 0, ONE_TO_TWO).status != "proved"


def test_a_constant_at_the_top_of_a_file_is_not_rounded_either(tmp_path):
    (tmp_path / "tail.py").write_text(
        "import math, sympy\nfrom riskbounds.verify import *\n"
        "TAIL = 1 - sympy.erf(10 / math.sqrt(2))\n"
        "@claim\ndef tail():\n    return at_most(TAIL, 0)\n"
    )
    assert run(tmp_path).claims[0].reason == "1.52397e-23 ≤ 0 is false"


def test_a_witness_must_meet_an_assumed_equation():
    def product(x, y):
        return implies(Eq(x + y, 1), x * y <= 0.2)

    for y, status in (0.5, "refuted"), (0.9, "inconclusive"):
        assert claim(product, x=UNIT, y=UNIT, witness={"x": 0.5, "y": y}).check().status == status


def test_sympy_is_itself_in_other_threads_and_afterwards():
    def ask():
        answers.append((sympy.integrate(t, (t, 0, 2)), s > 0))

    answers = []
    with as_written():
        ask()
        other = threading.Thread(target=ask)
        other.start()
        other.join()
        assert s > 0
    ask()
    assert answers[0] == (Integral(t, (t, 0, 2)), sympy.Gt(s, 0, evaluate=False))
    assert answers[1:] == [(2, sympy.true)] * 2
