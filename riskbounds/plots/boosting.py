"""Pictures of boosting: a mixture against its target, and Frank–Wolfe's error against its rate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.boosting.finite import FiniteRun
from riskbounds.inference.boosting.mixture import Mixture
from riskbounds.inference.boosting.options import corners
from riskbounds.inference.boosting.results import BoostResult
from riskbounds.inference.boosting.target import PointFunction, Target
from riskbounds.plots import style
from riskbounds.plots.legends import add_legend

_SHARES = (0.99, 0.9, 0.5)
# Errors below this are rounding, and would stretch the axis.
_FLOOR = 1e-12


def plot_mixture(
    result: BoostResult, log_density: PointFunction, *, box: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw a boosted mixture and its first atom against the target, in one or two dimensions.

    `result` is what `boost` returned for `log_density`, which is normalised within the picture.
    That covers the mixture, so give a `box` (low, high) to see any modes that were missed. In two
    dimensions, the contours hold 50%, 90% and 99% of the mass.

    Examples
    --------
    >>> import riskbounds
    >>> def log_density(x):
    ...     return -(x**4).sum(axis=1)
    >>> result = riskbounds.boost(log_density, dim=1, components=1, rng=0)
    >>> ax = riskbounds.plots.plot_mixture(result, log_density, box=(-3, 3))
    """
    if not isinstance(result, BoostResult):
        validation.refuse("result", result, "what `boost` returns")
    mixture = result.mixture
    if mixture.dim > 2:
        raise InputError(f"Only one or two dimensions can be drawn, but there are {mixture.dim}.")
    low, high = _window(mixture) if box is None else corners(box, mixture.dim)
    ticks = np.linspace(low, high, 4001 if mixture.dim == 1 else 201).T
    grid = np.stack(np.meshgrid(*ticks), axis=-1)
    logs = Target(log_density).at(grid).values
    target = np.exp(logs - logs.max())
    target /= target.sum() * np.prod(ticks[:, 1] - ticks[:, 0])

    ax, count = style.prepared(ax), np.count_nonzero(mixture.weights)
    curves = (
        ("target", target, "0.75", "solid", 4.0),
        ("first atom", _density(result.first_atom, grid), style.VERMILION, "dashed", 1.0),
        (f"mixture of {count}", _density(mixture, grid), style.BLUE, "solid", 1.4),
    )
    for label, density, colour, dashes, width in curves:
        line = (ticks[0], density) if mixture.dim == 1 else ([], [])
        ax.plot(*line, label=label, color=colour, linestyle=dashes, linewidth=width)
        if mixture.dim == 2:
            levels = _levels(density)
            ax.contour(*ticks, density, levels, colors=colour, linestyles=dashes, linewidths=width)
    labels = ("$x$", "density") if mixture.dim == 1 else ("$x_1$", "$x_2$")
    ax.set(xlabel=labels[0], ylabel=labels[1])
    add_legend(ax)
    return ax


def plot_rate(run: FiniteRun, *, ax: Axes | None = None) -> Axes:
    """Draw the error of a run of `finite_frank_wolfe` under its duality gap and its rate.

    Examples
    --------
    >>> from riskbounds.inference.boosting import finite_frank_wolfe
    >>> from riskbounds.plots import plot_rate
    >>> ax = plot_rate(finite_frank_wolfe([[3, 2], [2, 3]], [1, 1.2], iterations=20))
    """
    if not isinstance(run, FiniteRun):
        validation.refuse("run", run, "what `finite_frank_wolfe` returns")
    ax, steps = style.prepared(ax), np.arange(1, len(run.errors))
    curves = (
        ("rate, 2(C/δ + ε₀)/(δt + 2)", run.rates, style.VERMILION, "dashed"),
        ("duality gap", run.gaps, style.GREEN, "dotted"),
        (f"error, {run.variant} variant", run.errors, style.BLUE, "solid"),
    )
    for label, values, colour, dashes in curves:
        if values is not None:
            shown = np.maximum(values[1:], _FLOOR)
            ax.loglog(steps, shown, label=label, color=colour, linestyle=dashes)
    ax.set(xlabel="step t", ylabel="KL above its minimum (nats)")
    add_legend(ax, title="infinite curvature: no rate" if run.rates is None else None)
    return ax


def _window(mixture: Mixture) -> tuple[Array, Array]:
    low, high = np.quantile(mixture.sample(20_000, rng=0), [0.002, 0.998], axis=0)
    return low - (high - low) / 10, high + (high - low) / 10


def _density(mixture: Mixture, grid: Array) -> Array:
    return np.exp(mixture.logpdf(grid.reshape(-1, mixture.dim))).reshape(grid.shape[:-1])


def _levels(density: Array) -> Array:
    """The heights above which the given shares of the mass lie."""
    heights = np.sort(density, axis=None)[::-1]
    masses = np.cumsum(heights)
    return np.unique(heights[np.searchsorted(masses, np.multiply(_SHARES, masses[-1]))])
