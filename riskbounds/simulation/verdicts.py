"""What the fits measured, and whether each bound stands beside it."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from riskbounds.core.records import Estimate, Record
from riskbounds.core.validation import Array
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.simulation import confidence
from riskbounds.simulation.ingredients import PsiEstimate
from riskbounds.simulation.replicates import RISKS
from riskbounds.theory.evaluation import BoundValue

# The errors of quadrature and of the optimiser are no sampling noise, and must refute nothing.
_QUADRATURE_ERROR = 10 * TOLERANCE
_EXACT_FIT_ERROR = 1e-5
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One algorithm's outcomes at one n: of random samples, or of every sample with its chance."""

    fits: Array
    chances: Array | None = None
    _limits: dict[tuple[str, float | None, float], float] = field(default_factory=dict)

    def mean(self, name: str) -> Estimate:
        with np.errstate(all="ignore"):
            if self.chances is None:
                return Estimate.of_mean(self.fits[name])
            return Estimate(float(self.chances @ self.fits[name]), 0.0)

    def statistic(self, risk: str, level: float | None) -> float:
        """What a bound at this level bounds: the mean excess, or its quantile."""
        if level is None:
            return self.mean(risk).value
        return confidence.quantile(self.fits[risk], level, self.chances)

    def lower_limit(self, risk: str, level: float | None, error_rate: float) -> float:
        """A lower bound on `statistic`. A fit that failed counts as the lowest excess there is."""
        key = (risk, level, error_rate)
        if key not in self._limits:
            excess = self.fits[risk] - _QUADRATURE_ERROR
            trusted = self.fits["converged"] & np.isfinite(excess)
            values = np.where(trusted, excess, np.min(excess, where=trusted, initial=0))
            self._limits[key] = self._limit(values, level, error_rate)
        return self._limits[key]

    def _limit(self, values: Array, level: float | None, error_rate: float) -> float:
        if self.chances is not None:
            values = values - _EXACT_FIT_ERROR * np.abs(values)
            if level is None:
                return float(self.chances @ values)
            return confidence.quantile(values, level, self.chances)
        if level is None:
            return confidence.mean_limit(values, error_rate)
        return confidence.quantile_limit(values, level, error_rate)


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
            gibbs=outcomes.mean("gibbs"),
            bayes=outcomes.mean("bayes"),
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
    """Violated if the lower limit exceeds the bound, and undecided if only the estimate does."""
    assert bound.value is not None
    excess = outcomes.statistic(bound.risk, bound.confidence)
    limit = outcomes.lower_limit(bound.risk, bound.confidence, error_rate)
    within = excess - _ROUNDING <= bound.value and outcomes.fits["converged"].any()
    above = outcomes.fits[bound.risk] - _QUADRATURE_ERROR > bound.value
    return CheckedBound(
        **vars(bound),
        holds=False if limit > bound.value else True if within else None,
        violations=None if bound.confidence is None else int(above.sum()),
        excess=excess if math.isfinite(excess) else None,
        lower_limit=limit if math.isfinite(limit) else None,
    )


def is_close(bound: CheckedBound, outcomes: Outcomes) -> bool:
    """Whether more replicates might well refute the bound."""
    if bound.holds is False or bound.value is None or outcomes.chances is not None:
        return False
    if bound.violations is not None:
        return bound.violations > 0
    mean = outcomes.mean(bound.risk)
    return mean.value + 4 * mean.stderr - _QUADRATURE_ERROR > bound.value
