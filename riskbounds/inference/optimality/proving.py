"""Prove that fits are global optima, and move those that are not."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates, descend
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimality.boxes import Cover
from riskbounds.inference.optimality.rise import Grid, Rise
from riskbounds.inference.optimality.widths import RESERVE
from riskbounds.inference.optimiser import GAP_TOLERANCE, restart_from
from riskbounds.inference.restarts import starts_at
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import ScoreRisk

TIE = 1e-3
"""Objectives that differ by fewer nats than this are tied, and either is an optimum."""
_FINENESSES = (8, 32, 128)
_MOST_ENTRIES, _ENTRIES_AT_ONCE = 2 * 10**7, 10**6
_MOVES, _POLISHING_STEPS = 4, 8
_FIRST_GROUP = 4


def prove_or_move(objective: Objective, state: Iterates) -> Array:
    """Which fits are proved optimal. One whose proof fails is started again from where it did."""
    proved, pending = np.zeros(len(state.q), dtype=bool), np.arange(len(state.q))
    small_gap = TIE * RESERVE / (10 * objective.eta)
    for _ in range(_MOVES):
        pending = pending[state.converged(GAP_TOLERANCE)[pending]]
        if not len(pending):
            break
        part = objective[pending]
        polished = descend(part, state.q[pending], tolerance=small_gap, steps=_POLISHING_STEPS)
        unbeaten, leads = global_optima(part, polished.q)
        proved[pending] = unbeaten & (polished.gap <= small_gap)
        led = np.flatnonzero(~unbeaten & np.isfinite(leads).all(axis=1))
        before = state.value.copy()
        restart_from(objective, state, starts_at(objective, state.q, pending[led], leads[led]))
        pending = np.flatnonzero(state.value < before - GAP_TOLERANCE)
    return proved


def global_optima(objective: Objective, q: Gaussians) -> tuple[Array, Array]:
    """Which of these local optima nothing in Q beats; and for others, a mean that may, or NaN.

    Points are compared with the other points of the ball, by their loss alone.
    """
    proved, leads = np.zeros(len(q), dtype=bool), np.full(q.mean.shape, math.nan)
    family = objective.family
    bounded = math.isfinite(family.mean_norm + family.max_variance)
    if not (isinstance(objective.risk, ScoreRisk) and bounded):
        return proved, leads
    limited = np.any((q.variances <= family.min_variance) | (q.variances >= family.max_variance), 1)
    exhausted = 0
    for logarithmic in (True, False):
        pending = np.flatnonzero(~proved & (logarithmic | limited & (not q.are_points)))
        for fineness in _FINENESSES:
            led = np.zeros(len(q), dtype=bool)
            for group, grid in _groups(objective, q, pending, fineness):
                # Where proofs keep running out of boxes, the next would only waste as many.
                if exhausted >= _FIRST_GROUP + 4 * proved.sum():
                    return proved, leads
                # A Gaussian may be too wide for quadrature, which is no fault of the fit.
                with np.errstate(all="ignore"), suppress(InputError):
                    rise = Rise.of(objective[group], q[group], grid, logarithmic=logarithmic)
                    found = Cover(rise, family.mean_norm, TIE / 2)()
                    proved[group], exhausted = found.proved, exhausted + found.exhausted.sum()
                    led[group] = np.isfinite(found.lead).all(axis=1)
                    leads[group[led[group]]] = found.lead[led[group]]
            # The fall may be no more than a coarse table's allowance.
            pending = np.flatnonzero(led)
    return proved, leads


def _groups(
    objective: Objective, q: Gaussians, pending: Array, fineness: int
) -> Iterator[tuple[Array, Grid]]:
    """Groups that grow as far as memory allows. A table that is too large is not made."""
    size = _FIRST_GROUP
    while len(pending):
        grid = Grid.of(objective[pending[:size]], q[pending[:size]], fineness)
        entries = grid.size * objective.risk.weights.shape[1]
        size = max(1, min(size, _ENTRIES_AT_ONCE // entries))
        if entries <= (_MOST_ENTRIES if fineness == _FINENESSES[0] else _ENTRIES_AT_ONCE):
            yield pending[:size], grid
        pending, size = pending[size:], 4 * size
