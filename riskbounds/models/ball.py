"""Newton's step within the ball ‖w‖ ≤ radius, for a batch of quadratic models."""

import numpy as np

from riskbounds.core.validation import Array


def on_axes(vectors: Array, axes: Array) -> Array:
    """Each vector's coordinates along the columns of its own matrix."""
    return np.asarray(np.einsum("ri,rij->rj", vectors, axes))


def newton_in_ball(
    point: Array, slope: Array, curvatures: Array, axes: Array, radius: float | Array
) -> tuple[Array, Array]:
    """Each model's minimiser over the ball, and the decrease that the model predicts there.

    A model has positive `curvatures` along the columns of `axes`, and `slope` is its gradient at
    `point` along them.
    """
    here = on_axes(point, axes)
    move = -slope / curvatures
    free = here + move
    outside = np.flatnonzero(np.vecdot(free, free) > np.square(radius))
    if len(outside):
        limit = np.broadcast_to(radius, len(point))[outside, None]
        move[outside] = _on_sphere(free[outside], curvatures[outside], limit) - here[outside]
    return point + on_axes(move, axes.mT), -np.vecdot(move, slope + curvatures * move / 2)


def _on_sphere(free: Array, curvatures: Array, radius: Array) -> Array:
    """The point of the sphere nearest to `free`, outside it, in the metric diag(curvatures).

    Newton's method on 1/‖m(κ)‖ = 1/radius rises monotonically to the multiplier κ (Moré and
    Sorensen, 1983).
    """
    if not radius.any():
        return np.zeros_like(free)
    pull, stiffness = free * curvatures, curvatures.copy()
    for _ in range(60):
        point = pull / stiffness
        squared = np.vecdot(point, point)[:, None]
        excess = np.sqrt(squared) / radius - 1
        if excess.max() <= 1e-14:
            break
        stiffness += excess * squared / np.vecdot(point, point / stiffness)[:, None]
    return np.asarray(point / (1 + excess))


def along_sphere(
    point: Array, gradient: Array, hessian: Array, radius: float
) -> tuple[Array, Array, Array]:
    """Which points press against the sphere, and the derivatives with theirs taken along it.

    The curvature that matters there is the Lagrangian's on the tangent plane, which is positive
    at a minimum even where the function itself curves downwards.
    """
    outward = -np.vecdot(gradient, point)
    pressed = (outward > 0) & (np.vecdot(point, point) >= radius**2 * (1 - 1e-12))
    if not pressed.any():
        return pressed, gradient, hessian
    normal, identity = point * (pressed / radius)[:, None], np.eye(point.shape[1])
    across = normal[:, :, None] * normal[:, None]
    plane, multiplier = identity - across, (pressed * outward / radius**2)[:, None, None]
    bent = plane @ hessian @ plane + multiplier * identity
    return pressed, on_axes(gradient, plane), bent
