"""Propose atoms: the first by plain VI, and each later one from the RELBO, with restarts."""

from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting import objectives
from riskbounds.inference.boosting.ascent import Ascent, AtomOptimiser
from riskbounds.inference.boosting.atoms import Atoms

_REFITS = 20


def first_atom(optimiser: AtomOptimiser, starts: Atoms) -> Ascent:
    """The best single atom from these starts, refitted until its ELBO stops rising."""
    elbo = objectives.alone(optimiser.target)
    found = optimiser.ascend(
        optimiser.limits.project(starts), elbo, 2 * optimiser.effort.search_steps
    )
    return optimiser.converge(
        found[[optimiser.best(found, elbo)]].weighted(np.ones(1)), elbo, _REFITS
    )


def propose(
    optimiser: AtomOptimiser, mixture: Atoms, entropy_weight: float, *, polish: bool
) -> Atoms:
    """The RELBO's best maximiser, then its starts. `polish` tunes them all to the ELBO itself."""
    starts, steps = _starts(optimiser, mixture), optimiser.effort.search_steps
    relbo = objectives.relbo(optimiser.target, mixture, entropy_weight)
    climbed = optimiser.ascend(starts, relbo, steps // 2 if polish else 2 * steps)
    # The RELBO can drag a start past the mode that it lay beside, or back to the mixture itself,
    # which would show no gap however poor the fit.
    candidates = climbed[[optimiser.best(climbed, relbo)]].joined(starts)
    if not polish:
        return candidates
    shares = 30.0 ** -optimiser.rng.random(len(candidates)) / (len(mixture) + 1)
    return optimiser.ascend(candidates, objectives.added(optimiser.target, mixture, shares), steps)


def _starts(optimiser: AtomOptimiser, mixture: Atoms) -> Atoms:
    """Atoms at points that the mixture underrates: half near it, and half from all over the box."""
    count, limits, rng = optimiser.effort.restarts, optimiser.limits, optimiser.rng
    parents = mixture[rng.choice(len(mixture), count, p=mixture.weights)]
    noise = mixture.noise(optimiser.effort.step_pairs, rng)
    pools = parents.place(noise * rng.uniform(1, 2, (count, 1, 1)))
    pools[1::2] = rng.uniform(limits.low, limits.high, pools[1::2].shape)
    heights = optimiser.target.at(pools).values
    log_ratios = heights - mixture.mixed(pools).values
    level = mixture.weights @ objectives.residual(optimiser.target)(mixture, noise, False).values
    scores = _start_scores(heights, log_ratios - level.mean())
    means = pools[np.arange(count), scores.argmax(axis=1)]
    return limits.project(replace(parents, means=means, scales=parents.scales / 2))


def _start_scores(heights: Array, log_ratios: Array) -> Array:
    """The log of p − q where p is well above q; in a pool with no such point, of p/q."""
    missed = log_ratios > 1
    return np.where(
        missed.any(axis=1, keepdims=True), np.where(missed, heights, -np.inf), log_ratios
    )
