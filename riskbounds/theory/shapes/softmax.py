"""The softmax loss of K scores."""

from collections.abc import Iterator
from dataclasses import dataclass

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.theory.losses import softmax_floor_factor, softmax_least_curvature
from riskbounds.theory.shapes.shape import Deviation, Geometry, Influence, LossShape, by_heat_flow


@dataclass(frozen=True)
class SoftmaxShape(LossShape):
    """The gradient is (p − e_y)xᵀ, and the Laplacian is (1 − ‖p‖²)‖x‖²."""

    classes: int

    @property
    def scores(self) -> int:
        return self.classes

    def trace(self, ops: Arithmetic[Value], geometry: Geometry) -> Value:
        return ops.square(ops.number(geometry.input_norm)) * (self.classes - 1) / self.classes

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        family = geometry.dim, geometry.mean_norm, geometry.max_variance
        slope = BALLS.sqrt(2) * BALLS.number(geometry.input_norm)
        yield by_heat_flow(*family, laplacian_range=self.trace(BALLS, geometry), slope=slope)

    def spread(self, geometry: Geometry) -> float:
        return upper(BALLS.sqrt(2) * geometry.diameter(self.classes))

    def influences(self, geometry: Geometry, ridge: float | None) -> list[Influence]:
        curvature = softmax_least_curvature(BALLS, self.classes, geometry.reach, geometry.variance)
        if ridge is None:
            curvature /= softmax_floor_factor(BALLS, geometry.variance)
        least = max(lower(curvature), 0.0)
        return [Influence.of_lipschitz(BALLS.sqrt(2), least, self.spread(geometry))]
