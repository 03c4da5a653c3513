"""What a bound consumes: a loss's constants and an algorithm's hyperparameters, never a model."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.options import Option, unchecked
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.divergence import Spectrum
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.shapes.shape import Geometry, LossShape

PRIOR_MEAN = Option("prior_mean", 0.0, "μ: one number for all coordinates, or a list.", unchecked)
PRIOR_VARIANCE = Option(
    "prior_variance",
    None,
    "Σ: a number, a list or a matrix. By default B_V + B_m²/M; 1 for sparse-gp.",
    unchecked,
)
ETA = Option("eta", 1.0, "η: VI minimises the summed loss plus KL/η.")
TARGET_BOUND = Option("target_bound", None, "Y, a bound on |y|, for real targets.")

TARGET_RMS = Option("target_rms", None, "Y, with E[y²|x] ≤ Y². By default `target_bound`.")
_NO_SHAPE = LossShape()
_Known = TypeVar("_Known")


def known(value: _Known | None) -> _Known:
    """A constant or option that a bound's `why_not` has made sure of."""
    assert value is not None
    return value


@dataclass(frozen=True, kw_only=True)
class LossConstants(Generic[Value]):
    """How curved a loss ℓ(w, z) is, how large, and whether it is convex, in one arithmetic.

    None means infinite or not known.
    """

    hessian: Value | None = None
    """B_H: no eigenvalue of the Hessian in w exceeds it."""
    loss_range: Value | None = None
    """u = sup ℓ − inf ℓ."""
    growth_offset: Value | None = None
    """c, if 0 ≤ ℓ ≤ c + |wᵀx|."""
    convex: bool = False
    """Whether ℓ is convex in w."""
    convex_lipschitz: Value | None = None
    """ρ, given only if ℓ is convex in w as well as ρ-Lipschitz."""
    central_law: str | None = None
    """A law of the data under which E exp(ℓ(w*) − ℓ(w)) ≤ 1 for every w."""
    assumptions: tuple[str, ...] = ()
    """What the constants rest on, in words."""
    shape: LossShape = _NO_SHAPE
    """What else the form of a built-in loss gives the bounds."""


@dataclass(frozen=True, kw_only=True)
class Quantities(Generic[Value]):
    """Every number that a bound's formula reads, in one arithmetic.

    The properties and `option` are for a formula that applies only if their number is `known`.
    """

    loss: LossConstants[Value]
    score_norm: Value | None
    """B_x ≥ ‖x‖, if ℓ depends on w through scores wᵀx alone."""
    mean_trace: Value | None
    """T: the trace of the Hessian's mean under any q in Q does not exceed it."""
    printed_hessian: Value | None = None
    """B_H as the supplement gives it."""
    dim: Value
    eta: Value
    mean_norm: Value
    max_variance: Value
    prior_mean_norm: Value
    spectrum: Spectrum[Value]
    options: Mapping[str, Value | None]
    """Each numeric option. It is None if it is not set, or is not one number."""

    @property
    def radius(self) -> Value:
        """‖μ‖ + B_m, which bounds ‖m − μ‖."""
        return self.prior_mean_norm + self.mean_norm

    @property
    def hessian(self) -> Value:
        return known(self.loss.hessian)

    @property
    def trace(self) -> Value:
        return known(self.mean_trace)

    @property
    def loss_range(self) -> Value:
        return known(self.loss.loss_range)

    @property
    def input_norm(self) -> Value:
        return known(self.score_norm)

    @property
    def quadratic(self) -> bool:
        """Whether ℓ may grow as fast as ‖w‖², so that Ψ can be infinite once λ·s_max·B_H ≥ 1."""
        return (self.loss.convex and self.loss.convex_lipschitz is None) or self.loss.shape.steep

    def option(self, name: str) -> Value:
        return known(self.options[name])


class Loss(Protocol):
    """What the bounds may ask of a model."""

    latent: ClassVar[bool]

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]: ...

    def score_norm(self, ops: Arithmetic[Value]) -> Value | None: ...


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A loss, a prior, the family Q and η, with the value of every option.

    A floor of 0 in `family` leaves b_V to each bound.
    """

    loss: Loss
    prior: Prior
    family: Family
    eta: float = 1.0
    criterion: Criterion = Criterion.COLLAPSED
    options: Mapping[str, Any]
    data_from_model: bool = True
    measured: tuple[str, ...] = ()
    """The options that a population has set, and not the user."""

    def quantities(self, ops: Arithmetic[Value]) -> Quantities[Value]:
        loss, norm = self.loss.constants(ops), self.loss.score_norm(ops)
        trace = loss.shape.trace(ops, self.geometry)
        printed = loss.shape.printed_hessian(ops, self.geometry)
        if norm is not None:
            # The Hessian of a loss of one score has rank one.
            trace = loss.hessian if trace is None else trace
            printed = None if printed is None else printed * (norm * norm)
        return Quantities(
            loss=loss,
            score_norm=norm,
            mean_trace=trace,
            printed_hessian=printed,
            dim=ops.number(self.prior.dim),
            eta=ops.number(self.eta),
            mean_norm=ops.number(self.family.mean_norm),
            max_variance=ops.number(self.family.max_variance),
            prior_mean_norm=self.prior.mean_norm(ops),
            spectrum=self.prior.spectrum(ops),
            options={
                name: ops.number(value) if _is_number(value) else None
                for name, value in self.options.items()
                if not isinstance(value, str)
            },
        )

    @property
    def is_convex(self) -> bool:
        """Whether VI's objective, and the risk of a point, have no merely local optimum."""
        return self.floats.loss.convex and not self.criterion.pools_weights

    @property
    def shape(self) -> LossShape:
        return self.floats.loss.shape

    @cached_property
    def geometry(self) -> Geometry:
        with precision():
            norm = self.loss.score_norm(BALLS)
            input_norm = 1.0 if norm is None else upper(norm)
        limits = self.options.get(TARGET_BOUND), self.options.get(TARGET_RMS)
        return Geometry(
            dim=self.prior.dim,
            mean_norm=self.family.mean_norm,
            max_variance=self.family.max_variance,
            input_norm=input_norm,
            target_bound=limits[0],
            target_rms=min(filter(None, limits), default=None),
            latent=self.loss.latent,
            collapsed=self.criterion.pools_latent,
            bayes=self.criterion.pools_weights,
        )

    @cached_property
    def spread(self) -> float | None:
        """What no excess risk can pass: the loss's range, or else its spread over Q."""
        with precision():
            given = self.quantities(BALLS)
            if given.loss.loss_range is not None:
                return upper(given.loss_range)
            # A loss that reads the targets is linear in them, so their means given x suffice.
            by_means = replace(self.geometry, target_bound=self.geometry.target_rms)
            spread = self.shape.spread(by_means if self.shape.reads_targets else self.geometry)
            slope = given.loss.convex_lipschitz
            if spread is None and slope is not None and given.score_norm is not None:
                spread = upper(slope / given.score_norm * self.geometry.diameter(self.shape.scores))
        return spread if spread is not None and math.isfinite(spread) else None

    @cached_property
    def floats(self) -> Quantities[Floats]:
        """The quantities that searches run on."""
        with np.errstate(over="ignore"):
            return self.quantities(FLOATS)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)
