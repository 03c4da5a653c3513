from dataclasses import replace

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds import InputError
from riskbounds.cli.main import cli

COIN = ([[1.0], [1.0]], [1, -1], [0.7, 0.3])
QUICK = {"smoothing": 0, "dim": 1, "effort": 0.005, "jobs": 1}


def test_a_formula_for_eta_gives_each_size_its_own(tmp_path):
    options = {"smoothing": 0, "population": COIN, "bounds": "mine=eta", "jobs": 1}
    report = riskbounds.check("logistic", n=[4, 16], eta="1/sqrt(n)", **options)
    assert report.setting["eta"] == "1/sqrt(n)"
    for n, eta in [(4, 0.5), (16, 0.25)]:
        alone = riskbounds.check("logistic", n=n, eta=eta, **options)
        # Ψ is estimated from draws that go on from one n to the next.
        ours, theirs = (
            [replace(b, measured_psi=None) for b in each.bounds if b.n == n]
            for each in (report, alone)
        )
        assert ours == theirs
    report.save(tmp_path / "eta.tex")


def test_an_attack_takes_a_formula_for_eta():
    report = riskbounds.attack("logistic", n=[4, 16], eta="1/n", bounds="mine=eta", **QUICK)
    assert [claim.value for claim in report["mine"]] == [1 / 4, 1 / 16]
    again = riskbounds.check("logistic", population=report, eta="1/n", smoothing=0, jobs=1)
    assert not any("another `eta`" in note for note in again.notes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"eta": "dim/n"}, "n alone"),
        ({"eta": "log(n - 9)"}, "At n = 10"),
        ({"eta": "1/"}, "`eta` must be a formula"),
        ({"eta": "1/n", "excess": 0.1}, "no formula"),
    ],
)
def test_a_bad_formula_for_eta_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.check("logistic", n=10, **options)


def test_an_attack_is_swept(tmp_path):
    line = "attack logistic --smoothing 0 --dim 1 --n 10 --effort 0.005 --jobs 1 --sweep eta=0.5,2"
    files = ["--output", tmp_path / "swept.json", "--plot", tmp_path / "swept.svg"]
    result = CliRunner().invoke(cli, [*line.split(), "--bound", "C/n", "--least", "C", *files])
    assert result.exit_code == 0
    assert "C's lower end" in result.stdout
    point = riskbounds.load(tmp_path / "swept.json").points[1]
    alone = riskbounds.attack("logistic", n=10, eta=2, bounds="C/n", least="C", **QUICK)
    assert point.result.least == alone.least
