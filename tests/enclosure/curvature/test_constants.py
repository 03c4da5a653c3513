import json

import mpmath as mp
import pytest
import sympy

from riskbounds import curvature
from riskbounds.verify.curvature.report import CurvatureReport

STUDENT = "(nu + 1)/2*log(1 + (y - f)**2/nu)"
HUBER = "min(abs(f), 1)*(abs(f) - min(abs(f), 1)/2)"
MOVING_HUBER = "min(abs(y - f), d)*(abs(y - f) - min(abs(y - f), d)/2)"


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(50):
        yield


def assert_encloses(constant, value, domain="the whole line"):
    assert (constant.status, constant.domain) == ("proved", domain)
    assert constant.lower <= value + mp.mpf(10) ** -30
    assert value - mp.mpf(10) ** -30 <= constant.upper
    assert constant.upper - constant.lower <= 1e-6 * abs(value) + 1e-12 * (value == 0)


def peak(function):
    """The greatest value on [−12, 12], from a grid and then golden sections."""
    best = max((mp.mpf(k) / 8 for k in range(-96, 97)), key=function)
    low, high = best - 0.125, best + 0.125
    for _ in range(90):
        left, right = low + 0.382 * (high - low), low + 0.618 * (high - low)
        low, high = (left, high) if function(left) < function(right) else (low, right)
    return function(low)


def test_logistic():
    report = curvature("log(1 + exp(-f))")
    assert_encloses(report.curvature, 0.25)
    assert_encloses(report.slope, 1)
    assert (report.range.status, report.range.upper) == ("unbounded", None)


def test_smoothed_logistic():
    big = (1 + mp.mpf("0.01")) / (2 * mp.sqrt(mp.mpf("0.01")))
    small = (big + mp.sqrt(big**2 + 8)) / 2
    exact = mp.sqrt((big**2 - 1) * (small**2 - 1)) / (small + big) ** 2
    for report in (
        curvature("log(1 + exp(-f))", smoothing=0.01),
        curvature("-log(0.99*sigmoid(y*f) + 0.01)", where={"y": {-1, 1}}),
    ):
        assert_encloses(report.curvature, exact)
        assert_encloses(report.range, mp.log(100))


def test_square_loss_from_sympy():
    f = sympy.Symbol("f")
    report = curvature(0.5 * (1 - 1 / (1 + sympy.exp(-f))) ** 2)
    assert_encloses(report.curvature, (39 + 55 * mp.sqrt(33)) / 4608)
    assert_encloses(report.slope, mp.mpf(4) / 27)
    assert_encloses(report.range, 0.5)


@pytest.mark.parametrize(
    ("loss", "where", "density"),
    [
        ("-log(normcdf(y*f))", "y=±1", mp.ncdf),
        (STUDENT, ["y=real", "nu=4"], lambda f: (1 + f * f / 4) ** -2.5),
        (
            STUDENT,
            {"y": "real", "nu": 4.3217},
            lambda f: (1 + f * f / mp.mpf("4.3217")) ** -mp.mpf("2.66085"),
        ),
        ("exp(f) - 3*f + log(6)", None, lambda f: mp.exp(3 * f - mp.exp(f)) / 6),
        ("-log(1 - exp(-exp(f)))", None, lambda f: -mp.expm1(-mp.exp(f))),
        ("-log(1/2 + atan(f)/pi)", None, lambda f: 0.5 + mp.atan(f) / mp.pi),
        ("log(cosh(f))", None, mp.sech),
    ],
)
def test_smoothed_losses_against_mpmath(loss, where, density):
    def smoothed(f):
        return -mp.log(mp.mpf("0.99") * density(f) + mp.mpf("0.01"))

    report = curvature(loss, where=where, smoothing=0.01)
    assert_encloses(report.curvature, peak(lambda f: mp.diff(smoothed, f, 2)))
    assert_encloses(report.slope, peak(lambda f: abs(mp.diff(smoothed, f))))


@pytest.mark.parametrize(
    ("loss", "where", "value"),
    [
        ("-log(normcdf(f))", None, 1),  # Approached only as f → −∞, by cancellation.
        (STUDENT, ["y=real", "nu=3:5"], "4/3"),
        ("(5 + y)*log(5 + exp(f)) - y*f", "y=0:20", 6.25),
        ("sqrt(d**2 + f**2)", {"d": (0.5, 2)}, 2),
        (HUBER, None, 1),
        ("max(0, 1 - f)**2", None, 2),
        ("1 - max(0, 1 - f**2)**3", None, 6),
        ("min(f**2, 2)", None, 2),
        ("-abs(f)", None, 0),
        ("-f**2", None, -2),
        ("1e-30*softplus(f)", None, "25e-32"),
        ("1 - exp(-100*(f - 100.3)**2)", None, 200),  # A narrow well, far from 0.
    ],
)
def test_known_curvatures(loss, where, value):
    assert_encloses(curvature(loss, where=where).curvature, mp.mpf(value))


@pytest.mark.parametrize(
    ("loss", "where", "bend", "slope"),
    [
        (MOVING_HUBER, ["y=real", "d=0.5:2"], 1, 2),
        ("min(f**2, d**2)/2 + d*max(abs(f) - d, 0)", "d=0:3", 1, 3),
        ("c**2/6*(1 - max(0, 1 - (f/c)**2)**3)", "c=4:5", 1, 16 / mp.sqrt(125)),
        ("min(f**2, c)", "c=1:2.25", 2, 3),
        ("min((t*f - 1)**2, 2)", "t=-3:-1", 18, 6 * mp.sqrt(2)),
        ("max(0, 1 - y*f)**2", "y=-1:2", 8, None),
        ("max(t*(y - f), (t - 1)*(y - f))", ["y=real", "t=0.25:0.5"], None, 0.75),
        ("t*abs(f) + softplus(f)", "t=-1:0", 0.25, 1.5),
        ("t*abs(f)", "t=-2:0.001", None, 2),
    ],
)
def test_kinks_that_move_with_a_parameter(loss, where, bend, slope):
    report = curvature(loss, where=where)
    for constant, value in (report.curvature, bend), (report.slope, slope):
        if value is None:
            assert constant.status == "unbounded"
        else:
            assert constant.status == "proved"
            assert constant.lower - 1e-15 <= value <= constant.upper + 1e-15


def test_kinks_that_pass_the_ends_of_a_confined_score():
    report = curvature(MOVING_HUBER.replace("y", "y/2"), where=["y=-2:2", "d=0.5:2", "f=-2:1"])
    assert_encloses(report.curvature, 1, "-2 ≤ f ≤ 1")
    assert_encloses(report.range, 2 * (3 - 1), "-2 ≤ f ≤ 1")


def test_smoothed_huber_for_a_range_of_widths():
    report = curvature(MOVING_HUBER, where=["y=real", "d=0.5:2"], smoothing=0.01)
    assert_encloses(report.curvature, mp.mpf("0.99"))
    assert_encloses(report.range, mp.log(100))


def test_a_shift_widens_a_confined_score():
    report = curvature("exp(f - y) + f - y", where=["y=0:3", "f=-1:2"])
    assert_encloses(report.range, mp.exp(2) - mp.exp(-4) + 6, "-1 ≤ f ≤ 2")


def test_a_limit_that_depends_on_a_parameter():
    assert_encloses(curvature("(y - sigmoid(f))**2", where="y=0:1").range, 1)


def test_a_clipped_loss():
    report = curvature("min(softplus(f), 3)")
    assert_encloses(report.curvature, 0.25)
    assert_encloses(report.slope, 1 - mp.exp(-3))


def test_a_power_that_is_just_smooth_enough():
    assert_encloses(curvature("abs(f)**2.5", where="f=-1:1").curvature, 3.75, "-1 ≤ f ≤ 1")


@pytest.mark.parametrize(
    ("loss", "where", "value"),
    [
        ("log(1 + exp(1000*(f - 77)))/100000", None, 2.5),
        ("softplus(-1e6*(f + 12345.678))", None, 2.5e11),
        ("softplus(1000*(f - 77)) + softplus(-2000*(f + 600))", None, 1e6),
        ("softplus(k*(f - 77))/k", "k=100:1000", 250),
        ("log(cosh(300*f - 9000))", None, 9e4),
        ("-log(normcdf(100*(f - 50)))", None, 1e4),
    ],
)
def test_a_narrow_bump_far_out(loss, where, value):
    assert_encloses(curvature(loss, where=where).curvature, value)


def test_a_tail_whose_order_depends_on_a_parameter():
    report = curvature(STUDENT, where=["y=real", "nu=3:3.2"], smoothing=0.01)
    assert_encloses(report.curvature, mp.mpf("1.32"))
    assert_encloses(report.range, mp.log(100))


@pytest.mark.parametrize(
    ("loss", "where"),
    [
        ("exp(f) - y*f", "y=0:10"),
        ("softplus(f) + 1e-50*exp(f)", None),
        ("f**4", None),
        ("y*softplus(f)", "y=0:inf"),
        ("max(0, 1 - f)", None),
        ("abs(y - f)/b", ["y=real", "b=1:2"]),
        ("abs(f**2 - 2)", None),
        ("abs(exp(f) - 2)", None),
    ],
)
def test_unbounded_curvature(loss, where):
    constant = curvature(loss, where=where).curvature
    assert (constant.status, constant.upper) == ("unbounded", None)


@pytest.mark.parametrize("loss", ["log(f)", "1/f", "sqrt(f)", "abs(f)**1.5", "abs(sin(f))"])
def test_a_singular_loss_gets_no_bound(loss):
    constant = curvature(loss).curvature
    assert (constant.status, constant.upper) == ("unknown", None)
    assert constant.reason


@pytest.mark.parametrize("loss", ["sin(f**2)", "1/(f - 1e20)", "log(1e20 + f)"])
def test_an_unproved_tail_is_not_called_global(loss):
    constant = curvature(loss).curvature
    assert (constant.status, constant.domain) == ("partial", "-32 ≤ f ≤ 32")


def test_a_partial_result_names_the_shift_that_it_fixed():
    constant = curvature("sin((y - f)**2)", where="y=real").slope
    assert (constant.status, constant.domain) == ("partial", "-32 ≤ f ≤ 32, at y = 0")


def test_a_confined_score():
    assert_encloses(curvature("f - log(f)", where="f=0.1:inf").curvature, 100, "f ≥ 0.1")
    report = curvature("exp(f)", where={"f": (-1, 2)})
    assert_encloses(report.range, mp.exp(2) - mp.exp(-1), "-1 ≤ f ≤ 2")


def test_a_report_can_be_rebuilt_and_run_again():
    report = curvature(STUDENT, where={"y": (-mp.inf, mp.inf), "nu": {3, 4.5}})
    stored = json.loads(report.to_json())
    assert CurvatureReport.from_dict(stored) == report == curvature(**stored["setting"])


@pytest.mark.parametrize("loss", ["(1 - f/abs(f))/2", "max(0, 1 - 3*f)/(1 - 3*f)"])
def test_a_step_between_smooth_pieces_gets_no_bound(loss):
    report = curvature(loss)
    assert (report.curvature.upper, report.slope.upper) == (None, None)


def test_a_leading_term_that_the_remainder_outweighs_is_not_called_unbounded():
    """ℓ″ = 12f² − Γ″(f) peaks near f = 5.5, and then falls to −∞."""
    constant = curvature("f**4 - gamma(f)", where="f=1:inf").curvature
    assert constant.status == "partial"
    top = peak(lambda f: 12 * f**2 - mp.diff(mp.gamma, f, 2) if f > 1 else 0)
    assert constant.lower <= top <= constant.upper
