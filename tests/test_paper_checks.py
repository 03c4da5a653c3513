"""Every claim in paper_checks must keep the status that it expects."""

from pathlib import Path

from riskbounds.verify import as_tests

test_claims = as_tests(Path(__file__).parents[1] / "paper_checks")
