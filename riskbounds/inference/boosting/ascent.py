"""Stochastic natural-gradient ascent on a batch of atoms.

Every step is measured in the atom's own units, so no learning rate depends on the target's
location, scales or normalising constant.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array
from riskbounds.inference.boosting import derivatives
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.derivatives import ExpectedDerivatives
from riskbounds.inference.boosting.limits import AtomLimits
from riskbounds.inference.boosting.objectives import AtomObjective
from riskbounds.inference.boosting.target import Target

_MOMENTUM = 0.9
_PRECISION_CHANGE = (0.4, 100.0)
_LOG_WEIGHT_CHANGE = 1.0
_REPLICATES = 16
# A refit that gains fewer nats than this, in all or for each dimension, is the last.
_TOLERANCE = 1e-3
_TOLERANCE_PER_DIM = 1e-4


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How hard to work. Draws come in antithetic pairs, and are counted for each atom."""

    restarts: int
    step_pairs: int
    replicate_pairs: int
    search_steps: int
    refine_steps: int
    final_refits: int
    patience: int


@dataclass(frozen=True)
class Ascent:
    atoms: Atoms
    converged: bool


@dataclass(frozen=True)
class AtomOptimiser:
    """A target, the atoms allowed for it, and the means to move them."""

    target: Target
    limits: AtomLimits
    effort: Effort
    rng: np.random.Generator

    def ascend(
        self, atoms: Atoms, objective: AtomObjective, steps: int, *, update_weights: bool = False
    ) -> Atoms:
        """Move the atoms, and their weights if `update_weights`, up the objective."""
        region = _TrustRegion(atoms)
        for step in range(steps):
            # Steps of 1/t over the last third average the noise away.
            size = 1 / (2 + max(0, step - 2 * steps // 3))
            noise = atoms.noise(self.effort.step_pairs, self.rng)
            evaluation = objective(atoms, noise, self.target.gradient is not None)
            found = derivatives.estimate(atoms, noise, evaluation)
            if self.limits.restrict is not None:
                found = replace(found, hessian=self.limits.restrict(found.hessian))
            newton, scales = _natural_step(atoms, found, size)
            means = atoms.means + region.towards(atoms, found.gradient, newton)
            atoms = self.limits.project(replace(atoms, means=means, scales=scales))
            if update_weights:
                atoms = _updated_weights(atoms, evaluation.values.mean(axis=1), size)
        return atoms

    def converge(self, atoms: Atoms, elbo: AtomObjective, refits: int) -> Ascent:
        """Ascend again and again, until the ELBO stops rising."""
        steps = self.effort.refine_steps
        for _ in range(refits):
            refitted = self.ascend(atoms, elbo, steps, update_weights=True)
            before, after = self.measure((atoms, elbo), (refitted, elbo))
            gain = Estimate.of_mean(after @ refitted.weights - before @ atoms.weights)
            atoms = refitted if gain.value > -2 * gain.stderr else atoms
            if gain.value < max(_TOLERANCE, _TOLERANCE_PER_DIM * atoms.dim) + gain.stderr:
                return Ascent(atoms, converged=True)
            steps = min(2 * steps, 4 * self.effort.refine_steps)
        return Ascent(atoms, converged=False)

    def measure(self, *pairs: tuple[Atoms, AtomObjective]) -> list[Array]:
        """Independent estimates of each atom's E_s f, as (replicates, k), on shared fresh noise."""
        rows = []
        for _ in range(_REPLICATES):
            noise = pairs[0][0].noise(self.effort.replicate_pairs, self.rng)
            rows.append([f(atoms, noise, False).values.mean(axis=1) for atoms, f in pairs])
        return [np.array(column) for column in zip(*rows, strict=True)]

    def best(self, atoms: Atoms, objective: AtomObjective) -> int:
        """Which atom is highest on the objective, by one estimate."""
        noise = atoms.noise(2 * self.effort.replicate_pairs, self.rng)
        return int(objective(atoms, noise, False).values.mean(axis=1).argmax())


class _TrustRegion:
    """Momentum within a trust region, both cut back whenever a mean overshoots.

    Newton's step alone diverges or crawls where an atom cannot follow the target's correlations.
    """

    def __init__(self, atoms: Atoms) -> None:
        self.velocity = np.zeros_like(atoms.means[:, None])
        self.rate = np.ones((len(atoms), 1, 1))
        self.radius = np.ones((len(atoms), 1, 1))

    def towards(self, atoms: Atoms, slope: Array, newton: Array) -> Array:
        previous = atoms.shrink(self.velocity)
        overshot = previous @ slope[..., None] < 0
        self.rate = np.clip(self.rate * np.where(overshot, 0.6, 1.2), 1e-4, 1)
        move = np.where(overshot, 0, _MOMENTUM * previous) + self.rate * newton[:, None]
        length = np.linalg.norm(move, axis=2, keepdims=True)
        self.radius = np.maximum(1, self.radius * np.where(overshot, 0.25, 1))
        self.velocity = atoms.stretch(move * (self.radius / np.maximum(length, self.radius)))
        self.radius = np.clip(2 * length, 1, 2 * self.radius)
        return np.asarray(self.velocity[:, 0])


def _natural_step(atoms: Atoms, found: ExpectedDerivatives, size: float) -> tuple[Array, Array]:
    """The mean's step, in units of the noise, and the new scales."""
    curvatures, axes = np.linalg.eigh(found.hessian) if atoms.correlated else (found.hessian, None)
    precisions = np.maximum(1 - size * curvatures, _PRECISION_CHANGE[0])
    widening = np.minimum(precisions, _PRECISION_CHANGE[1]) ** -0.5
    if axes is None:
        return size * found.gradient / precisions, atoms.scales * widening
    newton = (found.gradient[:, None] @ axes / precisions[:, None]) @ axes.mT
    return size * newton[:, 0], atoms.scales @ (axes * widening[:, None]) @ axes.mT


def _updated_weights(atoms: Atoms, rewards: Array, size: float) -> Atoms:
    change = size * (rewards - atoms.weights @ rewards)
    change = np.clip(change, -_LOG_WEIGHT_CHANGE, _LOG_WEIGHT_CHANGE)
    return atoms.weighted(np.maximum(atoms.weights * np.exp(change), 1e-12))
