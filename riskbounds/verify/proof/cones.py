"""Write a polynomial as Σ multiplier·square + Σ equation·anything, in exact arithmetic.

A linear programme chooses among given squares, and its vertex is then solved for exactly. A
semidefinite programme only suggests more squares.
"""

import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import clarabel
import numpy as np
from flint import fmpq, fmpq_mat
from scipy import linalg, optimize, sparse

from riskbounds.checker.polynomials import Polynomial
from riskbounds.checker.work import spend
from riskbounds.core.validation import Array

_MOST_COLUMNS, _MOST_ENTRIES = 6000, 2500


class Block(NamedTuple):
    """Stands for the multiplier times any sum of squares of combinations of the basis."""

    label: Any
    multiplier: Polynomial
    basis: list[Polynomial]


def pruned(target: Polynomial, blocks: list[Block], free: Sequence[Polynomial]) -> list[Block]:
    """Without the basis monomials whose squares would leave a term that nothing can cancel."""
    while True:
        signs = defaultdict(set)
        for counts, coefficient in target.terms():
            signs[counts].add(coefficient < 0)
        mixed = (
            b.multiplier * p * q for b in blocks for p, q in itertools.combinations(b.basis, 2)
        )
        either = {counts for each in itertools.chain(free, mixed) for counts in each.monoms()}
        squares = [[list((b.multiplier * p * p).terms()) for p in b.basis] for b in blocks]
        for counts, coefficient in itertools.chain.from_iterable(itertools.chain(*squares)):
            signs[counts].add(coefficient > 0)
        spend(_size(blocks) * 3)
        kept = [
            block._replace(
                basis=[
                    p
                    for p, terms in zip(block.basis, own, strict=True)
                    if all(m in either or len(signs[m]) == 2 for m, _ in terms)
                ]
            )
            for block, own in zip(blocks, squares, strict=True)
        ]
        if _size(kept) == _size(blocks):
            return [block for block in kept if block.basis]
        blocks = kept


def _size(blocks: list[Block]) -> int:
    return sum(len(block.basis) ** 2 * len(block.multiplier) for block in blocks)


def dominant_squares(basis: list[Polynomial]) -> Iterator[Polynomial]:
    """Those whose squares span the diagonally dominant Gram matrices."""
    yield from basis
    for p, q in itertools.combinations(basis, 2):
        yield from (p - q, p + q)


def _matrix(columns: Sequence[Polynomial]) -> Any:
    rows: dict[Any, int] = {}
    entries = [
        (rows.setdefault(m, len(rows)), j, float(c))
        for j, each in enumerate(columns)
        for m, c in each.terms()
    ]
    spend(2 * len(entries))
    i, j, values = zip(*entries, strict=True)
    return sparse.csc_array((values, (i, j)), shape=(len(rows), len(columns)))


def combination(
    target: Polynomial, columns: list[Polynomial], free: list[Polynomial], wanted: list[bool]
) -> list[Any] | None:
    """Exact weights, ≥ 0 for `columns` and of any sign for `free`, that use a `wanted` column."""
    if not 0 < len(columns) + len(free) <= _MOST_COLUMNS:
        return None
    whole = _matrix([*columns, *free, *(-each for each in free), target])
    matrix, right = whole[:, :-1], whole[:, [-1]].toarray().ravel()
    right /= abs(right).max()
    spend(1500 + 3 * matrix.nnz)
    costs = np.ones(matrix.shape[1])
    if any(wanted):
        costs = -np.pad(np.array(wanted, dtype=float), (0, 2 * len(free)))
    options = {"maxiter": 5000}
    found = optimize.linprog(costs, A_eq=matrix, b_eq=right, method="highs-ds", options=options)
    if found.status != 0:
        return None
    everything = [*columns, *free, *free]
    used = np.flatnonzero(found.x > 1e-10)
    tables = [each.to_dict() for each in [*(everything[j] for j in used), target]]
    monomials = sorted({m for table in tables for m in table})
    spend(len(monomials) * len(tables) // 4)
    reduced, rank = fmpq_mat([[table.get(m, 0) for table in tables] for m in monomials]).rref()
    weights = [fmpq(0)] * (len(columns) + len(free))
    for row in reduced.tolist()[:rank]:
        if (pivot := row.index(1)) == len(used):
            return None
        weights[used[pivot] - len(free) * (used[pivot] >= len(weights))] = row[-1]
    return weights if all(each >= 0 for each in weights[: len(columns)]) else None


def whitened(target: Polynomial, blocks: list[Block], free: list[Polynomial]) -> list[Block]:
    """New bases, in which some Gram matrices that give the target are near the identity.

    A tight inequality has only singular Gram matrices. Their range is rounded to a rational
    subspace, and the programme is solved again in that.
    """
    for _ in range(4):
        if (grams := _grams(target, blocks, free)) is None:
            return []
        spectra = [np.linalg.eigh(gram) for gram in grams]
        floor = _noise(np.concatenate([values for values, _ in spectra]))
        if all(values[0] > floor for values, _ in spectra):
            factors = (np.linalg.cholesky(gram).T for gram in grams)
            return [_recombined(b, f / f[0, 0], 1000) for b, f in zip(blocks, factors, strict=True)]
        ranges = (vectors[:, values > floor].T for values, vectors in spectra)
        blocks = [
            _recombined(b, _echelon(r), 40) for b, r in zip(blocks, ranges, strict=True) if len(r)
        ]
    return []


def _noise(values: Array) -> float:
    """A level in the widest gap among the small eigenvalues."""
    levels = np.unique(np.append((values / values.max()).clip(1e-8), 1e-8))
    gaps = np.where(levels[:-1] < 1e-4, levels[1:] / levels[:-1], 0)
    return float(values.max() * levels[gaps.argmax()] * 1.01)


def _echelon(rows: Array) -> Array:
    pivots = linalg.qr(rows, pivoting=True, mode="r")[1][: len(rows)]
    return np.linalg.solve(rows[:, pivots], rows)


def _recombined(block: Block, rows: Array, denominator: int) -> Block:
    def rounded(value: float) -> Any:
        near = Fraction(value).limit_denominator(denominator)
        near = near if denominator < 100 else Fraction(round(value * denominator), denominator)
        return fmpq(near.numerator, near.denominator)

    zero = 0 * block.multiplier
    weighted = (map(operator.mul, map(rounded, row), block.basis) for row in rows.tolist())
    sums = (sum(each, zero) for each in weighted)
    return block._replace(basis=[each for each in sums if not each.is_zero()])


def _grams(target: Polynomial, blocks: list[Block], free: list[Polynomial]) -> list[Array] | None:
    """By Clarabel, whose interior points have the greatest rank."""
    triangles = [np.tril_indices(len(block.basis)) for block in blocks]
    count = sum(len(rows) for rows, _ in triangles)
    if not 0 < count <= _MOST_ENTRIES or max(len(block.basis) for block in blocks) > 36:
        return None
    columns = [
        b.multiplier * b.basis[i] * b.basis[j]
        for b, at in zip(blocks, triangles, strict=True)
        for i, j in zip(*at, strict=True)
    ]
    scales = np.concatenate([np.where(i == j, 1, np.sqrt(2)) for i, j in triangles])
    whole = _matrix([*columns, *free, target])
    width, right = count + len(free), whole[:, [-1]].toarray().ravel()
    spend(1500 + 20 * whole.nnz + sum(len(rows) ** 3 for rows, _ in triangles) // 1500)
    equations = whole[:, :-1] @ sparse.diags_array(np.append(scales, np.ones(len(free))))
    matrix = sparse.csc_matrix(sparse.vstack([equations, -sparse.eye_array(count, width)]))
    cones = [clarabel.PSDTriangleConeT(len(block.basis)) for block in blocks]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 50, 1
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((width, width)),
        np.zeros(width),
        matrix,
        np.append(right / abs(right).max(), np.zeros(count)),
        [clarabel.ZeroConeT(len(right)), *cones],
        settings,
    ).solve()
    if "Solved" not in str(solution.status):
        return None
    entries, grams = iter(np.array(solution.x)[:count] / scales), []
    for block, at in zip(blocks, triangles, strict=True):
        gram = np.zeros((len(block.basis),) * 2)
        gram[at] = gram.T[at] = np.fromiter(entries, float, len(at[0]))
        grams.append(gram)
    return grams
