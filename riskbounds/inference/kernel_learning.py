"""Learn a kernel's hyperparameters by maximising a GP's marginal likelihood on a subsample."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, Seed
from riskbounds.models.kernels import CORRELATIONS, Kernel
from riskbounds.tables.scaling import Scaling

SUBSAMPLE_ROWS = 600
_ITERATIONS = 150
# Limits on the logarithms, for standardised inputs and targets. They keep K + σ²I invertible.
_LENGTH_SCALES, _VARIANCES, _NOISE_VARIANCES = np.log([(1e-2, 1e3), (1e-4, 1e3), (1e-6, 10)])


@dataclass(frozen=True)
class LearnedKernel(Record):
    """A kernel and the noise's standard deviation, both in the units of the data."""

    kernel: Kernel
    noise: float
    converged: bool


def learn_kernel(
    inputs: Any, targets: Any, *, kernel: str = "rbf", rng: Seed = None
) -> LearnedKernel:
    """Learn a GP's kernel and noise for regression, by type-II maximum likelihood.

    Parameters
    ----------
    inputs : array_like
        Of shape (n, d), or (n,) for one input. Each input gets its own length scale.
    targets : array_like
        One for each row. Their mean is taken as the GP's.
    kernel : {"rbf", "matern12", "matern32", "matern52"}
        The kind of kernel.
    rng : int or numpy.random.Generator, optional
        Past 600 rows, it draws that many to learn from.

    Returns
    -------
    LearnedKernel
        The `kernel`, the standard deviation `noise`, and whether the search `converged`.

    Examples
    --------
    >>> import numpy as np
    >>> from riskbounds.inference import learn_kernel
    >>> x = np.linspace(0, 6, 100)
    >>> y = np.sin(x) + 0.2 * np.random.default_rng(0).standard_normal(100)
    >>> round(learn_kernel(x, y, rng=0).noise, 1)
    0.2
    """
    from scipy.optimize import minimize

    name = validation.choice("kernel", kernel, CORRELATIONS)
    inputs = validation.array("inputs", inputs, ndim=(1, 2))
    inputs = inputs.reshape(len(inputs), -1)
    targets = validation.array("targets", targets, ndim=(1, 2))
    if targets.size != len(inputs) or len(targets) != len(inputs):
        raise InputError(
            f"`targets` must have a value for each of the {len(inputs)} rows of `inputs`, "
            f"got shape {targets.shape}."
        )
    rows = validation.generator(rng).permutation(len(inputs))[:SUBSAMPLE_ROWS]
    inputs, targets = inputs[rows], targets.ravel()[rows]
    of_inputs, of_targets = Scaling.learn(inputs), Scaling.learn(targets)
    points, units = of_inputs(inputs), of_inputs.unit
    values, unit = of_targets(targets), of_targets.unit
    dim = points.shape[1]
    found = minimize(
        evidence_cost,
        np.log([*[math.sqrt(dim)] * dim, 1.0, 0.1]),
        args=(points, values, name),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[_LENGTH_SCALES] * dim, _VARIANCES, _NOISE_VARIANCES],
        options={"maxiter": _ITERATIONS, "ftol": 1e-6},
    )
    *length_scales, variance, noise_variance = np.exp(found.x)
    learned = Kernel(name, (units * length_scales).tolist(), float(variance * unit**2))
    return LearnedKernel(learned, float(math.sqrt(noise_variance) * unit), bool(found.success))


def evidence_cost(logs: Array, inputs: Array, targets: Array, name: str) -> tuple[float, Array]:
    """−log p(targets) and its gradient, in the logs of the length scales, variance and σ²."""
    from scipy.linalg import cholesky, lapack
    from scipy.spatial.distance import cdist

    scaled, (variance, noise_variance) = inputs / np.exp(logs[:-2]), np.exp(logs[-2:])
    distance = cdist(scaled, scaled)
    signal = variance * CORRELATIONS[name].at(distance)
    root = cholesky(signal + noise_variance * np.eye(len(targets)), lower=True)
    triangle, _ = lapack.dpotri(root, lower=True)
    precision = triangle + np.tril(triangle, -1).T
    weights = precision @ targets
    cost = targets @ weights / 2 + np.log(math.sqrt(2 * math.pi) * np.diag(root)).sum()
    by_entry = (precision - np.outer(weights, weights)) / 2
    pull = by_entry * variance * CORRELATIONS[name].decay(distance)
    # Σ pull·(a − b)² over pairs of rows, for each input, without an array of all the differences.
    by_length = 2 * (pull.sum(axis=0) @ scaled**2 - np.einsum("ij,ij->j", scaled, pull @ scaled))
    by_variances = np.vdot(by_entry, signal), noise_variance * np.trace(by_entry)
    return float(cost), np.append(by_length, by_variances)
