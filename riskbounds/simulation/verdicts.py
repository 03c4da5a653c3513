"""What the fits measured, and whether each bound stands beside it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Estimate, Record
from riskbounds.core.validation import Array
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.simulation.ingredients import PsiEstimate
from riskbounds.theory.evaluation import BoundValue

LEVEL = 0.999


@dataclass(frozen=True, kw_only=True)
class Measured(Record):
    """One algorithm's excess risks at one n, averaged over all its fits, converged or not.

    `posterior` is gaussian, boosted or surrogate. `min_variance` is the highest floor b_V that
    these fits serve. `gain` is how far boosting lowered the objective, in nats.
    """

    id: str
    n: int
    posterior: str
    min_variance: float
    gibbs: Estimate
    bayes: Estimate
    kl: Estimate | None
    largest_kl: float | None
    atoms: float
    gain: float
    replicates: int
    converged: int

    @classmethod
    def of(cls, outcomes: Array, *, id: str, n: int, posterior: str, min_variance: float) -> Self:
        has_kl = posterior != "surrogate"
        return cls(
            id=id,
            n=n,
            posterior=posterior,
            min_variance=min_variance,
            gibbs=Estimate.of_mean(outcomes["gibbs"]),
            bayes=Estimate.of_mean(outcomes["bayes"]),
            kl=Estimate.of_mean(outcomes["kl"]) if has_kl else None,
            largest_kl=float(outcomes["kl"].max()) if has_kl else None,
            atoms=float(outcomes["atoms"].mean()),
            gain=float(outcomes["gain"].mean()),
            replicates=len(outcomes),
            converged=int(outcomes["converged"].sum()),
        )


@dataclass(frozen=True, kw_only=True)
class CheckedBound(BoundValue):
    """A bound beside the fits of its own algorithm, which `measured_id` names.

    `holds` is False only if the measurements exceed the bound at the 99.9% level. It is None if
    the bound doesn't apply, or if fits that failed may be to blame. `violations` counts the fits
    above a high-probability bound.
    """

    holds: bool | None = None
    measured_id: str | None = None
    violations: int | None = None
    measured_psi: PsiEstimate | None = None


def judged(
    bound: BoundValue, outcomes: Array, measured_id: str, psi: PsiEstimate | None
) -> CheckedBound:
    """Test a bound in expectation by Student's t, and another by its count of violations."""
    from scipy import special

    assert bound.value is not None
    # Quadrature's error is no sampling noise, and must not refute a bound that is nearly zero.
    excess, violations = outcomes[bound.risk] - 10 * TOLERANCE, None
    if bound.confidence is None:
        mean = Estimate.of_mean(excess)
        refuted = mean.value - special.stdtrit(len(excess) - 1, LEVEL) * mean.stderr > bound.value
    else:
        violations = int(np.sum(excess > bound.value))
        refuted = special.bdtrc(violations - 1, len(excess), 1 - bound.confidence) < 1 - LEVEL
    doubtful = not math.isfinite(excess.sum()) or (refuted and not outcomes["converged"].all())
    return CheckedBound(
        **vars(bound),
        holds=None if doubtful else not refuted,
        measured_id=measured_id,
        violations=violations,
        measured_psi=psi,
    )
