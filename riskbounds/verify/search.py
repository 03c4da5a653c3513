"""The search, in floats, for the points where a claim comes nearest to failing.

Random points survey the domain, many on or near its faces. Some are carried to the edges of the
assumptions. Differential evolution then climbs the violation, and finds regions too thin to hit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution

from riskbounds.core.validation import Array
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.nodes import Node
from riskbounds.verify.branches import Branch

_POPULATION = 48
_PATIENCE = 12
_CORNERS, _HALVINGS = 3, 30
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
    lost: Array
    """Whether an assumption, or where they hold a conclusion, has no value in floats."""
    usable: Array
    """Whether they hold and every side is finite."""
    violated: Array
    """Whether a conclusion fails by more than the rounding error."""
    seems_violated: Array
    """Whether one fails as computed, however large that error is."""
    satisfied: Array
    """Whether every conclusion holds by more than the rounding error."""
    objectives: Array
    """Rows that are higher where the claim is nearer to failing."""
    ratios: Array
    """The largest ratio of an inequality's two sides, or NaN where none has a reliable one."""


class _Relations:
    """The two sides of some relations, in floats."""

    def __init__(self, branch: Branch, relations: Sequence[Node], seed: int) -> None:
        sides = branch.on([side for each in relations for side in each.args])
        self._sides = FloatsWithErrors(sides, branch.instance.variables, seed)
        self.ops = np.array([each.op for each in relations], dtype=str)[:, None]

    def __call__(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """The sides, by how much each relation is missed, and the error of that."""
        values, errors = self._sides(points)
        left, right, noise = values[::2], values[1::2], errors[::2] + errors[1::2]
        return left, right, np.where(self.ops == "eq", abs(left - right), left - right), noise


class FloatSearch:
    """Keeps the scores of all the points that it has tried."""

    def __init__(self, branch: Branch, seed: int) -> None:
        self.branch, self._instance, self._seed = branch, branch.instance, seed
        self._limits = len(limits := branch.limits)
        self._given = _Relations(branch, [*limits, *branch.given], seed)
        self._claimed = _Relations(branch, self._instance.claimed, seed)
        self.rng = np.random.default_rng(seed)
        self._units: list[Array] = []
        self._scores: list[Scores] = []

    def survey(self, cases: int) -> None:
        """Try `cases` points, chosen blindly."""
        width = len(self._instance.variables)
        self._try(_random_cases(width, cases if width else 1, self.rng))

    def approach_edges(self, count: int) -> None:
        """Try points where one assumption or several barely hold, and points near those."""
        units, admitted = self.units(), self.tried().admitted
        if admitted.all() or not admitted.any():
            return
        found = units[:, self.rng.choice(np.flatnonzero(admitted), count)]
        for _ in range(_CORNERS):
            found, _ = crossings(self._admits, found, self.rng, _HALVINGS)
            steps = self.rng.normal(size=found.shape) * 10 ** self.rng.uniform(-6, -1, count)
            near = found + steps * (self.rng.random(found.shape) < 0.5)
            self._try(np.hstack([found, near.clip(0, 1)]))

    def climb(self, evaluations: int) -> None:
        """Maximise each objective, with about this many evaluations in all."""
        width, count = len(self._instance.variables), len(self._scores[0].objectives)
        size = max(5, min(_POPULATION, evaluations // count // 8))
        for row in range(count if width else 0):
            units = self.units()
            heights = np.hstack([scores.objectives[row] for scores in self._scores])
            # Half the starts are the best so far. The others keep the population varied.
            best = np.argsort(-heights, kind="stable")[: size // 2]
            others = self.rng.random((width, size - len(best)))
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
                rng=self.rng,
            )

    def tried(self) -> Scores:
        """The scores of every point so far, the survey's first."""
        columns = zip(*(vars(scores).values() for scores in self._scores), strict=True)
        return Scores(*map(np.hstack, columns))

    def units(self) -> Array:
        """The same points, in the unit cube."""
        return np.hstack(self._units)

    def score(self, points: Array) -> Scores:
        ops = self._claimed.ops
        with np.errstate(all="ignore"):
            met, misses = self._assumed(points)
            admitted = np.asarray(met.all(axis=0))
            reached = np.vstack([np.ones_like(admitted), met.cumprod(axis=0)])[:-1].astype(bool)
            shortfall = np.arcsinh(np.where(met, 0, misses).sum(axis=0))
            left, right, gaps, noise = self._claimed(points)
            sizes, excess = abs(left) + abs(right), gaps - noise
            usable = admitted & np.isfinite(sizes + noise).all(axis=0)
            heights = [
                measure[rows].max(axis=0)
                for rows in _groups(ops[:, 0])
                for measure in (excess / (sizes + noise + 1e-300), np.arcsinh(excess))
            ]
            fallback = np.where(admitted | ~np.isfinite(shortfall), _UNUSABLE, _OUTSIDE - shortfall)
            ratios = np.where(right > 0, left / right, right / left)
            reliable = usable & (ratios > 0) & (noise < 1e-7 * sizes) & (ops != "eq")
            return Scores(
                points=points,
                admitted=admitted,
                lost=(reached & np.isnan(misses))[self._limits :].any(axis=0)
                | (admitted & ~usable),
                usable=usable,
                violated=usable & (excess > 0).any(axis=0),
                seems_violated=usable & (gaps > 0).any(axis=0),
                satisfied=usable & (gaps + noise < 0).all(axis=0),
                objectives=np.where(usable, heights, fallback),
                ratios=np.fmax.reduce(np.where(reliable, ratios, np.nan), axis=0),
            )

    def _assumed(self, points: Array) -> tuple[Array, Array]:
        """Whether each assumption is met, and by how much it is missed."""
        (left, _, gaps, noise), ops = self._given(points), self._given.ops
        slack = np.where(ops == "eq", noise + 1e-13 * abs(left), 0)
        return np.where(ops == "lt", gaps < 0, gaps <= slack), gaps

    def _admits(self, units: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self._assumed(self._instance.place(units))[0].all(axis=0))

    def _try(self, units: Array) -> Scores:
        self._units.append(units)
        self._scores.append(self.score(self._instance.place(units)))
        return self._scores[-1]


def crossings(
    holds: Callable[[Array], Array], inside: Array, rng: np.random.Generator, halvings: int
) -> tuple[Array, Array]:
    """Points on either side of where a test stops holding, as one coordinate of each is moved.

    A point stays where it is if no such place is found.
    """
    outside, columns = inside, np.arange(inside.shape[1])
    for _ in range(4):
        moved = inside.copy()
        targets = rng.uniform(-1, 2, columns.size).clip(0, 1)
        moved[rng.integers(len(inside), size=columns.size), columns] = targets
        outside = np.where(holds(moved), outside, moved)
    for _ in range(halvings):
        middle = (inside + outside) / 2
        is_inside = holds(middle)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return inside, outside


def _stall_detector() -> Callable[..., bool]:
    """A callback that ends the evolution once its best value has stopped moving."""
    history = []

    def stalled(intermediate_result: Any) -> bool:
        history.append(intermediate_result.fun)
        return len(history) > _PATIENCE and bool(history[-_PATIENCE] - history[-1] < 1e-9)

    return stalled


def _groups(ops: Array) -> list[Array]:
    """The conclusions that are climbed together. A tight one would hide a neighbour's slope."""
    equalities, others = np.flatnonzero(ops == "eq"), np.flatnonzero(ops != "eq")
    return [rows for rows in (equalities, *np.array_split(others, 4)) if rows.size]


def _random_cases(width: int, count: int, rng: np.random.Generator) -> Array:
    """Uniform points, and points with some coordinates on or near a face or the centre."""
    shape = width, count
    landmarks = rng.choice([0, 0, 0.5, 1, 1], shape)
    offsets = 10 ** (-1 - 11 * rng.random(shape) ** 2) * rng.choice([-1, 0, 1], shape)
    special = rng.random(shape) < rng.choice([0, 0, 0.3, 0.7, 1], count)
    # In the first few every coordinate is exactly at a landmark.
    special[:, : count // 50], offsets[:, : count // 50] = True, 0
    cases: Array = np.where(special, landmarks + offsets, rng.random(shape)).clip(0, 1)
    return cases
