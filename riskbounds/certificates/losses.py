"""The losses that can be certified, each averaged over a Gaussian score and rescaled to [0, 1].

Scores and regression targets are in standard units: those of the target on the prior's part.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb
from scipy.special import ndtr

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.likelihoods.logistic import Logistic

LOSSES = ("zero-one", "miss", "log")
# A score that is wider than this many resolutions would need too many nodes, and is charged 1.
_WIDEST_SCORE = 256


class Averaged(NamedTuple):
    """Each row's expected loss, with its derivatives in the score's mean and variance."""

    value: Array
    by_mean: Array
    by_variance: Array


@dataclass(frozen=True)
class Loss(Record):
    """One of LOSSES. A `log` loss is Gaussian if it has a `noise`, and otherwise logistic."""

    name: str
    tolerance: float = 0.0
    smoothing: float | None = None
    noise: float | None = None

    def __post_init__(self) -> None:
        validation.choice("loss", self.name, LOSSES)

    @cached_property
    def range(self) -> tuple[float, float]:
        """What 0 and 1 stand for."""
        if self.smoothing is None:
            return 0.0, 1.0
        with precision():
            greatest = -BALLS.log(self.smoothing)
            span = self._likelihood.constants(BALLS).loss_range
            return lower(greatest - span), upper(greatest)

    def restored(self, risk: float) -> float:
        """A risk in [0, 1], back in the loss's own units and rounded up."""
        low, high = self.range
        with precision():
            return min(upper(low + (arb(high) - low) * risk), high)

    def gibbs(self, mean: Array, variance: Array, target: Array) -> Averaged:
        """The loss of a score drawn from N(mean, variance)."""
        if self.name == "log":
            return self._by_quadrature(mean, variance, target)
        if self.name == "zero-one":
            return _chance_below_zero(mean, variance, target, 0.0)
        under = _chance_below_zero(mean - target, variance, 1.0, self.tolerance)
        over = _chance_below_zero(mean - target, variance, -1.0, self.tolerance)
        return Averaged(*map(np.add, under, over))

    def point(self, score: Array, target: Array, error: Array | float = 0.0) -> Array:
        """The loss of a fixed score, at worst if it is off by `error`. A tie counts as wrong."""
        if np.any(error):
            ends = (self.point(score + sign * error, target) for sign in (-1, 1))
            # Each loss falls and then rises with the score, so it is greatest at an end.
            return np.asarray(np.maximum(*ends))
        if self.name == "log":
            return self._rescaled(self._likelihood.loss(score, target)[0])
        wrong = (
            score * target <= 0 if self.name == "zero-one" else abs(score - target) > self.tolerance
        )
        return np.asarray(wrong, dtype=float)

    def bayes(self, mean: Array, variance: Array, target: Array) -> Array:
        """The loss of what `predict` reports, in the loss's own units."""
        if self.smoothing is not None:
            likelihood = self.likelihood(mean, variance, target)
            return np.asarray(-np.log((1 - self.smoothing) * likelihood + self.smoothing))
        if self.name == "zero-one":
            return np.asarray((mean > 0) != (target > 0), dtype=float)
        return self.point(mean, target)

    def likelihood(self, mean: Array, variance: Array, target: Array | float) -> Array:
        """The log loss's p, before smoothing, averaged over a score from N(mean, variance)."""
        targets = np.broadcast_to(target, mean.shape)
        if self.noise is not None:
            with np.errstate(over="ignore"):
                plain_loss = Gaussian(noise=self.noise).bayes(mean, variance, targets)[0]
            return np.asarray(np.exp(-plain_loss))
        # Beside a very wide score, the logistic noise may as well be Gaussian.
        chances = np.asarray(ndtr(targets * mean / np.sqrt(variance + math.pi**2 / 3)))
        logistic = Logistic()
        for rows in width_classes(variance, logistic.resolution):
            chances[rows] = np.exp(-logistic.bayes(mean[rows], variance[rows], targets[rows])[0])
        return np.asarray(np.minimum(chances, 1))

    @property
    def _likelihood(self) -> Likelihood:
        smoothing = self.smoothing or 0.0
        if self.noise is None:
            return Logistic(smoothing=smoothing)
        return Gaussian(noise=self.noise, smoothing=smoothing)

    def _rescaled(self, values: Array) -> Array:
        low, high = self.range
        return np.asarray(np.clip((values - low) / (high - low), 0, 1))

    def _by_quadrature(self, mean: Array, variance: Array, target: Array) -> Averaged:
        likelihood, (low, high) = self._likelihood, self.range
        parts = np.zeros((3, len(mean)))
        parts[0] = high
        for rows in width_classes(variance, likelihood.resolution):
            parts[:, rows] = likelihood.gibbs(mean[rows], variance[rows], target[rows])
        value, slope, curvature = parts
        return Averaged(self._rescaled(value), slope / (high - low), curvature / (2 * (high - low)))


def width_classes(variance: Array, resolution: float) -> list[Array]:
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
