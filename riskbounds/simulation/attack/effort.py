"""What an attack may spend. Work is counted and never timed, so that a seed fixes the result."""

from dataclasses import dataclass
from typing import Self

from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.theory.problem import Problem

TOTAL, SEARCH, JUDGING = 45_000, 28_000, 4_000
"""At `effort` 1, the work for one n, the most of it for the search, and that for the typical case.

A unit is about a millisecond of one core.
"""


@dataclass(frozen=True)
class Cost:
    """The work of a batch of candidates, of each one in it, and of each rough fit.

    `judged_fit` is that of a fit which is solved in full, and measured.
    """

    batch: float
    candidate: float
    rough_fit: float
    judged_fit: float

    @classmethod
    def of(
        cls,
        problem: Problem,
        algorithm: Algorithm,
        rows: Risk,
        n: int,
        points: int,
        well_specified: bool = False,
    ) -> Self:
        """For a risk like that of `rows`, on so many points."""
        dim, easy = rows.dim, problem.is_convex or well_specified
        # One Newton step: an eigendecomposition, and a pass over the rows.
        step = 1.2e-4 * dim**2 * (1 + dim / 200) + 2e-5 * points * (dim + 20) * (1 + dim / 400)
        extra = algorithm.extra_work(n * dim)
        # L-BFGS under 2D, and a search for kinks, make a fit dearer.
        dearer = 4 if problem.criterion.pools_weights or rows.has_kinks else 1
        batch, candidate, fit = (6, 0.25 + 10 * step, 3) if easy else (20, 0.8 + 80 * step, 6)
        if not isinstance(rows, ScoreRisk):
            # Such rows are evaluated one population at a time.
            candidate += 2 if easy else 6
        judged = (8 if problem.is_convex else 200) * step * (4 if rows.is_sampled else 1)
        rough = dearer * fit * step
        if algorithm.for_search():
            candidate, rough = candidate + 3 * batch, extra
        return cls(dearer * batch, candidate, rough, 0.04 + dearer * judged + extra)

    def __call__(self, candidates: int, replicates: int) -> float:
        return self.batch + candidates * (self.candidate + replicates * self.rough_fit)
