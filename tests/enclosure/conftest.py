import mpmath
import pytest

from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.parser import parse
from riskbounds.expressions.translation import Translation

_IN_MPMATH = vars(mpmath) | {
    "abs": abs,
    "max": max,
    "min": min,
    "ceiling": mpmath.ceil,
    "softplus": lambda u: mpmath.log1p(mpmath.exp(u)),
    "xlogy": lambda x, y: x * mpmath.log(y) if x else x,
}


@pytest.fixture(scope="session")
def term():
    """The checker's term for a text."""
    return lambda text: Translation()(meaning(parse("text", text, "x")))


@pytest.fixture(scope="session")
def oracle():
    """The value of a text, as Python and mpmath read it."""

    def value(text, **point):
        return eval(text, _IN_MPMATH | {x: mpmath.mpf(at) for x, at in point.items()})

    return value
