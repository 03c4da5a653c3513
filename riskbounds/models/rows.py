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

    def merged(self) -> "Rows":
        """With equal rows as one, in the order of their first appearance."""
        table = np.column_stack([self.inputs, self.targets])
        _, first, places = np.unique(table, axis=0, return_index=True, return_inverse=True)
        weights = np.bincount(places.ravel(), self.weights)
        return Rows(self.inputs[first], self.targets[first], weights)[np.argsort(first)]

    def blended(self, others: "Rows", share: float) -> "Rows":
        """The law that draws from `others` with this chance, and otherwise from these."""
        both = Rows(
            np.vstack([self.inputs, others.inputs]),
            np.concatenate([self.targets, others.targets]),
            np.concatenate([(1 - share) * self.weights, share * others.weights]),
        )
        return both[both.weights > 0].merged()

    @classmethod
    def equally_likely(cls, inputs: Array, targets: Array) -> Self:
        return cls(inputs, targets, np.full(len(targets), 1 / len(targets)))
