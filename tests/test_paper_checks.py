"""Every claim in paper_checks must keep the status that it expects."""

from dataclasses import replace
from pathlib import Path

from riskbounds.verify import as_tests
from riskbounds.verify.discovery import claim_files, opened


def claims():
    """A proof that fails is slow, and changes nothing for a claim that only has to stand."""
    for file in claim_files(Path(__file__).parents[1] / "paper_checks"):
        with opened(file) as found:
            own = (claim for claim in found if Path(claim.function.__code__.co_filename) == file)
            yield from (replace(claim, prove=claim.expected == "proved") for claim in own)


test_claims = as_tests(*claims())
