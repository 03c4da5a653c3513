import re

import pytest

import riskbounds
from riskbounds.report.tables import Table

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


def saved(report, tmp_path):
    report.save(tmp_path / "result.tex")
    return (tmp_path / "result.tex").read_text()


def test_a_swept_check_gives_each_claim_a_verdict_and_a_meaning(tmp_path):
    options = {"n": 10, "replicates": 100, "jobs": 1, "bounds": ["tight=1e-9/n", "loose=4; bayes"]}
    tex = saved(riskbounds.check("logistic", sweep={"eta": [1, 2]}, **options), tmp_path)
    assert tex.count(r"& $10^{-10}$ & VIOLATED") == tex.count(r"& 4 & holds \\") == 2
    assert "loose: how far the Bayes risk" in tex


def test_a_bound_that_is_conditional_at_one_point_of_a_sweep_keeps_its_asterisk():
    options = {"n": 1000, "target_rms": 2, "sweep": {"smoothing": [0, 0.01]}}
    (table, *_) = riskbounds.bound("gaussian", **options).tables()
    assert "uniform*" in table.columns


def test_formulas_say_what_was_computed(tmp_path):
    claims = ["dim/n", "M*log(1/delta)/n; confidence=0.9", "c=hessian*classes/n;"]
    tex = saved(riskbounds.bound("softmax", n=100, dim=2, bounds=claims), tmp_path)
    assert "$M = 2$" not in tex
    assert r"claim is the claim $\frac{\text{dim}}{n}$." in tex
    assert re.search(r"claim2 is the claim .*\$\\delta = 0.1\$", tex)
    assert r"c is the claim $\frac{B_H\,K}{n}$." in tex


def test_a_level_near_1_is_not_shown_as_1(tmp_path):
    report = riskbounds.bound("logistic", n=100, confidence=1 - 1e-9)
    assert "probability 0.999999999," in report.headline()
    assert "confidence $0.999999999$" in saved(report, tmp_path)


@pytest.mark.parametrize("letters", range(1, 14))
def test_a_wide_table_is_a_float_that_keeps_each_verdict_beside_its_claim(letters):
    head = ["n", "at most", *(each for i in "123456" for each in (i * letters, "verdict"))]
    tex = Table("Wide", head, [["10", "0.011 (leave-one-out)", *["0.1", "holds"] * 6]]).as_latex()
    assert tex.startswith(r"\begin{table*}")
    assert all(f"{i * letters} & verdict" in tex for i in "123456")
