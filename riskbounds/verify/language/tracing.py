"""While a claim's code runs, keep SymPy from deciding what the claim says.

Left alone, SymPy rounds floats, answers comparisons, and puts its own result, which can be wrong,
in the place of an integral, a sum or a limit. The methods that do so are replaced here, in this
thread alone, by ones that leave the expression as it was written.
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, TypeAlias

import sympy
from flint import fmpq
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.cache import clear_cache
from sympy.core.evalf import EvalfMixin
from sympy.core.relational import _Inequality
from sympy.core.sympify import converter
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.repmatrix import RepMatrix

from riskbounds.core.balls import precision
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.verify.evaluation.exact import Exact, rational
from riskbounds.verify.evaluation.opaque import JUMPS, KINKS
from riskbounds.verify.language import derivatives, spectral
from riskbounds.verify.language.numbers import meant
from riskbounds.verify.language.operators import standardised
from riskbounds.verify.language.relations import at_most, less_than

_Method: TypeAlias = Callable[..., Any]
_LOCK = threading.RLock()
_LIBRARIES = "sympy", "mpmath", "riskbounds"
_COMPARISONS = {"__le__": sympy.Le, "__lt__": sympy.Lt, "__ge__": sympy.Ge, "__gt__": sympy.Gt}
_COMPARED = (
    *(sympy.Expr, sympy.Number, sympy.Rational, sympy.Integer, sympy.NumberSymbol),
    *(sympy.floor, sympy.ceiling, sympy.frac),
)
_SHORTHANDS = {"limit", "N", "simplify", "doit"}
"""Functions of SymPy's that only pass a user's request on."""


@contextlib.contextmanager
def as_written() -> Iterator[None]:
    """The context in which a claim's code runs."""
    with _LOCK, contextlib.ExitStack() as stack:
        if float not in converter:
            converter[float] = lambda value: meant(sympy.Float(value))
            stack.callback(converter.pop, float)
            for kind, name, replacement in _replacements():
                _replace(stack, kind, name, replacement)
            # SymPy remembers derivatives and functions of floats, which differ in here.
            clear_cache()
            stack.callback(clear_cache)
        yield


def _replacements() -> Iterator[tuple[type, str, Any]]:
    """Each class, the name of a method, and a function of that method and its arguments."""
    yield sympy.Float, "__new__", _for_users(_float)
    yield EvalfMixin, "evalf", _for_users(lambda usual, self, *_, **__: self)
    yield EvalfMixin, "n", _for_users(lambda usual, self, *_, **__: self)
    for kind in _COMPARED:
        for name in _COMPARISONS.keys() & vars(kind).keys():
            yield kind, name, _for_users(functools.partial(_comparison, _COMPARISONS[name]))
    for kind in sympy.Eq, sympy.Ne, _Inequality:
        yield kind, "__new__", _for_users(_relation)
    yield sympy.Rel, "__bool__", _truth
    yield sympy.Integral, "doit", _integral
    yield sympy.Sum, "doit", lambda usual, self, **_: standardised(self)
    yield sympy.Product, "doit", lambda usual, self, **_: standardised(self)
    yield sympy.Limit, "doit", _for_users(lambda usual, self, **_: self)
    # SymPy would compute such a number in floats, to simplify Abs or Max of it.
    yield ExprWithLimits, "is_number", False
    for kind in JUMPS + KINKS:
        yield kind, "_eval_derivative", derivatives.across_edges
    for kind in sympy.Integral, sympy.Sum:
        yield kind, "_eval_derivative", derivatives.under_the_sign
    for name, function in spectral.METHODS.items():
        yield sympy.MatrixBase, name, function
    yield sympy.Mod, "eval", _remainder
    for kind in sympy.floor, sympy.ceiling, sympy.frac:
        yield kind, "eval", functools.partial(_whole_part, kind)
    yield sympy.Expr, "_eval_simplify", property(_unsimplified)
    for kind in sympy.Piecewise, sympy.Sum, sympy.Product, sympy.Integral, sympy.Rel:
        yield kind, "_eval_simplify", _for_users(lambda usual, self, **_: self)
    yield sympy.log, "eval", _logarithm
    yield RepMatrix, "__getitem__", _entry
    yield sympy.MatrixBase, "__le__", lambda usual, self, other: at_most(self, other)
    yield sympy.MatrixBase, "__lt__", lambda usual, self, other: less_than(self, other)
    yield sympy.MatrixBase, "__ge__", lambda usual, self, other: at_most(other, self)
    yield sympy.MatrixBase, "__gt__", lambda usual, self, other: less_than(other, self)


def _replace(stack: contextlib.ExitStack, kind: type, name: str, replacement: Any) -> None:
    usual: Any = getattr(kind, name, None)
    thread = threading.get_ident()

    def method(*arguments: Any, **options: Any) -> Any:
        if threading.get_ident() != thread:
            return usual(*arguments, **options)
        return replacement(usual, *arguments, **options)

    if name in vars(kind):
        stack.callback(setattr, kind, name, vars(kind)[name])
    else:
        stack.callback(delattr, kind, name)
    wrapped = staticmethod(method) if name in ("__new__", "eval") else method
    setattr(kind, name, wrapped if callable(replacement) else replacement)


def _for_users(replacement: _Method) -> _Method:
    """SymPy's algorithms rely on the usual method, so only the claim's own calls are changed."""

    def method(usual: _Method, *arguments: Any, **options: Any) -> Any:
        if _is_users(sys._getframe(2)):
            return replacement(usual, *arguments, **options)
        return usual(*arguments, **options)

    return method


def _is_users(frame: FrameType | None) -> bool:
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        if frame.f_code.co_name not in _SHORTHANDS:
            return False
        frame = frame.f_back
    return True


def _float(usual: _Method, kind: type, value: Any, *arguments: Any, **options: Any) -> Expression:
    number = usual(kind, value, *arguments, **options)
    if isinstance(value, str) and number.is_Float:
        return sympy.Rational(value.replace("_", ""))
    return meant(number)


def _comparison(relation: type, usual: _Method, left: Expression, right: Any) -> Any:
    if isinstance(right, sympy.MatrixBase):
        return NotImplemented
    with contextlib.suppress(sympy.SympifyError):
        other = sympy.sympify(right, strict=True)
        if isinstance(other, sympy.Expr):
            return relation(left, other, evaluate=False)
    return usual(left, right)


def _relation(usual: _Method, *arguments: Any, **options: Any) -> Any:
    return usual(*arguments, **{"evaluate": False} | options)


def _truth(usual: _Method, relation: Any) -> Any:
    """A comparison that was held back can still steer an `if`."""
    decided = relation.func(*relation.args)
    return bool(decided) if isinstance(decided, BooleanAtom) else usual(relation)


def _remainder(usual: _Method, value: Expression, modulus: Expression) -> Any:
    """SymPy's rules square the inner remainder of Mod(2·Mod(n, 3), 5)."""
    return usual(value, modulus) if value.is_Rational and modulus.is_Rational else None


def _whole_part(kind: type, usual: _Method, value: Expression) -> Any:
    """SymPy would take the floor of an irrational constant from its float, so Arb does it."""
    if all(part.is_Rational or not part.is_number for part in sympy.Add.make_args(value)):
        return usual(value)
    if value.is_number and kind is not sympy.frac:
        with precision(2048), contextlib.suppress(UndefinedError):
            whole = Exact({})(kind(value, evaluate=False))
            return rational(whole) if isinstance(whole, fmpq) else None
    return None


def _unsimplified(expression: Expression) -> _Method | None:
    """What `simplify` asks for first. Without it, it goes on to its own rules."""
    return (lambda **_: expression) if _is_users(sys._getframe(1)) else None


def _logarithm(usual: _Method, value: Expression, *base: Expression) -> Any:
    return spectral.logm(value) if value.is_Matrix and not base else usual(value, *base)


def _entry(usual: _Method, matrix: Any, key: Any) -> Any:
    """A vector takes the index of a Sum, as a matrix takes a pair of them."""
    is_index = isinstance(key, sympy.Expr) and not key.is_number and matrix.cols == 1
    return usual(matrix, (key, 0) if is_index else key)


def _integral(usual: _Method, integral: Expression, **hints: Any) -> Expression:
    definite = all(len(limit) == 3 for limit in integral.limits)
    return integral if definite else usual(integral, **hints)
