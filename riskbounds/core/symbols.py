"""Formulas as SymPy expressions, and so as LaTeX."""

import sympy

from riskbounds.core.arithmetic import Arithmetic


class SymbolArithmetic(Arithmetic[sympy.Expr]):
    def number(self, x: sympy.Expr) -> sympy.Expr:
        """A float stands for the decimal that it was written as."""
        if isinstance(x, float) and abs(x) < float("inf"):
            return sympy.Rational(repr(float(x)))
        return sympy.sympify(x, strict=True)

    def between(self, low: float, high: float) -> sympy.Expr:
        return self.number(low + (high - low) / 2)

    @property
    def pi(self) -> sympy.Expr:
        return sympy.pi

    def log(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.log(x)

    def log1p(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.log(1 + x)

    def exp(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.exp(x)

    def expm1(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.exp(x) - 1

    def exp_gap(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.exp(x) - 1 - x

    def sqrt(self, x: sympy.Expr) -> sympy.Expr:
        return sympy.sqrt(x)

    def maximum(self, x: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
        return sympy.Max(x, y)

    def minimum(self, x: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
        return sympy.Min(x, y)


SYMBOLS = SymbolArithmetic()
