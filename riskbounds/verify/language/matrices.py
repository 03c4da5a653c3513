"""Matrices of terms. Each also keeps the formula that made it, which is what a report shows."""

import functools
import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, integer
from riskbounds.expressions.nodes import INFINITY, ONE, ZERO, Node, add, make, mul, number, shown
from riskbounds.expressions.printer import text
from riskbounds.expressions.terms import Condition, Scalar, Written, as_node, is_scalar
from riskbounds.verify.language import spectral
from riskbounds.verify.language.spectral import MatrixFunction


class Matrix(Written):
    """A matrix of terms, from rows, from a flat list as a column, or from `rows, cols, entries`.

    The entries may be a function of the place. `*` is the product, and `<=` the Loewner order.
    """

    def __init__(self, *given: Any) -> None:
        if len(given) == 3:
            rows, cols = (integer("size", each, at_least=0) for each in given[:2])
            entries = given[2]
            if callable(entries):
                entries = [entries(i, j) for i in range(rows) for j in range(cols)]
        else:
            listed = [row for item in _listed(*given) for row in _rows_of(item)]
            rows, cols = len(listed), len(listed[0]) if listed else 0
            entries = [entry for row in listed if len(row) == cols for entry in row]
        self._set(rows, cols, [as_node(entry) for entry in entries])

    def _set(self, rows: int, cols: int, nodes: list[Node]) -> None:
        if len(nodes) != rows * cols:
            raise InputError(f"The entries do not make a matrix of {rows} rows of {cols}.")
        self.rows, self.cols, self.shape, self.nodes = rows, cols, (rows, cols), nodes
        self.form = make("matrix", *nodes, value=max(cols, 1))
        self._trace = add(*nodes[:: cols + 1])
        """That of f(A) is Σ f(λ), which says far more than its diagonal does."""
        self._function = MatrixFunction(tuple(nodes))

    @classmethod
    def of(
        cls,
        shape: Sequence[int],
        nodes: Iterable[Node],
        form: Node | None = None,
        trace: Node | None = None,
        function: MatrixFunction | None = None,
    ) -> "Matrix":
        matrix = cls.__new__(cls)
        matrix._set(shape[0], shape[1], list(nodes))
        matrix.form, matrix._trace = form or matrix.form, trace or matrix._trace
        matrix._function = function or matrix._function
        if matrix._function.is_spectral:
            matrix._trace = add(*matrix._function.values())
        return matrix

    def named(self, name: str) -> "Matrix":
        return self.of(self.shape, self.nodes, make("named", self.form, value=(name, self.form)))

    def mapped(self, change: Callable[[Node], Node]) -> "Matrix":
        return self.of(self.shape, map(change, self.nodes), change(self.form))

    def scalar(self) -> Node:
        if self.shape != (1, 1):
            raise InputError(f"Expected a number or a term, got a matrix of shape {self.shape}.")
        return self._entry(0)

    def __repr__(self) -> str:
        return text(self.form)

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Scalar]:
        return (Scalar(self._entry(place)) for place in range(len(self)))

    def tolist(self) -> list[list[Scalar]]:
        return [*map(list, self.__array__())]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """NumPy would otherwise take the matrix for a flat list."""
        return np.fromiter(self, dtype or object, len(self)).reshape(self.shape)

    def _part(self, node: Node, form: Node) -> Node:
        """A value that is taken from some of the entries, where they all have one."""
        return shown(make("provided", node, *self.nodes), form)

    def _entry(self, place: int) -> Node:
        node = self.nodes[place]
        if self.form.op == "matrix" or not any(each.args for each in self.nodes):
            return node
        indices = [place] if self.cols == 1 else divmod(place, self.cols)
        return self._part(node, make("entry", self.form, *indices) if self.nodes[1:] else self.form)

    def _places(self, key: Any) -> Any:
        grid: Any = np.arange(len(self)).reshape(self.shape)
        if not isinstance(key, tuple):
            return grid.ravel()[key]
        if all(isinstance(each, numbers.Integral) for each in key):
            return grid[key]
        rows, cols = ([each] if isinstance(each, numbers.Integral) else each for each in key)
        return grid[rows][:, cols]

    def __getitem__(self, key: Any) -> Any:
        indices = key if isinstance(key, tuple) else (key,)
        if any(isinstance(each, Scalar) and each.node.op != "number" for each in indices):
            return self._at_terms([as_node(each) for each in indices])
        plain = tuple(int(each) if isinstance(each, Scalar) else each for each in indices)
        places = self._places(plain if isinstance(key, tuple) else plain[0])
        entries = [self._entry(place) for place in np.ravel(places).tolist()]
        if places.ndim == 2:
            return self.of(places.shape, entries)
        return [*map(Scalar, entries)] if places.ndim else Scalar(entries[0])

    def _at_terms(self, indices: list[Node]) -> Scalar:
        """At the index of a Sum. Outside the matrix there is no value."""
        places = np.ndindex(self.shape if len(indices) == 2 else len(self))
        cases = []
        for node, place in zip(self.nodes, places, strict=True):
            cases += [node, make("and", *map(functools.partial(make, "eq"), indices, place))]
        return Scalar(self._part(make("piecewise", *cases), make("entry", self.form, *indices)))

    def __setitem__(self, key: Any, value: Any) -> None:
        nodes, places = [entry.node for entry in self], np.ravel(self._places(key)).tolist()
        for place, entry in zip(places, [value] if is_scalar(value) else value, strict=True):
            nodes[place] = as_node(entry)
        self._set(self.rows, self.cols, nodes)

    def row(self, index: int) -> Any:
        return self[index, :]

    def col(self, index: int) -> Any:
        return self[:, index]

    def reshape(self, rows: int, cols: int) -> "Matrix":
        return Matrix(rows, cols, list(self))

    def row_join(self, other: Any) -> "Matrix":
        return Matrix([a + b for a, b in zip(self.tolist(), Matrix(other).tolist(), strict=True)])

    def col_join(self, other: Any) -> "Matrix":
        return Matrix([self, Matrix(other)])

    def applyfunc(self, function: Callable[[Scalar], Any]) -> "Matrix":
        return Matrix(*self.shape, list(map(function, self)))

    def multiply_elementwise(self, other: Any) -> "Matrix":
        return Matrix(*self.shape, [a * b for a, b in zip(self, self._like(other), strict=True)])

    def jacobian(self, variables: Iterable[Any]) -> "Matrix":
        listed = list(variables)
        return Matrix([[entry.diff(x) for x in listed] for entry in self])

    @property
    def T(self) -> "Matrix":
        nodes = (node for j in range(self.cols) for node in self.nodes[j :: self.cols])
        function = self._function if self._function.is_spectral else None
        return self.of(self.shape[::-1], nodes, make("transpose", self.form), function=function)

    def transpose(self) -> "Matrix":
        return self.T

    def _like(self, other: Any) -> "Matrix":
        """A matrix of the same shape. 0 stands for the zero matrix, as in A ⪰ 0."""
        if is_scalar(other) and (len(self) == 1 or as_node(other) is ZERO):
            node = as_node(other)
            return self.of(self.shape, [node] * len(self), node, None, MatrixFunction(None, node))
        matrix = None if is_scalar(other) else as_matrix(other)
        if matrix is None or matrix.shape != self.shape:
            shape = "a scalar" if matrix is None else matrix.shape
            raise InputError(f"The two sides must have one shape, got {self.shape} and {shape}.")
        return matrix

    def __add__(self, other: Any) -> "Matrix":
        other = self._like(other)
        nodes, trace = map(add, self.nodes, other.nodes), self._trace + other._trace
        function = self._function.joined(other._function, add)
        return self.of(self.shape, nodes, self.form + other.form, trace, function)

    def __radd__(self, other: Any) -> "Matrix":
        return self._like(other) + self

    def __sub__(self, other: Any) -> "Matrix":
        return self + -self._like(other)

    def __rsub__(self, other: Any) -> "Matrix":
        return self._like(other) + -self

    def __neg__(self) -> "Matrix":
        return -1 * self

    def _scaled(self, scale: Callable[[Node], Node]) -> "Matrix":
        nodes, function = map(scale, self.nodes), self._function.then(scale)
        return self.of(self.shape, nodes, scale(self.form), scale(self._trace), function)

    def __mul__(self, other: Any) -> "Matrix":
        if is_scalar(other) or (len(other := as_matrix(other)) == 1 and self.cols != 1):
            return self._scaled(lambda node: node * as_node(other))
        if len(self) == 1 and other.rows != 1:
            return as_matrix(Scalar(self.scalar()) * other)
        if self.cols != other.rows:
            raise InputError(f"Matrices of shapes {self.shape} and {other.shape} have no product.")
        rows = [self.nodes[i * self.cols : (i + 1) * self.cols] for i in range(self.rows)]
        cols = [other.nodes[j :: other.cols] for j in range(other.cols)]
        nodes = (add(*map(mul, row, col)) for row in rows for col in cols)
        is_square = self.shape == other.shape
        function = self._function.joined(other._function, mul) if is_square else None
        return self.of((self.rows, other.cols), nodes, self.form * other.form, function=function)

    def __rmul__(self, other: Any) -> "Matrix":
        if is_scalar(other):
            return self._scaled(lambda node: as_node(other) * node)
        return as_matrix(other) * self

    __matmul__, __rmatmul__ = __mul__, __rmul__

    def __truediv__(self, other: Any) -> "Matrix":
        return self._scaled(lambda node: node / as_node(other))

    def __rtruediv__(self, other: Any) -> Any:
        return other / Scalar(self.scalar())

    def __abs__(self) -> "Matrix":
        return self.applyfunc(abs)

    def dot(self, other: Any) -> Scalar:
        other = as_matrix(other)
        if len(self) != len(other) or 1 not in self.shape or 1 not in other.shape:
            raise InputError(f"Shapes {self.shape} and {other.shape} have no dot product.")
        return Scalar(
            shown(add(*map(mul, self.nodes, other.nodes)), make("dot", self.form, other.form))
        )

    def norm(self, order: Any = None) -> Scalar:
        """Euclidean or Frobenius. With an `order`, a p-norm or an operator norm."""
        p = None if order is None or isinstance(order, str) else as_node(order)
        is_vector, sizes = 1 in self.shape, [make("abs", node) for node in self.nodes]
        if p is None and order not in (None, "fro", "frobenius"):
            raise InputError(f"There is no norm {order!r}.")
        if p is None or (is_vector and p is number(2)):
            value = make("sqrt", add(*(node**2 for node in self.nodes)))
        elif is_vector:
            value = make("max", *sizes) if p is INFINITY else add(*(s**p for s in sizes)) ** (1 / p)
        elif p is number(2):
            value = self.singular_values()[0].node
        elif p is ONE or p is INFINITY:
            rows = abs(self.T if p is ONE else self).tolist()
            value = make("max", *(add(*(entry.node for entry in row)) for row in rows))
        else:
            raise InputError("The norm of a matrix has the order 1, 2 or oo, or none.")
        return Scalar(shown(value, make("p_norm", self.form, p) if p else make("norm", self.form)))

    def _square(self) -> tuple[Node, ...]:
        if self.rows != self.cols:
            raise InputError(f"Expected a square matrix, got shape {self.shape}.")
        return tuple(self.nodes)

    def trace(self) -> Scalar:
        self._square()
        form = make("trace", self.form)
        return Scalar((shown if self._function.is_spectral else self._part)(self._trace, form))

    def det(self) -> Scalar:
        function = self._function
        value = mul(*function.values()) if function.is_spectral else _determinant(self._square())
        return Scalar(shown(value, make("det", self.form)))

    def adjugate(self) -> "Matrix":
        entries, indices = self._square(), range(self.rows)
        return self.of(self.shape, (_cofactor(entries, j, i) for i in indices for j in indices))

    def inv(self) -> "Matrix":
        nodes = (cofactor / self.det().node for cofactor in self.adjugate().nodes)
        function = self._function.then(lambda value: 1 / value)
        return self.of(self.shape, nodes, make("inverse", self.form), function=function)

    def rank(self) -> NoReturn:
        raise InputError("A rank changes from point to point: state it by det or eigenvalues.")

    def eigenvals(self) -> list[Scalar]:
        """Of a symmetric matrix, least first, and each as often as it occurs."""
        function, entries = self._function, self._square()
        found = enumerate(
            function.eigenvalues() if function.is_spectral else spectral.eigenvalues(entries)
        )
        return [Scalar(shown(e, make("eigenvalue", self.form, value=rank))) for rank, e in found]

    def singular_values(self) -> list[Scalar]:
        """Largest first."""
        squares = (self.T * self).eigenvals()[::-1][: min(self.shape)]
        return [Scalar(make("sqrt", abs(value).node)) for value in squares]

    def applied(self, function: Callable[..., Node], *parameters: Node) -> "Matrix":
        """A function of a symmetric matrix, by its eigenvalues."""
        nodes = spectral.applied(function, self._square(), parameters)
        whole = self._function.spectral(self.nodes).then(lambda value: function(value, *parameters))
        return self.of(self.shape, nodes, function(self.form, *parameters), function=whole)

    def exp(self) -> "Matrix":
        return self.applied(functools.partial(make, "exp"))

    def log(self) -> "Matrix":
        return self.applied(functools.partial(make, "log"))

    def __pow__(self, exponent: Any) -> "Matrix":
        if (p := as_node(exponent)).op != "number":
            return self.applied(Node.__pow__, p)
        if p.value.q > 1:
            return self.applied(lambda node: node**p)
        count = integer("the power of a matrix", abs(int(p.value)), at_least=0, at_most=64)
        form, entries = make("matrix_power", self.form, p), self._square()
        if not count:
            unit = (make("provided", node, *entries) for node in identity(self.rows).nodes)
            return self.of(self.shape, unit, form)
        factor = self.inv() if p.value < 0 else self
        power = math.prod([factor] * (count - 1), start=factor)
        return self.of(self.shape, power.nodes, form, function=power._function)

    def compared(self, op: str, other: Any) -> Condition:
        """Entry by entry for `eq`, and in the Loewner order for `le` and `lt`."""
        other = self._like(other)
        if len(self) == 1:
            return Condition(make(op, self.scalar(), other.scalar()))
        if op == "eq":
            entrywise = map(functools.partial(make, "eq"), self.nodes, other.nodes)
            return Condition(shown(make("and", *entrywise), make("eq", self.form, other.form)))
        gap = other - self
        if self.rows != self.cols or not (
            gap._function.is_spectral or spectral.is_symmetric(gap.nodes)
        ):
            raise InputError("Only symmetric matrices are ordered: compare others entry by entry.")
        order = make("preceq" if op == "le" else "prec", self.form, other.form)
        return Condition(shown(make(op, 0, gap.eigenvals()[0].node), order))

    def __eq__(self, other: Any) -> Any:
        return NotImplemented if other is None else self.compared("eq", other)

    def __ne__(self, other: Any) -> Any:
        return NotImplemented if other is None else ~self.compared("eq", other)

    def __le__(self, other: Any) -> Condition:
        return self.compared("le", other)

    def __lt__(self, other: Any) -> Condition:
        return self.compared("lt", other)

    def __ge__(self, other: Any) -> Condition:
        return self._like(other).compared("le", self)

    def __gt__(self, other: Any) -> Condition:
        return self._like(other).compared("lt", self)

    def __bool__(self) -> NoReturn:
        raise InputError("A matrix is neither true nor false: compare it, or take its len.")

    __hash__ = Written.__hash__


def as_matrix(value: Any) -> Matrix:
    return value if isinstance(value, Matrix) else Matrix(value)


def identity(size: int) -> Matrix:
    unit = Matrix(size, size, lambda i, j: int(i == j))
    return Matrix.of(unit.shape, unit.nodes, make("eye", size), function=MatrixFunction(None, ONE))


def _listed(value: Any) -> list[Any]:
    if is_scalar(value) or not (hasattr(value, "tolist") or isinstance(value, Iterable)):
        raise InputError(f"Expected a matrix or a list, got a {type(value).__name__}.")
    return list(value.tolist() if hasattr(value, "tolist") else value)


def _rows_of(item: Any) -> list[list[Any]]:
    if isinstance(item, Matrix):
        return item.tolist()
    return [[item] if is_scalar(item) else _listed(item)]


def _cofactor(entries: tuple[Node, ...], row: int, column: int) -> Node:
    size = math.isqrt(len(entries))
    kept = (e for place, e in enumerate(entries) if place // size != row and place % size != column)
    return mul((-1) ** (row + column), _determinant(tuple(kept)))


@functools.lru_cache(maxsize=1024)
def _determinant(entries: tuple[Node, ...]) -> Node:
    columns = range(math.isqrt(len(entries)))
    return add(*(entries[j] * _cofactor(entries, 0, j) for j in columns)) if entries else ONE
