"""Softmax regression: each of K classes has its own weights, and ‖w‖ is their Frobenius norm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.core.validation import Array, within_limit
from riskbounds.models.gaussians import Gaussians, on_sphere, within_ball
from riskbounds.models.model import Model
from riskbounds.models.model_population import INSIDE
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES, FinitePopulation, Population
from riskbounds.models.quadrature import MAX_NODES, TOLERANCE, normal_rule
from riskbounds.models.risk import Expansion, Risk, Sketch
from riskbounds.models.rows import Rows
from riskbounds.models.score_model import DIM, INPUT_NORM
from riskbounds.models.sobol import quartered, shifted_draws, sobol_draws, sobol_net
from riskbounds.report.typesetting import typeset
from riskbounds.theory.first_order import Moments
from riskbounds.theory.problem import LossConstants
from riskbounds.theory.shapes.softmax import SoftmaxShape

CLASSES = Option.whole("classes", 3, "softmax: K, so that M = K × dim.", at_least=2)

_SIMULATED_INPUTS = 500
_BLOCK_ENTRIES = 2**18
# With more classes a product of rules has too many nodes, and Sobol points take its place.
_MOST_CLASSES_BY_RULE = 3
_DRAWS, _COARSE_ERROR = 128, 1e-3


@dataclass(frozen=True, kw_only=True, eq=False)
class SoftmaxRisk(Risk):
    """Row j has the input `inputs[places[j]]` and the class `labels[j]`.

    Only the K − 1 contrasts between a row's scores matter. They are averaged over by quadrature, or
    over the `draws` from N(0, I) if there are any.
    """

    classes: int
    inputs: Array
    places: Array
    labels: Array
    draws: Array | None

    @property
    def is_sampled(self) -> bool:
        return self.draws is not None

    @property
    def shares_rows(self) -> bool:
        return True

    @property
    def looks_convex(self) -> bool:
        return not self.criterion.pools_weights

    @property
    def dim(self) -> int:
        return self.classes * int(self.inputs.shape[1])

    def __getitem__(self, replicates: Array) -> Self:
        return self if len(self) == 1 else replace(self, weights=self.weights[replicates])

    def observed(self, replicate: int) -> Rows:
        weights = self[np.array([replicate])].weights[0]
        return Rows(self.inputs[self.places], self.labels.astype(float), weights)

    def redrawn(self, rng: "np.random.Generator") -> Self:
        if self.draws is None:
            return self
        return replace(self, draws=shifted_draws(sobol_net(self.classes - 1, _DRAWS), rng))

    def quarters(self) -> Sequence[Self]:
        parts = [] if self.draws is None else quartered(self.draws)
        return [replace(self, draws=part) for part in parts]

    def least_value(self) -> float:
        """The entropy of the class given the input, by Gibbs's inequality."""
        joint = np.zeros((len(self.inputs), self.classes))
        np.add.at(joint, (self.places, self.labels), self.weights[0])
        totals = np.broadcast_to(joint.sum(axis=1, keepdims=True), joint.shape)
        seen = joint > 0
        return float(joint[seen] @ np.log(totals[seen] / joint[seen]))

    def coarsened(self) -> Self:
        return replace(self, tolerance=max(self.tolerance, _COARSE_ERROR))

    def sketches(self) -> Sequence[Sketch]:
        return [Sketch(self.coarsened(), 1e-6)] if self.tolerance < _COARSE_ERROR else []

    def row_losses(self, q: Gaussians) -> Array:
        losses = np.empty((len(q), len(self.inputs), self.classes))
        for pairs, logs, masses in self._log_chances(q, np.ones(losses.shape[:2])):
            pooled = self.criterion.pools_weights
            losses[pairs] = -(np.log(np.exp(logs) @ masses) if pooled else logs @ masses).T
        return np.asarray(losses[:, self.places, self.labels])

    def expand(self, q: Gaussians) -> Expansion:
        counts = np.zeros((len(q), len(self.inputs), self.classes))
        np.add.at(np.moveaxis(counts, 0, -1), (self.places, self.labels), self.weights.T)
        totals = counts.sum(axis=2)
        losses, means = np.zeros(counts.shape), np.zeros(counts.shape)
        products = np.zeros((*counts.shape, self.classes))
        for pairs, logs, masses in self._log_chances(q, totals):
            chances = np.exp(logs).swapaxes(0, 1)
            losses[pairs], means[pairs] = -(logs @ masses).T, chances @ masses
            products[pairs] = (chances * masses) @ chances.mT
        spreads = (means[..., None] * np.eye(self.classes) - products) * totals[..., None, None]
        hessian = np.tensordot(spreads, self._squares, (1, 0)).swapaxes(2, 3).reshape(q.axes.shape)
        gradient = ((totals[..., None] * means - counts).mT @ self.inputs).reshape(q.mean.shape)
        # Price's theorem: a Gibbs loss's slope in the covariance is half its Hessian.
        return Expansion(np.sum(losses * counts, axis=(1, 2)), gradient, hessian, hessian / 2)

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

    @property
    def _squares(self) -> Array:
        return self.inputs[:, :, None] * self.inputs[:, None, :]

    def _log_chances(
        self, q: Gaussians, wanted: Array
    ) -> Iterator[tuple[tuple[Array, Array], Array, Array]]:
        """Blocks of (replicate, input); log probabilities by class, pair and node; and masses."""
        replicates, inputs = np.nonzero(wanted)
        means = (self.inputs @ q.mean.reshape(len(q), self.classes, -1).mT)[replicates, inputs]
        if q.are_points:
            yield (replicates, inputs), _normalised(means).T[:, :, None], np.ones(1)
            return
        roots = self._score_roots(q)[replicates, inputs]
        nodes, masses = self._rule(float(np.ptp(roots, axis=1).max(initial=0)))
        size = max(1, _BLOCK_ENTRIES // (self.classes * len(nodes)))
        for start in range(0, len(means), size):
            block = slice(start, start + size)
            scores = means[block].T[:, :, None] + roots[block].swapaxes(0, 1) @ nodes.T
            yield (replicates[block], inputs[block]), _normalised(scores, axis=0), masses

    def _score_roots(self, q: Gaussians) -> Array:
        """For each replicate and input, a K × (K − 1) root of the centred scores' covariance."""
        contrasts = np.linalg.eigh(np.ones((self.classes, self.classes)))[1][:, :-1]
        factors = (q.axes * np.sqrt(q.variances)[:, None, :]).reshape(len(q), self.classes, -1)
        factors = (contrasts.T @ factors).reshape(len(q), -1, self.dim)
        blocks = (factors @ factors.mT).reshape(
            len(q), *2 * (self.classes - 1, self.inputs.shape[1])
        )
        covariances = np.tensordot(self._squares, blocks, ((1, 2), (2, 4))).swapaxes(0, 1)
        jitter = 1e-12 * covariances.max(axis=(2, 3), keepdims=True) + 1e-300
        return np.asarray(
            contrasts @ np.linalg.cholesky(covariances + jitter * np.eye(self.classes - 1))
        )

    def _rule(self, widest: float) -> tuple[Array, Array]:
        """Nodes and masses, if no axis moves the gap between two scores faster than `widest`."""
        if self.draws is not None:
            return self.draws, np.full(len(self.draws), 1 / len(self.draws))
        line, masses = normal_rule(widest / math.pi, self.tolerance)
        within_limit(
            "The number of nodes for so wide a q", len(line) ** (self.classes - 1), MAX_NODES
        )
        places = np.indices((len(line),) * (self.classes - 1)).reshape(self.classes - 1, -1).T
        products = np.prod(masses[places], axis=1)
        kept = products > self.tolerance / len(products)
        return line[places[kept]], products[kept]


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

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        norm = self.score_norm(ops)
        return LossConstants(
            hessian=norm * norm / 2,
            convex=True,
            convex_lipschitz=ops.sqrt(2) * norm,
            assumptions=(typeset("$‖x‖ ≤ B_x$"),),
            shape=SoftmaxShape(self.classes),
        )

    def score_norm(self, ops: Arithmetic[Value]) -> Value:
        return ops.number(self.input_norm)

    def risk(self, rows: Rows, rng: "np.random.Generator") -> SoftmaxRisk:
        inputs, places = np.unique(rows.inputs, axis=0, return_inverse=True)
        sampled = self.classes > _MOST_CLASSES_BY_RULE
        return SoftmaxRisk(
            weights=rows.weights[None],
            inputs=inputs,
            places=places.ravel(),
            labels=rows.targets.astype(int),
            classes=self.classes,
            draws=sobol_draws(self.classes - 1, _DRAWS, rng) if sampled else None,
            tolerance=_COARSE_ERROR if sampled else TOLERANCE,
        )

    def typical(self, truth: Array, rng: "np.random.Generator", *, exact: bool = True) -> Rows:
        count = max(_SIMULATED_INPUTS, 10 * self.dim)
        within_limit("The simulated inputs × M", count * self.parameter_count, MAX_SAMPLE_ENTRIES)
        inputs = self.input_norm * INSIDE * on_sphere(count, self.dim, rng)
        return self.from_model(Rows.equally_likely(inputs, np.zeros(count)), truth)

    def simulated(self, truth: Array, radius: float, rng: "np.random.Generator") -> Population:
        rows = self.typical(truth, rng)
        count = len(rows) // self.classes
        note = typeset(
            f"Simulated data: $x$ is one of {count:,} points on the sphere, and $y$ comes from "
            "the model at $‖w*‖ = ⅔B_m$."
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


def _normalised(scores: Array, axis: int = -1) -> Array:
    """Log probabilities, from the classes' scores along an axis."""
    shifted = scores - scores.max(axis=axis, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True)))


def _are_numbered(targets: Array, classes: int) -> bool:
    return bool(np.all((targets >= 0) & (targets < classes) & (targets == np.round(targets))))


MODEL = SoftmaxModel
