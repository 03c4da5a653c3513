"""Domains of vectors and matrices. A size is a number or a variable's name, or is left out."""

import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array as Floats
from riskbounds.core.validation import integer, refuse
from riskbounds.expressions.nodes import INFINITY, ZERO, Node, add, make
from riskbounds.expressions.printer import spelled
from riskbounds.expressions.terms import Scalar
from riskbounds.verify.language.domains import EDGE, Domain, Integer, Real, constant
from riskbounds.verify.language.matrices import Matrix, as_matrix

MOST_ROWS = 16
ANY_SIZE = "d′"
"""The size of every array that names none. No argument of a function can have this name."""


class Shaped(Domain):
    """Values that a claim receives as a `Matrix`."""

    def __init__(self, *shape: int | str | None) -> None:
        given = (ANY_SIZE if each is None else each for each in shape)
        self._shape = tuple(each if isinstance(each, str) else _size(each) for each in given)

    @property
    def is_vector(self) -> bool:
        return len(self._shape) == 1

    def open_size(self, variables: Mapping[str, Any]) -> str | None:
        """The name of a size that is not enumerated."""
        names = (each for each in self._shape if isinstance(each, str))
        return next(
            (n for n in names if n == ANY_SIZE or isinstance(variables.get(n), Integer)), None
        )

    @property
    def shape(self) -> tuple[int, ...]:
        if names := [each for each in self._shape if isinstance(each, str)]:
            raise InputError(f"The size {names[0]!r} must be the name of a Size variable.")
        return tuple(map(int, self._shape))

    @property
    def size(self) -> int:
        return self.shape[0]

    def sized(self, choices: Mapping[str, Any]) -> Self:
        filled = copy.copy(self)
        filled._shape = tuple(_size(choices[s]) if s in choices else s for s in self._shape)  # type: ignore[index]
        return filled

    def names(self, name: str) -> list[str]:
        places = self._arranged(np.arange(len(self.sides())))
        firsts = (np.argwhere(places == index)[0].tolist() for index in np.unique(places))
        return [f"{name}{place}" for place in firsts] if places.size > 1 else [name]

    def assemble(self, name: str, entries: Sequence[Node]) -> Any:
        nodes = self._arranged(np.array(entries, dtype=object)).flat
        return Matrix.of((*self.shape, 1), nodes).named(name)

    def entries(self, value: Any) -> list[Node]:
        given = np.array(value.tolist() if isinstance(value, Matrix) else value, dtype=object)
        if given.shape not in (self.shape, (*self.shape, 1)):
            raise InputError(f"Expected a value of shape {self.shape}, got shape {given.shape}.")
        return [constant(entry) for entry in given.flat]

    def unknowns(self, value: Any) -> list[Node]:
        if (matrix := as_matrix(value)).shape != (*self.shape, 1)[:2]:
            raise InputError(f"it needs one of {self}, and is given shape {matrix.shape}")
        return matrix.nodes

    def shown(self, entries: Sequence[Node]) -> Any:
        return self._arranged(np.array([spelled(entry) for entry in entries])).tolist()

    def _arranged(self, entries: Floats) -> Floats:
        return entries.reshape(self.shape)

    def _drawn(self, entries: Floats) -> Any:
        return self._arranged(entries)

    def _sizes(self) -> str:
        return "×".join(map(str, self._shape))


class Array(Shaped):
    """Vectors or matrices whose entries each lie in an interval, by default ℝ.

    Here and in the other domains, a size is a number or the name of a `Size` variable. If it is
    left out, or names an `Integer`, the claim is made for every size.
    """

    def __init__(
        self,
        shape: int | str | tuple[int | str, int | str] | None = None,
        entries: Real | None = None,
    ) -> None:
        super().__init__(*(shape if isinstance(shape, tuple) else [shape]))
        self.side = Real() if entries is None else entries
        if not isinstance(self.side, Real):
            refuse("entries", entries, "a Real or an Integer")

    def __repr__(self) -> str:
        return f"{self.side}^({self._sizes()})"

    def sides(self) -> list[Real]:
        return [self.side] * int(np.prod(self.shape))

    def place(self, units: Floats) -> Floats:
        return self.side.place(units)


class Vector(Shaped):
    """Vectors in a closed Euclidean ball. The claim receives a column matrix."""

    def __init__(self, size: int | str | None = None, radius: Any = 1) -> None:
        super().__init__(size)
        self.radius = constant(radius)
        if not 0 < float(Scalar(self.radius)) < math.inf:
            refuse("radius", radius, "a finite number > 0")
        self._side = Real(Scalar(-self.radius), Scalar(self.radius))

    def __repr__(self) -> str:
        return f"the ball of radius {spelled(self.radius)} in ℝ^{self._sizes()}"

    def sides(self) -> list[Real]:
        return [self._side] * self.size

    def place(self, units: Floats) -> Floats:
        centred = 2 * units - 1
        stretch = abs(centred).max(axis=0) / np.linalg.norm(centred, axis=0).clip(1e-300)
        placed: Floats = self._side.floats[1] * stretch * centred
        return placed

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        return [make("le", add(*(entry**2 for entry in entries)), self.radius**2)]


class Symmetric(Shaped):
    """Symmetric matrices whose eigenvalues lie from `low` to `high`. Either may be left out."""

    def __init__(self, size: int | str | None = None, low: Any = None, high: Any = None) -> None:
        super().__init__(size, size)
        self.spectrum = self._interval(low, high)
        reach = Scalar((self.spectrum.high - self.spectrum.low) / 2)
        is_bounded = self.spectrum.low is not -INFINITY and self.spectrum.high is not INFINITY
        self._off_diagonal = Real(-reach, reach) if is_bounded else Real()

    def _interval(self, low: Any, high: Any) -> Real:
        return Real(low, high)

    def __repr__(self) -> str:
        return f"the symmetric {self._sizes()} matrices with spectrum in {self.spectrum}"

    def sides(self) -> list[Real]:
        pairs = zip(*np.triu_indices(self.size), strict=True)
        return [self.spectrum if i == j else self._off_diagonal for i, j in pairs]

    def place(self, units: Floats) -> Floats:
        """The first coordinates give the eigenvalues, and the rest the angles of rotations."""
        basis = np.tile(np.eye(self.size)[:, :, None], units.shape[1])
        planes = itertools.combinations(range(self.size), 2)
        for (i, j), angle in zip(planes, np.pi * (units[self.size :] - 0.5), strict=True):
            cos, sin = np.cos(angle), np.sin(angle)
            basis[i], basis[j] = cos * basis[i] - sin * basis[j], sin * basis[i] + cos * basis[j]
        spectrum = self.spectrum.place(units[: self.size])
        matrices: Floats = np.einsum("ikp,kp,jkp->ijp", basis, spectrum, basis)
        return matrices[np.triu_indices(self.size)]

    def entries(self, value: Any) -> list[Node]:
        matrix = np.array(super().entries(value)).reshape(self.shape)
        if (matrix != matrix.T).any():
            raise InputError(f"Expected a symmetric matrix, got {value}.")
        return list(matrix[np.triu_indices(self.size)])

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        matrix = list(self._arranged(np.array(entries, dtype=object)).flat)
        least, most = (make("eig", *matrix, value=rank) for rank in (0, self.size - 1))
        above = [each for each in self.spectrum.limits(least) if each.args[1] is least]
        return above + [each for each in self.spectrum.limits(most) if each.args[0] is most]

    def _arranged(self, entries: Floats) -> Floats:
        matrix = np.empty(self.shape, entries.dtype)
        upper = np.triu_indices(self.size)
        matrix[upper] = matrix.T[upper] = entries
        return matrix


class PositiveDefinite(Symmetric):
    """Symmetric matrices whose eigenvalues are above 0, and lie from `low` to `high`."""

    def _interval(self, low: Any, high: Any) -> Real:
        if low is None or constant(low) is ZERO:
            return Real(above=0, at_most=high)
        if Real(low, high).floats[0] < 0:
            refuse("low", low, "a number ≥ 0")
        return Real(low, high)


class Simplex(Shaped):
    """Probability vectors, perhaps with a closed or an open floor for every entry."""

    def __init__(self, size: int | str, *, at_least: Any = None, above: Any = None) -> None:
        super().__init__(size)
        self.side = Real(0 if at_least is None and above is None else at_least, 1, above=above)
        if self.side.floats[0] < 0:
            raise InputError(f"A simplex's floor must be ≥ 0, got {spelled(self.side.low)}.")

    def __repr__(self) -> str:
        return f"the simplex of {self._sizes()} weights in {self.side}"

    def sides(self) -> list[Real]:
        if self.size * Scalar(self.side.low) >= 1:
            raise InputError(f"No room is left in {self}.")
        return [self.side] * self.size

    def place(self, units: Floats) -> Floats:
        shares = np.where(units.any(axis=0), units, 1).clip(0 if self.side.has_low else EDGE)
        floor = self.side.floats[0]
        placed: Floats = floor + (1 - self.size * floor) * (shares / shares.sum(axis=0))
        return placed

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        return [make("eq", entries[-1], 1 - add(*entries[:-1]))]

    def mended(self, entries: Sequence[Node]) -> list[Node]:
        top = max(range(len(entries)), key=lambda index: float(Scalar(entries[index])))
        before, after = entries[:top], entries[top + 1 :]
        return [*before, 1 - add(*before, *after), *after]


class Lookup(Domain):
    """A value from one domain for each of some labels. The claim receives them as a list."""

    def __init__(self, labels: Sequence[str], cell: Domain) -> None:
        self._labels, self._cell = labels, cell

    def sides(self) -> list[Real]:
        return self._cell.sides() * len(self._labels)

    def _cells(self, entries: Any) -> list[Any]:
        width = len(entries) // len(self._labels)
        return [entries[start : start + width] for start in range(0, len(entries), width)]

    def place(self, units: Floats) -> Floats:
        return np.vstack([self._cell.place(each) for each in self._cells(units)])

    def names(self, name: str) -> list[str]:
        return [each for label in self._labels for each in self._cell.names(f"{name}({label})")]

    def assemble(self, name: str, entries: Sequence[Node]) -> list[Any]:
        return [self._cell.assemble(name, each) for each in self._cells(entries)]

    def entries(self, value: Any) -> list[Node]:
        return [entry for each in value for entry in self._cell.entries(each)]

    def constraints(self, entries: Sequence[Node]) -> list[Node]:
        return [c for each in self._cells(entries) for c in self._cell.constraints(each)]

    def mended(self, entries: Sequence[Node]) -> list[Node]:
        return [entry for each in self._cells(entries) for entry in self._cell.mended(each)]

    def shown(self, entries: Sequence[Node]) -> Any:
        return dict(zip(self._labels, map(self._cell.shown, self._cells(entries)), strict=True))


def _size(size: Any) -> int:
    return integer("size", size, at_most=MOST_ROWS)
