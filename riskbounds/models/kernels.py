"""Stationary kernels, inducing points, and the whitened features that they give a sparse GP."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Part
from riskbounds.core.options import Option, unchecked
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, Seed

MAX_INDUCING_POINTS = 2000
MAX_FEATURE_ENTRIES = 4 * 10**8
_BLOCK_ENTRIES = 2**20
_KMEANS_ROWS = 20_000
# Below this share of the largest, an eigenvalue of K_UU is mostly rounding error.
_EIGENVALUE_CUTOFF = 1e-12


class Correlation(NamedTuple):
    """c(r), and −c′(r)/r. At r = 0 the latter multiplies a zero, so any finite value will do."""

    at: Callable[[Array], Array]
    decay: Callable[[Array], Array]


def _bell(distance: Array) -> Array:
    return np.asarray(np.exp(-(distance**2) / 2))


def _matern(*coefficients: float, smoothness: float) -> Correlation:
    rate = math.sqrt(2 * smoothness)
    falling = rate * np.polysub(coefficients, np.polyder(coefficients))
    return Correlation(
        lambda r: np.polyval(coefficients, rate * r) * np.exp(-rate * r),
        lambda r: np.polyval(falling, rate * r) * np.exp(-rate * r) / np.where(r > 1e-9, r, np.inf),
    )


CORRELATIONS = {
    "rbf": Correlation(_bell, _bell),
    "matern12": _matern(1, smoothness=1 / 2),
    "matern32": _matern(1, 1, smoothness=3 / 2),
    "matern52": _matern(1 / 3, 1, 1, smoothness=5 / 2),
}


@dataclass(frozen=True)
class Kernel(Record, Part):
    """An RBF or Matérn kernel.

    Parameters
    ----------
    name
        "rbf", "matern12", "matern32" or "matern52".
    length_scale
        One length scale, or one for each input.
    variance
        k(x, x).

    Examples
    --------
    >>> from riskbounds.models import Kernel
    >>> Kernel("matern32", length_scale=0.5).variance
    1.0
    """

    name: str = "rbf"
    length_scale: Any = 1.0
    variance: float = 1.0

    options: ClassVar[tuple[Option, ...]] = (
        Option.word("kernel", "rbf", "sparse-gp: the kernel", CORRELATIONS),
        Option(
            "length_scale", 1.0, "sparse-gp: one length scale, or one for each input.", unchecked
        ),
        Option("kernel_variance", 1.0, "sparse-gp: k(x, x)."),
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", validation.choice("kernel", self.name, CORRELATIONS))
        validation.positive("kernel_variance", self.variance)
        if validation.array("length_scale", self.length_scale, ndim=(0, 1)).min() <= 0:
            validation.refuse("length_scale", self.length_scale, "positive")

    @classmethod
    def from_options(cls, values: Mapping[str, Any]) -> Self:
        return cls(*(values[option] for option in cls.options))

    def given_options(self) -> dict[str, Any]:
        values = (self.name, self.length_scale, self.variance)
        return dict(zip(map(str, self.options), values, strict=True))

    def __call__(self, rows: Array, columns: Array) -> Array:
        """The covariances between two sets of inputs, each of shape (count, inputs)."""
        from scipy.spatial.distance import cdist

        distance = cdist(self.scaled(rows), self.scaled(columns))
        return self.variance * CORRELATIONS[self.name].at(distance)

    def scaled(self, inputs: Array) -> Array:
        """The inputs in units of their length scales."""
        self.check_inputs(inputs.shape[1])
        return np.asarray(inputs / np.asarray(self.length_scale))

    def check_inputs(self, count: int) -> None:
        if np.shape(self.length_scale) not in ((), (count,)):
            raise InputError(
                f"`length_scale` has {len(self.length_scale)} entries, "
                f"but there are {count} inputs."
            )


@dataclass(frozen=True, eq=False)
class InducingFeatures(Record):
    """Whitened coordinates: w ~ N(0, I) and f(x) | w ~ N(a(x)ᵀw, k(x, x) − ‖a(x)‖²).

    Duplicate inducing points need no jitter: the directions that they add get a(x) = 0.
    """

    kernel: Kernel
    points: Array

    def __call__(self, inputs: Array) -> Array:
        """a(x) for each row of `inputs`, with ‖a(x)‖² ≤ k(x, x). Memory is that of the result."""
        size = len(self.points)
        validation.within_limit("Rows × inducing points", len(inputs) * size, MAX_FEATURE_ENTRIES)
        features = np.empty((len(inputs), size))
        step = max(1, _BLOCK_ENTRIES // size)
        for start in range(0, len(inputs), step):
            block = self.kernel(inputs[start : start + step], self.points) @ self._whitener
            excess = np.einsum("ij,ij->i", block, block) / self.kernel.variance
            features[start : start + step] = block / np.sqrt(np.maximum(excess, 1))[:, None]
        return features

    def latent_variance(self, features: Array) -> Array:
        """The variance of f given w, which is never negative."""
        explained = np.einsum("ij,ij->i", features, features)
        return np.asarray(np.maximum(self.kernel.variance - explained, 0))

    @cached_property
    def _whitener(self) -> Array:
        """The symmetric root of K_UU's pseudo-inverse, which no choice of signs can change."""
        values, axes = np.linalg.eigh(self.kernel(self.points, self.points))
        kept = values > _EIGENVALUE_CUTOFF * values[-1]
        return np.asarray((axes[:, kept] / np.sqrt(values[kept])) @ axes[:, kept].T)


def choose_inducing_points(inputs: Array, count: int, kernel: Kernel, *, rng: Seed = None) -> Array:
    """k-means centres in the kernel's metric, or all the distinct rows if there are no more."""
    from scipy.cluster.vq import kmeans2

    count = validation.integer("inducing", count, at_most=MAX_INDUCING_POINTS)
    generator = validation.generator(rng)
    rows = inputs[generator.permutation(len(inputs))[:_KMEANS_ROWS]]
    distinct: Array = np.unique(rows, axis=0)
    if len(distinct) <= count:
        return distinct
    start = kernel.scaled(distinct[generator.choice(len(distinct), count, replace=False)])
    with warnings.catch_warnings():
        # An emptied cluster keeps its centre, which is still a good inducing point.
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, _ = kmeans2(kernel.scaled(rows), start, iter=20, minit="matrix")
    return np.asarray(centres * np.asarray(kernel.length_scale))
