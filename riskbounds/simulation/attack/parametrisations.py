"""Populations as functions of a vector: symmetric ones with few parameters, free ones with many."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.models.starts import MOST_MIRRORS
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.problem import Problem

_EXTREME = 0.85
# A well that is worse by τ standard errors is taken with chance Φ(−τ), and τΦ(−τ) peaks here.
_WORST_TILT = 0.75
_MOST_FREE_PARAMETERS = 120


class Design(NamedTuple):
    """A population on no model's scale: inputs and targets in [−1, 1], and weights.

    `point` places the best point: in full for data from the model, and otherwise by its norm, to
    reach which the weights of each of the `groups` move together. If it is empty, they stay.
    """

    inputs: Array
    targets: Array
    weights: Array
    groups: Array
    point: Array
    ties: int = 0
    """Along how many axes the risk may have two wells."""


class Orbit(Enum):
    """Points that a symmetry exchanges, so that they share a weight and, up to sign, a target.

    In a tied orbit the weights are tilted by τ/√n. If the risk has two wells that are mirror
    images, a sample then often favours the worse one, and the excess falls only as 1/√n.
    """

    AXIS = auto()
    """a·e₁."""
    CROSS = auto()
    """a·e₁ ± b·eⱼ, for each other axis j."""
    STAR = auto()
    """a·e₁ + b·eⱼ, with c on the remaining axes."""
    TWIN = auto()
    """The points of the orbit before, with another target."""
    TIED_CROSS = auto()
    """A cross on some of the other axes."""
    TIED_STAR = auto()
    """A star that favours one of its points."""
    TIED_INPUTS = auto()
    """±a·eⱼ, on the first few axes."""
    TIED_TARGETS = auto()
    """a·eⱼ with the targets ±y, on the first few axes."""
    TIED_POLES = auto()
    """±a·eⱼ, each with the targets ±y."""
    REST = auto()
    """±a·eⱼ, on the axes that a tied orbit leaves empty."""

    @property
    def coordinates(self) -> int:
        return {"TWIN": 0, "CROSS": 2, "STAR": 3}.get(self.name.removeprefix("TIED_"), 1)

    def members(self, dim: int, ties: int, place: Array) -> tuple[Array, Array | int, Array | int]:
        """The inputs, their targets' signs, and their tilts. Mirror images are neighbours."""
        axes = np.eye(dim)
        if self in (Orbit.TIED_TARGETS, Orbit.TIED_POLES):
            ends = axes[:ties] if self is Orbit.TIED_TARGETS else _both_ways(axes[:ties])
            signs = np.tile([1, -1], len(ends))
            return place[0] * np.repeat(ends, 2, axis=0), signs, signs
        if self is Orbit.TIED_INPUTS:
            return place[0] * _both_ways(axes[:ties]), 1, np.tile([1, -1], ties)
        if self is Orbit.REST:
            return place[0] * _both_ways(axes[ties:]), 1, 0
        centre, others = place[0] * axes[:1], axes[1:]
        if self is Orbit.AXIS or dim == 1:
            return centre, 1, 0
        if self is Orbit.CROSS:
            return centre + place[1] * _both_ways(others), 1, 0
        if self is Orbit.TIED_CROSS:
            return centre + place[1] * _both_ways(axes[1:ties]), 1, np.tile([1, -1], ties - 1)
        rest = (others.sum(axis=0) - others) / math.sqrt(dim)
        tilts = 2 * others[:, 1] if self is Orbit.TIED_STAR else 0
        return centre + place[1] * others + place[2] * rest, 1, tilts


def _both_ways(vectors: Array) -> Array:
    return np.stack([vectors, -vectors], axis=1).reshape(-1, vectors.shape[1])


@dataclass(frozen=True, eq=False)
class Orbits:
    """Some orbits, turned by `frame`, for samples of size n. A tied one comes first.

    It takes up the first `ties` axes. `point_dim` is the size of the design's `point`.
    """

    orbits: tuple[Orbit, ...]
    frame: Array
    point_dim: int
    n: int
    ties: int = 0

    @property
    def size(self) -> int:
        return sum(orbit.coordinates + 2 for orbit in self.orbits) + self._point_size

    def random(self, rng: np.random.Generator) -> Array:
        """Parameters that favour the extremes, where hard populations mostly lie."""
        # A bounded loss is flat at the farthest targets, so some starts have nearer ones.
        reach = 1.0 if rng.random() < (0.2 if self.ties else 0.5) else rng.uniform(0.05, 0.6)
        # In half the starts, rare points have the common one's target and the opposite score.
        adverse, side, parts = rng.random() < 0.5, rng.choice([-1, 1]), []
        common = self.orbits.index(Orbit.AXIS) if Orbit.AXIS in self.orbits else 0
        for index, orbit in enumerate(self.orbits):
            rarity, target, *coordinates = rng.uniform(-1, 1, orbit.coordinates + 2)
            place, target = np.array(coordinates), np.sign(target) if _often(rng) else target
            if orbit is not Orbit.AXIS and len(place) and _often(rng):
                place[2:] = 0
                place /= np.linalg.norm(place)
            if adverse and orbit is not Orbit.TWIN:
                target, place[0] = side, abs(place[0]) * (1 if index == common else -1)
                rarity = abs(rarity) / 2 if self.ties else -0.4 - 0.6 * abs(rarity)
            if orbit is Orbit.REST:
                rarity, target = rng.uniform(-0.7, -0.3), target * rng.random()
            parts += [rarity, reach * target, *place]
        parts[0] = 0.0
        by_norm = self._point_size == 1 and _often(rng)
        point = rng.uniform(-0.3, 0.7, 1) if by_norm else rng.uniform(-1, 1, self._point_size)
        return np.asarray(np.arcsin([*parts, *point]) * 2 / math.pi)

    def neighbours(self, parameters: Array) -> Iterator[tuple["Orbits", Array]]:
        """With more ties or fewer; or with a star for each cross, which is harder at a small n."""
        if self.ties and self.orbits[0] is not Orbit.TIED_STAR:
            step = 1 + self.ties // 4
            counts = _possible_ties(self.orbits[0], len(self.frame))
            for ties in np.unique(np.clip([self.ties - step, self.ties + step], *counts)):
                if ties != self.ties:
                    yield replace(self, ties=int(ties)), parameters
        if any(crosses := [orbit is Orbit.CROSS for orbit in self.orbits]):
            orbits = tuple(Orbit.STAR if orbit is Orbit.CROSS else orbit for orbit in self.orbits)
            yield replace(self, orbits=orbits), np.insert(parameters, self._ends[crosses], 0.0)

    @property
    def _point_size(self) -> int:
        return 1 if self.point_dim == len(self.frame) else self.point_dim

    @property
    def _ends(self) -> Array:
        return np.cumsum([orbit.coordinates + 2 for orbit in self.orbits])

    def __call__(self, parameters: Array) -> Design:
        # The sine makes an optimum on the cube's surface an ordinary one.
        unit = np.sin(math.pi / 2 * parameters)
        # The first orbit's weight is the unit of the others, so its parameter can set the tilt.
        tilt, unit[0] = _WORST_TILT * 5 ** unit[0], 0
        *own, point = np.split(unit, self._ends)
        inputs, targets, weights, tilts = [], [], [], []
        for orbit, numbers in zip(self.orbits, own, strict=True):
            if orbit is not Orbit.TWIN:
                members, signs, leaning = orbit.members(len(self.frame), self.ties, numbers[2:])
            (rarity, target), ones = numbers[:2], np.ones(len(members))
            inputs.append(members)
            targets.append(ones * signs * target)
            tilts.append(ones * leaning * tilt)
            # Weights reach down to those of points that a sample most likely lacks.
            weights.append(ones * math.exp(3 * rarity) * self.n ** (rarity**5) / max(len(ones), 1))
        shares = _normalised(np.concatenate(weights))
        shares *= np.exp(np.concatenate(tilts) / np.sqrt(2 * self.n * shares + 1))
        return Design(
            np.concatenate(inputs) @ self.frame,
            np.concatenate(targets),
            _normalised(shares),
            np.repeat(np.arange(len(inputs)), [len(each) for each in inputs]),
            point * self.frame[0] if 1 < self.point_dim == len(self.frame) else point,
            self.ties,
        )


@dataclass(frozen=True, eq=False)
class Free:
    """Every point of `start` moves by itself, and so do its target and its weight."""

    start: Design

    @classmethod
    def scattered(cls, count: int, dim: int, point_dim: int, rng: np.random.Generator) -> "Free":
        inputs = rng.uniform(-1, 1, (count, dim)) * rng.random((count, 1))
        targets, point = rng.uniform(-1, 1, count), rng.uniform(-1, 1, point_dim)
        weights = _normalised(np.exp(1.5 * rng.standard_normal(count)))
        return cls(Design(inputs, targets, weights, np.arange(count), point))

    @classmethod
    def around(cls, design: Design, extra: int, rng: np.random.Generator) -> "Free | None":
        """With `extra` more points, which start too light to matter; None if that is too large."""
        more = cls.scattered(extra, design.inputs.shape[1], 0, rng).start
        weights = np.append(design.weights, np.full(extra, design.weights.min() / 50))
        inputs, targets = np.vstack([design.inputs, more.inputs]), [*design.targets, *more.targets]
        free = cls(
            Design(inputs, np.array(targets), weights, np.arange(len(weights)), design.point)
        )
        return free if free.size <= _MOST_FREE_PARAMETERS and not design.ties else None

    @property
    def size(self) -> int:
        return self.start.inputs.size + 2 * len(self.start.weights) + self.start.point.size

    def random(self, rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, self.size)

    def neighbours(self, parameters: Array) -> Iterator[tuple["Orbits", Array]]:
        return iter(())

    def __call__(self, parameters: Array) -> Design:
        inputs, targets, weights, groups, point, _ = self.start
        moves = np.split(parameters, np.cumsum([inputs.size, len(targets), len(weights)]))
        return Design(
            np.clip(inputs + moves[0].reshape(inputs.shape), -1, 1),
            np.clip(targets + moves[1], -1, 1),
            _normalised(weights * np.exp(4 * moves[2])),
            groups,
            np.clip(point + moves[3], -1, 1),
        )


Parametrisation: TypeAlias = Orbits | Free

_UNTIED = (
    (Orbit.AXIS, Orbit.CROSS),
    (Orbit.AXIS, Orbit.STAR),
    (Orbit.CROSS, Orbit.TWIN),
    (Orbit.AXIS, Orbit.AXIS, Orbit.CROSS),
    (Orbit.AXIS, Orbit.STAR, Orbit.TWIN),
    (Orbit.CROSS, Orbit.CROSS),
)
"""The first is the hardest known for convex losses: one common point holds the best w far out, and
rare ones that it gets confidently wrong alone inform the other directions."""
_TIED = (
    (Orbit.TIED_TARGETS, Orbit.REST),
    (Orbit.TIED_CROSS, Orbit.AXIS, Orbit.REST),
    (Orbit.TIED_POLES,),
    (Orbit.TIED_INPUTS, Orbit.REST),
    (Orbit.TIED_STAR, Orbit.AXIS),
)


def parametrisations(
    problem: Problem, dim: int, n: int, well_specified: bool, rng: np.random.Generator
) -> list[Parametrisation]:
    """One of each kind for inputs of this dimension, the most promising first."""
    point_dim = problem.prior.dim if well_specified else 1
    first, *others = _frames(dim, problem.prior, structured=not problem.family.is_full)
    balanced = [Orbits(orbits, first, point_dim, n) for orbits in _UNTIED]
    turned = [replace(balanced[0], frame=frame) for frame in others]
    # Weights that are not balanced can press the best point against the ball's boundary.
    pressed = [replace(balanced[index], point_dim=0) for index in (0, 1, 3) if not well_specified]
    free = [Free.scattered(count, dim, point_dim, rng) for count in (min(dim + 2, 12), 3)]
    untied: list[Parametrisation] = [balanced[0], *pressed[:1], *balanced[1:3], *turned]
    untied += [*pressed[1:], *balanced[3:], *(f for f in free if f.size <= _MOST_FREE_PARAMETERS)]
    if well_specified:
        return untied
    tied, singly = [], []
    for orbits in _TIED:
        least, most = _possible_ties(orbits[0], dim)
        if least <= most:
            ties = int(rng.integers(min(least + 1, most), most + 1))
            tied.append(Orbits(orbits, np.eye(dim), 0, n, ties))
            singly += [replace(tied[-1], ties=least)] * (least < ties)
    # Even a convex risk can be nearly flat along a cross's axes, and a tilt then tells too.
    flat = Orbits((Orbit.TIED_CROSS, Orbit.AXIS), first, 1, n, min(dim, MOST_MIRRORS))
    untied[2:2] = [flat] * (dim > 1)
    if problem.is_convex:
        return [*untied, *tied[:2]]
    pairs = itertools.zip_longest([*tied[:1], *singly[1:3], *tied[1:], *singly[:1]], untied)
    return [each for pair in pairs for each in pair if each]


def _possible_ties(orbit: Orbit, dim: int) -> tuple[int, int]:
    """The fewest axes that it can take up, and the most whose best well a fit will find."""
    if orbit is Orbit.TIED_STAR:
        return 1, int(dim > 2)
    return 1 + (orbit is Orbit.TIED_CROSS), min(dim, MOST_MIRRORS)


def _frames(dim: int, prior: Prior, *, structured: bool) -> Sequence[Array]:
    """Orthonormal bases, a vector a row, whose first axis is one that the setting singles out."""
    axes = [np.eye(dim), np.eye(dim)[::-1]] if prior.dim != dim else [np.eye(dim)]
    directions = [np.ones(dim)] * structured
    if prior.dim == dim:
        directions += [prior.full_mean] * bool(prior.mean.any())
        if prior.variance.ndim:
            own = np.linalg.eigh(prior.covariance)[1].T
            axes = [own, own[::-1]]
    turned = (np.linalg.qr(np.column_stack([each, np.eye(dim)]))[0].T for each in directions)
    return [*axes, *turned]


def _often(rng: np.random.Generator) -> bool:
    return rng.random() < _EXTREME


def _normalised(weights: Array) -> Array:
    return np.asarray(weights / weights.sum())
