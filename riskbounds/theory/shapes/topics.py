"""The loss of a word in the correlated topic model."""

from collections.abc import Iterator
from dataclasses import dataclass

from riskbounds.core.balls import BALLS, upper
from riskbounds.theory.deviations import topic_laplacian, topic_point_radius, topic_share_kl
from riskbounds.theory.losses import log_loss_range
from riskbounds.theory.shapes.shape import Deviation, Region, Shape, by_heat_flow


@dataclass(frozen=True)
class TopicShape(Shape):
    """Every topic gives every word a probability of at least γ = `floor`."""

    floor: float

    def deviations(self, region: Region) -> Iterator[Deviation]:
        topics, loss_range = region.dim + 1, log_loss_range(BALLS, self.floor)
        if not region.collapsed:
            kl = topic_share_kl(BALLS, topics, region.mean_norm).upper()
            yield Deviation(upper(loss_range * (kl / 2).sqrt()), "the topics' mean shares")
            return
        family = (region.mean_norm, region.max_variance)
        laplacian = topic_laplacian(BALLS, topics)
        yield by_heat_flow(
            region.dim,
            *((self.point_radius(region), 0) if region.bayes else family),
            laplacian_range=laplacian,
            loss_range=loss_range,
            slope=laplacian.sqrt(),
        )

    def gap(self, region: Region) -> float:
        return upper(log_loss_range(BALLS, self.floor))

    def central_law(self, region: Region) -> str | None:
        return "no mixture of the topics has a lower risk than w*'s" if region.collapsed else None

    def laplacian(self, region: Region) -> float | None:
        return upper(topic_laplacian(BALLS, region.dim + 1)) if region.collapsed else None

    def point_radius(self, region: Region) -> float:
        return upper(topic_point_radius(BALLS, region.dim, region.mean_norm, region.max_variance))
