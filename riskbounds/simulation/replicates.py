"""One chunk of a cross-check: draw some samples, fit them, and measure each fit's excess risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.risk import Risk
from riskbounds.simulation.algorithms import Algorithm, Batch, Fits
from riskbounds.simulation.excess import Scorer
from riskbounds.simulation.readings import READINGS, Reader
from riskbounds.simulation.tilting import least_excesses
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.problem import Problem

RISKS = ("gibbs", "bayes")
_LEAST = [f"least_{risk}" for risk in RISKS]
_SCORES = [f"{kind}{risk}" for kind in ("", "error_", "unaided_") for risk in RISKS]
_CHUNK_ENTRIES = 500_000
_CHUNK_REPLICATES = 25
# Below this many numbers a replicate, Python's overhead outweighs a small chunk's work.
_TINY_REPLICATE = 300


def outcome_type(dim: int, readings: Sequence[str] = ()) -> np.dtype[np.void]:
    """What is kept of one fit. Its risks are excess risks, each with its numerical error.

    Where it is not known to be `optimal`, the optimum's are at `least` some others.
    """
    numbers = (
        *_SCORES,
        *_LEAST,
        "kl",
        "atoms",
        "gain",
        *readings,
        *(f"error_{name}" for name in readings),
    )
    flags = ("converged", "optimal", "rescued", "outside")
    fields = [*((name, float) for name in numbers), *((name, bool) for name in flags)]
    return np.dtype([*fields, ("mean", np.float32, (dim,))])


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some of the replicates at one n. Their numbers depend on nothing but these and the study.

    With `counts`, the samples are those, and are not drawn.
    """

    n: int
    replicates: range
    algorithms: tuple[Algorithm, ...]
    counts: Array | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """What all chunks share."""

    population: Population
    prior: Prior
    family: Family
    eta: float
    criterion: Criterion
    is_convex: bool
    seed: int
    reads: tuple[str, ...] = ()
    """The names that claimed relations read."""

    @classmethod
    def of(
        cls, problem: Problem, population: Population, seed: int, reads: tuple[str, ...] = ()
    ) -> "Study":
        names = ("prior", "family", "eta", "criterion", "is_convex")
        parts = {name: getattr(problem, name) for name in names}
        return cls(population=population, seed=seed, reads=reads, **parts)

    def chunks(
        self, n: int, replicates: range, algorithms: Sequence[Algorithm], counts: Array | None
    ) -> list[Chunk]:
        """A split that bounds memory, and that does not depend on the number of workers."""
        entries = self.population.entries(n) + self.prior.dim**2
        tiny = entries <= _TINY_REPLICATE and self.population.exact is not None
        most = min(algorithm.batch_size for algorithm in algorithms)
        size = max(1, min(most, most if tiny else _CHUNK_REPLICATES, _CHUNK_ENTRIES // entries))
        parts = (slice(first, first + size) for first in range(0, len(replicates), size))
        return [
            Chunk(n, replicates[part], tuple(algorithms), None if counts is None else counts[part])
            for part in parts
        ]

    def run(self, chunk: Chunk) -> Array:
        """An outcome for each algorithm and replicate."""
        seeds = (
            np.random.SeedSequence(self.seed, spawn_key=(chunk.n, r)) for r in chunk.replicates
        )
        generators = [np.random.default_rng(seed) for seed in seeds]
        if chunk.counts is None:
            samples = self.population.draw(chunk.n, generators)
        else:
            assert isinstance(self.population, FinitePopulation)
            samples = self.population.with_counts(chunk.counts)
        batch = self.batch(samples, chunk.n, generators)
        batch = replace(batch, exact=chunk.counts is not None)
        return self.outcomes(batch, chunk.algorithms, samples)

    def batch(self, samples: Risk, n: int, generators: Sequence[np.random.Generator]) -> Batch:
        objective = Objective(samples.under(self.criterion), self.prior, self.family, self.eta)
        return Batch(objective=objective, n=n, best=self.population.best, generators=generators)

    def outcomes(self, batch: Batch, algorithms: Sequence[Algorithm], samples: Risk) -> Array:
        """The floors of `algorithms` rise, so that one's fits can serve the next."""
        fits: list[Fits] = []
        for algorithm in algorithms:
            fits.append(algorithm.fit(batch, fits[-1] if fits else None))
        everyone = np.arange(len(batch.objective.risk))
        outcomes = np.zeros(
            (len(fits), len(everyone)), outcome_type(self.prior.dim, READINGS * bool(self.reads))
        )
        for row, of_algorithm in zip(outcomes, fits, strict=True):
            self._describe(row, of_algorithm)
        tilted = batch.objective.risk.has_one_hump and any(each.proves for each in algorithms)
        if tilted and isinstance(self.population, FinitePopulation):
            self._bound_optima(outcomes, algorithms, fits, batch.objective, self.population.rows)
        if self.reads:
            self._read(outcomes, algorithms, fits, batch.n, samples)
        if (rows := self.population.exact) is not None:
            self._score(outcomes, algorithms, fits, rows, everyone)
        else:
            for index, rng in zip(everyone[:, None], batch.generators, strict=True):
                self._score(outcomes, algorithms, fits, self.population.test(rng), index)
        return outcomes

    def _describe(self, row: Array, fits: Fits) -> None:
        row["kl"], row["gain"] = fits.kl, fits.gain
        row["converged"], row["rescued"] = fits.converged, fits.rescued
        row["optimal"] = fits.converged & (self.is_convex | fits.optimal)
        row[_LEAST] = -np.inf
        row["atoms"] = 1 if fits.shares is None else np.count_nonzero(fits.shares, axis=1)
        row["mean"] = within_ball(fits.means, self.family.mean_norm)
        if fits.unaided is None:
            inside = fits.atoms.projected(self.family)
            same = np.isclose(inside.covariance, fits.atoms.covariance, atol=1e-14).all(axis=(1, 2))
            row["outside"] = ~(same & np.isclose(inside.mean, fits.atoms.mean).all(axis=1))

    def _bound_optima(
        self,
        outcomes: Array,
        algorithms: Sequence[Algorithm],
        fits: Sequence[Fits],
        objective: Objective,
        rows: Risk,
    ) -> None:
        """A floor that serves one family also serves a smaller one that holds the same fit."""
        for index, (algorithm, fit) in enumerate(zip(algorithms, fits, strict=True)):
            for one in np.arange(len(fit.kl))[:, None]:
                if index and _same(fit.atoms, fits[index - 1].atoms, one) and fit.shares is None:
                    outcomes[index][_LEAST][one] = outcomes[index - 1][_LEAST][one]
                elif algorithm.method is Method.VI and algorithm.proves:
                    with np.errstate(all="ignore"):
                        best = self.population.best
                        floors = least_excesses(objective[one], fit.atoms[one], rows, best)
                    outcomes[index][_LEAST][one] = tuple(floors)

    def _read(
        self,
        outcomes: Array,
        algorithms: Sequence[Algorithm],
        fits: Sequence[Fits],
        n: int,
        samples: Risk,
    ) -> None:
        """Claims speak only of fits at the family's own floor, and a variance is dear to read."""
        assert isinstance(self.population, FinitePopulation)
        read, everyone = Reader(self.population, samples, n, self.prior), np.arange(len(samples))
        readings: dict[str, tuple[Array, Array]] = {}
        for index, (algorithm, fit) in enumerate(zip(algorithms, fits, strict=True)):
            if not (readings and _same(fit.atoms, fits[index - 1].atoms, everyone)):
                readings = (
                    read(fit, self.reads) if algorithm.floor == self.family.min_variance else {}
                )
            for name, pair in readings.items():
                outcomes[index][name], outcomes[index][f"error_{name}"] = pair

    def _score(
        self,
        outcomes: Array,
        algorithms: Sequence[Algorithm],
        fits: Sequence[Fits],
        test: Risk,
        replicates: Array,
    ) -> None:
        """The best point is judged on the same rows as the fits, so that their noise cancels."""
        for index, (algorithm, fit) in enumerate(zip(algorithms, fits, strict=True)):
            row = outcomes[index]
            if index and _same(fit.atoms, fits[index - 1].atoms, replicates) and fit.shares is None:
                row[_SCORES][replicates] = outcomes[index - 1][_SCORES][replicates]
                continue
            score = Scorer(
                algorithm.scored_by(test),
                self.population.best,
                self.family.mean_norm,
                algorithm.baseline,
            )
            excess, error = score(fit, replicates)
            unaided, rescued = excess.copy(), row["rescued"][replicates]
            if fit.unaided is not None and rescued.any():
                unaided[:, rescued] = score(Fits.of(fit.unaided, fit.kl), replicates[rescued])[0]
            for name, values in zip(_SCORES, (*excess, *error, *unaided), strict=True):
                row[name][replicates] = values


def _same(these: Gaussians, those: Gaussians, replicates: Array) -> bool:
    parts = ((these.mean, those.mean), (these.variances, those.variances))
    return all(np.array_equal(one[replicates], other[replicates]) for one, other in parts)
