"""Eigenvalues of symmetric matrices, and the functions of a matrix that they define.

A matrix is given by its entries, row by row.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import arb, fmpq

from riskbounds.checker.ranges import Range, exactly
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.expressions import spectra
from riskbounds.expressions.derivatives import derivative
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import (
    ONE,
    ZERO,
    Node,
    add,
    by_sign,
    make,
    mul,
    number,
    substitute,
    variable,
)
from riskbounds.expressions.ranges import NoValueError, Number, UnknownError, span
from riskbounds.expressions.routines import Routine
from riskbounds.expressions.translation import is_identity

_SLOTS = variable("eigenvalue", tag="spectral"), variable("p", tag="spectral")
_MOST_CHECKED = 4


def is_symmetric(entries: Sequence[Node]) -> bool:
    """At every point, by algebra."""
    size, known = math.isqrt(len(entries)), dict[Node, Node]()
    pairs = ((entries[i * size + j], entries[j * size + i]) for i in range(size) for j in range(i))
    return all(a is b or is_identity(meaning(a, known), meaning(b, known)) for a, b in pairs)


def eigenvalues(entries: Sequence[Node]) -> list[Node]:
    if not is_symmetric(entries):
        raise InputError(
            "Only a symmetric matrix has eigenvalues, an exponential, a logarithm or a real power "
            "here. Of A*B with A positive definite, take those of A**0.5 * B * A**0.5."
        )
    return _spectrum(entries)


def _spectrum(entries: Sequence[Node]) -> list[Node]:
    ranks = range(math.isqrt(len(entries)))
    return [make("eig", *entries, value=rank) for rank in ranks] if ranks[1:] else list(entries)


def _is_diagonal(entries: Sequence[Node]) -> bool:
    size = math.isqrt(len(entries))
    return all(entry is ZERO for place, entry in enumerate(entries) if place % (size + 1))


def applied(
    function: Callable[..., Node], entries: Sequence[Node], parameters: Sequence[Node]
) -> list[Node]:
    """The entries of f(A)."""
    size = len(eigenvalues(entries))
    if _is_diagonal(entries):
        return _diagonal([function(entry, *parameters) for entry in entries[:: size + 1]])
    body = meaning(function(*_SLOTS[: 1 + len(parameters)]))
    places = (sorted(divmod(place, size)) for place in range(len(entries)))
    return [Entry(body, size, *place).of(*entries, *parameters) for place in places]


def _diagonal(values: Sequence[Node]) -> list[Node]:
    return [value if i == j else ZERO for i, value in enumerate(values) for j in range(len(values))]


@dataclass(frozen=True)
class MatrixFunction:
    """A matrix as f(A), so that its eigenvalues are f(λ). A multiple of the identity has no A.

    Nothing cancels in f, so the matrix has a value exactly where every f(λ) has one.
    """

    argument: tuple[Node, ...] | None
    formula: Node = _SLOTS[0]
    is_spectral: bool = False
    """Whether f is more than arithmetic. Then A is symmetric, and f(λ) replaces the entries."""

    def then(self, outer: Callable[[Node], Node]) -> "MatrixFunction":
        return replace(self, formula=outer(self.formula))

    def joined(
        self, other: "MatrixFunction", join: Callable[[Node, Node], Node]
    ) -> "MatrixFunction | None":
        """Their sum or product, if they are functions of one matrix."""
        if self.argument and other.argument and self.argument != other.argument:
            return None
        return MatrixFunction(
            self.argument or other.argument,
            join(self.formula, other.formula),
            self.is_spectral or other.is_spectral,
        )

    def spectral(self, entries: Sequence[Node]) -> "MatrixFunction":
        """Ready for any function, given the matrix's own entries, which are symmetric."""
        if self.argument and is_symmetric(self.argument):
            return replace(self, is_spectral=True)
        return MatrixFunction(tuple(entries), is_spectral=True)

    def values(self) -> list[Node]:
        """The eigenvalues, in any order."""
        entries = self.argument or ()
        own = entries[:: math.isqrt(len(entries)) + 1]
        spectrum = own if _is_diagonal(entries) else _spectrum(entries)
        return [substitute(self.formula, {_SLOTS[0]: value}) for value in spectrum]

    def eigenvalues(self) -> list[Node]:
        return _spectrum(_diagonal(self.values()))


@dataclass(frozen=True)
class Entry(Routine):
    """An entry of f(A). The arguments are A's entries, and then f's parameter if it has one."""

    function: Node
    size: int
    row: int
    column: int
    cases = 600

    @property
    def name(self) -> str:
        return f"a function of a {self.size}×{self.size} matrix"

    @property
    def domain(self) -> Node:
        return self.function

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        entries, parameters = np.split(arguments, [self.size**2])
        values, bases = spectra.in_floats(*entries)
        nudged = values + 10 * spectra.ROUNDING * abs(values).max(axis=1, keepdims=True)
        parameters = parameters.repeat(self.size, axis=1)
        function = _in_floats(self.function, len(parameters))
        images, moved = (
            function(np.vstack([each.ravel(), parameters]))[0].reshape(values.shape)
            for each in (values, nudged)
        )
        value = (bases[:, self.row] * images * bases[:, self.column]).sum(axis=1)
        return value, (abs(moved - images) + 10 * spectra.ROUNDING * abs(images)).max(axis=1)

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        """By ‖f(A) − f(B)‖_F ≤ sup |f′|·‖A − B‖_F, which holds for symmetric A and B."""
        entries, parameters = arguments[: self.size**2], arguments[self.size**2 :]

        def image(node: Node, value: Number) -> arb:
            return span(Exact(dict(zip(_SLOTS, [value, *parameters], strict=False)))(node)).ball()

        values, basis, distance = spectra.nearby([span(entry) for entry in entries])
        # This raises UndefinedError if f has no value at the least eigenvalue.
        if all(isinstance(entry, fmpq) for entry in entries):
            image(self.function, spectra.of_fractions(0, *entries))
        else:
            image(self.function, exactly(values[0] + arb(0, distance)))
        try:
            hull = Range(values[0] - distance, values[-1] + distance)
            steepest = abs(image(derivative(self.function, _SLOTS[0]), hull))
            images = [image(self.function, exactly(value)) for value in values]
        except NoValueError as error:
            raise UnknownError("a matrix is too near a singular one") from error
        parts = (basis[self.row, i] * y * basis[self.column, i] for i, y in enumerate(images))
        return exactly(sum(parts) + arb(0, (steepest * distance).upper()))

    def definition(self, *arguments: Node) -> Node | None:
        """f(A) = Σ f(λ)·Π(I + (A − λI)/(λ − μ)), over A's distinct eigenvalues λ and others μ."""
        size, total = self.size, []
        if size > _MOST_CHECKED:
            return None
        entries, parameters = arguments[: size**2], arguments[size**2 :]
        for k, value in enumerate(spectrum := _spectrum(entries)):
            row = [number(int(j == self.row)) for j in range(size)]
            for other in spectrum[:k] + spectrum[k + 1 :]:
                weight = by_sign(value - other, (value - other) ** -1, 0, (value - other) ** -1)
                moved = [
                    add(*map(mul, row, entries[j::size])) - value * row[j] for j in range(size)
                ]
                row = [old + weight * new for old, new in zip(row, moved, strict=True)]
            is_new = make("if", value - spectrum[k - 1], ONE, ZERO) if k else ONE
            image = substitute(self.function, dict(zip(_SLOTS, [value, *parameters], strict=False)))
            total.append(is_new * image * row[self.column])
        return add(*total)


@functools.cache
def _in_floats(function: Node, parameters: int) -> FloatsWithErrors:
    return FloatsWithErrors([function], _SLOTS[: 1 + parameters])
