"""The laws that samples are drawn from, each with its best point."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.best_point import best_point, thinned
from riskbounds.models.risk import Risk
from riskbounds.theory.first_order import Moments

MAX_SAMPLE_ENTRIES = 10**8


@dataclass(frozen=True, kw_only=True, eq=False)
class Population(ABC):
    """A law D of the data. `best` minimises its risk over the points with ‖w‖ ≤ B_m.

    `from_model` says that the targets follow the model at that point.
    """

    best: Array
    from_model: bool = False
    notes: tuple[str, ...] = ()

    @abstractmethod
    def draw(self, n: int, generators: "Sequence[np.random.Generator]") -> Risk:
        """A sample of n independent rows for each generator."""

    @abstractmethod
    def test(self, rng: "np.random.Generator") -> Risk:
        """Rows whose weighted loss is the true risk, or an unbiased estimate of it."""

    @abstractmethod
    def entries(self, n: int) -> int:
        """About how many numbers a replicate holds in memory."""

    @property
    def exact(self) -> Risk | None:
        """The rows that `test` always gives, if the true risk is a finite sum."""
        return None

    @property
    @abstractmethod
    def target_rms(self) -> float:
        """The least Y with E[y²|x] ≤ Y² at every x."""

    @cached_property
    def moments(self) -> Moments:
        """The loss's moments at the best point."""
        return self.test(np.random.default_rng(0)).moments(self.best)

    def summarised(self) -> "Population":
        """One whose samples may be smaller, and give VI the same objective but for a constant."""
        return self

    def probe(self, rng: "np.random.Generator") -> Risk:
        """Like `test`, but never too many rows to evaluate at hundreds of points."""
        return thinned(self.test(rng), rng)


@dataclass(frozen=True, kw_only=True, eq=False)
class FinitePopulation(Population):
    """Weighted rows. A sample is a vector of counts, so that its cost does not grow with n."""

    rows: Risk

    @classmethod
    def searched(
        cls, rows: Risk, radius: float, rng: "np.random.Generator", notes: tuple[str, ...] = ()
    ) -> Self:
        """These rows, with the best point that a search from many starts finds."""
        return cls(rows=rows, best=best_point(rows, radius, rng), notes=notes)

    def draw(self, n: int, generators: "Sequence[np.random.Generator]") -> Risk:
        return self.rows.resampled(n, generators)

    @property
    def target_rms(self) -> float:
        rows = self.rows.observed(0)
        rows = rows[rows.weights > 0]
        places = np.unique(rows.inputs, axis=0, return_inverse=True)[1].ravel()
        squares = np.bincount(places, rows.weights * rows.targets**2)
        return float(np.sqrt(np.max(squares / np.bincount(places, rows.weights))))

    def with_counts(self, counts: Array) -> Risk:
        """A sample for each row of `counts`."""
        return self.rows.counted(counts)

    def test(self, rng: "np.random.Generator") -> Risk:
        return self.rows.redrawn(rng)

    def entries(self, n: int) -> int:
        rows = self.rows.weights.size
        return rows + (n * self.rows.dim if n < rows else 0)

    @property
    def exact(self) -> Risk | None:
        return None if self.rows.is_sampled else self.rows
