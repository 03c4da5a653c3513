"""VI on the samples of many populations as one batch, just well enough to rank the populations.

Each population is fitted first, at its expected counts. Its samples then start from there, and
need a step or two.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates, descend
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimiser import minimise, minimise_from
from riskbounds.inference.restarts import widest_variance
from riskbounds.models.ball import on_axes
from riskbounds.models.best_point import local_minima
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk
from riskbounds.models.starts import candidates, lowest_image, mirrors, valley_floors

_GAP, _STEPS, _WELL_GAP, _WELL_STEPS = 0.02, 25, 0.2, 12
_SCREENED, _WELLS = 48, 6


def starting_points(parts: Sequence[Risk], guesses: Array, radius: float) -> Array:
    """For each population that is not convex, its guess and a point in each of its lowest wells."""

    def screened(rows: Risk) -> Array:
        points = candidates(rows, _SCREENED, radius, np.random.default_rng(0))
        floors = valley_floors(points, rows.value(Gaussians.points(points))[None], _WELLS)[1]
        return np.asarray(points[np.resize(floors, _WELLS)])

    return np.concatenate([guesses[:, None], [screened(rows) for rows in parts]], axis=1)


def rough_fits(
    objective: Objective, counts: Array, starts: Array, ties: int
) -> tuple[Gaussians, Array, Array]:
    """The fits, which of them converged, and each population's best point.

    `objective` has a replicate for each population, with weights that sum to 1. `counts` and
    `starts`, from which its wells are sought, have a first axis of populations too.
    """
    rows, everyone, n = objective.risk, np.arange(len(counts)), counts[0, 0].sum()
    gibbs, owners = rows.under(rows.criterion.gibbs), np.repeat(everyone, counts.shape[1])
    samples = replace(rows[owners], weights=counts.reshape(len(owners), -1))
    # A sample's noise parts axes that the population cannot tell apart.
    axes = samples[everyone * counts.shape[1]].principal_axes()[1] if starts.shape[1] > 1 else None
    points = _minima(gibbs, starts, objective.family.mean_norm, 1e-4 / n, axes, ties)

    nats = min(1, 1 / objective.eta)
    expected = replace(objective, risk=replace(rows, weights=n * rows.weights))
    wells = _wells(expected, points, _wide_means(points, axes, ties), _WELL_GAP * nats)
    sampled = replace(objective, risk=samples)
    if axes is None:
        start = wells[owners]
    else:
        start = _lowest_wells(expected, sampled, wells, points.shape[1], axes[owners], ties)
    if rows.criterion.pools_weights:
        state = minimise_from(sampled, start, _GAP * nats)
    else:
        state = descend(sampled, start, tolerance=_GAP * nats, steps=_STEPS)
    return state.ahead(_GAP * nats), state.converged(_WELL_GAP * nats), points[:, 0]


def _lowest_wells(
    expected: Objective, sampled: Objective, wells: Gaussians, narrow: int, axes: Array, ties: int
) -> Gaussians:
    """For each sample, the lowest image of its population's `narrow` wells, or of its wide ones."""
    count = len(expected.risk)
    places = np.arange(len(wells)).reshape(count, -1)
    # An objective is linear in the counts, so one table of losses serves all the samples.
    losses = expected.risk[np.repeat(np.arange(count), places.shape[1])].row_losses(wells)[places]
    values = sampled.risk.weights.reshape(count, -1, losses.shape[2]) @ losses.mT
    values += wells.kl(expected.prior)[places][:, None] / expected.eta
    values[np.isnan(values)] = np.inf
    if not ties:
        return wells[(places[:, :1] + values.argmin(axis=2)).ravel()]
    picks = places[:, :1] + values[..., :narrow].argmin(axis=2)
    lowest = lowest_image(sampled.value, wells[picks.ravel()], axes, ties)
    least, sides = sampled.value(lowest), on_axes(lowest.mean, axes)
    for column in places[:, narrow:].T:
        # Of a wide well's images, the best is on the same sides as the narrow one.
        wide = wells[np.repeat(column, values.shape[1])]
        mirror = (axes * np.where(on_axes(wide.mean, axes) * sides < 0, -1, 1)[:, None]) @ axes.mT
        wide = Gaussians(on_axes(wide.mean, mirror), wide.variances, mirror @ wide.axes)
        lower = np.flatnonzero((value := sampled.value(wide)) < least)
        lowest, least[lower] = lowest.replaced(lower, wide[lower]), value[lower]
    return lowest.projected(sampled.family)


def _minima(
    rows: Risk, starts: Array, radius: float, gain: float, axes: Array | None, ties: int
) -> Array:
    """The local minimum from each start, with each population's best first."""
    owners = np.repeat(np.arange(len(starts)), starts.shape[1])
    ends = local_minima(rows[owners], starts.reshape(len(owners), -1), radius, gain=gain)
    values = rows[owners].value(Gaussians.points(ends)).reshape(len(starts), -1)
    points = np.take_along_axis(ends.reshape(starts.shape), values.argsort()[:, :, None], axis=1)
    if axes is not None and ties:
        images = lowest_image(rows.value, Gaussians.points(points[:, 0]), axes, ties)
        points[:, 0] = local_minima(rows, images.mean, radius, gain=gain)
    return points


def _wide_means(points: Array, axes: Array | None, ties: int) -> Array:
    """Where a wide Gaussian may beat the narrow ones: at the best point, or between its images."""
    if axes is None:
        return points[:, :0]
    best, normals = points[:, 0], mirrors(points[:, 0], axes, ties)
    parts = normals * np.vecdot(normals, best)[:, :, None]
    return np.stack([best, 0 * best, *(best - parts), *(best - parts.cumsum(axis=0)[1:3])], axis=1)


def _wells(objective: Objective, narrow: Array, wide_means: Array, gap: float) -> Gaussians:
    """Each population's local optima, from narrow starts at some points and wide ones at others."""
    count, each, dim = narrow.shape
    if objective.risk.has_kinks and each == 1:
        return minimise(objective, tolerance=gap).q
    points = np.concatenate([narrow, wide_means], axis=1)
    owners = np.repeat(np.arange(count), points.shape[1])
    wide, means = np.tile(np.arange(points.shape[1]) >= each, count), points.reshape(-1, dim)
    keys = np.column_stack([owners, wide, means.round(2) + 0.0])
    _, distinct, copies = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    part, wide, means = objective[owners[distinct]], wide[distinct], means[distinct]
    of_points = replace(part, risk=part.risk.under(part.risk.criterion.gibbs))
    starts = replace(Iterates.at(of_points, Gaussians.points(means)).target, mean=means)
    if wide.any():
        widest = Gaussians.isotropic(means, widest_variance(objective))
        wide = np.flatnonzero(wide & part.risk.affordable(widest))
        starts = starts.replaced(wide, widest[wide])
    return descend(part, starts, tolerance=gap, steps=_WELL_STEPS).ahead(gap)[copies.ravel()]
