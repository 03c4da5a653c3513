"""Formulas as SymPy expressions, and so as LaTeX."""

import sympy

from riskbounds.core.arithmetic import Arithmetic, Value


class SymbolArithmetic(Arithmetic):
    def number(self, x: Value) -> Value:
        """A float stands for the decimal that it was written as."""
        if isinstance(x, float) and abs(x) < float("inf"):
            return sympy.Rational(repr(float(x)))
        return sympy.sympify(x, strict=True)

    def between(self, low: float, high: float) -> Value:
        return self.number(low + (high - low) / 2)

    @property
    def pi(self) -> Value:
        return sympy.pi

    def log(self, x: Value) -> Value:
        return sympy.log(x)

    def log1p(self, x: Value) -> Value:
        return sympy.log(1 + x)

    def exp(self, x: Value) -> Value:
        return sympy.exp(x)

    def expm1(self, x: Value) -> Value:
        return sympy.exp(x) - 1

    def exp_gap(self, x: Value) -> Value:
        return sympy.exp(x) - 1 - x

    def sqrt(self, x: Value) -> Value:
        return sympy.sqrt(x)

    def maximum(self, x: Value, y: Value) -> Value:
        return sympy.Max(x, y)

    def minimum(self, x: Value, y: Value) -> Value:
        return sympy.Min(x, y)


SYMBOLS = SymbolArithmetic()
