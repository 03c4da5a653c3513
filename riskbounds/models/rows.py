"""Data as a model sees them: points, targets and weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskbounds.core.records import Record
from riskbounds.core.validation import Array


@dataclass(frozen=True, eq=False)
class Rows(Record):
    """`inputs` has a row for each point. `weights` are probabilities, or counts in a sample."""

    inputs: Array
    targets: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: Array) -> "Rows":
        return Rows(self.inputs[chosen], self.targets[chosen], self.weights[chosen])

    @classmethod
    def equally_likely(cls, inputs: Array, targets: Array) -> Self:
        return cls(inputs, targets, np.full(len(targets), 1 / len(targets)))
