"""A verdict is about the claim as it was written, and about all of its domain."""

import math
from fractions import Fraction

import numpy as np
import pytest

from riskbounds.verify import (
    Abs,
    Array,
    Distribution,
    Eq,
    Finite,
    Heaviside,
    Integer,
    Integral,
    Lambda,
    Limit,
    Matrix,
    Max,
    Piecewise,
    Product,
    Rational,
    Real,
    Simplex,
    Size,
    Sum,
    Symbol,
    asin,
    asinh,
    at_most,
    atan,
    binomial,
    ceiling,
    claim,
    cos,
    diag,
    eigenvalues,
    equal,
    erf,
    exp,
    factorial,
    floor,
    gamma,
    implies,
    integrate,
    inverse,
    less_than,
    limit,
    log,
    normal_mean,
    oo,
    run,
    sign,
    simplify,
    sin,
    sqrt,
    summation,
    symbols,
    tan,
    xlogy,
)

t, s = Symbol("t", real=True), Symbol("s", positive=True)
j, k = symbols("j k", integer=True)
UNIT, ONE_TO_TWO, COUNT, POSITIVE = Real(0, 1), Real(1, 2), Integer(1), Real(above=0)
HARMONIC = Sum(1 / k, (k, 1, oo))


def lorentzian(a):
    return 1 / (t**2 + a * t + 1)


def huber(x):
    return Piecewise((x**2 / 2, abs(x) <= 1), (abs(x) - 0.5, True))


def centred(bound):
    return lambda x: implies(Eq(x.mean(), 0), x.mean(exp) <= bound)


FALSE = {
    "matrices that commute in NumPy": (
        lambda x: equal(np.dot(x, x.T), np.array(x.T) @ np.array(x)),
        Array((2, 2)),
    ),
    "a guard that fails": (lambda x: (x > 0) & (log(x) <= x), Real(-1, 2)),
    "a positive integral is at most 0": (
        lambda x: Integral(lorentzian(x), (t, 0, oo)) <= 0,
        Real(0.5, 1),
    ),
    "the same, by integrate": (lambda x: integrate(lorentzian(x), (t, 0, oo)) <= 0, UNIT),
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
    "the same, by limit": (lambda x: equal(limit(s**x / (s + s**x), s, 0), 1), Real(2, 3)),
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
    "a long decimal is 1": (lambda x: x * Rational("1.00000000000000000001") <= x, ONE_TO_TWO),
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
        lambda x: equal(simplify(Sum(k, (k, 1, 5 * x)) + Sum(k, (k, 5 * x + 1, 7))), 28),
        Integer(1, 9),
    ),
    "a ceiling that floats miss": (lambda: ceiling(exp(exp(-1000))) <= 1, None),
    "a floor that floats miss": (lambda: floor(cos(Rational(1, 10**200))) >= 1, None),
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
    "an empty product of zeros": (lambda x: sign(Product(0, (k, x + 3, x))) <= 0, COUNT),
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
    "a run without errors is rare": (
        lambda x: Finite([0, 1], [1 - x, x]).repeated(2).probability(lambda e: sum(e) == 0) <= 0.5,
        UNIT,
    ),
    "a power of 3 is even": (lambda x: floor(3**x / 6) >= 3**x / 6, COUNT),
    "a hinge is odd": (lambda x: Max(x, 0) + Lambda(x, Max(x, 0))(-x) == 0, UNIT),
    "a count stays whole when halved": (lambda x: floor(x).subs(x, x / 2) == x / 2, COUNT),
    "an index declared positive": (lambda x: Sum(sign(s), (s, 0, 3)) >= 3 + x, UNIT),
    "a limit from below": (lambda x: Limit(Abs(s) / s, s, 0, "-") >= x, UNIT),
    "a symbol that has a variable's name": (
        lambda x: Sum(x, (Symbol("x"), 1, 2)) == 3,
        UNIT,
    ),
    "on the unit circle": (lambda x: implies(Eq(x.norm(), 1), sum(x) <= 1.4), Array(2)),
}
TRUE = {
    "a positive integral": (
        lambda x: at_most(1, Integral(lorentzian(x), (t, 0, oo))),
        Real(0.5, 1),
    ),
    "an empty sum": (lambda x: at_most(0, Sum(k**2, (k, 3, x))), COUNT),
    "the same, by summation": (lambda x: at_most(0, summation(k**2, (k, 3, x))), Size(0, 4)),
    "an empty product": (lambda x: at_most(1, Product(k, (k, 4, x))), COUNT),
    "the slope of xlogy": (lambda x: equal(xlogy(x, 2).diff(x), log(2)), POSITIVE),
    "the slope of a size": (lambda x: implies(x != 0, Abs(x).diff(x) ** 2 == 1), Real()),
    "exclusive or": (lambda x: equal(Piecewise((1, (x > 0) ^ (x > 1)), (0, True)), 0), Real(2)),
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
    "the size of a tiny number": (lambda: Abs(log(1 + exp(-100)) - exp(-200)) >= 0, None),
    "two halves": (lambda x: equal(floor(x / 2) + ceiling(x / 2), x), Integer()),
    "a centred moment": (centred(exp(0.5)), Distribution(2, Real(-1, 1))),
}
UNSETTLED = {
    "a point mass": (lambda x: Integral(Heaviside(s).diff(s), (s, -x, x)) == 1, "jump"),
    "Stein's lemma at a kink": (
        lambda x: normal_mean(lambda z: Max(s, 0).diff(s, 2).subs(s, z), 0, x) > 0.1,
        "jump",
    ),
    "the sine of infinity": (lambda x: sin(oo) >= 2 * x, "undetermined"),
    "infinity over itself": (lambda x: oo / oo <= -x, "undetermined"),
    "a derivative of any order": (lambda x: exp(x).diff((x, floor(x))) == exp(x), "order"),
    "a value put in by evalf": (lambda x: x.evalf(subs=[(x, 1)]) == 1, "subs"),
    "a short float": (lambda x: x * np.float32(0.1) == x / 10, "too few digits"),
    "the diagonal of a list": (lambda x: diag([x, 2])[1] == 0, "diag(*values)"),
    "a principal value": (lambda x: Integral(1 / (t - x), (t, 0, 3)) <= 10, "converge"),
    "a pole at an irrational point": (
        lambda x: Integral((t**3 - 2) ** -2, (t, 0, 3)) <= 1e9 * x,
        "converge",
    ),
    "a wave with no end": (lambda x: Integral(sin(x * t), (t, 0, oo)) <= 10, "converge"),
    "terms that never shrink": (lambda x: Sum((-1) ** k, (k, 0, oo)) <= x, "converge"),
    "a limit that oscillates": (lambda x: Limit(sin(1 / t), t, 0) <= x, "exist"),
    "a limit with two sides": (lambda x: Limit(Abs(t) / t, t, 0, "+-") <= x, "no value"),
    "a jump that moves": (lambda x: Integral(Heaviside(x - t), (t, 0, 3)).diff(x) <= 0, "jump"),
    "a slope at the kink": (lambda x: Max(t, 0).diff(t).subs(t, 0) <= x, "no value"),
    "a sum from a fraction": (lambda x: Sum(k, (k, x, 9)) <= 99, "integer"),
    "a condition that is no comparison": (lambda x: Piecewise((0, x), (1, True)) <= 0, "relation"),
    "a series less itself": (lambda x: 0 * x == HARMONIC - HARMONIC, "infinite"),
    "the last digit of a float": (lambda x: 3 * x > math.sqrt(3) ** 2 * x, "last digits"),
    "the floor of one": (lambda x: floor(math.sqrt(2) ** 2) * x >= 2, "last digits"),
    "a branch in Python": (lambda x: (x if x > 1 else 0) <= 2, "neither true nor false"),
    "a chain of comparisons": (lambda x: 0 <= x <= 1, "neither true nor false"),
    "the truth of a term": (lambda x: at_most(1, int(bool(x - 1))), "neither true nor false"),
    "a term in a list": (lambda x: at_most(int(x in [1, 2]), 0), "neither true nor false"),
    "a term in a set": (lambda x: at_most(2, len({x, 1})), "cannot be a key"),
    "a loss of 0 or 1": (lambda x: at_most(1, int(x != 1)), "no Python int"),
    "a float past any enclosure": (lambda x: x >= float(exp(exp(exp(1000)))), "nine digits"),
    "a generic rank": (lambda x: equal(Matrix([[x, 1], [1, 1]]).rank(), 2), "rank"),
    "skew eigenvalues": (lambda x: eigenvalues([[0, x], [0, 0]])[1] > 0, "symmetric"),
}
UNDEFINED = {
    "a variance below 0": (lambda x: normal_mean(lambda z: 1, 0, x) == 1, "sqrt(x)"),
    "one entry of a logarithm": (lambda x: diag(x, 2).log()[1, 1] == log(2), "log(x)"),
    "an entry that a trace leaves out": (
        lambda x: Matrix([[x, log(x)], [0, 1]]).trace() < 9,
        "log",
    ),
    "an argument that is passed over": (lambda x: xlogy(0, log(x)) == 0, "log(x)"),
    "a power that jumps": (
        lambda x: Piecewise((1, 0 ** abs(x) > 0.5), (0, True)).diff(x) == 0,
        "Piecewise(",
    ),
    "a square root, squared": (lambda x: sqrt(x) ** 2 == x, "sqrt(x)"),
    "a power, undone": (lambda x: (x**0.25) ** 4 == x, "x**(1/4)"),
    "a logarithm, undone": (lambda x: exp(log(x)) == x, "log(x)"),
    "a sine, undone": (lambda x: sin(asin(x)) == x, "asin(x)"),
    "a quotient of equals": (lambda x: (x - 0.3) / (x - 0.3) == 1, "1/(x - 0.3)"),
    "an inverse, undone": (lambda x: 1 / (1 / x) == x, "1/x"),
    "no times nothing": (lambda x: 0 * log(x) == 0, "log(x)"),
    "a pole at a root of 2": (lambda x: (x**2 - 2) ** -2 > 0, "(x**2 - 2)**(-2)"),
    "a pole that no formula gives": (lambda x: abs(1 / (x + exp(x))) > 0, "1/(x + exp(x))"),
    "a tangent's pole": (lambda x: tan(x) ** 2 >= 0, "tan(x)"),
    "the slope of a logarithm": (lambda x: x * log(x).diff(x) == 1, "log(x).diff(x)"),
    "a kink": (lambda x: Max(0.7 - x, 0).diff(x, 2) <= 0, "Max(0.7 - x, 0).diff(x, 2)"),
    "a kink at no simple point": (
        lambda x: Max(exp(x), -x).diff(x, 2) >= 0,
        "Max(exp(x), -x).diff",
    ),
    "a jump": (lambda x: floor(x).diff(x) == 0, "floor(x).diff(x)"),
    "no branch": (lambda x: Piecewise((1, x > 0), (1, x < 0)) == 1, "Piecewise("),
    "an assumption": (lambda x: implies(log(x) > 0, x > 1), "log(x)"),
    "an assumed equation": (lambda x: implies(x / x == x, x > 0), "1/x"),
    "a term of a sum": (lambda x: Sum(1 / k**2, (k, 0, 3)) >= x - 9, "Sum("),
    "a singular matrix": (lambda x: inverse([[x, 1], [1, 1]]).norm() > 0, "1/det("),
}
PROVED = {
    "the squared hinge": (lambda x: (Max(1 - x, 0) ** 2).diff(x) == -2 * Max(1 - x, 0), Real()),
    "a squared norm": (lambda x: (x.norm() ** 2).diff(x[0]) == 2 * x[0], Array(2)),
    "weights that are floats": (
        lambda x: Finite([0, 1], [0.999999, 0.000001]).repeated(3).mean(lambda s: x) == x,
        UNIT,
    ),
    "an event on the edge in floats": (
        lambda x: (
            Finite([0, 1], [1 - x, x]).repeated(5).probability(lambda s: sum(s) / 5 - 0.5 >= 0.1)
            == x**3 * (10 - 15 * x + 6 * x**2)
        ),
        UNIT,
    ),
    "values that are keys": (
        lambda x: Finite([0.1, 3], [1 - x, x]).mean(lambda v: {0.1: 1}.get(v, 0)) == 1 - x,
        UNIT,
    ),
    "heads": (lambda x: Finite([0, 1], [1 - x, x]).probability(lambda c: c == 1) == x, UNIT),
    "a size": (lambda x: Abs(binomial(x - 3, 4)) >= 0, Integer(2, 30)),
    "a root on its own branch": (
        lambda x: Piecewise((sqrt(x), x > 0), (0, True)) <= 2,
        Real(-4, 4),
    ),
    "a guard that comes first": (lambda x: (x <= 0) | (log(x) < x), Real()),
    "a slope at one point": (lambda x: log(1 + x).diff(x).subs(x, 0) == 1, Real()),
    "a kink that is excluded": (lambda x: implies(x != 1, Max(1 - x, 0).diff(x, 2) <= 0), Real()),
    "branches that meet smoothly": (lambda x: abs(huber(x).diff(x)) <= 1, Real()),
    "a bound symbol's declared sign": (lambda x: Integral(s, (s, -x, x)) == 0, ONE_TO_TWO),
    "a float with room to spare": (lambda x: math.sqrt(2) * x <= 1.5 * x, UNIT),
    "one float on both sides": (lambda x: math.pi * x <= math.pi, UNIT),
    "a condition as a number": (lambda x: (x > 1) + (x > 2) <= abs(x), Real()),
    "the variable of a sum, replaced": (
        lambda x: Sum(j * k, (k, 1, 2)).subs(j, k).subs(k, x) == 3 * x,
        UNIT,
    ),
}
EDGES = {
    "a threshold": lambda x, y: implies([x >= 0.995, y >= x], x * exp(-x) >= y * exp(-y)),
    "a threshold in a formula": lambda x, y: implies(
        [x * exp(x) >= 2.7, y > x], x * exp(-x) > y * exp(-y)
    ),
    "an edge itself": lambda x, y: implies([x >= sqrt(2), y >= 0], x**2 + y > 2),
    "a factor of an equation": lambda x, y: implies((x - 0.37) * y == 0, y == 0),
    "a side of a kink": lambda x, y: implies(abs(x - y) == 0.3, x > y),
    "either of two equations": lambda x, y: implies((x == 7 * y) | (x == 1.23), x == 7 * y),
    "a root of either sign": lambda x, y: implies(x**2 == 2 + y**2, x > 0),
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


@pytest.mark.parametrize("prove", [True, False])
@pytest.mark.parametrize("name", UNDEFINED)
def test_a_point_without_a_value_is_named_with_its_cause(name, prove):
    function, part = UNDEFINED[name]
    result = verdict(function, Real(-2, 2), prove=prove)
    assert result.status == "inconclusive"
    assert result.reason.startswith(part)
    assert -2 <= float(Fraction(result.witness["x"])) <= 2
    assert "implies" in result.reason or "throughout" in result.reason


@pytest.mark.parametrize("name", PROVED)
def test_what_is_defined_and_true_is_proved(name):
    assert verdict(*PROVED[name]).status == "proved"


@pytest.mark.parametrize("name", EDGES)
def test_the_edges_and_branches_of_assumptions_are_searched(name):
    assert claim(EDGES[name], x=Real(), y=Real()).check().status == "refuted"


def test_a_change_of_measure_needs_absolute_continuity():
    def reweighted(p, q):
        return Finite(range(2), q).mean(lambda i: p[i] / q[i]) == 1

    assert "assume q[" in claim(reweighted, p=Simplex(2), q=Simplex(2)).check().reason
    assert claim(reweighted, p=Simplex(2), q=Simplex(2, above=0)).check().status == "proved"


def test_a_rounded_end_of_a_domain_refutes_nothing():
    result = verdict(lambda x: x**2 <= 2, Real(0, math.sqrt(2)))
    assert (result.status, "last digits" in result.reason) == ("inconclusive", True)


def test_a_derivative_inside_an_improper_integral_neither_proves_nor_refutes():
    def slope(x):
        return normal_mean(lambda z: z**3, x, 1).diff(x)

    right = verdict(lambda x: equal(slope(x), 3 * x**2 + 3), UNIT)
    assert (right.status, "differentiating inside" in right.method) == ("tested", True)
    assert verdict(lambda x: equal(slope(x), 3 * x**2), UNIT).status == "inconclusive"


def test_the_slope_of_an_integral_of_what_may_jump_refutes_nothing():
    spike = verdict(lambda x: Integral(0 ** abs(s), (s, -1, x)).diff(x) == 0, UNIT)
    assert spike.status not in ("proved", "refuted")


def test_the_slope_of_a_divergent_integral_is_not_proved():
    assert verdict(lambda x: Integral(1 / t, (t, 0, x)).diff(x) > 0, ONE_TO_TWO).status != "proved"


def test_a_constant_at_the_top_of_a_file_is_not_rounded_either(tmp_path):
    (tmp_path / "tail.py").write_text(
        "import math\nfrom riskbounds.verify import *\n"
        "TAIL = 1 - erf(10 / math.sqrt(2))\n"
        "@claim\ndef tail():\n    return at_most(TAIL, 0)\n"
    )
    assert run(tmp_path).claims[0].reason == "1.52397e-23 ≤ 0 is false"


def test_a_witness_must_meet_an_assumed_equation():
    def product(x, y):
        return implies(Eq(x + y, 1), x * y <= 0.2)

    for y, status in (0.5, "refuted"), (0.9, "inconclusive"):
        assert claim(product, x=UNIT, y=UNIT, witness={"x": 0.5, "y": y}).check().status == status
