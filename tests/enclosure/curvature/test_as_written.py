"""A constant needs a loss that has a value everywhere, and a slope needs one without jumps."""

import mpmath as mp
import pytest
import sympy

from riskbounds import curvature


@pytest.mark.parametrize("smoothing", [0, 0.01])
@pytest.mark.parametrize(
    ("loss", "where", "needs"),
    [
        ("sin(exp(log(f)))", None, "f > 0"),
        ("f/f*f**2", None, "f ≠ 0"),
        ("sqrt(f)**2", None, "f ≥ 0"),
        ("sin(f) + log(f) - log(f)", "f=0:1", "f > 0"),
        ("sin(f) + 0*asin(f)", None, "≥ 0"),
        ("sin(f)*(1/f)**0", None, "f ≠ 0"),
        ("a/a*sin(f)", "a=-1:2", "a ≠ 0"),
        ("sin(y - f)*(y - f)/(y - f)", "y=real", "y - f ≠ 0"),
        ("sin(f)*(exp(f) - 3)/(exp(f) - 3)", None, "exp(f) - 3 ≠ 0"),
        ("tan(f)*cos(f)", None, "cos(f) ≠ 0"),
    ],
)
def test_what_cancels_must_have_a_value(loss, where, needs, smoothing):
    report = curvature(loss, where=where, smoothing=smoothing)
    for constant in report.curvature, report.slope, report.range:
        assert (constant.status, constant.upper) == ("unknown", None)
        assert "real and finite" in constant.reason
        assert constant.reason.endswith(needs)


def test_the_reason_names_the_place():
    assert "near f = 1.09861:" in curvature("f/(exp(f) - 3)*(exp(f) - 3)").slope.reason


def test_a_shift_must_have_a_value_before_it_is_absorbed():
    slope = curvature("sin(y - f) + log(y) - log(y)", where="y=real").slope
    assert (slope.status, slope.upper) == ("unknown", None)
    assert curvature("sin(y - f)*y/y", where="y=1:2").slope.upper == 1


@pytest.mark.parametrize(
    ("loss", "where", "slope"),
    [
        ("sin(exp(log(f)))", "f=1:inf", 1),
        ("sqrt(f)**2", "f=0:inf", 1),
        ("a/a*sin(f)", "a=1:2", 1),
        ("sqrt((y - f)**2)", "y=real", 1),
        ("-log(1/2 + atan(y - f)/pi)*0 + sin(f)", "y=real", 1),
        ("sign(f)*f + floor(f)", "f=2.25:2.75", 1),
        ("a**sin(f)*0 + Heaviside(a)*f", "a=1:2", 1),
        ("xlogy(y, sigmoid(f))", "y=0,2", 2),
        ("atan(2**f)", None, mp.log(2) / 2),
        ("(1 - sign(a)**2)*3*sin(f)", "a=-1:1", 3),
    ],
)
def test_a_loss_that_is_defined_and_continuous_has_its_slope(loss, where, slope):
    found = curvature(loss, where=where).slope
    assert found.status in ("proved", "loose")
    assert found.lower - 1e-15 <= slope <= found.upper + 1e-15
    assert found.upper == pytest.approx(slope)


@pytest.mark.parametrize(
    ("loss", "spread"),
    [
        ("sign(f)", 2),
        ("Heaviside(f - 1)", 1),
        ("sin(floor(f))", 1.99),
        ("1 - sign(f)**2", 1),
        (sympy.Piecewise((0, sympy.Symbol("f") < 0), (1, True)), 1),
    ],
    ids=str,
)
def test_a_jump_leaves_only_the_range(loss, spread):
    report = curvature(loss)
    for constant in report.curvature, report.slope:
        assert (constant.status, constant.upper) == ("unknown", None)
        assert "may jump" in constant.reason
    assert report.range.upper >= spread


def test_a_kink_that_was_not_cut_adds_nothing_to_the_lower_end(monkeypatch):
    """The loss is 0, but one-sided slopes that are mixed at f = 0 are not."""
    monkeypatch.setattr("riskbounds.enclosure.curvature.constants._WORK", 1000)
    for loss in "max(sin(f), -sin(f))", "max(-sin(f), sin(f))":
        assert curvature(f"abs(sin(f)) - {loss}", where="f=-0.01:0.01").slope.lower <= 0
