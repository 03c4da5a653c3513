"""While a claim's code runs, keep SymPy from deciding what the claim says.

Left alone, SymPy rounds floats, answers comparisons, and puts its own result, which can be wrong,
in the place of an integral, a sum or a limit. The methods that do so are replaced here, in this
thread alone, by ones that leave the expression as it was written.
"""

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.evalf import EvalfMixin
from sympy.core.relational import _Inequality
from sympy.core.sympify import converter
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.repmatrix import RepMatrix

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import JUMPS, KINKS
from riskbounds.verify.language import derivatives, signs, spectral
from riskbounds.verify.language.numbers import meant
from riskbounds.verify.language.operators import standardised
from riskbounds.verify.language.patching import Method, Replacement, for_users, is_users, patched
from riskbounds.verify.language.relations import at_most, less_than

_COMPARISONS = {"__le__": sympy.Le, "__lt__": sympy.Lt, "__ge__": sympy.Ge, "__gt__": sympy.Gt}
_COMPARED = (
    *(sympy.Expr, sympy.Number, sympy.Rational, sympy.Integer, sympy.NumberSymbol),
    *(sympy.floor, sympy.ceiling, sympy.frac),
)


@contextlib.contextmanager
def as_written() -> Iterator[None]:
    """The context in which a claim's code runs."""
    with patched([*signs.by_arb(), *_replacements()]):
        before = dict(converter)
        converter[float] = lambda value: meant(sympy.Float(value))
        try:
            yield
        finally:
            converter.clear()
            converter.update(before)


def _replacements() -> Iterator[Replacement]:
    yield sympy.Float, "__new__", for_users(_float)
    yield EvalfMixin, "evalf", for_users(lambda usual, self, *_, **__: self)
    yield EvalfMixin, "n", for_users(lambda usual, self, *_, **__: self)
    for kind in _COMPARED:
        for name in _COMPARISONS.keys() & vars(kind).keys():
            yield kind, name, for_users(functools.partial(_comparison, _COMPARISONS[name]))
    for kind in sympy.Eq, sympy.Ne, _Inequality:
        yield kind, "__new__", for_users(_relation)
    yield sympy.Rel, "__bool__", _truth
    yield sympy.Integral, "doit", _integral
    yield sympy.Sum, "doit", lambda usual, self, **_: standardised(self)
    yield sympy.Product, "doit", lambda usual, self, **_: standardised(self)
    yield sympy.Limit, "doit", for_users(lambda usual, self, **_: self)
    # SymPy would compute such a number in floats, to simplify Abs or Max of it.
    yield ExprWithLimits, "is_number", False
    for kind in JUMPS + KINKS:
        yield kind, "_eval_derivative", derivatives.across_edges
    for kind in sympy.Integral, sympy.Sum:
        yield kind, "_eval_derivative", derivatives.under_the_sign
    for name, function in spectral.METHODS.items():
        yield sympy.MatrixBase, name, function
    yield sympy.Mod, "eval", _remainder
    yield sympy.Expr, "_eval_simplify", property(_unsimplified)
    for kind in sympy.Piecewise, sympy.Sum, sympy.Product, sympy.Integral, sympy.Rel:
        yield kind, "_eval_simplify", for_users(lambda usual, self, **_: self)
    yield sympy.log, "eval", _logarithm
    yield RepMatrix, "__getitem__", _entry
    yield sympy.MatrixBase, "__le__", lambda usual, self, other: at_most(self, other)
    yield sympy.MatrixBase, "__lt__", lambda usual, self, other: less_than(self, other)
    yield sympy.MatrixBase, "__ge__", lambda usual, self, other: at_most(other, self)
    yield sympy.MatrixBase, "__gt__", lambda usual, self, other: less_than(other, self)


def _float(usual: Method, kind: type, value: Any, *arguments: Any, **options: Any) -> Expression:
    number = usual(kind, value, *arguments, **options)
    if isinstance(value, str) and number.is_Float:
        return sympy.Rational(value.replace("_", ""))
    return meant(number)


def _comparison(relation: type, usual: Method, left: Expression, right: Any) -> Any:
    if isinstance(right, sympy.MatrixBase):
        return NotImplemented
    with contextlib.suppress(sympy.SympifyError):
        other = sympy.sympify(right, strict=True)
        if isinstance(other, sympy.Expr):
            return relation(left, other, evaluate=False)
    return usual(left, right)


def _relation(usual: Method, *arguments: Any, **options: Any) -> Any:
    return usual(*arguments, **{"evaluate": False} | options)


def _truth(usual: Method, relation: Any) -> Any:
    """A comparison that was held back can still steer an `if`."""
    decided = relation.func(*relation.args)
    return bool(decided) if isinstance(decided, BooleanAtom) else usual(relation)


def _remainder(usual: Method, value: Expression, modulus: Expression) -> Any:
    """SymPy's rules square the inner remainder of Mod(2·Mod(n, 3), 5)."""
    return usual(value, modulus) if value.is_Rational and modulus.is_Rational else None


def _unsimplified(expression: Expression) -> Method | None:
    """What `simplify` asks for first. Without it, it goes on to its own rules."""
    return (lambda **_: expression) if is_users(sys._getframe(1)) else None


def _logarithm(usual: Method, value: Expression, *base: Expression) -> Any:
    return spectral.logm(value) if value.is_Matrix and not base else usual(value, *base)


def _entry(usual: Method, matrix: Any, key: Any) -> Any:
    """A vector takes the index of a Sum, as a matrix takes a pair of them."""
    is_index = isinstance(key, sympy.Expr) and not key.is_number and matrix.cols == 1
    return usual(matrix, (key, 0) if is_index else key)


def _integral(usual: Method, integral: Expression, **hints: Any) -> Expression:
    definite = all(len(limit) == 3 for limit in integral.limits)
    return integral if definite else usual(integral, **hints)
