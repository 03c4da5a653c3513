"""The fixed map from coded rows to the features that the weights multiply."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.inference.kernel_learning import learn_kernel
from riskbounds.models.kernels import InducingFeatures, choose_inducing_points

# Past this many standard deviations a value is cut off, so that no square can overflow.
_REACH = 1e30


@dataclass(frozen=True, eq=False)
class Scaling(Record):
    """A shift and a unit, for each column of a matrix or for one vector."""

    centre: Array
    unit: Array

    @classmethod
    def learn(cls, values: Array) -> Self:
        """Mean and standard deviation; a constant has the unit 1."""
        size = np.maximum(abs(values).max(axis=0), np.finfo(float).tiny)
        shrunk = values / size
        deviation = shrunk.std(axis=0) * size
        varies = (np.ptp(shrunk, axis=0) > 0) & (deviation > 0)
        return cls(np.asarray(shrunk.mean(axis=0) * size), np.where(varies, deviation, 1.0))

    def __call__(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            standard = values - self.centre
            standard /= self.unit
        return np.asarray(np.clip(standard, -_REACH, _REACH, out=standard))

    def restore(self, standard: Array) -> Array:
        return np.asarray(self.centre + self.unit * standard)


@dataclass(frozen=True, eq=False)
class FeatureMap(Record):
    """Standardised inputs and a 1. A sparse GP puts its whitened features in front of them."""

    scaling: Scaling
    inducing: InducingFeatures | None = None

    @classmethod
    def learn(
        cls, inputs: Array, targets: Array, *, kernel: str | None, inducing: int, seed: int
    ) -> Self:
        """A linear map if `kernel` is None."""
        scaling = Scaling.learn(inputs)
        if kernel is None:
            return cls(scaling)
        standard = scaling(inputs)
        learned = learn_kernel(standard, targets, kernel=kernel, rng=seed).kernel
        points = choose_inducing_points(standard, inducing, learned, rng=seed)
        return cls(scaling, InducingFeatures(learned, points))

    @property
    def width(self) -> int:
        return len(self.scaling.centre) + 1 + (len(self.inducing.points) if self.inducing else 0)

    def __call__(self, inputs: Array) -> Array:
        standard, ones = self.scaling(inputs), np.ones((len(inputs), 1))
        if self.inducing is None:
            return np.hstack([standard, ones])
        # The kernel's part and the linear trend each get a prior variance of about 1.
        local = self.inducing(standard)
        local /= math.sqrt(self.inducing.kernel.variance)
        return np.hstack([local, standard / math.sqrt(standard.shape[1]), ones])
