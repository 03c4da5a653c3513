"""What the fits measured, and whether each bound stands beside it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from riskbounds.core.records import Estimate, Record
from riskbounds.simulation.assumptions import PsiEstimate
from riskbounds.simulation.gaps import as_bounded
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.replicates import RISKS
from riskbounds.theory.evaluation import BoundValue

_ROUNDING = 1e-14


@dataclass(frozen=True)
class Risks(Record):
    """An excess of the Gibbs risk, and one of the Bayes risk."""

    gibbs: float
    bayes: float


@dataclass(frozen=True, kw_only=True)
class Measured(Record):
    """One algorithm's excess risks at one n, averaged over all its fits, converged or not.

    `posterior` is gaussian, boosted, surrogate or user. `min_variance` is the highest floor b_V
    that these fits serve. `gain` is how far their objective lies below VI's, in nats.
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
    optimal: int | None = None
    """How many fits are known to be global optima; None if no verdict needed to know."""
    exact: bool = False
    """Whether the means are sums over every possible sample."""
    predicted: Risks | None = None
    """The first-order prediction, which is no bound."""
    rescued: int = 0
    """How many fits were started again from the best point, which only a simulation knows."""
    unaided: Risks | None = None
    """The mean excess without that help, if any fit had it."""
    suboptimality: Estimate | None = None
    """For a user's fit, how far its objective lies above the optimum over Q, in nats."""
    outside_family: int = 0
    excesses: dict[str, tuple[float, ...]] = field(default_factory=dict, repr=False)
    """Each replicate's excess, under gibbs and bayes. If `exact`, also its probability."""

    @property
    def unproved(self) -> int:
        """How many converged fits were put to the proof of optimality, and did not pass."""
        return 0 if self.optimal is None else self.converged - self.optimal

    @classmethod
    def of(
        cls, outcomes: Outcomes, *, id: str, n: int, posterior: str, floor: float, examined: bool
    ) -> Self:
        fits, kl, gain = outcomes.fits, outcomes.mean("kl"), outcomes.mean("gain")
        unaided = Risks(*(outcomes.mean(f"unaided_{risk}").value for risk in RISKS))
        columns = {risk: fits[risk] for risk in RISKS} | {"probability": outcomes.chances}
        return cls(
            id=id,
            n=n,
            posterior=posterior,
            min_variance=floor,
            gibbs=outcomes.excess("gibbs"),
            bayes=outcomes.excess("bayes"),
            kl=None if math.isnan(kl.value) else kl,
            largest_kl=None if math.isnan(kl.value) else float(fits["kl"].max()),
            atoms=float(fits["atoms"].mean()),
            gain=gain.value,
            replicates=len(fits),
            converged=int(fits["converged"].sum()),
            optimal=int(fits["optimal"].sum()) if examined else None,
            exact=outcomes.chances is not None,
            rescued=int(fits["rescued"].sum()),
            unaided=unaided if fits["rescued"].any() else None,
            outside_family=int(fits["outside"].sum()),
            excesses={k: tuple(each.tolist()) for k, each in columns.items() if each is not None},
        )


@dataclass(frozen=True, kw_only=True)
class CheckedBound(BoundValue):
    """A bound beside the fits of its own algorithm, which `measured_id` names.

    `holds` is False if the run refutes the bound, or something that it assumes: `refuted` then
    says what. It is None if the bound doesn't apply, or if the run cannot tell.
    """

    holds: bool | None = None
    measured_id: str | None = None
    violations: int | None = None
    """How many fits lie above a bound in probability."""
    measured_psi: PsiEstimate | None = None
    excess: float | None = None
    """What it bounds, as measured: the mean excess, or its quantile; or a relation's gap."""
    lower_limit: float | None = None
    """A lower bound on that, at the run's level."""
    refuted: str | None = None

    @property
    def verdict(self) -> str:
        words = {True: "holds", False: "VIOLATED", None: "undecided"}
        return "assumption REFUTED" if self.refuted else words[self.holds]


def judged(bound: BoundValue, outcomes: Outcomes, error_rate: float) -> CheckedBound:
    """Violated if the lower limit exceeds the bound.

    A theorem holds unless the estimate is above it. A claim must also clear the estimate's errors.
    """
    assert bound.value is not None
    bounded = as_bounded(bound, outcomes)
    excess = bounded.statistic(bound.risk, bound.confidence)
    limit = bounded.lower_limit(bound.risk, bound.confidence, error_rate)
    if bound.proven:
        top = excess - _ROUNDING
    else:
        # A better point than ours would only raise an excess. A relation's errors include it.
        doubt = 0 if bound.relation else outcomes.doubt
        top = bounded.upper_estimate(bound.risk, bound.confidence) + doubt
    within = top <= bound.value and outcomes.fits["converged"].any()
    above = None
    if bound.confidence and isinstance(bounded, Outcomes):
        above = int((bounded.lowest(bound.risk) > bound.value).sum())
    return CheckedBound(
        **vars(bound),
        holds=False if limit > bound.value else True if within else None,
        violations=above,
        excess=excess if math.isfinite(excess) else None,
        lower_limit=limit if math.isfinite(limit) else None,
    )


def is_close(bound: CheckedBound, outcomes: Outcomes) -> bool:
    """Whether more replicates might well refute the bound, or settle a claim on a quantile."""
    if bound.holds is False or bound.value is None or outcomes.chances is not None:
        return False
    if bound.violations is not None:
        return bound.violations > 0 or not (bound.holds or bound.proven)
    if bound.relation:
        return not bound.holds
    mean, proved = outcomes.mean(bound.risk), Estimate.of_mean(outcomes.lowest(bound.risk))
    if proved.value + 4 * proved.stderr < bound.value < mean.value - 4 * mean.stderr:
        # It is the fits' optimality that is in doubt.
        return False
    return mean.value + 4 * mean.stderr - outcomes.mean(f"error_{bound.risk}").value > bound.value


def verdict_on(bounds: Iterable[CheckedBound], n: int | None) -> str:
    """The worst of their verdicts at this n, or at any."""
    here = [bound for bound in bounds if n in (None, bound.n)]
    judged = [bound for bound in here if bound.applies]
    worst = min(judged, key=lambda bound: {False: 0, None: 1, True: 2}[bound.holds], default=None)
    if (not worst or worst.holds) and any(not (b.proven or b.applies) for b in here):
        return "not judged"
    return worst.verdict if worst else "–"
