"""VI for a linear predictor, from arrays."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimiser import GaussianFit, check_dimension, minimise
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior

# Enough for NumPy, which lets other threads run, to take most of a part's time.
_PART_ROWS = 100_000


def fit_linear(
    likelihood: Likelihood,
    inputs: Any,
    targets: Any,
    *,
    prior_mean: Any = 0.0,
    prior_variance: Any = 1.0,
    family: Family | None = None,
    eta: float = 1.0,
    jobs: int | None = None,
) -> GaussianFit:
    """Minimise Σ E_q ℓ(wᵀx, y) + KL(q‖prior)/η over full-covariance Gaussians in `family`.

    `inputs` has shape (n, M), or (replicates, n, M) for many data sets at once. Binary targets
    may be 0/1 or ±1. A batch is shared among `jobs` threads, by default one a core, and the
    fits do not depend on how many.
    """
    if not isinstance(likelihood, Likelihood):
        validation.refuse("likelihood", likelihood, "a models.Likelihood, such as Logistic()")
    inputs = validation.array("inputs", inputs, ndim=(2, 3))
    targets = checked_targets(likelihood, targets, inputs.shape[:-1])
    jobs = validation.integer("jobs", (os.cpu_count() or 1) if jobs is None else jobs)

    def fitted(samples: slice | None) -> GaussianFit:
        risk = ScoreRisk(
            likelihood=likelihood,
            features=np.ascontiguousarray(inputs[samples].mT),
            targets=targets[samples],
            weights=np.ones(targets[samples].shape),
        )
        objective = objective_of(risk, prior_mean, prior_variance, family, eta)
        return GaussianFit.of(minimise(objective), objective, batched=samples is not None)

    if inputs.ndim == 2:
        return fitted(None)
    size = max(1, _PART_ROWS // inputs.shape[1])
    parts = [slice(first, first + size) for first in range(0, len(inputs), size)]
    with ThreadPoolExecutor(jobs) as threads:
        fields = zip(*(vars(fit).values() for fit in threads.map(fitted, parts)), strict=True)
        return GaussianFit(*map(np.concatenate, fields))


def objective_of(
    risk: Risk, prior_mean: Any, prior_variance: Any, family: Family | None, eta: float
) -> Objective:
    """The objective for the options that every fitting function takes."""
    if not isinstance(family, Family | None):
        validation.refuse("family", family, "a theory.Family")
    check_dimension(risk.dim)
    prior = Prior.of(risk.dim, mean=prior_mean, variance=prior_variance)
    return Objective(risk, prior, family or Family(), validation.positive("eta", eta))


def checked_targets(likelihood: Likelihood, targets: Any, shape: tuple[int, ...]) -> Array:
    """One target a row, flat even if given as a column, and ±1 if they are labels."""
    values = validation.array("targets", targets, ndim=(1, 2, 3))
    if values.shape not in (shape, (*shape, 1)):
        raise InputError(f"`targets` has shape {values.shape}, but the inputs need {shape}.")
    values = values.reshape(shape)
    if not likelihood.binary or np.all(np.abs(values) == 1):
        return values
    if not np.all((values == 0) | (values == 1)):
        validation.refuse("targets", np.unique(values), "labels 0 and 1, or −1 and 1")
    return np.where(values == 1, 1.0, -1.0)
