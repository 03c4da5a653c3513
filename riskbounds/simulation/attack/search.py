"""Propose a hard population: race runs of CMA-ES from random starts, and refine the winner.

Races follow one another. The search has settled once a later race has found the best value again,
and none has beaten it in as much work as it took to find.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.attack.effort import Cost
from riskbounds.simulation.attack.evolution import GENERATION, started
from riskbounds.simulation.attack.objective import Excess
from riskbounds.simulation.attack.parametrisations import Free, Parametrisation, parametrisations
from riskbounds.simulation.attack.runs import Run, Task, advance, candidate_of, leads
from riskbounds.simulation.attack.simplifying import simplified
from riskbounds.simulation.measuring import RESTARTS
from riskbounds.simulation.workers import Workers

_FIRST_RACES = (slice(2), slice(2, 8), slice(8, None))
_STARTS, _MOST_STARTS, _MOST_RUNNERS = 32, 256, 6
_NEIGHBOURS_STEP, _FREE_STEP = 0.06, 0.02
# Replicates for a candidate in a race and while refining; then for a run's score at each.
_RACING, _REFINING, _SCORING, _FINAL_SCORING = 16, 48, 128, 768
_CONFIRMING = 48
# A smaller relative gain does not count, and a runner further behind is not refined.
_GAIN, _BEHIND = 0.01, 0.25
_PATIENCE = 1 / 10
_EXTRA_POINTS = 2


class Found(NamedTuple):
    """A search's result. `spread` is the deviation of a sample's excess, over their mean."""

    rows: Rows
    settled: bool
    work: float
    spread: float


@dataclass(eq=False)
class Search:
    """The search at one n. What it finds depends on `work` and `seed`, and not on the workers.

    `key` is for the pool's cache.
    """

    excess: Excess
    work: float
    seed: int
    pool: Workers
    key: object
    _spent: float = field(default=0.0, init=False)
    _exhausted: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        # Unlike any key of a judged sample's seed, this one has three parts.
        sequence = np.random.SeedSequence(self.seed, spawn_key=(0, 0, self.excess.n))
        self._rng = np.random.default_rng(sequence)
        self._common = self._new_seed()

    def __call__(self) -> Found:
        best, last_gain, found_again = None, 0.0, False
        for number, (kinds, starts) in enumerate(self._races()):
            winner = self._race(kinds, starts)
            if winner and (not best or leads(winner.score, best.score, -_BEHIND)):
                winner = self._refined(winner, best)
                if not best or leads(winner.score, best.score, 2 * _GAIN):
                    last_gain, found_again = self._spent, False
                else:
                    found_again |= leads(winner.score, best.score, -5 * _GAIN)
                best = winner if not best or winner.score > best.score else best
            patient = self._spent - last_gain >= max(last_gain, _PATIENCE * self.work)
            if self._exhausted or (found_again and patient and number >= len(_FIRST_RACES)):
                break
        assert best is not None
        return self._simplified(best)

    def _races(self) -> Iterator[tuple[Sequence[Parametrisation], int]]:
        """The first are small, so that a little work finds a good population too."""
        excess = self.excess
        setting = excess.problem, excess.model.input_dim, excess.n, excess.well_specified
        kinds = parametrisations(*setting, self._rng)
        yield from ((kinds[part], _STARTS) for part in _FIRST_RACES)
        for doublings in itertools.count(1):
            yield parametrisations(*setting, self._rng), min(_STARTS << doublings, _MOST_STARTS)

    def _race(self, kinds: Sequence[Parametrisation], starts: int) -> Run | None:
        """Successive halving: the better runs go on, for twice as long."""
        runs = self._advanced([Run(kind) for kind in kinds], starts, "random starts")
        runners = min(_MOST_RUNNERS, math.ceil(0.6 * len(runs)))
        for count, generations in ((runners, 4), (math.ceil(runners / 2), 8)):
            runs = self._advanced(runs[:count], generations * GENERATION, "racing") or runs
        return runs[0] if runs else None

    def _refined(self, run: Run, best: Run | None) -> Run:
        """Go on while that gains. A run that then leads tries the parametrisations near its own."""

        def further(runs: Sequence[Run], generations: int) -> list[Run]:
            return self._advanced(runs, generations * GENERATION, "refining", finely=True)

        def climbed(run: Run) -> Run:
            while more := further([run], 5):
                if not leads(more[0].score, run.score, _GAIN / 2):
                    return max(run, *more, key=lambda each: each.score)
                run = more[0]
            return run

        if not (scored := further([run], 5)):
            # A race's score is noisy, so it must lead by far.
            clear = not best or leads(run.score, best.score, _BEHIND)
            return self._confirmed(run) if clear else run._replace(score=-math.inf)
        run = climbed(scored[0])
        if best and not leads(run.score, best.score, _GAIN):
            return self._confirmed(run) if run.score > best.score else run
        while (near := further(self._neighbours(run), 6)) and leads(near[0].score, run.score, 0):
            run, before = climbed(near[0]), run
            if not leads(run.score, before.score, _GAIN):
                break
        return self._confirmed(run)

    def _neighbours(self, run: Run) -> list[Run]:
        assert run.state is not None
        kind, mean = run.parametrisation, run.state[0]
        runs = [Run(other, started(at, _NEIGHBOURS_STEP)) for other, at in kind.neighbours(mean)]
        if free := Free.around(kind(mean), _EXTRA_POINTS, self._rng):
            runs.append(Run(free, started(np.zeros(free.size), _FREE_STEP)))
        return runs

    def _confirmed(self, run: Run) -> Run:
        """Less what it owes to rough fits that stop at local optima, which a search seeks out."""
        if self.excess.problem.is_convex or self.excess.algorithm:
            return run
        candidate, count = [candidate_of(self.excess, run)], self._replicates(_CONFIRMING)
        work = count * self._cost(run.parametrisation).judged_fit
        if work > self.work / 10:
            return run
        self._spent += work
        full = VariationalInference(
            floor=self.excess.problem.family.min_variance, restarts=RESTARTS
        )
        thorough = replace(self.excess, algorithm=full)
        rough, true = (each(candidate, count, self._common)[0] for each in (self.excess, thorough))
        return run._replace(score=run.score - max(rough - true, 0))

    def _advanced(
        self, runs: Sequence[Run], candidates: int, stage: str, *, finely: bool = False
    ) -> list[Run]:
        """As many of the runs as the work allows, after so many more candidates. The best first."""
        sizes = (_REFINING, _FINAL_SCORING) if finely else (_RACING, _SCORING)
        replicates, scoring = map(self._replicates, sizes)
        tasks, first = list[Task](), not self._spent
        for run in runs:
            cost = self._cost(run.parametrisation)
            each = cost(GENERATION, replicates) / GENERATION
            left = (self.work - self._spent - cost(2, scoring)) / each
            # The first starts leave most of the work for their runs, and there must be some.
            count = min(candidates, max(int(left / 4), 0 if tasks else 2) if first else int(left))
            self._exhausted |= count < candidates and not first
            if count < (2 if first else GENERATION):
                break
            self._spent += count * each + cost(2, scoring)
            tasks.append(Task(run, count, replicates, scoring, self._new_seed(), self._common))
        description = f"n = {self.excess.n:,}: {stage}"
        ends = self.pool.map(partial(advance, self.excess), tasks, description, key=self.key)
        pairs = zip(tasks, ends, strict=True)
        after = (Run(task.run.parametrisation, end[1:], end[0, 0]) for task, end in pairs)
        return sorted(after, key=lambda run: -run.score)

    def _simplified(self, run: Run) -> Found:
        cost = self._cost(run.parametrisation)
        affordable = self.work / 100 / cost.rough_fit
        count = max(
            min(int(affordable), self._replicates(_FINAL_SCORING)), self._replicates(_RACING)
        )
        candidate, excess, seed = candidate_of(self.excess, run), self.excess, self._new_seed()
        (draws,) = excess.draws([candidate], count, seed)
        if cost(1, count) < self.work / 20:
            candidate = simplified(
                candidate, lambda each: excess([each], count, seed)[0], excess.model
            )
        rows = excess.population(candidate)
        assert rows is not None
        spread = draws.std() / abs(draws.mean()) if len(draws) > 1 and draws.mean() else math.inf
        return Found(rows[rows.weights > 0].merged(), not self._exhausted, self._spent, spread)

    def _replicates(self, usual: int) -> int:
        """Fewer in many dimensions, over which one sample averages; more for a far quantile."""
        level, dim = self.excess.goal.confidence, self.excess.model.input_dim
        if level is None:
            return max(2, round(usual * min(1, 8 / dim)))
        return max(usual, min(round(usual / 8 / min(level, 1 - level)), 16 * usual))

    def _cost(self, kind: Parametrisation) -> Cost:
        excess, design = self.excess, kind(np.zeros(kind.size))
        design = design._replace(point=design.point if excess.well_specified else np.empty(0))
        (candidate,) = excess.candidates([design])
        rows = excess.model.fixed_risk(excess.population(candidate) or candidate.rows)
        algorithm, points = excess.algorithm or VariationalInference(), rows.weights.size
        return Cost.of(excess.problem, algorithm, rows, excess.n, points, excess.well_specified)

    def _new_seed(self) -> int:
        return int(self._rng.integers(2**62))
