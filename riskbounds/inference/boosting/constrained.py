"""Boost with every atom in the family Q, so that the mixture inherits the excess-risk bounds.

KL is convex, so its bound over Q holds for mixtures of Q's members. The bounds ask one thing more:
an objective no worse than that of the best single member.
"""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.core import validation
from riskbounds.core.records import Estimate, Record
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.boosting.ascent import AtomOptimiser, Effort
from riskbounds.inference.boosting.atoms import Atoms, Evaluation
from riskbounds.inference.boosting.kinds import FULL
from riskbounds.inference.boosting.limits import AtomLimits
from riskbounds.inference.boosting.objectives import alone
from riskbounds.inference.boosting.rounds import elbo_gain, rounds
from riskbounds.inference.boosting.target import PointFunction, Target
from riskbounds.theory.families import Family

# Student's t on the gain's 16 replicates passes this with probability under 0.1%.
_CRITICAL_T = 4.0
# Keeps rounding from carrying an atom out of Q.
_MARGIN = 1e-9
_REACH = 20.0
# A gain of fewer nats than this would be lost in its own standard error.
_LEAST_KL = 0.003


@dataclass(frozen=True, eq=False)
class MixtureWithin(Record):
    """Gaussians in Q. `gain` is how far, in nats, their objective is below the single one's."""

    weights: Array
    means: Array
    covariances: Array
    entropy: Estimate
    gain: Estimate


def boost_within(
    log_density: PointFunction,
    gradient: PointFunction,
    *,
    mean: Array,
    covariance: Array,
    family: Family,
    components: int,
    rng: Seed,
) -> MixtureWithin:
    """Grow the best Gaussian in Q into a mixture, or return it if there is no clear gain."""
    single = Atoms(FULL, mean[None], np.linalg.cholesky(covariance)[None], np.ones(1))
    effort = Effort(
        restarts=2,
        step_pairs=max(16, 2 * single.dim),
        replicate_pairs=32,
        search_steps=8,
        refine_steps=36,
        final_refits=0,
        patience=1,
    )
    target, limits = Target(log_density, gradient), _limits(family, single)
    optimiser = AtomOptimiser(target, limits, effort, validation.generator(rng))
    components = validation.integer("components", components)
    *_, last = rounds(
        optimiser, single, components=components if _can_improve(optimiser, single) else 1
    )
    mixture = last.mixture
    if mixture is not single:
        # The draws that let each atom in cannot also vouch for the result.
        gain = elbo_gain(optimiser, mixture, over=single)
        if gain.value > _CRITICAL_T * gain.stderr:
            covariances, entropy = mixture.scales @ mixture.scales.mT, _entropy(optimiser, mixture)
            return MixtureWithin(mixture.weights, mixture.means, covariances, entropy, gain)
    entropy = Estimate(float(np.linalg.slogdet(2 * math.pi * math.e * covariance)[1] / 2), 0.0)
    return MixtureWithin(np.ones(1), mean[None], covariance[None], entropy, Estimate(0.0, 0.0))


def _can_improve(optimiser: AtomOptimiser, single: Atoms) -> bool:
    """Whether the Gaussian is visibly off. Near the target, KL is half the variance of log(p/q)."""
    noise = single.noise(4 * optimiser.effort.replicate_pairs, optimiser.rng)
    return bool(alone(optimiser.target)(single, noise, False).values.var() / 2 > _LEAST_KL)


def _limits(family: Family, single: Atoms) -> AtomLimits:
    """Q, cut down to the single Gaussian's neighbourhood where Q itself sets no bound."""
    sizes = np.linalg.svd(single.scales[0], compute_uv=False)
    largest = min(math.sqrt(family.max_variance) * (1 - _MARGIN), _REACH * sizes.max())
    least = max(math.sqrt(family.min_variance) * (1 + _MARGIN), sizes.min() / _REACH)
    if least > largest:
        least = largest = math.sqrt(family.min_variance)
    reach = _REACH * single.deviations[0]
    return AtomLimits(
        low=single.means[0] - reach,
        high=single.means[0] + reach,
        min_scale=least,
        max_scale=largest,
        radius=family.mean_norm * (1 - _MARGIN),
        restrict=None if family.is_full else family.restrict,
    )


def _entropy(optimiser: AtomOptimiser, mixture: Atoms) -> Estimate:
    def overlap(atoms: Atoms, noise: Array, gradients: bool) -> Evaluation:
        return atoms.each(noise) - atoms.mixed(atoms.place(noise))

    # Each atom's own entropy is known, so only their overlap is left to chance.
    own = np.linalg.slogdet(mixture.scales)[1] + mixture.dim * math.log(2 * math.pi * math.e) / 2
    (overlaps,) = optimiser.measure((mixture, overlap))
    return Estimate.of_mean((own + overlaps) @ mixture.weights)
