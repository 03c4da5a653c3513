"""Floats only guide the prover. Here they lie to it, and it must still prove nothing false."""

import pytest

from riskbounds.verify import (
    Abs,
    Heaviside,
    Integer,
    Max,
    Min,
    Piecewise,
    Rational,
    Real,
    Simplex,
    at_most,
    atan,
    claim,
    equal,
    exp,
    floor,
    implies,
    less_than,
    log,
    sqrt,
    tan,
)
from riskbounds.verify.instance import Instance
from riskbounds.verify.proof import search
from riskbounds.verify.statements import statement_of

LINE, POSITIVE, UNIT = Real(), Real(above=0), Real(0, 1)
TINY = Rational(1, 10**20)

FALSE = {
    "tangent raised by a hair": (lambda x: at_most(1 + x + TINY, exp(x)), LINE),
    "cubic on the wrong side": (lambda x: at_most(1 + x + x**2 / 2, exp(x)), LINE),
    "strict at a touching point": (lambda x: less_than(1 + x, exp(x)), LINE),
    "strict at a closed end": (lambda x: less_than(log(1 + x), x), Real(0)),
    "strict at a double root": (lambda x: less_than(0, x**4 - 4 * x**2 + 4), LINE),
    "dip between close roots": (lambda x: at_most(0, (x - 1) * (x - 1 - TINY)), LINE),
    "monotone across a pole": (lambda x: at_most(1, 1 / (1 - x)), Real(0, 2)),
    "tangent across its pole": (lambda x: at_most(0, tan(x)), Real(0, 3)),
    "undefined at an end": (lambda x: at_most(x * log(x), 0), UNIT),
    "root of a negative": (lambda x: at_most(0, sqrt(x) + 1), Real(-1, 1)),
    "fails in the far tail": (lambda x: at_most(TINY, 1 / (1 + x**2)), LINE),
    "limit below zero": (lambda x: at_most(atan(x), 1.57), POSITIVE),
    "wrong branch of a minimum": (lambda x: at_most(0, Min(x, 1 - 2 * x)), UNIT),
    "wrong branch of a maximum": (lambda x: at_most(Max(x, 2 * x), 1), UNIT),
    "jump at a cut": (lambda x: at_most(0, Piecewise((-1, x**2 <= 0), (x**2, True))), LINE),
    "jump at an end": (lambda x: at_most(1, Heaviside(x)), UNIT),
    "kink inside a jump": (lambda x: at_most(0, Piecewise((-1, Abs(x) > x), (0, True))), LINE),
    "identity but for zero to the zero": (lambda x: equal(0**x, 0), UNIT),
    "identity but for an end": (lambda x: equal(floor(x), 0), UNIT),
    "identity on half the line": (lambda x: equal(sqrt(x**2), x), LINE),
    "identity but for a hair": (lambda x: equal(log(2 * x), log(x) + log(2 + TINY)), POSITIVE),
    "squaring a negative side": (lambda x: at_most(sqrt(1 + x**2), 2 * x - 9), UNIT),
    "first integer": (lambda x: at_most(2, x**2), Integer(1)),
    "assumption turned round": (lambda x, y: implies(x <= y, log(y) <= log(x)), POSITIVE),
    "assumption met on a face": (lambda x, y: implies(x + y <= 0, less_than(0, x + y**2)), UNIT),
    "slope of unknown sign": (lambda x, y: implies(x * y >= 1, at_most(0, x)), LINE),
    "stationary point is a maximum": (lambda x, y: at_most(0, 1 - (x - y) ** 2), LINE),
    "mean inequality too strong": (lambda x, y: at_most(2.01 * sqrt(x * y), x + y), POSITIVE),
    "reverse triangle": (lambda x, y: at_most(Abs(x) + Abs(y), Abs(x + y)), LINE),
    "last weight": (lambda x: at_most(x[1], 0.99), Simplex(2)),
}


@pytest.mark.parametrize("name", FALSE)
def test_nothing_false_is_proved(name, monkeypatch):
    monkeypatch.setattr(search, "is_plausible", lambda goal: True)
    function, domain = FALSE[name]
    variables = dict.fromkeys(function.__code__.co_varnames, domain)
    statement = statement_of(Instance(function, variables, {}))
    assert search.prove(statement, effort=30_000).proof is None


def test_a_limit_that_depends_on_a_parameter_proves_nothing():
    """The ratio tends to 1 for a > 1, far beyond any search."""
    slow = claim(lambda x, a: at_most(x**a / (x + x**a), 0.6), x=Real(1), a=Real(1, 1.001))
    assert slow.check().status == "tested"
