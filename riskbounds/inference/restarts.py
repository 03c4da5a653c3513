"""Further starts for a fit whose loss is not convex, each in a basin of its own."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import descend
from riskbounds.inference.objective import Objective
from riskbounds.models.ball import on_axes, slack
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.starts import MOST_MIRRORS, candidates, mirrors, scattered, valley_floors

_SCREENED_LOSSES = 10**6
_SCREENING_TOLERANCE = 1e-4
_BATCH_ENTRIES = 2**22
_TRIALS, _NEIGHBOURS = 64, 2
# A variance above this share of the largest in Q is no longer that of a well.
_WIDE = 1 / 4
# Fits to different samples in one basin lie at a distance of a few.
_NEAR, _FAR = 1 / 2, 20


def further_starts(objective: Objective, most: int) -> Iterator[tuple[Array, Gaussians]]:
    """Batches of replicates and their starts: up to `most` narrow and `most` wide ones for each.

    A narrow start is the Laplace approximation at a mode. A wide one has the largest variance in
    Q, since where the loss is concave such a Gaussian can beat every narrow one.
    """
    risk, widest = objective.risk, widest_variance(objective)
    everyone = np.arange(len(risk))
    groups = [everyone] if risk.shares_rows else list(everyone[:, None])
    found = [_screened(objective, group, most) for group in groups]
    owners, means, wide = map(np.concatenate, zip(*found, strict=True))
    size = max(len(risk), _BATCH_ENTRIES // ((risk.weights.shape[1] + risk.dim) * risk.dim))
    for first in range(0, len(owners), size):
        batch = slice(first, first + size)
        starts = Gaussians.isotropic(means[batch], widest)
        if len(narrow := np.flatnonzero(~wide[batch])):
            modes = _modes(objective[owners[batch][narrow]], starts.mean[narrow])
            starts = starts.replaced(narrow, modes)
        kept = objective.risk[owners[batch]].affordable(starts)
        yield owners[batch][kept], starts[kept]


def neighbouring_starts(
    objective: Objective, q: Gaussians, chosen: Array
) -> Iterator[tuple[Array, Gaussians]]:
    """Batches of starts for the `chosen` of the fits q, in the lowest of some other basins.

    Those are the other replicates' optima, and a fit's own mirror images; the fit widened or
    narrowed on one axis; and where its mean moves to meet one row.
    """
    rough = replace(objective.risk[chosen], tolerance=_SCREENING_TOLERANCE)
    part, own = replace(objective, risk=rough), q[chosen]
    shared = [q[np.full(len(chosen), other)] for other in _one_a_basin(q)]
    means = within_ball(rough.onto_rows(own.mean, _TRIALS), objective.family.mean_norm)
    on_rows, (sizes, axes) = [replace(own, mean=each) for each in means], rough.principal_axes()
    kinds = shared, _images(part, own, sizes, axes), _resized(part, own, axes), on_rows
    for trials in filter(None, kinds):
        with np.errstate(all="ignore"):
            values = np.array([part.value(each) for each in trials])
            distances = np.array([_distance(each, own) for each in trials])
        # With few rows basins lie close. Near trials are ranked apart, or they would always win.
        near = (distances > _NEAR) & (distances <= _FAR) & (trials is not shared)
        for band in (distances > _FAR, near):
            for places, starts in _lowest(trials, np.where(band, values, np.inf)):
                yield chosen[places], starts


def starts_at(
    objective: Objective, q: Gaussians, chosen: Array, means: Array
) -> Iterator[tuple[Array, Gaussians]]:
    """Starts at these means for the `chosen` fits: of the fit's own width, narrow, and wide."""
    if len(chosen):
        wide = Gaussians.isotropic(means, widest_variance(objective))
        for starts in (replace(q[chosen], mean=means), _modes(objective[chosen], means), wide):
            kept = objective.risk[chosen].affordable(starts)
            yield chosen[kept], starts[kept]


def _lowest(trials: list[Gaussians], values: Array) -> Iterator[tuple[Array, Gaussians]]:
    """The replicates that have a trial of finite value, with their lowest; then with their next."""
    for picks in np.argsort(values, axis=0)[:_NEIGHBOURS]:
        places = np.flatnonzero(np.isfinite(values[picks, np.arange(len(picks))]))
        starts = trials[0]
        for pick in np.unique(picks[places]):
            takers = np.flatnonzero(picks == pick)
            starts = starts.replaced(takers, trials[pick][takers])
        yield places, starts[places]


def _images(objective: Objective, q: Gaussians, sizes: Array, axes: Array) -> list[Gaussians]:
    """The fits reflected along an axis, or so that an axis on which they are wide trades places."""
    along, variances = mirrors(q.mean, axes), q.variances_on(axes)
    normals, everyone = list(along), np.arange(len(q))
    for wide in np.argsort(-sizes * variances, axis=1)[:, :_NEIGHBOURS].T:
        if np.any(variances[everyone, wide] > _WIDE * widest_variance(objective)):
            between = axes[everyone, :, wide] + np.concatenate([along, -along])
            normals += list(within_ball(between, 1.0))
    return [q.reflected(each).projected(objective.family) for each in normals]


def _resized(objective: Objective, q: Gaussians, axes: Array) -> list[Gaussians]:
    """The fits made wide and central on one axis; or, where they are wide, narrow and outlying."""
    means, variances = on_axes(q.mean, axes), q.variances_on(axes)
    norms, widest = np.linalg.norm(means, axis=1, keepdims=True), widest_variance(objective)
    wide = variances > _WIDE * widest
    moved = np.where(wide, np.copysign(np.abs(means).max(axis=1, keepdims=True), means), means / 4)
    resized = np.where(wide, variances.min(axis=1, keepdims=True), widest)
    trials = []
    for axis in np.argsort(-np.abs(means), axis=1)[:, :MOST_MIRRORS].T:
        chosen = axis[:, None] == np.arange(means.shape[1])
        mean = np.where(chosen, moved, means)
        # A mean that was pressed against the ball takes up the room that this leaves.
        scale = norms / np.maximum(np.linalg.norm(mean, axis=1, keepdims=True), 1e-100)
        mean *= np.where(slack(q.mean, objective.family.mean_norm)[:, None] > 0, 1, scale)
        trial = Gaussians(on_axes(mean, axes.mT), np.where(chosen, resized, variances), axes)
        trial = trial.projected(objective.family)
        dear = np.flatnonzero(~objective.risk.affordable(trial))
        trials.append(trial.replaced(dear, q[dear]))
    return trials


def _one_a_basin(q: Gaussians) -> list[int]:
    left, leaders = np.arange(len(q)), list[int]()
    while len(left) and len(leaders) < _TRIALS:
        leaders.append(left[0])
        left = left[1:][_distance(q[left[1:]], q[np.full(len(left) - 1, left[0])]) > _FAR]
    return leaders


def _distance(these: Gaussians, those: Gaussians) -> Array:
    """The larger of the two separations, for each dimension."""
    separation = np.maximum(these.separation(those), those.separation(these))
    return np.asarray(separation / these.mean.shape[1])


def _screened(objective: Objective, group: Array, most: int) -> tuple[Array, Array, Array]:
    """The replicate, mean and wideness of each start, for replicates that share their rows.

    The candidates depend on the rows alone, so one table of losses serves the whole group.
    """
    risk, rng = replace(objective.risk[group], tolerance=_SCREENING_TOLERANCE), _seeded()
    radius = _radius(objective)
    wanted = min(8 * most * min(risk.dim + 1, 6), 512)
    count = max(8, min(wanted, _SCREENED_LOSSES // (risk.weights.shape[1] + risk.dim**2)))
    narrow = Gaussians.points(candidates(risk, count, radius, rng))
    wide = Gaussians.isotropic(
        scattered(count // 2, risk.dim, radius, rng), widest_variance(objective)
    )
    rows, parts = risk[np.zeros(1, dtype=int)], []
    for q in (narrow, wide) if rows.affordable(wide[:1])[0] else (narrow,):
        with np.errstate(all="ignore"):
            values = risk.weights @ rows.row_losses(q).T + q.kl(objective.prior) / objective.eta
        owners, chosen = valley_floors(q.mean, values, most)
        parts.append((group[owners], q.mean[chosen], np.full(len(owners), q is wide)))
    owners, means, are_wide = map(np.concatenate, zip(*parts, strict=True))
    return owners, means, are_wide


def _modes(objective: Objective, means: Array) -> Gaussians:
    of_points = replace(objective, risk=objective.risk.under(objective.risk.criterion.gibbs))
    return descend(of_points, Gaussians.points(means), tolerance=0.01, steps=20).target


def _seeded() -> np.random.Generator:
    """The same draws every time, so that a fit depends on nothing but its own data."""
    return np.random.default_rng(0)


def _radius(objective: Objective) -> float:
    """B_m, or the prior's reach where that sets no limit."""
    if math.isfinite(objective.family.mean_norm):
        return objective.family.mean_norm
    prior = objective.prior
    spread = math.sqrt(prior.largest_variance) * (math.sqrt(prior.dim) + 4)
    return float(np.linalg.norm(prior.full_mean)) + spread


def widest_variance(objective: Objective) -> float:
    """That of a wide start: B_V, or the prior's where that sets no limit."""
    family, prior = objective.family, objective.prior.largest_variance
    widest = min(family.max_variance, 1e3 * prior) if math.isfinite(family.max_variance) else prior
    return max(widest, family.min_variance)
