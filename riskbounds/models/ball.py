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
    gain = -np.vecdot(move, slope) / 2
    if len(outside):
        limit = np.broadcast_to(radius, len(point))[outside]
        stiffness = curvatures[outside]
        there, multiplier = _on_sphere(free[outside], stiffness, limit[:, None])
        move[outside] = there - here[outside]
        # In this form no rounding across the sphere is multiplied by the slope, which may be huge.
        bending = np.vecdot(move[outside] ** 2, stiffness + multiplier)
        gain[outside] = (bending + multiplier[:, 0] * slack(point[outside], limit)) / 2
    return point + on_axes(move, axes.mT), gain


def slack(points: Array, radius: float | Array) -> Array:
    """radius² − ‖point‖², which is 0 for a point that only rounding keeps off the sphere."""
    room = np.square(radius) - np.vecdot(points, points)
    return np.asarray(np.where(np.abs(room) < 1e-13 * np.square(radius), 0, room))


def _on_sphere(free: Array, curvatures: Array, radius: Array) -> tuple[Array, Array]:
    """The sphere's point nearest to `free`, outside it, in the metric diag(curvatures); and κ.

    Newton's method on 1/‖m(κ)‖ = 1/radius rises monotonically to the multiplier κ (Moré and
    Sorensen, 1983).
    """
    if not radius.any():
        return np.zeros_like(free), np.zeros_like(radius)
    pull, multiplier = free * curvatures, np.zeros_like(radius)
    for _ in range(60):
        stiffness = curvatures + multiplier
        point = pull / stiffness
        squared = np.vecdot(point, point)[:, None]
        excess = np.sqrt(squared) / radius - 1
        if excess.max() <= 1e-14:
            break
        multiplier = multiplier + excess * squared / np.vecdot(point, point / stiffness)[:, None]
    return point / (1 + excess), multiplier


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
