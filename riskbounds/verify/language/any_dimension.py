"""Vectors and symmetric matrices of any dimension d, as means over an index of weight 1/d.

A matrix is known by its eigenvalues a(i), so tr f(A) is d·E f(a). Vectors are known by their
coordinates in the eigenbasis of the one matrix that acts on them. Two matrices meet only in a
trace: tr f(A)g(B) is d·EᵢEⱼ o(i, j)·f(aᵢ)·g(bⱼ), where o = d·(uᵢ·vⱼ)² ≥ 0 has mean 1 in each index.
"""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from riskbounds.core.errors import InputError
from riskbounds.expressions.functions import exp, log
from riskbounds.expressions.nodes import (
    ONE,
    ZERO,
    Node,
    add,
    make,
    name_of,
    number,
    shown,
)
from riskbounds.expressions.terms import Condition, Scalar, as_node, is_scalar
from riskbounds.verify.language.laws import NeedsSizeError, Point, Space, named_function, named_law
from riskbounds.verify.language.matrices import Matrix


def _needs_size(what: str) -> NoReturn:
    raise NeedsSizeError(f"In a dimension that is left open, there is no {what}: give a Size.")


@dataclass
class Dimension:
    size: Node
    basis: str | None = None
    """The matrix in whose eigenbasis the vectors are written."""

    @property
    def indices(self) -> Space:
        return Space(named_law(f"{name_of(self.size)}.indices"))

    def at(self, name: str, *points: Point) -> Node:
        return named_function(name, [self.indices] * len(points))(*points)

    def sum(self, body: Callable[[Point], Node]) -> Node:
        return self.size * self.indices.over("mean", body, "i")

    def overlap(self, first: str, second: str, i: Point, j: Point) -> Node:
        if first > second:
            return self.overlap(second, first, j, i)
        return self.at(f"{first}.overlap.{second}", i, j)

    def overlap_conditions(self, first: str, second: str) -> Iterator[Node]:
        over, o = self.indices.over, functools.partial(self.overlap, first, second)
        yield over("always", lambda i: over("always", lambda j: make("le", 0, o(i, j))))
        yield over("always", lambda i: make("eq", over("mean", lambda j: o(i, j)), 1))
        yield over("always", lambda j: make("eq", over("mean", lambda i: o(i, j)), 1))


class Spectral(NamedTuple):
    """A function of the matrix named `base`, or without one a multiple of the identity."""

    base: str | None
    at: Callable[[Point], Node]

    def commutes(self, other: "Spectral") -> bool:
        return self.base == other.base or None in (self.base, other.base)

    def joined(self, op: Callable[[Node, Node], Node], other: "Spectral") -> "Spectral":
        return Spectral(self.base or other.base, lambda i: op(self.at(i), other.at(i)))


_Product = tuple[Spectral, ...]


def _times(first: _Product, second: _Product) -> _Product:
    if not first[-1].commutes(second[0]):
        return first + second
    return (*first[:-1], first[-1].joined(operator.mul, second[0]), *second[1:])


class _Open(Matrix):
    """Every method that reads the entries is refused."""

    def __init__(self, dimension: Dimension, form: Node) -> None:
        self.dimension, self.form = dimension, form

    @property
    def nodes(self) -> NoReturn:  # type: ignore[override]
        _needs_size("list of entries")

    @property
    def shape(self) -> Any:  # type: ignore[override]
        return self.rows, self.cols

    def scalar(self) -> NoReturn:
        raise InputError(f"Expected a number or a term, got the array {self!r}.")

    def _same(self, other: Any) -> Any:
        if type(other) is not type(self) or other.dimension.size is not self.dimension.size:
            _needs_size("sum or comparison of arrays of different kinds or sizes")
        return other

    def __neg__(self) -> Any:
        return -1 * self

    def __rmul__(self, other: Any) -> Any:
        if not is_scalar(other):
            _needs_size("product with a matrix of numbers")
        return self._scaled(lambda node: as_node(other) * node)

    __rmatmul__ = __rmul__


class AnyVector(_Open):
    def __init__(
        self, dimension: Dimension, at: Callable[[Point], Node], form: Node, is_row: bool = False
    ) -> None:
        super().__init__(dimension, form)
        self.at, self.is_row = at, is_row
        self.rows, self.cols = (Scalar(dimension.size), 1)[:: -1 if is_row else 1]  # type: ignore[assignment]

    def _with(self, at: Callable[[Point], Node], form: Node) -> "AnyVector":
        return AnyVector(self.dimension, at, form, self.is_row)

    def _like(self, other: Any) -> "AnyVector":
        if is_scalar(other) and as_node(other) is ZERO:
            return self._with(lambda _: ZERO, ZERO)
        if self._same(other).is_row != self.is_row:
            raise InputError("A row and a column do not have one shape.")
        return other  # type: ignore[no-any-return]

    def _scaled(self, scale: Callable[[Node], Node]) -> "AnyVector":
        return self._with(lambda i: scale(self.at(i)), scale(self.form))

    def __add__(self, other: Any) -> "AnyVector":
        other = self._like(other)
        return self._with(lambda i: self.at(i) + other.at(i), self.form + other.form)

    def _square(self, *_: Any) -> NoReturn:
        _needs_size("trace, determinant or function of a vector")

    applied = det = eigenvals = inv = _square  # type: ignore[assignment]

    @property
    def T(self) -> "AnyVector":
        return AnyVector(self.dimension, self.at, make("transpose", self.form), not self.is_row)

    def __mul__(self, other: Any) -> Matrix:
        if is_scalar(other):
            return self._scaled(lambda node: node * as_node(other))
        if self.is_row and isinstance(other, AnyMatrix):
            return self.moved_by(other, self.form * other.form)
        if not self.is_row or self._same(other).is_row:
            _needs_size("outer product")
        return Matrix.of(
            (1, 1), [shown(self.dot(other).node, form := self.form * other.form)], form
        )

    __matmul__ = __mul__

    def moved_by(self, matrix: "AnyMatrix", form: Node) -> "AnyVector":
        factor, dimension = matrix.spectral("product with a vector"), self.dimension
        dimension.basis = dimension.basis or factor.base
        if (
            factor.base not in (None, dimension.basis)
            or matrix.dimension.size is not dimension.size
        ):
            _needs_size("second matrix that acts on vectors")
        return self._with(lambda i: factor.at(i) * self.at(i), form)

    def dot(self, other: Any) -> Scalar:
        other = self._same(other)
        total = self.dimension.sum(lambda i: self.at(i) * other.at(i))
        return Scalar(shown(total, make("dot", self.form, other.form)))

    def norm(self, order: Any = None) -> Scalar:
        if order is not None and (isinstance(order, str) or as_node(order) is not number(2)):
            _needs_size("norm of a vector but the Euclidean one")
        squares = self.dimension.sum(lambda i: self.at(i) ** 2)
        return Scalar(shown(make("sqrt", squares), make("norm", self.form)))

    def compared(self, op: str, other: Any) -> Condition:
        if op != "eq":
            _needs_size("order of vectors")
        other = self._like(other)
        same = self.dimension.indices.over("always", lambda i: make(op, self.at(i), other.at(i)))
        return Condition(shown(same, make(op, self.form, other.form)))


class AnyMatrix(_Open):
    """A sum of products of functions of symmetric matrices."""

    def __init__(self, dimension: Dimension, products: Sequence[_Product], form: Node) -> None:
        super().__init__(dimension, form)
        self.products = products
        self.rows = self.cols = Scalar(dimension.size)  # type: ignore[assignment]

    @classmethod
    def identity(cls, size: Node) -> "AnyMatrix":
        return cls(Dimension(size), [(Spectral(None, lambda _: ONE),)], make("eye", size))

    def _with(self, products: Sequence[_Product], form: Node) -> "AnyMatrix":
        return AnyMatrix(self.dimension, products, form)

    def spectral(self, use: str) -> Spectral:
        """It as a function of one matrix."""
        factors = [factor for product in self.products for factor in product]
        if len({factor.base for factor in factors} - {None}) > 1:
            _needs_size(f"{use} that mixes two matrices")
        return functools.reduce(lambda a, b: a.joined(operator.add, b), factors)

    def _like(self, other: Any) -> "AnyMatrix":
        if is_scalar(other) and as_node(other) is ZERO:
            return self._with([(Spectral(None, lambda _: ZERO),)], ZERO)
        return self._same(other)  # type: ignore[no-any-return]

    def _scaled(self, scale: Callable[[Node], Node]) -> "AnyMatrix":
        def scaled(factor: Spectral) -> Spectral:
            return Spectral(factor.base, lambda i: scale(factor.at(i)))

        return self._with([(scaled(p[0]), *p[1:]) for p in self.products], scale(self.form))

    def __add__(self, other: Any) -> "AnyMatrix":
        other = self._like(other)
        total = self._with([*self.products, *other.products], self.form + other.form)
        with contextlib.suppress(NeedsSizeError):
            total.products = [(total.spectral("sum"),)]
        return total

    @property
    def T(self) -> "AnyMatrix":
        return self._with([each[::-1] for each in self.products], make("transpose", self.form))

    def __mul__(self, other: Any) -> Matrix:
        if is_scalar(other):
            return self._scaled(lambda node: node * as_node(other))
        if isinstance(other, AnyVector) and not other.is_row:
            return other.moved_by(self, self.form * other.form)
        products = [_times(a, b) for a in self.products for b in self._same(other).products]
        return self._with(products, self.form * other.form)

    __matmul__ = __mul__

    def applied(self, function: Callable[..., Node], *parameters: Node) -> "AnyMatrix":
        factor = self.spectral("inverse, power, exponential or logarithm")
        image = Spectral(factor.base, lambda i: function(factor.at(i), *parameters))
        return self._with([(image,)], function(self.form, *parameters))

    def inv(self) -> "AnyMatrix":
        return self._with(self.applied(lambda a: a**-1).products, make("inverse", self.form))

    def __pow__(self, exponent: Any) -> Matrix:
        if (p := as_node(exponent)) is number(2):
            return self._with((self * self).products, make("matrix_power", self.form, p))  # type: ignore[attr-defined]
        return self._with(
            self.applied(Node.__pow__, p).products, make("matrix_power", self.form, p)
        )

    def trace(self) -> Scalar:
        return Scalar(shown(add(*map(self._trace_of, self.products)), make("trace", self.form)))

    def _trace_of(self, product: _Product) -> Node:
        dimension = self.dimension
        if len(product) == 3 and product[0].commutes(product[2]):
            product = _times(product[2:], product[:2])
        match product:
            case [only]:
                return dimension.sum(only.at)
            case [Spectral(str(first), f), Spectral(str(second), g)]:
                o, over = (
                    functools.partial(dimension.overlap, first, second),
                    dimension.indices.over,
                )
                return dimension.sum(lambda i: over("mean", lambda j: o(i, j) * f(i) * g(j), "j"))
        _needs_size("trace of three matrices")

    def det(self) -> Scalar:
        """The checker's term has a value only if every eigenvalue is above 0."""
        factor = self.spectral("determinant")
        value = exp(self.dimension.sum(lambda i: log(factor.at(i))))
        return Scalar(shown(value, make("det", self.form)))

    def norm(self, order: Any = None) -> Scalar:
        if order is None or (isinstance(order, str) and order in ("fro", "frobenius")):
            squares = (self.T * self).trace().node
            return Scalar(shown(make("sqrt", squares), make("norm", self.form)))
        if isinstance(order, str) or as_node(order) is not number(2):
            _needs_size("norm of a matrix but the spectral and Frobenius ones")
        factor = self.spectral("spectral norm")
        least = self.dimension.indices.over("least", lambda i: -make("abs", factor.at(i)), "i")
        return Scalar(shown(-least, make("p_norm", self.form, 2)))

    def eigenvals(self) -> Any:
        return _Extremes(self)

    def compared(self, op: str, other: Any) -> Condition:
        other = self._like(other)
        gap = (other + -self).spectral("order")
        holds = self.dimension.indices.over("always", lambda i: make(op, 0, gap.at(i)), "i")
        order = {"eq": "eq", "le": "preceq", "lt": "prec"}[op]
        return Condition(shown(holds, make(order, self.form, other.form)))


class _Extremes:
    """The eigenvalues, of which the first and the last can be had."""

    def __init__(self, matrix: AnyMatrix) -> None:
        self._matrix = matrix

    def __getitem__(self, rank: Any) -> Scalar:
        if type(rank) is not int or rank not in (0, -1):
            _needs_size("eigenvalue but the first and the last")
        factor, sign = self._matrix.spectral("eigenvalue"), 1 + 2 * rank
        least = self._matrix.dimension.indices.over("least", lambda i: sign * factor.at(i), "i")
        return Scalar(shown(sign * least, make("eigenvalue", self._matrix.form, value=rank)))
