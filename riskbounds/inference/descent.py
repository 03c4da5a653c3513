"""Damped Newton and natural-gradient descent, for all replicates at once."""

from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Expansion

# Asking for this share of the predicted decrease also damps steps that merely oscillate.
_SUFFICIENT_DECREASE = 0.25


@dataclass
class Iterates:
    """Where each replicate stands, and where its next step would lead."""

    q: Gaussians
    target: Gaussians
    value: Array
    gap: Array
    least_gap: Array
    evaluations: Array

    @classmethod
    def at(cls, objective: Objective, q: Gaussians) -> "Iterates":
        with np.errstate(all="ignore"):
            return cls.of(objective, q, objective.expand(q).finite())

    @classmethod
    def of(cls, objective: Objective, q: Gaussians, expansion: Expansion) -> "Iterates":
        step = objective.step(q, expansion)
        value, gap = expansion.value, np.where(np.isfinite(expansion.value), step.gap, np.inf)
        least = objective.least_gap(q, expansion)
        return cls(q, step.target, value, gap, least, np.ones(len(q), dtype=int))

    def __getitem__(self, replicates: Array) -> "Iterates":
        return Iterates(*(part[replicates] for part in vars(self).values()))

    def converged(self, tolerance: float) -> Array:
        return np.isfinite(self.gap) & (self.gap <= tolerance + self.least_gap)

    def ahead(self, tolerance: float) -> Gaussians:
        """One step further wherever the gap is so small that the step needs no check."""
        unsure = np.flatnonzero(~self.converged(tolerance))
        return self.target.replaced(unsure, self.q[unsure])

    def adopt(self, replicates: Array, other: "Iterates", better: Array) -> None:
        """Count the work behind `other`, and move to it where `better` says so."""
        self.evaluations[replicates] += other.evaluations
        chosen = replicates[better]
        other = other if better.all() else other[better]
        self.q, self.target = (
            self.q.replaced(chosen, other.q),
            self.target.replaced(chosen, other.target),
        )
        self.value[chosen], self.gap[chosen] = other.value, other.gap
        self.least_gap[chosen] = other.least_gap


def descend(objective: Objective, start: Gaussians, *, tolerance: float, steps: int) -> Iterates:
    """Step until each gap is within `tolerance`. A replicate that is done costs nothing more."""
    state = Iterates.at(objective, start)
    damping = np.ones(len(start))
    for _ in range(steps):
        active = np.flatnonzero(~state.converged(tolerance) & np.isfinite(state.value))
        if not len(active):
            break
        everyone = len(active) == len(start)
        part, here = (objective, state) if everyone else (objective[active], state[active])
        trial = Iterates.at(part, _between(here.q, here.target, damping[active]))
        value, gap = here.value, here.gap
        decreased = trial.value <= value - _SUFFICIENT_DECREASE * damping[active] * gap
        # Once values differ only by their errors, the gap, made of derivatives, still can judge.
        closer, rise = trial.gap < gap * (1 - damping[active] / 2), trial.value - value
        better = decreased | (closer & (rise <= part.error(value)))
        if len(unsure := np.flatnonzero(closer & ~better & (rise > 0))):
            rows = part.risk[unsure]
            better[unsure] = rise[unsure] <= np.vecdot(rows.jitter(here.q[unsure]), rows.weights)
        state.adopt(active, trial, better)
        # An exponential loss can need a first step of 10⁻¹², and soon afterwards whole ones.
        longer = np.maximum(1.6 * damping[active], np.sqrt(damping[active]) / 4)
        shorter = damping[active] * np.where(np.isfinite(trial.value), 0.4, 0.05)
        damping[active] = np.where(better, np.minimum(longer, 1), shorter)
    return state


def _between(here: Gaussians, there: Gaussians, share: Array) -> Gaussians:
    """A point on the segment from here to there, which lies in Q because Q is convex."""
    mean = here.mean + share[:, None] * (there.mean - here.mean)
    if here.are_points:
        return Gaussians(mean, here.variances, here.axes)
    short = np.flatnonzero(share < 1)
    if not len(short):
        return there
    here, end = here[short], there[short]
    covariance = here.covariance + share[short, None, None] * (end.covariance - here.covariance)
    variances, axes = np.linalg.eigh(covariance)
    # Rounding must not carry an eigenvalue out of the ends' range.
    ends = np.concatenate([here.variances, end.variances], axis=1)
    variances = np.clip(variances, ends.min(axis=1)[:, None], ends.max(axis=1)[:, None])
    return there.replaced(short, Gaussians(mean[short], variances, axes))
