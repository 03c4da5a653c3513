"""Bounds, printed so that they still are bounds."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def rounded_up(value: float | None, digits: int = 6) -> str:
    return _rounded(value, Context(prec=digits, rounding=ROUND_CEILING))


def rounded_down(value: float | None, digits: int = 6) -> str:
    return _rounded(value, Context(prec=digits, rounding=ROUND_FLOOR))


def as_level(probability: float) -> str:
    """With all its nines, so that it is never shown as 1."""
    return f"{min(probability, 1 - 1e-15):.15g}"


def _rounded(value: float | None, context: Context) -> str:
    if value is None or not math.isfinite(value):
        return "–" if value is None else str(value).replace("inf", "∞")
    return f"{float(context.plus(Decimal(value))):.{context.prec}g}"
