import pytest


@pytest.fixture(autouse=True)
def _enclosures_alone(monkeypatch):
    """The second proof takes most of the time, and tests/verify/test_curvature.py covers it."""
    monkeypatch.setattr("riskbounds.verify.curvature.checking.EFFORT", 0)
