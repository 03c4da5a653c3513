"""Where to start a search for the global minimum of a risk that is not convex."""

from collections.abc import Callable

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import on_axes
from riskbounds.models.gaussians import Gaussians, on_sphere, within_ball
from riskbounds.models.risk import Risk

MOST_MIRRORS = 16


def scattered(count: int, dim: int, radius: float, rng: "np.random.Generator") -> Array:
    """Points of the ball, evenly spaced in norm, and up to a quarter of them on its boundary."""
    inside = count - min(count // 4, 2 * dim**4)
    norms = np.minimum(np.arange(1, count + 1) / inside, 1) ** (1 / min(dim, 2))
    directions = on_sphere(count, dim, rng)
    directions[1::2] = -directions[: count - 1 : 2]
    return np.asarray(radius * norms[:, None] * directions)


def candidates(rows: Risk, count: int, radius: float, rng: "np.random.Generator") -> Array:
    """Scattered points, and points that fit a few rows exactly, which find the narrow minima."""
    exact = within_ball(rows.interpolants(count, rng), radius)
    return np.concatenate([scattered(count, rows.dim, radius, rng), exact])


def mirrors(means: Array, axes: Array, most: int = MOST_MIRRORS) -> Array:
    """Stacks of normals, one for each mean: those of its `axes` along which it lies farthest."""
    order = np.argsort(-np.abs(on_axes(means, axes)), axis=1, kind="stable")[:, :most]
    return np.asarray(np.moveaxis(np.take_along_axis(axes, order[:, None], axis=2), 2, 0))


def lowest_image(
    value: Callable[[Gaussians], Array], q: Gaussians, axes: Array, most: int = MOST_MIRRORS
) -> Gaussians:
    """Reflect each in its mirrors in turn, wherever that lowers its value.

    With two wells along each of k axes, that finds the best of all 2ᵏ.
    """
    lowest = value(q)
    for normals in mirrors(q.mean, axes, most):
        values = value(image := q.reflected(normals))
        better = np.flatnonzero(values < lowest)
        q, lowest[better] = q.replaced(better, image[better]), values[better]
    return q


def valley_floors(points: Array, values: Array, most: int) -> tuple[Array, Array]:
    """For each row of `values`, the lowest `most` of the points that no near neighbour beats.

    That gives about one start to a basin, however wide the best basin is (Törn and Viitanen's
    topographical method). The result is the indices of the rows, and those of their points.
    """
    squares = np.vecdot(points, points)
    near = min(len(points), 2 * min(points.shape[1], 3) + 2)
    neighbours = np.argpartition(squares - 2 * points @ points.T, near - 1, axis=1)[:, :near]
    by_point = np.ascontiguousarray(np.where(np.isfinite(values), values, np.inf).T)
    lowest = by_point < np.inf
    for other in neighbours.T:
        # Of equal neighbours, as on a plateau, only the first counts.
        later = (other >= np.arange(len(points)))[:, None]
        lowest &= (by_point < by_point[other]) | (later & (by_point == by_point[other]))
    chosen, owners = np.nonzero(lowest)
    order = np.lexsort((by_point[chosen, owners], owners))
    chosen, owners = chosen[order], owners[order]
    kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < most
    return owners[kept], chosen[kept]
