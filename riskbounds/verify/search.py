"""The hunt, in floats, for the points where a claim comes nearest to failing.

Hypothesis draws the awkward cases, a bulk of random points surveys the rest, and differential
evolution then climbs the violation from the worst of them, which finds regions too thin to hit.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import hypothesis
import numpy as np
from scipy.optimize import differential_evolution

from riskbounds.core.validation import Array
from riskbounds.verify.evaluation.rounded import Rounded
from riskbounds.verify.instance import Instance
from riskbounds.verify.language.domains import cube

_DRAWN_BY_HYPOTHESIS = 40
_POPULATION = 48
_PATIENCE = 12
# Below every score of a point that meets the assumptions, since arcsinh of a float is under 711.
_OUTSIDE = -1000.0
_UNUSABLE = -2000.0
_MARGIN = 0.05
"""The optimiser may step this far outside the cube and is clipped, so that it reaches the faces."""


@dataclass(frozen=True)
class Scores:
    """What floats say of some points. The last axis runs over them."""

    points: Array
    admitted: Array
    """Whether the assumptions hold."""
    usable: Array
    """Whether they hold and every side is finite."""
    violated: Array
    """Whether a conclusion fails by more than the rounding error."""
    satisfied: Array
    """Whether every conclusion holds by more than the rounding error."""
    objectives: Array
    """Rows that are higher where the claim is nearer to failing."""
    ratios: Array
    """The largest ratio of an inequality's two sides, or NaN where none has a reliable one."""


class Search:
    """Keeps the scores of all the points that it has tried."""

    def __init__(self, instance: Instance, seed: int) -> None:
        self._instance, self._seed = instance, seed
        self._rounded = Rounded(instance.terms, instance.symbols, seed)
        self._rng = np.random.default_rng(seed)
        self._units: list[Array] = []
        self._scores: list[Scores] = []

    def survey(self, cases: int) -> None:
        """Try `cases` points, chosen blindly."""
        width = len(self._instance.symbols)
        if not width:
            self._try(np.empty((0, 1)))
            return
        # Hypothesis is slow, so claims of about the same width share its draws.
        drawn = _hypothesis_cases(4 * math.ceil(width / 4), self._seed)[:width, : cases // 3]
        self._try(np.hstack([drawn, _random_cases(width, cases - drawn.shape[1], self._rng)]))

    def climb(self, evaluations: int) -> None:
        """Maximise each objective, with about this many evaluations in all."""
        width, count = len(self._instance.symbols), len(self._scores[0].objectives)
        size = max(5, min(_POPULATION, evaluations // count // 8))
        for row in range(count if width else 0):
            units = np.hstack(self._units)
            heights = np.hstack([scores.objectives[row] for scores in self._scores])
            # Half the starts are the best so far. The others keep the population varied.
            best = np.argsort(-heights, kind="stable")[: size // 2]
            others = self._rng.random((width, size - len(best)))
            differential_evolution(
                lambda units, row=row: -self._try(units.copy()).objectives[row],
                [(-_MARGIN, 1 + _MARGIN)] * width,
                init=np.hstack([units[:, best], others]).T,
                maxiter=max(1, evaluations // count // size - 1),
                recombination=0.9,
                tol=0,
                polish=False,
                vectorized=True,
                updating="deferred",
                callback=_stall_detector(),
                rng=self._rng,
            )

    def tried(self) -> Scores:
        """The scores of every point so far, the survey's first."""
        columns = zip(*(vars(scores).values() for scores in self._scores), strict=True)
        return Scores(*map(np.hstack, columns))

    def score(self, points: Array) -> Scores:
        values, errors = self._rounded(points)
        statement, given = self._instance.computed, len(self._instance.computed.assumptions)
        signs = np.array([each.sign for each in statement.assumptions + statement.conclusions])
        with np.errstate(all="ignore"):
            left, right, noise = values[::2], values[1::2], errors[::2] + errors[1::2]
            gaps, sizes = left - right, abs(left) + abs(right)
            gaps[signs == "="] = abs(gaps[signs == "="])
            met = np.where((signs == "<")[:, None], gaps < 0, gaps <= 0)
            admitted = np.asarray(met[:given].all(axis=0))
            shortfall = np.arcsinh(gaps[:given].clip(0).sum(axis=0))
            usable = admitted & np.isfinite(sizes + noise)[given:].all(axis=0)
            excess = (gaps - noise)[given:]
            heights = [
                measure[rows].max(axis=0)
                for rows in _groups(signs[given:])
                for measure in (excess / ((sizes + noise)[given:] + 1e-300), np.arcsinh(excess))
            ]
            fallback = np.where(admitted | ~np.isfinite(shortfall), _UNUSABLE, _OUTSIDE - shortfall)
            ratios = np.where(right > 0, left / right, right / left)
            reliable = usable & (ratios > 0) & (noise < 1e-7 * sizes) & (signs != "=")[:, None]
            return Scores(
                points=points,
                admitted=admitted,
                usable=usable,
                violated=usable & (excess > 0).any(axis=0),
                satisfied=usable & (gaps + noise < 0)[given:].all(axis=0),
                objectives=np.where(usable, heights, fallback),
                ratios=np.fmax.reduce(np.where(reliable, ratios, np.nan)[given:], axis=0),
            )

    def _try(self, units: Array) -> Scores:
        self._units.append(units)
        self._scores.append(self.score(self._instance.place(units)))
        return self._scores[-1]


def _stall_detector() -> Callable[..., bool]:
    """A callback that ends the evolution once its best value has stopped moving."""
    history = []

    def stalled(intermediate_result: Any) -> bool:
        history.append(intermediate_result.fun)
        return len(history) > _PATIENCE and bool(history[-_PATIENCE] - history[-1] < 1e-9)

    return stalled


def _groups(signs: Array) -> list[Array]:
    """The conclusions that are climbed together. A tight one would hide a neighbour's slope."""
    equalities, others = np.flatnonzero(signs == "="), np.flatnonzero(signs != "=")
    return [rows for rows in (equalities, *np.array_split(others, 4)) if rows.size]


@functools.lru_cache(maxsize=256)
def _hypothesis_cases(width: int, seed: int) -> Array:
    drawn = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=_DRAWN_BY_HYPOTHESIS,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(cube(width))
    def collect(units: Array) -> None:
        drawn.append(units)

    collect()
    return np.array(drawn).T


def _random_cases(width: int, count: int, rng: np.random.Generator) -> Array:
    """Uniform points, and points with some coordinates on or near a face or the centre."""
    shape = width, count
    landmarks = rng.choice([0, 0, 0.5, 1, 1], shape)
    offsets = 10 ** (-1 - 11 * rng.random(shape) ** 2) * rng.choice([-1, 0, 1], shape)
    special = rng.random(shape) < rng.choice([0, 0, 0.3, 0.7, 1], count)
    cases: Array = np.where(special, landmarks + offsets, rng.random(shape)).clip(0, 1)
    return cases
