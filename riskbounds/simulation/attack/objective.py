"""What the search maximises: an estimate of a population's excess risk that does not jitter."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.models.best_point import local_minimum
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.model import Model
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.risk import Risk
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.attack.balancing import balanced_weights
from riskbounds.simulation.attack.shapes import Arrangement, Free
from riskbounds.simulation.gaps import Posed, column
from riskbounds.simulation.readings import Reader
from riskbounds.simulation.replicates import RISKS, Study
from riskbounds.theory.problem import Problem

_NEARLY_NORMAL = 4.0
# Balanced beyond the ball, a population has its best point pressed against the boundary.
_FARTHEST_BEST = 1.25
_LOG_CONSTANTS, _HALVINGS = 28.0, 22


class Statistic(NamedTuple):
    """The excess of this risk: its mean, or its quantile at this `confidence`.

    With `posed`, that relation's gap stands in the place of the excess.
    """

    risk: str
    confidence: float | None
    posed: Posed | None = None


class Candidate(NamedTuple):
    """Rows on the model's scale. With a `truth`, their targets are to come from the model."""

    rows: Rows
    truth: Array | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Excess:
    """The goal's value on a candidate, at one n."""

    model: Model
    problem: Problem
    algorithm: Algorithm
    goal: Statistic
    n: int
    well_specified: bool
    unknown: str | None = None
    """A relation's constant, whose least value is then the goal."""

    def candidate(self, arrangement: Arrangement) -> Candidate:
        weights = np.exp(arrangement.log_weights - arrangement.log_weights.max())
        unit = Rows(arrangement.inputs, arrangement.targets, weights / weights.sum())
        radius = self.problem.family.mean_norm
        rows = self.model.from_cube(unit, radius)
        if self.well_specified:
            return Candidate(rows, radius * within_ball(arrangement.point, 1.0))
        share = _FARTHEST_BEST * (1 + arrangement.point[0]) / 2
        with np.errstate(all="ignore"):
            weights = balanced_weights(self._risk(rows), radius, share)
        return Candidate(replace(rows, weights=weights), None)

    def population(self, candidate: Candidate) -> Rows | None:
        rows, truth = candidate
        return rows if truth is None else self.model.from_model(rows, truth)

    def __call__(self, candidate: Candidate, replicates: int, seed: int) -> float:
        """Candidates that share a seed get samples as alike as their weights allow."""
        rows = self.population(candidate)
        if rows is None:
            return -math.inf
        try:
            with np.errstate(all="ignore"):
                excess = self._excesses(
                    rows, candidate.truth, replicates, np.random.default_rng(seed)
                )
        except InputError:
            # A user's fit must be heard at once. Otherwise a candidate has passed some limit.
            if not self.algorithm.deterministic:
                raise
            return -math.inf
        if not len(excess):
            return -math.inf
        if self.goal.confidence is None:
            return float(excess.mean())
        # The values around the quantile vary more smoothly than any one of them.
        spread = min(self.goal.confidence, 1 - self.goal.confidence) / 2
        return float(
            np.quantile(excess, self.goal.confidence + np.linspace(-spread, spread, 9)).mean()
        )

    def _risk(self, rows: Rows) -> Risk:
        return self.model.fixed_risk(rows).coarsened()

    def _excesses(
        self, rows: Rows, truth: Array | None, replicates: int, rng: np.random.Generator
    ) -> Array:
        risk, radius = self._risk(rows), self.problem.family.mean_norm
        if truth is None:
            population = FinitePopulation.searched(risk, radius, np.random.default_rng(0))
        else:
            population = FinitePopulation(rows=risk, best=local_minimum(risk, truth, radius))
        samples = population.with_counts(common_counts(self.n, rows.weights, replicates, rng))
        batch = Study.of(self.problem, population, 0).batch(samples, self.n, [rng] * replicates)
        fits = self.algorithm.fit(batch, None)
        risks = fits.risks(risk, np.arange(replicates))
        excesses = risks - risk.value(Gaussians.points(population.best[None]))
        if posed := self.goal.posed:
            read = Reader(population, samples, self.n, self.problem.prior, rules=1)
            readings = read(replace(fits, onward=None), posed.relation.measured)
            columns = {name: values for name, (values, _) in readings.items()}
            columns |= dict(zip(RISKS, excesses, strict=True))
            return self._gaps(posed, {name: x[fits.converged] for name, x in columns.items()})
        excess = excesses[RISKS.index(self.goal.risk)]
        # A failed fit says nothing of the algorithm, and must not attract the search.
        return np.where(fits.converged & np.isfinite(excess), excess, 0.0)

    def _gaps(self, posed: Posed, columns: dict[str, Array]) -> Array:
        """Each fit's gap, or the one gap of their means; or the constants that close them."""
        if not len(columns["gibbs"]):
            return np.empty(0)
        in_mean = self.goal.confidence is None
        values = {name: columns[column(name, in_mean=in_mean)] for name in posed.relation.measured}
        if in_mean:
            values = {name: each.mean(keepdims=True) for name, each in values.items()}
        gaps = posed.gaps(values)[0]
        if self.unknown is None:
            return np.asarray(gaps[np.isfinite(gaps)])
        logs = np.zeros(len(gaps))
        for step in _LOG_CONSTANTS / 2 ** np.arange(1, _HALVINGS):
            fails = posed.gaps(values | {self.unknown: np.exp(logs)})[0] > 0
            logs += np.where(fails, step, -step)
        return np.exp(logs)


def some_population(model: Model, problem: Problem, well_specified: bool) -> Rows:
    """A population of the kind that is searched, if there can be one."""
    dims, radius = (model.input_dim, problem.prior.dim), problem.family.mean_norm
    arrangement = Free.scattered(dims[0] + 1, *dims, np.random.default_rng(0)).start
    rows = model.from_cube(Rows.equally_likely(arrangement.inputs, arrangement.targets), radius)
    law = (
        model.from_model(rows, radius * within_ball(arrangement.point, 1.0))
        if well_specified
        else rows
    )
    if law is None:
        raise InputError(
            "`well_specified` needs a model whose own data keep to the options, and have the "
            "true w as their best point. A `target_bound` rules that out; so does a custom "
            "loss without `sampler` model."
        )
    return law


def common_counts(n: int, weights: Array, replicates: int, rng: np.random.Generator) -> Array:
    """Multinomial counts, by inverting binomials at stratified uniforms that only `rng` decides."""
    counts, left = np.empty((replicates, len(weights))), np.full(replicates, float(n))
    remaining = np.cumsum(weights[::-1])[::-1]
    for point, weight in enumerate(weights):
        uniforms = (rng.permutation(replicates) + rng.random(replicates)) / replicates
        share = min(weight / remaining[point], 1.0) if weight else 0.0
        counts[:, point] = _binomial_quantiles(uniforms, left, share)
        left = left - counts[:, point]
    return counts


def _binomial_quantiles(levels: Array, trials: Array, chance: float) -> Array:
    from scipy import special, stats

    mean = trials * chance
    variance = mean * (1 - chance)
    if chance in (0, 1):
        return mean
    if variance.min() < _NEARLY_NORMAL:
        return np.asarray(stats.binom.ppf(levels, trials, chance))
    # The Cornish–Fisher expansion is a hundred times quicker, and as good a guide.
    normal = special.ndtri(levels)
    counts = mean + np.sqrt(variance) * normal + (1 - 2 * chance) * (normal**2 - 1) / 6
    return np.asarray(np.clip(np.round(counts), 0, trials))
