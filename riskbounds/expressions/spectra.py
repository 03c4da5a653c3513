"""The eigenvalues of a symmetric matrix, whose entries are given row by row."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from riskbounds.checker.ranges import Range, exactly
from riskbounds.core.validation import Array
from riskbounds.expressions.ranges import Number, UnknownError

ROUNDING = 1e-14


def in_floats(*entries: Any) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors at each point."""
    stack = np.stack(np.broadcast_arrays(*entries), axis=-1).astype(float)
    return _decomposed(stack.tobytes(), stack.shape)


@functools.lru_cache(maxsize=8)
def _decomposed(entries: bytes, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Several terms ask for the same ones in turn."""
    size = math.isqrt(shape[-1])
    stack = np.frombuffer(entries).reshape(*shape[:-1], size, size)
    finite = np.asarray(np.isfinite(stack).all(axis=(-2, -1)))
    stack = np.where(finite[..., None, None], stack, 0)
    spectra, bases = np.linalg.eigh(stack / 2 + stack.mT / 2)
    spectra[abs(spectra) < ROUNDING * abs(spectra).max(axis=-1, keepdims=True)] = 0
    return np.where(finite[..., None], spectra, math.nan), bases


def of_fractions(rank: int, *entries: fmpq) -> Number:
    """From the characteristic polynomial, so that an eigenvalue on a limit is known to be."""
    return _roots(entries, ctx.prec)[rank]


@functools.lru_cache(maxsize=64)
def _roots(entries: tuple[fmpq, ...], bits: int) -> list[Number]:
    size = math.isqrt(len(entries))
    matrix = fmpq_mat(size, size, list(entries))
    polynomial = ((matrix + matrix.transpose()) / 2).charpoly()
    fractions = [root for root, _ in polynomial.roots()]
    # The balls are disjoint, and each holds one root.
    balls = [root.real for root, count in polynomial.complex_roots() for _ in range(count)]
    balls.sort(key=lambda ball: ball.mid())
    inside = ([x for x in fractions if _holds(ball, x)] for ball in balls)
    return [xs[0] if xs else exactly(ball) for xs, ball in zip(inside, balls, strict=True)]


def _holds(ball: arb, x: fmpq) -> bool:
    middle, radius = (each.man_exp() for each in (ball.mid(), ball.rad()))
    return bool(abs(x - middle[0] * fmpq(2) ** middle[1]) <= radius[0] * fmpq(2) ** radius[1])


def of_ranges(rank: int, *entries: Range) -> Range:
    spectrum, _, distance = nearby(entries)
    return exactly(spectrum[rank] + arb(0, distance))


def nearby(entries: Sequence[Range]) -> tuple[list[arb], arb_mat, arb]:
    """Λ, an orthogonal U, and a bound on ‖A − UΛUᵀ‖_F, and so on each eigenvalue's error."""
    size = math.isqrt(len(entries))
    matrix = arb_mat(size, size, [entry.ball() for entry in entries])
    matrix = (matrix + matrix.transpose()) / 2
    middle = np.array(matrix.tolist(), dtype=float)
    if not np.isfinite(middle).all():
        raise UnknownError("a matrix is too large for floats")
    spectrum, vectors = np.linalg.eigh(middle)
    # Gram–Schmidt in balls encloses a basis that is exactly orthogonal.
    rows: list[arb_mat] = []
    for vector in vectors.T:
        row = arb_mat([vector.tolist()])
        for earlier in rows:
            row -= earlier * (row * earlier.transpose())[0, 0]
        rows.append(row / (row * row.transpose())[0, 0].sqrt())
    basis = arb_mat([row.entries() for row in rows]).transpose()
    rest = matrix - basis * arb_mat(np.diag(spectrum).tolist()) * basis.transpose()
    distance = sum(map(abs, rest.entries()), arb(0)).upper()
    return [arb(value) for value in spectrum.tolist()], basis, distance
