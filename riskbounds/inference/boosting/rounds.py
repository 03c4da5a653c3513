"""The Frank–Wolfe loop: ask the oracle, measure the gap, and add an atom."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.inference.boosting import objectives, oracle
from riskbounds.inference.boosting.ascent import Search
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

    search: Search
    mixture: Atoms
    entropy_weight: float
    refined: bool

    @cached_property
    def proposals(self) -> Atoms:
        return oracle.propose(self.search, self.mixture, self.entropy_weight, polish=self.refined)


def rounds(
    search: Search,
    mixture: Atoms,
    *,
    components: int,
    variant: str = "refined",
    entropy_weight: Callable[[int], float] = decaying_entropy_weight,
) -> Iterator[Round]:
    """The rounds from one atom on, until there are `components` or new atoms stop helping."""
    failures, refined = 0, variant == "refined"
    # Refinement can drop atoms, so the count alone might never end the loop.
    for iteration in itertools.islice(itertools.count(1), components * search.effort.patience):
        yield (current := Round(search, mixture, entropy_weight(iteration), refined))
        if len(mixture) >= components:
            return
        if not refined:
            mixture = _plain_step(search, mixture, current.proposals[:1], variant)
            continue
        grown = _refined_step(search, mixture, current.proposals)
        gain = elbo_gain(search, grown, over=mixture)
        if gain.value > _LEAST_GAIN + 2 * gain.stderr:
            mixture, failures = grown, 0
            if len(mixture) == components:
                # No later round will finish what this one's refinement began.
                joint = objectives.residual(search.target)
                mixture = search.converge(mixture, joint, search.effort.final_refits).atoms
        elif (failures := failures + 1) == search.effort.patience:
            return


def elbo_gain(search: Search, mixture: Atoms, *, over: Atoms) -> Estimate:
    """The difference of two mixtures' ELBOs, paired on fresh draws."""
    joint = objectives.residual(search.target)
    new, old = search.measure((mixture, joint), (over, joint))
    return Estimate.of_mean(new @ mixture.weights - old @ over.weights)


def elbo_and_gap(current: Round) -> tuple[Estimate, Estimate]:
    """The ELBO, and ⟨q − s, log(q/p)⟩ at the best known atom s, which is chosen beforehand."""
    search, mixture = current.search, current.mixture
    unexplained = objectives.residual(search.target, mixture)
    candidates = mixture.joined(current.proposals)
    steepest = candidates[[search.best(candidates, unexplained)]]
    own, towards = search.measure((mixture, unexplained), (steepest, unexplained))
    elbos = own @ mixture.weights
    return Estimate.of_mean(elbos), Estimate.of_mean(towards[:, 0] - elbos)


def _plain_step(search: Search, mixture: Atoms, atom: Atoms, variant: str) -> Atoms:
    atoms, count = mixture.joined(atom), len(mixture)
    noise = atoms.noise(4 * search.effort.replicate_pairs, search.rng)
    problem = FiniteProblem.sampled(search.target, atoms, noise)
    return atoms.weighted(problem.step(variant, np.append(mixture.weights, 0), count, count))


def _refined_step(search: Search, mixture: Atoms, proposals: Atoms) -> Atoms:
    """Add the proposal whose line search gains most, then move all atoms and weights together."""
    atoms, count = mixture.joined(proposals), len(mixture)
    noise = atoms.noise(search.effort.replicate_pairs, search.rng)
    problem = FiniteProblem.sampled(search.target, atoms, noise)
    before = np.append(mixture.weights, np.zeros(len(proposals)))
    options = [problem.line_search(before, atom) for atom in range(count, len(atoms))]
    chosen = int(np.argmin([problem.divergence(weights) for weights in options]))
    # An atom with next to no weight would take long to matter, and the others to make room.
    share = np.clip(options[chosen][count + chosen], 0.1 / (count + 1), 0.9)
    grown = mixture.joined(proposals[[chosen]])
    grown = grown.weighted(np.append((1 - share) * mixture.weights, share))
    joint = objectives.residual(search.target)
    grown = search.ascend(grown, joint, search.effort.refine_steps, update_weights=True)
    kept = grown[grown.weights > _LEAST_WEIGHT]
    return kept.weighted(kept.weights)
