"""The algorithms that bounds speak of, each fitting a batch of samples with mixtures from Q."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimiser import GAP_TOLERANCE, minimise, restart_where_beaten
from riskbounds.inference.surrogate import minimise_surrogate
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk, SurrogateRisk
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family


@dataclass(frozen=True, eq=False)
class Posterior:
    """One replicate's fit. `gain` is how far its objective lies below the best Gaussian's."""

    atoms: Gaussians
    weights: Array
    kl: float
    converged: bool
    gain: float = 0.0

    def risks(self, test: Risk) -> tuple[float, float]:
        """The Gibbs risk and the Bayes risk."""
        gibbs = self.weights @ test.value(self.atoms)
        bayes = (
            test.mixed(test.under(Criterion.DIRECT).row_losses(self.atoms), self.weights)
            @ test.weights[0]
        )
        return float(gibbs), float(bayes)


def gaussian_fits(
    objective: Objective, best: Array, epsilon: float | None, looser: Iterates | None
) -> Iterates:
    """VI over this Q. Fits over a `looser` one are kept wherever the higher floor is not active."""
    count = len(objective.risk)
    rival = Gaussians.isotropic(np.tile(best, (count, 1)), epsilon) if epsilon else None
    if looser is None:
        return _fitted(objective, rival)
    stale = looser.q.variances.min(axis=1) < objective.family.min_variance
    if rival is not None:
        stale |= looser.value > objective.value(rival) + GAP_TOLERANCE
    again = np.flatnonzero(stale)
    fits = Iterates(
        looser.q, looser.target, looser.value.copy(), looser.gap.copy(), looser.evaluations.copy()
    )
    if len(again):
        refitted = _fitted(objective[again], None if rival is None else rival[again])
        fits.adopt(again, refitted, np.ones(len(again), dtype=bool))
    return fits


def _fitted(objective: Objective, comparator: Gaussians | None) -> Iterates:
    state = minimise(objective)
    if comparator is not None:
        restart_where_beaten(objective, state, comparator)
    return state


def singles(fits: Iterates, kl: Array) -> list[Posterior]:
    converged = fits.converged(GAP_TOLERANCE)
    return [
        Posterior(fits.q[index : index + 1], np.ones(1), float(kl[index]), bool(converged[index]))
        for index in range(len(kl))
    ]


def boosted(
    objective: Objective,
    starts: Sequence[Posterior],
    components: int,
    generators: Sequence[np.random.Generator],
) -> list[Posterior]:
    """Each Gaussian fit, grown into a mixture of Q's members on the same objective."""
    return [
        _boosted(objective[np.array([index])], start, components, rng)
        for index, (start, rng) in enumerate(zip(starts, generators, strict=True))
    ]


def surrogate_fits(samples: Risk, family: Family, n: int) -> list[Posterior]:
    """Theorem 14's algorithm, whose regulariser is not the KL."""
    fits = minimise_surrogate(as_surrogate(samples), family, math.sqrt(n))
    return singles(fits, np.full(len(samples), math.nan))


def unsmoothed(risk: Risk) -> ScoreRisk:
    """Sparse GP regression under the plain collapsed loss, which is what Theorem 14 is about."""
    assert isinstance(risk, ScoreRisk)
    return replace(risk, likelihood=risk.likelihood.pilot(), criterion=Criterion.COLLAPSED)


def as_surrogate(risk: Risk) -> SurrogateRisk:
    plain = unsmoothed(risk)
    assert isinstance(plain.likelihood, Gaussian)
    return SurrogateRisk.of(plain, plain.likelihood.noise)


def _boosted(
    objective: Objective, start: Posterior, components: int, rng: np.random.Generator
) -> Posterior:
    from riskbounds.inference.boosting.constrained import boost_within

    # η times the objective is the KL to the density that is proportional to prior·exp(−ηΣℓ).
    mixture = boost_within(
        lambda points: -objective.eta * objective.value(Gaussians.points(points)),
        lambda points: -objective.eta * objective.expand(Gaussians.points(points)).mean_gradient,
        mean=start.atoms.mean[0],
        covariance=start.atoms.covariance[0],
        family=objective.family,
        components=components,
        rng=rng,
    )
    atoms = Gaussians.of(mixture.means, mixture.covariances)
    entropies = np.log(2 * math.pi * math.e * atoms.variances).sum(axis=1) / 2
    kl = mixture.weights @ (atoms.kl(objective.prior) + entropies) - mixture.entropy.value
    gain = mixture.gain.value / objective.eta
    return Posterior(atoms, mixture.weights, float(kl), start.converged, gain)
