import pytest

import riskbounds
from riskbounds import InputError
from riskbounds.simulation.attack.least import Least, grows

QUICK = {"smoothing": 0, "dim": 1, "effort": 0.005, "jobs": 1}


def test_a_wrong_rate_needs_a_constant_that_grows(tmp_path):
    report = riskbounds.attack("logistic", n=[10, 300], bounds="mine=C/n**2", least="C", **QUICK)
    assert not report.violated
    assert "grows with n" in report.headline()
    for end, bracket in zip(report.least, report.brackets, strict=True):
        assert 0 < end.lower <= end.found
        assert end.lower == pytest.approx(bracket.lower * end.n**2, rel=1e-4)
        assert end.lower <= bracket.lower * end.n**2
    report.save(tmp_path / "least.json")
    assert riskbounds.load(tmp_path / "least.json").least == report.least
    assert "C" not in report.setting


def test_a_limit_that_only_tightens_is_not_growth():
    assert not grows([Least(10, 0.5, 1.0), Least(100, 0.9, 1.0)])
    assert not grows([Least(10, 0.5, 0.5)])


@pytest.mark.parametrize(
    ("bounds", "least", "cause"),
    [
        (None, "C", "exactly one"),
        ("1/(C*n)", "C", "weakens"),
        ("dim/n", "C", "weakens"),
        ("M/n", "M", "weakens"),
        ("eta/n", "eta", "not an option"),
    ],
)
def test_a_constant_without_a_lower_end_is_refused(bounds, least, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.attack("logistic", n=10, bounds=bounds, least=least, **QUICK)


def test_a_claim_that_a_negative_risk_turns_round_gets_no_lower_end():
    narrow = {"noise": 0.01, "target_bound": 0.05, "input_norm": 0.05, "replicates": 20}
    claim = "mine=risk <= C*best_risk"
    report = riskbounds.attack("gaussian", n=5, claims=claim, least="C", **narrow, **QUICK)
    assert report.least[0].lower == 0
