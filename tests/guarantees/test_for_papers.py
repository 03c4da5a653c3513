import re

import pytest

import riskbounds

MINE = ["x_1=2*dim/n"]
RESULTS = {
    "one size": lambda: riskbounds.bound("gaussian", n=10**6, bounds=MINE),
    "many sizes": lambda: riskbounds.bound("logistic", n="1e2:1e12", smoothing=0, bounds=MINE),
    "samples": lambda: riskbounds.samples("ctm", excess=0.01, bounds=MINE),
    "sweep": lambda: riskbounds.bound("square", n=10**6, bounds=MINE, sweep={"eta": [1e-5, 1]}),
    "check": lambda: riskbounds.check("logistic", n=[10, 10**4], replicates=3, jobs=1, bounds=MINE),
}


@pytest.fixture(scope="module", params=RESULTS)
def report(request):
    return RESULTS[request.param]()


@pytest.fixture
def tex(report, details, tmp_path):
    report.save(tmp_path / "result.tex", details=details)
    return (tmp_path / "result.tex").read_text("ascii")


@pytest.mark.parametrize("details", [False, True])
def test_formulas_are_mathematics_and_names_are_text_and_it_compiles(tex, details, compiled):
    assert re.search(r"\\caption\{.*The model is .*\$B_m = 3\$", tex)
    assert not re.search(r"[Bb]\\_|\de[-+]\d|U\+", tex)
    assert r"x\_1 is the claim $\frac{2\,M}{n}$" in tex
    assert "x_{1}" not in tex
    text = compiled(tex)
    assert "Table 1" in text
    assert ("Meaning and assumptions" in text) == details
    assert details or "Table 2" not in text


def test_each_claim_has_a_verdict_of_its_own(tmp_path):
    claims = ["tight=1e-9/n", "loose=10"]
    report = riskbounds.check("logistic", n=10, replicates=200, jobs=1, bounds=claims)
    report.save(tmp_path / "check.tex")
    head, row = re.findall(r".* \\\\", (tmp_path / "check.tex").read_text())
    assert head.endswith(r"verdict & tight & verdict & loose & verdict \\")
    assert row.endswith(r"holds & $10^{-10}$ & VIOLATED & 10 ! & holds \\")
