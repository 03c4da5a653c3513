"""The fitted mixture, as its user sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.kinds import kind_named

MAX_SAMPLED_NUMBERS = 10**9


@dataclass(frozen=True, eq=False)
class Mixture(Record):
    """A mixture of k atoms of one kind.

    Parameters
    ----------
    kind : {"full", "diagonal", "laplace"}
        Gaussians with such covariances, or products of Laplace laws.
    weights : ndarray, shape (k,)
        The atoms' weights, which sum to 1.
    means : ndarray, shape (k, dim)
        Their means.
    scales : ndarray
        Their standard deviations, of shape (k, dim). For full Gaussians, matrices A of shape (k,
        dim, dim), whose covariances are AAᵀ.

    Examples
    --------
    >>> import numpy as np
    >>> from riskbounds.inference.boosting import Mixture
    >>> pair = Mixture("diagonal", np.full(2, 0.5), np.array([[0.0], [4.0]]), np.ones((2, 1)))
    >>> pair.mean, pair.sample(3, rng=0).shape
    (array([2.]), (3, 1))
    """

    kind: str
    weights: Array
    means: Array
    scales: Array

    @property
    def dim(self) -> int:
        return self._atoms.dim

    @property
    def mean(self) -> Array:
        return np.asarray(self.weights @ self.means)

    def logpdf(self, points: Any) -> Array:
        """The log density at points of shape (n, dim), or at one point of shape (dim,).

        In one dimension, a flat list is a list of points.
        """
        given = validation.array("points", points, ndim=(0, 1, 2))
        rows = given[..., None] if self.dim == 1 and given.ndim < 2 else given
        if rows.shape[-1:] != (self.dim,):
            raise InputError(f"`points` must have shape (n, {self.dim}), got shape {given.shape}.")
        return self._atoms.mixed(rows).values[()]

    def sample(self, size: int, *, rng: Seed = None) -> Array:
        """Independent draws, of shape (size, dim)."""
        size, generator = validation.integer("size", size, at_least=0), validation.generator(rng)
        validation.within_limit("`size` × dimension", size * self.dim, MAX_SAMPLED_NUMBERS)
        owners = generator.choice(len(self.weights), size, p=self.weights)
        draws = self._atoms.quantiles(generator.random((size, self.dim)))
        for index in np.unique(owners):
            draws[owners == index] = self._atoms[[index]].place(draws[owners == index])[0]
        return draws

    @cached_property
    def _atoms(self) -> Atoms:
        return Atoms(kind_named("kind", self.kind), self.means, self.scales, self.weights)
