"""Python's numbers as exact ones, and back as text."""

import math
import numbers
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
from flint import fmpq

from riskbounds.core.errors import InputError
from riskbounds.expressions.nodes import INFINITY, Node, make, number

FLOAT_DOUBT = fmpq(1, 10**12)
"""A float that is no short decimal was computed, and is trusted to this relative error."""
_CANCELLED = fmpq(1, 10**15)
"""It may also be what is left of a zero, as in 0.1 + 0.2 − 0.3."""
_MOST_EXPONENT = 4000


def meant(value: numbers.Real | Decimal | float) -> Node:
    """0.01 is 1/100 and 1/3 is a third. Any other float is taken to be rounded."""
    if isinstance(value, numbers.Rational):
        return number(fmpq(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal) and value.is_finite():
        if abs(value.adjusted()) > _MOST_EXPONENT:
            raise InputError(f"The number {value:.3e} has more than {_MOST_EXPONENT:,} digits.")
        return meant(Fraction(value))
    if isinstance(value, np.float16 | np.float32):
        raise InputError(f"The {type(value).__name__} {value!s} has too few digits: use a float.")
    x = float(value)
    if math.isnan(x):
        raise InputError("Expected a real number, got NaN.")
    if math.isinf(x):
        return INFINITY if x > 0 else -INFINITY
    # A decimal was written, rather than computed, if it leaves the last digits unused.
    for simple in Fraction(f"{x:.11e}"), Fraction(x).limit_denominator(10_000):
        if abs(simple) < 1e308 and float(simple) == x and _is_no_accident(simple, x):
            return meant(simple)
    rounded = make("rounded", value=abs(x))
    return rounded if x > 0 else -rounded


def _is_no_accident(simple: Fraction, x: float) -> bool:
    """Among large floats nearly every one is some fraction with a small denominator."""
    return float(f"{x:.11e}") == x or abs(x) * simple.denominator**2 < 1e12


def doubt(rounded: Node) -> tuple[fmpq, fmpq]:
    """The least and the most that a rounded float may stand for."""
    value = fmpq(*Fraction(repr(rounded.value)).as_integer_ratio())
    radius = value * FLOAT_DOUBT + _CANCELLED
    return value - radius, value + radius


def nearest_float(value: fmpq) -> float:
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def as_decimal(value: fmpq) -> str | None:
    """The fraction as a decimal, where that is exact and short."""
    decimal = Context(prec=20).divide(Decimal(int(value.p)), Decimal(int(value.q))).normalize()
    if Fraction(decimal) != Fraction(int(value.p), int(value.q)):
        return None
    if value.q == 1 and abs(value) <= 10**6:
        return str(value)
    return min(f"{decimal:f}", f"{decimal:e}", key=lambda text: len(text) + 2 * ("e" in text))
