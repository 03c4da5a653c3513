"""Propose a hard population: scout some shapes, refine the leaders, then free all their points."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.simulation.attack.effort import Cost
from riskbounds.simulation.attack.objective import Candidate, Excess
from riskbounds.simulation.attack.shapes import SYMMETRIES, Free, Orbits, frames
from riskbounds.simulation.attack.simplifying import simplified
from riskbounds.simulation.workers import Workers

# Shares of the work.
_SCOUTING, _REFINING, _FREEING, _RANKING, _SIMPLIFYING = 0.37, 0.39, 0.09, 0.04, 0.03
_SCANNED = 0.4
_FEWEST_SHAPES, _EVALUATIONS_A_SHAPE = 3, 60
_LEADERS = 2
_EXTRA_POINTS = 2
# A population with more points, or no symmetry, must be this much worse to be preferred.
_WORTH_A_POINT, _WORTH_A_SYMMETRY = 0.002, 0.015
_MOST_FOR_FULL_COVARIANCE = 100


class Climb(NamedTuple):
    """One run of CMA-ES. With no `start`, it begins at the best of some random parameters."""

    shape: Orbits | Free
    start: Array | None
    step: float
    work: float
    seed: int


class Finalist(NamedTuple):
    shape: Orbits | Free
    parameters: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Search:
    """The search at one n. What it finds depends on `work` and `seed`, and not on the workers."""

    excess: Excess
    work: float
    seed: int

    def __call__(self, pool: Workers, key: object) -> Candidate:
        # Unlike any key of a judged sample's seed, this one has three parts.
        spawn_key = (0, 0, self.excess.n)
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=spawn_key))
        stage = f"n = {self.excess.n:,}: "

        def seed() -> int:
            return int(rng.integers(2**62))

        def climbed(
            starts: Sequence[tuple[Orbits | Free, Array | None]],
            step: float,
            share: float,
            what: str,
        ) -> list[Finalist]:
            work = share * self.work / len(starts)
            climbs = [Climb(shape, start, step, work, seed()) for shape, start in starts]
            ends = pool.map(self.climb, climbs, stage + what, key=key)
            return [Finalist(climb.shape, end) for climb, end in zip(climbs, ends, strict=True)]

        def ranked(found: Sequence[Finalist]) -> list[Finalist]:
            work, common = _RANKING * self.work / len(found), seed()
            tasks = [(each, work, common) for each in found]
            scores = pool.map(self.score, tasks, stage + "comparing", key=key)
            return [found[index] for index in np.argsort(-np.array(scores), kind="stable")]

        scouts = [(shape, None) for shape in self._shapes(rng)]
        leaders = ranked(climbed(scouts, 0.12, _SCOUTING, "scouting"))[:_LEADERS]
        shape, parameters = leaders[0]
        variants = [shape.one_sided(parameters)] if isinstance(shape, Orbits) else []
        leaders = ranked([*leaders, *climbed([*leaders, *variants], 0.07, _REFINING, "refining")])
        arrangement = leaders[0].shape(leaders[0].parameters)
        loose = [Free.around(arrangement, extra, rng) for extra in (0, _EXTRA_POINTS)]
        freed = climbed([(free, np.zeros(free.size)) for free in loose], 0.02, _FREEING, "freeing")
        candidate = self._candidate(ranked([leaders[0], *freed])[0])
        replicates = self._cost(candidate).replicates(_SIMPLIFYING * self.work / 12, 2000)
        common = seed()
        return simplified(
            candidate, lambda each: self.excess(each, replicates, common), self.excess.model
        )

    def climb(self, climb: Climb) -> Array:
        rng, size = np.random.default_rng(climb.seed), climb.shape.size
        cost = self._cost(self._candidate(Finalist(climb.shape, np.zeros(size))))
        evaluations, replicates = cost.split(climb.work)

        def values(trials: Sequence[Array]) -> Array:
            # Each generation has samples of its own, so the search cannot adapt to their noise.
            common = int(rng.integers(2**62))
            candidates = (self._candidate(Finalist(climb.shape, trial)) for trial in trials)
            return np.array([self.excess(each, replicates, common) for each in candidates])

        start = climb.start
        if start is None:
            trials = [climb.shape.random(rng) for _ in range(math.ceil(_SCANNED * evaluations))]
            start, evaluations = trials[np.argmax(values(trials))], evaluations - len(trials)
        with warnings.catch_warnings():
            # It warns that Matplotlib may be missing, and of the plateaus that it then leaves.
            warnings.filterwarnings("ignore", module="cma")
            import cma

            options = {"seed": math.nan, "randn": lambda *shape: rng.standard_normal(shape)}
            options |= {"verbose": -9, "CMA_diagonal": size > _MOST_FOR_FULL_COVARIANCE}
            strategy = cma.CMAEvolutionStrategy(start, climb.step, options)
            for _ in range(evaluations // strategy.popsize):
                generation = strategy.ask()
                strategy.tell(generation, np.nan_to_num(-values(generation), posinf=1e100).tolist())
        return np.array(strategy.mean)

    def score(self, task: tuple[Finalist, float, int]) -> Array:
        """The excess on many samples, less a little for all that makes it hard to read."""
        found, work, seed = task
        candidate = self._candidate(found)
        value = self.excess(candidate, self._cost(candidate).replicates(work, 8000), seed)
        price = _WORTH_A_POINT * len(candidate.rows) + _WORTH_A_SYMMETRY * isinstance(
            found.shape, Free
        )
        return np.array(value - abs(value) * min(price, 0.5))

    def _shapes(self, rng: np.random.Generator) -> list[Orbits | Free]:
        dim, prior = self.excess.model.input_dim, self.excess.problem.prior
        point_dim = prior.dim if self.excess.well_specified else 1
        first, *others = frames(dim, prior, structured=not self.excess.problem.family.is_full)
        shapes = [Orbits(orbits, first, point_dim, self.excess.n) for orbits in SYMMETRIES]
        turned = [replace(shapes[0], frame=frame) for frame in others]
        few, many = (Free.scattered(count, dim, point_dim, rng) for count in (3, min(dim + 2, 12)))
        ordered: list[Orbits | Free] = [*shapes[:3], *turned, many, *shapes[3:], few]
        # With little work, a few shapes that are climbed beat many that are only sampled.
        cost = self._cost(self._candidate(Finalist(shapes[0], np.zeros(shapes[0].size))))
        affordable = cost.split(_SCOUTING * self.work / len(ordered))[0] * len(ordered)
        return ordered[: max(_FEWEST_SHAPES, affordable // _EVALUATIONS_A_SHAPE)]

    def _candidate(self, found: Finalist) -> Candidate:
        return self.excess.candidate(found.shape(found.parameters))

    def _cost(self, candidate: Candidate) -> Cost:
        rows = self.excess.population(candidate) or candidate.rows
        return Cost.of(self.excess.problem, self.excess.algorithm, self.excess.n, len(rows))
