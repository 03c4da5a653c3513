"""What a claim returns: relations between two sides, perhaps under assumptions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn

import numpy as np
import sympy
from sympy.logic.boolalg import BooleanFunction

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.language.numbers import term
from riskbounds.verify.language.operators import standardised
from riskbounds.verify.language.spectral import eigenvalues, is_symmetric

Sign = Literal["≤", "<", "="]


@dataclass(frozen=True)
class Relation:
    """left ≤ right, left < right or left = right, left unevaluated."""

    left: Expression
    sign: Sign
    right: Expression
    written: Any = field(default=None, compare=False)
    """What a report shows in its place: a condition, or two matrices and the sign between them."""

    def mapped(self, change: Callable[[Expression], Expression]) -> "Relation":
        return replace(self, left=change(self.left), right=change(self.right))

    def allows(self, difference: int) -> bool:
        """Whether it holds, given the sign of left − right."""
        return {"≤": difference <= 0, "<": difference < 0, "=": difference == 0}[self.sign]

    def __bool__(self) -> NoReturn:
        raise InputError("A relation has no truth value: return a list in place of `and`.")


@dataclass(frozen=True)
class Statement:
    """Wherever all the assumptions hold, so do all the conclusions."""

    assumptions: tuple[Relation, ...]
    conclusions: tuple[Relation, ...]

    def __bool__(self) -> NoReturn:
        raise InputError("A relation has no truth value: return a list in place of `and`.")


def at_most(left: Any, right: Any) -> Statement:
    """left ≤ right. For symmetric matrices, right − left is positive semidefinite.

    Parameters
    ----------
    left, right : number, expression or matrix
        The two sides.

    Returns
    -------
    Statement
        For a claim to return, or to assume.

    Examples
    --------
    >>> from riskbounds.verify import Symmetric, at_most, claim
    >>> claim(lambda a: at_most(a, a * a), a=Symmetric(2, 0, 1)).check().status
    'refuted'
    """
    return _ordered(left, "≤", right)


def less_than(left: Any, right: Any) -> Statement:
    """left < right. For symmetric matrices, right − left is positive definite.

    Parameters
    ----------
    left, right : number, expression or matrix
        The two sides.

    Returns
    -------
    Statement
        For a claim to return, or to assume.

    Examples
    --------
    >>> from riskbounds.verify import Real, claim, less_than
    >>> claim(lambda x: less_than(0, x**2), x=Real()).check().witness
    {'x': '0'}
    """
    return _ordered(left, "<", right)


def equal(left: Any, right: Any) -> Statement:
    """left = right, entry by entry for matrices. Python's `==` compares formulas instead.

    Parameters
    ----------
    left, right : number, expression or matrix
        The two sides.

    Returns
    -------
    Statement
        For a claim to return, or to assume.

    Examples
    --------
    >>> from riskbounds.verify import Real, claim, equal
    >>> claim(lambda x: equal((x + 1) * (x - 1), x**2 - 1), x=Real()).check().status
    'proved'
    """
    if not _any_matrix(left, right):
        return Statement((), (_relation(left, "=", right),))
    left, right = _matrices(left, right)
    pairs = zip(left, right, strict=True)
    return Statement((), tuple(_relation(a, "=", b, (left, "=", right)) for a, b in pairs))


def implies(assumptions: Any, conclusions: Any) -> Statement:
    """The conclusions hold wherever the assumptions do.

    Parameters
    ----------
    assumptions, conclusions : relation or list of relations
        An assumed equation must be linear in some variable, its square or its inverse.

    Returns
    -------
    Statement
        For a claim to return.

    Examples
    --------
    >>> from riskbounds.verify import Real, claim, implies
    >>> claim(lambda x: implies(x >= 1, x <= x**2), x=Real()).check().domain
    'x ∈ ℝ; assuming 1 ≤ x'
    """
    given, inner = _statement(assumptions, assumed=True), as_statement(conclusions)
    if given.assumptions:
        raise InputError("An assumption cannot itself be an implication.")
    return Statement(given.conclusions + inner.assumptions, inner.conclusions)


def unequal(left: Expression, right: Expression) -> Relation:
    return _relation(0, "<", abs(left - right), sympy.Ne(left, right, evaluate=False))


def as_statement(returned: Any) -> Statement:
    """Whatever a claim's function returned, in one form."""
    statement = _statement(returned, assumed=False)
    if not statement.conclusions:
        raise InputError("The claim returned an empty list, which claims nothing.")
    return statement


DECIDED = Relation(sympy.S.Zero, "<", sympy.S.One)
"""Stands for a comparison that SymPy found true from the signs of its symbols."""
NEVER = Relation(sympy.S.One, "≤", sympy.S.Zero)
"""Stands for an assumption that was plainly false."""
GRANTED = Relation(sympy.S.Zero, "≤", sympy.S.One)
"""Stands for an assumption that Python, rather than SymPy, found true."""


def _statement(value: Any, *, assumed: bool) -> Statement:
    if isinstance(value, Statement):
        return value
    if isinstance(value, list | tuple | Iterator | sympy.And):
        items = value.args if isinstance(value, sympy.And) else value
        parts = [_statement(item, assumed=assumed) for item in items]
        if len({frozenset(part.assumptions) - {GRANTED} for part in parts}) > 1:
            raise InputError("The items of a list must share their assumptions: split the claim.")
        conclusions = tuple(relation for part in parts for relation in part.conclusions)
        return Statement(parts[0].assumptions if parts else (), conclusions)
    if assumed and isinstance(value, sympy.Rel) and all(side.is_Rational for side in value.args):
        value = sympy.true if value.func(*value.args) else sympy.false
    if isinstance(value, sympy.Implies) and not assumed:
        return implies(*value.args)
    if isinstance(value, BooleanFunction):
        holds = sympy.Piecewise((1, value), (0, True))
        return Statement((), (_relation(0, "<", holds, value),))
    if isinstance(value, sympy.Eq):
        return equal(value.lhs, value.rhs)
    if isinstance(value, sympy.Ne):
        return Statement((), (unequal(term(value.lhs), term(value.rhs)),))
    if isinstance(value, sympy.Le | sympy.Ge | sympy.Lt | sympy.Gt):
        return _ordered(value.lts, "≤" if "=" in value.rel_op else "<", value.gts)
    if value is sympy.true:
        return Statement((), () if assumed else (DECIDED,))
    if isinstance(value, bool | np.bool) or value is sympy.false:
        if assumed:
            return Statement((), (GRANTED if value else NEVER,))
        raise InputError(
            f"The comparison became {value} before it could be checked: "
            "write equal(a, b), at_most(a, b) or less_than(a, b)."
        )
    raise InputError(f"A claim must return a relation such as a <= b, got {type(value).__name__}.")


def _ordered(left: Any, sign: Sign, right: Any) -> Statement:
    if not _any_matrix(left, right):
        return Statement((), (_relation(left, sign, right),))
    left, right = _matrices(left, right)
    if not is_symmetric(gap := right - left):
        raise InputError("Only symmetric matrices are ordered: compare others entry by entry.")
    written = left, "⪯" if sign == "≤" else "≺", right
    return Statement((), (_relation(0, sign, eigenvalues(gap)[0], written),))


def _relation(left: Any, sign: Sign, right: Any, written: Any = None) -> Relation:
    return Relation(standardised(term(left)), sign, standardised(term(right)), written)


def _any_matrix(*sides: Any) -> bool:
    return any(_is_matrix(side) and side.shape != (1, 1) for side in sides)


def _is_matrix(side: Any) -> bool:
    return isinstance(side, sympy.MatrixBase | sympy.MatrixExpr)


def _matrices(left: Any, right: Any) -> tuple[Any, Any]:
    # 0 stands for the zero matrix, as in A ⪰ 0.
    if not _is_matrix(left) and left == 0:
        left = sympy.zeros(*right.shape)
    if not _is_matrix(right) and right == 0:
        right = sympy.zeros(*left.shape)
    shapes = [getattr(side, "shape", "a scalar") for side in (left, right)]
    if shapes[0] != shapes[1]:
        raise InputError(f"The two sides must have one shape, got {shapes[0]} and {shapes[1]}.")
    return sympy.ImmutableMatrix(left), sympy.ImmutableMatrix(right)
