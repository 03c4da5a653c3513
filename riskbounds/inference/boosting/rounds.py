"""The Frank–Wolfe loop: ask the oracle, measure the gap, and add an atom."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.inference.boosting import objectives, oracle
from riskbounds.inference.boosting.ascent import AtomOptimiser
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.weights import PLAIN_VARIANTS, FiniteProblem

VARIANTS = ("refined", *PLAIN_VARIANTS)
_LEAST_GAIN = 1e-5
_LEAST_WEIGHT = 1e-6


def decaying_entropy_weight(iteration: int) -> float:
    """λ = 1/√(t + 1), as in Locatello et al.'s code."""
    return 1 / math.sqrt(iteration + 1)


@dataclass(frozen=True)
class Round:
    """A mixture, and the atoms that the oracle proposes for it once they are asked for."""

    optimiser: AtomOptimiser
    mixture: Atoms
    entropy_weight: float
    refined: bool

    @cached_property
    def proposals(self) -> Atoms:
        return oracle.propose(
            self.optimiser, self.mixture, self.entropy_weight, polish=self.refined
        )


def rounds(
    optimiser: AtomOptimiser,
    mixture: Atoms,
    *,
    components: int,
    variant: str = "refined",
    entropy_weight: Callable[[int], float] = decaying_entropy_weight,
) -> Iterator[Round]:
    """The rounds from one atom on, until there are `components` or new atoms stop helping."""
    failures, refined = 0, variant == "refined"
    # Refinement can drop atoms, so the count alone might never end the loop.
    for iteration in itertools.islice(itertools.count(1), components * optimiser.effort.patience):
        yield (current := Round(optimiser, mixture, entropy_weight(iteration), refined))
        if len(mixture) >= components:
            return
        if not refined:
            mixture = _plain_step(optimiser, mixture, current.proposals[:1], variant)
            continue
        grown = _refined_step(optimiser, mixture, current.proposals)
        gain = elbo_gain(optimiser, grown, over=mixture)
        if gain.value > _LEAST_GAIN + 2 * gain.stderr:
            mixture, failures = grown, 0
            if len(mixture) == components:
                # No later round will finish what this one's refinement began.
                joint = objectives.residual(optimiser.target)
                mixture = optimiser.converge(mixture, joint, optimiser.effort.final_refits).atoms
        elif (failures := failures + 1) == optimiser.effort.patience:
            return


def elbo_gain(optimiser: AtomOptimiser, mixture: Atoms, *, over: Atoms) -> Estimate:
    """The difference of two mixtures' ELBOs, paired on fresh draws."""
    joint = objectives.residual(optimiser.target)
    new, old = optimiser.measure((mixture, joint), (over, joint))
    return Estimate.of_mean(new @ mixture.weights - old @ over.weights)


def elbo_and_gap(current: Round) -> tuple[Estimate, Estimate]:
    """The ELBO, and ⟨q − s, log(q/p)⟩ at the best known atom s, which is chosen beforehand."""
    optimiser, mixture = current.optimiser, current.mixture
    unexplained = objectives.residual(optimiser.target, mixture)
    candidates = mixture.joined(current.proposals)
    steepest = candidates[[optimiser.best(candidates, unexplained)]]
    own, towards = optimiser.measure((mixture, unexplained), (steepest, unexplained))
    elbos = own @ mixture.weights
    return Estimate.of_mean(elbos), Estimate.of_mean(towards[:, 0] - elbos)


def _plain_step(optimiser: AtomOptimiser, mixture: Atoms, atom: Atoms, variant: str) -> Atoms:
    atoms, count = mixture.joined(atom), len(mixture)
    noise = atoms.noise(4 * optimiser.effort.replicate_pairs, optimiser.rng)
    problem = FiniteProblem.sampled(optimiser.target, atoms, noise)
    return atoms.weighted(problem.step(variant, np.append(mixture.weights, 0), count, count))


def _refined_step(optimiser: AtomOptimiser, mixture: Atoms, proposals: Atoms) -> Atoms:
    """Add the proposal whose line search gains most, then move all atoms and weights together."""
    atoms, count = mixture.joined(proposals), len(mixture)
    noise = atoms.noise(optimiser.effort.replicate_pairs, optimiser.rng)
    problem = FiniteProblem.sampled(optimiser.target, atoms, noise)
    before = np.append(mixture.weights, np.zeros(len(proposals)))
    options = [problem.line_search(before, atom) for atom in range(count, len(atoms))]
    chosen = int(np.argmin([problem.divergence(weights) for weights in options]))
    # An atom with next to no weight would take long to matter, and the others to make room.
    share = np.clip(options[chosen][count + chosen], 0.1 / (count + 1), 0.9)
    grown = mixture.joined(proposals[[chosen]])
    grown = grown.weighted(np.append((1 - share) * mixture.weights, share))
    joint = objectives.residual(optimiser.target)
    grown = optimiser.ascend(grown, joint, optimiser.effort.refine_steps, update_weights=True)
    kept = grown[grown.weights > _LEAST_WEIGHT]
    return kept.weighted(kept.weights)
