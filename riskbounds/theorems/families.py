"""The kinds of problem that are searched. Each maps the unit cube onto trials."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import binom

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Point, kl_inverse
from riskbounds.expressions.numbers import nearest_float
from riskbounds.theorems.domain import geometric
from riskbounds.theorems.estimates import Judge, with_all_counts
from riskbounds.theorems.problems import LossTable, Pick, Witness, average, completed
from riskbounds.theorems.statement import (
    DELTA,
    EMPIRICAL_VARIANCE,
    LARGEST_N,
    VARIANCE,
    N,
    Theorem,
    spelling,
)
from riskbounds.theorems.witness import MOST_COUNTS

USUAL_LEVEL, LARGEST_LISTED = 0.05, 200
_MOST_TABLE_COUNTS = 50
Units = Iterator[Array]
"""Coordinates in [0, 1], each with a value for every trial. A family takes as many as it needs."""


@dataclass(frozen=True)
class ProblemFamily(ABC):
    judge: Judge

    @abstractmethod
    def trials(self, units: Units) -> Witness: ...

    def closeness(self, trials: Witness) -> Array:
        """Positive where a trial seems to refute."""
        return self.judge.closeness(trials)

    def finished(self, trial: Witness) -> Witness:
        return trial

    @property
    def dim(self) -> int:
        taken = itertools.count()
        self.trials(np.full(1, 0.5) for _ in taken)
        return next(taken)

    def _given(self, units: Units, largest_n: float, delta: float | None) -> Point:
        domain = self.judge.domain
        return domain.at(np.array([*itertools.islice(units, domain.dim)]), largest_n, delta)

    def _losses(self, units: Units, outcomes: int) -> tuple[Any, ...]:
        """Many lie at an end of their range, and most do if there are only two."""
        stretch = 5 if outcomes == 2 else 2
        shares = (np.clip(stretch * (next(units) - 0.5) + 0.5, 0, 1) for _ in range(outcomes))
        return tuple(loss_at(self.judge.theorem, share) for share in shares)


@dataclass(frozen=True)
class Tails(ProblemFamily):
    """Choose how often a hypothesis has its first loss, and take just enough copies for one to."""

    largest_n: int
    delta: float | None = None
    has_unseen_loss: bool = False
    """Whether there is a third loss, which that copy's sample lacks."""

    def trials(self, units: Units) -> Witness:
        signed, nats = 2 * next(units) - 1, geometric(next(units), 0.01, 650)
        losses = self._losses(units, 2 + self.has_unseen_loss)
        given = self._given(units, self.largest_n, self.delta)
        n = given[N]
        count = np.minimum(np.floor(n * expit(np.log(4 * n) * signed * abs(signed) * 1.5)), n - 1)
        unseen = nats * next(units) ** 2 if self.has_unseen_loss else 0 * nats
        chance = np.minimum(kl_inverse(count / n, (nats - unseen) / n), 1 - 1e-12)
        one = binom.cdf(count, n, chance) - binom.cdf(count - MOST_COUNTS // 2, n, chance)
        one *= np.exp(-unseen)
        copies = np.floor(1.001 * np.log1p(-given[DELTA]) / np.log1p(-one)) + 1
        copies = np.where((one > 1e-290) & ~np.isnan(sum(given.values())), copies, np.nan)
        kept = 1 + self.has_unseen_loss
        chances = (chance * np.exp(-unseen / n), -np.expm1(-unseen / n))[:kept]
        table = LossTable((losses,), chances, (), copies)  # type: ignore[arg-type]
        return trial_at(self.judge.theorem, given, table, ((count, count), (0, 0))[:kept])

    def closeness(self, trials: Witness) -> Array:
        counts = completed([first for first, _ in trials.counts], trials.n)
        margins: Array = self.judge.margin(self.judge.on_samples(trials, counts))[0]
        return np.where(np.isnan(np.asarray(trials.problem.copies)), np.nan, margins)

    def finished(self, trial: Witness) -> Witness:
        """With the counts that matter, near the one that fails."""
        n, chance, (centre, _) = trial.n, trial.problem.chances[0], trial.counts[0]
        if n <= LARGEST_LISTED and (n + 1) ** len(trial.counts) <= MOST_COUNTS:
            return with_all_counts(trial, n)
        deviation = math.sqrt(n * chance * (1 - chance))
        scale = deviation**2 / max(deviation, (n * chance - centre) / 4)
        reach = min(MOST_COUNTS // 2, math.ceil(40 + 12 * scale))
        window = max(0, centre - reach), min(n, centre + reach)
        return replace(trial, counts=(window, *trial.counts[1:]))


@dataclass(frozen=True)
class Tables(ProblemFamily):
    """At one n, with every count vector. If those are too many, all outcomes but one are rare."""

    n: int
    rows: int
    outcomes: int
    picks: int

    def trials(self, units: Units) -> Witness:
        theorem, domain, free = self.judge.theorem, self.judge.domain, self.outcomes - 1
        most = min(self.n, round(_MOST_TABLE_COUNTS ** (1 / free)))
        rarity = 1 if most == self.n else most / self.n
        chances = tuple(rarity * p for p in _law(units, self.outcomes, 12))
        losses = tuple(self._losses(units, self.outcomes) for _ in range(self.rows))
        copies = np.ceil(np.exp(np.maximum(2 * next(units) - 1, 0) ** 2 * 20))
        table = LossTable(losses, chances, _law(units, self.rows, 8), copies)
        given = {N: self.n, DELTA: np.clip(expit(_signed(next(units), 20)), *domain.levels)}
        tuned = [each for each in theorem.parameters if each.tuned and not theorem.mean]
        for each in theorem.parameters:
            given[each.name] = domain.spread(each, given, next(units))
        picks = tuple(
            Pick(
                _weights(units, self.rows),
                {spelling(x.name): domain.spread(x, given, next(units)) for x in tuned},
            )
            for _ in range(self.picks)
        )
        return replace(trial_at(theorem, given, table, ((0, most),) * free), picks=picks)


class Twins(Tables):
    """Two hypotheses that trade places on the first two outcomes, as their posteriors do."""

    def trials(self, units: Units) -> Witness:
        trial = super().trials(units)
        table, (first, second) = trial.problem, trial.picks
        a, b, *rest = table.losses[0]
        chances = (average((0.5, 0.5), completed(table.chances)[:2]),) * (self.outcomes - 1)
        table = LossTable(((a, b, *rest), (b, a, *rest)), chances, (0.5,), table.copies)
        second = replace(second, weights=(1 - first.weights[0],))
        return replace(trial, problem=table, picks=(first, second))


@dataclass(frozen=True)
class Limits(ProblemFamily):
    """Ever more copies, under a Gibbs posterior."""

    rows: int
    outcomes: int
    largest_n: int = LARGEST_N
    delta: float | None = None

    def trials(self, units: Units) -> Witness:
        losses = tuple(self._losses(units, self.outcomes) for _ in range(self.rows))
        chances, prior = _law(units, self.outcomes, 25), _law(units, self.rows, 12)
        tilts = tuple(
            tuple(0.01 * np.sinh(9 * (2 * next(units) - 1)) for _ in chances) for _ in losses
        )
        pick = Pick(_law(units, self.rows, 12), {}, tilts)
        given = self._given(units, self.largest_n, self.delta)
        trial = trial_at(self.judge.theorem, given, LossTable(losses, chances, prior, None), ())
        return replace(trial, picks=(pick,))


def families(judge: Judge) -> Iterator[ProblemFamily]:
    """Those with the plainest witnesses come first, unless they seldom have one."""
    theorem, n = judge.theorem, judge.domain.sizes[0]
    # A third loss serves only to part the variances from the means, and from each other.
    variances = len(theorem.relation.variables & {VARIANCE, EMPIRICAL_VARIANCE})
    if not theorem.mean:
        yield from (Tails(judge, largest, USUAL_LEVEL) for largest in (10**3, 10**6))
        yield from (Tails(judge, largest) for largest in (10**3, 10**6, 10**10))
        if variances == 2:
            yield from (Tails(judge, 10**3, USUAL_LEVEL, True), Tails(judge, 10**6, None, True))
        if any(each.tuned for each in theorem.parameters):
            yield Tables(judge, n, rows=1, outcomes=2, picks=2)
    elif n <= _MOST_TABLE_COUNTS:
        yield Twins(judge, n, rows=2, outcomes=2, picks=2)
    yield from (Limits(judge, 1, 2, 10**3, USUAL_LEVEL), Limits(judge, 1, 2))
    if variances:
        yield Limits(judge, 1, 3)
    if not theorem.mean:
        yield Twins(judge, n, rows=2, outcomes=3, picks=2)
        yield Tables(judge, n, rows=2, outcomes=2, picks=2)
    yield Limits(judge, 2, 2)


def trial_at(theorem: Theorem, given: Point, table: LossTable, counts: Any) -> Witness:
    values = {spelling(each.name): given[each.name] for each in theorem.parameters}
    return Witness(given[N], None if theorem.mean else given[DELTA], values, table, counts)


def loss_at(theorem: Theorem, share: Any) -> Any:
    """That share of the way up the range."""
    low, high = map(nearest_float, theorem.losses)
    return low * (1 - share) + high * share


def _signed(unit: Array, reach: float) -> Any:
    """Up to ±reach, and mostly small."""
    return reach * (2 * unit - 1) ** 3


def _law(units: Units, size: int, reach: float) -> tuple[Any, ...]:
    odds = [np.exp(_signed(next(units), reach)) for _ in range(size - 1)]
    return tuple(each / (1 + sum(odds)) for each in odds)


def _weights(units: Units, size: int) -> tuple[Any, ...]:
    """A law that often leaves something out."""
    law: list[Any] = []
    for _ in range(size - 1):
        law.append((1 - sum(law)) * np.clip(2 * next(units) - 0.5, 0, 1))
    return tuple(law)
