"""`attack`: search for the worst population at each n, and judge every bound on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.progress import tracked
from riskbounds.core.records import Estimate
from riskbounds.core.validation import Seed
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import all_bounds
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.models.catalogue import ModelSource
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.attack import effort as work
from riskbounds.simulation.attack.objective import Excess, Goal, some_population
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
from riskbounds.simulation.measuring import RARE_LOWS, Findings, Measurement, covering
from riskbounds.simulation.replicates import Study
from riskbounds.simulation.report import LEVEL
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.workers import Workers
from riskbounds.theory.bounds.record import CONFIDENCE
from riskbounds.theory.evaluation import BoundValue
from riskbounds.theory.premises import DATA_OPTIONS
from riskbounds.theory.psi_rules import PSI

MAX_ATTACKED_DIM = 200
_MOST_JUDGED, _TYPICAL_REPLICATES = 40_000, 100


def attack(
    model: ModelSource = None,
    *,
    n: Any = None,
    well_specified: bool = False,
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
    All verdicts and lower ends together are right with probability 99.9%.

    Parameters
    ----------
    model, n, **options
        As for `bound`, with `bounds`. `input_norm` limits x, and `target_bound` y.
    well_specified
        Whether to keep to data from the model, on which conditional bounds apply too.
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
    sizes = sample_sizes(n, per_decade=1, at_most=MAX_CHECKED_N)
    algorithm, run = chosen_algorithm(posterior, components, fit)
    run["seed"] = validation.whole_seed(seed, rng)
    run["effort"] = validation.real("effort", effort, above=0, at_most=1e4)
    if replicates is not None:
        replicates = validation.integer("replicates", replicates, at_least=2)
        validation.within_limit("`replicates` × sample sizes", replicates * len(sizes), MAX_FITS)
    if not isinstance(well_specified, bool):
        validation.refuse("well_specified", well_specified, "true or false")
    setup = Setup.of(model, options).knowing({}, from_model=well_specified)
    check_suits(algorithm, setup)
    # Each population will have its own facts, so any value can stand for them here.
    check_claims(
        [(setup.knowing(dict.fromkeys(DATA_OPTIONS, 0.5), from_model=well_specified), sizes)]
    )
    largest = max(setup.model.parameter_count, setup.model.input_dim)
    validation.within_limit("The dimension of an attack", largest, MAX_ATTACKED_DIM)

    jobs = chosen_jobs(jobs, fit)
    with Workers.opened(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as pool:
        comparisons = len(sizes) * (len(setup.bounds) + 1)
        measure = Measurement(
            algorithm=algorithm,
            replicates=replicates or 0,
            seed=run["seed"],
            error_rate=(1 - LEVEL) / comparisons,
            pool=pool,
        )
        campaign = _Attack(setup, measure, run["effort"], well_specified)
        results = [campaign.at(size) for size in tracked(sizes, "Attacking", total=len(sizes))]
    findings, witnesses, brackets = zip(*results, strict=True)
    run |= {"well_specified": well_specified, "n": sizes, "replicates": replicates}
    return AttackReport.of(
        setup,
        findings,
        run,
        notes=campaign.notes(brackets),
        samples=(),
        populations=witnesses,
        brackets=brackets,
    )


@dataclass(frozen=True)
class _Attack:
    setup: Setup
    measure: Measurement
    effort: float
    well_specified: bool

    def at(self, n: int) -> tuple[Findings, Witness, Bracket]:
        goal, rows = self._worst(n)
        scenario = Scenario.from_rows(self.setup, rows)
        cost = work.Cost.of(self.setup.problem, self.measure.algorithm, n, len(rows))
        # Judging fits for several bounds; and it restarts more often, on every Sobol point.
        dearer = 2 if self.setup.problem.is_convex and scenario.population.exact else 12
        affordable = cost.replicates(self.effort * work.JUDGING / dearer, _MOST_JUDGED)
        measure = replace(self.measure, replicates=self.measure.replicates or affordable)
        findings = measure(scenario, [n], np.random.default_rng(measure.seed))
        witness = Witness(
            n,
            tuple(map(tuple, rows.inputs.tolist())),
            tuple(rows.targets.tolist()),
            tuple(rows.weights.tolist()),
        )
        # Tens of thousands of replicates would bury the witness in the saved file.
        measured = tuple(replace(fit, excesses={}) for fit in findings.measured)
        return replace(findings, measured=measured), witness, self._bracket(n, goal, findings)

    def notes(self, brackets: Sequence[Bracket]) -> list[str]:
        notes = self.setup.model.search_notes(
            self.setup.problem.family.mean_norm, self.well_specified
        )
        several = (
            "Your claims are of several kinds, and each n keeps one population. Attack each claim "
            "alone to press it hardest."
        )
        users = (
            bound.statement(self.setup.problem) for bound in self.setup.bounds if not bound.proven
        )
        means = (each.risk for each in brackets if not each.confidence)
        signed = not all(self.measure.is_nonnegative(self.setup.problem, risk) for risk in means)
        return [
            *notes,
            *[RARE_LOWS] * signed,
            *[several] * (len({(said.risk, said.confidence) for said in users}) > 1),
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

    def _worst(self, n: int) -> tuple[Goal, Rows]:
        """A population for each kind of claim; of those, the one nearest to its claim."""
        problem, algorithm = self.setup.problem, self._stand_in
        risk = "bayes" if problem.criterion.pools_weights else "gibbs"
        claims = self._claims(n) or {Goal(risk, problem.options[CONFIDENCE]): 0.0}
        found = []
        for goal, claimed in claims.items():
            excess = Excess(
                model=self.setup.model,
                problem=problem,
                algorithm=algorithm,
                goal=goal,
                n=n,
                well_specified=self.well_specified,
            )
            share = self.effort * work.SEARCH / len(claims)
            search = Search(excess=excess, work=share, seed=self.measure.seed)
            cacheable = self.measure.pool.cache and algorithm.deterministic
            key = (
                (goal, n, Scenario.from_rows(self.setup, self._probe).fingerprint())
                if cacheable
                else None
            )
            candidate = search(self.measure.pool, key)
            value = excess(candidate, _TYPICAL_REPLICATES, 0) if len(claims) > 1 else 0.0
            rows = excess.population(candidate)
            assert rows is not None
            found.append(((value - claimed) / (abs(value) + abs(claimed) or 1), goal, rows))
        _, goal, rows = max(found, key=lambda each: each[0])
        return goal, rows[rows.weights > 0]

    def _claims(self, n: int) -> dict[Goal, float]:
        """The least of the user's bounds of each kind."""
        users = [bound for bound in self.setup.bounds if not bound.proven]
        claims: dict[Goal, float] = {}
        for bound in all_bounds(users, self.setup.problem, [n]):
            if bound.value is not None:
                goal = Goal(bound.risk, bound.confidence)
                claims[goal] = min(bound.value, claims.get(goal, bound.value))
        return claims

    def _bracket(self, n: int, goal: Goal, findings: Findings) -> Bracket:
        upper = self._upper(n, goal)
        served = {bound.name: bound.measured_id for bound in findings.bounds}
        outcomes = findings.outcomes[
            served.get(upper.name if upper else "") or findings.measured[0].id
        ]
        lower = outcomes.lower_limit(*goal, self.measure.error_rate)
        return Bracket(
            n=n,
            risk=goal.risk,
            confidence=goal.confidence,
            lower=lower if np.isfinite(lower) else None,
            found=outcomes.statistic(*goal),
            upper=upper.value if upper else None,
            bound=upper.name if upper else None,
            typical=self._typical(n, goal.risk),
        )

    def _upper(self, n: int, goal: Goal) -> BoundValue | None:
        """Our best bound from the options alone, which covers every population searched."""
        unassumed: dict[str, float | None] = dict.fromkeys((*DATA_OPTIONS, PSI))
        unassumed[CONFIDENCE] = goal.confidence
        setup = self.setup.knowing(unassumed, from_model=self.well_specified)
        values = all_bounds(covering(setup.bounds, self.measure.algorithm), setup.problem, [n])
        on_risk = (value for value in values if value.risk in ("gibbs", goal.risk))
        general, conditional = summaries.least(on_risk, goal.confidence, lambda each: each.value)
        return conditional or general if self.well_specified else general

    def _typical(self, n: int, risk: str) -> Estimate | None:
        """On some hundred simulated points, whose samples cost the same at any n."""
        rng = np.random.default_rng(self.measure.seed)
        try:
            law = Scenario.simulated(self.setup, rng).population
        except InputError:
            return None
        rows = law.rows if isinstance(law, FinitePopulation) else law.test(rng)
        study = Study.of(
            self.setup.problem, FinitePopulation(rows=rows, best=law.best), self.measure.seed
        )
        cost = work.Cost.of(self.setup.problem, self._stand_in, n, min(n, rows.weights.size))
        count = cost.replicates(self.effort * work.JUDGING / 10, _TYPICAL_REPLICATES)
        chunks = study.chunks(n, range(count), [self._stand_in], None)
        outcomes = self.measure.pool.map(study.run, chunks, "Measuring the typical case")
        return Estimate.of_mean(np.hstack(outcomes)[0][risk])
