"""The losses that can be certified, each averaged over a Gaussian score and rescaled to [0, 1].

Scores and regression targets are in standard units: those of the target on the prior's part.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from flint import arb
from scipy.special import ndtr

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.likelihoods.logistic import Logistic

# A score that is wider than this many resolutions would need too many nodes, and is charged 1.
_WIDEST_SCORE = 256


class Averaged(NamedTuple):
    """Each row's expected loss, with its derivatives in the score's mean and variance."""

    value: Array
    by_mean: Array
    by_variance: Array


@dataclass(frozen=True)
class CertifiedLoss(Record, ABC):
    """A loss of a score. The parameters that it has no use for keep their defaults."""

    name: ClassVar[str]
    figure: ClassVar[str]
    counts_errors: ClassVar[bool] = True
    tolerance: float = 0.0
    smoothing: float | None = None
    noise: float | None = None

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Any:
        kind = LOSSES[validation.choice("loss", stored.get("name"), LOSSES)]
        return kind(stored["tolerance"], stored["smoothing"], stored["noise"])

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **super().to_dict()}

    @classmethod
    @abstractmethod
    def of(cls, tolerance: float, smoothing: float | None, noise: float | None) -> Self:
        """The loss, with those of the parameters that it has."""

    @classmethod
    def check_target(cls, name: str, *, binary: bool) -> None:
        """Refuse a target of the wrong kind."""

    @property
    def range(self) -> tuple[float, float]:
        """What 0 and 1 stand for."""
        return 0.0, 1.0

    @abstractmethod
    def statement(self, target: str, distance: str) -> str:
        """What a predictor does, in words that "of at most" can follow."""

    @abstractmethod
    def gibbs(self, mean: Array, variance: Array, target: Array) -> Averaged:
        """The loss of a score drawn from N(mean, variance)."""

    def worst_gibbs(self, mean: Array, variance: Array, target: Array, error: float) -> Array:
        """At least the Gibbs loss, if each drawn score may then be moved by up to `error`."""
        # The scores under any level of loss form an interval, and each end has a density under ½.
        return np.asarray(self.gibbs(mean, variance, target).value + error / np.sqrt(variance))

    @abstractmethod
    def point(self, score: Array, target: Array) -> Array:
        """The loss of a fixed score. It falls and then rises with the score."""

    def bayes(self, mean: Array, variance: Array, target: Array) -> Array:
        """The loss of what `predict` reports, in the loss's own units."""
        return self.point(mean, target)

    def predictive(self, mean: Array, variance: Array, unit: float) -> dict[str, Array]:
        """What else `predict` must report, for the loss to be that of its output."""
        return {}

    def of_best_constant(self, seen: Array, targets: Array) -> Array:
        """The losses on `targets`, in their own units, of the constant that is best on `seen`."""
        # The half keeps the odds finite if a class is absent, and the nudge breaks a tie.
        score = math.log((np.sum(seen > 0) + 0.5) / (np.sum(seen < 0) + 0.5)) or 1e-12
        low, high = self.range
        return low + (high - low) * self.point(np.full(len(targets), score), targets)

    def restored(self, risk: float) -> float:
        """A risk in [0, 1], back in the loss's own units and rounded up."""
        low, high = self.range
        with precision():
            return min(upper(low + (arb(high) - low) * risk), high)


class ZeroOne(CertifiedLoss):
    """1 for the wrong class. A tie counts as wrong."""

    name, figure = "zero-one", "error rate"

    @classmethod
    def of(cls, tolerance: float, smoothing: float | None, noise: float | None) -> Self:
        return cls()

    @classmethod
    def check_target(cls, name: str, *, binary: bool) -> None:
        if not binary:
            raise InputError(
                f"The zero-one loss needs two classes, but {name} has more values: set `positive`."
            )

    def statement(self, target: str, distance: str) -> str:
        return f"gets {target} wrong with a probability"

    def gibbs(self, mean: Array, variance: Array, target: Array) -> Averaged:
        return _chance_below_zero(mean, variance, target, 0.0)

    def point(self, score: Array, target: Array) -> Array:
        return np.asarray(score * target <= 0, dtype=float)

    def bayes(self, mean: Array, variance: Array, target: Array) -> Array:
        return np.asarray((mean > 0) != (target > 0), dtype=float)


class Miss(CertifiedLoss):
    """1 for an error above the `tolerance`."""

    name, figure = "miss", "share of misses"

    @classmethod
    def of(cls, tolerance: float, smoothing: float | None, noise: float | None) -> Self:
        return cls(tolerance=tolerance)

    @classmethod
    def check_target(cls, name: str, *, binary: bool) -> None:
        if binary:
            raise InputError(
                f"{name} has two classes: `loss` must be zero-one or log, with no `tolerance`."
            )

    def statement(self, target: str, distance: str) -> str:
        return f"misses {target} by more than {distance} with a probability"

    def gibbs(self, mean: Array, variance: Array, target: Array) -> Averaged:
        under = _chance_below_zero(mean - target, variance, 1.0, self.tolerance)
        over = _chance_below_zero(mean - target, variance, -1.0, self.tolerance)
        return Averaged(*map(np.add, under, over))

    def worst_gibbs(self, mean: Array, variance: Array, target: Array, error: float) -> Array:
        narrowed = replace(self, tolerance=max(self.tolerance - error, 0.0))
        return narrowed.gibbs(mean, variance, target).value

    def point(self, score: Array, target: Array) -> Array:
        return np.asarray(abs(score - target) > self.tolerance, dtype=float)

    def of_best_constant(self, seen: Array, targets: Array) -> Array:
        ordered = np.sort(seen)
        ends = np.searchsorted(ordered, ordered + 2 * self.tolerance, side="right") - 1
        start = np.argmax(ends - np.arange(len(ordered)))
        return self.point((ordered[start] + ordered[ends[start]]) / 2, targets)


class LogLoss(CertifiedLoss):
    """−log((1−α)p + α), for α = `smoothing`. p is Gaussian if there is a `noise`, or logistic."""

    name, figure, counts_errors = "log", "mean smoothed log loss", False

    @classmethod
    def of(cls, tolerance: float, smoothing: float | None, noise: float | None) -> Self:
        return cls(smoothing=smoothing, noise=noise)

    @cached_property
    def range(self) -> tuple[float, float]:
        with precision():
            greatest = -BALLS.log(self._likelihood.smoothing)
            span = self._likelihood.constants(BALLS).loss_range
            return lower(greatest - span), upper(greatest)

    def statement(self, target: str, distance: str) -> str:
        return f"of {target} has an expected smoothed log loss"

    def gibbs(self, mean: Array, variance: Array, target: Array) -> Averaged:
        likelihood, (low, high) = self._likelihood, self.range
        parts = np.zeros((3, len(mean)))
        parts[0] = high
        for rows in _width_classes(variance, likelihood.resolution):
            parts[:, rows] = likelihood.gibbs(mean[rows], variance[rows], target[rows])
        value, slope, curvature = parts
        return Averaged(self._rescaled(value), slope / (high - low), curvature / (2 * (high - low)))

    def point(self, score: Array, target: Array) -> Array:
        return self._rescaled(self._likelihood.loss(score, target)[0])

    def bayes(self, mean: Array, variance: Array, target: Array) -> Array:
        smoothing, likelihood = self._likelihood.smoothing, self._averaged(mean, variance, target)
        return np.asarray(-np.log((1 - smoothing) * likelihood + smoothing))

    def predictive(self, mean: Array, variance: Array, unit: float) -> dict[str, Array]:
        if self.noise is None:
            return {"probability": self._averaged(mean, variance, 1.0)}
        return {"density_deviation": unit * np.sqrt(variance + self.noise**2)}

    def of_best_constant(self, seen: Array, targets: Array) -> Array:
        if self.noise is None:
            return super().of_best_constant(seen, targets)
        return replace(self, noise=1.0)._likelihood.loss(np.zeros(len(targets)), targets)[0]

    def _averaged(self, mean: Array, variance: Array, target: Array | float) -> Array:
        """p before smoothing, averaged over a score from N(mean, variance)."""
        targets = np.broadcast_to(target, mean.shape)
        if self.noise is not None:
            with np.errstate(over="ignore"):
                plain_loss = Gaussian(noise=self.noise).bayes(mean, variance, targets)[0]
            return np.asarray(np.exp(-plain_loss))
        # Beside a very wide score, the logistic noise may as well be Gaussian.
        chances = np.asarray(ndtr(targets * mean / np.sqrt(variance + math.pi**2 / 3)))
        logistic = Logistic()
        for rows in _width_classes(variance, logistic.resolution):
            chances[rows] = np.exp(-logistic.bayes(mean[rows], variance[rows], targets[rows])[0])
        return np.asarray(np.minimum(chances, 1))

    @property
    def _likelihood(self) -> Logistic | Gaussian:
        smoothing = self.smoothing or 0.0
        if self.noise is None:
            return Logistic(smoothing=smoothing)
        return Gaussian(noise=self.noise, smoothing=smoothing)

    def _rescaled(self, values: Array) -> Array:
        low, high = self.range
        return np.asarray(np.clip((values - low) / (high - low), 0, 1))


LOSSES: dict[str, type[CertifiedLoss]] = {kind.name: kind for kind in (ZeroOne, Miss, LogLoss)}


def _width_classes(variance: Array, resolution: float) -> list[Array]:
    """Rows grouped by their score's width, so that one outlier does not set everyone's nodes."""
    spread = np.sqrt(variance) / resolution
    classes = np.ceil(np.log2(np.maximum(spread, 1 / 16)))
    return [classes == level for level in np.unique(classes) if 2**level <= _WIDEST_SCORE]


def _chance_below_zero(mean: Array, variance: Array, sign: Array | float, shift: float) -> Averaged:
    """P(sign·f + shift < 0) for f ~ N(mean, variance)."""
    deviation = np.sqrt(variance)
    with np.errstate(over="ignore"):
        standard = np.clip(-(sign * mean + shift) / deviation, -40, 40)
    density = np.exp(-(standard**2) / 2) / math.sqrt(2 * math.pi)
    return Averaged(
        ndtr(standard), -sign * density / deviation, -density * standard / (2 * variance)
    )
