"""The options of `certify` that say what is fitted and what is certified, checked together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskbounds.certificates.losses import LOSSES, CertifiedLoss, Miss, ZeroOne
from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.text import quoted
from riskbounds.models.kernels import CORRELATIONS, MAX_INDUCING_POINTS
from riskbounds.tables.dataset import Dataset

MODELS = ("linear", "sparse-gp")
PREDICTORS = ("gibbs", "point")
INDEPENDENT = ("all", "distinct")
BASES = ("plain", "curves")
_PRIOR_FRACTION, _MOST_PRIOR_DRAWS = 0.25, 50_000
_LEAST_PRIOR_DRAWS, _LEAST_CERTIFIED_DRAWS = 4, 8


@dataclass(frozen=True, kw_only=True)
class FitOptions(Record):
    """An option that does not apply is None, and so is one that the prior's part will settle."""

    model: str
    loss: str | None
    tolerance: float | None
    smoothing: float | None
    kernel: str | None
    inducing: int | None
    prior_fraction: float | None
    delta: float
    seed: int
    predictor: str
    basis: str | None
    independent: str | None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Check the options, fill in defaults, and refuse any that would have no effect."""
        model = validation.choice("model", options["model"], MODELS)
        loss = "zero-one" if options["loss"] == "0-1" else options["loss"]
        if loss is None and options["tolerance"] is not None:
            loss = "miss"
        loss = None if loss is None else validation.choice("loss", loss, LOSSES)

        def only_for(option: str, needed: str, name: str, default: Any = None) -> Any:
            applies = {"model": model, "loss": loss}[option] == needed
            if options.get(name) is not None and not applies:
                raise InputError(f"`{name}` applies only if `{option}` is {needed}.")
            return default if applies and options.get(name) is None else options.get(name)

        def optional(check: Any, name: str, value: Any, *arguments: Any, **limits: Any) -> Any:
            return None if value is None else check(name, value, *arguments, **limits)

        tolerance = only_for("loss", "miss", "tolerance")
        smoothing = only_for("loss", "log", "smoothing", 0.01)
        kernel = only_for("model", "sparse-gp", "kernel", "rbf")
        inducing = only_for("model", "sparse-gp", "inducing", 200)
        predictor = validation.choice("predictor", options.get("predictor") or "gibbs", PREDICTORS)
        basis = only_for("model", "linear", "basis")
        return cls(
            predictor=predictor,
            basis=optional(validation.choice, "basis", basis, BASES),
            independent=optional(
                validation.choice, "independent", options.get("independent"), INDEPENDENT
            ),
            model=model,
            loss=loss,
            tolerance=optional(validation.positive, "tolerance", tolerance),
            smoothing=optional(
                validation.real, "smoothing", smoothing, at_least=1e-12, at_most=0.5
            ),
            kernel=optional(validation.choice, "kernel", kernel, CORRELATIONS),
            inducing=optional(
                validation.integer, "inducing", inducing, at_most=MAX_INDUCING_POINTS
            ),
            prior_fraction=optional(
                validation.real, "prior_fraction", options["prior_fraction"], above=0, below=1
            ),
            delta=validation.real("delta", options["delta"], above=0, below=1),
            seed=validation.whole_seed(options["seed"], options.get("rng")),
        )

    def prior_draws(self, draws: int, unit: str) -> int:
        """How many of the draws, which are rows or groups, go to the prior."""
        default = min(int(_PRIOR_FRACTION * draws), _MOST_PRIOR_DRAWS)
        count = int(self.prior_fraction * draws) if self.prior_fraction else default
        if count < _LEAST_PRIOR_DRAWS or draws - count < _LEAST_CERTIFIED_DRAWS:
            raise InputError(
                f"The {draws:,} {unit} split into {count:,} for the prior and {draws - count:,} to "
                f"certify, but {_LEAST_PRIOR_DRAWS} and {_LEAST_CERTIFIED_DRAWS} are the least: "
                f"give more {unit}, or change `prior_fraction`."
            )
        return count

    def loss_for(self, part: Dataset) -> type[CertifiedLoss]:
        """The kind of loss. Where the certified rows would have decided it, refuse."""
        name = quoted(part.target_name)
        kind = LOSSES[self.loss] if self.loss else ZeroOne if part.binary else Miss
        kind.check_target(name, binary=part.binary)
        if not part.binary and self.tolerance is None and len(np.unique(part.target)) <= 2:
            raise InputError(
                f"{name} has more than two values, but not in the prior's part of the rows: "
                "set `positive` for classification, or `tolerance` for regression."
            )
        return kind
