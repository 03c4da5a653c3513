"""The sets Q of Gaussians that VI chooses from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Part
from riskbounds.core.options import Option, nonnegative
from riskbounds.core.validation import Array


@dataclass(frozen=True, kw_only=True)
class Family(Part):
    """Q = {N(m, V): ‖m‖ ≤ B_m, b_V ≤ eig(V) ≤ B_V}. By default, all Gaussians.

    B_m, b_V and B_V are `mean_norm`, `min_variance` and `max_variance`. A subclass gives V a
    structure by overriding `restrict`. The optimiser's start, step and projection follow from that.
    """

    mean_norm: float = math.inf
    min_variance: float = 0.0
    max_variance: float = math.inf

    options: ClassVar[tuple[Option, ...]] = (
        Option("mean_norm", 3.0, "B_m, a bound on the norm of q's mean.", nonnegative),
        Option("max_variance", 1.0, "B_V, a cap on the eigenvalues of q's covariance."),
        Option("min_variance", None, "b_V, their floor. By default each bound's own."),
    )

    def __post_init__(self) -> None:
        validation.real("mean_norm", self.mean_norm, at_least=0, infinite=True)
        validation.real("max_variance", self.max_variance, above=0, infinite=True)
        if validation.real("min_variance", self.min_variance, at_least=0) > self.max_variance:
            allowed = f"at most `max_variance` ({self.max_variance:g})"
            validation.refuse("min_variance", self.min_variance, allowed)

    @classmethod
    def from_options(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "min_variance": values["min_variance"] or 0.0})

    def given_options(self) -> dict[str, Any]:
        return super().given_options() | {"min_variance": self.min_variance or None}

    @property
    def name(self) -> str:
        return type(self).__name__.removesuffix("Family").lower() or "full"

    @property
    def is_full(self) -> bool:
        """Whether V has no structure."""
        return type(self).restrict is Family.restrict

    def restrict(self, matrices: Array) -> Array:
        """The nearest matrices of V's structure to a stack of symmetric ones, in Frobenius norm.

        Those matrices must form a linear space that holds I and is closed under squaring, as the
        diagonal, block-diagonal and isotropic ones do. Then it also holds their inverses and roots.
        """
        return matrices

    def check_structure(self, dim: int) -> None:
        """Try `restrict` on random matrices, since the bounds and the optimiser rely on it."""
        noise = np.random.default_rng(0).standard_normal((2, dim, dim))
        trials, identity = noise + noise.mT, np.eye(dim)[None]
        inside = self.restrict(trials.copy())
        if not (
            np.shape(inside) == trials.shape
            and np.allclose(inside, inside.mT)
            and all(np.allclose(self.restrict(m.copy()), m) for m in (identity, inside @ inside))
            and np.isclose(np.sum(inside[0] * (trials[1] - inside[1])) / dim, 0)
        ):
            raise InputError(
                f"{type(self).__name__}.restrict must be the orthogonal projection onto a space of "
                "symmetric matrices that holds the identity and is closed under squaring."
            )


@dataclass(frozen=True, kw_only=True)
class DiagonalFamily(Family):
    """The mean-field family: the members of `Family` whose covariance is diagonal."""

    def restrict(self, matrices: Array) -> Array:
        return np.asarray(matrices * np.eye(matrices.shape[-1]))


FAMILIES: dict[str, type[Family]] = {"full": Family, "diagonal": DiagonalFamily}
FAMILY = Option.word("family", "full", "The structure of q's covariance", FAMILIES)
