"""Functions for claims, where SymPy's own would be slow or undefined."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval
from riskbounds.verify.evaluation.exact import UnknownError
from riskbounds.verify.evaluation.opaque import Routine
from riskbounds.verify.language.numbers import term


def xlogy(x: Any, y: Any) -> Expression:
    """x·log y, and 0 where x = 0."""
    x, y = term(x), term(y)
    return x if x == 0 else sympy.Piecewise((0, sympy.Eq(x, 0)), (x * sympy.log(y), True))


def det(matrix: Any) -> Expression:
    """The determinant, left unexpanded."""
    return _expansion(_square(matrix))


def inverse(matrix: Any) -> Any:
    """The inverse, as unexpanded cofactors over the determinant."""
    square = _square(matrix)

    def cofactor(row: int, column: int) -> Expression:
        return (-1) ** (row + column) * _expansion(square.minor_submatrix(column, row))

    return sympy.Matrix(*square.shape, cofactor) / _expansion(square)


def eigenvalues(matrix: Any) -> list[Expression]:
    """The eigenvalues of (A + Aᵀ)/2, least first. They are computed, so they prove nothing."""
    square = _square(matrix)
    if square.rows == 1:
        return [square[0]]
    return [Eigenvalue(square.rows, rank).of(*square) for rank in range(square.rows)]


@dataclass(frozen=True)
class Eigenvalue(Routine):
    size: int
    rank: int

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        finite = np.isfinite(arguments).all(axis=0)
        stack = np.where(finite, arguments, 0).T.reshape(-1, self.size, self.size)
        spectra = np.linalg.eigvalsh(stack / 2 + stack.mT / 2)
        return np.where(finite, spectra[:, self.rank], math.nan), 1e-13 * abs(spectra).max(axis=1)

    def enclose(self, arguments: Sequence[Interval], seed: int) -> Interval:
        """Nearly diagonalise by a float Q; Weyl's and Ostrowski's theorems bound what is left."""
        matrix = arb_mat(self.size, self.size, [entry.ball() for entry in arguments])
        matrix = (matrix + matrix.transpose()) / 2
        middle = np.array(matrix.tolist(), dtype=float)
        if not np.isfinite(middle).all():
            raise UnknownError("a matrix is too large for floats")
        spectrum, vectors = np.linalg.eigh(middle)
        basis = arb_mat(vectors.tolist())
        rest = basis.transpose() * matrix * basis - arb_mat(np.diag(spectrum).tolist())
        skew = basis.transpose() * basis - arb_mat(np.eye(self.size).tolist())
        return Interval.of((spectrum[self.rank].item() + _around(rest)) / (1 + _around(skew)))


def _around(matrix: Any) -> Any:
    """A ball about 0 whose radius bounds the matrix's spectral norm."""
    return arb(0, sum(map(abs, matrix.entries()), arb(0)).upper())


def _square(matrix: Any) -> Any:
    square = sympy.ImmutableMatrix(matrix).applyfunc(term)
    if not square.is_square:
        raise InputError(f"Expected a square matrix, got shape {square.shape}.")
    return square


@functools.lru_cache(maxsize=1024)
def _expansion(square: Any) -> Expression:
    if square.rows <= 1:
        return square[0] if square.rows else sympy.S.One
    return sympy.Add(
        *(
            (-1) ** column * entry * _expansion(square.minor_submatrix(0, column))
            for column, entry in enumerate(square.row(0))
        )
    )
