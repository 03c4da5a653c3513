"""Search for a problem on which a theorem fails. All here only proposes."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, differential_evolution

from riskbounds.core.balls import precision
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Array
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.ranges import NoValueError
from riskbounds.theorems.estimates import Judge, samples
from riskbounds.theorems.families import (
    LARGEST_LISTED,
    USUAL_LEVEL,
    ProblemFamily,
    Tails,
    families,
    loss_at,
    trial_at,
)
from riskbounds.theorems.problems import LossTable, Witness
from riskbounds.theorems.simplifying import simplified, whole
from riskbounds.theorems.statement import DELTA, LARGEST_N, N, Theorem
from riskbounds.theorems.witness import ExactWitness

# Each list starts with what a reader finds simplest.
_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
_CHANCES = (0.5, 0.1, 0.25, 0.9, 0.75, 0.01, 0.99, 0.3, 0.4, 0.001)
_COPIES = (1, 2, 10, 4, 100, 1000, 10**6)
_LOSSES = ((0, 1), (0, 0.5), (0.5, 1), (0, 0), (1, 1), (0, 0.01), (0.99, 1))
_LEVELS = (0.01, 0.1, 0.5, 0.25, 0.75, 0.9, 0.99, 1e-3, 1e-6)
_ODDS = (1, 4, 0.25, 16, 2, 0.5, 8, 0.1, 32, 100, 0.01, 1000)
_SMALL_TRIALS, _MOST_RARE = 1500, 32
"""Where n is too large to list every count, one loss is made so rare that these are enough."""
_POPULATION, _GENERATIONS, _CANDIDATES, _EXAMPLES = 160, 60, 3, 30
_AMPLE = 0.2
"""A margin that leaves room to round the numbers, so that a search may stop."""


class Refuter:
    """Proposes witnesses, the simplest first."""

    def __init__(self, theorem: Theorem, seed: int) -> None:
        self._judge, self._theorem = Judge(theorem), theorem
        self._domain, self._rng = self._judge.domain, np.random.default_rng(seed)

    @property
    def closest(self) -> float:
        """The largest ratio of a failure probability to δ."""
        return self._judge.closest

    def examples(self) -> Iterator[Witness]:
        """A few problems from all over the ranges: first those at which floats give a value."""
        family = Tails(self._judge, LARGEST_N)
        with np.errstate(all="ignore"):
            trials = family.trials(iter(self._rng.random((family.dim, _SMALL_TRIALS))))
            lacks = np.isnan(family.closeness(trials))
        table: Any = trials.problem
        known = np.flatnonzero(np.isfinite(table.copies + table.chances[0]))
        for index in known[np.argsort(lacks[known], kind="stable")][:_EXAMPLES]:
            yield _one_of(trials, index)

    def gaps(self) -> Iterator[Witness]:
        """Small problems, each with one sample on which a side seems to have no value."""
        for trials, _ in self._small_trials():
            with np.errstate(all="ignore"):
                if self._theorem.mean:
                    trials = replace(trials, problem=replace(trials.problem, copies=1))
                    excess = self._judge.excess(self._judge.expected(trials))[None]
                else:
                    excess = self._judge.excess(self._judge.on_samples(trials, samples(trials)[0]))[
                        0
                    ]
            for count, index in np.argwhere(np.isnan(excess))[:_CANDIDATES].tolist():
                if self._is_inside(trial := _one_of(trials, index)):
                    yield replace(trial, counts=((count, count),))

    def in_round_numbers(self) -> Iterator[Witness]:
        """Small problems with one loss of two values, which take little time."""
        for trials, ranks in self._small_trials():
            with np.errstate(all="ignore"):
                refuted = np.flatnonzero(self._judge.refutes(trials))
            best = refuted[np.argsort(ranks[refuted])][:_CANDIDATES]
            yield from self._proposals(_one_of(trials, index) for index in best)

    def by_evolution(self) -> Iterator[Witness]:
        kinds = list(families(self._judge))
        for family in tracked(kinds, "Searching for a counterexample", total=len(kinds)):
            with np.errstate(all="ignore"):
                trials = family.trials(iter(self._evolved(family)))
                best = np.flatnonzero(np.isfinite(family.closeness(trials)))[:_CANDIDATES]
            yield from self._proposals(family.finished(_one_of(trials, index)) for index in best)

    def _proposals(self, trials: Iterable[Witness]) -> Iterator[Witness]:
        for trial in filter(self._refutes, trials):
            yield simplified(self._theorem, trial, self._refutes)
            yield trial

    def _small_trials(self) -> Iterator[tuple[Witness, Array]]:
        """With their ranks in simplicity."""
        low, high = self._domain.sizes
        sizes = [low + n - 1 for n in _SIZES if low + n - 1 <= high]
        levels = [(USUAL_LEVEL,), _LEVELS]
        return itertools.starmap(self._round_trials, itertools.product(levels, sizes))

    def _round_trials(self, levels: tuple[float, ...], n: int) -> tuple[Witness, Array]:
        ranks = np.zeros(_SMALL_TRIALS)

        def drawn(choices: Any) -> Any:
            places = (len(choices) * self._rng.random(_SMALL_TRIALS) ** 2).astype(int)
            ranks[:] += places
            return np.take(np.array(choices, dtype=float), places, axis=0)

        given: dict[Node, Any] = {N: n, DELTA: np.clip(drawn(levels), *self._domain.levels)}
        for parameter in self._theorem.parameters:
            given[parameter.name] = self._domain.within(parameter, given, drawn(_ODDS))
        shares = drawn([pair[::way] for pair in _LOSSES for way in (-1, 1)]).T
        is_listed = n <= LARGEST_LISTED
        chance = drawn(_CHANCES) * (1 if is_listed else _MOST_RARE / 8 / n)
        copies = drawn(_COPIES if is_listed or not self._theorem.mean else (1,))
        table = LossTable((tuple(loss_at(self._theorem, shares)),), (chance,), (), copies)
        return trial_at(self._theorem, given, table, ((0, n if is_listed else _MOST_RARE),)), ranks

    def _evolved(self, family: ProblemFamily) -> Array:
        """The last generation, the best first."""

        def loss(units: Array) -> Array:
            closeness = family.closeness(family.trials(iter(units)))
            return np.where(np.isfinite(closeness), -closeness, 1e9)

        def is_done(intermediate_result: OptimizeResult) -> bool:
            return bool(intermediate_result.fun < -_AMPLE)

        found = differential_evolution(
            loss,
            [(0, 1)] * family.dim,
            strategy="randtobest1bin",
            init=self._rng.random((_POPULATION, family.dim)),
            maxiter=_GENERATIONS,
            recombination=0.9,
            tol=0,
            callback=is_done,
            polish=False,
            vectorized=True,
            updating="deferred",
            seed=self._rng,
        )
        best: Array = found.population[np.argsort(found.population_energies)].T
        return best

    def _is_inside(self, trial: Witness) -> bool:
        return all(self._domain.contains(self._judge.given(trial, each)) for each in trial.picks)

    def _refutes(self, trial: Witness) -> bool:
        with np.errstate(all="ignore"), precision(), contextlib.suppress(NoValueError):
            is_allowed = self._is_inside(trial) and ExactWitness(self._theorem, trial).is_allowed()
            return is_allowed and bool(self._judge.refutes(trial).all())
        return False


def _one_of(trials: Witness, index: int) -> Witness:
    def taken(part: Any, number: Any = float) -> Any:
        if dataclasses.is_dataclass(part) and not isinstance(part, type):
            kinds = {
                key: whole if key in ("n", "copies", "counts") else float for key in vars(part)
            }
            return replace(part, **{key: taken(vars(part)[key], kinds[key]) for key in kinds})
        if isinstance(part, dict):
            return {key: taken(each) for key, each in part.items()}
        if isinstance(part, tuple):
            return tuple(taken(each, number) for each in part)
        return None if part is None else number(part[index] if np.ndim(part) else part)

    found: Witness = taken(trials)
    return found
