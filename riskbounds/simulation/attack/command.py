"""`attack`: search for the worst population at each n, and judge every bound on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Seed
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import all_bounds
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.guarantees.sweeps import sweepable
from riskbounds.models.catalogue import ModelSource
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.attack import effort as work
from riskbounds.simulation.attack.least import Least, UnknownConstant
from riskbounds.simulation.attack.objective import Excess, Statistic, some_population
from riskbounds.simulation.attack.report import AttackReport, Bracket, Witness
from riskbounds.simulation.attack.search import Search
from riskbounds.simulation.cross_check import (
    MAX_CHECKED_N,
    MAX_FITS,
    check_claims,
    check_suits,
    chosen_algorithm,
    chosen_jobs,
)
from riskbounds.simulation.eta_rule import EtaRule
from riskbounds.simulation.gaps import Posed
from riskbounds.simulation.measuring import Findings, Measurement, covering
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.report import LEVEL
from riskbounds.simulation.scenarios import Scenario, typical_rows
from riskbounds.simulation.workers import Workers
from riskbounds.theory.bounds.record import CONFIDENCE
from riskbounds.theory.evaluation import BoundValue
from riskbounds.theory.premises import DATA_OPTIONS
from riskbounds.theory.psi_rules import PSI

MAX_ATTACKED_DIM = 200
_NOISY_ENTRIES = 10**6
_MOST_JUDGED, _TYPICAL_REPLICATES = 40_000, 100


def _check_size(runs: Sequence[Mapping[str, Any]]) -> None:
    """The limit on fits is for all the points of a sweep together."""
    fits = sum(
        validation.integer("replicates", run["replicates"], at_least=2) * len(_sizes(run.get("n")))
        for run in runs
        if run.get("replicates") is not None
    )
    what = "`replicates` × sample sizes" + " × points in `sweep`" * (len(runs) > 1)
    validation.within_limit(what, fits, MAX_FITS)


def _sizes(n: Any) -> list[int]:
    return sample_sizes(n, per_decade=1, at_most=MAX_CHECKED_N)


@sweepable(_check_size)
def attack(
    model: ModelSource = None,
    *,
    n: Any = None,
    well_specified: bool = False,
    least: str | None = None,
    effort: float = 1.0,
    replicates: int | None = None,
    seed: int = 0,
    rng: Seed = None,
    fit: Callable[..., Any] | None = None,
    posterior: str = "gaussian",
    components: int = 3,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> AttackReport:
    """Search the populations that the options allow for the largest excess risk.

    Every bound, ours and yours, is then judged on what was found, by fresh samples or exact sums.
    All violations and lower ends together are right with probability 99.9%.

    Parameters
    ----------
    model, n, **options
        As for `bound`, with `bounds` and `sweep`; `claims` and `eta` are as for `check`.
        `input_norm` limits x, and `target_bound` y.
    well_specified
        Whether to keep to data from the model, on which conditional bounds apply too.
    least
        The name of a positive constant in your one claim. The report's `least` then has its lower
        end at each n, in place of a verdict on the claim.
    effort
        A factor on the work. At 1, a sample size takes about 45 s of one core.
    replicates
        How many fresh samples judge each population. By default, as many as `effort` allows.
    seed, rng, fit, posterior, components, jobs, scheduler, cache, progress
        As for `check`.

    Returns
    -------
    AttackReport
        All that `check` gives, with the worst `populations` and the `brackets` on the worst case.

    Examples
    --------
    >>> import riskbounds
    >>> options = dict(n=100, dim=2, smoothing=0, bounds=["mine=0.5*dim/n"], jobs=1)
    >>> worst = riskbounds.attack("logistic", effort=0.02, **options)
    >>> worst["mine"][0].holds, riskbounds.check("logistic", population=worst, **options).violated
    (False, True)
    """
    sizes = _sizes(n)
    algorithm, run = chosen_algorithm(posterior, components, fit)
    run["seed"] = validation.whole_seed(seed, rng)
    run["effort"] = validation.real("effort", effort, above=0, at_most=1e4)
    if replicates is not None:
        replicates = validation.integer("replicates", replicates, at_least=2)
    if not isinstance(well_specified, bool):
        validation.refuse("well_specified", well_specified, "true or false")
    if eta := EtaRule.of(options.get("eta"), sizes):
        options, run["eta"] = eta.starting(options), eta.text
    setup = Setup.of(model, options, measured=True, unknown=least).knowing(
        {}, from_model=well_specified
    )
    check_suits(algorithm, setup)
    # Each population will have its own facts, so any value can stand for them here.
    informed = setup.knowing(dict.fromkeys(DATA_OPTIONS, 0.5), from_model=well_specified)
    check_claims((eta.at(size, informed) if eta else informed, [size]) for size in sizes)
    unknown = None if least is None else UnknownConstant.of(informed, sizes)
    largest = max(setup.model.parameter_count, setup.model.input_dim)
    validation.within_limit("The dimension of an attack", largest, MAX_ATTACKED_DIM)

    jobs = chosen_jobs(jobs, fit)
    with Workers.opened(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as pool:
        measure = Measurement(
            algorithm=algorithm,
            replicates=replicates or 0,
            seed=run["seed"],
            error_rate=(1 - LEVEL) / (len(sizes) * (len(setup.bounds) + 1)),
            pool=pool,
        )
        campaign = _Attack(setup, measure, run["effort"], well_specified, unknown)
        campaign.check_size(max(sizes))
        results = [
            (replace(campaign, setup=eta.at(size, setup)) if eta else campaign).at(size)
            for size in tracked(sizes, "Attacking", total=len(sizes))
        ]
    findings, witnesses, brackets, ends = zip(*results, strict=True)
    run |= {"well_specified": well_specified, "n": sizes, "replicates": replicates, "least": least}
    return AttackReport.of(
        setup,
        findings,
        run,
        notes=campaign.notes(),
        samples=(),
        populations=witnesses,
        brackets=brackets,
        least=tuple(filter(None, ends)),
    )


class _Trial(NamedTuple):
    """A population, and how the bounds fared on it."""

    rows: Rows
    findings: Findings
    error_rate: float
    least: Least | None


@dataclass(frozen=True)
class _Attack:
    setup: Setup
    measure: Measurement
    effort: float
    well_specified: bool
    unknown: UnknownConstant | None

    def check_size(self, n: int) -> None:
        """Real noise limits a sample's size, and rules out a relation. Say so before the search."""
        if self.well_specified or self.setup.has_relations:
            scenario = Scenario.from_rows(self.setup, self._probe)
            self.measure.check_readable(scenario)
            self.measure.drawn_from(scenario).entries(n)

    def at(self, n: int) -> tuple[Findings, Witness, Bracket, Least | None]:
        """Judge a population for each kind of claim, and the typical one. Keep the worst."""
        problem, claims = self.setup.problem, self._claims(n)
        risk = "bayes" if problem.criterion.pools_weights else "gibbs"
        aims = claims or {Statistic(risk, problem.options[CONFIDENCE]): 0.0}
        uppers = {goal: self._upper(n, goal) for goal in aims}
        # The typical population may be judged twice.
        shared = replace(self.measure, error_rate=self.measure.error_rate / (len(aims) + 2))
        measure = replace(shared, persists=bool(claims) and not self.unknown)

        def outcomes(trial: _Trial, goal: Statistic) -> Outcomes:
            served = {bound.name: bound.measured_id for bound in trial.findings.bounds}
            name = served.get(upper.name) if (upper := uppers[goal]) else None
            return trial.findings.outcomes[name or trial.findings.measured[0].id]

        def nearness(trial: _Trial, goal: Statistic) -> tuple[float, float]:
            if goal.posed:
                said = (goal.posed.text, goal.confidence)
                gaps = (
                    b.excess for b in trial.findings.bounds if (b.relation, b.confidence) == said
                )
                gap = next((each for each in gaps if each is not None), -np.inf)
                return np.sign(gap), gap
            value = outcomes(trial, goal).statistic(goal.risk, goal.confidence)
            return (value - aims[goal]) / (abs(value) + abs(aims[goal]) or 1), value

        def harm(trial: _Trial) -> tuple[bool, tuple[float, float]]:
            refutes = any(bound.holds is False for bound in trial.findings.bounds)
            if trial.least:
                return refutes, (trial.least.lower, trial.least.found)
            return refutes, max(nearness(trial, goal) for goal in aims)

        searched = (self._searched(n, goal, 1 / len(aims)) for goal in aims)
        trials = [
            self._trial(n, rows, replace(measure, wary=True), 1 / len(aims)) for rows in searched
        ]
        refuted = {b.name for each in trials for b in each.findings.bounds if b.holds is False}
        glance = replace(shared, replicates=0)
        simulated = self._typical(n, claimed=bool(claims))
        typical = self._trial(n, simulated, glance, 0) if simulated else None
        if typical and (_doubted([typical]) - refuted or harm(typical) > max(map(harm, trials))):
            typical = self._trial(n, typical.rows, measure, 1)
        trials += [typical] if typical else []
        worst = max(trials, key=harm)
        goal = max(aims, key=lambda each: nearness(worst, each))
        lower = max(
            outcomes(each, goal).lower_limit(goal.risk, goal.confidence, each.error_rate)
            for each in trials
        )
        upper = uppers[goal]
        bracket = Bracket(
            n=n,
            risk=goal.risk,
            confidence=goal.confidence,
            lower=lower if np.isfinite(lower) else None,
            found=outcomes(worst, goal).statistic(goal.risk, goal.confidence),
            upper=upper.value if upper else None,
            bound=upper.name if upper else None,
            typical=outcomes(typical, goal).excess(goal.risk) if typical else None,
        )
        return _summed_up(worst, trials), Witness.of(n, worst.rows), bracket, worst.least

    def _trial(self, n: int, rows: Rows, measure: Measurement, share: float) -> _Trial:
        """With a `share` of the work for judging; at 0, just a glance."""
        scenario, problem = Scenario.from_rows(self.setup, rows), self.setup.problem
        points = len(rows) if measure.wary else min(n, len(rows))
        if not isinstance(population := measure.drawn_from(scenario), FinitePopulation):
            points = max(points, population.entries(n) // problem.prior.dim)
        cost = work.Cost.of(problem, measure.algorithm, n, points)
        # Judging fits for several bounds; and it restarts more often, on every Sobol point.
        dearer = 2 if problem.is_convex and population.exact else 12
        budget = self.effort * work.JUDGING * (share / dearer or 1 / 10)
        affordable = cost.replicates(budget, _MOST_JUDGED if share else _TYPICAL_REPLICATES)
        measure = replace(measure, replicates=measure.replicates or affordable)
        if self.unknown:
            # Some constant is always refuted, so no fit may be left at a local optimum.
            measure = replace(measure, wary=True)
        findings = measure(scenario, [n], np.random.default_rng(measure.seed))
        if not self.unknown:
            return _Trial(rows, findings, measure.error_rate_a_look, None)
        least = self.unknown.least(findings, n, measure.error_rate_a_look)
        ours = replace(findings, bounds=tuple(bound for bound in findings.bounds if bound.proven))
        return _Trial(rows, ours, measure.error_rate_a_look, least)

    def notes(self) -> list[str]:
        notes = self.setup.model.search_notes(
            self.setup.problem.family.mean_norm, self.well_specified
        )
        several = (
            "Your claims are of several kinds, and each n keeps one population. A claim that fails "
            "only on another is undecided: attack it alone for its witness."
        )
        users = (
            bound.statement(self.setup.problem) for bound in self.setup.bounds if not bound.proven
        )
        return [
            *notes,
            *[several] * (len({(said.risk, said.confidence, said.relation) for said in users}) > 1),
        ]

    @cached_property
    def _probe(self) -> Rows:
        """Some population of the kind that is searched."""
        return some_population(self.setup.model, self.setup.problem, self.well_specified)

    @cached_property
    def _stand_in(self) -> Algorithm:
        algorithm = replace(self.measure.algorithm, floor=self.setup.problem.family.min_variance)
        quick = algorithm.for_search(self.setup.model.fixed_risk(self._probe))
        easy = self.setup.problem.is_convex or self.well_specified
        return quick.with_restarts(0) if easy else quick

    def _typical(self, n: int, *, claimed: bool) -> Rows | None:
        """Some hundred simulated points, unless the options leave no way to simulate.

        Data from the model itself refute a claim most readily, but real noise costs n draws a fit.
        """
        rng = np.random.default_rng(self.measure.seed)
        exact = (
            self.well_specified or n * self.setup.problem.prior.dim <= _NOISY_ENTRIES * 10**claimed
        )
        exact = exact and (self.well_specified or not self.setup.has_relations)
        try:
            rows = typical_rows(self.setup, rng, exact=exact)
        except InputError:
            return None
        return rows[rows.weights > 0].merged()

    def _searched(self, n: int, goal: Statistic, share: float) -> Rows:
        excess = Excess(
            model=self.setup.model,
            problem=self.setup.problem,
            algorithm=self._stand_in,
            goal=goal,
            n=n,
            well_specified=self.well_specified,
            unknown=self.setup.unknown,
        )
        search = Search(
            excess=excess, work=share * self.effort * work.SEARCH, seed=self.measure.seed
        )
        key = None
        if self.measure.pool.cache and self._stand_in.deterministic:
            key = (
                repr(goal),
                self.setup.unknown,
                n,
                Scenario.from_rows(self.setup, self._probe).fingerprint(),
            )
        rows = excess.population(search(self.measure.pool, key))
        assert rows is not None
        return rows[rows.weights > 0]

    def _claims(self, n: int) -> dict[Statistic, float]:
        """The least of the user's bounds of each kind."""
        users = [bound for bound in self.setup.bounds if not bound.proven]
        claims: dict[Statistic, float] = {}
        for bound in all_bounds(users, self.setup.problem, [n]):
            if bound.value is not None:
                goal = Statistic(bound.risk, bound.confidence, Posed.of(bound))
                claims[goal] = min(bound.value, claims.get(goal, bound.value))
        return claims

    def _upper(self, n: int, goal: Statistic) -> BoundValue | None:
        """Our best bound from the options alone, which covers every population searched."""
        unassumed: dict[str, float | None] = dict.fromkeys((*DATA_OPTIONS, PSI))
        unassumed[CONFIDENCE] = goal.confidence
        setup = self.setup.knowing(unassumed, from_model=self.well_specified)
        values = all_bounds(covering(setup.bounds, self.measure.algorithm), setup.problem, [n])
        on_risk = (value for value in values if value.risk in ("gibbs", goal.risk))
        general, conditional = summaries.least(on_risk, goal.confidence, lambda each: each.value)
        return conditional or general if self.well_specified else general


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
