"""What confirms a witness must hold the true value, which mpmath gives separately."""

import mpmath
import numpy as np
import pytest
from flint import fmpq
from mpmath import mpf

from riskbounds.core.balls import precision
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import INFINITY, Node, make, substitute, variable
from riskbounds.expressions.parser import parse
from riskbounds.expressions.ranges import (
    UndefinedError,
    UnknownError,
    UnsettledError,
    infinite_sign,
    span,
)
from riskbounds.expressions.routines import Termwise, routines_in
from riskbounds.verify.evaluation.computable import computable

x, a = variable("x"), variable("a")
A = 0.7236
"""The value of a, as a float, so that it is no simple fraction."""
oo = INFINITY


def node(written):
    return written if isinstance(written, Node) else parse("text", str(written), "x")


def binder(op):
    return lambda body, *ends, value=None, over=x: make(
        op, node(body), over, *map(node, ends), value=value
    )


integral, total, product = map(binder, ["integral", "sum", "product"])


def limit(body, point, sides="+"):
    return binder("limit")(body, point, value=sides)


def normal_mean(body):
    """For the mean 1/2 and the variance 2."""
    return integral(f"({body})*exp(-(x - 1/2)**2/4)/sqrt(4*pi)", -oo, oo)


def enclosure(written):
    with precision():
        return Exact({a: fmpq(*A.as_integer_ratio())})(*computable(meaning(written)))


def assert_encloses(written, truth, width):
    with precision():
        values = span(enclosure(written))
    low, high = (mpf(tuple(map(int, end.man_exp()))) for end in (values.low, values.high))
    assert low <= truth <= high
    assert high - low <= width * (1 + abs(truth))


def in_mpmath(text, **values):
    return eval(text, vars(mpmath) | {"a": mpf(A), "max": max} | values)


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(60):
        yield


@pytest.mark.parametrize(
    "text",
    [
        "log(1 + exp(-x))",
        "log(1 + 100/(1 + exp(x)))",
        "exp(3*x)",
        "x**6",
        "abs(x)",
        "max(x, 0)*erfc(x)",
        "exp(x**2/6)*log(1 + exp(x**2/6))",
        "tanh(a*x) + asinh(x) + atan(x)",
        "abs(x)**a",
        "exp(20*x - 410)",
    ],
)
def test_gaussian_expectations(text):
    weighted = in_mpmath(f"lambda x: ({text}) * exp(-(x - 0.5)**2 / 4)")
    truth = mpmath.quad(weighted, [-60, -8, 0, 8, 30, 40, 50, 90]) / mpmath.sqrt(4 * mpmath.pi)
    assert_encloses(normal_mean(text), truth, 1e-12)


KNOWN = [
    (integral("sqrt(1 + x**3)", 1, 3), "quad(lambda x: sqrt(1 + x**3), [1, 3])", 1e-12),
    (integral("x**(a - 1)*exp(-x)", 0, oo), "gamma(a)", 1e-12),
    (integral("(x - x**2)**(a - 1)", 0, 1), "beta(a, a)", 1e-12),
    (integral("log(x)/sqrt(x)", 0, "a"), "2*sqrt(a)*(log(a) - 2)", 1e-12),
    (integral("(1 - x)**-0.75", 0, 1), "4", 1e-9),
    (integral("1/sqrt(abs(x - a))", 0, 1), "2*sqrt(a) + 2*sqrt(1 - a)", 1e-12),
    (integral("1/sqrt(2 - x**2)", 0, "sqrt(2)"), "pi/2", 1e-12),
    (integral("sin(x)/x", -1, "a"), "si(1) + si(a)", 1e-12),
    (integral("1/(1 + x**2)", oo, "a"), "atan(a) - pi/2", 1e-12),
    (integral("exp(x)", "a", -oo), "-exp(a)", 1e-12),
    (integral("x", "a", -1), "(1 - a**2)/2", 1e-12),
    (integral("x*heaviside(x - a)", 0, 2), "2 - a**2/2", 1e-12),
    (integral("xlogy(x, x)", 0, 1), "-0.25", 1e-12),
    (integral("digamma(x) + loggamma(x)", 1, 2), "log(2*pi)/2 - 1", 1e-12),
    (integral("gamma(-a)*zeta(a)*x", 0, 1), "gamma(-a)*zeta(a)/2", 1e-12),
    (integral("cos(x)*exp(-a*x)", 0, oo), "a/(1 + a**2)", 1e-12),
    (integral(x * total("1/x**2", 1, "floor(9*a)"), 0, 1), "(zeta(2) - zeta(2, 7))/2", 1e-12),
    (integral("1/x", oo, oo), "0", 0),
    (total("x**-(1 + a)", 1, oo), "zeta(1 + a)", 1e-7),
    (total("(-1)**(x + 1)/x", 1, oo), "log(2)", 1e-5),
    (total("cos(pi*x)/x**a", 1, oo), "-altzeta(a)", 1e-5),
    (total("(-a)**x", 0, oo), "1/(1 + a)", 1e-12),
    (total("(a - a)**x", 0, oo), "1", 0),
    (total("x*(9*a)**x/factorial(x)", 0, oo), "9*a*exp(9*a)", 1e-9),
    (total("binomial(2*x, x)/5**x", 0, oo), "sqrt(5)", 1e-12),
    (total("1/(1 + x**2)", -oo, oo), "pi*coth(pi)", 1e-7),
    (total("2**x", -oo, 3), "16", 1e-12),
    (total("1/x", 1, 10**12), "harmonic(10**12)", 1e-5),
    (total("abs(x)", -300, -100), "200*201", 0),
    (product("1 + a/x**2", 1, oo), "sinh(pi*sqrt(a))/(pi*sqrt(a))", 1e-7),
    (product("1 + 1/x", 1, 1000), "1001", 1e-5),
    (limit("(1 + a/x)**x", oo), "exp(a)", 1e-30),
    (limit("(exp(a*x) - 1 - a*x)/x**2", 0, "+-"), "a**2/2", 1e-30),
    (limit("(tanh(x) - tanh(a))/(x - a)", "a", "+-"), "sech(a)**2", 1e-30),
    (limit("x*(sqrt(x**2 + a) + x)", -oo), "-a/2", 1e-30),
    (limit("factorial(x)**(1/x)/x", oo), "1/e", 1e-30),
    (limit("log(x) - digamma(x)", oo), "0", 0),
    (limit("floor(x)", 1, "-"), "0", 0),
    (limit("floor(a*x)/x", oo), "a", 1e-30),
    (limit("x**x", 0), "1", 0),
]


@pytest.mark.parametrize(("written", "truth", "width"), KNOWN, ids=[row[1] for row in KNOWN])
def test_known_values(written, truth, width):
    assert_encloses(written, in_mpmath(truth), width)
    [[value]], [[error]] = FloatsWithErrors(computable(meaning(written)), [a])(np.array([[A]]))
    assert abs(value - in_mpmath(truth)) <= error + 1e-15


@pytest.mark.parametrize(
    ("written", "sign"),
    [
        (integral("(x - a)**-2", 0, oo), 1),
        (integral("1/x", "a", 0), -1),
        (normal_mean("exp(x**2)"), 1),
        (total("1/(x*log(x))", 2, oo), 1),
        (total("-(1 + a)**x", 0, oo), -1),
        (total("2 + (-1)**x", 0, oo), 1),
        (product("1 + 1/x", 1, oo), 1),
        (limit("a/x", 0, "-"), -1),
        (limit("log(log(x))", oo), 1),
    ],
)
def test_divergence(written, sign):
    with precision():
        assert infinite_sign(enclosure(written)) == sign


def test_the_inverse_of_a_divergent_series_is_not_positive():
    series = total("1/x", 1, oo)
    for zero in 1 / series, 1 / make("log", series), make("exp", -series):
        assert not enclosure(zero).above_zero(strict=True)


def test_a_product_that_diverges_to_zero_is_not_positive():
    assert_encloses(product("1 - 1/x", 2, oo), 0, 0)


@pytest.mark.parametrize(
    ("written", "error"),
    [
        (normal_mean("log(100 + x)"), UndefinedError),
        (integral("x*log(-a)", 0, 1), UndefinedError),
        (total("1/(x - 70)", 1, oo), UndefinedError),
        (total("1/(x - 700)", 1, 1000), UndefinedError),
        (limit("abs(x)/x", 0, "+-"), UndefinedError),
        (limit("1/x", 0, "+-"), UndefinedError),
        (normal_mean("1/x"), UnsettledError),
        (normal_mean("x*exp(x**2)"), UnsettledError),
        (integral("sin(x)", 0, oo), UnsettledError),
        (integral("gamma(x)", -0.7, -0.2), UnsettledError),
        (total("(-1)**x", 0, oo), UnsettledError),
        (total("1/(x - 7000)**2", 1, oo), UnsettledError),
        (total("(-1)**x/x**2 + 0/(x - 7001)", 1, oo), UnsettledError),
        (limit("sin(1/x)", 0), UnsettledError),
        (integral(integral("x*t", 0, x, over=variable("t")), 0, 1), UnknownError),
    ],
)
def test_what_has_no_enclosure_says_why(written, error):
    with pytest.raises(ArithmeticError) as raised:
        enclosure(written)
    assert raised.type is error


def test_an_undefined_term_names_what_it_needs():
    with pytest.raises(UndefinedError) as raised:
        enclosure(integral("sqrt(a - 1)*x", 0, 1))
    assert raised.value.needs is make("le", 0, a - 1)


def test_a_constant_needs_no_value_where_it_is_not_used():
    undefined = integral("log(x)", -2, -1)
    assert_encloses(total(x * undefined, 1, "floor(a)"), 0, 0)
    assert_encloses(integral(x * undefined, "a", "a"), 0, 0)
    assert_encloses(integral(make("if", x + 1, x, undefined), 0, 1), 0.5, 1e-12)


def test_equal_binders_are_one_node_and_take_substitutions():
    [first], [second] = (computable(meaning(integral("a*x", 0, "a"))) for _ in range(2))
    assert first is second
    assert_encloses(substitute(first, {a: 2 * a}), 4 * mpf(A) ** 3, 1e-12)


def test_doubt_passes_through_a_binder():
    rounded = make("rounded", value=A)
    with precision():
        values = enclosure(integral(rounded * x, 0, 2))
    assert values.low < 2 * A * (1 - 9e-13) < 2 * A * (1 + 9e-13) < values.high
    [routine] = routines_in(*computable(meaning(integral(Termwise().of(x), 0, 1))))
    assert (routine.doubt, routine.proviso) == (Termwise.doubt, Termwise.proviso)


VAST = "exp(10**16 + exp(exp(1000)))"


@pytest.mark.parametrize("written", [VAST, f"-{VAST}", f"{VAST}**2", f"exp({VAST})"])
def test_a_number_that_overflows_is_not_infinite(written):
    size = meaning(make("abs", node(written)))
    assert infinite_sign(enclosure(node(written))) == 0
    with precision():
        assert Exact({}).sign(size, 2 * size) in (-1, None)
        assert Exact({}).sign(size, oo) in (-1, None)


def test_an_end_that_overflows_is_not_taken_for_infinity():
    with pytest.raises(UnknownError):
        enclosure(integral("1/x", 1, VAST))


@pytest.mark.parametrize(
    ("written", "sign"),
    [
        ("log(log(x))", 1),
        ("x**(1/5000)", 1),
        ("(-x)**3", -1),
        ("exp(10**30) - x", -1),
        ("x*exp(-10**30)", 1),
        ("max(floor(x), 1) + abs(-x)", 1),
        ("max(-x, 1)", 0),
        ("exp(-x)", 0),
        ("atan(x)", 0),
    ],
)
def test_a_function_of_a_divergent_series_is_infinite_if_its_limit_is(written, sign):
    assert infinite_sign(enclosure(substitute(node(written), {x: total("1/x", 1, oo)}))) == sign
