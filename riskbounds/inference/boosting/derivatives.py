"""Estimate how E_s f changes with an atom's mean and scale, in the atom's own units.

The slope is E[∇f] and the bend is E[∇f εᵀ], with gradients taken in the noise ε. For a quadratic
f the bend is its Hessian. The noise comes in mirrored pairs, which keeps the two apart.
"""

from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms, Surface


@dataclass(frozen=True)
class Derivatives:
    slope: Array
    bend: Array


def quadratic_terms(kind: str, dim: int) -> int:
    """How many second-order coefficients an atom has."""
    return dim * (dim + 1) // 2 if kind == "full" else dim


def estimate(atoms: Atoms, noise: Array, surface: Surface) -> Derivatives:
    """By reparameterisation if the surface has gradients, and otherwise from its values."""
    if surface.gradients is None:
        return _from_values(atoms, noise, surface.values)
    gradients = atoms.pull_back(surface.gradients)
    if atoms.full:
        # Regression, unlike the plain mean, is exact for a Gaussian target however ill-conditioned.
        bend = np.linalg.solve(noise.T @ noise, noise.T) @ gradients
        return Derivatives(gradients.mean(axis=1), (bend + bend.mT) / 2)
    return Derivatives(gradients.mean(axis=1), (gradients * noise).mean(axis=1))


def _from_values(atoms: Atoms, noise: Array, values: Array) -> Derivatives:
    """The score-function estimate, with a fitted quadratic as its control variate."""
    pairs = len(noise) // 2
    noise, ahead, behind = noise[:pairs], values[:, :pairs], values[:, pairs:]
    slope, odd_rest = _regress(noise, (ahead - behind) / 2)
    rows, columns = np.triu_indices(atoms.dim) if atoms.full else np.diag_indices(atoms.dim)
    products, even = noise[:, rows] * noise[:, columns], (ahead + behind) / 2
    fitted, even_rest = _regress(products - products.mean(0), even - even.mean(1, keepdims=True))
    if atoms.full:
        # A Gaussian's scores are the regressors, so nothing is left for them to find.
        bend = np.zeros_like(atoms.scales)
        bend[:, rows, columns] = fitted
        return Derivatives(slope, bend + bend.mT)
    score = atoms.score(noise) / pairs
    return Derivatives(slope + odd_rest @ score, 2 * fitted + even_rest @ (score * noise))


def _regress(design: Array, responses: Array) -> tuple[Array, Array]:
    """Least-squares coefficients and residuals, for each row of responses."""
    coefficients = np.linalg.solve(design.T @ design, design.T @ responses.T).T
    return coefficients, responses - coefficients @ design.T
