"""Softmax regression: each of K classes has its own weights, and ‖w‖ is their Frobenius norm."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.arithmetic import Arithmetic
from riskbounds.core.balls import BALLS, upper
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.core.validation import Array, within_limit
from riskbounds.models.gaussians import Gaussians, on_sphere, within_ball
from riskbounds.models.model import Model
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES, FinitePopulation, Population
from riskbounds.models.risk import Expansion, Risk
from riskbounds.models.rows import Rows
from riskbounds.models.score_model import DIM, INPUT_NORM, INSIDE
from riskbounds.models.sobol import sobol_draws
from riskbounds.theory.first_order import Moments
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.shape import Deviation, Region, Shape, by_heat_flow

CLASSES = Option.whole("classes", 3, "softmax: K, so that M = K × dim.", at_least=2)

_SIMULATED_INPUTS = 500
_MOST_NODES, _MOST_ON_AN_AXIS = 128, 16
_BLOCK_ENTRIES = 2**20
# The rule's error at a score variance of 1. It falls at least as the square of that variance.
_RULE_ERROR = 1e-3


@dataclass(frozen=True)
class SoftmaxShape(Shape):
    """The gradient is (p − e_y)xᵀ, and the Laplacian is (1 − ‖p‖²)‖x‖²."""

    classes: int
    input_norm: float

    def deviations(self, region: Region) -> Iterator[Deviation]:
        loss = _constants(BALLS, self.classes, self.input_norm)
        family = region.dim, region.mean_norm, region.max_variance
        yield by_heat_flow(*family, laplacian_range=loss.trace, slope=loss.convex_lipschitz)

    def gap(self, region: Region) -> float:
        loss = _constants(BALLS, self.classes, self.input_norm)
        mean, variance = BALLS.number(region.mean_norm), BALLS.number(region.max_variance)
        return upper(loss.convex_lipschitz * (4 * mean * mean + self.classes * variance).sqrt())


@dataclass(frozen=True, kw_only=True, eq=False)
class SoftmaxRisk(Risk):
    """Row j has the input `inputs[places[j]]` and the class `labels[j]`.

    Only the K − 1 contrasts between a row's scores matter, so `nodes` and their `masses` are a rule
    for N(0, I) in that many dimensions.
    """

    inputs: Array
    places: Array
    labels: Array
    nodes: Array
    masses: Array
    tolerance: float = _RULE_ERROR

    @property
    def classes(self) -> int:
        return int(self.nodes.shape[1]) + 1

    @property
    def dim(self) -> int:
        return self.classes * int(self.inputs.shape[1])

    def __getitem__(self, replicates: Array) -> Self:
        return self if len(self) == 1 else replace(self, weights=self.weights[replicates])

    def observed(self, replicate: int) -> Rows:
        weights = self[np.array([replicate])].weights[0]
        return Rows(self.inputs[self.places], self.labels.astype(float), weights)

    def row_losses(self, q: Gaussians) -> Array:
        losses = np.empty((len(q), len(self.inputs), self.classes))
        for index in range(len(q)):
            for block, logs, masses in self._log_chances(q, index, np.arange(len(self.inputs))):
                if self.criterion.pools_weights:
                    losses[index, block] = self.mixed(-logs.reshape(len(logs), -1), masses).reshape(
                        -1, self.classes
                    )
                else:
                    losses[index, block] = -np.tensordot(masses, logs, 1)
        return np.asarray(losses[:, self.places, self.labels])

    def expand(self, q: Gaussians) -> Expansion:
        weights = np.broadcast_to(self.weights, (len(q), len(self.labels)))
        value, gradient, hessian = np.zeros(len(q)), np.zeros(q.mean.shape), np.zeros(q.axes.shape)
        for index in range(len(q)):
            counts = np.zeros((len(self.inputs), self.classes))
            np.add.at(counts, (self.places, self.labels), weights[index])
            totals = counts.sum(axis=1, keepdims=True)
            for block, logs, masses in self._log_chances(q, index, np.flatnonzero(totals)):
                chances, inputs = np.exp(logs), self.inputs[block]
                mean = np.tensordot(masses, chances, 1)
                value[index] -= np.vdot(np.tensordot(masses, logs, 1), counts[block])
                gradient[index] += ((totals[block] * mean - counts[block]).T @ inputs).ravel()
                products = (chances.T * masses).transpose(1, 0, 2) @ chances.transpose(1, 0, 2)
                spread = mean[:, :, None] * np.eye(self.classes) - products
                hessian[index] += _kronecker_sum(spread * totals[block, None], inputs)
        # Price's theorem: a Gibbs loss's slope in the covariance is half its Hessian.
        return Expansion(value, gradient, hessian, hessian / 2)

    def moments(self, point: Array) -> Moments:
        inputs, at_point = self.inputs[self.places], self.expand(Gaussians.points(point[None]))
        chances = np.exp(_normalised(inputs @ point.reshape(self.classes, -1).T))
        errors = (chances - np.eye(self.classes)[self.labels])[:, :, None]
        gradients = (errors * inputs[:, None, :]).reshape(len(inputs), -1)
        noise = (gradients.T * self.weights[0]) @ gradients
        return Moments(point, at_point.mean_gradient[0], at_point.mean_hessian[0], noise)

    def top_curvature(self, points: Array) -> float:
        scores = self.inputs @ points.reshape(len(points), self.classes, -1).mT
        chances = np.exp(_normalised(scores))[..., None]
        spreads = np.linalg.eigvalsh(chances * (np.eye(self.classes) - chances.mT))[..., -1]
        return float(np.max(spreads * np.sum(self.inputs**2, axis=1)))

    def _log_chances(
        self, q: Gaussians, index: int, chosen: Array
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Blocks of inputs, their log probabilities by node, input and class, and nodes' masses."""
        classes, width = self.classes, self.inputs.shape[1]
        means = q.mean[index].reshape(classes, width)
        if q.are_points:
            yield chosen, _normalised(self.inputs[chosen] @ means.T)[None], np.ones(1)
            return
        contrasts = np.linalg.eigh(np.ones((classes, classes)))[1][:, :-1]
        factor = (q.axes[index] * np.sqrt(q.variances[index])).reshape(classes, width, -1)
        factor = np.tensordot(contrasts.T, factor, 1)
        size = max(1, _BLOCK_ENTRIES // (classes * max(len(self.nodes), self.dim, width * width)))
        for start in range(0, len(chosen), size):
            block = chosen[start : start + size]
            rows = (self.inputs[block] @ factor).transpose(1, 0, 2)
            covariances = rows @ rows.mT
            jitter = 1e-12 * covariances.max(axis=(1, 2), keepdims=True) + 1e-300
            roots = contrasts @ np.linalg.cholesky(covariances + jitter * np.eye(classes - 1))
            scores = self.inputs[block] @ means.T + np.tensordot(self.nodes, roots, (1, 2))
            yield block, _normalised(scores), self.masses


@dataclass(frozen=True, kw_only=True)
class SoftmaxModel(Model):
    """A row's target is the number of its class, from 0 to K − 1."""

    dim: int
    input_norm: float
    classes: int

    options = (DIM, INPUT_NORM, CLASSES)

    @classmethod
    def from_keywords(cls, keywords: Keywords, rows: Rows | None) -> Self:
        if rows is not None:
            count, labels = rows.inputs.shape[1], np.unique(rows.targets)
            keywords.settle(DIM, count, f"each row has {count} inputs")
            if keywords.given.get(CLASSES) is None and not _are_numbered(labels, CLASSES.default):
                keywords.given[CLASSES] = max(len(labels), 2)
        return super().from_keywords(keywords, rows)

    @property
    def parameter_count(self) -> int:
        return self.classes * self.dim

    @property
    def input_dim(self) -> int:
        return self.dim

    def constants(self, ops: Arithmetic) -> LossConstants:
        return _constants(ops, self.classes, self.input_norm)

    def risk(self, rows: Rows, rng: "np.random.Generator") -> SoftmaxRisk:
        inputs, places = np.unique(rows.inputs, axis=0, return_inverse=True)
        nodes, masses = _normal_rule(self.classes - 1, rng)
        return SoftmaxRisk(
            weights=rows.weights[None],
            inputs=inputs,
            places=places.ravel(),
            labels=rows.targets.astype(int),
            nodes=nodes,
            masses=masses,
        )

    def simulated(self, truth: Array, radius: float, rng: "np.random.Generator") -> Population:
        count = max(_SIMULATED_INPUTS, 10 * self.dim)
        within_limit("The simulated inputs × M", count * self.parameter_count, MAX_SAMPLE_ENTRIES)
        inputs = self.input_norm * INSIDE * on_sphere(count, self.dim, rng)
        rows = self.from_model(Rows.equally_likely(inputs, np.zeros(count)), truth)
        note = (
            f"Simulated data: x is one of {count:,} points on the sphere, and y comes from the "
            "model at ‖w*‖ = ⅔B_m."
        )
        return FinitePopulation(
            rows=self.risk(rows, rng), best=truth, from_model=True, notes=(note,)
        )

    def nearest(self, rows: Rows) -> Rows:
        labels = np.clip(np.round(rows.targets), 0, self.classes - 1)
        return Rows(within_ball(rows.inputs, self.input_norm), labels, rows.weights)

    def from_cube(self, unit: Rows, radius: float) -> Rows:
        labels = (unit.targets + 1) * self.classes / 2 - 0.5
        return self.nearest(Rows(self.input_norm * unit.inputs, labels, unit.weights))

    def limits(self) -> str:
        labels = f"a whole number from 0 to {self.classes - 1}"
        return f"‖x‖ ≤ `input_norm` ({self.input_norm:g}), and y must be {labels}"

    def from_model(self, rows: Rows, point: Array) -> Rows:
        inputs, places = np.unique(rows.inputs, axis=0, return_inverse=True)
        chances = np.exp(_normalised(inputs @ point.reshape(self.classes, -1).T))
        weights = chances.T * np.bincount(places.ravel(), rows.weights)
        labels = np.repeat(np.arange(self.classes, dtype=float), len(inputs))
        return Rows(np.tile(inputs, (self.classes, 1)), labels, weights.ravel())

    def recoded(self, rows: Rows) -> Rows:
        if _are_numbered(rows.targets, self.classes):
            return rows
        values, ranks = np.unique(rows.targets, return_inverse=True)
        if len(values) > self.classes:
            raise InputError(
                f"`classes` is {self.classes}, but the target has {len(values):,} values."
            )
        return replace(rows, targets=ranks.astype(float))

    def from_table(self, standardised: Rows, targets: Array) -> tuple[Rows, str]:
        factor = self.input_norm * INSIDE / np.linalg.norm(standardised.inputs, axis=1).max()
        note = (
            f"Each input is standardised, and then all are scaled into the ball ‖x‖ ≤ "
            f"{self.input_norm:g}. There is no intercept. Each value of the target is a class."
        )
        return self.recoded(Rows.equally_likely(standardised.inputs * factor, targets)), note


def _constants(ops: Arithmetic, classes: int, input_norm: float) -> LossConstants:
    norm = ops.number(input_norm)
    return LossConstants(
        hessian=norm * norm / 2,
        trace=norm * norm * (classes - 1) / classes,
        convex_lipschitz=ops.sqrt(2) * norm,
        convex=True,
        shape=SoftmaxShape(classes, input_norm),
        assumptions=("‖x‖ ≤ B_x",),
    )


def _normal_rule(dim: int, rng: "np.random.Generator") -> tuple[Array, Array]:
    """A product of Gauss–Hermite rules while that has few nodes, and then Sobol points."""
    order = min(math.floor(_MOST_NODES ** (1 / dim)), _MOST_ON_AN_AXIS // dim)
    if order < 3:
        nodes = sobol_draws(dim, _MOST_NODES, rng)
        return nodes, np.full(len(nodes), 1 / len(nodes))
    line, masses = np.polynomial.hermite_e.hermegauss(order)
    places = np.array(list(itertools.product(range(order), repeat=dim)))
    return line[places], np.prod(masses[places] / masses.sum(), axis=1)


def _normalised(scores: Array) -> Array:
    """Log probabilities, from scores along the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def _kronecker_sum(matrices: Array, inputs: Array) -> Array:
    """Σ matrix ⊗ xxᵀ."""
    squares = inputs[:, :, None] * inputs[:, None, :]
    size = matrices.shape[1] * inputs.shape[1]
    return np.tensordot(matrices, squares, (0, 0)).transpose(0, 2, 1, 3).reshape(size, size)


def _are_numbered(targets: Array, classes: int) -> bool:
    return bool(np.all((targets >= 0) & (targets < classes) & (targets == np.round(targets))))


MODEL = SoftmaxModel
