"""A user's function as an algorithm. None of our bounds covers it."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import Algorithm, Batch, Fits, VariationalInference
from riskbounds.theory.bounds.record import Method

_ROUNDING = 1e-8


@dataclass(frozen=True, kw_only=True)
class UsersFit(Algorithm):
    """`function(inputs, targets)` gives a mean and a covariance.

    If it has an argument `weights`, it gets each distinct row once, with its count. If it has
    `rng`, it gets the replicate's generator.
    """

    name = "user"
    method = Method.USERS_FIT
    batch_size = 100
    deterministic = False
    function: Callable[..., Any]
    compared: bool = True
    """Whether VI is run too, to see how far the fit's objective lies above the optimum."""

    def __post_init__(self) -> None:
        if not callable(self.function):
            validation.refuse("fit", self.function, "a function of inputs and targets")

    def for_search(self) -> "UsersFit":
        return replace(self, compared=False)

    def extra_work(self, entries: int) -> float:
        return 0.5 + (0 if "weights" in self._arguments else entries * 1e-4)

    @property
    def _arguments(self) -> Collection[str]:
        return inspect.signature(self.function).parameters

    def fit(self, batch: Batch, looser: Fits | None) -> Fits:
        objective = batch.objective
        wanted = self._arguments
        results = []
        for index, rng in enumerate(batch.generators):
            sample = objective.risk.observed(index)
            rows = sample[sample.weights > 0] if "weights" in wanted else _in_full(sample, rng)
            extra = {"weights": rows.weights, "rng": rng}
            result = self.function(
                rows.inputs, rows.targets, **{k: extra[k] for k in extra if k in wanted}
            )
            results.append(_mean_and_covariance(result, objective.prior.dim))
        q = Gaussians.of(*map(np.array, zip(*results, strict=True)))
        with np.errstate(divide="ignore"):
            kl = np.where(q.variances.all(axis=1), q.kl(objective.prior), np.inf)
        gain: Array | float = np.nan
        if self.compared:
            optimum = VariationalInference(floor=self.floor).fit(batch, None).atoms
            gain = objective.value(optimum) - objective.risk.value(q) - kl / objective.eta
        return Fits(atoms=q, kl=kl, converged=np.ones(len(q), dtype=bool), gain=gain)


def _in_full(sample: Rows, rng: np.random.Generator) -> Rows:
    """A row for each draw, in random order, as a fit that reads them in turn must see them."""
    entries = sample.weights.sum() * sample.inputs.shape[1]
    what = "For a `fit` that takes no argument `weights`, n × M"
    validation.within_limit(what, entries, MAX_SAMPLE_ENTRIES)
    return sample[rng.permutation(np.repeat(np.arange(len(sample)), sample.weights.astype(int)))]


def _mean_and_covariance(result: Any, dim: int) -> tuple[Array, Array]:
    pair = (result.mean, result.covariance) if hasattr(result, "covariance") else result
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        validation.refuse("fit", result, "a function that returns (mean, covariance)")
    mean = validation.array("fit's mean", pair[0], ndim=(0, 1)).reshape(-1)
    spread = validation.array("fit's covariance", pair[1], ndim=(0, 1, 2))
    if mean.shape != (dim,) or any(length != dim for length in spread.shape):
        raise InputError(
            f"`fit` returned shapes {mean.shape} and {spread.shape}, but w has dimension {dim}."
        )
    covariance = spread if spread.ndim == 2 else spread * np.eye(dim)
    rounding = _ROUNDING * np.abs(covariance).max()
    skew = np.abs(covariance - covariance.T).max()
    if skew > 100 * rounding or np.linalg.eigvalsh(covariance)[0] < -rounding:
        raise InputError("`fit` returned a covariance that is not symmetric positive semidefinite.")
    return mean.copy(), (covariance + covariance.T) / 2
