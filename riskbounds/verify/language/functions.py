"""Functions for claims, where SymPy's own would be slow or undefined."""

import functools
from typing import Any

import sympy

from riskbounds.core.errors import InputError
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.language.numbers import term


def xlogy(x: Any, y: Any) -> Expression:
    """x·log y, and 0 where x = 0, as entropies and divergences need.

    Parameters
    ----------
    x, y : number or expression
        The factor, and the argument of the logarithm.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from riskbounds.verify import xlogy
    >>> xlogy(0, 0), xlogy(2, 3)
    (0, 2*log(3))
    """
    x, y = term(x), term(y)
    return x if x == 0 else sympy.Piecewise((0, sympy.Eq(x, 0)), (x * sympy.log(y), True))


def det(matrix: Any) -> Expression:
    """The determinant, left unexpanded, which is much quicker than SymPy's own.

    Parameters
    ----------
    matrix : sympy.Matrix or nested lists
        A square matrix.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from riskbounds.verify import det
    >>> det([[2, 1], [1, 2]])
    3
    """
    return _expansion(square(matrix))


def inverse(matrix: Any) -> Any:
    """The inverse, as unexpanded cofactors over the determinant.

    Parameters
    ----------
    matrix : sympy.Matrix or nested lists
        A square matrix.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> from riskbounds.verify import inverse
    >>> inverse([[2, 1], [1, 1]]).tolist()
    [[1, -1], [-1, 2]]
    """
    entries = square(matrix)

    def cofactor(row: int, column: int) -> Expression:
        return (-1) ** (row + column) * _expansion(entries.minor_submatrix(column, row))

    return sympy.Matrix(*entries.shape, cofactor) / _expansion(entries)


def square(matrix: Any) -> Any:
    entries = sympy.ImmutableMatrix(matrix).applyfunc(term)
    if not entries.is_square:
        raise InputError(f"Expected a square matrix, got shape {entries.shape}.")
    return entries


@functools.lru_cache(maxsize=1024)
def _expansion(entries: Any) -> Expression:
    if entries.rows <= 1:
        return entries[0] if entries.rows else sympy.S.One
    return sympy.Add(
        *(
            (-1) ** column * entry * _expansion(entries.minor_submatrix(0, column))
            for column, entry in enumerate(entries.row(0))
        )
    )
