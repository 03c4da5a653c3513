"""Functions that make matrices, or take them. Each takes nested lists too."""

from collections.abc import Iterable
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.expressions.terms import Scalar, as_node, is_scalar
from riskbounds.verify.language.any_dimension import AnyMatrix
from riskbounds.verify.language.matrices import Matrix, as_matrix, identity


def eye(size: Any) -> Matrix:
    """The identity matrix. Its size may be a dimension that is left open."""
    is_open = isinstance(size, Scalar) and size.node.op == "integer"
    return (
        AnyMatrix.identity(size.node)
        if is_open
        else identity(int(size) if isinstance(size, Scalar) else size)
    )


def zeros(rows: int, cols: int | None = None) -> Matrix:
    """A matrix of zeros, square unless `cols` is given."""
    return Matrix(rows, rows if cols is None else cols, lambda i, j: 0)


def ones(rows: int, cols: int | None = None) -> Matrix:
    """A matrix of ones, square unless `cols` is given."""
    return Matrix(rows, rows if cols is None else cols, lambda i, j: 1)


def diag(*blocks: Any) -> Matrix:
    """The matrix with these numbers, or these matrices, along its diagonal."""
    if len(blocks) == 1 and not is_scalar(blocks[0]) and len(as_matrix(blocks[0])) > 1:
        raise InputError("diag takes each entry or block by itself, as in diag(*values).")
    parts = [Matrix([block]) if is_scalar(block) else as_matrix(block) for block in blocks]
    width, rows = sum(part.cols for part in parts), list[list[Any]]()
    before = 0
    for part in parts:
        after = width - before - part.cols
        rows += [[0] * before + row + [0] * after for row in part.tolist()]
        before += part.cols
    return Matrix(rows)


def kronecker_product(first: Any, second: Any) -> Matrix:
    """A ⊗ B."""
    rows, others = as_matrix(first).tolist(), as_matrix(second).tolist()
    return Matrix([[a * b for a in row for b in other] for row in rows for other in others])


def hessian(function: Any, variables: Iterable[Any]) -> Matrix:
    """The second derivatives of a term."""
    term, listed = Scalar(as_node(function)), list(variables)
    return Matrix([[term.diff(x, y) for y in listed] for x in listed])


def det(matrix: Any) -> Scalar:
    """The determinant."""
    return as_matrix(matrix).det()


def inverse(matrix: Any) -> Matrix:
    """The inverse, which has no value where the determinant is 0."""
    return as_matrix(matrix).inv()


def eigenvalues(matrix: Any) -> list[Scalar]:
    """The eigenvalues of a symmetric matrix, least first."""
    return as_matrix(matrix).eigenvals()


def expm(matrix: Any) -> Matrix:
    """The exponential of a symmetric matrix, as `A.exp()` is."""
    return as_matrix(matrix).exp()


def logm(matrix: Any) -> Matrix:
    """The logarithm of a positive definite matrix, as `A.log()` is."""
    return as_matrix(matrix).log()


def powm(matrix: Any, power: Any) -> Matrix:
    """A real power of a positive semidefinite matrix, or a whole one of any, as `A**p` is."""
    return as_matrix(matrix).__pow__(power)
