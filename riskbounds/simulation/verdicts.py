"""What the fits measured, and whether each bound stands beside it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from riskbounds.core.records import Estimate, Record
from riskbounds.core.validation import Array
from riskbounds.simulation import confidence
from riskbounds.simulation.assumptions import PsiEstimate
from riskbounds.simulation.replicates import RISKS
from riskbounds.theory.evaluation import BoundValue

_ROUNDING = 1e-14
_SHOWN_DIGITS = 1e-5
_STANDARD_ERRORS = 3
# With few replicates, standard errors mislead. A claim must then clear a limit at this error rate.
_FEW_REPLICATES_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One algorithm's outcomes at one n: of random samples, or of every sample with its chance.

    By risk: no fit's excess is below `floors`, and `unseen` is what samples too rare to have been
    drawn were found to add to the mean.
    """

    fits: Array
    floors: Mapping[str, float]
    chances: Array | None = None
    unseen: Mapping[str, float] = field(default_factory=dict)

    def mean(self, name: str) -> Estimate:
        return self._mean(self.fits[name])

    def excess(self, risk: str) -> Estimate:
        """The mean excess. Its standard error takes in any numerical error that would show."""
        mean, error = self.mean(risk), self.mean(f"error_{risk}").value
        shows = error > _SHOWN_DIGITS * abs(mean.value)
        return Estimate(mean.value, math.hypot(mean.stderr, error)) if shows else mean

    def statistic(self, risk: str, level: float | None) -> float:
        """What a bound at this level bounds: the mean excess, or its quantile."""
        if level is None:
            return self.mean(risk).value
        return confidence.quantile(self.fits[risk], level, self.chances)

    def lowest(self, risk: str) -> Array:
        """The least that each fit's excess can be. A fit that failed counts as the floor."""
        with np.errstate(invalid="ignore"):
            values = self.fits[risk] - self.fits[f"error_{risk}"]
        return np.fmax(np.where(self.fits["converged"], values, np.nan), self.floors[risk])

    def lower_limit(self, risk: str, level: float | None, error_rate: float) -> float:
        """A lower bound on `statistic`, which fails with at most this probability."""
        values, floor = self.lowest(risk), self.floors[risk]
        if level is not None and self.chances is not None:
            return confidence.quantile(values, level, self.chances)
        if level is not None:
            return confidence.quantile_limit(values, level, error_rate)
        if self.chances is not None:
            return float(self.chances @ values)
        return confidence.mean_limit(values, floor, error_rate)

    def upper_estimate(self, risk: str, level: float | None) -> float:
        """`statistic`, raised by its numerical errors and by three standard errors."""
        with np.errstate(invalid="ignore"):
            values = self.fits[risk] + self.fits[f"error_{risk}"]
        values = np.where(self.fits["converged"] & ~np.isnan(values), values, np.inf)
        if self.chances is not None:
            if level is None:
                return self._mean(values).value
            return confidence.quantile(values, level, self.chances)
        if level is None:
            if not math.isfinite((mean := self._mean(values)).value):
                return math.inf
            limit = -confidence.student_limit(-values, _FEW_REPLICATES_RATE)
            return max(mean.value + _STANDARD_ERRORS * mean.stderr, limit) + self.unseen.get(
                risk, 0
            )
        raised = min(1, level + _STANDARD_ERRORS * math.sqrt(level * (1 - level) / len(values)))
        limit = -confidence.quantile_limit(-values, 1 - level, _FEW_REPLICATES_RATE)
        return max(confidence.quantile(values, raised, None), limit)

    def _mean(self, values: Array) -> Estimate:
        with np.errstate(all="ignore"):
            if self.chances is None:
                return Estimate.of_mean(values)
            return Estimate(float(self.chances @ values), 0.0)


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

    @classmethod
    def of(cls, outcomes: Outcomes, *, id: str, n: int, posterior: str, floor: float) -> Self:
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
    """What it bounds, as measured: the mean excess, or its quantile."""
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
    excess = outcomes.statistic(bound.risk, bound.confidence)
    limit = outcomes.lower_limit(bound.risk, bound.confidence, error_rate)
    top = (
        excess - _ROUNDING
        if bound.proven
        else outcomes.upper_estimate(bound.risk, bound.confidence)
    )
    within = top <= bound.value and outcomes.fits["converged"].any()
    above = outcomes.lowest(bound.risk) > bound.value
    return CheckedBound(
        **vars(bound),
        holds=False if limit > bound.value else True if within else None,
        violations=None if bound.confidence is None else int(above.sum()),
        excess=excess if math.isfinite(excess) else None,
        lower_limit=limit if math.isfinite(limit) else None,
    )


def is_close(bound: CheckedBound, outcomes: Outcomes) -> bool:
    """Whether more replicates might well refute the bound, or settle a claim on a quantile."""
    if bound.holds is False or bound.value is None or outcomes.chances is not None:
        return False
    if bound.violations is not None:
        return bound.violations > 0 or not (bound.holds or bound.proven)
    mean = outcomes.mean(bound.risk)
    return mean.value + 4 * mean.stderr - outcomes.mean(f"error_{bound.risk}").value > bound.value


def verdict_on(bounds: Iterable[CheckedBound], n: int | None) -> str:
    """The worst of their verdicts at this n, or at any."""
    here = [bound for bound in bounds if n in (None, bound.n)]
    judged = [bound for bound in here if bound.applies]
    worst = min(judged, key=lambda bound: {False: 0, None: 1, True: 2}[bound.holds], default=None)
    if (not worst or worst.holds) and any(not (b.proven or b.applies) for b in here):
        return "not judged"
    return worst.verdict if worst else "–"
