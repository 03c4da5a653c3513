"""The atoms' objectives. Each gives the function f whose mean E_s f an atom s should raise.

An atom's own density inside f is held fixed, which drops a term of mean zero from the gradient,
and with it all the noise once the fit is exact.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms, Evaluation, blend
from riskbounds.inference.boosting.target import Target

AtomObjective: TypeAlias = Callable[[Atoms, Array, bool], Evaluation]
"""From atoms, their shared noise, and whether gradients are wanted, to f at each atom's points."""


def alone(target: Target) -> AtomObjective:
    """log p − log s: the ELBO of each atom by itself."""

    def objective(atoms: Atoms, noise: Array, gradients: bool) -> Evaluation:
        own = atoms.each(noise, gradients=gradients)
        return target.at(atoms.place(noise), gradients=gradients) - own

    return objective


def residual(target: Target, mixture: Atoms | None = None) -> AtomObjective:
    """log p − log q. Without a `mixture`, q is made of the moving atoms: the joint ELBO."""

    def objective(atoms: Atoms, noise: Array, gradients: bool) -> Evaluation:
        points = atoms.place(noise)
        fitted = (mixture or atoms).mixed(points, gradients=gradients)
        return target.at(points, gradients=gradients) - fitted

    return objective


def relbo(target: Target, mixture: Atoms, entropy_weight: float) -> AtomObjective:
    """The RELBO over λ: (log p − log q)/λ − log s."""
    unexplained = residual(target, mixture)

    def objective(atoms: Atoms, noise: Array, gradients: bool) -> Evaluation:
        own = atoms.each(noise, gradients=gradients)
        return unexplained(atoms, noise, gradients) / entropy_weight - own

    return objective


def added(target: Target, mixture: Atoms, shares: Array) -> AtomObjective:
    """log p − log((1−γ)q + γs): the ELBO once each atom has joined q with its own share γ.

    Unlike the RELBO it is bounded, so no atom runs off into a tail where q is too thin.
    """
    log_weights = np.log([1 - shares, shares])[..., None]

    def objective(atoms: Atoms, noise: Array, gradients: bool) -> Evaluation:
        points = atoms.place(noise)
        parts = mixture.mixed(points, gradients=gradients), atoms.each(noise, gradients=gradients)
        slopes = [part.gradients for part in parts if part.gradients is not None]
        both = Evaluation(np.stack([p.values for p in parts]), np.stack(slopes) if slopes else None)
        return target.at(points, gradients=gradients) - blend(both, log_weights)

    return objective
