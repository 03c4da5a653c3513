import mpmath as mp
import pytest

from riskbounds.checker.terms import make
from riskbounds.core.balls import precision
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.tails import Tail

SCORE, A = (make("real", value=name) for name in "fa")


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    "text",
    [
        "softplus(f) - max(f, 0)",
        "f**2*(sqrt(1 + f**2) - abs(f))/f",
        "f*erfc(abs(f))*exp(f**2)",
        "f*(pi/2 - atan(abs(f)))",
        "asinh(abs(f)) - log(abs(f))",
        "(1 + 1/f)**f",
        "log(f**2)**3/f",
        "f**6*exp(-abs(f))",
        "(1 - tanh(abs(f)/50))*cosh(f/25)",
        "f*sin(1/f) + cos(f)/f",
        "f**2*exp(-exp(abs(f)/9))",
        "sqrt(abs(f))*log(1 + 1/f**2 + (1 + f**2)**-a)",
        "(2 + f**2)**0.12345/abs(f)",
        "log(abs(f))**a/sqrt(abs(f))",
        "log(log(abs(f)))/log(abs(f))",
        "floor(f)/f + ceiling(1/f)",
        "f*(loggamma(abs(f) + 1) - loggamma(abs(f)) - log(abs(f) + 1))",
        "f*(digamma(abs(f)) - log(abs(f))) + f**2*polygamma(2, abs(f))",
        "gamma(abs(f) + 0.5)/gamma(abs(f))/sqrt(abs(f))",
        "3**abs(f)/factorial(abs(f))",
        "abs(sin(f)/f)*f",
    ],
)
def test_a_tail_bound_holds_at_every_point_tried(text, direction, term, oracle):
    box = Box({A: (0.5, 2)})
    for start in (4, 256):
        with precision(), mp.workdps(300):
            scores = [direction * start * mp.mpf(1.25) ** k for k in range(12)]
            values = [oracle(text, f=score, a=a) for score in scores for a in (0.5, 1, 2)]
            tail = Tail(SCORE, direction, start, box)
            for sign in (1, -1):
                top = tail.bound(sign * term(text)).upper
                assert max(sign * value for value in values) <= top + mp.mpf(10) ** -280
                # A tail may start too early for its terms to have begun to fall.
                assert top < mp.inf or start == 4


@pytest.mark.parametrize("text", ["log(100 - f)", "0*sqrt(sin(f))", "f + 1/(a - 1)", "f + a*b/b"])
def test_a_term_that_may_be_undefined_has_no_bound(text, term):
    with precision():
        assert Tail(SCORE, 1, 4, Box({A: (0.5, 2)})).bound(term(text)) is None


@pytest.mark.parametrize("text", ["f*exp(-exp(f))", "f**2/gamma(f)", "f**3*exp(-f*log(f))"])
def test_a_factor_that_is_positive_but_vanishes_proves_no_growth(text, term):
    with precision():
        assert Tail(SCORE, 1, 4, Box({})).bound(term(text)).lower <= 0
