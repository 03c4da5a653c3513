"""Each published bound keeps its verdict, and the manual says what the entries say."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import riskbounds
from paper_checks.published.entries import constants, entries, verdicts
from riskbounds.expressions.divergences import DIVERGENCES, Formulas
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import variable
from riskbounds.expressions.parser import parse_relation

ENTRIES = entries()
BRACKETED = [entry for entry in ENTRIES if entry.with_constant]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_a_bound_gets_its_verdict(entry):
    assert riskbounds.referee(entry.statement, **entry.options).status == entry.verdict


@pytest.mark.parametrize("entry", BRACKETED, ids=lambda entry: entry.name)
def test_the_printed_constant_gives_the_statement_and_fits_the_bracket(entry):
    printed = float(Fraction(entry.printed))
    values = {"risk": 0.3, "empirical": 0.02, "variance": 0.1, "KL": 3, "n": 700, "delta": 0.04}
    point = {variable(name): x for name, x in (values | {"t": 1.3, "C": printed}).items()}

    def sides(text):
        relation = parse_relation("statement", text, "", DIVERGENCES)
        return Formulas(*map(meaning, relation.args)).in_floats(point)[0]

    np.testing.assert_allclose(sides(entry.with_constant), sides(entry.statement), equal_nan=False)
    assert entry.lower < (entry.upper or np.inf)
    assert entry.verdict == "refuted" or entry.lower < printed


def test_the_page_agrees_with_the_entries():
    page = (Path(__file__).parents[2] / "docs/published.md").read_text("utf-8")
    assert len(BRACKETED) >= 15
    assert f"\n\n{verdicts(ENTRIES)}\n" in page
    assert f"\n\n{constants(ENTRIES)}\n" in page
