"""A lower bound on how far the objective rises from a fit, as a function of the mean alone.

Each line's loss is tabulated more finely than quadrature samples it, with an allowance for what
lies between the nodes. Everything is in nats: η times the objective.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.objective import RELATIVE_ROUNDING, Objective
from riskbounds.inference.optimality.widths import Widths
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.lines import Lines
from riskbounds.models.quadrature import REACH
from riskbounds.models.score_risk import ScoreRisk

# The cubic through four even nodes, between the middle two, by its coefficients.
_CUBIC = np.linalg.inv(np.vander([-1, 0, 1, 2], increasing=True))
_FEWEST_STEPS = 2
_CELLS_A_STEP = 3


@dataclass(frozen=True)
class Grid:
    """Nodes for a score: `count` means that are `step` apart, and some `deviations`."""

    step: float
    count: int
    deviations: Array

    @classmethod
    def of(cls, objective: Objective, fineness: int) -> Self | None:
        """With `fineness` steps in the distance over which the loss can change its shape.

        None if that distance is not known, or if the loss is not one of a score on a bounded Q.
        """
        risk, family = objective.risk, objective.family
        farthest = family.mean_norm + REACH * math.sqrt(family.max_variance)
        if not (isinstance(risk, ScoreRisk) and math.isfinite(farthest)):
            return None
        longest = float(np.linalg.norm(risk.features, axis=1).max()) + 1e-100
        if (resolution := risk.likelihood.resolution_at(risk.targets, farthest * longest)) is None:
            return None
        reach = resolution / longest
        step = min(reach, 2 * family.mean_norm / _FEWEST_STEPS or reach) / fineness
        # An average changes more slowly the wider it is. The nodes crowd at the widest.
        low, high = np.arcsinh(np.sqrt([family.min_variance, family.max_variance]) / reach)
        steps = max(_FEWEST_STEPS, math.ceil(math.sqrt(8 * fineness) * (high - low)))
        places = low + (high - low) * np.sin(np.linspace(0, math.pi / 2, steps + 1))
        return cls(step, math.ceil(2 * family.mean_norm / step) + 7, reach * np.sinh(places))

    @property
    def size(self) -> int:
        return self.count * len(self.deviations)


@dataclass(frozen=True, eq=False)
class Rise:
    """From `mean` to mean + d, at least gradient·d + dᵀ·precision·d/2 + Σ ratio(Δ)·Δ²/2.

    The sum is over the lines, and Δ is the move of a line's score. `cubics` lie below the ratio in
    each cell of the grid. Where no bound was found, they are NaN.
    """

    lines: Lines
    mean: Array
    gradient: Array
    precision: Array
    first: Array
    step: float
    cubics: Array
    running_least: Array
    """At each node, the least that the ratio can be at it, or at a node nearer to the fit."""
    ratio_bend: Array
    bend: Array
    """No second derivative of a line's ratio is above `ratio_bend`, nor of its rise above this."""

    @classmethod
    def of(cls, objective: Objective, q: Gaussians, grid: Grid, *, logarithmic: bool) -> Self:
        """At points it is the rise of the loss alone, with no KL."""
        risk = objective.risk
        assert isinstance(risk, ScoreRisk)
        lines = Lines.of(replace(risk, weights=objective.eta * risk.weights))
        mean, deviation = lines.scores(q)
        # The fit's own score lies midway between two nodes.
        first = (np.floor((-objective.family.mean_norm - mean) / grid.step + 0.5) - 2.5) * grid.step
        moves = first + grid.step * np.arange(grid.count)[:, None, None]
        means = np.concatenate([mean + moves, mean[None]])
        loss, slope, in_variance = lines.expanded(means, deviation)
        rises = (
            loss
            - _noise(lines, loss)
            - _unseen(loss, slope, grid)
            - loss[-1]
            - slope[-1] * (means - mean)
        )
        if q.are_points:
            gradient, precision = lines.risk.expand(q).mean_gradient, 0 * objective.prior.precision
        else:
            gradient = objective.eta * objective.expand(q).mean_gradient
            precision = objective.prior.precision
            edges, bends = _bends(lines, means, deviation, loss, in_variance, grid)
            widths = Widths.of(objective, lines, q, edges, logarithmic=logarithmic)
            rises += widths.least(in_variance - in_variance[-1], bends, widths.shares(bends[:, -1]))
        ratios = np.moveaxis(2 * rises[:-1] / moves**2, 0, -1)
        cubics = np.lib.stride_tricks.sliding_window_view(ratios, 4, axis=-1) @ _CUBIC.T
        # A smooth function's error is 3/128 of its fourth difference, and a kink's about 1/10.
        cubics[..., 0] -= _of_either_end(np.abs(np.diff(ratios, 4)), axis=-1) / 4
        beyond = np.moveaxis(moves > 0, 0, -1)
        rightwards = np.minimum.accumulate(np.where(beyond, ratios, np.inf), axis=-1)
        leftwards = np.minimum.accumulate(np.where(beyond, np.inf, ratios)[..., ::-1], axis=-1)
        return cls(
            lines=lines,
            mean=q.mean,
            gradient=gradient,
            precision=precision,
            first=first,
            step=grid.step,
            cubics=cubics,
            running_least=np.where(beyond, rightwards, leftwards[..., ::-1]),
            ratio_bend=_greatest_bend(ratios, grid.step),
            bend=_greatest_bend(np.moveaxis(rises[:-1], 0, -1), grid.step),
        )

    def ratios(self, owners: Array, moves: Array) -> Array:
        """The least that the ratios can be. The last axes of `moves` are owners and lines."""
        _, lines, cells, _ = self.cubics.shape
        place = (moves - self.first[owners]) / self.step - 1
        cell = np.clip(place.astype(int), 0, cells - 1)
        place -= cell
        cell += (owners[:, None] * lines + np.arange(lines)) * cells
        c = self.cubics.reshape(-1, 4).take(cell, axis=0)
        return np.asarray(c[..., 0] + place * (c[..., 1] + place * (c[..., 2] + place * c[..., 3])))

    def least_ratios(self, owners: Array, ends: Array) -> Array:
        """The least ratio between two moves of opposite sign. `ends` stacks the two."""
        places = (ends - self.first[owners]) / self.step
        nodes = np.array([np.ceil(places[0]), np.floor(places[1])])
        index = np.clip(nodes.astype(int), 0, self.running_least.shape[-1] - 1)
        inside = self.running_least[owners[:, None], np.arange(ends.shape[-1]), index]
        inside[np.abs(ends) < self.step / 2] = np.inf
        least = np.minimum(self.ratios(owners, ends), inside).min(axis=0)
        apart = np.minimum(self.step, ends[1] - ends[0])
        return np.asarray(least - self.ratio_bend[owners] * apart**2 / 8)


def _noise(lines: Lines, loss: Array) -> Array:
    return np.asarray(lines.summed(10 * lines.risk.tolerance) + RELATIVE_ROUNDING * np.abs(loss))


def _unseen(loss: Array, slope: Array, grid: Grid) -> Array:
    """What the slopes at the nodes show to lie between them, though the values do not."""
    losses = loss[:-1]
    by_values = (8 * (losses[3:-1] - losses[1:-3]) - (losses[4:] - losses[:-4])) / 12
    missed = np.pad(np.abs(grid.step * slope[2:-3] - by_values), ((2, 2), (0, 0), (0, 0)), "edge")
    # The last node is the fit's own, where the loss is known.
    return np.concatenate([missed, 0 * missed[:1]])


def _bends(
    lines: Lines, means: Array, own: Array, loss: Array, in_variance: Array, grid: Grid
) -> tuple[Array, Array]:
    """The edges of cells of deviations. In each, a floor under (loss − tangent)/(σ − own)²."""
    apart, at_nodes = grid.step / 100, list[Array]()
    for node in grid.deviations:
        # Too near the fit's own deviation, the quotient would be all noise.
        deviation = np.where(np.abs(node - own) < apart, own + apart, max(node, apart / 1e3))
        if at_nodes:
            there = lines.losses(means, deviation)
        else:
            # The narrowest average is the roughest.
            there, slope, _ = lines.expanded(means, deviation)
            there -= _unseen(there, slope, grid)
        above = there - loss - in_variance * (deviation**2 - own**2)
        at_nodes.append((above - _noise(lines, loss)) / (deviation - own) ** 2)
    bends = np.array(at_nodes)
    sags = _of_either_end(np.abs(np.diff(bends, 2, axis=0)), axis=0)
    shares = np.arange(_CELLS_A_STEP) / _CELLS_A_STEP
    inner = [
        low + share * (high - low) - share * (1 - share) * sag
        for low, high, sag in zip(bends[:-1], bends[1:], sags, strict=True)
        for share in shares
    ]
    at_edges, nodes = np.array([*inner, bends[-1]]), grid.deviations
    edges = np.interp(np.arange(len(at_edges)) / _CELLS_A_STEP, np.arange(len(nodes)), nodes)
    return edges, np.minimum(at_edges[:-1], at_edges[1:])


def _of_either_end(at_inner_nodes: Array, axis: int) -> Array:
    """For each cell, the larger value at its two ends. The outer cells have only one."""
    values = np.moveaxis(at_inner_nodes, axis, 0)
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.ascontiguousarray(np.moveaxis(np.maximum(padded[:-1], padded[1:]), 0, axis))


def _greatest_bend(values: Array, step: float) -> Array:
    return np.asarray(2 * np.maximum(np.diff(values, 2).max(axis=-1), 0) / step**2)
