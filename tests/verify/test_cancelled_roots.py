import pytest
from sympy import Piecewise, Rational, exp, log, sqrt

from riskbounds.verify import Real, at_most, claim, equal

CANCELLED = {
    "root": lambda x: equal(sqrt(x) ** 2, x),
    "power": lambda x: equal((x ** Rational(1, 4)) ** 4, x),
    "float power": lambda x: equal((x**0.5) ** 2, x),
    "logarithm": lambda x: equal(exp(log(x)), x),
    "derivative": lambda x: equal(x * log(x).diff(x), 1),
}


@pytest.mark.parametrize("name", CANCELLED)
@pytest.mark.parametrize(
    ("domain", "status"),
    [(Real(-2, -1), "inconclusive"), (Real(-1, 1), "inconclusive"), (Real(1, 2), "proved")],
)
def test_a_cancelled_root_or_logarithm_must_still_be_defined(name, domain, status):
    assert claim(CANCELLED[name], id=name, x=domain).check().status == status


def test_a_root_in_a_branch_that_is_not_taken_is_no_fault():
    def guarded(x):
        return at_most(Piecewise((sqrt(4 * x), x > 0), (0, True)), 2)

    assert claim(guarded, x=Real(-1, 1)).check().status == "proved"


def test_a_derivative_at_one_point_needs_its_function_only_there():
    assert (
        claim(lambda x: equal(log(1 + x).diff(x).subs(x, 0), 1), id="slope", x=Real())
        .check()
        .status
        == "proved"
    )
