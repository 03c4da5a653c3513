"""Prove that fits are global optima, and move those that are not."""

import math
from collections.abc import Iterator

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates, descend
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimality.boxes import Cover, Covering
from riskbounds.inference.optimality.rise import Grid, Rise
from riskbounds.inference.optimality.widths import RESERVE
from riskbounds.inference.optimiser import GAP_TOLERANCE, restart_from
from riskbounds.inference.restarts import starts_at
from riskbounds.models.gaussians import Gaussians

TIE = 1e-3
"""Objectives that differ by fewer nats than this are tied, and either is an optimum."""
_FINENESSES = (8, 32, 128)
# A table's work is its number of averages.
_MOST_WORK, _MOST_FINER_WORK, _WORK_AT_ONCE = 2 * 10**7, 3 * 10**5, 10**6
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
    at_limit = (q.variances <= family.min_variance) | (q.variances >= family.max_variance)
    on_limit = at_limit.any(axis=1) & (not q.are_points)
    for logarithmic in (True, False):
        pending = np.flatnonzero(~proved & (logarithmic | on_limit))
        for fineness in _FINENESSES:
            led = [pending[:0]]
            for group, found in _attempts(objective, q, pending, fineness, logarithmic):
                fell = np.isfinite(found.lead).all(axis=1)
                proved[group], leads[group[fell]] = found.proved, found.lead[fell]
                led.append(group[fell])
            # A fall may be no more than a coarse table's allowance.
            pending = np.concatenate(led)
    return proved, leads


def _attempts(
    objective: Objective, q: Gaussians, pending: Array, fineness: int, logarithmic: bool
) -> Iterator[tuple[Array, Covering]]:
    """In groups that grow as far as memory allows, until dear attempts have too often failed."""
    if not len(pending) or (grid := Grid.of(objective, fineness)) is None:
        return
    work, is_first = grid.size * objective.risk.weights.shape[1], fineness == _FINENESSES[0]
    if work > (_MOST_WORK if is_first else _MOST_FINER_WORK):
        return
    size = credit = _FIRST_GROUP
    while len(pending) and credit > 0:
        group = pending[: max(1, min(size, _WORK_AT_ONCE // work))]
        pending, size = pending[len(group) :], 4 * len(group)
        try:
            with np.errstate(all="ignore"):
                rise = Rise.of(objective[group], q[group], grid, logarithmic=logarithmic)
                found = Cover(rise, objective.family.mean_norm, TIE / 2)()
        except InputError:
            # Q holds Gaussians that are too wide for quadrature.
            return
        wasted = found.exhausted if is_first and work < _MOST_FINER_WORK else ~found.proved
        credit += _FIRST_GROUP * found.proved.sum() - wasted.sum()
        yield group, found
