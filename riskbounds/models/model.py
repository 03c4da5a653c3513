"""The models that bounds are asked about, and the `Problem` that each poses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.models.kernels import Kernel
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.likelihoods import LIKELIHOODS, likelihood_class
from riskbounds.models.setting import Setting
from riskbounds.theory import losses
from riskbounds.theory.divergence import default_prior_variance
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.problem import LossConstants, Problem
from riskbounds.theory.psi_rules import PSI_RULES

MODELS = (*LIKELIHOODS, "ctm", "sparse-gp")

_PSI_OPTIONS = ("psi_variance", "psi_scale")
_ALGORITHM_OPTIONS = (
    *("mean_norm", "max_variance", "min_variance", "prior_mean", "prior_variance"),
    *("eta", "lambda_", "delta", "psi", *_PSI_OPTIONS),
)
_NOT_GIBBS = "no bound covers 2D, whose loss is not an average over q"


@dataclass(frozen=True)
class Model(ABC):
    """A loss ℓ(w, z) and the setting that it was asked about in."""

    name: str
    setting: Setting

    @property
    @abstractmethod
    def dim(self) -> int:
        """M, the dimension of w."""

    @property
    @abstractmethod
    def options(self) -> tuple[str, ...]:
        """The options that shape this model, besides those of the VI algorithm."""

    @abstractmethod
    def constants(self, ops: Arithmetic) -> LossConstants: ...

    @property
    def algorithm(self) -> str:
        return self.setting.algorithm if "algorithm" in self.options else "2Bi"

    @property
    def bound_names(self) -> tuple[str, ...]:
        return ("paper", "paper-rate", "sharp", "fast", "stability")

    def default_prior_variance(self) -> float:
        limits = (self.setting.mean_norm, self.setting.max_variance)
        return float(default_prior_variance(FLOATS, self.dim, *limits))

    @cached_property
    def problem(self) -> Problem:
        setting = self.setting
        if setting.psi is None and (setting.psi_variance or setting.psi_scale):
            raise InputError("`psi_variance` and `psi_scale` need `psi` to name an assumption.")
        variance = setting.prior_variance
        variance = self.default_prior_variance() if variance is None else variance
        return Problem(
            loss=self.constants,
            prior=Prior.of(self.dim, mean=setting.prior_mean, variance=variance),
            family=Family(
                mean_norm=setting.mean_norm,
                min_variance=setting.min_variance or 0.0,
                max_variance=setting.max_variance,
            ),
            eta=setting.eta,
            delta=setting.delta,
            lambda_=setting.lambda_,
            psi=setting.psi,
            psi_variance=setting.psi_variance,
            psi_scale=setting.psi_scale,
            target_bound=setting.target_bound,
        )

    def full_setting(self) -> dict[str, Any]:
        """The arguments that give this model again, with the default prior spelled out."""
        resolved = replace(self.setting, prior_variance=self.problem.prior.variance)
        return {"model": self.name, **resolved.as_options(self.options + _ALGORITHM_OPTIONS)}

    def remarks(self, given: Mapping[str, Any]) -> tuple[str, ...]:
        """A note for each option that was given but plays no part in this model."""
        used = self.full_setting()
        idle = {name: self.name for name in given if name.rstrip("_") not in used}
        if psi := self.setting.psi:
            unread = (name for name in _PSI_OPTIONS if f"`{name}`" not in PSI_RULES[psi].needs)
            idle |= dict.fromkeys(unread, f"the {psi} bound on Ψ")
        return tuple(
            f"`{name}` has no effect on {subject}."
            for name, subject in idle.items()
            if given.get(name) is not None
        )


@dataclass(frozen=True)
class LinearModel(Model):
    """A likelihood of the score wᵀx, with ‖x‖ ≤ B_x."""

    likelihood: Likelihood

    @property
    def dim(self) -> int:
        return self.setting.dim

    @property
    def options(self) -> tuple[str, ...]:
        return ("dim", "input_norm", *self.likelihood.options)

    def constants(self, ops: Arithmetic) -> LossConstants:
        scaled = _scaled(self.likelihood.constants(ops), ops.number(self.setting.input_norm))
        return replace(
            scaled, regression_noise=None, assumptions=("‖x‖ ≤ B_x", *scaled.assumptions)
        )


@dataclass(frozen=True)
class SparseGPModel(Model):
    """A sparse GP in whitened coordinates, where ‖a(x)‖² ≤ k(x, x) wherever x and U lie.

    Averaging over f given w raises no constant, whether outside the logarithm or inside.
    """

    likelihood: Likelihood

    def __post_init__(self) -> None:
        self.kernel.check_inputs(self.setting.dim)
        shape = getattr(self.setting.inducing, "shape", None)
        if shape and shape[1] != self.setting.dim:
            raise InputError(f"`inducing` has {shape[1]} columns, but `dim` is {self.setting.dim}.")

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.setting.kernel, self.setting.length_scale, self.setting.kernel_variance)

    @property
    def dim(self) -> int:
        inducing = self.setting.inducing
        return inducing if isinstance(inducing, int) else len(inducing)

    @property
    def options(self) -> tuple[str, ...]:
        own = ("algorithm", "likelihood", "kernel", "length_scale", "kernel_variance", "inducing")
        regression = () if self.likelihood.binary else ("target_bound",)
        return ("dim", "input_norm", *own, *regression, *self.likelihood.options)

    @property
    def bound_names(self) -> tuple[str, ...]:
        return (*super().bound_names, "surrogate")

    def default_prior_variance(self) -> float:
        return 1.0

    def constants(self, ops: Arithmetic) -> LossConstants:
        norm = ops.sqrt(ops.number(self.setting.kernel_variance))
        scaled = _scaled(self.likelihood.constants(ops), norm)
        fixed = "the kernel and inducing points do not depend on the sample"
        scaled = replace(scaled, assumptions=(fixed, *scaled.assumptions))
        if self.algorithm == "2D":
            return replace(scaled, not_gibbs=_NOT_GIBBS, convex_lipschitz=None)
        if self.algorithm == "2Bi":
            return scaled
        # Under 2A the loss also grows with E|f − aᵀw|, which is at most √(2k(x, x)/π).
        offset = scaled.growth_offset
        offset = None if offset is None else offset + norm * ops.sqrt(2 / ops.pi)
        return replace(scaled, central_law=None, growth_offset=offset)


@dataclass(frozen=True)
class TopicModel(Model):
    """The correlated topic model of one document: z is a word, and w sets the topics' shares."""

    options = ("algorithm", "topics", "topic_floor", "words")

    @property
    def dim(self) -> int:
        return self.setting.topics - 1

    def remarks(self, given: Mapping[str, Any]) -> tuple[str, ...]:
        most = 1 / self.setting.topic_floor
        crowded = f"This `topic_floor` is possible only with at most {most // 1:.0f} words."
        return super().remarks(given) + (crowded,) * (self.setting.words > most)

    def constants(self, ops: Arithmetic) -> LossConstants:
        shape = (self.setting.topics, self.setting.topic_floor)
        shared = LossConstants(
            loss_range=losses.log_loss_range(ops, self.setting.topic_floor),
            assumptions=("every entry of every topic is at least γ",),
        )
        if self.algorithm == "2D":
            return replace(shared, not_gibbs=_NOT_GIBBS)
        if self.algorithm == "2A":
            hessian = losses.topic_hessian_2a(ops, *shape)
            return replace(shared, hessian=hessian, trace=hessian)
        return replace(
            shared,
            hessian=losses.topic_hessian(ops, *shape),
            printed_hessian=losses.topic_hessian_printed(ops),
            trace=losses.topic_trace(ops, *shape),
            central_law="each word is drawn from p(y|w*)",
        )


def build_model(model: str | Likelihood | None, options: Mapping[str, Any]) -> Model:
    """The model of this name, or the linear model of this likelihood."""
    if isinstance(model, Likelihood):
        own = model.given_options()
        for name, value in own.items():
            if isinstance(options.get(name), int | float) and options[name] != value:
                validation.refuse(name, options[name], f"left to the likelihood, which has {value}")
        return LinearModel(type(model).__name__.lower(), Setting.of({**options, **own}), model)
    name, setting = validation.choice("model", model, MODELS), Setting.of(options)
    if name == "ctm":
        return TopicModel(name, setting)
    if name == "sparse-gp":
        likelihood = likelihood_class(setting.likelihood).from_setting(setting)
        return SparseGPModel(name, setting, likelihood)
    likelihood = likelihood_class(name).from_setting(setting)
    return LinearModel(name, replace(setting, **likelihood.given_options()), likelihood)


def _scaled(in_score: LossConstants, norm: Value) -> LossConstants:
    """From constants in the score aᵀw to constants in w, where ‖a‖ ≤ `norm`."""

    def times(constant: Value, factor: Value) -> Value:
        return None if constant is None else constant * factor

    hessian = times(in_score.hessian, norm * norm)
    return replace(
        in_score,
        hessian=hessian,
        trace=hessian,
        printed_hessian=times(in_score.printed_hessian, norm * norm),
        convex_lipschitz=times(in_score.convex_lipschitz, norm),
        input_norm=norm,
    )
