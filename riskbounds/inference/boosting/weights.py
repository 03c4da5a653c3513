"""Frank–Wolfe's three ways to weigh a new atom, on a finite space.

Densities are brought to such a space by drawing from every atom, so `boost` and the exact runs
that check the rate take the very same steps.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, brentq, minimize

from riskbounds.core.floats import FLOATS
from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.target import Target
from riskbounds.theory.frank_wolfe import frank_wolfe_step

PLAIN_VARIANTS = ("fixed", "line-search", "corrective")
_TINY = 1e-300


@dataclass(frozen=True)
class FiniteProblem:
    """Minimise KL(weights·masses ‖ target). Each row of `masses` is an atom, and sums to 1."""

    masses: Array
    log_target: Array

    @classmethod
    def sampled(cls, target: Target, atoms: Atoms, noise: Array) -> Self:
        """Importance sampling from all the atoms at once, which keeps the problem convex."""
        points = atoms.place(noise).reshape(-1, atoms.dim)
        table = atoms.table(points)
        proposal = np.logaddexp.reduce(table, axis=0)
        masses, log_target = np.exp(table - proposal), target.at(points).values - proposal
        return cls(masses / masses.sum(axis=1, keepdims=True), log_target - log_target.max())

    def divergence(self, weights: Array) -> float:
        return float(weights @ self.gradient(weights))

    def gradient(self, weights: Array) -> Array:
        """⟨s, log(q/p)⟩ for each atom s."""
        return np.asarray(self.masses @ self._log_ratio(weights @ self.masses))

    def step(
        self, variant: str, weights: Array, atom: int, iteration: int, accuracy: float = 1.0
    ) -> Array:
        """The weights after one Frank–Wolfe step towards `atom`."""
        if variant == "fixed":
            return _towards(weights, atom, float(frank_wolfe_step(FLOATS, iteration, accuracy)))
        searched = self.line_search(weights, atom)
        return searched if variant == "line-search" else self.corrected(searched)

    def line_search(self, weights: Array, atom: int) -> Array:
        """The best weights on the segment from `weights` to `atom`."""
        start, end = weights @ self.masses, self.masses[atom]

        def slope(share: float) -> float:
            return float((end - start) @ self._log_ratio((1 - share) * start + share * end))

        if slope(0) >= 0:
            return weights
        return _towards(weights, atom, 1 if slope(1) <= 0 else brentq(slope, 0, 1, disp=False))

    def corrected(self, weights: Array) -> Array:
        """The best weights on all the atoms, and never worse ones than `weights`."""
        found = minimize(
            self.divergence,
            weights,
            jac=lambda weights: self.gradient(weights) + 1,
            method="SLSQP",
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(np.ones(len(weights)), 1, 1),
            options={"ftol": 1e-15, "maxiter": 200},
        ).x.clip(0)
        return min(weights, found / found.sum(), key=self.divergence)

    def _log_ratio(self, mixed: Array) -> Array:
        return np.asarray(np.log(np.maximum(mixed, _TINY)) - self.log_target)


def _towards(weights: Array, atom: int, share: float) -> Array:
    moved = (1 - share) * weights
    moved[atom] += share
    return moved
