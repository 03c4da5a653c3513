import math

import mpmath as mp
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from riskbounds import InputError, kl_inverse


def divergence(q, r):
    if r >= 1:
        return mp.inf
    return (q * mp.log(q / r) if q else 0) + (1 - q) * (mp.log1p(-q) - mp.log1p(-r))


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.floats(-320, 3).map(lambda power: 10.0**power))
@example(0.0, 5e-324)
@example(1 - 2**-53, 1e-30)
@example(0.5, 1e-33)
@example(0.1, 30.0)
def test_it_is_never_below_the_true_value_and_within_1e_12_of_it(risk, budget):
    result = kl_inverse(risk, budget)
    with mp.workdps(400):
        q, r = mp.mpf(risk), mp.mpf(result)
        assert q < r <= 1
        assert divergence(q, r) >= budget
        assert r - 1e-12 <= q or divergence(q, r - 1e-12) < budget


@pytest.mark.parametrize(
    ("risk", "budget", "digits"),
    [(0.1, 0.05, "0.22007860110692463"), (0, 0.01, "0.00995016625083194")],
)
def test_values_that_other_tools_round_down(risk, budget, digits):
    with mp.workdps(50):
        exact = mp.findroot(lambda r: divergence(mp.mpf(risk), r) - budget, mp.mpf(digits))
        assert abs(exact - mp.mpf(digits)) < 1e-16
        assert exact <= kl_inverse(risk, budget) < exact + 1e-12


@pytest.mark.parametrize(
    ("risk", "budget", "expected"), [(1, 0.5, 1), (0.1, math.inf, 1), (0.3, 0, 0.3), (0, 1e300, 1)]
)
def test_its_ends(risk, budget, expected):
    assert kl_inverse(risk, budget) == expected


@pytest.mark.parametrize(
    ("risk", "budget"), [(math.nan, 0.1), (1.2, 0.1), (0.1, -1), (0.1, math.nan), ("0.1", 1)]
)
def test_nonsense_is_refused(risk, budget):
    with pytest.raises(InputError):
        kl_inverse(risk, budget)
