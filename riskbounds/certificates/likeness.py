"""Whether some pairs of rows are more alike than strangers, which every test of dependence asks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.tables.grid import Column

PAIRS, SURE = 2000, 4.0
FEW_LEVELS, MANY_LEVELS = 6, 20
# Distances between partners, as shares of those between strangers.
ALIKE, CLOSE, VERY_CLOSE = 0.9, 0.7, 0.5


@dataclass(frozen=True, eq=False)
class Variable:
    """A column's values, which are the places of its labels if it is not `ordered`."""

    values: Array
    ordered: bool

    @classmethod
    def of(cls, column: Column) -> "Variable":
        if column.is_numeric:
            return cls(column.numbers, True)
        places = column.categories()[1]
        return cls(np.where(places < 0, np.nan, places), False)

    @cached_property
    def _quantiles(self) -> Array:
        return np.sort(self.values[evenly(len(self.values), PAIRS)])

    def ranks(self, rows: Array) -> Array:
        return np.searchsorted(self._quantiles, self.values[rows]) / len(self._quantiles)

    def distances(self, rows: Array, others: Array) -> Array:
        """How far apart pairs of rows are: in rank, or by whether their labels differ."""
        if not self.ordered:
            return np.asarray(self.values[rows] != self.values[others], float)
        return np.asarray(abs(self.ranks(rows) - self.ranks(others)))

    def is_alike(
        self, rows: Array, partners: Array, strangers: Array, share: float, errors: float = SURE
    ) -> bool:
        """Whether partners are within this share of strangers' distance, by standard `errors`."""
        near, far = self.distances(rows, partners), self.distances(rows, strangers)
        error = np.sqrt((near.var() + far.var()) / len(rows))
        return bool(near.mean() < min(share * far.mean(), far.mean() - errors * error))


def strangers_below(size: int, count: int | Array) -> Array:
    """Places below `count`, at random but the same in every run."""
    return (np.random.PCG64(1).random_raw(size) % np.asarray(count, np.uint64)).astype(int)


def evenly(count: int, most: int) -> Array:
    """At most so many of the places from 0 to count − 1, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
