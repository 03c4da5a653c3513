import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, exp, oo, sqrt

from riskbounds.enclosure.branch_and_bound import supremum

x, y = sympy.symbols("x y")


@pytest.mark.parametrize(
    ("expression", "box", "exact"),
    [
        (x * exp(-x), {x: (0, 30)}, exp(-1)),
        (sqrt(x) - x, {x: (0, 3)}, Rational(1, 4)),
        (1 - abs(x - Rational(1, 3)), {x: (-5, 5)}, 1),
        (x * y * (1 - x - y), {x: (0, 1), y: (0, 1)}, Rational(1, 27)),
        (x / (1 + x**2), {x: (-100, 100), y: (-oo, oo)}, Rational(1, 2)),
        (1 / (1 + (x - 7) ** 2), {x: (-oo, oo)}, 1),
        (-x, {x: (Fraction(1, 10), oo)}, Rational(-1, 10)),
        (x, {x: (0, sympy.pi)}, sympy.pi),
        # Sampling would miss this spike.
        (exp(-(10**12) * (x - Rational(1, 7)) ** 2), {x: (-1000, 1000)}, 1),
    ],
    ids=str,
)
def test_known_suprema(expression, box, exact):
    found = supremum(expression, box)
    assert found.converged
    assert Rational(found.lower) <= exact <= Rational(found.upper)
    assert found.upper - found.lower <= 1e-6 * abs(found.lower)
    assert expression.subs(found.witness) >= Rational(found.lower)
    assert all(low <= found.witness[symbol] <= high for symbol, (low, high) in box.items())


@settings(max_examples=25)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=7), st.integers(1, 200))
def test_any_budget_encloses_a_polynomials_maximum(coefficients, budget):
    turns = np.roots(np.polyder(coefficients)).real
    exact = np.polyval(coefficients, [-2, 3, *np.clip(turns, -2, 3)]).max()
    found = supremum(sympy.Poly(coefficients, x).as_expr(), {x: (-2, 3)}, budget=budget)
    assert found.lower - 1e-9 <= exact <= found.upper + 1e-9
    assert found.boxes <= budget + 4


def test_a_jump_is_not_taken_for_a_monotone_stretch():
    found = supremum(x - 5 * sympy.sign(x - Rational(1, 3)), {x: (-1, 1)}, budget=300)
    assert found.lower <= 16 / 3 <= found.upper < 5.34


def test_constraints():
    box = {x: (-2, 2), y: (-2, 2)}
    found = supremum(x + y, box, constraints=[1 - x**2 - y**2], relative=1e-2)
    assert found.converged
    assert found.lower <= math.sqrt(2) <= found.upper
    assert found.witness[x] ** 2 + found.witness[y] ** 2 <= 1


def test_constraints_that_nothing_meets():
    found = supremum(x, {x: (0, 1)}, constraints=[x - 2])
    assert (found.upper, found.witness) == (-math.inf, None)


def test_a_threshold_ends_the_search_early():
    problem = x * exp(-x), {x: (0, 30)}
    below, above = (supremum(*problem, threshold=level) for level in (0.5, 0.3))
    assert below.upper <= 0.5
    assert above.lower > 0.3
    assert max(below.boxes, above.boxes) < supremum(*problem).boxes


@pytest.mark.parametrize("expression", [1 / x, -sqrt(x), sympy.floor(x), sympy.log(x)], ids=str)
def test_an_undefined_point_leaves_no_upper_bound(expression):
    found = supremum(expression, {x: (-1, 1)}, budget=300)
    assert found.upper == math.inf
    assert not found.converged


def test_an_empty_interval_is_refused():
    with pytest.raises(ValueError, match="empty"):
        supremum(x, {x: (1, 0)})
