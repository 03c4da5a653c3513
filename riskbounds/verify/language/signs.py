"""Keep SymPy from simplifying by a sign that it has no right to.

It reads a constant's sign and floor from a few digits, in which log(1 + e⁻⁵⁰) is 0. And it uses a
symbol's declared sign at once, though the symbol may later be bound or replaced.
"""

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy
from flint import fmpq
from sympy.core import relational

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.verify.evaluation.exact import Exact, rational
from riskbounds.verify.evaluation.opaque import interval
from riskbounds.verify.language.patching import Method, Replacement, for_users

_BITS = 1024


class DeclarationError(InputError):
    """A symbol was given values that it was declared not to have."""


def check_declared(x: Expression, least: Sequence[Expression], most: Sequence[Expression]) -> None:
    """What x was declared to be must plainly hold from its least values to its largest."""
    unsigned = not (x.is_positive or x.is_negative)
    broken = bool(x.is_even or x.is_odd or x.is_prime or (x.is_nonzero and unsigned))
    for sign, ends in (1, least), (-1, most):
        for fact in "is_extended_nonnegative", "is_extended_positive":
            agreed = all(getattr(sign * end, fact) for end in ends)
            broken |= bool(getattr(sign * x, fact)) and not agreed
    if broken:
        raise DeclarationError(
            f"{x} is declared to have a sign or a parity that its limits may deny: "
            "bind a symbol that is only real=True or integer=True."
        )


def by_arb() -> Iterator[Replacement]:
    """Arb settles the signs and floors of constants, or else they stay unsettled."""
    yield sympy.Expr, "_eval_is_extended_positive_negative", _has_sign
    yield relational, "_n2", _difference
    for kind in sympy.floor, sympy.ceiling, sympy.frac:
        yield kind, "eval", functools.partial(_whole_part, kind)
    for kind in sympy.Sum, sympy.Product:
        # SymPy gives these the sign of their terms, even if there are none.
        yield kind, "_prop_handler", {}


def substitutions(variables: Sequence[Expression]) -> Iterator[Replacement]:
    """Raise `DeclarationError` if a variable is replaced by what may have another sign."""

    def checked(usual: Method, target: Any, *rules: Any, **options: Any) -> Any:
        if len(rules) == 1 and not isinstance(rules[0], Mapping | sympy.Dict):
            rules = (list(rules[0]),)
        for old, new in [rules] if len(rules) == 2 else dict(rules[0]).items():
            if old in variables:
                value = sympy.sympify(new)
                check_declared(old, [value], [value])
        return usual(target, *rules, **options)

    for kind in sympy.Basic, sympy.MatrixBase:
        for name in "subs", "xreplace":
            yield kind, name, for_users(checked)


def _sign(number: Expression) -> int | None:
    """Raises `UndefinedError` for a number that is not real, or that Arb does not know."""
    with precision(_BITS):
        value = interval(Exact({})(number))
        return value.sign if value.sign or value.low == value.high else None


def _has_sign(usual: Method, expression: Expression, positive: bool) -> Any:
    if expression.is_number:
        with contextlib.suppress(UndefinedError):
            sign = _sign(expression)
            return None if sign is None else sign == (1 if positive else -1)
    return usual(expression, positive)


def _difference(usual: Method, left: Expression, right: Expression) -> Any:
    """A number with the sign of left − right, or None."""
    if left.is_number and right.is_number and not (left.is_Number and right.is_Number):
        with contextlib.suppress(UndefinedError):
            sign = _sign(left - right)
            return sympy.Integer(sign) if sign else None
    return usual(left, right)


def _whole_part(kind: type, usual: Method, value: Expression) -> Any:
    if all(part.is_Rational or not part.is_number for part in sympy.Add.make_args(value)):
        return usual(value)
    if value.is_number and kind is not sympy.frac:
        with precision(_BITS), contextlib.suppress(UndefinedError):
            whole = Exact({})(kind(value, evaluate=False))
            return rational(whole) if isinstance(whole, fmpq) else None
    return None
