"""Eigenvalues of symmetric matrices, and the functions of a matrix that they define."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import Interval, UndefinedError
from riskbounds.verify.evaluation.exact import Exact
from riskbounds.verify.evaluation.opaque import Number, Routine, UnknownError, interval, routine_of
from riskbounds.verify.evaluation.rounded import Rounded
from riskbounds.verify.language.functions import inverse, square
from riskbounds.verify.language.numbers import term

_X, _POWER = sympy.Dummy("x", real=True), sympy.Dummy("p", real=True)
_ROUNDING = 1e-14


def eigenvalues(matrix: Any) -> list[Expression]:
    """The eigenvalues of a symmetric matrix, least first.

    Parameters
    ----------
    matrix : sympy.Matrix
        A square matrix A. If it is not symmetric, (A + Aᵀ)/2 is taken.

    Returns
    -------
    list of sympy.Expr
        Terms that are computed at each point.

    Examples
    --------
    >>> from riskbounds.verify import Symmetric, at_most, claim, eigenvalues
    >>> top = claim(lambda a: at_most(eigenvalues(a)[-1], a[0, 0]), a=Symmetric(2, 0, 1))
    >>> top.check().status
    'refuted'
    """
    entries = square(matrix)
    if entries.rows == 1:
        return [entries[0]]
    return [Eigenvalue(entries.rows, rank).of(*entries) for rank in range(entries.rows)]


def expm(matrix: Any) -> Any:
    """The exponential of a symmetric matrix. In a claim, `A.exp()` is the same.

    Parameters
    ----------
    matrix : sympy.Matrix
        A symmetric matrix.

    Returns
    -------
    sympy.Matrix
        Its entries are computed at each point.

    Examples
    --------
    >>> from riskbounds.verify import Symmetric, claim, equal, expm
    >>> pair = dict(a=Symmetric(2, -1, 1), b=Symmetric(2, -1, 1))
    >>> claim(lambda a, b: equal(expm(a + b), expm(a) * expm(b)), **pair).check().status
    'refuted'
    """
    return _applied(sympy.Lambda(_X, sympy.exp(_X)), matrix)


def logm(matrix: Any) -> Any:
    """The logarithm of a positive definite matrix. In a claim, `A.log()` is the same.

    Parameters
    ----------
    matrix : sympy.Matrix
        A symmetric matrix.

    Returns
    -------
    sympy.Matrix
        Its entries are computed at each point.

    Examples
    --------
    >>> from riskbounds.verify import PositiveDefinite, at_most, claim, logm
    >>> claim(lambda a: at_most(a, logm(a)), a=PositiveDefinite(2, 1, 2)).check().status
    'refuted'
    """
    return _applied(sympy.Lambda(_X, sympy.log(_X)), matrix)


def powm(matrix: Any, power: Any) -> Any:
    """A real power of a positive semidefinite matrix. In a claim, `A**p` is the same.

    Parameters
    ----------
    matrix : sympy.Matrix
        A symmetric matrix. For a power that is a whole number, any square one.
    power : number or expression
        The exponent, such as 0.5 for the square root.

    Returns
    -------
    sympy.Matrix
        Unless the power is a whole number, its entries are computed at each point.

    Examples
    --------
    >>> from riskbounds.verify import Symmetric, at_most, claim, powm
    >>> claim(lambda a: at_most(powm(a, 0.5), a), a=Symmetric(2, 0, 1)).check().status
    'refuted'
    """
    power = term(power)
    if power.is_Integer:
        return sympy.Matrix(inverse(matrix) if power < 0 else square(matrix)) ** abs(power)
    if power.is_Rational:
        return _applied(sympy.Lambda(_X, _X**power), matrix)
    return _applied(sympy.Lambda((_X, _POWER), _X**_POWER), matrix, power)


def is_symmetric(matrix: Any) -> bool:
    if not matrix.is_square:
        return False
    gaps = (matrix[i, j] - matrix[j, i] for i in range(matrix.rows) for j in range(i))
    return all(gap == 0 or gap.expand() == 0 or sympy.cancel(gap) == 0 for gap in gaps)


def with_traces(total: Expression) -> Expression:
    """A sum, with each tr f(A) in it written as Σ f(λᵢ(A))."""
    diagonals = defaultdict(list)
    for part in total.args if total.is_Add else ():
        factor, entry = part.as_coeff_Mul()
        if isinstance(routine := routine_of(entry), Entry) and routine.row == routine.column:
            diagonals[factor, routine.function, routine.size, entry.args].append(part)
    for (factor, function, size, arguments), parts in diagonals.items():
        if len(parts) == size:
            spectrum = eigenvalues(sympy.Matrix(size, size, arguments[: size**2]))
            trace = sum(function(value, *arguments[size**2 :]) for value in spectrum)
            total += factor * trace - sympy.Add(*parts)
    return total


def _applied(function: Expression, matrix: Any, *parameters: Expression) -> Any:
    entries = square(matrix)
    if not is_symmetric(entries):
        raise InputError(
            "Only a symmetric matrix has an exponential, logarithm or real power here."
        )
    size = entries.rows
    if all(entries[i, j] == 0 for i in range(size) for j in range(i)):
        return sympy.diag(*(function(entries[i, i], *parameters) for i in range(size)))
    return sympy.Matrix(
        size,
        size,
        lambda *at: Entry(function, size, *sorted(map(int, at))).of(*entries, *parameters),
    )


def _power(usual: Callable[..., Any], matrix: Any, power: Any, *rest: Any, **options: Any) -> Any:
    if term(power).is_Integer or not is_symmetric(matrix):
        return usual(matrix, power, *rest, **options)
    return powm(matrix, power)


def _spectrum(usual: Callable[..., Any], matrix: Any, *rest: Any, **options: Any) -> Any:
    if not (matrix.free_symbols and is_symmetric(matrix)) or matrix.is_diagonal():
        return usual(matrix, *rest, **options)
    values = eigenvalues(matrix)
    return values if options.get("multiple") else dict.fromkeys(values, 1)


def _singular_values(usual: Callable[..., Any], matrix: Any) -> Any:
    if not matrix.free_symbols:
        return usual(matrix)
    return [sympy.sqrt(abs(value)) for value in reversed(eigenvalues(matrix.T * matrix))]


METHODS: dict[str, Callable[..., Any]] = {
    "exp": lambda usual, matrix: (expm if is_symmetric(matrix) else usual)(matrix),
    "log": lambda usual, matrix, *_, **__: (logm if is_symmetric(matrix) else usual)(matrix),
    "pow": _power,
    "eigenvals": _spectrum,
    "singular_values": _singular_values,
}
"""What a claim gets in place of SymPy's matrix methods, whose formulas are complex or endless."""


@dataclass(frozen=True)
class Eigenvalue(Routine):
    size: int
    rank: int

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        spectra, _ = _decomposed(arguments.tobytes(), self.size)
        return spectra[:, self.rank], 10 * _ROUNDING * abs(spectra).max(axis=1)

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        spectrum, _, distance = _nearby(arguments, self.size)
        return Interval.of(spectrum[self.rank] + arb(0, distance))


@dataclass(frozen=True)
class Entry(Routine):
    """An entry of function(A). The arguments are A's entries, then the function's parameters."""

    function: Expression
    size: int
    row: int
    column: int
    cases = 600
    name = "the entries of a function of a matrix"

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        entries, parameters = np.split(arguments, [self.size**2])
        spectra, bases = _decomposed(entries.tobytes(), self.size)
        nudged = spectra + 10 * _ROUNDING * abs(spectra).max(axis=1, keepdims=True)
        parameters = parameters.repeat(self.size, axis=1)
        images, moved = (
            _rounded(self.function)(np.vstack([each.ravel(), parameters]))[0].reshape(spectra.shape)
            for each in (spectra, nudged)
        )
        value = (bases[:, self.row] * images * bases[:, self.column]).sum(axis=1)
        return value, (abs(moved - images) + 10 * _ROUNDING * abs(images)).max(axis=1)

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        """By ‖f(A) − f(B)‖_F ≤ sup |f′|·‖A − B‖_F, which holds for symmetric A and B."""
        spectrum, basis, distance = _nearby(arguments[: self.size**2], self.size)
        x, *names = self.function.variables
        parameters = dict(zip(names, arguments[self.size**2 :], strict=True))

        def image(expression: Expression, low: Any, high: Any) -> Any:
            return interval(Exact({x: Interval(low, high), **parameters})(expression)).ball()

        try:
            hull = spectrum[0] - distance, spectrum[-1] + distance
            steepest = abs(image(sympy.powsimp(self.function.expr.diff(x)), *hull))
            images = [image(self.function.expr, value, value) for value in spectrum]
        except UndefinedError as error:
            if spectrum[0] + distance < 0:
                raise
            raise UnknownError("a matrix is too near a singular one") from error
        parts = (basis[self.row, i] * y * basis[self.column, i] for i, y in enumerate(images))
        return Interval.of(sum(parts) + arb(0, (steepest * distance).upper()))


@functools.cache
def _rounded(function: Expression) -> Rounded:
    return Rounded([function.expr], function.variables)


@functools.lru_cache(maxsize=8)
def _decomposed(entries: bytes, size: int) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors at each point, which several terms ask for in turn."""
    stack = np.frombuffer(entries).reshape(size**2, -1).T.reshape(-1, size, size)
    finite = np.asarray(np.isfinite(stack).all(axis=(1, 2)))
    stack = np.where(finite[:, None, None], stack, 0)
    spectra, bases = np.linalg.eigh(stack / 2 + stack.mT / 2)
    spectra[abs(spectra) < _ROUNDING * abs(spectra).max(axis=1, keepdims=True)] = 0
    return np.where(finite[:, None], spectra, math.nan), bases


def _nearby(entries: Sequence[Number], size: int) -> tuple[list[Any], Any, Any]:
    """Λ, an orthogonal U, and a bound on ‖A − UΛUᵀ‖_F, and so on each eigenvalue's error."""
    matrix = arb_mat(size, size, [interval(entry).ball() for entry in entries])
    matrix = (matrix + matrix.transpose()) / 2
    middle = np.array(matrix.tolist(), dtype=float)
    if not np.isfinite(middle).all():
        raise UnknownError("a matrix is too large for floats")
    spectrum, vectors = np.linalg.eigh(middle)
    # Gram–Schmidt in balls encloses a basis that is exactly orthogonal.
    rows: list[Any] = []
    for vector in vectors.T:
        row = arb_mat([vector.tolist()])
        for earlier in rows:
            row -= earlier * (row * earlier.transpose())[0, 0]
        rows.append(row / (row * row.transpose())[0, 0].sqrt())
    basis = arb_mat([row.entries() for row in rows]).transpose()
    rest = matrix - basis * arb_mat(np.diag(spectrum).tolist()) * basis.transpose()
    distance = sum(map(abs, rest.entries()), arb(0)).upper()
    return [arb(value) for value in spectrum.tolist()], basis, distance
