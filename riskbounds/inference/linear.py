"""VI for a linear predictor, from arrays."""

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
from riskbounds.theory.gaussian import Family, Prior


def fit_linear(
    likelihood: Likelihood,
    inputs: Any,
    targets: Any,
    *,
    prior_mean: Any = 0.0,
    prior_variance: Any = 1.0,
    family: Family | None = None,
    eta: float = 1.0,
) -> GaussianFit:
    """Minimise Σ E_q ℓ(wᵀx, y) + KL(q‖prior)/η over full-covariance Gaussians in `family`.

    `inputs` has shape (n, M), or (replicates, n, M) for many data sets at once. Binary targets
    may be 0/1 or ±1. The fit is deterministic.
    """
    if not isinstance(likelihood, Likelihood):
        validation.refuse("likelihood", likelihood, "a models.Likelihood, such as Logistic()")
    inputs = validation.array("inputs", inputs, ndim=(2, 3))
    targets = checked_targets(likelihood, targets, inputs.shape[:-1])
    rows, dim = inputs.shape[-2:]
    risk = ScoreRisk(
        likelihood=likelihood,
        features=np.ascontiguousarray(inputs.reshape(-1, rows, dim).mT),
        targets=targets.reshape(-1, rows),
        weights=np.ones(targets.shape).reshape(-1, rows),
    )
    objective = objective_of(risk, prior_mean, prior_variance, family, eta)
    return GaussianFit.of(minimise(objective), objective, batched=inputs.ndim == 3)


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
