import mpmath as mp
import pytest
import sympy

from riskbounds.core.balls import precision
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.parser import SCORE, read
from riskbounds.enclosure.tails import Tail

A = sympy.Symbol("a", real=True)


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
    ],
)
def test_a_tail_bound_holds_at_every_point_tried(text, direction):
    expression = read("loss", text)
    oracle = sympy.lambdify([SCORE, A], expression, "mpmath")
    box = Box({A: (0.5, 2)})
    for start in (4, 256):
        with precision(), mp.workdps(300):
            scores = [direction * start * mp.mpf(1.25) ** k for k in range(12)]
            values = [oracle(score, mp.mpf(a)) for score in scores for a in (0.5, 1, 2)]
            tail = Tail(SCORE, direction, start, box)
            for sign in (1, -1):
                top = tail.bound(sign * expression).upper
                assert max(sign * value for value in values) <= top + mp.mpf(10) ** -280
                # A tail may start too early for its terms to have begun to fall.
                assert top < mp.inf or start == 4
