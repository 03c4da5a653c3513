"""What a likelihood must provide: a loss ℓ(f, y) of a score f, its constants, and a sampler."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, TypeAlias

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS
from riskbounds.core.keywords import Part
from riskbounds.core.options import Option
from riskbounds.core.validation import Array
from riskbounds.models.averages import Averages, OfScores
from riskbounds.models.quadrature import TOLERANCE, integrate
from riskbounds.models.risk import mixed_log_losses
from riskbounds.theory.problem import LossConstants

SMOOTHING = Option(
    "smoothing",
    0.01,
    "α, in the loss −log((1−α)p + α). 0 gives the plain log loss.",
    partial(validation.real, at_least=0, below=1),
)

_FARTHEST = 70.0

Derivatives: TypeAlias = Sequence[Array] | Array
"""A value and its first two derivatives in the score, in that order."""


class Likelihood(Part, ABC):
    """A loss of a real score. A module in models/likelihoods/ that names one LIKELIHOOD is a model.

    The abstract methods are enough for bounds, VI and checks. The others have defaults that
    suit a log loss, and can be overridden with closed forms. `options` lists an `Option` for each
    argument of the constructor that a keyword, a flag or a sweep can set.
    """

    standardised_targets: ClassVar[bool] = False
    """Whether `check` standardises a table's targets for it."""

    single_precision: ClassVar[bool] = False
    """Whether `loss` also works in float32, so that a fit may take its first steps there."""

    @property
    @abstractmethod
    def binary(self) -> bool:
        """Whether y is a label ±1, rather than a real number."""

    @property
    @abstractmethod
    def resolution(self) -> float:
        """The distance from the real line to the loss's nearest singularity in f."""

    @abstractmethod
    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        """The constants of ℓ as a function of f, that is for B_x = 1, valid for every y."""

    @abstractmethod
    def loss(self, score: Array, target: Array) -> Derivatives:
        """ℓ, ℓ′ and ℓ″, elementwise, in the shape of `score`."""

    @abstractmethod
    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        """A target for each score."""

    @property
    def switches(self) -> OfScores | None:
        """If ℓ has kinks: stacked functions of f and y, of which one changes sign at each."""
        return None

    @property
    def allowed_targets(self) -> str:
        """What y may be, in words."""
        return "−1 or 1" if self.binary else "a number"

    @property
    def target_scale(self) -> float:
        """About how far a target lies from its score."""
        return 1.0

    def nearest_targets(self, values: Array, bound: float) -> Array:
        """The allowed targets that are nearest to these numbers. Real ones have |y| ≤ `bound`."""
        return np.where(values > 0, 1.0, -1.0) if self.binary else np.clip(values, -bound, bound)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array] | None:
        """Targets and their probabilities, a row for each, when f ~ N(score, variance).

        Provide it only if no other score, nor any mixture of scores, then has a lower risk. A check
        then sums over y instead of sampling it, and need not search for the best point.
        """
        return None

    def resolution_at(self, targets: Array, reach: float) -> float | None:
        """One that shows every dip, at these targets and for |f| ≤ `reach`; None if unknown."""
        # Two kinks may lie as close as they like.
        return None if self.switches or math.isinf(self.resolution) else self.resolution

    def least_loss(self, target: Array) -> Array:
        """For each target, a number that its loss never goes below. A convex loss has its least."""
        if not self.constants(FLOATS).convex:
            return np.full(target.shape, -np.inf)
        # Bisection on the slope, over every order of magnitude. A loss may fall for ever.
        low, high = np.full(target.shape, -_FARTHEST), np.full(target.shape, _FARTHEST)
        with np.errstate(all="ignore"):
            for _ in range(70):
                middle = (low + high) / 2
                falling = self.loss(np.sinh(middle), target)[1] < 0
                low, high = np.where(falling, middle, low), np.where(falling, high, middle)
            value, slope, _ = self.loss(np.sinh(low), target)
            return np.asarray(value - 1e-13 * np.abs(slope * np.sinh(low)))

    def mixed(self, losses: Array, weights: Array) -> Array:
        """The Bayes loss of a mixture, from those of its components, a row for each."""
        return mixed_log_losses(losses, weights)

    def pilot(self) -> "Likelihood":
        """A loss with a similar minimiser that is easier to find, such as the unsmoothed one."""
        return self

    def bayes_spread(self, loss: Array, slope: Array, curvature: Array) -> Array:
        """The Bayes loss's slope in the variance, from what `bayes` gives, by the heat equation."""
        return np.asarray((curvature - slope * slope) / 2)

    def gibbs(
        self, mean: Array, variance: Array, target: Array, tolerance: float = TOLERANCE
    ) -> Derivatives:
        """E ℓ(f, y) for f ~ N(mean, variance), with its derivatives in the mean."""
        return self._averages(variance, target).gibbs(mean, variance, target, tolerance)

    def collapsed(
        self,
        mean: Array,
        variance: Array,
        latent: Array | None,
        target: Array,
        tolerance: float = TOLERANCE,
        *,
        derivatives: bool = True,
    ) -> Derivatives:
        """`gibbs` for a loss that is itself `bayes` over a `latent` variance, if there is one.

        Without `derivatives`, an override may save time by giving only the first of the three.
        """
        if latent is None:
            return self.gibbs(mean, variance, target, tolerance)

        def average(scores: Array, weights: Array, latent: Array, target: Array) -> list[Array]:
            return [weights @ part for part in self.bayes(scores, latent, target)]

        return integrate(
            average, mean, variance, latent, target, resolution=self.resolution, tolerance=tolerance
        )

    def bayes(self, mean: Array, variance: Array, target: Array) -> Derivatives:
        """The loss of the averaged prediction, −log E exp(−ℓ), with its derivatives in the mean."""
        return self._averages(variance, target).bayes(mean, variance, target)

    def _averages(self, variance: Array, target: Array) -> Averages:
        return Averages(self.loss, self.switches, self._resolution_for(variance, target))

    def _resolution_for(self, variance: Array, target: Array) -> float:
        return self.resolution
