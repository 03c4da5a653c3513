"""Standardise columns, whatever the size of their numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Record
from riskbounds.core.validation import Array

# Past this many standard deviations a value is cut off, so that no square can overflow.
_REACH = 1e30


@dataclass(frozen=True, eq=False)
class Scaling(Record):
    """A shift and a unit, for each column of a matrix or for one vector."""

    centre: Array
    unit: Array

    @classmethod
    def learn(cls, values: Array) -> Self:
        """Mean and standard deviation; a constant has the unit 1."""
        size = np.maximum(abs(values).max(axis=0), np.finfo(float).tiny)
        shrunk = values / size
        deviation = shrunk.std(axis=0) * size
        varies = (np.ptp(shrunk, axis=0) > 0) & (deviation > 0)
        return cls(np.asarray(shrunk.mean(axis=0) * size), np.where(varies, deviation, 1.0))

    def __call__(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            standard = values - self.centre
            standard /= self.unit
        return np.asarray(np.clip(standard, -_REACH, _REACH, out=standard))

    def restore(self, standard: Array) -> Array:
        return np.asarray(self.centre + self.unit * standard)
