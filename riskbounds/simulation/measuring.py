"""Measure a scenario's excess risks, and look again wherever the first look may mislead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.records import Estimate
from riskbounds.guarantees.bounds import all_bounds
from riskbounds.models.best_point import local_minimum
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.simulation.algorithms import Algorithm, Surrogate
from riskbounds.simulation.assumptions import Assumption, PriorLosses
from riskbounds.simulation.best_fit import prediction
from riskbounds.simulation.ceilings import ceilings, reading_floors
from riskbounds.simulation.enumeration import (
    MOST_FITTED,
    all_samples,
    negligible_chance,
    rare_samples,
)
from riskbounds.simulation.floors import least_excess
from riskbounds.simulation.gaps import names_read
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.readings import READINGS
from riskbounds.simulation.replicates import RISKS, Study
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.verdicts import CheckedBound, Measured, is_close, judged
from riskbounds.simulation.workers import Workers
from riskbounds.theory.bounds.record import Bound, Method, refused
from riskbounds.theory.evaluation import BoundValue
from riskbounds.theory.problem import Problem

RESTARTS = 6
_MORE_REPLICATES, _MOST_REPLICATES = (6, 40), 20_000
_MEANS_SEARCHED_FROM = 4
_FEW_SIGHTINGS = 5
_MEANS_COMPARED = 16
_FLAT = (
    "Warning: the risk is the same for every w drawn from the prior, so this check tests nothing. "
    "A smoothed loss is flat where the targets lie far from all scores: rescale them."
)

_Results: TypeAlias = dict[int, dict[Algorithm, Outcomes]]
_Pairs: TypeAlias = Sequence[tuple[BoundValue, Algorithm | None]]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What a run has shown."""

    measured: tuple[Measured, ...]
    bounds: tuple[CheckedBound, ...]
    assumptions: tuple[Assumption, ...]
    largest_hessian: float
    notes: tuple[str, ...]
    outcomes: dict[str, Outcomes]
    """Those behind each of `measured`, by its id."""
    problem: Problem
    """With what the population has shown."""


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

    @property
    def error_rate_a_look(self) -> float:
        return self.error_rate / (1 + self.persists * len(_MORE_REPLICATES))

    def __call__(
        self, scenario: Scenario, sizes: Sequence[int], rng: np.random.Generator
    ) -> Findings:
        self.check_readable(scenario)
        convex = scenario.setup.problem.is_convex
        restarts = RESTARTS if self.wary and not convex else 0
        while True:
            pairs = paired(scenario, self.algorithm.with_restarts(restarts), sizes)
            results = self._results(scenario, pairs, dict.fromkeys(sizes, self.replicates))
            if not convex and (population := _with_better_point(scenario, results)):
                scenario = scenario.with_population(population)
            elif not (convex or restarts) and self._any_exceeded(pairs, results):
                # A local optimum is not the algorithm that a bound speaks of.
                restarts = RESTARTS
            else:
                break
        most = self.replicates
        for factor in _MORE_REPLICATES * self.persists:
            if most == (most := max(most, min(factor * self.replicates, _MOST_REPLICATES))):
                break
            close = {
                bound.n: most
                for bound, algorithm in pairs
                if algorithm
                and is_close(self._judged(bound, algorithm, results), results[bound.n][algorithm])
            }
            results |= self._results(scenario, pairs, close)
        # A table, or a simulated one, may hold an outlier as well as a population made to mislead.
        may_hide = self.wary or not scenario.as_given
        if may_hide and isinstance(scenario.population, FinitePopulation):
            results = self._with_rare_samples(scenario, pairs, results)
        return self._findings(scenario, pairs, results, rng)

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

    def _results(
        self, scenario: Scenario, pairs: _Pairs, replicates: Mapping[int, int]
    ) -> _Results:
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
            return ceilings(problem, exact, method, n) if reads and exact is not None else {}

        results: _Results = {}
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
                )
                for each, row in zip(algorithms[n], rows, strict=True)
            }
        return results

    def _with_rare_samples(self, scenario: Scenario, pairs: _Pairs, results: _Results) -> _Results:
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
            if chunks := study.chunks(bound.n, range(len(counts)), [algorithm], counts):
                fits = np.hstack(self.pool.map(study.run, chunks, "Fitting rare samples"))[0]
                unseen = {}
                for name in (*RISKS, *READINGS * bool(reads)):
                    # Within the range drawn, the standard error already speaks for them.
                    drawn = outcomes.fits[name]
                    unseen[name] = float(chances @ np.maximum(fits[name] - drawn.max(), 0))
                    unseen[f"-{name}"] = float(chances @ np.maximum(drawn.min() - fits[name], 0))
                results[bound.n][algorithm] = replace(outcomes, unseen=unseen)
        return results

    def _enumerated(self, scenario: Scenario, n: int) -> tuple[np.ndarray, np.ndarray] | None:
        rows = scenario.population.exact
        finite = scenario.as_given and isinstance(scenario.population, FinitePopulation)
        if rows is None or not (finite and self.algorithm.deterministic):
            return None
        negligible = negligible_chance(rows, scenario.setup.problem.family)
        return all_samples(n, rows.weights[0], negligible, self.most_enumerated)

    def _algorithms(self, study: Study, pairs: _Pairs, n: int) -> list[Algorithm]:
        """Those that the bounds cover; and the one asked for, if no bound covers it."""
        wanted = dict.fromkeys(each for bound, each in pairs if each and bound.n == n)
        if all(each.method is not self.algorithm.method for each in wanted):
            wanted[replace(self.algorithm, floor=study.family.min_variance)] = None
        return sorted(
            wanted, key=lambda each: (each.method is not self.algorithm.method, each.floor)
        )

    def _judged(self, bound: BoundValue, algorithm: Algorithm, results: _Results) -> CheckedBound:
        return judged(bound, results[bound.n][algorithm], self.error_rate_a_look)

    def _any_exceeded(self, pairs: _Pairs, results: _Results) -> bool:
        refittable = (
            (b, each) for b, each in pairs if each and each.with_restarts(RESTARTS) != each
        )
        return any(not self._judged(bound, each, results).holds for bound, each in refittable)

    def _findings(
        self, scenario: Scenario, pairs: _Pairs, results: _Results, rng: np.random.Generator
    ) -> Findings:
        problem = scenario.setup.problem
        losses = PriorLosses.of(scenario.population, problem.prior, rng)
        assumptions = losses.constants(problem.floats)
        of_loss = tuple(assumptions)
        measured = {n: _measured(scenario, n, outcomes) for n, outcomes in results.items()}
        checked = []
        for bound, algorithm in pairs:
            if algorithm is None:
                checked.append(CheckedBound(**vars(bound)))
                continue
            fits = results[bound.n][algorithm].fits
            own, psi = losses.of_bound(bound, fits, self.error_rate, rng)
            assumptions += own
            verdict = replace(
                self._judged(bound, algorithm, results),
                measured_id=measured[bound.n][algorithm].id,
                measured_psi=psi,
            )
            checked.append(_resting_on(verdict, (*own, *of_loss) if bound.proven else own))

        return Findings(
            measured=tuple(
                {fit.id: fit for n in measured for fit in measured[n].values()}.values()
            ),
            bounds=tuple(checked),
            outcomes={
                fit.id: results[n][each] for n in measured for each, fit in measured[n].items()
            },
            problem=problem,
            assumptions=tuple(assumptions),
            largest_hessian=losses.largest_hessian,
            notes=scenario.population.notes + scenario.notes + (_FLAT,) * losses.flat,
        )


def paired(scenario: Scenario, asked: Algorithm, sizes: Sequence[int]) -> _Pairs:
    """Each bound at each n, with the algorithm that it covers; None where it doesn't apply."""
    setup, rows = scenario.setup, scenario.population.exact
    bounds = covering(setup.bounds, asked)
    available = [asked]
    if any(asked.method not in b.covers and not b.why_not(setup.problem) for b in bounds):
        # The surrogate's bound needs |y| bounded, and then the population is finite.
        assert rows is not None
        available.append(Surrogate.on(rows, setup.problem.family))
    covers = {bound.name: bound.covers for bound in bounds}

    def algorithm(value: BoundValue) -> Algorithm | None:
        covered = (each for each in available if each.method in covers[value.name])
        return next(covered).for_bound(value.constants) if value.applies else None

    return [(value, algorithm(value)) for value in all_bounds(bounds, setup.problem, sizes)]


def covering(bounds: Sequence[Bound], asked: Algorithm) -> list[Bound]:
    """The bounds to report on. Beside VI, the surrogate is run too."""
    if asked.method is Method.USERS_FIT:
        reason = "it covers our algorithm, and not your `fit`"
        return [refused(b, reason) if b.proven else b for b in bounds]
    return [b for b in bounds if asked.method in b.covers or asked.method is Method.VI]


def _changes(population: FinitePopulation, outcomes: Outcomes) -> np.ndarray:
    """Each row's loss at the means of some fits, less its loss at the best point."""
    points = np.vstack([population.best, outcomes.fits["mean"][:_MEANS_COMPARED]])
    losses = population.rows.row_losses(Gaussians.points(points))
    return np.asarray(losses[1:] - losses[0])


def _with_better_point(scenario: Scenario, results: _Results) -> FinitePopulation | None:
    """The population with a better best point, if a search from the fits' means finds one."""
    population = scenario.population
    if not isinstance(population, FinitePopulation) or population.from_model:
        return None
    fits = np.hstack([each.fits for at_size in results.values() for each in at_size.values()])
    starts = fits["mean"][np.argsort(fits["gibbs"])[:_MEANS_SEARCHED_FROM]].astype(float)
    radius = scenario.setup.problem.family.mean_norm
    ends = [
        local_minimum(population.rows, start, radius)
        for start in starts
        if np.isfinite(start).all()
    ]
    risks = population.rows.value(Gaussians.points(np.array([population.best, *ends])))
    if not np.nanmin(risks) < risks[0] - 10 * TOLERANCE:
        return None
    return replace(population, best=ends[int(np.nanargmin(risks)) - 1])


def _measured(
    scenario: Scenario, n: int, results: Mapping[Algorithm, Outcomes]
) -> dict[Algorithm, Measured]:
    """Algorithms whose fits are all the same share one record."""
    groups: dict[bytes, list[Algorithm]] = {}
    for algorithm, outcomes in results.items():
        groups.setdefault(outcomes.fits.tobytes(), []).append(algorithm)
    records: dict[Algorithm, Measured] = {}
    for letter, group in zip(ascii_lowercase, groups.values(), strict=False):
        last, outcomes = group[-1], results[group[-1]]
        name = letter if last.method in (Method.VI, Method.BOOSTING) else last.name
        record = Measured.of(outcomes, id=f"{n}-{name}", n=n, posterior=last.name, floor=last.floor)
        if last.method is Method.VI:
            predicted = prediction(scenario.setup.problem, scenario.population, n, last.floor)
            record = replace(record, predicted=predicted)
        if last.method is Method.USERS_FIT:
            gain = outcomes.mean("gain")
            record = replace(record, suboptimality=Estimate(-gain.value, gain.stderr))
        records |= dict.fromkeys(group, record)
    return records


def _resting_on(bound: CheckedBound, assumptions: Sequence[Assumption]) -> CheckedBound:
    """A bound does not hold beside an assumption of its own that is refuted, or in doubt."""
    if refuted := [each for each in assumptions if each.holds is False]:
        return replace(bound, holds=False, refuted=str(refuted[0]))
    doubtful = bound.holds and any(each.holds is None for each in assumptions)
    return replace(bound, holds=None) if doubtful else bound
