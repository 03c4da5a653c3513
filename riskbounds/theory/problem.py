"""What a bound consumes: a loss's constants and an algorithm's hyperparameters, never a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS
from riskbounds.theory.divergence import Spectrum
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior


@dataclass(frozen=True, kw_only=True)
class LossConstants:
    """What is known of a loss ℓ(w, z), in one arithmetic. None means infinite or not known."""

    hessian: Value = None
    """B_H: no eigenvalue of the Hessian in w exceeds it."""
    printed_hessian: Value = None
    """B_H as the supplement gives it."""
    trace: Value = None
    """T: the Hessian's trace does not exceed it."""
    loss_range: Value = None
    """u = sup ℓ − inf ℓ."""
    convex_lipschitz: Value = None
    """ρ, given only if ℓ is convex in w as well as ρ-Lipschitz."""
    growth_offset: Value = None
    """c, if 0 ≤ ℓ ≤ c + |wᵀx|."""
    quadratic: bool = False
    """Whether ℓ is a quadratic in w, so that Ψ can be infinite once λ·s_max·B_H ≥ 1."""
    input_norm: Value = None
    """B_x ≥ ‖x‖, if ℓ depends on w through wᵀx alone."""
    regression_noise: Value = None
    """σ_Y, for sparse GP regression."""
    central_law: str | None = None
    """A law of the data under which E exp(ℓ(w*) − ℓ(w)) ≤ 1 for every w."""
    no_hessian: str | None = None
    """Why there is no B_H, if there is none."""
    not_gibbs: str | None = None
    """Why the algorithm's loss of q is not E_q ℓ(w), if it is not."""
    assumptions: tuple[str, ...] = ()
    """What the constants rest on, in words."""


@dataclass(frozen=True, kw_only=True)
class Quantities:
    """Every number that a bound's formula reads, in one arithmetic."""

    loss: LossConstants
    dim: Value
    eta: Value
    delta: Value
    mean_norm: Value
    max_variance: Value
    prior_mean_norm: Value
    spectrum: Spectrum
    psi_variance: Value = None
    psi_scale: Value = None
    target_bound: Value = None

    @property
    def radius(self) -> Value:
        """‖μ‖ + B_m, which bounds ‖m − μ‖."""
        return self.prior_mean_norm + self.mean_norm


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A loss, a prior, the family Q and η, with any choices that the user has fixed.

    A floor of 0 in `family` leaves b_V to each bound.
    """

    loss: Callable[[Arithmetic], LossConstants]
    prior: Prior
    family: Family
    eta: float = 1.0
    delta: float = 0.05
    lambda_: float | None = None
    psi: str | None = None
    psi_variance: float | None = None
    psi_scale: float | None = None
    target_bound: float | None = None
    data_from_model: bool = True

    def quantities(self, ops: Arithmetic) -> Quantities:
        def optional(number: float | None) -> Value:
            return None if number is None else ops.number(number)

        return Quantities(
            loss=self.loss(ops),
            dim=ops.number(self.prior.dim),
            eta=ops.number(self.eta),
            delta=ops.number(self.delta),
            mean_norm=ops.number(self.family.mean_norm),
            max_variance=ops.number(self.family.max_variance),
            prior_mean_norm=self.prior.mean_norm(ops),
            spectrum=self.prior.spectrum(ops),
            psi_variance=optional(self.psi_variance),
            psi_scale=optional(self.psi_scale),
            target_bound=optional(self.target_bound),
        )

    @cached_property
    def floats(self) -> Quantities:
        """The quantities that searches run on."""
        with np.errstate(over="ignore"):
            return self.quantities(FLOATS)
