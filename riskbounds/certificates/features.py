"""The fixed map from coded rows to the features that the weights multiply."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.inference.kernel_learning import learn_kernel
from riskbounds.models.kernels import InducingFeatures, choose_inducing_points
from riskbounds.tables.scaling import Scaling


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
