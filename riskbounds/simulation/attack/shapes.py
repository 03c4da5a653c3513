"""Populations as functions of free parameters: symmetric ones with few, and free ones with many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.theory.gaussian import Prior

_EXTREME = 0.85


class Arrangement(NamedTuple):
    """A population on no model's scale: inputs and targets in [−1, 1], and log weights.

    `point` places the best point: in full for data from the model, and otherwise by its norm.
    """

    inputs: Array
    targets: Array
    log_weights: Array
    point: Array


class Orbit(Enum):
    """Points that share a target and a weight, and that turns about the first axis exchange."""

    AXIS = 1
    """a·e₁."""
    CROSS = 2
    """a·e₁ ± b·eⱼ, for each other axis j."""
    STAR = 3
    """a·e₁ + b·eⱼ, with c on the remaining axes."""
    TWIN = 0
    """The points of the orbit before, with another target."""

    def points(self, dim: int, coordinates: Array) -> Array:
        others = np.eye(dim)[1:]
        if self is Orbit.AXIS or dim == 1:
            across = np.zeros((1, dim))
        elif self is Orbit.CROSS:
            across = coordinates[1] * np.vstack([others, -others])
        else:
            rest = (others.sum(axis=0) - others) / math.sqrt(dim)
            across = coordinates[1] * others + coordinates[2] * rest
        return np.asarray(coordinates[0] * np.eye(dim)[0] + across)


SYMMETRIES = (
    (Orbit.AXIS, Orbit.CROSS),
    (Orbit.AXIS, Orbit.STAR),
    (Orbit.CROSS, Orbit.TWIN),
    (Orbit.AXIS, Orbit.AXIS, Orbit.CROSS),
    (Orbit.AXIS, Orbit.CROSS),
    (Orbit.AXIS, Orbit.STAR, Orbit.TWIN),
    (Orbit.CROSS, Orbit.CROSS),
)
"""The first is the hardest known for convex losses: one common point holds the best w far out, and
rare ones that it gets confidently wrong alone inform the other directions."""


@dataclass(frozen=True, eq=False)
class Orbits:
    """Some orbits, turned by `frame`. `point_dim` is the size of the arrangement's `point`."""

    orbits: tuple[Orbit, ...]
    frame: Array
    point_dim: int
    n: int

    @property
    def size(self) -> int:
        return sum(orbit.value + 2 for orbit in self.orbits) - 1 + self._point_size

    def random(self, rng: np.random.Generator) -> Array:
        """Parameters that favour the extremes, where hard populations mostly lie."""
        # A bounded loss is flat at the farthest targets, so half the starts have nearer ones.
        parts, size = [], 1.0 if rng.random() < 0.5 else rng.uniform(0.05, 0.6)
        for orbit in self.orbits:
            rarity, target, *coordinates = rng.uniform(-1, 1, orbit.value + 2)
            place = np.array(coordinates)
            if len(place) > 1 and rng.random() < _EXTREME:
                place[2:] = 0
                place /= np.linalg.norm(place)
            parts += [
                rarity,
                size * (np.sign(target) if rng.random() < _EXTREME else target),
                *place,
            ]
        count = self._point_size
        point = (
            rng.uniform(0.2, 0.7, 1)
            if count == 1 and rng.random() < _EXTREME
            else rng.uniform(-1, 1, count)
        )
        return np.asarray(np.arcsin([*parts[1:], *point]) * 2 / math.pi)

    def one_sided(self, parameters: Array) -> tuple["Orbits", Array]:
        """With a star for each cross. Half the points can be harder, if samples are few."""
        ends = np.cumsum([orbit.value + 2 for orbit in self.orbits]) - 1
        crosses = [orbit is Orbit.CROSS for orbit in self.orbits]
        orbits = tuple(Orbit.STAR if orbit is Orbit.CROSS else orbit for orbit in self.orbits)
        return replace(self, orbits=orbits), np.insert(parameters, ends[crosses], 0.0)

    @property
    def _point_size(self) -> int:
        return 1 if self.point_dim == len(self.frame) else self.point_dim

    def __call__(self, parameters: Array) -> Arrangement:
        # The sine makes an optimum on the cube's surface an ordinary one.
        unit = np.concatenate([[0.0], np.sin(math.pi / 2 * parameters)])
        *own, point = np.split(unit, np.cumsum([orbit.value + 2 for orbit in self.orbits]))
        parts, members = [], self.frame
        for orbit, (rarity, target, *coordinates) in zip(self.orbits, own, strict=True):
            if orbit is not Orbit.TWIN:
                members = orbit.points(len(self.frame), np.array(coordinates)) @ self.frame
            # Weights reach down to those of points that a sample most likely lacks.
            log_weight = 3 * rarity + math.log(self.n) * rarity**5 - math.log(len(members))
            parts.append(
                (members, np.full(len(members), target), np.full(len(members), log_weight))
            )
        inputs, targets, log_weights = map(np.concatenate, zip(*parts, strict=True))
        on_axis = self.point_dim == len(self.frame)
        return Arrangement(
            inputs, targets, log_weights, point * self.frame[0] if on_axis else point
        )


@dataclass(frozen=True, eq=False)
class Free:
    """Every point of `start` moves by itself, and so do its target and its weight."""

    start: Arrangement

    @classmethod
    def scattered(cls, count: int, dim: int, point_dim: int, rng: np.random.Generator) -> "Free":
        inputs = rng.uniform(-1, 1, (count, dim)) * rng.random((count, 1))
        targets, point = rng.uniform(-1, 1, count), rng.uniform(-1, 1, point_dim)
        return cls(Arrangement(inputs, targets, 1.5 * rng.standard_normal(count), point))

    @classmethod
    def around(cls, arrangement: Arrangement, extra: int, rng: np.random.Generator) -> "Free":
        """With `extra` more points, which start too light to matter."""
        more = cls.scattered(extra, arrangement.inputs.shape[1], 0, rng).start
        light = np.full(extra, arrangement.log_weights.min() - 4)
        columns = zip(arrangement[:3], (more.inputs, more.targets, light), strict=True)
        return cls(Arrangement(*map(np.concatenate, columns), arrangement.point))  # type: ignore[call-arg]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.start)

    def random(self, rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, self.size)

    def __call__(self, parameters: Array) -> Arrangement:
        moves = np.split(parameters, np.cumsum([part.size for part in self.start])[:-1])
        inputs, targets, log_weights, point = self.start
        return Arrangement(
            np.clip(inputs + moves[0].reshape(inputs.shape), -1, 1),
            np.clip(targets + moves[1], -1, 1),
            log_weights + 4 * moves[2],
            np.clip(point + moves[3], -1, 1),
        )


def frames(dim: int, prior: Prior, *, structured: bool) -> Sequence[Array]:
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
