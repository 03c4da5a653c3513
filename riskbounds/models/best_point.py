"""Search for the point of the ball with the least risk on some weighted rows."""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians, on_sphere, within_ball
from riskbounds.models.risk import Risk

_MOST_ROWS = 20_000
_STARTS = 16


def best_point(rows: Risk, radius: float, rng: np.random.Generator) -> Array:
    """The best of the local minima that many starts lead to."""
    rough = thinned(rows, rng)
    starts = on_sphere(_STARTS, rows.dim, rng) * np.linspace(0, radius, _STARTS)[:, None]
    ends = np.array([local_minimum(rough, start, radius) for start in starts])
    return local_minimum(rows, ends[np.nanargmin(rough.value(Gaussians.points(ends)))], radius)


def thinned(rows: Risk, rng: np.random.Generator) -> Risk:
    """The rows, or a sample of them if they are too many to evaluate at hundreds of points."""
    if rows.weights.size <= _MOST_ROWS:
        return rows
    sample = rows.resampled(_MOST_ROWS, [rng])
    return replace(sample, weights=sample.weights / _MOST_ROWS)


def local_minimum(rows: Risk, start: Array, radius: float) -> Array:
    """A local minimum of the risk over the ball."""
    from scipy.optimize import minimize

    def risk(point: Array) -> tuple[float, Array]:
        at_point = rows.expand(Gaussians.points(radius * point[None]))
        return float(at_point.value[0]), radius * at_point.mean_gradient[0]

    if radius == 0:
        return start
    inside = {"type": "ineq", "fun": lambda u: 1 - u @ u, "jac": lambda u: -2 * u}
    options = {"ftol": 1e-15, "maxiter": 500}
    with np.errstate(all="ignore"):
        found = minimize(
            risk, start / radius, jac=True, method="SLSQP", constraints=inside, options=options
        )
    # Rounding can end SLSQP's search at a worse point than it began with.
    ends = np.stack([within_ball(radius * found.x, radius), start])
    return np.asarray(ends[np.nanargmin(rows.value(Gaussians.points(ends)))])
