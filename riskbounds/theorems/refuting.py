"""Search the problems of `coins` for one on which a theorem fails. All here only proposes."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution
from scipy.special import expit
from scipy.stats import binom

from riskbounds.core.progress import tracked
from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import kl_inverse
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.numbers import nearest_float
from riskbounds.theorems.coins import Judge, Trial, fewest_heads
from riskbounds.theorems.domain import Domain, geometric
from riskbounds.theorems.statement import DELTA, LARGEST_N, N, Theorem, spelling
from riskbounds.theorems.witness import MOST_COUNTS, Coins, Witness

# Each list starts with what a reader finds simplest.
_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
_CHANCES = (0.5, 0.1, 0.25, 0.9, 0.75, 0.01, 0.99, 0.3, 0.4, 0.001)
_COPIES = (1, 2, 10, 4, 100, 1000, 10**6)
_LOSSES = ((0, 1), (0, 0.5), (0.5, 1), (0, 0), (1, 1), (0, 0.01), (0.99, 1))
_LEVELS = (0.01, 0.1, 0.5, 0.25, 0.75, 0.9, 0.99, 1e-3, 1e-6)
_ODDS = (1, 4, 0.25, 16, 2, 0.5, 8, 0.1, 32, 100, 0.01, 1000)
_USUAL_LEVEL, _SMALL_TRIALS, _LARGEST_LISTED = 0.05, 1500, 200
_MOST_RARE_HEADS = 32
"""Where n is too large to list every count, heads are made so rare that these are enough."""
_SCALES = (
    (10**3, _USUAL_LEVEL),
    (10**6, _USUAL_LEVEL),
    (10**3, None),
    (10**6, None),
    (10**10, None),
)
"""The largest n of each search of the tails, and its δ unless that is free."""
_POPULATION, _GENERATIONS, _CANDIDATES, _EXAMPLES = 160, 60, 3, 30
_SURE = 0.99
"""In the mean, a count stands for the fewest heads if some hypothesis is this likely to have it."""


class Refuter:
    """Proposes witnesses, the simplest first."""

    def __init__(self, theorem: Theorem, seed: int) -> None:
        self._judge, self._domain = Judge(theorem), Domain(theorem)
        self._theorem, self._rng = theorem, np.random.default_rng(seed)
        self.closest = 0.0
        """The largest ratio of a failure probability to δ."""

    def examples(self) -> Iterator[Witness]:
        """A few problems from all over the ranges: first those at which floats give a value."""
        with np.errstate(all="ignore"):
            units = self._rng.random((self._domain.dim + 4, _SMALL_TRIALS))
            trials, counts = self._tail_trials(units, LARGEST_N, None)
            lacks = np.isnan(self._judge.excess(trials.point(counts / trials.given[N])))
        known = np.flatnonzero(np.isfinite(trials.copies + trials.chance))
        for index in known[np.argsort(lacks[known], kind="stable")][:_EXAMPLES]:
            yield self._witness(_one_of(trials, index), counts[[index]])

    def gaps(self) -> Iterator[Witness]:
        """Small problems, each with one count of heads at which a side seems to have no value."""
        for trials, _, counts in self._small_trials():
            with np.errstate(all="ignore"):
                if self._theorem.mean:
                    trials, counts = replace(trials, copies=np.ones(_SMALL_TRIALS)), counts[:1]
                    spread = trials.chance * (1 - trials.chance) * (1 - 1 / trials.given[N])
                    point = trials.point(trials.chance[None], spread)
                else:
                    point = trials.point(counts / trials.given[N])
                lacks = np.isnan(self._judge.excess(point))
            for count, index in np.argwhere(lacks)[:_CANDIDATES]:
                if self._domain.contains((trial := _one_of(trials, index)).given):
                    yield self._witness(trial, counts[count])

    def in_small_problems(self) -> Iterator[Witness]:
        return self._proposals(self._small())

    def in_the_tails(self) -> Iterator[Witness]:
        return self._proposals(self._tails())

    def _proposals(self, found: Iterator[tuple[Trial, Array]]) -> Iterator[Witness]:
        for trial, counts in found:
            if self._refutes(trial, counts):
                yield self._witness(*self._simplified(trial, counts))
                yield self._witness(trial, counts)

    def _small(self) -> Iterator[tuple[Trial, Array]]:
        for trials, ranks, counts in self._small_trials():
            with np.errstate(all="ignore"):
                refuted = np.flatnonzero(self._are_refuted(trials, counts))
            for index in refuted[np.argsort(ranks[refuted])][:_CANDIDATES]:
                yield _one_of(trials, index), counts[:, 0]

    def _small_trials(self) -> Iterator[tuple[Trial, Array, Array]]:
        """Problems in round numbers, their ranks in simplicity, and the counts of heads."""
        low, high = self._domain.sizes
        sizes = [low + n - 1 for n in _SIZES if low + n - 1 <= high]
        for levels, n in itertools.product([(_USUAL_LEVEL,), _LEVELS], sizes):
            most = n if n <= _LARGEST_LISTED else _MOST_RARE_HEADS
            yield *self._round_trials(n, levels), np.arange(most + 1.0)[:, None]

    def _round_trials(self, n: int, levels: tuple[float, ...]) -> tuple[Trial, Array]:
        ranks = np.zeros(_SMALL_TRIALS)

        def drawn(choices: Any) -> Array:
            places = (len(choices) * self._rng.random(_SMALL_TRIALS) ** 2).astype(int)
            ranks[:] += places
            return np.take(np.array(choices, dtype=float), places, axis=0)

        given: dict[Node, Any] = {N: np.full(_SMALL_TRIALS, float(n))}
        given[DELTA] = np.clip(drawn(levels), *self._domain.levels)
        for parameter in self._theorem.parameters:
            given[parameter.name] = self._domain.within(parameter, given, drawn(_ODDS))
        losses = drawn([pair[::way] for pair in _LOSSES for way in (1, -1)]).T
        chances = drawn(_CHANCES) * (1 if n <= _LARGEST_LISTED else _MOST_RARE_HEADS / 8 / n)
        return Trial(*self._losses(losses), chances, drawn(_COPIES), given), ranks

    def _losses(self, shares: Array) -> tuple[Array, Array]:
        low, high = map(nearest_float, self._theorem.losses)
        tails, heads = low * (1 - shares) + high * shares
        return tails, heads

    def _are_refuted(self, trials: Trial, counts: Array) -> Array:
        if self._theorem.mean:
            return self._judge.excess(trials.point(*fewest_heads(trials, counts))) > 0
        ratios: Array = self._judge.failure(trials, counts) / trials.given[DELTA]
        self.closest = max(self.closest, np.max(ratios, where=ratios > 0, initial=0))
        return ratios > 1 + 1e-9

    def _tails(self) -> Iterator[tuple[Trial, Array]]:
        """Choose a count of heads, take just enough copies for one to have it, and see."""
        scales = [(n, level) for n, level in _SCALES if level is None or not self._theorem.mean]
        for scale in tracked(scales, "Searching for a counterexample", total=len(scales)):
            with np.errstate(all="ignore"):
                units = self._evolved(*scale)
                trials, counts = self._tail_trials(units, *scale)
            for index in np.flatnonzero(np.isfinite(trials.copies))[:_CANDIDATES]:
                trial = _one_of(trials, index)
                yield trial, _window(trial, counts[index])

    def _evolved(self, largest_n: int, delta: float | None) -> Array:
        def loss(units: Array) -> Array:
            trials, counts = self._tail_trials(units, largest_n, delta)
            shares = np.array([counts / trials.given[N], trials.chance])
            here, typical = self._judge.excess(trials.point(shares))
            # Against what the deviation adds, so that a large n does not look close by being small.
            relative = here / (np.nan_to_num(abs(here - typical)) + 1e-3 * abs(here))
            return np.where(np.isfinite(trials.copies * relative), -relative, 1e9)

        dim = self._domain.dim + 4
        found = differential_evolution(
            loss,
            [(0, 1)] * dim,
            strategy="randtobest1bin",
            init=self._rng.random((_POPULATION, dim)),
            maxiter=_GENERATIONS,
            recombination=0.9,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            seed=self._rng,
        )
        best: Array = found.population[np.argsort(found.population_energies)].T
        return best

    def _tail_trials(
        self, units: Array, largest_n: int, delta: float | None
    ) -> tuple[Trial, Array]:
        given = self._domain.at(units[4:], largest_n, delta)
        n, signed = given[N], 2 * units[0] - 1
        counts = np.minimum(np.floor(n * expit(np.log(4 * n) * signed * abs(signed) * 1.5)), n - 1)
        chance = np.minimum(kl_inverse(counts / n, geometric(units[1], 0.01, 650) / n), 1 - 1e-12)
        one = binom.cdf(counts, n, chance) - binom.cdf(counts - MOST_COUNTS // 2, n, chance)
        wanted = _SURE if self._theorem.mean else given[DELTA]
        copies = np.floor(1.001 * np.log1p(-wanted) / np.log1p(-one)) + 1
        copies = np.where((one > 1e-290) & ~np.isnan(sum(given.values())), copies, np.nan)
        losses = self._losses(np.clip(5 * units[2:4] - 2, 0, 1))
        return Trial(*losses, chance, copies, given), counts

    def _refutes(self, trial: Trial, counts: Array) -> bool:
        if not (0 < trial.chance < 1 and self._domain.contains(trial.given)):
            return False
        with np.errstate(all="ignore"):
            return bool(self._are_refuted(trial, counts))

    def _simplified(self, trial: Trial, counts: Array) -> tuple[Trial, Array]:
        """Each number in turn gets the fewest digits with which the theorem still fails."""
        low, high = map(nearest_float, self._theorem.losses)
        share = (counts[0] + counts[-1]) / 2 / trial.given[N]
        keys: list[str | Node] = ["tails", "heads", N, "chance", *trial.given, "copies"]
        for key in keys:
            value = getattr(trial, key) if isinstance(key, str) else trial.given[key]
            for shorter in _roundings(value):
                other = _changed(trial, key, shorter)
                window = _window(other, round(share * shorter)) if key is N else counts
                inside = all(low <= loss <= high for loss in (other.tails, other.heads))
                if inside and self._refutes(other, window):
                    trial, counts = other, window
                    break
        return trial, counts

    def _witness(self, trial: Trial, counts: Array) -> Witness:
        values = {spelling(p.name): float(trial.given[p.name]) for p in self._theorem.parameters}
        digits, _, power = f"{trial.copies:.14e}".replace(".", "").partition("e")
        copies = int(digits) * 10 ** int(power) // 10**14
        problem = Coins(copies, float(trial.chance), float(trial.heads), float(trial.tails))
        delta = None if self._theorem.mean else float(trial.given[DELTA])
        return Witness(
            int(trial.given[N]), delta, values, problem, (int(counts[0]), int(counts[-1]))
        )


def _one_of(trials: Trial, index: int) -> Trial:
    coin = (each[index] for each in (trials.tails, trials.heads, trials.chance, trials.copies))
    tails, heads, chance, copies = coin
    return Trial(tails, heads, chance, copies, {x: row[index] for x, row in trials.given.items()})


def _changed(trial: Trial, key: str | Node, value: Any) -> Trial:
    if isinstance(key, str):
        return replace(trial, **{key: value})
    return replace(trial, given={**trial.given, key: value})


def _window(trial: Trial, centre: float) -> Array:
    """The counts of heads that matter, near one that fails."""
    n = trial.given[N]
    if n <= _LARGEST_LISTED:
        return np.arange(n + 1)
    deviation = np.sqrt(n * trial.chance * (1 - trial.chance))
    scale = deviation / max(1, (n * trial.chance - centre) / deviation / 4)
    reach = min(MOST_COUNTS // 2, np.ceil(40 + 12 * scale))
    return np.arange(max(0, centre - reach), min(n, centre + reach) + 1)


def _roundings(value: float) -> Iterator[float]:
    """Either way, to ever more digits, while that is shorter than the value."""
    for digits in range(7):
        if (nearest := float(f"{value:.{digits}e}")) == value:
            return
        step = 10.0 ** (int(f"{value:e}".partition("e")[2]) - digits)
        yield nearest
        yield float(f"{nearest + np.sign(value - nearest) * step:.{digits}e}")
