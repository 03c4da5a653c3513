"""The bundled VI optimiser: from a batch of data sets to fits that say whether they converged."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, within_limit
from riskbounds.inference.descent import Iterates, descend
from riskbounds.inference.objective import RELATIVE_ROUNDING, Objective
from riskbounds.inference.quasi_newton import polish
from riskbounds.inference.restarts import further_starts, neighbouring_starts
from riskbounds.models.gaussians import Gaussians

GAP_TOLERANCE = 1e-7
MAX_DIM = 2000
_DESCENT_STEPS = 40
_PILOT_GAP, _PILOT_STEPS = 4.0, 200
_COOLING = 10
# A start that comes within this separation of the fit is taken to be in its basin.
_SAME_BASIN = 0.1
# A start is given up if so many steps at its present pace would not make it the lowest.
_STEPS_IN_REACH = 400


@dataclass(frozen=True, eq=False)
class GaussianFit(Record):
    """A fitted q = N(mean, covariance). For a batch, every field has a first axis of replicates.

    Attributes
    ----------
    mean, covariance : ndarray
        The parameters of q.
    objective : float
        The summed loss plus KL/η, which at η = 1 is the negative ELBO.
    kl : float
        KL(q‖prior).
    gap : float
        The decrease in nats that a further step predicts. It is zero just where the optimality
        conditions over Q hold.
    converged : bool
        Whether the gap is negligible. For a loss that is not convex, the optimum may be local.
    evaluations : int
        How many times the objective was evaluated to finish the fit, after its rough start.
    """

    mean: Array
    covariance: Array
    objective: float | Array
    kl: float | Array
    gap: float | Array
    converged: bool | Array
    evaluations: int | Array

    @classmethod
    def of(cls, state: Iterates, objective: Objective, *, batched: bool = False) -> "GaussianFit":
        q, converged = state.q, state.converged(GAP_TOLERANCE)
        numbers = (state.value, q.kl(objective.prior), state.gap, converged, state.evaluations)
        if batched:
            return cls(q.mean, q.covariance, *numbers)
        return cls(q.mean[0], q.covariance[0], *(number.item() for number in numbers))


def check_dimension(dim: int) -> None:
    within_limit("The dimension of a full covariance", dim, MAX_DIM)


def minimise(
    objective: Objective, *, restarts: int = 0, tolerance: float = GAP_TOLERANCE
) -> Iterates:
    """Fit every replicate. For a loss that is not convex, one start may end at a local optimum.

    With `restarts`, each replicate also descends from up to that many narrow starts and as many
    wide ones, and keeps its lowest end. The starts depend on nothing but its own objective.
    """
    if not objective.family.is_full:
        objective.family.check_structure(objective.risk.dim)
    state = minimise_from(objective, _start(objective), tolerance)
    if restarts and not objective.risk.looks_convex:
        restart_from(objective, state, further_starts(objective, restarts))
    return state


def hop_basins(objective: Objective, state: Iterates) -> None:
    """Move fits to lower basins near by, until none moves. Each then depends on its batch."""
    moved = np.arange(0 if objective.risk.looks_convex else len(state.q))
    while len(moved):
        before = state.value.copy()
        restart_from(objective, state, neighbouring_starts(objective, state.q, moved))
        moved = np.flatnonzero(state.value < before - GAP_TOLERANCE)


def restart_where_beaten(objective: Objective, state: Iterates, others: Gaussians) -> Array:
    """Where one of `others` in Q beats the fit, start again from it. Gives those replicates."""
    beaten = np.flatnonzero(~(state.value <= objective.value(others) + GAP_TOLERANCE))
    if len(beaten):
        again = minimise_from(objective[beaten], others[beaten])
        state.adopt(beaten, again, again.value < state.value[beaten])
    return beaten


def restart_from(
    objective: Objective, state: Iterates, batches: Iterable[tuple[Array, Gaussians]]
) -> None:
    for owners, starts in batches:
        # A start may widen past the limit of quadrature, which is no fault of the fit.
        with suppress(InputError):
            _restart(objective, state, owners, starts)


def _restart(objective: Objective, state: Iterates, owners: Array, starts: Gaussians) -> None:
    """Descend from `starts`, but give up on those that lead back to their fits, or stay higher."""
    converged, gap = state.converged(GAP_TOLERANCE), _SAME_BASIN / (4 * objective.eta)

    def elsewhere(owners: Array, q: Gaussians) -> tuple[Array, Gaussians]:
        known = converged[owners] & (q.separation(state.q[owners]) < _SAME_BASIN)
        return owners[~known], q[~known]

    owners, starts = elsewhere(owners, starts)
    if len(owners):
        steps = _descent_steps(objective)
        rough = descend(objective[owners], starts, tolerance=gap, steps=steps)
        kept = np.flatnonzero(_have_a_chance(objective, state, owners, rough, gap))
        owners, starts = elsewhere(owners[kept], rough.ahead(gap)[kept])
    if len(owners):
        _keep_lowest(state, owners, minimise_from(objective[owners], starts))


def _have_a_chance(
    objective: Objective, state: Iterates, owners: Array, rough: Iterates, gap: float
) -> Array:
    """Which rough ends may yet be their owners' lowest. Under 2D a gap says little of that."""
    lowest = np.where(state.converged(GAP_TOLERANCE), state.value, np.inf)
    np.fmin.at(lowest, owners, rough.value)
    reach = _STEPS_IN_REACH * np.maximum(rough.gap, gap)
    with np.errstate(invalid="ignore"):
        return np.asarray(
            ~(rough.value - reach > lowest[owners]) | objective.risk.criterion.pools_weights
        )


def _keep_lowest(state: Iterates, owners: Array, ends: Iterates) -> None:
    """Move each replicate to the lowest of its `ends`, if that is a different, better optimum."""
    order = np.lexsort((ends.value, owners))
    replicates, first = np.unique(owners[order], return_index=True)
    lowest = ends[order[first]]
    lowest.evaluations = np.add.reduceat(ends.evaluations[order], first)
    value = state.value[replicates]
    finished = lowest.converged(GAP_TOLERANCE) & ~state.converged(GAP_TOLERANCE)[replicates]
    margin = np.where(finished, -1, 1) * (GAP_TOLERANCE + RELATIVE_ROUNDING * np.abs(lowest.value))
    state.adopt(replicates, lowest, lowest.value + margin < value)


def _start(objective: Objective) -> Gaussians:
    """The prior, or the pilot's Laplace approximation, carried on through the risk's sketches."""
    risk = objective.risk
    q = Gaussians.like_prior(objective.prior, len(risk)).projected(objective.family)
    if risk.has_kinks:
        return _cooled(objective, q)
    if (pilot := risk.pilot()) is not None:
        q = _laplace(replace(objective, risk=pilot), q.mean)
    for sketch in risk.sketches():
        rough = replace(objective, risk=sketch.risk)
        q = descend(rough, q, tolerance=sketch.gap, steps=_DESCENT_STEPS).ahead(sketch.gap)
    return q


def _laplace(objective: Objective, means: Array) -> Gaussians:
    """The approximation at the mode, sought from these means, or from 0 if that is lower."""
    if means.any():
        with np.errstate(all="ignore"):
            at_means, at_zero = (objective.value(Gaussians.points(m)) for m in (means, 0 * means))
        means = means * (at_means <= at_zero)[:, None]
    state = descend(objective, Gaussians.points(means), tolerance=_PILOT_GAP, steps=_PILOT_STEPS)
    return replace(state.target, mean=state.ahead(_PILOT_GAP).mean)


def _cooled(objective: Objective, q: Gaussians) -> Gaussians:
    """Follow the optimum from the prior as η rises. A q that lost sight of a kink would stall."""
    gaps = Iterates.at(objective, q).gap
    steepest = objective.eta * np.max(gaps, where=np.isfinite(gaps), initial=0)
    for power in range(math.ceil(math.log(1 + steepest, _COOLING)), 0, -1):
        warm = replace(objective, eta=objective.eta / _COOLING**power)
        q = descend(warm, q, tolerance=0.1 / warm.eta, steps=_DESCENT_STEPS).q
    return q


def _descent_steps(objective: Objective) -> int:
    """Under 2D, separate steps in m and V soon stall, and L-BFGS takes over."""
    return 3 if objective.risk.criterion.pools_weights else _DESCENT_STEPS


def minimise_from(
    objective: Objective, start: Gaussians, tolerance: float = GAP_TOLERANCE
) -> Iterates:
    """The local optimum that each replicate reaches from its start, which must lie in Q."""
    state = descend(objective, start, tolerance=tolerance, steps=_descent_steps(objective))
    if len(unfinished := np.flatnonzero(~state.converged(tolerance))):
        polished = polish(objective[unfinished], state.q[unfinished], tolerance=tolerance)
        state.adopt(unfinished, polished, np.ones(len(unfinished), dtype=bool))
    return state
