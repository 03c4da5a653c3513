"""What an attack may spend. Work is counted and never timed, so that a seed fixes the result."""

from dataclasses import dataclass
from typing import Self

from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.theory.problem import Problem

TOTAL, SEARCH, JUDGING = 62_000, 40_000, 4_000
"""At `effort` 1, the work for one n, the most of it for the search, and that for the typical case.

A unit is a little under a millisecond of one core.
"""


@dataclass(frozen=True)
class Cost:
    """The work of a batch of candidates, of each one in it, and of each rough fit.

    `judged_fit` is that of a fit which is solved in full, and measured, and `proof` that of
    showing it to be the global optimum.
    """

    batch: float
    candidate: float
    rough_fit: float
    judged_fit: float
    proof: float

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
        step = 4e-4 * dim + 6e-5 * dim**2 * (1 + dim / 400)
        step += 1.6e-5 * points * (dim * (1 + dim / 400) + 20 * _integrand(rows))
        batch, candidate, steps = (6, 0.3 + 10 * step, 4) if easy else (22, 0.8 + 90 * step, 7)
        # Other risks are evaluated one population at a time, and a kernel's features are dear.
        has_kernel = isinstance(rows, ScoreRisk) and rows.latent_variance is not None
        candidate += (2 if easy else 6) * (not isinstance(rows, ScoreRisk)) + 0.7 * has_kernel
        # Each step must find every kink, at a cost that hardly depends on the batch's size.
        batch += 400 * rows.has_kinks
        # Under 2D, L-BFGS takes many more steps.
        slower, extra = 4 if problem.criterion.pools_weights else 1, algorithm.extra_work(n * dim)
        rough = slower * steps * step
        # A fit that judges has every Sobol point, and if it is not convex many restarts.
        judged = slower * step * ((120 if rows.is_sampled else 10) if problem.is_convex else 450)
        if algorithm.for_search():
            candidate, rough = candidate + 3 * batch, extra
        proof = 0 if problem.is_convex else max(2, 0.2 * points * _integrand(rows) ** 0.5)
        return cls(slower * batch, candidate, rough, 0.04 + judged + extra, proof)

    def __call__(self, candidates: int, replicates: int) -> float:
        return self.batch + candidates * (self.candidate + replicates * self.rough_fit)


def _integrand(rows: Risk) -> int:
    """How much dearer a row's average is than one of a smooth loss in closed form."""
    if not isinstance(rows, ScoreRisk):
        return 6
    nested = rows.latent_variance is not None and rows.likelihood.binary
    return 20 if nested or rows.has_kinks else 1
