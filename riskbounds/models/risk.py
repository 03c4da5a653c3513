"""The summed loss of a batch of data sets, as a function of q: all that an optimiser sees."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.ball import on_axes
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.models.rows import Rows
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.first_order import Moments

SINGLE_TOLERANCE = 1e-6
"""The `tolerance` of a sketch in single precision."""
EPSILON = float(np.finfo(float).eps)
_DIFFERENCE = 1e-5
_NUDGES = (-5, -2, 0, 1, 3)


@dataclass(frozen=True)
class Expansion:
    """A summed loss and its derivatives, for each replicate."""

    value: Array
    mean_gradient: Array
    mean_hessian: Array
    covariance_gradient: Array

    def __getitem__(self, replicates: Array) -> Self:
        return type(self)(*(part[replicates] for part in vars(self).values()))

    def replaced(self, replicates: Array, others: "Expansion") -> Self:
        """A copy with `others` in these places."""
        copy = self[np.arange(len(self.value))]
        for part, new in zip(vars(copy).values(), vars(others).values(), strict=True):
            part[replicates] = new
        return copy

    def finite(self) -> Self:
        """An overflowing loss makes its own replicate infinitely bad, not the batch an error."""
        broken = ~np.isfinite(self.value + self.mean_hessian.sum(axis=(1, 2)))
        if not broken.any():
            return self
        slopes = [part.copy() for part in list(vars(self).values())[1:]]
        for part in slopes:
            part[broken] = 0
        return type(self)(np.where(broken, np.inf, self.value), *slopes)


@dataclass(frozen=True)
class Sketch:
    """A cheaper stand-in for a risk, worth minimising until the gap is this many nats."""

    risk: "Risk"
    gap: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Risk(ABC):
    """Rows with `weights` of shape (replicates, rows), under one of the three losses of q.

    A risk of one replicate can be evaluated at any number of Gaussians.
    """

    weights: Array
    criterion: Criterion = Criterion.COLLAPSED
    tolerance: float = TOLERANCE
    """About how far off the loss of one row may be."""

    @property
    @abstractmethod
    def dim(self) -> int: ...

    @abstractmethod
    def row_losses(self, q: Gaussians) -> Array:
        """The loss of each row, of shape (len(q), rows)."""

    @abstractmethod
    def expand(self, q: Gaussians) -> Expansion: ...

    @abstractmethod
    def top_curvature(self, points: Array) -> float:
        """The largest eigenvalue of any one row's Hessian in w, at any of these points."""

    @abstractmethod
    def __getitem__(self, replicates: Array) -> Self: ...

    @abstractmethod
    def observed(self, replicate: int) -> Rows:
        """One replicate's rows as the loss sees them, with their counts as weights."""

    @abstractmethod
    def least_value(self) -> float:
        """No law of w has a lower `value` on the first replicate, whose weights sum to 1."""

    @property
    def is_sampled(self) -> bool:
        """Whether an average over q is taken on random points."""
        return False

    def coarsened(self) -> Self:
        """This risk on fewer points, if it `is_sampled`."""
        return self

    def quarters(self) -> Sequence[Self]:
        """This risk on each quarter of its points, if it `is_sampled`. They show its error."""
        return ()

    def redrawn(self, rng: "np.random.Generator") -> Self:
        """This risk on fresh points, if it `is_sampled`: a fit has adapted to its own."""
        return self

    def __len__(self) -> int:
        return len(self.weights)

    def value(self, q: Gaussians) -> Array:
        return np.asarray(np.sum(self.row_losses(q) * self.weights, axis=1))

    def jitter(self, q: Gaussians) -> Array:
        """How far rounding may move each row's loss, as seen when the means' last digits move.

        The loss's own size does not show that, as its terms may cancel.
        """
        nudged = (replace(q, mean=q.mean * (1 + ulps * EPSILON)) for ulps in _NUDGES)
        with np.errstate(all="ignore"):
            return np.asarray(4 * np.ptp([self.row_losses(each) for each in nudged], axis=0))

    def gibbs_and_bayes(self, q: Gaussians) -> Array:
        """The value under this criterion, and under it the value under 2D."""
        return np.array([self.value(q), self.under(Criterion.DIRECT).value(q)])

    def expand_on(self, axes: Array, q: Gaussians) -> Expansion:
        """`expand` in the basis of each replicate's `axes`.

        An override can keep the small curvatures that rounding loses beside very large ones.
        """
        at_q = self.expand(q)
        matrices = (axes.mT @ part @ axes for part in (at_q.mean_hessian, at_q.covariance_gradient))
        return Expansion(at_q.value, on_axes(at_q.mean_gradient, axes), *matrices)

    def moments(self, point: Array) -> Moments:
        """The moments of one replicate's loss at a point, by central differences."""
        slopes, hessian = (
            np.empty((self.dim, self.weights.shape[1])),
            np.empty((self.dim, self.dim)),
        )
        for axis, step in enumerate(_DIFFERENCE * np.eye(self.dim)):
            sides = Gaussians.points(np.stack([point - step, point + step]))
            slopes[axis] = np.diff(self.row_losses(sides), axis=0) / (2 * _DIFFERENCE)
            hessian[axis] = np.diff(self.expand(sides).mean_gradient, axis=0) / (2 * _DIFFERENCE)
        weighted = slopes * self.weights[0]
        return Moments(point, weighted.sum(axis=1), (hessian + hessian.T) / 2, weighted @ slopes.T)

    def mixed(self, losses: Array, weights: Array) -> Array:
        """Each row's Bayes loss under a mixture, from its losses under the components."""
        return mixed_log_losses(losses, weights)

    def under(self, criterion: Criterion) -> Self:
        return replace(self, criterion=criterion)

    @property
    def shares_rows(self) -> bool:
        """Whether the replicates differ in nothing but their weights."""
        return len(self) == 1

    @property
    def looks_convex(self) -> bool:
        """Whether a trial finds the loss convex, so that a search needs only one start."""
        return False

    @property
    def has_one_hump(self) -> bool:
        """Whether it averages over q a loss that is convex in some coordinates of w."""
        return False

    @property
    def has_kinks(self) -> bool:
        return False

    def affordable(self, q: Gaussians) -> Array:
        """Which of these Gaussians cost little enough to integrate that a search may try them."""
        return np.ones(len(q), dtype=bool)

    def interpolants(self, count: int, rng: "np.random.Generator") -> Array:
        """Up to `count` points that each fit a few of the first replicate's rows exactly."""
        return np.empty((0, self.dim))

    def onto_rows(self, means: Array, most: int) -> Array:
        """For up to `most` rows, the nearest point to each replicate's mean that fits that row."""
        return np.empty((0, *means.shape))

    def principal_axes(self) -> tuple[Array, Array]:
        """For each replicate, how much its rows say of some orthonormal columns; and those.

        A reflection that exchanges the rows is along one of them, or between two.
        """
        shape = (len(self), self.dim)
        return np.ones(shape), np.broadcast_to(np.eye(self.dim), (*shape, self.dim))

    def pilot(self) -> "Risk | None":
        """An easier risk whose best point is a good place to start, if there is one."""
        return None

    def sketches(self) -> Sequence[Sketch]:
        """Stand-ins that bring a fit near its optimum, the roughest first."""
        return ()

    def resampled(self, n: int, generators: "Sequence[np.random.Generator]") -> Self:
        """A replicate for each generator: n draws from these rows, whose weights sum to 1."""
        counts = [generator.multinomial(n, self.weights[0]) for generator in generators]
        return self.counted(np.array(counts))

    def counted(self, counts: Array) -> Self:
        """A replicate for each row of `counts`, which have one sum."""
        return replace(self, weights=counts.astype(float))


def mixed_log_losses(losses: Array, weights: Array) -> Array:
    """−log Σ weight·exp(−loss), over the first axis."""
    return np.asarray(-np.logaddexp.reduce(np.log(weights)[:, None] - losses, axis=0))
