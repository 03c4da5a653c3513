"""The Poisson loss."""

from collections.abc import Iterator
from dataclasses import dataclass

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.report.typesetting import typeset
from riskbounds.theory.deviations import poisson_deviation
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape


@dataclass(frozen=True)
class PoissonShape(LossShape):
    """The loss of a Gaussian score is exp(a + v/2) − ya, which is bounded on Q."""

    reads_targets = True

    @property
    def no_hessian(self) -> str:
        return "exp(f) is unbounded"

    def trace(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        rate = ops.exp(ops.number(geometry.reach) + ops.number(geometry.variance) / 2)
        return None if geometry.latent else ops.square(ops.number(geometry.input_norm)) * rate

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        if geometry.target_rms is not None and not (geometry.latent or geometry.bayes):
            box = geometry.dim, geometry.reach, geometry.variance
            constant = upper(poisson_deviation(BALLS, geometry.target_rms, *box))
            yield Deviation(
                constant,
                "a power series",
                (typeset("$E y² ≤ Y²$, where $Y$ is `target_bound` or `target_rms`"),),
            )

    def lacks(self, geometry: Geometry) -> str:
        return "`target_bound`"
