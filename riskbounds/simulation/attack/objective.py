"""What the search maximises: an estimate of a population's excess risk that does not jitter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.inference.objective import Objective
from riskbounds.models.gaussians import Gaussians, within_ball
from riskbounds.models.model import Model
from riskbounds.models.populations import FinitePopulation
from riskbounds.models.risk import Risk
from riskbounds.models.rows import Rows
from riskbounds.models.stacks import stacked
from riskbounds.simulation.algorithms import Algorithm, Fits
from riskbounds.simulation.attack.balancing import balanced
from riskbounds.simulation.attack.counts import common_counts
from riskbounds.simulation.attack.goals import Statistic
from riskbounds.simulation.attack.parametrisations import Design, Free
from riskbounds.simulation.attack.rough_fits import rough_fits, starting_points
from riskbounds.simulation.gaps import Posed, column
from riskbounds.simulation.readings import Reader
from riskbounds.simulation.replicates import RISKS, Study
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.problem import Problem

# Balanced beyond the ball, a population has its best point pressed against the boundary.
_FARTHEST_BEST = 1.25
_LOG_CONSTANTS, _HALVINGS = 28.0, 22
_BATCH_ENTRIES = 2**20
# An excess is seldom below 1/n, and quadrature may err by this share of that.
_QUADRATURE_SHARE = 1e-3


class Candidate(NamedTuple):
    """Rows on the model's scale, a guess at their best point, and their design's `ties`.

    If the search is for data from the model, the targets are to come from it, at that point.
    """

    rows: Rows
    point: Array
    ties: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Excess:
    """The goal's value on candidates, at one n."""

    model: Model
    problem: Problem
    algorithm: Algorithm | None
    """What fits each candidate's samples. With None, all get rough fits by VI, as one batch."""
    goal: Statistic
    n: int
    well_specified: bool
    unknown: str | None = None
    """A relation's constant, whose least value is then the goal."""

    def candidates(self, designs: Sequence[Design]) -> list[Candidate]:
        """For designs of one parametrisation."""
        radius, first = self.problem.family.mean_norm, designs[0]
        tables = [self.model.from_cube(Rows(*design[:3]), radius) for design in designs]
        points = np.array([design.point for design in designs])
        if self.well_specified:
            points = radius * within_ball(points, 1.0)
        elif points.size:
            # A model may have kept only some of the points.
            groups = first.groups if len(tables[0]) == len(first.groups) else range(len(tables[0]))
            norms = radius * _FARTHEST_BEST * (1 + points[:, 0]) / 2
            points = np.empty((len(tables), self.problem.prior.dim))
            for batch in self._batches(tables, len(set(groups))):
                rows = stacked(self._risks([tables[index] for index in batch]))
                with np.errstate(all="ignore"):
                    weights, points[batch] = balanced(rows, np.array(groups), radius, norms[batch])
                for index, own in zip(batch, weights, strict=True):
                    tables[index] = replace(tables[index], weights=own)
        else:
            points = np.zeros((len(tables), self.problem.prior.dim))
        return [Candidate(*each, first.ties) for each in zip(tables, points, strict=True)]

    def population(self, candidate: Candidate) -> Rows | None:
        rows, point, _ = candidate
        return self.model.from_model(rows, point) if self.well_specified else rows

    def __call__(self, candidates: Sequence[Candidate], replicates: int, seed: int) -> Array:
        """Candidates that share a seed get samples as alike as their weights allow."""
        return np.array([self.summary(each) for each in self.draws(candidates, replicates, seed)])

    def summary(self, draws: Array) -> float:
        if not len(draws):
            return -math.inf
        if (level := self.goal.confidence) is None:
            return float(draws.mean())
        # The values around the quantile vary more smoothly than any one of them.
        spread = min(level, 1 - level) / 2
        return float(np.quantile(draws, level + np.linspace(-spread, spread, 9)).mean())

    def draws(self, candidates: Sequence[Candidate], replicates: int, seed: int) -> list[Array]:
        """What the goal summarises: each sample's excess or gap, if the candidate is possible."""
        laws = [self.population(each) for each in candidates]
        possible = [(index, law) for index, law in enumerate(laws) if law is not None]
        found = [np.empty(0)] * len(laws)
        pending = self._batches([law for _, law in possible], replicates)
        while pending:
            indices, tables = zip(*(possible[each] for each in pending.pop()), strict=True)
            try:
                with np.errstate(all="ignore"):
                    draws = self._draws([candidates[i] for i in indices], tables, replicates, seed)
            except InputError:
                # A user's fit must be heard at once. Otherwise some candidate has passed a limit.
                if self.algorithm and not self.algorithm.deterministic:
                    raise
                if len(indices) > 1:
                    pending += [[at] for at, (i, _) in enumerate(possible) if i in indices]
                continue
            for index, own in zip(indices, draws, strict=True):
                found[index] = own
        return found

    def _batches(self, tables: Sequence[Rows], copies: int) -> list[list[int]]:
        """The tables' indices, in batches of bounded memory."""
        dim, count = self.problem.prior.dim, len(tables)
        entries = copies * dim * (dim + max(map(len, tables), default=0))
        size = max(1, _BATCH_ENTRIES // entries)
        return [list(range(first, min(first + size, count))) for first in range(0, count, size)]

    def _risks(self, tables: Sequence[Rows]) -> list[Risk]:
        """Coarse ones, all with as many rows."""
        length = max(map(len, tables))
        risks = (self.model.fixed_risk(_padded(rows, length)).coarsened() for rows in tables)
        error = _QUADRATURE_SHARE / max(self.n, 1000)
        return [replace(risk, tolerance=max(risk.tolerance, error)) for risk in risks]

    def _draws(
        self, candidates: Sequence[Candidate], tables: Sequence[Rows], replicates: int, seed: int
    ) -> list[Array]:
        parts = self._risks(tables)
        rows, problem = stacked(parts), self.problem
        counts = common_counts(self.n, rows.weights, replicates, seed)
        if self.algorithm is None:
            starts = np.array([each.point for each in candidates])[:, None]
            if not (problem.is_convex or self.well_specified):
                starts = starting_points(parts, starts[:, 0], problem.family.mean_norm)
            objective = Objective(
                rows.under(problem.criterion), problem.prior, problem.family, problem.eta
            )
            q, converged, best = rough_fits(objective, counts, starts, candidates[0].ties)
        else:
            q, converged, best = self._own_fits(self.algorithm, parts, counts, seed)
        scored = rows[np.repeat(np.arange(len(parts)), replicates)]
        least, converged = rows.value(Gaussians.points(best)), converged.reshape(-1, replicates)

        def excesses(name: str) -> Array:
            risk = scored.under(Criterion.DIRECT) if name == "bayes" else scored
            return np.asarray(risk.value(q).reshape(-1, replicates) - least[:, None])

        if not (posed := self.goal.posed):
            excess = excesses(self.goal.risk)
            # A failed fit says nothing of the algorithm, and must not attract the search.
            return list(np.where(converged & np.isfinite(excess), excess, 0.0))
        risks, gaps = {name: excesses(name) for name in RISKS}, []
        for index, (part, kept) in enumerate(zip(parts, converged, strict=True)):
            population = FinitePopulation(rows=part, best=best[index])
            read = Reader(
                population, population.with_counts(counts[index]), self.n, problem.prior, 1
            )
            own = q[index * replicates : (index + 1) * replicates]
            fits = Fits(atoms=own, kl=own.kl(problem.prior), converged=kept)
            columns = {name: x for name, (x, _) in read(fits, posed.relation.measured).items()}
            columns |= {name: values[index] for name, values in risks.items()}
            gaps.append(self._gaps(posed, {name: x[kept] for name, x in columns.items()}))
        return gaps

    def _own_fits(
        self, algorithm: Algorithm, parts: Sequence[Risk], counts: Array, seed: int
    ) -> tuple[Gaussians, Array, Array]:
        """As `rough_fits` gives them, but by this algorithm, and with a full search for each ŵ."""
        fits, points = [], []
        for part, own in zip(parts, counts, strict=True):
            rng = np.random.default_rng(seed)
            population = FinitePopulation.searched(part, self.problem.family.mean_norm, rng)
            study = Study.of(self.problem, population, 0)
            batch = study.batch(population.with_counts(own), self.n, [rng] * len(own))
            fits.append(algorithm.fit(batch, None))
            points.append(population.best)
        converged = np.concatenate([each.converged for each in fits])
        return Gaussians.joined([each.atoms for each in fits]), converged, np.array(points)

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
    design = Free.scattered(dims[0] + 1, *dims, np.random.default_rng(0)).start
    rows = model.from_cube(Rows.equally_likely(design.inputs, design.targets), radius)
    law = (
        model.from_model(rows, radius * within_ball(design.point, 1.0)) if well_specified else rows
    )
    if law is None:
        raise InputError(
            "`well_specified` needs a model whose own data keep to the options, and have the "
            "true w as their best point. A `target_bound` rules that out; so does a custom "
            "loss without `sampler` model."
        )
    return law


def _padded(rows: Rows, length: int) -> Rows:
    """With copies of the first row, which have no weight."""
    if len(rows) == length:
        return rows
    more = (0, length - len(rows))
    return replace(rows[np.pad(np.arange(len(rows)), more)], weights=np.pad(rows.weights, more))
