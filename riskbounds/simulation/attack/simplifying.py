"""Make a witness easy to read: drop points and round numbers, where that costs little."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.model import Model
from riskbounds.models.rows import Rows
from riskbounds.simulation.attack.objective import Candidate

_AFFORDABLE = 0.005
_DIGITS = (1, 2, 3, 4, 6)


def simplified(
    candidate: Candidate, excess: Callable[[Candidate], float], model: Model
) -> Candidate:
    """A simpler candidate, whose excess is at most ½% lower. The heaviest points come first."""
    rows = candidate.rows[candidate.rows.weights > 0].merged()
    candidate = candidate._replace(rows=rows[np.argsort(-rows.weights, kind="stable")])
    start = excess(candidate)
    enough = start - _AFFORDABLE * abs(start)
    # Dropping the last points leaves the others' random numbers as they were.
    step = len(candidate.rows) // 2
    while step:
        fewer = candidate.rows[np.arange(max(len(candidate.rows) - step, 1))]
        trial = candidate._replace(rows=replace(fewer, weights=fewer.weights / fewer.weights.sum()))
        if len(fewer) < len(candidate.rows) and excess(trial) >= enough:
            candidate = trial
        else:
            step //= 2
    for digits in _DIGITS:
        trial = candidate._replace(rows=_rounded(candidate.rows, digits, model))
        if excess(trial) >= enough:
            return trial._replace(rows=trial.rows.merged())
    return candidate


def _rounded(rows: Rows, digits: int, model: Model) -> Rows:
    weights = np.array([float(f"{weight:.{digits + 1}g}") for weight in rows.weights])
    weights[0] = round(1 - weights[1:].sum(), 15)
    if weights[0] <= 0:
        weights = rows.weights
    near, inward = (
        Rows(_cut(rows.inputs, digits, cut), _cut(rows.targets, digits, cut), weights)
        for cut in (np.round, np.trunc)
    )
    # Where rounding to nearest passes a limit, rounding towards 0 usually stays a round number.
    allowed = model.nearest(near)
    kept = np.all(allowed.inputs == near.inputs, axis=1, keepdims=True)
    return model.nearest(replace(allowed, inputs=np.where(kept, near.inputs, inward.inputs)))


def _cut(values: Array, digits: int, cut: Callable[[Array], Array]) -> Array:
    """To so many decimals of the largest, and never to less than whole numbers."""
    decimals = max(0, digits - int(np.ceil(np.log10(np.abs(values).max() or 1))))
    return np.asarray(cut(values * 10.0**decimals) / 10.0**decimals + 0.0)
