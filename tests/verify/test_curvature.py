import json

import pytest

from riskbounds import curvature
from riskbounds.enclosure.curvature.constants import Ceiling, Prover
from riskbounds.enclosure.curvature.domains import read_domains
from riskbounds.enclosure.curvature.reading import read
from riskbounds.verify import Real, claim, erfc, log, sqrt
from riskbounds.verify.curvature.checking import is_checked
from riskbounds.verify.curvature.report import CurvatureReport


@pytest.mark.parametrize(
    ("loss", "where", "checked"),
    [
        ("softplus(-y*f)", "y=±1", ("curvature", "slope")),
        ("log(1 + exp(1000*(f - 77)))/100000", None, ("curvature", "slope")),
        ("a*exp(f)", ["a=1:2", "f=-1:2"], ("curvature", "slope", "range")),
        ("min(f**2, 2)", None, ("range",)),
        ("log(1e20 + f)", None, ()),
    ],
)
def test_a_report_names_the_constants_that_were_checked(loss, where, checked):
    report = curvature(loss, where=where)
    assert report.checked == checked
    assert repr(report).count("checked") == len(checked)
    assert CurvatureReport.from_dict(json.loads(report.to_json())) == report


@pytest.mark.parametrize(
    ("loss", "where", "ceiling"),
    [
        ("softplus(f)", None, Ceiling(2, 1, 0.2499999)),
        ("-softplus(f)", None, Ceiling(1, -1, 0.9999999)),
        ("a*f**2", "a=1,2", Ceiling(2, 1, 3.0)),
        ("abs(f)", None, Ceiling(2, 1, 0.0)),
        ("log(f)", "f=-2:-1", Ceiling(2, 1, 0.0)),
    ],
)
def test_a_false_ceiling_is_not_accepted(loss, where, ceiling):
    assert not is_checked(Prover(read("loss", loss), read_domains(where)).cases, [ceiling])


def test_curvature_and_verify_both_prove_probit_on_the_whole_line():
    @claim(f=Real())
    def probit(f):
        return (-log(erfc(-f / sqrt(2)) / 2)).diff(f, 2) <= 1

    assert probit.check().checked
    assert curvature("-log(normcdf(f))").checked == ("curvature",)
