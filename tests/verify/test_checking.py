import math

import numpy as np
import pytest

from riskbounds import InputError
from riskbounds.verify import (
    Choice,
    Distribution,
    Finite,
    Matrix,
    PositiveDefinite,
    Real,
    Size,
    Symbol,
    Vector,
    at_most,
    checking,
    claim,
    equal,
    exp,
    eye,
    implies,
    log,
    monte_carlo,
    numeric,
    sin,
    sqrt,
    zeta,
)

UNIT = Real(0, 1)


def verdict(function, **options):
    return claim(function, **options).check()


def test_a_claim_takes_its_name_and_statement_from_its_function():
    @claim(source="Lemma 1", x=Real(above=0))
    def tangent(x):
        """The logarithm lies
        below its tangent.

        Nothing else belongs to the statement.
        """
        return log(x) <= x - 1

    result = tangent.check()
    assert (result.id, result.source, result.domain) == ("tangent", "Lemma 1", "x ∈ (0, ∞)")
    assert result.statement == "The logarithm lies below its tangent."
    assert result.as_expected


def test_tightness_is_the_largest_ratio_and_its_place():
    tightness = verdict(lambda x: x * exp(-x) <= 2, x=Real(0)).tightness
    assert tightness.ratio == pytest.approx(1 / (2 * math.e), rel=1e-5)
    assert tightness.at == {"x": "1"}


def test_sampling_never_proves():
    assert verdict(lambda x: x**2 <= x, x=UNIT).status == "proved"
    assert verdict(lambda x: x**2 <= x, x=UNIT, prove=False).status == "tested"
    assert verdict(lambda: at_most(numeric(lambda: 0.5, error=0), 1)).status == "tested"


def test_a_proof_on_part_of_the_domain_is_not_called_a_proof():
    result = verdict(lambda x: sin(x) ** 2 + sin(x + 1) ** 2 <= 1.9, x=Real())
    assert (result.status, result.reason) == ("tested", "proved only for x ∈ [-100, 100]")


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: implies(x > 2, x >= 0), "only 0 of 2000 cases met the assumptions"),
        (lambda x: implies(abs(x - 0.3) < 1e-5, zeta(x + 2) >= 1), "met the assumptions"),
        (lambda x: sqrt(x - 0.5) <= 1, "sqrt(x - 1/2) has no value there: assume 0 ≤ x - 1/2"),
        (lambda x: x * log(x) <= 0, "log(x) has no value there: assume 0 < x with implies"),
        (lambda x: at_most(numeric(math.exp, x), 2), "no error to rely on"),
        (lambda x: at_most(numeric(lambda x: math.nan, x), 2), "has no value"),
        (lambda x: at_most(monte_carlo(lambda g, k, x: g.normal(x, 1, k), x), 0.5), "`within`"),
        (lambda x: at_most(exp(1000 + x) - exp(1000), exp(1002)), "NaN or overflowed"),
    ],
)
def test_inconclusive_claims_say_why(function, reason):
    result = verdict(function, x=UNIT, prove=False)
    assert result.status == "inconclusive"
    assert reason in result.reason


def test_assumptions_that_nothing_meets_prove_nothing():
    assert verdict(lambda x: implies(x > 2, x**2 <= x), x=UNIT).status == "inconclusive"


def test_assumptions_may_rule_out_some_sizes():
    assert (
        verdict(lambda n, x: implies(n > 1, x**n <= x**2), n=Size(1, 3), x=UNIT).status == "proved"
    )


def test_a_search_that_outruns_its_budget_is_inconclusive(monkeypatch):
    def endless(x):
        while True:
            sum(range(1000))

    monkeypatch.setattr(checking, "SEARCH_SECONDS", 0.05)
    assert verdict(endless, x=UNIT).reason == "the budget of 0.05 s ran out"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: 1 <= 2, "write equal(a, b)"),
        (lambda x: None, "Expected a relation"),
        (lambda x: [], "concludes nothing"),
        (lambda x: math.log(x) <= 1, "use the functions of riskbounds.verify"),
        (lambda x: np.exp(x) <= 3, "numeric()"),
        (lambda x: max(x, 1 - x) <= 1, "neither true nor false"),
        (lambda x: at_most(0, x) and at_most(x, 1), "neither true nor false"),
        (lambda x: x <= Symbol("y"), "y is not a variable"),
        (lambda x: implies(equal(exp(x), 2 - x), x <= 1), "substitute for a variable"),
        (lambda x: equal(eye(2), x), "one shape"),
        (lambda x: at_most(Matrix([[0, x], [0, 0]]), eye(2)), "symmetric"),
        (lambda x: at_most(monte_carlo(lambda g, k: g.normal(size=k), within=(0, 1)), x), "drew"),
        (lambda x: at_most(monte_carlo(lambda g, k: 1.0), x), "must return 4000 numbers"),
    ],
)
def test_a_slip_in_a_claim_is_explained(function, message):
    result = verdict(function, x=UNIT)
    assert result.status == "inconclusive"
    assert message in result.reason
    assert "test_checking.py" in result.reason


@pytest.mark.parametrize(
    ("x", "status", "reason"),
    [
        (1e-6, "refuted", "≤ 1000 is false"),
        (0.5, "inconclusive", "holds at the supplied witness"),
        (-1e-6, "inconclusive", "outside the domain"),
    ],
)
def test_a_supplied_witness_is_confirmed_or_rejected(x, status, reason):
    result = verdict(lambda x: x**-2 <= 1000, x=Real(above=0), witness={"x": x})
    assert result.status == status
    assert reason in result.reason
    assert float(result.witness["x"]) == x


def test_a_supplied_witness_may_hold_arrays_and_distributions():
    domains = {"k": Size(1, 2), "m": Vector("k"), "v": PositiveDefinite("k", 1, 3)}
    witness = {"k": 2, "m": [0.6, 0.8], "v": [[2, 1], [1, 2]], "law": Finite([0, 1], [0.5, 0.5])}
    result = verdict(
        lambda k, m, v, law: at_most(m.dot(v * m), 2 + law.mean()),
        **domains,
        law=Distribution(2, UNIT),
        witness=witness,
    )
    assert (result.status, result.reason) == ("refuted", "2.96 ≤ 2.5 is false")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs one domain"),
        ({"x": UNIT, "y": UNIT}, "needs one domain"),
        ({"x": (0, 1)}, "`x` must be a domain"),
        ({"x": UNIT, "expected": "true"}, "`expected` must be one of"),
        ({"x": UNIT, "cases": 10**9}, "`cases`"),
        ({"x": UNIT, "witness": {"y": 1}}, "`witness`"),
        ({"x": Choice(*range(257))}, "past the limit"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        claim(lambda x: x <= 1, **options)


def test_an_assumption_may_be_about_a_choice_alone():
    chosen = verdict(lambda n, x: implies(n != 2, at_most(n * x, 1)), n=Size(1, 3), x=UNIT)
    assert (chosen.status, chosen.witness["n"]) == ("refuted", "3")


def test_a_tiny_float_is_not_rounded_away():
    assert verdict(lambda x: at_most(1 + x + 1e-20, 1 + x), x=UNIT).status != "proved"
    assert verdict(lambda x: at_most(0.3 * x, 0.1 * x + 0.2 * x), x=UNIT).status == "proved"
