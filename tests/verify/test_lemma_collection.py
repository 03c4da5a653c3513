"""The lemmas in benchmarks/ are true, so a brief search must refute none of them."""

from dataclasses import replace

import pytest

from benchmarks.lemma_rate import LEMMAS
from riskbounds.verify.discovery import claim_files, opened


@pytest.mark.parametrize("file", claim_files(LEMMAS), ids=lambda f: str(f.relative_to(LEMMAS)))
def test_no_lemma_is_refuted(file):
    with opened(file) as claims:
        verdicts = [replace(claim, prove=False, cases=30).check() for claim in claims]
    assert verdicts
    assert [verdict for verdict in verdicts if verdict.status == "refuted"] == []
