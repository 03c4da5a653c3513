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
from riskbounds.theory.families import FAMILIES, Family
from riskbounds.theory.gaussian import Prior

# Enough for NumPy, which lets other threads run, to take most of a part's time.
_PART_ROWS = 100_000
DEFAULT_RESTARTS = 4


def fit_linear(
    likelihood: Likelihood,
    inputs: Any,
    targets: Any,
    *,
    prior_mean: Any = 0.0,
    prior_variance: Any = 1.0,
    family: Family | str | None = None,
    eta: float = 1.0,
    jobs: int | None = None,
    weights: Any = None,
    restarts: int = DEFAULT_RESTARTS,
) -> GaussianFit:
    """Minimise Σ weight·E_q ℓ(wᵀx, y) + KL(q‖prior)/η over the Gaussians q in `family`.

    Parameters
    ----------
    likelihood : Likelihood
        The loss ℓ, such as `Logistic()`.
    inputs : array_like
        Of shape (n, M), or (replicates, n, M) for many data sets at once.
    targets : array_like
        One for each row of `inputs`. Labels may be 0/1 or ±1.
    prior_mean, prior_variance : float or array_like
        The prior N(μ, Σ). The variance is a number, a diagonal or a matrix.
    family : Family or {"full", "diagonal"}, optional
        The set Q. By default, all Gaussians.
    eta : float
        η. At 1 the objective is the negative ELBO.
    jobs : int, optional
        The threads that share a batch, by default one a core. The fits do not depend on it.
    weights : array_like, optional
        How many times each row counts, of shape (n,) or (replicates, n). The latter with inputs
        of shape (n, M) is a batch of data sets that share their rows.
    restarts : int
        Where the loss is not convex, the most further starts to try of each kind, narrow and
        wide. A convex loss needs none and gets none.

    Returns
    -------
    GaussianFit
        The fitted q. For a batch, every field has a first axis of replicates.

    Examples
    --------
    >>> from riskbounds.inference import fit_linear
    >>> from riskbounds.models import Gaussian
    >>> fit = fit_linear(Gaussian(), [[1.0], [2.0]], [1.0, 0.0], weights=[5, 1])
    >>> fit.mean.round(6), fit.covariance.round(6), fit.converged
    (array([0.5]), array([[0.1]]), True)
    """
    if not isinstance(likelihood, Likelihood):
        validation.refuse("likelihood", likelihood, "a models.Likelihood, such as Logistic()")
    inputs = validation.array("inputs", inputs, ndim=(2, 3))
    targets = checked_targets(likelihood, targets, inputs.shape[:-1])
    jobs = validation.integer("jobs", (os.cpu_count() or 1) if jobs is None else jobs)
    restarts = validation.integer("restarts", restarts, at_least=0)
    weights = _checked_weights(weights, targets.shape)
    batched, shared = weights.ndim == 2, inputs.ndim == 2

    def fitted(samples: slice | None) -> GaussianFit:
        rows = None if shared else samples
        risk = ScoreRisk(
            likelihood=likelihood,
            features=np.ascontiguousarray(inputs[rows].mT),
            targets=targets[rows],
            weights=weights[samples],
        )
        objective = objective_of(risk, prior_mean, prior_variance, family, eta)
        return GaussianFit.of(minimise(objective, restarts=restarts), objective, batched=batched)

    if not batched:
        return fitted(None)
    size = max(1, _PART_ROWS // weights.shape[1])
    parts = [slice(first, first + size) for first in range(0, len(weights), size)]
    with ThreadPoolExecutor(jobs) as threads:
        fields = zip(*(vars(fit).values() for fit in threads.map(fitted, parts)), strict=True)
        return GaussianFit(*map(np.concatenate, fields))


def objective_of(
    risk: Risk, prior_mean: Any, prior_variance: Any, family: Family | str | None, eta: float
) -> Objective:
    """The objective for the options that every fitting function takes."""
    if isinstance(family, str):
        family = FAMILIES[validation.choice("family", family, FAMILIES)]()
    if not isinstance(family, Family | None):
        validation.refuse("family", family, 'a theory.Family, "full" or "diagonal"')
    check_dimension(risk.dim)
    prior = Prior.of(risk.dim, mean=prior_mean, variance=prior_variance)
    return Objective(risk, prior, family or Family(), validation.positive("eta", eta))


def _checked_weights(weights: Any, shape: tuple[int, ...]) -> Array:
    """A weight for each row of each replicate, where the targets have this shape."""
    if weights is None:
        return np.ones(shape)
    values = validation.array("weights", weights, ndim=(1, 2))
    if values.shape[-1] != shape[-1] or (values.ndim == len(shape) and values.shape != shape):
        raise InputError(f"`weights` has shape {values.shape}, but the inputs need {shape}.")
    if values.min() < 0:
        raise InputError(f"`weights` cannot be negative, got {values.min():g}.")
    return values if values.ndim > len(shape) else np.broadcast_to(values, shape).copy()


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
