import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbounds.checker.terms import PI, add, exp, make
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum

x, y = (make("real", value=name) for name in "xy")
oo = math.inf


@pytest.mark.parametrize(
    ("text", "box", "exact"),
    [
        ("x*exp(-x)", {x: (0, 30)}, "exp(-1)"),
        ("sqrt(x) - x", {x: (0, 3)}, "0.25"),
        ("1 - abs(3*x - 1)", {x: (-5, 5)}, "1"),
        ("x*y*(1 - x - y)", {x: (0, 1), y: (0, 1)}, "mpf(1)/27"),
        ("x/(1 + x**2)", {x: (-100, 100), y: (-oo, oo)}, "0.5"),
        ("1/(1 + (x - 7)**2)", {x: (-oo, oo)}, "1"),
        ("-x", {x: (Fraction(1, 10), oo)}, "mpf(-1)/10"),
        ("x", {x: (0, PI)}, "pi"),
        # Sampling would miss this spike.
        ("exp(-10**12*(7*x - 1)**2)", {x: (-1000, 1000)}, "1"),
    ],
)
def test_known_suprema(text, box, exact, term, oracle):
    found = supremum(term(text), box)
    assert found.converged
    assert found.upper - found.lower <= 1e-6 * abs(found.lower)
    with mpmath.workdps(60):
        assert found.lower <= oracle(exact) <= found.upper
        witness = {each.value: in_mpmath(at) for each, at in found.witness.items()}
        assert oracle(text, **witness) >= found.lower
        for each, (low, high) in Box(box).items():
            assert in_mpmath(low) <= witness[each.value] <= in_mpmath(high)


def in_mpmath(end):
    """A fraction, a multiple of π or ±∞."""
    if end.op == "number":
        return mpmath.mpf(int(end.value.p)) / int(end.value.q)
    if end.op == "infinity":
        return end.value * oo
    return mpmath.pi * (1 if end is PI else in_mpmath(end.args[0]))


@settings(max_examples=25)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=7), st.integers(1, 200))
def test_any_budget_encloses_a_polynomials_maximum(coefficients, budget):
    turns = np.roots(np.polyder(coefficients)).real
    exact = np.polyval(coefficients, [-2, 3, *np.clip(turns, -2, 3)]).max()
    polynomial = add(*(c * x**k for k, c in enumerate(reversed(coefficients))))
    found = supremum(polynomial, {x: (-2, 3)}, budget=budget)
    assert found.lower - 1e-9 <= exact <= found.upper + 1e-9
    assert found.boxes <= budget + 4


@pytest.mark.parametrize("text", ["x - 5*sign(x - 1/3)", "x - 5 - 10*floor(x/2 - 1/6)"])
def test_a_jump_is_not_taken_for_a_monotone_stretch(text, term):
    found = supremum(term(text), {x: (-1, 1)}, budget=300)
    assert found.lower <= 16 / 3 <= found.upper < 5.34


def test_constraints():
    box = {x: (-2, 2), y: (-2, 2)}
    found = supremum(x + y, box, constraints=[1 - x**2 - y**2], relative=1e-2)
    assert found.converged
    assert found.lower <= math.sqrt(2) <= found.upper
    assert found.witness[x].value ** 2 + found.witness[y].value ** 2 <= 1


def test_constraints_that_nothing_meets():
    found = supremum(x, {x: (0, 1)}, constraints=[x - 2])
    assert (found.upper, found.witness) == (-math.inf, None)


def test_a_threshold_ends_the_search_early():
    problem = x * exp(-x), {x: (0, 30)}
    below, above = (supremum(*problem, threshold=level) for level in (0.5, 0.3))
    assert below.upper <= 0.5
    assert above.lower > 0.3
    assert max(below.boxes, above.boxes) < supremum(*problem).boxes


@pytest.mark.parametrize("text", ["1/x", "-sqrt(x)", "x/x", "log(x)"])
def test_an_undefined_point_leaves_no_upper_bound(text, term):
    found = supremum(term(text), {x: (-1, 1)}, budget=300)
    assert found.upper == math.inf
    assert not found.converged


def test_an_empty_interval_is_refused():
    with pytest.raises(ValueError, match="empty"):
        supremum(x, {x: (1, 0)})
