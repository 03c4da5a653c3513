"""Find rows that were made from others: clusters, shared cells, and interpolations."""

import numpy as np
from scipy.spatial.distance import cdist

from riskbounds.certificates.likeness import (
    ALIKE,
    FEW_LEVELS,
    MANY_LEVELS,
    VERY_CLOSE,
    Variable,
    evenly,
    strangers_below,
)
from riskbounds.certificates.repeats import is_repeat, row_keys
from riskbounds.core.validation import Array
from riskbounds.tables.scaling import Scaling

# A row's near copies are this many times closer to it than any other row.
_GAP, _WIDE_GAP, _LONE_GAP = 2.5, 4, 20
# All rows are searched for the near copies of a few, and of fewer in a large table.
_PROBES, _FEWEST_PROBES, _SEARCHED_PAIRS = 200, 50, 10**7
# Shares of the rows that luck does not reach.
_MOST_CLUSTERED, _MOST_INTERPOLATED = 0.4, 0.1
_LEAST_INPUTS, _NEIGHBOURS, _STRAIGHT, _FLAT = 3, 10, 1e-8, 0.02


def has_near_copies(target: Variable, inputs: list[Variable], keys: Array) -> bool:
    """Whether many rows seem to be made from another, whose target is like theirs."""
    probes = evenly(len(keys), min(max(_SEARCHED_PAIRS // len(keys), _FEWEST_PROBES), _PROBES))
    columns = (np.nan_to_num(each.values) for each in inputs if each.ordered)
    fine = [values for values in columns if len(np.unique(values)) >= MANY_LEVELS]
    if fine and _has_tight_clusters(target, fine, probes):
        return True
    clustered, interpolated = _close_rows(fine, probes)
    clustered |= _rows_sharing_cells(inputs, keys, probes)
    if interpolated > _MOST_INTERPOLATED * len(probes):
        return True
    if len(clustered) < _MOST_CLUSTERED * len(probes):
        return False
    found, nearest = np.array(list(clustered.items())).T
    return target.is_alike(found, nearest, strangers_below(len(found), len(keys)), ALIKE)


def _has_tight_clusters(target: Variable, fine: list[Array], probes: Array) -> bool:
    """Whether many rows lie in clusters too tight for luck in any dimension, each with its target.

    Ranks would close the gaps between clusters in one or two inputs, so this takes the values.
    """
    # Equal rows are one point, lest they pass for a cluster.
    rows = np.flatnonzero(~is_repeat(row_keys(fine, len(target.values))))
    points = np.column_stack([Scaling.learn(values)(values) for values in fine])
    found = []
    for probe in probes:
        distances = cdist(points[[probe]], points)[0, rows]
        nearest = _nearest(distances)
        nearest = nearest[distances[nearest] > 0]
        gaps = distances[nearest[1:]] / distances[nearest[:-1]]
        # Even on a line, luck puts a gap of g after the kth neighbour with a chance of only g⁻ᵏ.
        is_wide = gaps >= np.maximum(_LONE_GAP ** (1 / np.arange(1, len(nearest))), _WIDE_GAP)
        if is_wide.any():
            found.append((probe, *rows[nearest[[0, np.flatnonzero(is_wide)[-1] + 1]]]))
    if len(found) < _MOST_CLUSTERED * len(probes):
        return False
    members, partners, outsiders = np.array(found).T
    return target.is_alike(members, partners, outsiders, VERY_CLOSE)


def _rows_sharing_cells(inputs: list[Variable], keys: Array, probes: Array) -> dict[int, int]:
    """A partner for each probe that differs from a few rows in far fewer cells than from others."""
    if len(inputs) <= _LEAST_INPUTS:
        return {}
    cells = np.nan_to_num(np.column_stack([each.values for each in inputs]), copy=False)
    partners = {}
    for probe in probes:
        changed = (cdist(cells[[probe]], cells, "hamming")[0] * len(inputs)).round()
        changed[keys == keys[probe]] = np.inf
        # Two dummies change together, so a step of two is no gap.
        if _has_gap(changed, least=_LEAST_INPUTS):
            partners[probe] = int(changed.argmin())
    return partners


def _close_rows(fine: list[Array], probes: Array) -> tuple[dict[int, int], int]:
    """A partner for each probe in a cluster, and how many lie on a line with other rows."""
    if len(fine) < _LEAST_INPUTS:
        return {}, 0
    ranks, own_values = np.empty((len(fine[0]), len(fine))), np.zeros(len(fine[0]), int)
    for place, values in enumerate(fine):
        # Ranks among the distinct values, since many equal ones would make a gap of their own.
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks[:, place] = places / places.max()
        # A made row has values of its own. On a grid of rounded ones, lines come by luck.
        own_values += counts[places] == 1
    units = [abs(values).max() for values in fine]
    partners, interpolated = {}, 0
    for probe in probes:
        distances = cdist(ranks[[probe]], ranks)[0]
        distances[distances == 0] = np.inf
        nearest = _nearest(distances)[:_PROBES]
        points = np.column_stack([values[np.append(probe, nearest)] for values in fine]) / units
        steps = points[1:] - points[0]
        if own_values[probe] >= _LEAST_INPUTS:
            interpolated += _is_interpolated(steps)
        # In fewer dimensions, gaps come by luck.
        if np.count_nonzero(steps[0]) >= _LEAST_INPUTS and _has_gap(distances):
            partners[probe] = int(nearest[0])
    return partners, interpolated


def _nearest(distances: Array) -> Array:
    """The places of as many of the nearest rows as a cluster may hold, and one more, in order."""
    most = len(distances) // FEW_LEVELS + 1
    nearest = np.argpartition(distances, most)[:most]
    return nearest[np.argsort(distances[nearest])]


def _has_gap(distances: Array, least: float = 0) -> bool:
    """Whether a few rows are far closer than the rest, and by at least `least`."""
    nearest = distances[_nearest(distances)]
    nearest = nearest[np.isfinite(nearest)]
    return bool(((nearest[1:] >= _GAP * nearest[:-1]) & (np.diff(nearest) >= least)).any())


def _is_interpolated(steps: Array) -> bool:
    """Whether the steps from a row to its neighbours show it between two, as SMOTE's rows are."""
    steps = steps / np.maximum(abs(steps).max(axis=0), np.finfo(float).tiny)
    if not (cdist(steps[:_NEIGHBOURS], -steps, "cosine") < _STRAIGHT).any():
        return False
    # Where all rows lie on a curve or a surface, as x, x² and x³ do, that is no sign.
    spreads = np.linalg.svd(steps, compute_uv=False)
    return bool(np.sum(spreads > _FLAT * spreads[0]) >= _LEAST_INPUTS)
