from contextlib import suppress

import pytest
import sympy

from riskbounds import InputError, curvature
from riskbounds.enclosure.parser import SCORE, read


def test_numbers_are_read_exactly():
    assert read("loss", "0.1*f^2 − ln(2)") == SCORE**2 / 10 - sympy.log(2)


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
        ("exp(1e9*log(3))*f", "power past"),
        ("1e999999999*f", "100 digits"),
        ("gamma(gamma(20))*f", "gamma of a number"),
        ("12**0.123456789*f", "three decimals"),
        ("f+" * 600 + "f", "length"),
        ("-" * 900 + "f", "depth"),
        ("tanh(" * 20 + "f" + ")" * 20, "too involved"),
        ("f.real", "may hold only"),
        ("lambda: f", "may hold only"),
        ("print(f)", "not one of"),
        ("2f", "an expression such as"),
        ("log(f, 2)", "one argument"),
        ("f/0", "finite real"),
        ("sqrt(-1)*f", "finite real"),
        ("exp(x)", "depend on the score f"),
        ("y*f", "must give its value"),
        (sympy.besselj(0, SCORE), "not one of"),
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


@pytest.mark.parametrize("tiny", ["sinh(log(1 + 1e-50))", "loggamma(1 + 1e-50)"])
def test_a_number_that_sympy_may_take_for_zero_is_kept_or_refused(tiny):
    """Each is over 10⁻⁵⁰/2 in size. What SymPy believes depends on the order of its queries."""
    with suppress(InputError):
        assert curvature(f"f**2 + abs({tiny})*1e50*f**2").curvature.upper > 3


def test_a_sympy_float_keeps_the_digits_that_a_python_float_lacks():
    long = sympy.Float("1.00000000000000000000001", 30)
    assert read("loss", long * SCORE) == (1 + sympy.Rational(1, 10**23)) * SCORE
    with pytest.raises(InputError, match="digits"):
        curvature(SCORE**2 + sympy.Float("1e-400") * sympy.exp(SCORE))
