"""Each step, offered a false goal, must refuse or leave a goal that is false too."""

import pytest
from flint import fmpq

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.rules import RULES
from riskbounds.checker.terms import HALF, INFINITY, ONE, ZERO, exp, log, make, number
from riskbounds.checker.work import RejectedError, budget
from riskbounds.verify.proof.search import prove

X, Y, Z, T = (make("real", value=name) for name in "xyzt")
N, K = make("integer", value="n"), make("bound", value=0)
RISING = (True, False, False, False)
MATRIX = (X, Y, Y, Z)
LEAST = make("eig", *MATRIX, value=0)
HARMONIC, POLE = make("sum", K**-1, ONE, INFINITY), make("integral", K**-2, -ONE, ONE)


def goal(term, *facts, strict=False):
    return Goal(tuple(map(Fact, facts)), term, strict)


def exists(total):
    return goal(make("exists", total), strict=True)


FALSE = {
    "a form that is nowhere defined": (goal(X), "rewrite", (X + 0 * log(-exp(X)), ())),
    "a lemma that is nowhere defined": (goal(X), "rewrite", (X, (Fact((-exp(X)) ** HALF),))),
    "a test that is nowhere defined": (goal(X), "contradiction", (log(-exp(X)),)),
    "a root of a square": (goal(X), "rewrite", ((X**2) ** HALF, ())),
    "an integer at a half": (goal(X**2 - X), "instance", ((N,), (X,), (), N**2 - N)),
    "squares of a negative side": (goal(X - 1, -X - 2), "increasing", (X**2, ONE**2)),
    "a falling power": (goal(X - 2, X - 1, 2 - X), "increasing", (X**-1, number(2) ** -1)),
    "rising across a pole": (goal((1 - X) ** -1, X), "minimum", (X, ZERO, *RISING)),
    "rising across a jump": (goal(-make("floor", X), X), "minimum", (X, ZERO, *RISING)),
    "rising on one side only": (goal(X), "minimum", (X, ZERO, *RISING)),
    "a fact that fails on the way": (goal(X**2 - 4 * X, X - 3), "minimum", (X, ZERO, *RISING)),
    "an end that moves": (goal(-ONE * X, X), "minimum", (X, X - X, *RISING)),
    "steep at its own end": (
        goal(X, X, strict=True),
        "minimum",
        (X, ZERO, True, False, False, True),
    ),
    "the wrong infinity": (goal(-exp(-X)), "minimum", (X, INFINITY, True, False, True, False)),
    "concave beyond its ends": (goal(X - X**2), "concave", (X, ZERO, ONE, False, False)),
    "induction over the reals": (goal(X**2 - X, X), "induction", (X, ZERO)),
    "induction from too far on": (goal(N - 3, N), "induction", (N, number(3))),
    "induction with a lower bound": (goal(N**2 - 4 * N, N - 2), "induction", (N, ZERO)),
    "a divergent series": (exists(HARMONIC), "primitives", (HARMONIC, T, ZERO, log(T))),
    "a primitive with a pole": (exists(POLE), "primitives", (POLE, T, -(T**-1), -(T**-1))),
    "an integrand with a pole": (exists(POLE), "proper", ()),
    "a piece left out": (goal(X, X + 1, 1 - X), "bisect", (((X, number(fmpq(1, 2))), ()),)),
    "a Taylor polynomial with no remainder": (goal(HALF - X**8, X + 1, 1 - X), "bisect", (((),),)),
    "a Taylor model across a pole": (goal(2 + (X - HALF) ** -1, X + 4, 1 - X), "bisect", (((),),)),
    "a Taylor model across a kink": (
        goal(X + 1 - make("abs", X + 1), X + 2, 2 - X),
        "bisect",
        (((),),),
    ),
    "an eigenvector that is not new": (goal(X**2 + Y**2 - 1), "eigenvector", (LEAST, (X, Y))),
    "an entry is not invariant": (goal(-(Y**2)), "diagonalise", ((MATRIX,), (), (), False)),
    "nor is a fact about one": (
        goal(X * Z - Y**2, X, Z),
        "diagonalise",
        ((MATRIX,), (), (), False),
    ),
    "congruence of any matrix": (goal(X * Z - Y**2), "diagonalise", ((MATRIX,), (), (), True)),
    "a coordinate is not invariant": (goal(X), "align", (((X, Y),),)),
}


def is_proved(each):
    return prove(Statement(each.facts, (Fact(each.term, each.strict),)), 20_000).proof is not None


@pytest.mark.parametrize("name", FALSE)
def test_a_false_goal_does_not_follow(name):
    false, rule, arguments = FALSE[name]
    try:
        with budget(100_000):
            left = RULES[rule](false, *arguments)
    except RejectedError:
        return
    assert not all(map(is_proved, left))


def test_a_true_goal_does():
    left = RULES["minimum"](goal(exp(X) - 1 - X, X), X, ZERO, *RISING)
    assert all(map(is_proved, left))
