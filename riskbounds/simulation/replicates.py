"""One chunk of a cross-check: draw some samples, fit them, and measure each fit's excess risk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from riskbounds.core.errors import RiskboundsError
from riskbounds.core.validation import Array
from riskbounds.core.version import VERSION
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk
from riskbounds.simulation import posteriors
from riskbounds.simulation.populations import Population
from riskbounds.simulation.posteriors import Posterior
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior

OUTCOME = np.dtype(
    [(name, float) for name in ("gibbs", "bayes", "kl", "atoms", "gain")] + [("converged", bool)]
)
"""What is kept of one fit. Its risks are excess risks."""

_CHUNK_ENTRIES = 500_000
_CHUNK_REPLICATES = 25


@dataclass(frozen=True, order=True)
class Algorithm:
    """What a bound fixes of the fit: the floor b_V, and the ε of the rival in its proof."""

    surrogate: bool
    floor: float
    epsilon: float


@dataclass(frozen=True)
class Chunk:
    """Some of the replicates at one n. Their numbers depend on nothing but these and the study."""

    n: int
    replicates: range
    algorithms: tuple[Algorithm, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """What all chunks share. With `components` above 1, each fit is boosted."""

    population: Population
    prior: Prior
    family: Family
    eta: float
    algorithm: str
    components: int
    least_surrogate_risk: float | None
    seed: int
    version: str = VERSION

    def chunks(self, n: int, replicates: int, algorithms: Sequence[Algorithm]) -> list[Chunk]:
        """A split that bounds memory, and that does not depend on the number of workers."""
        entries = self.population.entries(n) + self.prior.dim**2
        most = _CHUNK_REPLICATES if self.components == 1 else 2
        size = max(1, min(most, _CHUNK_ENTRIES // entries))
        return [
            Chunk(n, range(first, min(first + size, replicates)), tuple(algorithms))
            for first in range(0, replicates, size)
        ]

    def run(self, chunk: Chunk) -> Array:
        """An outcome for each algorithm and replicate."""
        if self.version != VERSION:
            raise RiskboundsError(f"A worker has riskbounds {VERSION}, but needs {self.version}.")
        seeds = (
            np.random.SeedSequence(self.seed, spawn_key=(chunk.n, r)) for r in chunk.replicates
        )
        generators = [np.random.default_rng(seed) for seed in seeds]
        outcomes = np.empty((len(chunk.algorithms), len(generators)), OUTCOME)
        with threadpool_limits(1):
            samples = self.population.draw(chunk.n, generators).under(Criterion(self.algorithm))
            fits = zip(*self._fits(samples, chunk, generators), strict=True)
            for index, (rng, of_replicate) in enumerate(zip(generators, fits, strict=True)):
                test = self.population.test(rng)
                outcomes[:, index] = self._outcomes(test, chunk.algorithms, of_replicate)
        return outcomes

    def _fits(
        self, samples: Risk, chunk: Chunk, generators: Sequence[np.random.Generator]
    ) -> Iterator[list[Posterior]]:
        """Each algorithm's fits. The floors rise, so that one fit can serve the next."""
        state = None
        for algorithm in chunk.algorithms:
            family = replace(self.family, min_variance=algorithm.floor)
            if algorithm.surrogate:
                yield posteriors.surrogate_fits(samples, family, chunk.n)
                continue
            objective = Objective(samples, self.prior, family, self.eta)
            best = self.population.best
            state = posteriors.gaussian_fits(objective, best, algorithm.epsilon, state)
            fits = posteriors.singles(state, state.q.kl(self.prior))
            if self.components > 1:
                fits = posteriors.boosted(objective, fits, self.components, generators)
            yield fits

    def _outcomes(
        self, test: Risk, algorithms: Sequence[Algorithm], fits: Sequence[Posterior]
    ) -> list[tuple[float | bool, ...]]:
        # The best point is judged on the same rows as the fit, so that their noise cancels.
        best = float(test.value(Gaussians.points(self.population.best[None]))[0])
        outcomes: list[tuple[float | bool, ...]] = []
        for index, (algorithm, fit) in enumerate(zip(algorithms, fits, strict=True)):
            if index and fit.kl == fits[index - 1].kl:
                outcomes.append(outcomes[-1])
                continue
            gibbs, bayes = fit.risks(posteriors.unsmoothed(test) if algorithm.surrogate else test)
            least = self.least_surrogate_risk if algorithm.surrogate else best
            assert least is not None
            facts = (fit.kl, len(fit.weights), fit.gain, fit.converged)
            outcomes.append((gibbs - least, bayes - least, *facts))
        return outcomes
