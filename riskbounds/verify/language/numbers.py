"""Users' numbers as exact ones."""

from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.evalf import prec_to_dps

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import Inexact as Inexact
from riskbounds.verify.evaluation.opaque import nodes

_DOUBLE = 53


def term(value: Any) -> Expression:
    """A number or a scalar SymPy expression, with the floats in it read as they were meant."""
    if isinstance(value, sympy.MatrixBase | sympy.MatrixExpr) and value.shape == (1, 1):
        value = value[0, 0]
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expression = None
    if not isinstance(expression, sympy.Expr) or expression.is_Matrix:
        raise InputError(f"Expected a number or a SymPy expression, got a {type(value).__name__}.")
    floats = {node: meant(node) for node in nodes(expression) if node.is_Float}
    return expression.xreplace(floats) if floats else expression


def exactly(expression: Expression) -> Expression:
    """With each inexact number replaced by its binary value."""
    values = {node: node.value for node in nodes(expression) if isinstance(node, Inexact)}
    return expression.xreplace(values) if values else expression


def constant(value: Any) -> Expression:
    """An exact real number, or ±∞."""
    number = term(value)
    if not (number.is_number and number.is_extended_real):
        raise InputError(f"Expected a real number, got {number}.")
    return sympy.Rational(repr(float(number))) if number.has(Inexact) else number


def spelled(number: Expression) -> str:
    """An exact number as text that SymPy reads back: a decimal where that is exact and short."""
    if number.is_Rational and (number.q > 1 or abs(number) > 1e6):
        decimal = Context(prec=20).divide(Decimal(number.p), Decimal(number.q)).normalize()
        if Fraction(decimal) == Fraction(number.p, number.q):
            return min(
                f"{decimal:f}", f"{decimal:e}", key=lambda text: len(text) + 2 * ("e" in text)
            )
    return str(number).replace("oo", "∞")


def meant(number: Expression) -> Expression:
    """0.01 is 1/100 and 1/3 is a third. Any other float is taken to be rounded."""
    if not number.is_Float:
        return number
    binary, bits = sympy.Rational(number), number._prec
    digits = prec_to_dps(bits)
    exact = Context(prec=digits + 20).divide(Decimal(binary.p), Decimal(binary.q))
    # A decimal was written, rather than computed, if it leaves the last three digits unused.
    decimal = sympy.Rational(f"{exact:.{digits - 1 - 3 * (bits >= _DOUBLE)}e}")
    fraction = binary.limit_denominator(10_000)
    if bits < _DOUBLE:
        return decimal
    simple = (x for x in (decimal, fraction) if x._as_mpf_val(bits) == number._mpf_)
    return next(simple, Inexact(binary))
