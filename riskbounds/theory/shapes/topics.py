"""The loss of a word in the correlated topic model."""

from collections.abc import Iterator
from dataclasses import dataclass

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, upper
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.deviations import topic_laplacian, topic_point_radius, topic_share_kl
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape, by_heat_flow


@dataclass(frozen=True)
class TopicShape(LossShape):
    """Every topic gives every word a probability of at least γ = `floor`."""

    floor: float

    def trace(self, ops: Arithmetic[Value], geometry: Geometry) -> Value:
        formula = losses.topic_trace if geometry.collapsed else losses.topic_hessian_2a
        return formula(ops, ops.number(geometry.dim + 1), ops.number(self.floor))

    def printed_hessian(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        return losses.topic_hessian_printed(ops) if geometry.collapsed else None

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        topics, loss_range = geometry.dim + 1, losses.log_loss_range(BALLS, self.floor)
        if not geometry.collapsed:
            kl = topic_share_kl(BALLS, topics, geometry.mean_norm).upper()
            yield Deviation(upper(loss_range * (kl / 2).sqrt()), "the topics' mean shares")
            return
        family = (geometry.mean_norm, geometry.max_variance)
        laplacian = topic_laplacian(BALLS, topics)
        yield by_heat_flow(
            geometry.dim,
            *((self.point_radius(geometry), 0) if geometry.bayes else family),
            laplacian_range=laplacian,
            loss_range=loss_range,
            slope=laplacian.sqrt(),
        )

    def spread(self, geometry: Geometry) -> float:
        return upper(losses.log_loss_range(BALLS, self.floor))

    def central_law(self, geometry: Geometry) -> str | None:
        return (
            typeset("no mixture of the topics has a lower risk than $w*$'s")
            if geometry.collapsed
            else None
        )

    def laplacian(self, geometry: Geometry) -> float | None:
        return upper(topic_laplacian(BALLS, geometry.dim + 1)) if geometry.collapsed else None

    def point_radius(self, geometry: Geometry) -> float:
        return upper(
            topic_point_radius(BALLS, geometry.dim, geometry.mean_norm, geometry.max_variance)
        )
