"""A likelihood given as an expression. Its constants are proved on the whole line, or not used."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.options import Option, unchecked
from riskbounds.core.validation import Array
from riskbounds.models.averages import Averages, OfScores
from riskbounds.models.likelihood import SMOOTHING, Derivatives, Likelihood
from riskbounds.models.resolution import (
    coarsest_resolution,
    curvature_shown,
    measured_resolution,
    sharpest_place,
)
from riskbounds.models.samplers import NamedSampler
from riskbounds.report.typesetting import typeset
from riskbounds.theory.problem import LossConstants

# Bounds divide by their constants, and any larger number is a valid constant too.
_LEAST_CONSTANT = 1e-12
_GENTLE = 1e10
_MOST_TARGETS = 64
# Kept for the process, since each chunk of a check brings a copy of its likelihood.
_RESOLUTIONS: dict[tuple[str, int, tuple[float, ...]], float | None] = {}


class Custom(Likelihood):
    """A loss that you write as an expression.

    Parameters
    ----------
    loss
        −log p(y|f), as text or a SymPy expression in f and y. Without y it is a function of the
        margin y·f, or of the residual y − f.
    where
        The values of other symbols, as for `curvature`. It may also say what y can be.
    labels
        "binary" for y = ±1, or "real". By default it follows the loss's form.
    smoothing
        α, in −log((1−α)p + α). With 0 it is the plain log loss.
    sampler
        How `check` simulates y: a name such as "student-t:4", a function of (scores, rng), or
        "model" for the law P(y) ∝ exp(−ℓ) of two labels.

    Examples
    --------
    >>> from riskbounds.models import Custom
    >>> Custom("log(1 + exp(-y*f))").binary
    True
    """

    options = (
        Option("loss", None, "custom: −log p(y|f), an expression in f and y.", unchecked, "text"),
        Option(
            "where",
            None,
            "custom: NAME=VALUE, for another symbol of the loss. Repeatable.",
            unchecked,
            "texts",
        ),
        Option("labels", None, "custom: binary for y = ±1, or real.", unchecked, "text"),
        SMOOTHING,
        Option(
            "sampler",
            None,
            "custom: how to simulate y, such as probit, student-t:4 or model.",
            unchecked,
            "text",
        ),
    )

    def __init__(
        self,
        loss: Any,
        *,
        where: Any = None,
        labels: str | None = None,
        smoothing: float = 0.0,
        sampler: "str | Callable[[Array, np.random.Generator], Array] | None" = None,
    ) -> None:
        # Every command reads this module for its options, and the prover is slow to import.
        from riskbounds.models.written_loss import WrittenLoss

        self._own_law = sampler == "model"
        self._sampler = sampler
        if not (sampler is None or self._own_law or callable(sampler)):
            self._sampler = NamedSampler.of(sampler)
        draws_labels = self._own_law or getattr(self._sampler, "binary", None)
        self._written = written = WrittenLoss.of(loss, where, labels, smoothing, draws_labels)
        if self._own_law and not written.is_normalised():
            raise InputError(
                "`sampler` can be model only if y has two values, whose probabilities exp(−ℓ) "
                "can be shown to have the same sum at every f."
            )
        self._options: dict[str, Any] = {
            "loss": loss if isinstance(loss, str) else str(loss),
            "where": written.where,
            "labels": "binary" if self.binary else "real",
            "smoothing": written.smoothing,
            "sampler": sampler,
        }

    def __repr__(self) -> str:
        return f"Custom({', '.join(f'{k}={v!r}' for k, v in self._options.items())})"

    def given_options(self) -> dict[str, Any]:
        return dict(self._options)

    @property
    def binary(self) -> bool:
        return self._written.binary

    @cached_property
    def resolution(self) -> float:
        return measured_resolution(self._trial, self._sharpest)

    @cached_property
    def _sharpest(self) -> float:
        return sharpest_place(partial(self.loss, target=self._written.some_targets))

    @cached_property
    def _coarsest(self) -> float:
        return coarsest_resolution(self._trial, self.resolution, self._sharpest)

    def _trial(
        self, means: Array, variance: Array, resolution: float, targets: Array | None = None
    ) -> Array:
        averages = Averages(self.loss, self.switches, resolution, refinements=0)
        return averages.gibbs(
            means, variance, self._written.some_targets if targets is None else targets
        )

    def resolution_at(self, targets: Array, reach: float) -> float | None:
        """Its own was found by samples, which a narrow dip escapes. So each target is scanned."""
        if super().resolution_at(targets, reach) is None:
            return None
        values, reach = np.unique(self._as_written(targets)), math.ceil(reach)
        if self._written.is_of_residual and self._written.targets.interval:
            # The scans at these targets meet every residual.
            ends = np.floor(values[0] / reach), np.ceil(values[-1] / reach)
            count = min(int(ends[1] - ends[0]), _MOST_TARGETS) + 1
            values = np.unique(self._written.nearest_targets(reach * np.linspace(*ends, count)))
        if len(values) > _MOST_TARGETS:
            return None
        if (box := (repr(self._written), reach, tuple(values.tolist()))) not in _RESOLUTIONS:
            resolution = self._at_size(values)
            most = curvature_shown(partial(self.loss, target=values), reach, resolution / 8)
            # A dip has a high curvature at its bottom, so a proved bound limits its depth.
            is_shown = most is not None and (
                _is_within(self._proved.hessian, most)
                or _is_within(self._written.curvature_on(*box[1:]), most)
            )
            _RESOLUTIONS[box] = resolution if is_shown else None
        return _RESOLUTIONS[box]

    def _at_size(self, target: Array) -> float:
        """The resolution, which may be finer at targets as large as these, as for ℓ(y·f)."""
        written, largest = self._written, float(np.max(np.abs(target)))
        if not (largest > 1 and written.targets.interval) or written.is_of_residual:
            return self.resolution
        if (size := 2 ** math.ceil(math.log2(largest))) not in self._by_size:
            ends = written.nearest_targets(np.array([-size, size], dtype=float))
            place = sharpest_place(partial(self.loss, target=ends))
            trial = partial(self._trial, targets=ends)
            self._by_size[size] = measured_resolution(trial, place, self.resolution)
        return min(self.resolution, self._by_size[size])

    @cached_property
    def _by_size(self) -> dict[int, float]:
        return {}

    def _resolution_for(self, variance: Array, target: Array) -> float:
        if (resolution := self._at_size(target)) < self.resolution:
            return resolution
        width = 2 * float(np.sqrt(np.max(variance)))
        return min(width, self._coarsest) if width > 4 * self.resolution else self.resolution

    @property
    def switches(self) -> OfScores | None:
        return self._switches if self._written.has_kinks else None

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        proved = self._proved
        numbers: dict[str, Any] = {
            name: ops.number(max(value, _LEAST_CONSTANT))
            for name in ("hessian", "loss_range", "convex_lipschitz")
            if (value := getattr(proved, name)) is not None
        }
        return replace(proved, **numbers)

    def loss(self, score: Array, target: Array) -> Derivatives:
        return self._written.derivatives(score, self._as_written(target))

    def _switches(self, score: Array, target: Array) -> Array:
        return self._written.switches(score, self._as_written(target))

    def _as_written(self, target: Array) -> Array:
        if self._written.bits:
            # The rest of the library codes two classes as ±1.
            target = np.where(target == -1, 0.0, target)
        self._written.check_targets(target)
        return target

    def sample(self, score: Array, rng: "np.random.Generator") -> Array:
        if self._own_law:
            labels, chances = self._law(score, np.zeros(()))
            return np.asarray(np.where(rng.random(score.shape) < chances[0], *labels))
        if not callable(self._sampler):
            raise InputError("To check a custom loss, give `sampler` to simulate y, or `data`.")
        drawn, targets = np.asarray(self._sampler(score, rng), dtype=float), self._written.targets
        if drawn.shape != score.shape or not np.isfinite(drawn).all():
            raise InputError("`sampler` must return one finite target for each score.")
        if getattr(self._sampler, "binary", False):
            if targets.interval or len(targets.values) != 2:
                raise InputError(f"`sampler` draws labels, but `loss` is stated for y={targets}.")
            drawn = self._written.some_targets[(drawn > 0).astype(int)]
        self._written.check_targets(drawn)
        return drawn

    @property
    def allowed_targets(self) -> str:
        return super().allowed_targets if self.binary else f"in {self._written.targets}"

    def nearest_targets(self, values: Array, bound: float) -> Array:
        nearest = super().nearest_targets(values, bound)
        return nearest if self.binary else self._written.nearest_targets(nearest)

    def outcomes(self, score: Array, variance: Array) -> tuple[Array, Array] | None:
        return self._law(score, variance) if self._own_law else None

    def pilot(self) -> "Custom":
        return self._unsmoothed or self

    @cached_property
    def _unsmoothed(self) -> "Custom | None":
        """The plain loss, unless it grows so fast, or is infinite, that it would be no help."""
        if not self._written.smoothing:
            return None
        plain = Custom(self._written.plain, where=self._options["where"])
        values = plain.loss(np.linspace(-40, 40, 81)[:, None], self._written.some_targets)
        return plain if np.all(np.abs(values) < _GENTLE) else None

    def _law(self, score: Array, variance: Array) -> tuple[Array, Array]:
        """P(y) ∝ E exp(−ℓ), whose normaliser is known to be a constant."""
        values = self._written.some_targets
        labels = np.multiply.outer(values, np.ones_like(score))
        chances = np.exp(-np.array([self.bayes(score, variance, row)[0] for row in labels]))
        return labels, chances / chances.sum(axis=0)

    @cached_property
    def _proved(self) -> LossConstants[Any]:
        """In floats, which `constants` brings into an arithmetic."""
        from riskbounds.theory.shapes.written import WrittenShape

        prover = self._written.prover()
        hessian, loss_range = prover.curvature.upper, prover.range.upper
        # Only an unbounded loss can be convex, or outgrow the prior.
        unbounded = hessian is not None and loss_range is None
        return LossConstants(
            hessian=hessian,
            loss_range=loss_range,
            convex_lipschitz=prover.slope.upper if unbounded and prover.convex else None,
            convex=loss_range is None and bool(prover.convex),
            central_law=typeset("$P(y|x) ∝ exp(−ℓ(w*ᵀx, y))$") if self._own_law else None,
            shape=WrittenShape(prover),
            assumptions=(f"the data and the loss keep to {' and '.join(self._options['where'])}",),
        )


def _is_within(bound: float | None, most: float) -> bool:
    return bound is not None and bound <= most


LIKELIHOOD = Custom
