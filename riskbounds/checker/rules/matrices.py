"""Steps for eigenvalues. A matrix is given by its entries, row by row."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq

from riskbounds.checker.calculus import Goal, defined, rows
from riskbounds.checker.context import Fact
from riskbounds.checker.polynomials import together
from riskbounds.checker.rules.algebra import equality, substituted
from riskbounds.checker.terms import (
    ONE,
    ZERO,
    Term,
    add,
    is_arithmetic,
    make,
    number,
    substitute,
    subterms,
)
from riskbounds.checker.work import require

Entries: TypeAlias = tuple[Term, ...]
Matrix: TypeAlias = Sequence[Sequence[Term]]
Moving: TypeAlias = tuple[tuple[Entries, ...], tuple[Entries, ...], tuple[Entries, ...]]
"""The matrices, vectors and duals on which a change of basis acts."""


def rayleigh(goal: Goal, entries: Entries, vector: Entries) -> list[Goal]:
    """vᵀAv lies between the least and the greatest eigenvalue, times vᵀv."""
    least, most = (make("eig", *entries, value=rank) for rank in (0, len(rows(entries)) - 1))
    form, norm = quadratic_form(entries, vector), _dot(vector, vector)
    informed = goal.given(Fact(form - least * norm), Fact(most * norm - form))
    return [*defined(goal, *entries, *vector), informed]


def eigenvector(goal: Goal, eigenvalue: Term, vector: Entries) -> list[Goal]:
    """An eigenvalue is vᵀAv for some unit vector v, whose entries are new variables."""
    require(eigenvalue.op == "eig" and _are_variables(vector), "not an eigenvalue and a vector")
    taken = {x for term in [eigenvalue, *goal.terms()] for x in term.variables}
    require(taken.isdisjoint(vector), "the vector must be new")
    form = quadratic_form(eigenvalue.args, vector)
    informed = goal.given(*equality(eigenvalue, form), *equality(_dot(vector, vector), ONE))
    return [*defined(goal, eigenvalue), informed]


def spectrum(goal: Goal, entries: Entries) -> list[Goal]:
    """The eigenvalues rise with their rank, and sum to the trace."""
    values = eigenvalues(entries)
    order = (Fact(b - a) for a, b in itertools.pairwise(values))
    trace = add(*entries[:: len(values) + 1])
    return [*defined(goal, *entries), goal.given(*order, *equality(add(*values), trace))]


def weyl(goal: Goal, first: Entries, second: Entries, total: Entries) -> list[Goal]:
    """From A to A + B, each eigenvalue gains at least B's least, and at most B's greatest."""
    triples = zip(first, second, total, strict=True)
    require(all(together(a + b - c) is ZERO for a, b, c in triples), "it is not their sum")
    before, shifts, after = map(eigenvalues, (first, second, total))
    gains = [new - old for old, new in zip(before, after, strict=True)]
    facts = (Fact(gap) for gain in gains for gap in (gain - shifts[0], shifts[-1] - gain))
    return [*defined(goal, *first, *second, *total), goal.given(*facts)]


def eigenvalues(entries: Entries) -> list[Term]:
    return [make("eig", *entries, value=rank) for rank in range(len(rows(entries)))]


def diagonalise(
    goal: Goal,
    matrices: tuple[Entries, ...],
    vectors: tuple[Entries, ...],
    duals: tuple[Entries, ...],
    by_congruence: bool,
) -> list[Goal]:
    """If no change of basis alters the goal, choose one in which a matrix is diagonal.

    A change S takes each symmetric matrix A to SᵀAS, each vector v to Sᵀv, and each dual w to
    S⁻¹w. Rotations make the first matrix diagonal and rising. `by_congruence`, every S of
    determinant 1 is allowed: the first matrix must be positive definite, and the first two become
    diagonal. Facts that a change of basis may alter are forgotten.
    """
    require(matrices, "there is no matrix")
    squares = [rows(each) for each in matrices]
    size = len(squares[0])
    invariant = _invariant(goal, size, (matrices, vectors, duals), by_congruence)
    pairs = list(itertools.combinations(range(size), 2))
    zeros = {a[i][j]: ZERO for a in squares[: 1 + by_congruence] for i, j in pairs}
    reduced, axes = substituted(invariant, zeros), [squares[0][i][i] for i in range(size)]
    if by_congruence:
        definite = goal.asking(make("eig", *matrices[0], value=0), strict=True)
        return [definite, reduced.given(*(Fact(each, True) for each in axes))]
    return [reduced.given(*(Fact(axes[j] - axes[i]) for i, j in pairs))]


def align(goal: Goal, vectors: tuple[Entries, ...]) -> list[Goal]:
    """If no rotation alters the goal, let the k-th vector lie in the span of the first k axes."""
    require(vectors, "there is no vector")
    size = len(vectors[0])
    invariant = _invariant(goal, size, ((), vectors, ()), by_congruence=False)
    zeros = {x: ZERO for k, v in enumerate(vectors) for x in v[k + 1 :]}
    signs = (Fact(v[k]) for k, v in enumerate(vectors[: size - 1]))
    return [substituted(invariant, zeros).given(*signs)]


def _invariant(goal: Goal, size: int, moving: Moving, by_congruence: bool) -> Goal:
    """The goal with the facts that every change of basis keeps. It must keep the term too."""
    squares, vectors = [rows(each) for each in moving[0]], moving[1] + moving[2]
    upper = list(itertools.combinations_with_replacement(range(size), 2))
    require(0 < size <= 16 and all(len(a) == size for a in [*squares, *vectors]), "bad sizes")
    require(all(a[i][j] is a[j][i] for a in squares for i, j in upper), "a matrix is not symmetric")
    entries = [a[i][j] for a in squares for i, j in upper] + [x for v in vectors for x in v]
    require(_are_variables(entries), "the entries must be distinct real variables")
    # The powers of this rotation are dense among all, and those of a shear take infinitely many
    # values. So a polynomial that they keep, for each pair of neighbouring axes, the group keeps.
    cos, sin = number(fmpq(3, 5)), number(fmpq(4, 5))
    shears = [(ONE, ONE, ZERO, ONE), (ONE, ZERO, ONE, ONE)]
    blocks = shears if by_congruence else [(cos, -sin, sin, cos)]
    changes = [
        _Change(_embedded((a, b, c, d), i, size), _embedded((d, -b, -c, a), i, size), moving)
        for a, b, c, d in blocks
        for i in range(size - 1)
    ]
    require(all(c.keeps(goal.term, not by_congruence) for c in changes), "it is not invariant")
    keeps = _Change.keeps_definite if by_congruence else _Change.keeps
    return goal._replace(
        facts=tuple(f for f in goal.facts if all(keeps(c, f.term) for c in changes))
    )


class _Change:
    """A change of basis, as a substitution for the entries."""

    def __init__(self, basis: Matrix, inverse: Matrix, moving: Moving) -> None:
        matrices, vectors, duals = moving
        self.columns = list(zip(*basis, strict=True))
        self.values: dict[Term, Term] = {}
        for entries in matrices:
            self.values.update(zip(entries, self._congruent(entries), strict=True))
        for group, matrix in (vectors, self.columns), (duals, inverse):
            for v in group:
                self.values.update(zip(v, (_dot(row, v) for row in matrix), strict=True))

    def _congruent(self, entries: Entries) -> list[Term]:
        return [quadratic_form(entries, a, b) for a in self.columns for b in self.columns]

    def keeps(self, term: Term, is_rotation: bool = True) -> bool:
        """Whether the term has the same value and the same domain after the change."""
        return self._becomes(term, term, is_rotation)

    def keeps_definite(self, term: Term) -> bool:
        """Whether the term keeps its sign, as a least eigenvalue does under congruence."""
        if term.op == "eig" and term.value == 0:
            return self._is_covariant(term, False)
        return self.keeps(term, False)

    def _is_covariant(self, eigenvalue: Term, is_rotation: bool) -> bool:
        entries = eigenvalue.args
        return len(entries) == len(self.columns) ** 2 and all(
            self._becomes(old, new, is_rotation)
            for old, new in zip(entries, self._congruent(entries), strict=True)
        )

    def _becomes(self, old: Term, new: Term, is_rotation: bool) -> bool:
        """By an identity of polynomials, in functions whose own arguments are kept."""
        fixed = {}
        for each in subterms(old, within=lambda t: t.args if _is_polynomial(t) else ()):
            if each.args and not _is_polynomial(each):
                if not each.variables.isdisjoint(self.values) and not (
                    (each.op == "eig" and is_rotation and self._is_covariant(each, True))
                    or all(not a.loose and self.keeps(a, is_rotation) for a in each.args)
                ):
                    return False
                fixed[each] = each
        return together(substitute(old, self.values | fixed) - new) is ZERO


def _is_polynomial(term: Term) -> bool:
    return is_arithmetic(term) and (term.op != "pow" or term.value >= 0)


def _embedded(block: Entries, start: int, size: int) -> Matrix:
    matrix = [[ONE if i == j else ZERO for j in range(size)] for i in range(size)]
    matrix[start][start : start + 2], matrix[start + 1][start : start + 2] = block[:2], block[2:]
    return matrix


def _are_variables(terms: Sequence[Term]) -> bool:
    return all(each.op == "real" for each in terms) and len(set(terms)) == len(terms)


def _dot(a: Sequence[Term], b: Sequence[Term]) -> Term:
    return add(*(x * y for x, y in zip(a, b, strict=True) if x is not ZERO and y is not ZERO))


def quadratic_form(entries: Entries, left: Sequence[Term], right: Sequence[Term] = ()) -> Term:
    return _dot(left, [_dot(row, right or left) for row in rows(entries)])
