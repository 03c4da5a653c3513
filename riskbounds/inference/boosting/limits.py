"""Bounds on the atoms' parameters, without which the RELBO has no maximiser."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.models.gaussians import within_ball

_NEAR = 1e-3


@dataclass(frozen=True, kw_only=True)
class AtomLimits:
    """Means lie in a box and a ball, and standard deviations along every axis in a range.

    That range is in units of the atom `unit` if there is one, so that it follows the target's
    own scales and correlations. `restrict` gives full atoms' covariances a structure, as
    `Family.restrict` does.
    """

    low: Array
    high: Array
    min_scale: float
    max_scale: float
    radius: float = math.inf
    unit: Atoms | None = None
    restrict: Callable[[Array], Array] | None = None

    def project(self, atoms: Atoms) -> Atoms:
        """The atoms, moved within the limits."""
        means = np.clip(atoms.means, self.low, self.high)
        if self.radius < math.inf:
            means = within_ball(means, self.radius)
        return replace(atoms, means=means, scales=self._clipped(atoms))

    def reached(self, atoms: Atoms) -> Array:
        """Which atoms sit on the box, or at an end of the range of scales."""
        room = np.minimum(atoms.means - self.low, self.high - atoms.means)
        sizes = self._relative(atoms)
        sizes = np.linalg.svd(sizes, compute_uv=False) if atoms.correlated else sizes
        extreme = (sizes <= self.min_scale * (1 + _NEAR)) | (sizes >= self.max_scale * (1 - _NEAR))
        return np.asarray((extreme | (room <= _NEAR * atoms.deviations)).any(axis=1))

    def _relative(self, atoms: Atoms) -> Array:
        if self.unit is None:
            return atoms.scales
        if atoms.correlated:
            return self.unit.shrink(atoms.scales.mT).mT
        return np.asarray(atoms.scales / self.unit.scales)

    def _clipped(self, atoms: Atoms) -> Array:
        if not atoms.correlated:
            unit = 1.0 if self.unit is None else self.unit.scales
            return np.clip(atoms.scales, self.min_scale * unit, self.max_scale * unit)
        if self.restrict is not None:
            # Only the symmetric root has the covariance's structure, which the next step needs.
            variances, axes = np.linalg.eigh(self.restrict(atoms.scales @ atoms.scales.mT))
            roots = np.sqrt(np.clip(variances, self.min_scale**2, self.max_scale**2))
            return np.asarray((axes * roots[:, None]) @ axes.mT)
        left, sizes, right = np.linalg.svd(self._relative(atoms))
        allowed = np.clip(sizes, self.min_scale, self.max_scale)
        scales = (left * allowed[:, None]) @ right
        scales = scales if self.unit is None else self.unit.scales @ scales
        return np.where((allowed == sizes).all(axis=1)[:, None, None], atoms.scales, scales)
