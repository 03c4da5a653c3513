"""What a search may spend. Work is counted and never timed, so that a seed fixes the result."""

from dataclasses import dataclass
from typing import Self

from riskbounds.simulation.algorithms import Algorithm
from riskbounds.theory.problem import Problem

SEARCH, JUDGING = 32_000, 4_000
"""The work for one n at `effort` 1. A unit is about a millisecond of one core."""

_LEAST_REPLICATES, _MOST_REPLICATES = 12, 256
_WANTED_EVALUATIONS = 150


@dataclass(frozen=True)
class Cost:
    """The work of evaluating a candidate: so much for the population, and so much for each fit."""

    fixed: float
    per_fit: float

    @classmethod
    def of(cls, problem: Problem, algorithm: Algorithm, n: int, points: int) -> Self:
        dim = problem.prior.dim
        size = max(1, (points + dim) * dim / 70) * max(1, dim / 30)
        # Restarts, and L-BFGS under 2D, make a fit dearer.
        fixed, per_fit = (6, 0.02) if problem.is_convex else (15, 0.25)
        size *= 3 if problem.criterion.pools_weights else 1
        return cls(fixed * size**0.4, per_fit * size + algorithm.extra_work(n * dim))

    def __call__(self, replicates: int) -> float:
        return self.fixed + replicates * self.per_fit

    def split(self, work: float) -> tuple[int, int]:
        """How many candidates this work can evaluate, and on how many samples each."""
        replicates = (work / _WANTED_EVALUATIONS - self.fixed) / self.per_fit
        replicates = max(replicates, self.fixed / self.per_fit / 2, _LEAST_REPLICATES)
        whole = int(min(replicates, _MOST_REPLICATES))
        return max(2, int(work / self(whole))), whole

    def replicates(self, work: float, most: int) -> int:
        return int(min(max(work / self.per_fit, 2 * _LEAST_REPLICATES), most))
