import math

import pytest
import sympy

from riskbounds import InputError, curvature
from riskbounds.enclosure.curvature.reading import read

SCORE = sympy.Symbol("f")


def test_numbers_are_read_exactly():
    assert read("loss", "0.1*f^2 − ln(2)") is read("loss", "1/10*f**2 - log(2)")


def test_text_is_never_run(tmp_path):
    path = tmp_path / "written"
    with pytest.raises(InputError):
        curvature(f"open({str(path)!r}, 'w')")
    assert not path.exists()


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("9**9**9", "power past"),
        ("((9**99)**99)**99*f", "100 digits"),
        ("exp(exp(exp(exp(9))))*f", "100 digits"),
        ("exp(1e9*log(3))*f", "100 digits"),
        ("1e999999999*f", "too many digits"),
        ("gamma(gamma(20))*f", "100 digits"),
        ("f+" * 600 + "f", "length"),
        ("-" * 900 + "f", "depth"),
        ("tanh(" * 20 + "f" + ")" * 20, "too involved"),
        ("tanh(" * 14 + "f" + ")" * 14, "800 operations"),
        ("f.real", "may hold only"),
        ("lambda: f", "a formula such as"),
        ("print(f)", "not one of"),
        ("2f", "a formula such as"),
        ("exp(f, 2)", "takes 1 argument"),
        ("f/0", "finite real"),
        ("sqrt(-1)*f", "finite real"),
        ("exp(x)", "depend on the score f"),
        ("y*f", "must give its value"),
        (sympy.besselj(0, SCORE), "the function besselj"),
        (sympy.Integral(SCORE, (sympy.Symbol("t"), 0, 1)), "an integral"),
        (SCORE > 0, "a SymPy expression"),
        (SCORE * sympy.Symbol("e"), "names a constant"),
        ("LambertW(f**2)", "does not know LambertW"),
        (None, "is needed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_losses_are_refused(loss, message):
    with pytest.raises(InputError, match=message):
        curvature(loss)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("a=1e9", "power past"),
        ("a=3:1", "lower end"),
        ("a=log(4):2*log(2)", "lower end"),
        ("a=nan", "a number"),
        ("a", "name=value"),
        (["a=1", "a=2"], "twice"),
        (["a=2", "b=2"], "does not have"),
        (["a=2", "f=1"], "an interval for f"),
        ({"a": set(range(40))}, "limit"),
    ],
)
def test_bad_values_are_refused(where, message):
    with pytest.raises(InputError, match=message):
        curvature("f**a", where=where)


@pytest.mark.parametrize(
    ("factor", "value"),
    [
        ("abs(sinh(log(1 + 1e-20)))*1e20", 1),
        ("abs(loggamma(1 + 1e-20))*1e20", 0.5772156649),
        ("12**0.123456789", 12**0.123456789),
    ],
)
def test_tiny_numbers_and_high_roots_keep_their_values(factor, value):
    assert curvature(f"{factor}*f**2/2").curvature.upper == pytest.approx(value)


def test_a_sympy_float_keeps_the_digits_that_a_python_float_lacks():
    long = sympy.Float("1.00000000000000000000001", 30)
    assert read("loss", long * SCORE) is read("loss", "(1 + 1e-23)*f")
    assert curvature(SCORE**2 + sympy.Float("1e-400") * sympy.exp(SCORE)).curvature.upper is None


def test_a_sympy_loss_is_matched_by_name_and_runs_again():
    width = sympy.Symbol("s", positive=True)
    loss = math.log(2) * sympy.Max(0, SCORE) ** 2 / width
    report = curvature(loss, where={sympy.Symbol("s"): (sympy.sqrt(2), sympy.oo)})
    assert report.curvature.upper == pytest.approx(math.log(2) * math.sqrt(2))
    assert curvature(**report.setting).curvature == report.curvature


@pytest.mark.parametrize("text", ["1/10", "-1,log(2)", "sqrt(2)/2:E", "-inf:1/1000", "exp(-1):inf"])
def test_stored_values_are_read_again(text):
    first = curvature("f**2 + sin(a)", where=f"a={text}")
    assert curvature(**first.setting) == first
