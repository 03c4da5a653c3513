"""Search for the point of the ball with the least risk on some weighted rows."""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import along_sphere, newton_in_ball, on_axes
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.risk import Risk
from riskbounds.models.starts import candidates, lowest_image, valley_floors

_MOST_ROWS = 20_000
# The search's effort: losses of a row while screening, and products in one round of Hessians.
_SCREENED_LOSSES = 10**7
_HESSIAN_PRODUCTS = 10**9
_SHORTLIST = 1024
_STEPS, _POLISHING_STEPS = 200, 40
_ROUNDING = 1e-15
_BLURS = 0.1 ** np.arange(1, 13)


def best_point(rows: Risk, radius: float, rng: "np.random.Generator") -> Array:
    """The lowest of the local minima that Newton's method reaches from many screened starts."""
    origin = np.zeros(rows.dim)
    if radius == 0:
        return origin
    if rows.looks_convex:
        return _polished(rows, local_minimum(rows, origin, radius), radius)
    rough = thinned(rows, rng)
    ends, values = _descend(rough, _starts(rough, radius, rng), radius)
    if rough is not rows:
        # A sample may rank the minima wrongly.
        ends = ends[np.unique(values.round(9), return_index=True)[1][:3]]
        ends, values = _descend(rows, ends, radius)
    best = Gaussians.points(ends[values.argmin()][None])
    with np.errstate(all="ignore"):
        image = lowest_image(rows.value, best, rows.principal_axes()[1])
    if rows.has_kinks or image is not best:
        ends = np.vstack([ends, local_minimum(rows, image.mean[0], radius)])
        values = rows.value(Gaussians.points(ends))
    return _polished(rows, ends[values.argmin()], radius)


def local_minimum(rows: Risk, start: Array, radius: float) -> Array:
    """A local minimum of the risk over the ball, no higher than `start`."""
    return np.asarray(local_minima(rows, np.asarray(start, dtype=float)[None], radius)[0])


def local_minima(
    rows: Risk, starts: Array, radius: float, *, gain: float = 0.0, steps: int = _STEPS
) -> Array:
    """One for each start, on its own replicate or the only one. A step must promise this `gain`."""
    points = within_ball(starts, radius)
    # Newton's method stalls at a kink, so it follows the minimum of a blur that fades.
    for blur in (radius * _BLURS if rows.has_kinks else [0.0]) if radius else []:
        points = _descend(rows, points, radius, blur, gain, steps)[0]
        if blur < gain:
            break
    return points


def _polished(rows: Risk, point: Array, radius: float) -> Array:
    """Whole Newton steps, while each gains far less than the last.

    Beside a large risk, values can no longer tell such points apart, but slopes still can.
    """
    here = Gaussians.points(point[None])
    points, reach, last, kept = here.mean, np.array([radius]), np.inf, point
    with np.errstate(all="ignore"):
        value = rows.value(here)
        level = value + 1e-12 * np.abs(value) + rows.jitter(here) @ rows.weights[0]
    for _ in range(_POLISHING_STEPS):
        value, gradient, hessian = _expand(rows, points)
        trial, gain = _step(points, gradient, hessian, reach, radius)
        if not (gain[0] < last / 2 and value[0] <= level[0]):
            break
        points, last, kept = trial, gain[0], points[0]
    return kept


def thinned(rows: Risk, rng: "np.random.Generator") -> Risk:
    """The rows, or a sample of them if they are too many to evaluate at hundreds of points."""
    if rows.weights.size <= _MOST_ROWS:
        return rows
    sample = rows.resampled(_MOST_ROWS, [rng])
    return replace(sample, weights=sample.weights / _MOST_ROWS)


def _starts(rows: Risk, radius: float, rng: "np.random.Generator") -> Array:
    """More rows and dimensions make more minima, so they get more starts, as far as cost allows."""
    size, dim = rows.weights.size, rows.dim
    count = min(max(48, 6 * size * dim), _SCREENED_LOSSES // size, _HESSIAN_PRODUCTS // dim**3 + 16)
    most = max(2, min(8 + size * dim // 4, 128, _HESSIAN_PRODUCTS // (size * dim**2)))
    points = candidates(rows, count, radius, rng)
    with np.errstate(all="ignore"):
        values = rows.value(Gaussians.points(points))
    shortlist = np.argsort(values)[: min(_SHORTLIST, 12 * most)]
    _, floors = valley_floors(points[shortlist], values[None, shortlist], most)
    # Minima closer than the points are spaced share a valley, so the very lowest go as well.
    lowest = shortlist[np.union1d(floors, np.arange(most // 2))]
    # In many dimensions no scattered point is any good, and the pilot's minimum is.
    origin, pilot = np.zeros(dim), rows.pilot() if dim > 4 else None
    first = origin if pilot is None else local_minimum(pilot, origin, radius)
    return np.vstack([first, points[lowest]])


def _descend(
    rows: Risk,
    starts: Array,
    radius: float,
    blur: float = 0.0,
    least_gain: float = 0.0,
    steps: int = _STEPS,
) -> tuple[Array, Array]:
    """Newton's method in a trust region, from all starts at once. Gives the ends and risks."""
    points, reach = starts.copy(), np.full(len(starts), radius / 2)
    active, floor = np.arange(len(starts)), 1e-3 * float(rows.weights[0].sum())
    rounding = _ROUNDING if rows.weights.dtype == float else rows.tolerance
    values, gradients, hessians = _expand(rows, points, blur)
    for _ in range(steps):
        here = points[active]
        trial, gain = _step(here, gradients[active], hessians[active], reach[active], radius)
        going = gain > least_gain + rounding * (np.abs(values[active]) + floor)
        if not going.any():
            break
        active, here, trial, gain = active[going], here[going], trial[going], gain[going]
        value, gradient, hessian = _expand(rows[active], trial, blur)
        fall, length = values[active] - value, np.sqrt(np.vecdot(trial - here, trial - here))
        shorter = np.minimum(length, reach[active]) / 4
        reach[active] = np.where(fall > gain / 10, np.maximum(reach[active], 2 * length), shorter)
        moved = active[better := fall > 0]
        points[moved], values[moved] = trial[better], value[better]
        gradients[moved], hessians[moved] = gradient[better], hessian[better]
    return points, values


def _expand(rows: Risk, points: Array, blur: float = 0.0) -> tuple[Array, Array, Array]:
    with np.errstate(all="ignore"):
        at_points = rows.expand(Gaussians.isotropic(points, blur**2)).finite()
    return at_points.value, at_points.mean_gradient, at_points.mean_hessian


def _step(
    points: Array, gradients: Array, hessians: Array, reach: Array, radius: float
) -> tuple[Array, Array]:
    """The next points, within `reach` along each axis of curvature, and the predicted gains."""
    pressed, gradients, hessians = along_sphere(points, gradients, hessians, radius)
    curvatures, axes = np.linalg.eigh(hessians)
    slope = on_axes(gradients, axes)
    flat = 1e-13 * np.abs(curvatures).max(axis=1, keepdims=True) + 1e-100
    braking = np.abs(slope) / np.maximum(reach[:, None], 1e-100)
    curvatures = np.maximum(curvatures, braking + flat * (curvatures < flat))
    limit = np.where(pressed, np.inf, radius)
    trial, gain = newton_in_ball(points, slope, curvatures, axes, limit)
    return within_ball(trial, radius), gain
