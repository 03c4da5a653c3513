"""The user's log density and gradient, called in batches and checked at every point."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms, Evaluation

PointFunction: TypeAlias = Callable[[Array], Any]

# A user's function often builds an array of points × data rows.
_BATCH = 512
# Far in a tail only the sign of a value matters, and larger ones would overflow when squared.
_LARGEST = 1e100
_DIFFERENCE_STEP = 1e-2


@dataclass
class Target:
    """An unnormalised log density, which counts the points that it is asked about."""

    log_density: PointFunction
    gradient: PointFunction | None = None
    evaluations: int = 0

    def __post_init__(self) -> None:
        if not callable(self.log_density):
            validation.refuse("log_density", self.log_density, "a function")
        if not (self.gradient is None or callable(self.gradient)):
            validation.refuse("gradient", self.gradient, "a function or None")

    def at(self, points: Array, *, gradients: bool = False) -> Evaluation:
        """Values at points of any leading shape, with gradients if asked for and known."""
        rows = points.reshape(-1, points.shape[-1])
        self.evaluations += len(rows)
        values = _called("log_density", self.log_density, rows, ()).reshape(points.shape[:-1])
        if not gradients or self.gradient is None:
            return Evaluation(values)
        slopes = _called("gradient", self.gradient, rows, rows.shape[1:])
        return Evaluation(values, slopes.reshape(points.shape))

    def contradicts_gradient(self, atom: Atoms) -> bool:
        """Whether central differences disagree with the gradient at most points under an atom."""
        if self.gradient is None:
            return False
        # A generator of its own leaves the fit's draws as they would be without this check.
        points = atom.place(atom.noise(8, np.random.default_rng(0)))[0]
        step = _DIFFERENCE_STEP * (np.roll(points, 1, axis=0) - points)
        ahead, behind = self.at(np.stack([points + step, points - step])).values
        slopes = _called("gradient", self.gradient, points, points.shape[1:])
        mismatch = np.abs(2 * np.sum(slopes * step, axis=1) - (ahead - behind))
        # The second term allows for a density computed in single precision.
        allowed = 0.1 * np.abs(ahead - behind) + 2e-7 * (1 + np.abs(ahead))
        return bool(np.mean(mismatch > allowed) > 0.5)


def _called(name: str, function: PointFunction, rows: Array, each: tuple[int, ...]) -> Array:
    batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
    # The copy keeps a function that works in place from moving our points.
    results = [_checked(name, function(batch.copy()), batch, each) for batch in batches]
    return np.asarray(np.clip(np.concatenate(results), -_LARGEST, _LARGEST))


def _checked(name: str, returned: Any, points: Array, each: tuple[int, ...]) -> Array:
    try:
        result = np.asarray(returned).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        validation.refuse(name, returned, "a function that returns an array of real numbers")
    if result.shape != (len(points), *each):
        raise InputError(
            f"`{name}` must return shape {(len(points), *each)} for points of shape "
            f"{points.shape}, but it returned shape {result.shape}."
        )
    if np.isfinite(result).all():
        return result
    index = tuple(np.argwhere(~np.isfinite(result))[0])
    point = np.array2string(points[index[0]], separator=", ", threshold=12, max_line_width=1000)
    if result[index] == -np.inf and not each:
        raise InputError(
            f"`{name}` is −∞ at {point}, but every atom covers the whole space: map a bounded "
            "variable to the real line (by log or logit, adding the log Jacobian), or, if the "
            "density only underflowed, compute it in logarithms (logsumexp)."
        )
    value = "NaN" if np.isnan(result[index]) else f"{result[index]:+}"
    raise InputError(f"`{name}` must be finite everywhere, but it returned {value} at {point}.")
