"""A claimed relation's gap, its left side less its right, as the fits measure it."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.readings import VARIANCES
from riskbounds.theory.bounds.claimed import GIVEN
from riskbounds.theory.evaluation import BoundValue

if TYPE_CHECKING:
    from riskbounds.theory.relations import Relation

_NEVER_NEGATIVE = ("KL", *VARIANCES)
_FROM_BEST = ("gibbs", "bayes", "empirical", "paired", "best_risk")


def column(name: str, *, in_mean: bool) -> str:
    """Where the outcomes keep a relation's name."""
    columns = {"risk": "gibbs", "bayes_risk": "bayes"} | (
        {"empirical": "paired"} if in_mean else {}
    )
    return columns.get(name, name)


@dataclass(frozen=True)
class Posed:
    """A relation, with the values of the names that are not measured."""

    text: str
    known: tuple[tuple[str, float], ...]

    @classmethod
    def of(cls, claim: BoundValue) -> Self | None:
        given = ((key, x) for key, x in claim.constants.items() if key.startswith(GIVEN))
        known = tuple((key.removeprefix(GIVEN), x) for key, x in given)
        return cls(claim.relation, known) if claim.relation and claim.applies else None

    @property
    def relation(self) -> "Relation":
        from riskbounds.theory.relations import relation

        return relation(self.text)

    def gaps(self, values: Mapping[str, Any]) -> tuple[Array, Array]:
        return self.relation.gaps({**dict(self.known), **values})


def names_read(claims: Iterable[BoundValue]) -> tuple[str, ...]:
    posed = filter(None, map(Posed.of, claims))
    return tuple(sorted({name for each in posed for name in each.relation.measured}))


def as_bounded(claim: BoundValue, outcomes: Outcomes) -> "Outcomes | MeanGap":
    """The outcomes of what this claim bounds: the excess, or its relation's gap."""
    if (posed := Posed.of(claim)) is None:
        return outcomes
    if posed.relation.reads_best:
        outcomes = outcomes.doubting(_FROM_BEST)
    if claim.confidence is None:
        return MeanGap(posed, outcomes)
    return outcomes.of_values(claim.risk, *_each_gap(posed, outcomes.fits), -math.inf)


def _each_gap(posed: Posed, fits: Array) -> tuple[Array, Array]:
    """Each fit's gap, and how far it moves at the corners of its numerical errors."""
    columns = {name: column(name, in_mean=False) for name in posed.relation.measured}

    def at(signs: Iterable[int]) -> tuple[Array, Array]:
        values = {}
        for (name, key), sign in zip(columns.items(), signs, strict=True):
            moved = fits[key] + (sign * fits[f"error_{key}"] if sign else 0)
            values[name] = np.maximum(moved, 0) if name in _NEVER_NEGATIVE else moved
        return posed.gaps(values)

    with np.errstate(all="ignore"):
        gaps, errors = at([0] * len(columns))
        for signs in itertools.product((-1, 1), repeat=len(columns)):
            moved, rounding = at(signs)
            errors = np.maximum(errors, np.abs(moved - gaps) + rounding)
    return gaps, errors


@dataclass(frozen=True, eq=False)
class MeanGap:
    """The gap where each name is its mean over the sample. It is read as `Outcomes` are."""

    posed: Posed
    outcomes: Outcomes

    def statistic(self, risk: str, level: float | None) -> float:
        means = {name: self.outcomes.mean(key).value for name, key in self._columns.items()}
        return float(self.posed.gaps(means)[0])

    def lower_limit(self, risk: str, level: float | None, error_rate: float) -> float:
        """The least gap on a box that holds all the means, but for this chance."""
        share = error_rate / (2 * len(self._columns))
        return self._on_box(lambda each, key: each.lower_limit(key, None, share), 1)[0]

    def upper_estimate(self, risk: str, level: float | None) -> float:
        return self._on_box(lambda each, key: each.upper_estimate(key, None), -1)[1]

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {name: column(name, in_mean=True) for name in self.posed.relation.measured}

    def _on_box(self, end: Callable[[Outcomes, str], float], sign: int) -> tuple[float, float]:
        """`end` gives a mean's lower end if `sign` is 1, and its upper end if it is −1."""
        box = {name: (value, value) for name, value in self.posed.known}
        for name, key in self._columns.items():
            outcomes = self.outcomes
            if name == "best_risk":
                # It is the same for every sample.
                outcomes = replace(outcomes, fits=outcomes.fits[:1].copy(), chances=np.ones(1))
                outcomes.fits["converged"] = outcomes.fits["optimal"] = True
            with np.errstate(all="ignore"):
                low, high = (end(outcomes, key), -end(outcomes.negated(key), key))[::sign]
            box[name] = (max(low, 0) if name in _NEVER_NEGATIVE else low), high
        return self.posed.relation.enclosed(box)
