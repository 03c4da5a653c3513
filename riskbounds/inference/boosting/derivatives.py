"""Estimate how E_s f changes with an atom's mean and scale, in the atom's own units.

The expected gradient is E[∇f], and the expected Hessian is E[∇f εᵀ], by Stein's identity for a
Gaussian; both are taken in the noise ε. Antithetic pairs of draws keep the two apart.
"""

from dataclasses import dataclass

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms, Evaluation


@dataclass(frozen=True)
class ExpectedDerivatives:
    gradient: Array
    hessian: Array


def estimate(atoms: Atoms, noise: Array, evaluation: Evaluation) -> ExpectedDerivatives:
    """By reparameterisation if the evaluation has gradients, and otherwise from its values."""
    if evaluation.gradients is None:
        return _from_values(atoms, noise, evaluation.values)
    gradients = atoms.pull_back(evaluation.gradients)
    if atoms.correlated:
        # Regression, unlike the plain mean, is exact for a Gaussian target however ill-conditioned.
        hessian = np.linalg.solve(noise.T @ noise, noise.T) @ gradients
        return ExpectedDerivatives(gradients.mean(axis=1), (hessian + hessian.mT) / 2)
    return ExpectedDerivatives(gradients.mean(axis=1), (gradients * noise).mean(axis=1))


def _from_values(atoms: Atoms, noise: Array, values: Array) -> ExpectedDerivatives:
    """The score-function estimate, with a fitted quadratic as its control variate."""
    pairs = len(noise) // 2
    noise, ahead, behind = noise[:pairs], values[:, :pairs], values[:, pairs:]
    gradient, odd_rest = _regress(noise, (ahead - behind) / 2)
    rows, columns = np.triu_indices(atoms.dim) if atoms.correlated else np.diag_indices(atoms.dim)
    products, even = noise[:, rows] * noise[:, columns], (ahead + behind) / 2
    fitted, even_rest = _regress(products - products.mean(0), even - even.mean(1, keepdims=True))
    if atoms.correlated:
        # A Gaussian's scores are the regressors, so nothing is left for them to find.
        hessian = np.zeros_like(atoms.scales)
        hessian[:, rows, columns] = fitted
        return ExpectedDerivatives(gradient, hessian + hessian.mT)
    score = atoms.kind.noise.score(noise) / pairs
    return ExpectedDerivatives(
        gradient + odd_rest @ score, 2 * fitted + even_rest @ (score * noise)
    )


def _regress(design: Array, responses: Array) -> tuple[Array, Array]:
    """Least-squares coefficients and residuals, for each row of responses."""
    coefficients = np.linalg.solve(design.T @ design, design.T @ responses.T).T
    return coefficients, responses - coefficients @ design.T
