"""The fixed map from coded rows to the features that the weights multiply."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.records import Record
from riskbounds.core.validation import Array
from riskbounds.inference.kernel_learning import learn_kernel
from riskbounds.models.kernels import InducingFeatures, choose_inducing_points
from riskbounds.tables.scaling import Scaling


@dataclass(frozen=True, eq=False)
class InputCurves(Record):
    """For each input with more than two values, u = asinh((x − median)/spread) and its square.

    u is linear near the median and logarithmic far from it, which tames heavy tails.
    """

    columns: Array
    robust: Scaling
    scaling: Scaling

    @classmethod
    def learn(cls, standard: Array) -> Self | None:
        low, high = standard.min(axis=0), standard.max(axis=0)
        columns = np.flatnonzero(((standard > low) & (standard < high)).any(axis=0))
        if not len(columns):
            return None
        values = standard[:, columns]
        median = np.median(values, axis=0)
        robust = Scaling(median, abs(values - median).mean(axis=0))
        return cls(columns, robust, Scaling.learn(_with_squares(np.arcsinh(robust(values)))))

    def __call__(self, standard: Array) -> Array:
        return self.scaling(_with_squares(np.arcsinh(self.robust(standard[:, self.columns]))))


def _with_squares(values: Array) -> Array:
    return np.hstack([values, values**2])


@dataclass(frozen=True, eq=False)
class FeatureMap(Record):
    """Standardised inputs and a 1, after any curves or a sparse GP's whitened features."""

    scaling: Scaling
    inducing: InducingFeatures | None = None
    curves: InputCurves | None = None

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

    def with_curves(self, inputs: Array) -> Self:
        return replace(self, curves=InputCurves.learn(self.scaling(inputs)))

    @property
    def width(self) -> int:
        curves = len(self.curves.scaling.centre) if self.curves else 0
        inducing = len(self.inducing.points) if self.inducing else 0
        return len(self.scaling.centre) + 1 + curves + inducing

    def takes(self, inputs: int) -> bool:
        """Whether a saved map is whole, and is for this many inputs."""
        if curves := self.curves:
            size, is_place = curves.columns.size, np.isin(curves.columns, np.arange(inputs))
            shapes = [part.shape for part in (curves.robust.centre, curves.robust.unit, is_place)]
            if set(shapes) != {(size,)} or curves.columns.dtype.kind != "i" or not is_place.all():
                return False
            if {curves.scaling.centre.shape, curves.scaling.unit.shape} != {(2 * size,)}:
                return False
        return {self.scaling.centre.shape, self.scaling.unit.shape} == {(inputs,)}

    def __call__(self, inputs: Array) -> Array:
        standard, ones = self.scaling(inputs), np.ones((len(inputs), 1))
        if self.curves:
            return np.hstack([self.curves(standard), standard, ones])
        if self.inducing is None:
            return np.hstack([standard, ones])
        # The kernel's part and the linear trend each get a prior variance of about 1.
        local = self.inducing(standard)
        local /= math.sqrt(self.inducing.kernel.variance)
        return np.hstack([local, standard / math.sqrt(standard.shape[1]), ones])
