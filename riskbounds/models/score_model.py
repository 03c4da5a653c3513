"""Models whose loss is a likelihood's, of a score that is linear in w: the linear model first."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.core.validation import Array, within_limit
from riskbounds.models.gaussians import on_sphere, within_ball
from riskbounds.models.kernels import InducingFeatures
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.model import Model
from riskbounds.models.model_population import (
    INSIDE,
    ModelPopulation,
    NoisyPopulation,
    drawn_targets,
    mapped,
)
from riskbounds.models.populations import MAX_SAMPLE_ENTRIES, FinitePopulation, Population
from riskbounds.models.rows import Rows
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.report.typesetting import typeset
from riskbounds.theory.problem import TARGET_BOUND, LossConstants

DIM = Option.whole("dim", 5, "The dimension of x: M, for a linear model.")
INPUT_NORM = Option("input_norm", 1.0, "B_x, a bound on ‖x‖.")

_SIMULATED_ROWS = 5000
_TYPICAL_INPUTS, _TYPICAL_ROWS = 256, 2000


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearModel(Model):
    """A likelihood of the score wᵀx, with ‖x‖ ≤ B_x. A subclass can put features in x's place."""

    likelihood: Likelihood
    dim: int
    input_norm: float
    target_bound: float | None

    options: ClassVar[tuple[Option, ...]] = (DIM, INPUT_NORM, TARGET_BOUND)
    assumption: ClassVar[str] = typeset("$‖x‖ ≤ B_x$")
    """What the bounds assume of the features."""

    @classmethod
    def of(
        cls,
        source: Likelihood | type[Likelihood],
        keywords: Keywords,
        rows: Rows | None,
        **own: Any,
    ) -> Self:
        """The model of this likelihood. `rows`, if any, settle the dimension."""
        if rows is not None:
            count = rows.inputs.shape[1]
            keywords.settle(DIM, count, f"each row has {count} inputs")
        likelihood = keywords.part(source)
        limits = (DIM, INPUT_NORM) if likelihood.binary else LinearModel.options
        values: dict[str, Any] = {"target_bound": None} | keywords.read(limits)
        return cls(likelihood=likelihood, **values, **own)

    @property
    def parameter_count(self) -> int:
        return self.dim

    @property
    def input_dim(self) -> int:
        return self.dim

    def score_norm(self, ops: Arithmetic[Value]) -> Value:
        return ops.number(self.input_norm)

    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]:
        in_score, norm = self.likelihood.constants(ops), self.score_norm(ops)
        curvature, slope = in_score.hessian, in_score.convex_lipschitz
        return replace(
            in_score,
            hessian=None if curvature is None else curvature * (norm * norm),
            convex_lipschitz=None if slope is None else slope * norm,
            assumptions=(self.assumption, *in_score.assumptions),
        )

    def features(self, inputs: Array, rng: "np.random.Generator") -> InducingFeatures | None:
        """The map from x to the features that w weighs, for such `inputs`; None for x itself."""
        return None

    def risk(self, rows: Rows, rng: "np.random.Generator") -> ScoreRisk:
        return self._risk(rows, self.features(rows.inputs, rng))

    def fixed_risk(self, rows: Rows) -> ScoreRisk:
        return self._risk(rows, self._fixed_features(rows))

    def _fixed_features(self, rows: Rows) -> InducingFeatures | None:
        return self.features(np.unique(rows.inputs, axis=0), np.random.default_rng(0))

    def _risk(self, rows: Rows, mapping: InducingFeatures | None) -> ScoreRisk:
        features, latent = mapped(mapping, rows.inputs)
        return ScoreRisk(
            likelihood=self.likelihood,
            criterion=self.criterion.gibbs,
            weights=rows.weights[None],
            features=np.ascontiguousarray(features.T)[None],
            targets=rows.targets[None],
            latent_variance=None if mapping is None else latent[None],
        )

    def simulated(self, truth: Array, radius: float, rng: "np.random.Generator") -> Population:
        within_limit("`dim`", self.dim, MAX_SAMPLE_ENTRIES / _SIMULATED_ROWS)
        typical = self.input_norm * on_sphere(_SIMULATED_ROWS, self.dim, rng)
        note = typeset(
            "Simulated data: $x$ is uniform on the sphere, and $y$ comes from the model at "
            "$‖w*‖ = ⅔B_m$."
        )
        law = ModelPopulation(
            likelihood=self.likelihood,
            criterion=self.criterion,
            input_dim=self.dim,
            input_norm=self.input_norm,
            feature_norm=float(self.score_norm(FLOATS)),
            mapping=self.features(typical, rng),
            best=truth,
            from_model=True,
            notes=(note,),
        )
        if self._truth_is_best and self.likelihood.outcomes(np.zeros(1), np.zeros(1)) is not None:
            return law
        rows = law.draw(_SIMULATED_ROWS, [rng])
        note += f" The population is {_SIMULATED_ROWS:,} such rows"
        note += ", with y clipped at `target_bound`." if self.target_bound else "."
        if self.target_bound:
            rows = replace(rows, targets=self._nearest_targets(rows.targets))
        rows = replace(rows, weights=rows.weights / _SIMULATED_ROWS)
        return FinitePopulation.searched(rows, radius, rng, notes=(note,))

    def typical(self, truth: Array, rng: "np.random.Generator", *, exact: bool) -> Rows:
        def blank(count: int) -> Rows:
            inputs = self.input_norm * INSIDE * on_sphere(count, self.dim, rng)
            return Rows.equally_likely(inputs, np.zeros(count))

        # Real noise is dear to draw at a large n, so its draws are made once, if they may be.
        listed = exact or not self._has_real_targets
        if listed and (law := self.from_model(blank(_TYPICAL_INPUTS), truth)) is not None:
            return law
        rows = blank(_TYPICAL_ROWS)
        features, latent = mapped(self._fixed_features(rows), rows.inputs)
        targets = drawn_targets(self.likelihood, features @ truth, latent, rng)
        return replace(rows, targets=self._nearest_targets(targets))

    def with_true_noise(self, population: FinitePopulation) -> Population:
        if not self._has_real_targets:
            return population
        shape = self.constants(FLOATS).shape
        linear = shape.linear_in_target and not self.criterion.pools_weights
        return NoisyPopulation(
            best=population.best, from_model=True, nodes=population, linear=linear
        )

    def nearest(self, rows: Rows) -> Rows:
        inputs = within_ball(rows.inputs, self.input_norm)
        return Rows(inputs, self._nearest_targets(rows.targets), rows.weights)

    def from_cube(self, unit: Rows, radius: float) -> Rows:
        reach = self._target_reach(radius)
        return self.nearest(Rows(self.input_norm * unit.inputs, reach * unit.targets, unit.weights))

    def limits(self) -> str:
        targets = self.likelihood.allowed_targets
        if self.target_bound:
            targets += f" with |y| ≤ `target_bound` ({self.target_bound:g})"
        return f"‖x‖ ≤ `input_norm` ({self.input_norm:g}), and y must be {targets}"

    def from_model(self, rows: Rows, point: Array) -> Rows | None:
        inputs, places = np.unique(rows.inputs, axis=0, return_inverse=True)
        features, latent = mapped(self._fixed_features(rows), inputs)
        outcomes = self.likelihood.outcomes(features @ point, latent)
        if outcomes is None or not self._truth_is_best:
            return None
        targets, chances = outcomes
        weights = chances * np.bincount(places.ravel(), rows.weights)
        return Rows(np.tile(inputs, (len(targets), 1)), targets.ravel(), weights.ravel())

    def search_notes(self, radius: float, well_specified: bool) -> tuple[str, ...]:
        if self.likelihood.binary or self.target_bound or well_specified:
            return ()
        reach = self._target_reach(radius)
        return (f"Targets were sought within ±{reach:g}. `target_bound` sets another limit.",)

    def recoded(self, rows: Rows) -> Rows:
        bits = self.likelihood.binary and np.isin(rows.targets, (0, 1)).all()
        return replace(rows, targets=2 * rows.targets - 1) if bits else rows

    @property
    def target_kind(self) -> str:
        return "sign" if self.likelihood.binary else "number"

    def from_table(self, standardised: Rows, targets: Array) -> tuple[Rows, str]:
        if self.likelihood.binary and not np.all(np.abs(targets) == 1):
            raise InputError(
                f"This model needs a target with two classes, but it has "
                f"{len(np.unique(targets)):,} values: set `positive`, or another `target`."
            )
        inputs, how = self._scaled(standardised.inputs)
        note = f"Each input is standardised, and then all are scaled {how}."
        if self.likelihood.standardised_targets:
            targets, note = standardised.targets, note + " The target is standardised too."
        elif not self.likelihood.binary:
            refused = targets[self.likelihood.nearest_targets(targets, np.inf) != targets]
            if len(refused):
                allowed = self.likelihood.allowed_targets
                raise InputError(f"The target must be {allowed}, but it has {refused[0]:g}.")
        return Rows.equally_likely(inputs, targets), note

    def tightest_limits(self, rows: Rows) -> dict[str, Any]:
        if self.likelihood.binary:
            return {}
        largest = float(np.abs(rows.targets).max())
        if self.target_bound and self.target_bound < largest * INSIDE:
            raise InputError(
                f"`target_bound` is {self.target_bound:g}, but the target reaches {largest:.6g}."
            )
        return {TARGET_BOUND: self.target_bound or largest or None}

    @property
    def _truth_is_best(self) -> bool:
        """Whether data from the model at a point are allowed, and have that as their best point."""
        return not self.target_bound

    @property
    def _has_real_targets(self) -> bool:
        """Whether they fill an interval, so that any list of outcomes is only a quadrature rule."""
        trials = np.array([-math.pi, 1 / math.pi, math.pi])
        return bool(np.any(self.likelihood.nearest_targets(trials, np.inf) == trials))

    def _target_reach(self, radius: float) -> float:
        """Unbounded targets are sought well beyond every score that the ball allows."""
        return self.target_bound or 2 * (self.input_norm * radius + self.likelihood.target_scale)

    def _nearest_targets(self, targets: Array) -> Array:
        return self.likelihood.nearest_targets(targets, self.target_bound or np.inf)

    def _scaled(self, inputs: Array) -> tuple[Array, str]:
        factor = self.input_norm / np.linalg.norm(inputs, axis=1).max() * INSIDE
        return inputs * factor, f"into the ball ‖x‖ ≤ {self.input_norm:g}. There is no intercept"
