import math
from fractions import Fraction

import numpy as np
import pytest

from riskbounds import InputError, RiskboundsError
from riskbounds.core import validation

NOT_NUMBERS = [math.nan, math.inf, True, "1", [1], 1j, 10**400, None]


def test_bad_input_is_a_value_error_under_the_one_root():
    with pytest.raises(
        ValueError, match=r"^`eta` must be a finite number > 0, got -2\.0\.$"
    ) as info:
        validation.positive("eta", np.float64(-2))
    assert isinstance(info.value, RiskboundsError)


@pytest.mark.parametrize("check", [validation.real, validation.integer])
@pytest.mark.parametrize("value", NOT_NUMBERS, ids=lambda value: str(value)[:5])
def test_what_is_not_a_finite_number_is_refused(check, value):
    with pytest.raises(InputError, match="`x`"):
        check("x", value)


@pytest.mark.parametrize(("closed", "strict"), [("at_least", "above"), ("at_most", "below")])
def test_only_closed_limits_admit_their_end(closed, strict):
    assert validation.real("x", Fraction(1, 2), **{closed: 0.5}) == 0.5
    with pytest.raises(InputError, match=r"[<>] 0\.5"):
        validation.real("x", 0.5, **{strict: 0.5})


def test_infinity_is_admitted_on_request_but_nan_never():
    assert validation.real("x", math.inf, infinite=True) == math.inf
    with pytest.raises(InputError):
        validation.real("x", math.nan, infinite=True)


def test_whole_numbers_keep_every_digit():
    assert validation.integer("n", 1e6) == 10**6
    assert validation.integer("n", 10**25 + 1) == 10**25 + 1
    for value in (1.5, 0, 11):
        with pytest.raises(InputError, match="from 1 to 10"):
            validation.integer("n", value, at_most=10)


@pytest.mark.parametrize("typed", ["2Bi", " 2bi ", "２ＢＩ"])
def test_a_choice_is_found_however_it_is_typed(typed):
    assert validation.choice("algorithm", typed, ["2A", "2Bi"]) == "2Bi"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([[1, 2], [3]], "a matrix"),
        (["1"], "a list of numbers"),
        ([1j], "a list of numbers"),
        ([], r"shape \(0,\)"),
        (1.0, r"shape \(\)"),
        ([[1, 2], [math.nan, 4]], r"nan at index \[1, 0\]"),
    ],
)
def test_bad_arrays_name_their_fault(value, cause):
    with pytest.raises(InputError, match=cause):
        validation.array("x", value, ndim=(1, 2))


def test_a_seed_gives_numpys_stream():
    assert validation.generator(3).random() == np.random.default_rng(3).random()
    with pytest.raises(InputError, match="`rng`"):
        validation.generator(-1)
