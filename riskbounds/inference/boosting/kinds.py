"""The kinds of atom x = mean + scale·ε: the law of the noise ε, and the form of the scale."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from flint import arb
from scipy.special import ndtri

from riskbounds.core import validation
from riskbounds.core.balls import BALLS
from riskbounds.core.validation import Array
from riskbounds.theory import frank_wolfe

_ROOT_TWO = math.sqrt(2)
# Covers the rounding of a box's widths, and of their sum or norm.
_ROUNDING = 2.0**-50


class Noise(ABC):
    """A symmetric law with independent coordinates, each of variance 1."""

    variance_ratio_limit: ClassVar[int]
    """χ² between two atoms is finite just if their variances differ by less than this factor."""

    @abstractmethod
    def quantiles(self, levels: Array) -> Array: ...

    @abstractmethod
    def energy(self, noise: Array) -> Array:
        """Minus the log density of each vector along the last axis."""

    @abstractmethod
    def score(self, noise: Array) -> Array:
        """The gradient of `energy`."""

    @abstractmethod
    def chi_squared(self, widths: Array, least: arb, most: arb) -> tuple[arb, arb]:
        """χ² of one pair of atoms, and a bound on that of all pairs.

        Their means lie in a box of these widths, and their standard deviations in [least, most].
        """


class GaussianNoise(Noise):
    variance_ratio_limit = 2

    def quantiles(self, levels: Array) -> Array:
        return np.asarray(ndtri(levels))

    def energy(self, noise: Array) -> Array:
        squares = np.einsum("...i,...i->...", noise, noise)
        return np.asarray((squares + noise.shape[-1] * math.log(2 * math.pi)) / 2)

    def score(self, noise: Array) -> Array:
        return noise

    def chi_squared(self, widths: Array, least: arb, most: arb) -> tuple[arb, arb]:
        distance, dim = _around(math.hypot(*widths)), len(widths)
        extreme = frank_wolfe.gaussian_chi_squared(BALLS, distance, most * most, least * least, dim)
        return extreme, extreme


class LaplaceNoise(Noise):
    variance_ratio_limit = 4

    def quantiles(self, levels: Array) -> Array:
        tail = np.log(2 * np.minimum(levels, 1 - levels))
        return np.asarray(np.sign(0.5 - levels) * tail / _ROOT_TWO)

    def energy(self, noise: Array) -> Array:
        dim = noise.shape[-1]
        return np.asarray(_ROOT_TWO * np.abs(noise).sum(axis=-1) + dim * math.log(2) / 2)

    def score(self, noise: Array) -> Array:
        return np.asarray(_ROOT_TWO * np.sign(noise))

    def chi_squared(self, widths: Array, least: arb, most: arb) -> tuple[arb, arb]:
        scales, dim = (most / BALLS.sqrt(2), least / BALLS.sqrt(2)), len(widths)
        narrowest, across = _around(widths.min()), _around(math.fsum(widths))
        each = frank_wolfe.laplace_chi_squared(BALLS, narrowest, *scales)
        bound = frank_wolfe.laplace_chi_squared_bound(BALLS, across, *scales, dim)
        return BALLS.expm1(dim * BALLS.log1p(each)), bound


@dataclass(frozen=True)
class AtomKind:
    name: str
    noise: Noise
    correlated: bool
    """Whether the scale is a matrix, and not a standard deviation for each coordinate."""

    def scale_parameters(self, dim: int) -> int:
        return dim * (dim + 1) // 2 if self.correlated else dim


FULL = AtomKind("full", GaussianNoise(), correlated=True)
DIAGONAL = AtomKind("diagonal", GaussianNoise(), correlated=False)
LAPLACE = AtomKind("laplace", LaplaceNoise(), correlated=False)
KINDS = {kind.name: kind for kind in (FULL, DIAGONAL, LAPLACE)}


def kind_named(keyword: str, name: object) -> AtomKind:
    return KINDS[validation.choice(keyword, name, KINDS)]


def _around(length: float) -> arb:
    return BALLS.between(length * (1 - _ROUNDING), length * (1 + _ROUNDING))
