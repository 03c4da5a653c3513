"""A learning problem, the posteriors on it, and what a statement's names then are. Trusted.

A law is written without its last chance, which is the rest. The formulas take any numbers.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from riskbounds.core.records import Record
from riskbounds.expressions.nodes import Node
from riskbounds.theorems.statement import EMPIRICAL, EMPIRICAL_VARIANCE, RISK, VARIANCE


@dataclass(frozen=True)
class LossTable(Record):
    """Independent copies of a table of losses. A draw gives each copy one outcome."""

    losses: tuple[tuple[float, ...], ...]
    """A row for each hypothesis, and in it a loss for each outcome."""
    chances: tuple[float, ...]
    """The law of the outcomes."""
    prior: tuple[float, ...] = ()
    """The law of the rows. The copies share each mass equally."""
    copies: int | None = 1
    """None stands for every number that is large enough."""


@dataclass(frozen=True)
class Pick(Record):
    """What may be chosen once the sample is seen: a posterior, and tuned parameters."""

    weights: tuple[float, ...] = ()
    """The posterior's law of the rows. With so many copies, it lies on one of them."""
    parameters: dict[str, float] = field(default_factory=dict)
    tilts: tuple[tuple[float, ...], ...] = ()
    """With enough copies, row h's weight is shared among them in proportion to exp(Σ tilt), over
    the sample: `tilts[h][j]` for each outcome j, and 0 for the last."""


@dataclass(frozen=True)
class Witness(Record):
    """A float stands for the decimal that it prints as, or for a range's end that rounds to it."""

    n: int
    delta: float | None
    parameters: dict[str, float]
    problem: LossTable
    counts: tuple[tuple[int, int], ...] = ()
    """The least and the largest count that is summed over, for each outcome but the last."""
    picks: tuple[Pick, ...] = (Pick(),)
    failure_probability: float | None = None
    """Rounded down. A statement in the mean has `sides` instead."""
    sides: tuple[float, ...] = ()
    """The side that should be the smaller, rounded down, and the other, rounded up."""

    def count_vectors(self) -> Iterator[list[int]]:
        """Each sample within the `counts`, as the count of every outcome."""
        windows = (range(first, last + 1) for first, last in self.counts)
        return (completed(x, self.n) for x in itertools.product(*windows) if sum(x) <= self.n)

    def to_dict(self) -> dict[str, Any]:
        """Most problems are so many copies of a coin, and are written as that."""
        stored, table = super().to_dict(), self.problem
        if len(table.losses) == len(self.counts) == 1:
            ((heads, tails),), (chance,) = table.losses, table.chances
            coin = {"hypotheses": table.copies, "chance": chance, "heads": heads, "tails": tails}
            return stored | {"problem": coin, "counts": stored["counts"][0]}
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        if "heads" in (coin := stored["problem"]):
            table = {"losses": [[coin["heads"], coin["tails"]]], "chances": [coin["chance"]]}
            table["copies"] = coin["hypotheses"]
            stored = {**stored, "problem": table, "counts": [stored["counts"]]}
        return super().from_dict(stored)


def completed(law: Sequence[Any], total: Any = 1) -> list[Any]:
    return [*law, total - sum(law)]


def average(law: Sequence[Any], values: Sequence[Any]) -> Any:
    """Under a complete law. Measured from one value, so that floats keep a constant exact."""
    last = values[-1]
    return last + sum(chance * (value - last) for chance, value in zip(law, values, strict=True))


def quantities(
    losses: Sequence[Sequence[Any]],
    chances: Sequence[Any],
    weights: Sequence[Any],
    shares: Sequence[Sequence[Any]],
) -> dict[Node, Any]:
    """Where each row has seen the outcomes in its `shares` of the sample. The laws are complete."""
    found = {}
    for mean, variance, laws in [
        (RISK, VARIANCE, [chances] * len(losses)),
        (EMPIRICAL, EMPIRICAL_VARIANCE, shares),
    ]:
        rows = list(zip(laws, losses, strict=True))
        found[mean] = average(weights, [average(*row) for row in rows])
        found[variance] = average(weights, [_variance(*row) for row in rows])
    return found


def expected_quantities(
    losses: Sequence[Sequence[Any]],
    chances: Sequence[Any],
    weights: Sequence[Any],
    laws: Sequence[Sequence[Any]],
    n: Any,
) -> dict[Node, Any]:
    """Their means, where each row's sample is n independent draws from its own of the `laws`."""
    found = quantities(losses, chances, weights, laws)
    return found | {EMPIRICAL_VARIANCE: found[EMPIRICAL_VARIANCE] * (n - 1) / n}


def _variance(law: Sequence[Any], values: Sequence[Any]) -> Any:
    # By pairs, nothing cancels: a constant has exactly none, in floats and balls too.
    pairs = ((i, j) for i in range(len(values)) for j in range(i))
    return sum(law[i] * law[j] * (values[i] - values[j]) ** 2 for i, j in pairs)
