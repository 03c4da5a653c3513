"""Bracket the worst case at one n: search for each goal's population, and judge it afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.guarantees.setup import Setup
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.rows import Rows
from riskbounds.simulation.attack.effort import JUDGING, SEARCH, TOTAL, Cost
from riskbounds.simulation.attack.goals import AttackGoal, Statistic
from riskbounds.simulation.attack.least import Least, UnknownConstant
from riskbounds.simulation.attack.objective import Excess, some_population
from riskbounds.simulation.attack.report import Bracket, WorstPopulation
from riskbounds.simulation.attack.search import Found, Search
from riskbounds.simulation.findings import Findings
from riskbounds.simulation.measuring import Measurement
from riskbounds.simulation.scenarios import Scenario, typical_rows

_NOISY_ENTRIES = 10**6
_FEWEST_JUDGED, _TYPICAL_REPLICATES, _MOST_JUDGED = 24, 100, 40_000
_ALWAYS_ENUMERATED = 1000
_EASINGS, _ENOUGH_PROVED, _PILOT_REPLICATES = (1 / 8, 1 / 4, 1 / 2), 0.9, 40
# A lower limit lies about so many standard errors below the mean, and should be this near it.
_STANDARD_ERRORS, _PRECISION = 4.5, 0.0125
_EASIER = (
    "At n = {n:,}, too few fits to the worst population are proved to be global optima, so the "
    "lower end comes from an easier one."
)


class _Trial(NamedTuple):
    """A population, and how the bounds fared on it."""

    rows: Rows
    findings: Findings
    error_rate: float
    least: Least | None

    @property
    def is_proved(self) -> bool:
        """Whether so many fits are known to be optima that the rest cost a lower end little."""
        fit = self.findings.measured[0]
        return (fit.optimal or 0) >= _ENOUGH_PROVED * fit.converged


@dataclass(frozen=True)
class Bracketing:
    """All of an attack but its n."""

    setup: Setup
    measure: Measurement
    effort: float
    well_specified: bool
    unknown: UnknownConstant | None

    def check_size(self, n: int) -> None:
        """Real noise limits a sample's size, and rules out a relation. Say so before the search."""
        if self.well_specified or self.setup.has_relations:
            self.measure.check_readable(self._probe)
            self.measure.drawn_from(self._probe).entries(n)

    def at(self, n: int) -> tuple[Findings, WorstPopulation, Bracket, Least | None]:
        """Judge a population for each goal, and the typical one. Keep the worst."""
        goals = AttackGoal.all_of(self.setup, self.measure.algorithm, n, self.well_specified)
        claimed, effort = goals[0].claimed is not None, self.effort / len(goals)
        is_convex = self.setup.problem.is_convex
        # The typical population may be judged twice, and a population that is found be eased.
        looks = len(goals) * (1 if is_convex else 2) + 2
        shared = replace(self.measure, error_rate=self.measure.error_rate / looks)
        floor = max(self.setup.problem.family.min_variance, *(goal.floor for goal in goals))
        persists = claimed and not self.unknown
        measure = replace(shared, persists=persists, wary=True, proved_floors=floor)

        def estimate(trial: _Trial) -> tuple[float, float]:
            if trial.least:
                return trial.least.found, 0.0
            return max(goal.nearness(trial.findings) for goal in goals)

        def severity(trial: _Trial) -> tuple[bool, float, tuple[float, float]]:
            refutes = any(bound.holds is False for bound in trial.findings.bounds)
            return refutes, trial.least.lower if trial.least else 0.0, estimate(trial)

        trials, searches = [], [self._searched(n, goal.statistic, effort) for goal in goals]
        for goal, found in zip(goals, searches, strict=True):
            left, wanted = effort * TOTAL - found.work, _wanted(goal.statistic, found)
            if is_convex or (eased := self._eased(n, found.rows, measure)) is None:
                trials.append(self._trial(n, found.rows, measure, left, wanted))
            else:
                unproved = replace(measure, proved_floors=-np.inf)
                trials.append(self._trial(n, found.rows, unproved, left / 3, wanted))
                trials.append(self._trial(n, eased, measure, 2 * left / 3, wanted))
        typical = None
        if rows := self._typical(n, claimed=claimed):
            work, brief = self.effort * JUDGING, replace(shared, replicates=0)
            typical = self._trial(n, rows, brief, work / 10, _TYPICAL_REPLICATES)
            refuted = {b.name for each in trials for b in each.findings.bounds if b.holds is False}
            if (
                _doubted([typical]) - refuted
                or any(rank(typical) > max(map(rank, trials)) for rank in (estimate, severity))
                or not any(trial.is_proved for trial in trials)
            ):
                typical = self._trial(n, rows, measure, work, _MOST_JUDGED)
            trials.append(typical)

        worst = max(trials, key=severity)
        goal = max(goals, key=lambda each: each.nearness(worst.findings))
        risk, confidence, _ = goal.statistic
        own, *others = (
            goal.outcomes(trial.findings).lower_limit(risk, confidence, trial.error_rate)
            for trial in (worst, *trials)
        )
        lower, findings = own if worst.is_proved else max(others), _summed_up(worst, trials)
        if lower > own:
            findings = replace(findings, notes=(*findings.notes, _EASIER.format(n=n)))
        bracket = Bracket(
            n=n,
            risk=risk,
            confidence=confidence,
            lower=lower if np.isfinite(lower) else None,
            found=goal.found(worst.findings),
            upper=goal.upper.value if goal.upper else None,
            bound=goal.upper.name if goal.upper else None,
            typical=goal.outcomes(typical.findings).excess(risk) if typical else None,
            settled=all(found.settled for found in searches),
        )
        return findings, WorstPopulation.of(n, worst.rows), bracket, worst.least

    def _eased(self, n: int, rows: Rows, measure: Measurement) -> Rows | None:
        """A population near these rows whose optima can be proved, if theirs cannot.

        The worst data lie where two optima nearly tie, which is where a proof fails. Some targets
        from the model at the best point break the tie.
        """
        best = Scenario.from_rows(self.setup, rows).population.best
        if self.well_specified or (law := self.setup.model.from_model(rows, best)) is None:
            return None
        # The samples that choose must not be those that judge.
        pilot = replace(
            measure, replicates=_PILOT_REPLICATES, persists=False, seed=measure.seed + 1
        )
        for share in (0, *_EASINGS):
            blend = rows.blended(law, share)
            if self._trial(n, blend, pilot, 0, _PILOT_REPLICATES).is_proved:
                return blend if share else None
        return None

    def _searched(self, n: int, statistic: Statistic, effort: float) -> Found:
        setup, pool = self.setup, self.measure.pool
        algorithm = replace(self.measure.algorithm, floor=setup.problem.family.min_variance)
        excess = Excess(
            model=setup.model,
            problem=setup.problem,
            algorithm=algorithm.for_search(),
            goal=statistic,
            n=n,
            well_specified=self.well_specified,
            unknown=setup.unknown,
        )
        key = None
        if pool.cache and not excess.algorithm:
            key = (repr(statistic), setup.unknown, n, self._probe.fingerprint())
        return Search(excess, effort * SEARCH, self.measure.seed, pool, key)()

    def _sized(
        self, measure: Measurement, n: int, rows: Rows, scenario: Scenario, work: float, wanted: int
    ) -> Measurement:
        """With as many of the `wanted` replicates as the work allows, unless the user chose."""
        problem = self.setup.problem
        points = len(rows) if measure.wary else min(n, len(rows))
        if not isinstance(population := measure.drawn_from(scenario), FinitePopulation):
            points = max(points, population.entries(n) // problem.prior.dim)
        cost = Cost.of(problem, measure.algorithm, self.setup.model.fixed_risk(rows), n, points)
        proving = measure.proved_floors >= 0
        affordable = int(work / (cost.judged_fit + cost.proof * proving))
        replicates = measure.replicates or min(max(affordable, _FEWEST_JUDGED), wanted)
        enumerated = min(max(affordable, replicates, _ALWAYS_ENUMERATED), measure.most_enumerated)
        return replace(measure, replicates=replicates, most_enumerated=enumerated)

    def _trial(self, n: int, rows: Rows, asked: Measurement, work: float, wanted: int) -> _Trial:
        scenario = Scenario.from_rows(self.setup, rows)
        measure = self._sized(asked, n, rows, scenario, work, wanted)
        findings = measure(scenario, [n], np.random.default_rng(measure.seed))
        if not self.unknown:
            return _Trial(rows, findings, measure.error_rate_a_look, None)
        least = self.unknown.least(findings, n, measure.error_rate_a_look)
        ours = replace(findings, bounds=tuple(bound for bound in findings.bounds if bound.proven))
        return _Trial(rows, ours, measure.error_rate_a_look, least)

    @cached_property
    def _probe(self) -> Scenario:
        """On some population of the kind that is searched."""
        rows = some_population(self.setup.model, self.setup.problem, self.well_specified)
        return Scenario.from_rows(self.setup, rows)

    def _typical(self, n: int, *, claimed: bool) -> Rows | None:
        """Some hundred simulated points, unless the options leave no way to simulate.

        Data from the model itself refute a claim most readily, but real noise costs n draws a fit.
        """
        rng = np.random.default_rng(self.measure.seed)
        affordable = n * self.setup.problem.prior.dim <= _NOISY_ENTRIES * 10**claimed
        exact = self.well_specified or (affordable and not self.setup.has_relations)
        try:
            rows = typical_rows(self.setup, rng, exact=exact)
        except InputError:
            return None
        return rows[rows.weights > 0].merged()


def _wanted(statistic: Statistic, found: Found) -> int:
    """Enough replicates for a close lower limit. Only a mean Gibbs excess has a high floor."""
    if statistic != Statistic("gibbs", None):
        return _MOST_JUDGED
    enough = (_STANDARD_ERRORS * found.spread / _PRECISION) ** 2
    return int(np.clip(enough, _MOST_JUDGED / 10, _MOST_JUDGED))


def _doubted(trials: Sequence[_Trial]) -> set[str]:
    """The bounds that are refuted in some trial, and the claims that do not hold in all."""
    judged = (bound for trial in trials for bound in trial.findings.bounds if bound.applies)
    return {b.name for b in judged if b.holds is False or not (b.holds or b.proven)}


def _summed_up(worst: _Trial, trials: Sequence[_Trial]) -> Findings:
    """The worst trial's findings, in which no bound holds that another trial has put in doubt."""
    doubted = _doubted(trials)
    bounds = (
        replace(bound, holds=None) if bound.holds and bound.name in doubted else bound
        for bound in worst.findings.bounds
    )
    # Tens of thousands of replicates would bury the witness in the saved file.
    measured = (replace(fit, excesses={}) for fit in worst.findings.measured)
    return replace(worst.findings, bounds=tuple(bounds), measured=tuple(measured))
