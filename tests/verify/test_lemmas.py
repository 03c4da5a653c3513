"""The engine refutes every planted false lemma, and none of the true ones."""

from pathlib import Path

import pytest
import sympy

from riskbounds.verify import as_tests, run

LEMMAS = Path(__file__).parent / "lemmas"

test_true_lemma = as_tests(LEMMAS / "true_lemmas.py")


@pytest.fixture(scope="module")
def verdicts():
    return {verdict.id: verdict for verdict in run(LEMMAS / "false_lemmas.py", jobs=1).claims}


def test_every_false_lemma_is_refuted(verdicts):
    assert len(verdicts) >= 20
    assert [verdict for verdict in verdicts.values() if verdict.status != "refuted"] == []


def test_witnesses_are_shrunk_to_simple_numbers(verdicts):
    assert verdicts["curvature_one_percent_low"].witness == {"f": "0"}
    assert verdicts["fails_only_at_one_inner_point"].witness == {"x": "1/3"}
    assert verdicts["fails_only_at_an_irrational_end"].witness == {"x": "pi"}
    assert verdicts["fails_at_one_integer"].witness == {"n": "3"}
    assert sorted(verdicts["fails_only_at_a_vertex"].witness["p"]) == ["0", "0", "1"]


def test_a_witness_has_the_least_dimension_that_fails(verdicts):
    assert verdicts["fails_only_from_dimension_three"].witness["dim"] == "3"
    assert verdicts["fails_only_without_commuting"].witness["dim"] == "2"


def test_a_matrix_witness_is_one_by_separate_exact_algebra(verdicts):
    witness = verdicts["squaring_is_operator_monotone"].witness
    a, gap = (sympy.Matrix(sympy.sympify(witness[name], rational=True)) for name in ("a", "gap"))
    unit = sympy.eye(a.rows)
    for semidefinite in a - unit / 10, 2 * unit - a, gap, unit - gap:
        assert semidefinite.is_positive_semidefinite
    assert ((a + gap) ** 2 - a**2).is_positive_semidefinite is False


def test_a_refutation_says_what_it_rests_on(verdicts):
    assert "error rate of 1e-09" in verdicts["simulated_chance_too_small"].method
    assert "numeric()" in verdicts["float_function_too_large"].method
    assert verdicts["squared_triangle_inequality"].method == "search, confirmed"
