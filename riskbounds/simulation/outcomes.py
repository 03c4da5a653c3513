"""One algorithm's fits at one n, and the limits that they put on a mean or a quantile."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array
from riskbounds.simulation import confidence

_FLAGS = ["converged", "optimal"]
_SHOWN_DIGITS = 1e-5
_STANDARD_ERRORS = 3
# With few replicates, standard errors mislead. A claim must then clear a limit at this error rate.
_FEW_REPLICATES_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One algorithm's outcomes at one n: of random samples, or of every sample with its chance.

    By risk: no fit's excess is below `floors`, and `unseen` is what samples too rare to have been
    drawn were found to add to the mean, or under "-name" to take from it.
    No fit is above `ceilings`. The true best point's risk may be lower than ours by `doubt`.
    """

    fits: Array
    floors: Mapping[str, float]
    chances: Array | None = None
    unseen: Mapping[str, float] = field(default_factory=dict)
    ceilings: Mapping[str, float] = field(default_factory=dict)
    doubt: float = 0.0

    def of_values(
        self, name: str, values: Array, errors: Array, floor: float, unseen: float = 0.0
    ) -> "Outcomes":
        """Another quantity of the same fits."""
        flags = [(flag, bool) for flag in _FLAGS]
        fits = np.empty(len(values), [(name, float), (f"error_{name}", float), *flags])
        fits[name], fits[f"error_{name}"], fits[_FLAGS] = values, errors, self.fits[_FLAGS]
        return Outcomes(fits, {name: floor}, self.chances, {name: unseen})

    def negated(self, name: str) -> "Outcomes":
        """Minus a quantity, whose lower limits are its upper ones."""
        floor, unseen = -self.ceilings.get(name, math.inf), self.unseen.get(f"-{name}", 0.0)
        minus = self.of_values(name, -self.fits[name], self.fits[f"error_{name}"], floor, unseen)
        return replace(minus, ceilings={name: -self.floors.get(name, -math.inf)})

    def doubting(self, names: Collection[str]) -> "Outcomes":
        """With the `doubt` of the best point among the errors of these names."""
        fits = self.fits.copy()
        for name in names:
            fits[f"error_{name}"] += self.doubt
        raised = {name: top + self.doubt * (name in names) for name, top in self.ceilings.items()}
        return replace(self, fits=fits, ceilings=raised)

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
        """The least that each sample's optimum can have as its excess, whatever the fit found."""
        with np.errstate(invalid="ignore"):
            values = self.fits[risk] - self.fits[f"error_{risk}"]
        known = f"least_{risk}" in (self.fits.dtype.names or ())
        otherwise = self.fits[f"least_{risk}"] if known else np.nan
        return np.fmax(np.where(self.fits["optimal"], values, otherwise), self.floors[risk])

    def lower_limit(self, risk: str, level: float | None, error_rate: float) -> float:
        """A lower bound on `statistic`, which fails with at most this probability."""
        values, floor = self.lowest(risk), self.floors[risk]
        if level is not None and self.chances is not None:
            return confidence.quantile(values, level, self.chances)
        if level is not None:
            return confidence.quantile_limit(values, level, error_rate)
        if self.chances is not None:
            return float(self.chances @ values)
        if not (math.isfinite(floor) and np.isfinite(values).all()):
            return floor
        return confidence.mean_limit(values, floor, error_rate)

    def upper_estimate(self, risk: str, level: float | None) -> float:
        """`statistic`, raised by its numerical errors and by three standard errors.

        An exact sum is a bound, so there a fit that is not proved optimal counts as the ceiling.
        """
        with np.errstate(invalid="ignore"):
            values = self.fits[risk] + self.fits[f"error_{risk}"]
        values = np.where(self.fits["converged"] & ~np.isnan(values), values, np.inf)
        if self.chances is not None:
            ceiling = np.maximum(values, self.ceilings.get(risk, math.inf))
            values = np.where(self.fits["optimal"], values, ceiling)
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
