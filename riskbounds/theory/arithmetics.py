"""The arithmetics that formulas run in, gathered for the public API."""

from riskbounds.core.arithmetic import Arithmetic
from riskbounds.core.balls import BALLS
from riskbounds.core.floats import FLOATS
from riskbounds.core.symbols import SYMBOLS
from riskbounds.expressions.terms import TERMS

__all__ = ["BALLS", "FLOATS", "SYMBOLS", "TERMS", "Arithmetic"]
