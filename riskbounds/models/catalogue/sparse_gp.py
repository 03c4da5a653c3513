"""The sparse Gaussian process, in whitened coordinates."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.core.validation import Array
from riskbounds.models.kernels import (
    MAX_INDUCING_POINTS,
    InducingFeatures,
    Kernel,
    choose_inducing_points,
)
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.likelihoods.logistic import Logistic
from riskbounds.models.model import ALGORITHM
from riskbounds.models.rows import Rows
from riskbounds.models.score_model import LinearModel
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family
from riskbounds.theory.problem import LossConstants


def _count_or_points(name: str, value: Any) -> int | Array:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return validation.integer(name, value, at_most=MAX_INDUCING_POINTS)
    points = validation.array(name, value, ndim=(1, 2))
    return points.reshape(len(points), -1)


_LIKELIHOODS: dict[str, type[Gaussian | Logistic]] = {"gaussian": Gaussian, "logistic": Logistic}
LIKELIHOOD = Option.word("likelihood", "gaussian", "sparse-gp: the likelihood", _LIKELIHOODS)
INDUCING = Option(
    "inducing",
    10,
    "sparse-gp: M, the number of k-means inducing points; or the points.",
    _count_or_points,
    "count",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class SparseGPModel(LinearModel):
    """The features a(x) have ‖a(x)‖² ≤ k(x, x), wherever x and the inducing points lie.

    Averaging over f given w raises no constant, whether outside the logarithm or inside.
    """

    algorithm: str
    kernel: Kernel
    inducing: int | Array

    options = (*LinearModel.options, ALGORITHM, LIKELIHOOD, *Kernel.options, INDUCING)
    assumption = "the kernel and inducing points do not depend on the sample"
    latent = True

    def __post_init__(self) -> None:
        self.kernel.check_inputs(self.dim)
        if not isinstance(self.inducing, int) and (columns := self.inducing.shape[1]) != self.dim:
            raise InputError(f"`inducing` has {columns} columns, but `dim` is {self.dim}.")

    @classmethod
    def from_keywords(cls, keywords: Keywords, rows: Rows | None) -> Self:
        if rows is not None and not keywords.given.get(LIKELIHOOD):
            labelled = np.unique(rows.targets).tolist() == [-1, 1] and not keywords.given.get(
                "target_bound"
            )
            keywords.given[LIKELIHOOD] = "logistic" if labelled else None
        likelihood = keywords.chosen(LIKELIHOOD, _LIKELIHOODS)
        kernel = keywords.given.get("kernel")
        return cls.of(
            likelihood,
            keywords,
            rows,
            **keywords.read((ALGORITHM, INDUCING)),
            kernel=keywords.part(kernel if isinstance(kernel, Kernel) else Kernel),
        )

    @property
    def parameter_count(self) -> int:
        return self.inducing if isinstance(self.inducing, int) else len(self.inducing)

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.algorithm)

    def default_prior_variance(self, family: Family) -> float:
        return 1.0

    def score_norm(self, ops: Arithmetic[Value]) -> Value:
        return ops.sqrt(ops.number(self.kernel.variance))

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        scaled, norm = super().constants(ops), self.score_norm(ops)
        if self.criterion.pools_weights:
            return replace(scaled, convex_lipschitz=None)
        if self.criterion.pools_latent:
            return scaled
        # The loss now also grows with E|f − aᵀw|, which is at most √(2k(x, x)/π).
        offset = scaled.growth_offset
        offset = None if offset is None else offset + norm * ops.sqrt(2 / ops.pi)
        return replace(scaled, central_law=None, growth_offset=offset)

    def features(self, inputs: Array, rng: "np.random.Generator") -> InducingFeatures:
        if not isinstance(self.inducing, int):
            return InducingFeatures(self.kernel, self.inducing)
        # Too few distinct rows repeat, which changes no function but keeps M as the bounds have it.
        chosen = choose_inducing_points(inputs, self.inducing, self.kernel, rng=rng)
        return InducingFeatures(self.kernel, np.resize(chosen, (self.inducing, self.dim)))

    @property
    def _truth_is_best(self) -> bool:
        # Latent noise outside the logarithm flattens a label's loss, which moves the best point.
        shifted = self.likelihood.binary and not self.criterion.pools_latent
        return super()._truth_is_best and not shifted

    def _scaled(self, inputs: Array) -> tuple[Array, str]:
        typical = np.sqrt(np.mean(np.linalg.norm(inputs, axis=1) ** 2))
        how = f"to a root mean square norm of {self.input_norm:g}"
        return inputs * (self.input_norm / typical), how


MODEL = SparseGPModel
