"""What a witness would give, in floats. A trial is a witness whose numbers may be arrays."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import rel_entr
from scipy.stats import binom

from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Formulas, Point
from riskbounds.expressions.nodes import Node
from riskbounds.theorems.domain import TheoremDomain
from riskbounds.theorems.problems import (
    Pick,
    Witness,
    average,
    completed,
    expected_quantities,
    quantities,
)
from riskbounds.theorems.statement import (
    DELTA,
    EMPIRICAL,
    EMPIRICAL_VARIANCE,
    KL,
    RISK,
    VARIANCE,
    N,
    Theorem,
    spelling,
)


class Judge:
    """Says, in floats, where a theorem's relation fails."""

    def __init__(self, theorem: Theorem) -> None:
        self.theorem, self.domain = theorem, TheoremDomain(theorem)
        self.sides = Formulas(theorem.left, theorem.right)
        self.closest = 0.0
        """The largest ratio of a failure probability to δ that it has seen."""

    def excess(self, point: Point) -> Array:
        """Positive where it fails beyond rounding, and NaN where a side has no value."""
        (left, right), errors = self.sides.in_floats(point)
        # A tie breaks a strict relation, and only exact arithmetic can tell one.
        doubt = np.nan_to_num(errors.sum(axis=0), posinf=0) + 1e-300
        found: Array = left - right + (doubt if self.theorem.strict else -doubt)
        return found

    def margin(self, point: Point) -> Array:
        """The excess, against what the sample adds: a large n must not look close by itself."""
        here = self.excess(point)
        typical = self.excess(
            {**point, EMPIRICAL: point[RISK], EMPIRICAL_VARIANCE: point[VARIANCE]}
        )
        found: Array = here / (np.nan_to_num(abs(here - typical)) + 1e-3 * abs(here))
        return found

    def given(self, trial: Witness, pick: Pick) -> dict[Node, Any]:
        """n, δ, the parameters and the constant."""
        values = trial.parameters | pick.parameters
        given: dict[Node, Any] = {N: trial.n, DELTA: 0.5 if trial.delta is None else trial.delta}
        for each in self.theorem.parameters:
            pinned = each.low is each.high
            given[each.name] = (
                self.domain.within(each, given, np.ones(()))
                if pinned
                else values[spelling(each.name)]
            )
        if self.theorem.constant is not None:
            given[self.theorem.constant] = values[spelling(self.theorem.constant)]
        return given

    def on_samples(self, trial: Witness, counts: Sequence[Any]) -> Point:
        """For these counts of each outcome. The first axis runs over the picks."""
        table, points = trial.problem, []
        shares = [[count / trial.n for count in counts]] * len(table.losses)
        for pick in trial.picks:
            weights = completed(pick.weights)
            found = quantities(table.losses, completed(table.chances), weights, shares)
            points.append(self.given(trial, pick) | found | {KL: _divergence(trial, pick)})
        shape = np.broadcast_shapes(*(np.shape(x) for point in points for x in point.values()))
        return {
            x: np.array([np.broadcast_to(each[x], shape) for each in points]) for x in points[0]
        }

    def expected(self, trial: Witness) -> Point:
        """For the first pick: in the limit of many copies, or else on one that is fixed."""
        table, pick = trial.problem, trial.picks[0]
        chances, weights = completed(table.chances), completed(pick.weights)
        laws, divergence = [chances] * len(weights), _divergence(trial, pick)
        for row, tilts in enumerate(pick.tilts):
            masses = [p * np.exp(x) for p, x in zip(chances, [*tilts, 0], strict=True)]
            laws[row] = [mass / sum(masses) for mass in masses]
            gain = average(chances, [*map(np.expm1, tilts), 0])
            log_total = np.where(gain > -0.5, np.log1p(gain), np.log(sum(masses)))
            cost = np.maximum(average(laws[row], [*tilts, 0]) - log_total, 0)
            # A little dearer, so that rounding does not beat a bound that is exactly tight.
            divergence = divergence + weights[row] * trial.n * cost * (1 + 1e-7)
        found = expected_quantities(table.losses, chances, weights, laws, trial.n)
        return self.given(trial, pick) | found | {KL: divergence}

    def means(self, trial: Witness) -> Point:
        """Under the algorithm that takes the least empirical risk."""
        if trial.problem.copies is None or (
            np.all(trial.problem.copies == 1) and len(trial.picks) == 1
        ):
            return self.expected(trial)
        counts, chances = samples(trial)
        point = self.on_samples(trial, counts)
        best = point[EMPIRICAL].argmin(axis=0)[None]
        order = np.argsort(point[EMPIRICAL].min(axis=0), axis=0)
        law = np.diff(some_copy(trial, _running(chances, order)), axis=0, prepend=0)
        means = {
            x: np.sum(
                law * np.take_along_axis(np.take_along_axis(point[x], best, 0)[0], order, 0), 0
            )
            for x in (RISK, EMPIRICAL, VARIANCE, EMPIRICAL_VARIANCE, KL)
        }
        return self.given(trial, trial.picks[0]) | means

    def failure(self, trial: Witness) -> Array:
        """The chance that the relation fails for some pick, on some copy."""
        if trial.problem.copies is None:
            return np.where(self.excess(self.expected(trial)) > 0, 1.0, 0.0)
        counts, chances = samples(trial)
        fails = np.any(self.excess(self.on_samples(trial, counts)) > 0, axis=0)
        return some_copy(trial, np.sum(chances * fails, axis=0))

    def refutes(self, trial: Witness) -> Array:
        if trial.delta is None:
            return self.excess(self.means(trial)) > 0
        return self._noted(self.failure(trial) / trial.delta) > 1 + 1e-9

    def closeness(self, trial: Witness) -> Array:
        """Positive where it refutes: the margin that is reached with a chance above δ."""
        if trial.delta is None or trial.problem.copies is None:
            return self.margin(self.means(trial))
        counts, chances = samples(trial)
        margins = np.fmax.reduce(self.margin(self.on_samples(trial, counts)), axis=0)
        self._noted(some_copy(trial, np.sum(chances * (margins > 0), axis=0)) / trial.delta)
        order = np.argsort(-margins, axis=0)
        is_likely = some_copy(trial, _running(chances, order)) > 1.001 * trial.delta
        found: Array = np.fmax.reduce(
            np.where(is_likely, np.take_along_axis(margins, order, 0), np.nan), axis=0
        )
        return found

    def _noted(self, ratios: Array) -> Array:
        self.closest = max(self.closest, np.max(ratios, where=ratios > 0, initial=0))
        return ratios


def samples(trial: Witness) -> tuple[list[Array], Array]:
    """A column of counts for each outcome, and the chance of each row. There is one n."""
    counts = list(np.array([*trial.count_vectors()], dtype=float).T[:, :, None])
    law = completed(trial.problem.chances)
    steps = (
        binom.pmf(counts[j], sum(counts[j:]), law[j] / sum(law[j:])) for j in range(len(law) - 1)
    )
    return counts, np.asarray(math.prod(steps))


def with_all_counts(trial: Witness, n: int) -> Witness:
    return replace(trial, n=n, counts=((0, n),) * len(trial.counts))


def _divergence(trial: Witness, pick: Pick) -> Any:
    pairs = zip(completed(pick.weights), completed(trial.problem.prior), strict=True)
    within_table = np.maximum(sum(itertools.starmap(rel_entr, pairs)), 0)
    return within_table + np.log(_copies(trial))


def _copies(trial: Witness) -> Array:
    return np.asarray(1 if trial.problem.copies is None else trial.problem.copies, dtype=float)


def some_copy(trial: Witness, chance: Array) -> Array:
    found: Array = -np.expm1(_copies(trial) * np.log1p(-np.minimum(chance, 1)))
    return found


def _running(chances: Array, order: Any) -> Array:
    return np.cumsum(np.take_along_axis(np.broadcast_to(chances, order.shape), order, 0), axis=0)
