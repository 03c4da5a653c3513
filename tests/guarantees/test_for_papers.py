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


@pytest.fixture(params=RESULTS)
def tex(request, tmp_path):
    RESULTS[request.param]().save(tmp_path / "result.tex")
    return (tmp_path / "result.tex").read_text("ascii")


def test_our_notation_is_mathematics_and_the_users_is_text_and_it_compiles(tex, compiled):
    assert re.search(r"\\caption\{.*The model is .*\$B_m = 3\$", tex)
    assert not re.search(r"[Bb]\\_|\de[-+]\d|U\+", tex)
    assert r"x\_1=2{*}dim/n" in tex
    assert "x_{1}" not in tex
    assert "Table 1" in compiled(tex)
