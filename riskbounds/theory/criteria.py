"""The supplement's three losses of q, which differ in what they average inside the logarithm."""

from enum import StrEnum

from riskbounds.core import validation


class Criterion(StrEnum):
    """A loss of q, under the name of the algorithm that minimises it.

    Without a latent level, the first two are both the Gibbs loss. The last is the Bayes loss.
    """

    ORDINARY = "2A"
    COLLAPSED = "2Bi"
    DIRECT = "2D"

    @classmethod
    def named(cls, name: object) -> "Criterion":
        return cls(validation.choice("algorithm", name, list(cls)))

    @property
    def pools_latent(self) -> bool:
        """Whether the latent variable is averaged inside the logarithm."""
        return self is not Criterion.ORDINARY

    @property
    def pools_weights(self) -> bool:
        """Whether w is averaged inside the logarithm too, so that the loss is not E_q ℓ(w)."""
        return self is Criterion.DIRECT

    @property
    def gibbs(self) -> "Criterion":
        """The average over q that goes with this loss. Points are scored by it."""
        return Criterion.COLLAPSED if self.pools_weights else self

    @property
    def loss_name(self) -> str:
        """The supplement's name for the loss itself."""
        return "2Bay" if self.pools_weights else "2Gib" if self.pools_latent else self.value
