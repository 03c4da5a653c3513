"""Measure a scenario's excess risks, and look again wherever the first look may mislead."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.ceilings import ceilings, reading_floors
from riskbounds.simulation.comparator import bettered, settled
from riskbounds.simulation.enumeration import (
    MOST_FITTED,
    all_samples,
    negligible_chance,
    rare_samples,
)
from riskbounds.simulation.findings import Findings, Results
from riskbounds.simulation.floors import least_excess
from riskbounds.simulation.gaps import names_read
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.pairing import Pairs, paired
from riskbounds.simulation.readings import READINGS
from riskbounds.simulation.replicates import RISKS, Study
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.verdicts import CheckedBound, is_close, judged
from riskbounds.simulation.workers import Workers
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.evaluation import BoundValue

RESTARTS = 6
_MORE_REPLICATES, _MOST_REPLICATES = (6, 40), 20_000
_MEANS_SEARCHED_FROM = 4
_FEW_SIGHTINGS = 5
_MEANS_COMPARED = 16


@dataclass(frozen=True)
class _Look:
    """A run so far: at each n, the algorithm that is `asked` for, and its replicates."""

    scenario: Scenario
    asked: Mapping[int, Algorithm]
    pairs: Pairs
    replicates: Mapping[int, int] = field(default_factory=dict)
    results: Results = field(default_factory=dict)

    @classmethod
    def of(cls, scenario: Scenario, asked: Mapping[int, Algorithm]) -> Self:
        scenario = settled(scenario, max(asked))
        return cls(scenario, asked, paired(scenario, asked))


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """How to measure. A true bound is refuted with probability at most `error_rate`."""

    algorithm: Algorithm
    replicates: int
    seed: int
    error_rate: float
    pool: Workers
    persists: bool = False
    """Whether a close verdict gets more replicates."""
    wary: bool = False
    """Whether the population may be made to mislead, so that restarts and rare samples are due."""
    most_enumerated: int = MOST_FITTED
    """Every possible sample is fitted if there are no more than this."""
    proved_floors: float = -math.inf
    """A `wary` run tries to prove its fits optimal up to this floor, whatever the verdicts."""

    @property
    def error_rate_a_look(self) -> float:
        return self.error_rate / (1 + self.persists * len(_MORE_REPLICATES))

    def __call__(
        self, scenario: Scenario, sizes: Sequence[int], rng: np.random.Generator
    ) -> Findings:
        self.check_readable(scenario)
        first = self._first(scenario.setup.problem.is_convex)
        look = _Look.of(scenario, dict.fromkeys(sizes, first))
        look = self._looked(look, dict.fromkeys(sizes, self.replicates))
        most = self.replicates
        for factor in _MORE_REPLICATES * self.persists:
            if most == (most := max(most, min(factor * self.replicates, _MOST_REPLICATES))):
                break
            close = {
                bound.n: most
                for bound, algorithm in look.pairs
                if algorithm
                and is_close(
                    self._judged(bound, algorithm, look.results), look.results[bound.n][algorithm]
                )
            }
            look = self._looked(look, close)
        scenario, pairs, results = look.scenario, look.pairs, look.results
        # A table, or a simulated one, may hold an outlier as well as a population made to mislead.
        may_hide = self.wary or not scenario.as_given
        if may_hide and isinstance(scenario.population, FinitePopulation):
            results = self._with_rare_samples(scenario, pairs, results)
        return Findings.of(
            scenario,
            pairs,
            results,
            rng,
            error_rate=self.error_rate,
            error_rate_a_look=self.error_rate_a_look,
        )

    def check_readable(self, scenario: Scenario) -> None:
        """A relation's verdict needs each fit's own risks and KL, and no estimates of them."""
        if not scenario.setup.has_relations:
            return
        if self.algorithm.method is Method.BOOSTING:
            raise InputError("A relation in `claims` cannot be judged on a boosted `posterior`.")
        population = scenario.population
        if not isinstance(population, FinitePopulation) or population.exact is None:
            raise InputError(
                "A relation in `claims` needs risks that are finite sums. Those of a topic model "
                "are not, nor those of real targets with the model's own noise."
            )

    def drawn_from(self, scenario: Scenario) -> Population:
        """A user's fit must see the samples themselves."""
        own = self.algorithm.method is Method.USERS_FIT
        return scenario.population if own else scenario.population.summarised()

    def _looked(self, look: _Look, stale: Mapping[int, int]) -> _Look:
        """With so many replicates at these n, once the best point stays and no proof is due."""
        while stale:
            scenario, asked, counts = look.scenario, look.asked, {**look.replicates, **stale}
            results = look.results | self._results(scenario, look.pairs, stale)
            look = replace(look, replicates=counts, results=results)
            if scenario.setup.problem.is_convex:
                break
            if better := bettered(scenario, _lowest_means(results)):
                look, stale = _Look.of(better, asked), counts
                continue
            harder = {n: self._harder(asked[n], look.pairs, results, n) for n in asked}
            if stale := {n: counts[n] for n in asked if harder[n] != asked[n]}:
                look = replace(look, asked=harder, pairs=paired(scenario, harder))
        return look

    def _first(self, convex: bool) -> Algorithm:
        if convex or not self.wary:
            return self.algorithm
        return self.algorithm.with_restarts(RESTARTS).proving(self.proved_floors)

    def _harder(self, asked: Algorithm, pairs: Pairs, results: Results, n: int) -> Algorithm:
        """A local optimum is not the algorithm that a bound speaks of, and refutes nothing."""
        floors = []
        for bound, each in pairs:
            if bound.n == n and each and not each.proves:
                if (seen := self._judged(bound, each, results)).holds:
                    continue
                asked = asked.with_restarts(RESTARTS)
                is_exact = results[n][each].chances is not None
                if is_exact or (seen.excess is not None and seen.excess > (seen.value or 0)):
                    floors.append(each.floor)
        return asked.proving(max(floors)) if floors else asked

    def _results(self, scenario: Scenario, pairs: Pairs, replicates: Mapping[int, int]) -> Results:
        problem, reads = scenario.setup.problem, names_read(bound for bound, _ in pairs)
        study = Study.of(problem, self.drawn_from(scenario), self.seed, reads)
        algorithms = {n: self._algorithms(study, pairs, n) for n in replicates}
        listed = {n: self._enumerated(scenario, n) for n in replicates}
        chunks = []
        for n, count in replicates.items():
            counts = samples[0] if (samples := listed[n]) else None
            chunks += study.chunks(
                n, range(count if counts is None else len(counts)), algorithms[n], counts
            )
        cacheable = self.pool.cache and self.algorithm.method is not Method.USERS_FIT
        key = (self.seed, scenario.fingerprint(), *reads) if cacheable else None
        done = self.pool.map(study.run, chunks, "Fitting", key=key)

        @cache
        def floors(method: Method) -> dict[str, float]:
            return reading_floors(problem) | {
                risk: least_excess(problem, scenario.population, method, risk) for risk in RISKS
            }

        def tops(method: Method, n: int) -> dict[str, float]:
            exact = scenario.population.exact
            return {} if exact is None else ceilings(problem, exact, method, n)

        results: Results = {}
        for n, samples in listed.items():
            rows = np.hstack(
                [part for chunk, part in zip(chunks, done, strict=True) if chunk.n == n]
            )
            results[n] = {
                each: Outcomes(
                    row,
                    floors(each.method),
                    samples[1] if samples else None,
                    ceilings=tops(each.method, n),
                    doubt=scenario.doubt,
                )
                for each, row in zip(algorithms[n], rows, strict=True)
            }
        return results

    def _with_rare_samples(self, scenario: Scenario, pairs: Pairs, results: Results) -> Results:
        """Before a claim holds in the mean, see what samples too rare to draw would add."""
        population = scenario.population
        reads = names_read(bound for bound, _ in pairs if not bound.confidence)
        study = Study.of(scenario.setup.problem, population, self.seed, reads)
        for bound, algorithm in pairs:
            if bound.proven or bound.confidence or not algorithm:
                continue
            outcomes = results[bound.n][algorithm]
            sampled = outcomes.chances is None and not outcomes.unseen
            if not (sampled and self._judged(bound, algorithm, results).holds):
                continue
            assert isinstance(population, FinitePopulation)
            rows, seldom = population.rows.observed(0), _FEW_SIGHTINGS / len(outcomes.fits)
            between = negligible_chance(population.rows, study.family), seldom
            counts, chances = rare_samples(bound.n, rows, _changes(population, outcomes), between)
            # They only guard a claim that holds, which needs no proof.
            unproved = [algorithm.proving(-math.inf)]
            if chunks := study.chunks(bound.n, range(len(counts)), unproved, counts):
                fits = np.hstack(self.pool.map(study.run, chunks, "Fitting rare samples"))[0]
                unseen = {}
                for name in (*RISKS, *READINGS * bool(reads)):
                    # Within the range drawn, the standard error already speaks for them.
                    drawn = outcomes.fits[name]
                    for key, sign in ((name, 1), (f"-{name}", -1)):
                        rare, top = sign * fits[name], np.max(sign * drawn)
                        beyond = ~(rare <= top)
                        unseen[key] = float(chances[beyond] @ (rare[beyond] - top))
                results[bound.n][algorithm] = replace(outcomes, unseen=unseen)
        return results

    def _enumerated(self, scenario: Scenario, n: int) -> tuple[np.ndarray, np.ndarray] | None:
        rows = scenario.population.exact
        finite = scenario.as_given and isinstance(scenario.population, FinitePopulation)
        if rows is None or not (finite and self.algorithm.deterministic):
            return None
        negligible = negligible_chance(rows, scenario.setup.problem.family)
        return all_samples(n, rows.weights[0], negligible, self.most_enumerated)

    def _algorithms(self, study: Study, pairs: Pairs, n: int) -> list[Algorithm]:
        """Those that the bounds cover; and the one asked for, if no bound covers it."""
        wanted = dict.fromkeys(each for bound, each in pairs if each and bound.n == n)
        if all(each.method is not self.algorithm.method for each in wanted):
            asked = self._first(study.is_convex)
            wanted[replace(asked, floor=study.family.min_variance)] = None
        return sorted(
            wanted, key=lambda each: (each.method is not self.algorithm.method, each.floor)
        )

    def _judged(self, bound: BoundValue, algorithm: Algorithm, results: Results) -> CheckedBound:
        return judged(bound, results[bound.n][algorithm], self.error_rate_a_look)


def _changes(population: FinitePopulation, outcomes: Outcomes) -> np.ndarray:
    """Each row's loss at the means of some fits, less its loss at the best point."""
    points = np.vstack([population.best, outcomes.fits["mean"][:_MEANS_COMPARED]])
    losses = population.rows.row_losses(Gaussians.points(points))
    return np.asarray(losses[1:] - losses[0])


def _lowest_means(results: Results) -> np.ndarray:
    fits = np.hstack([each.fits for at_size in results.values() for each in at_size.values()])
    return fits["mean"][np.argsort(fits["gibbs"])[:_MEANS_SEARCHED_FROM]].astype(float)
