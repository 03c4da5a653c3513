"""Users' numbers as exact ones."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.sympify import converter

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import nodes


def term(value: Any) -> Expression:
    """A number or a scalar SymPy expression, with the floats in it read as they were meant."""
    if isinstance(value, sympy.MatrixBase) and value.shape == (1, 1):
        value = value[0]
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expression = None
    if not isinstance(expression, sympy.Expr) or expression.is_Matrix:
        raise InputError(f"Expected a number or a SymPy expression, got a {type(value).__name__}.")
    floats = {node: _meant(node) for node in nodes(expression) if node.is_Float}
    return expression.xreplace(floats) if floats else expression


@contextmanager
def floats_as_meant() -> Iterator[None]:
    """Read each float as SymPy meets it, or else 1 + x + 1e-20 would round to 1 + x unseen."""
    before = dict(converter)
    converter[float] = lambda value: _meant(sympy.Float(value))
    try:
        yield
    finally:
        converter.clear()
        converter.update(before)


def constant(value: Any) -> Expression:
    """An exact real number, or ±∞."""
    number = term(value)
    if not (number.is_number and number.is_extended_real):
        raise InputError(f"Expected a real number, got {number}.")
    return sympy.Rational(repr(float(number))) if number.is_Float else number


def spelled(number: Expression) -> str:
    """An exact number as text that SymPy reads back: a decimal where that is exact and short."""
    if number.is_Rational and (number.q > 1 or abs(number) > 1e6):
        decimal = Context(prec=20).divide(Decimal(number.p), Decimal(number.q)).normalize()
        if Fraction(decimal) == Fraction(number.p, number.q):
            return min(
                f"{decimal:f}", f"{decimal:e}", key=lambda text: len(text) + 2 * ("e" in text)
            )
    return str(number).replace("oo", "∞")


def _meant(number: Expression) -> Expression:
    """0.01 is 1/100 and 1/3 is a third. Any other float stays one, and is treated as rounded."""
    value = float(number)
    if not math.isfinite(value) or (value == 0 and not number.is_zero):
        return number
    if float(decimal := f"{value:.12g}") == value:
        return sympy.Rational(decimal)
    fraction = Fraction(value).limit_denominator(10_000)
    return sympy.Rational(fraction) if float(fraction) == value else number
