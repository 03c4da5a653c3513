"""From a model and perhaps a file to a population, the problem that it poses, and notes on both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array, within_limit
from riskbounds.inference.optimiser import check_dimension
from riskbounds.models.gaussians import on_sphere
from riskbounds.models.kernels import InducingFeatures, choose_inducing_points
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.model import LinearModel, Model, SparseGPModel, TopicModel, build_model
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.models.topic_risk import TopicRisk, proportions, sobol_draws
from riskbounds.simulation.populations import (
    MAX_SAMPLE_ENTRIES,
    FinitePopulation,
    ModelPopulation,
    Population,
)
from riskbounds.tables.scaling import Scaling
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.problem import Problem

_SIMULATED_ROWS = 5000
_FITTING_DRAWS = 512
_TRUTH_SHARE = 2 / 3
# Keeps rounding from carrying an input out of the ball.
_INSIDE = 1 - 1e-12


@dataclass(frozen=True)
class Scenario:
    """What is checked: a model on a population. `notes` say where the data come from."""

    model: Model
    population: Population
    from_model: bool
    notes: tuple[str, ...]

    @property
    def problem(self) -> Problem:
        return replace(self.model.problem, data_from_model=self.from_model)


def simulated(model: Model, rng: np.random.Generator) -> Scenario:
    """Data from the model itself, at a point w* in a random direction."""
    check_dimension(model.dim)
    truth = _TRUTH_SHARE * model.setting.mean_norm * on_sphere(1, model.dim, rng)[0]
    if isinstance(model, TopicModel):
        return _simulated_words(model, truth, rng)
    assert isinstance(model, LinearModel | SparseGPModel)
    setting, likelihood = model.setting, model.likelihood
    within_limit("`dim`", setting.dim, MAX_SAMPLE_ENTRIES / _SIMULATED_ROWS)
    others = setting.input_norm * on_sphere(_SIMULATED_ROWS, setting.dim, rng)
    law = ModelPopulation(
        likelihood,
        _gibbs_algorithm(model),
        setting.dim,
        setting.input_norm * _INSIDE,
        _inducing_features(model, others, rng),
        truth,
    )
    note = "Simulated data: x is uniform on the sphere, and y comes from the model at ‖w*‖ = ⅔B_m."
    clipped = model.problem.target_bound if "target_bound" in model.options else None
    # Under 2A the latent noise flattens a label's loss, so that the best point is no longer w*.
    shifted = model.algorithm == "2A" and likelihood.binary
    if not (clipped or shifted or likelihood.outcomes(np.zeros(1), np.zeros(1)) is None):
        return Scenario(model, law, True, (note,))
    rows = law.draw(_SIMULATED_ROWS, [rng])
    targets = np.clip(rows.targets, -clipped, clipped) if clipped else rows.targets
    rows = replace(rows, targets=targets, weights=rows.weights / _SIMULATED_ROWS)
    note += f" The population is {_SIMULATED_ROWS:,} such rows"
    note += ", with y clipped at `target_bound`." if clipped else "."
    return Scenario(model, FinitePopulation.searched(rows, setting.mean_norm, rng), False, (note,))


def from_table(
    name: str | Likelihood | None,
    options: Mapping[str, Any],
    source: Any,
    reading: Mapping[str, Any],
    rng: np.random.Generator,
) -> Scenario:
    """A table's rows as the population, scaled so that the model's assumptions hold."""
    from riskbounds.tables.dataset import read_dataset

    asked = build_model(name, {**options, "dim": None, "length_scale": None, "inducing": None})
    if not isinstance(asked, LinearModel | SparseGPModel):
        raise InputError("ctm is checked on simulated words, so it takes no `data`.")
    dataset = read_dataset(source, **reading)
    inputs, targets = dataset.design_matrix(), dataset.target
    if not inputs.shape[1]:
        raise InputError("No column of `data` is left as an input: all are constant or ignored.")
    if options.get("dim") not in (None, inputs.shape[1]):
        raise InputError(f"`dim` is {options['dim']}, but `data` has {inputs.shape[1]} inputs.")
    options = {**options, "dim": inputs.shape[1]}
    if isinstance(asked, SparseGPModel) and dataset.binary and not options.get("likelihood"):
        options["likelihood"] = "logistic"
    model = build_model(name, options)
    assert isinstance(model, LinearModel | SparseGPModel)
    check_dimension(model.dim)
    if model.likelihood.binary and not dataset.binary:
        raise InputError(
            f"{model.name} needs a target with two classes, but {quoted(dataset.target_name)} has "
            f"{len(np.unique(targets)):,} values: set `positive`, or another `target`."
        )
    inputs, scaling = _scaled_inputs(model, inputs)
    notes = [*dataset.notes, f"The table's rows are the population. {scaling}"]
    if isinstance(model.likelihood, Gaussian):
        targets = Scaling.learn(targets)(targets)
        notes.append("The target is standardised too.")
    if "target_bound" in model.options:
        model = build_model(name, {**options, "target_bound": _target_bound(model, targets)})
    assert isinstance(model, LinearModel | SparseGPModel)
    inducing = _inducing_features(model, inputs, rng)
    features = inputs if inducing is None else inducing(inputs)
    rows = ScoreRisk(
        likelihood=model.likelihood,
        criterion=_gibbs_algorithm(model),
        weights=np.full((1, len(targets)), 1 / len(targets)),
        features=np.ascontiguousarray(features.T)[None],
        targets=targets[None],
        latent_variance=None if inducing is None else inducing.latent_variance(features)[None],
    )
    population = FinitePopulation.searched(rows, model.setting.mean_norm, rng)
    return Scenario(model, population, False, tuple(notes))


def _simulated_words(model: TopicModel, truth: Array, rng: np.random.Generator) -> Scenario:
    setting = model.setting
    spare = 1 - setting.words * setting.topic_floor
    if spare <= 0:
        product = f"{setting.topic_floor:g} × {setting.words}"
        raise InputError(f"`topic_floor` × `words` must be below 1, got {product}.")
    within_limit("`words` × `topics`²", setting.words * setting.topics**2, MAX_SAMPLE_ENTRIES)
    topics = setting.topic_floor + spare * rng.dirichlet([0.1] * setting.words, setting.topics)
    rows = TopicRisk(
        weights=proportions(truth[None]) @ topics,
        criterion=_gibbs_algorithm(model),
        topics=topics,
        draws=sobol_draws(model.dim, _FITTING_DRAWS, rng),
    )
    population = (
        FinitePopulation.searched(rows, setting.mean_norm, rng)
        if model.algorithm == "2A"
        else FinitePopulation(rows, truth)
    )
    note = "Simulated data: topics are Dirichlet(0.1) above γ, and words come from ‖w*‖ = ⅔B_m."
    return Scenario(model, population, True, (note,))


def _gibbs_algorithm(model: Model) -> Criterion:
    """The algorithm whose loss the fit's Gibbs risk and the best point are measured by."""
    return Criterion(model.algorithm).gibbs


def _inducing_features(
    model: Model, inputs: Array, rng: np.random.Generator
) -> InducingFeatures | None:
    if not isinstance(model, SparseGPModel):
        return None
    points = model.setting.inducing
    if isinstance(points, int):
        # Too few distinct rows repeat, which changes no function but keeps M as the bounds have it.
        chosen = choose_inducing_points(inputs, points, model.kernel, rng=rng)
        points = np.resize(chosen, (points, chosen.shape[1]))
    return InducingFeatures(model.kernel, points)


def _scaled_inputs(model: Model, inputs: Array) -> tuple[Array, str]:
    inputs = Scaling.learn(inputs)(inputs)
    norms, wanted = np.linalg.norm(inputs, axis=1), model.setting.input_norm
    opening = "Each input is standardised, and then all are scaled"
    if isinstance(model, SparseGPModel):
        scaled = inputs * (wanted / np.sqrt(np.mean(norms**2)))
        return scaled, f"{opening} to a root mean square norm of {wanted:g}."
    scaled = inputs * (wanted / norms.max() * _INSIDE)
    return scaled, f"{opening} into the ball ‖x‖ ≤ {wanted:g}. There is no intercept."


def _target_bound(model: Model, targets: Array) -> float:
    largest, stated = float(np.abs(targets).max()), model.setting.target_bound
    if stated is not None and stated < largest:
        raise InputError(
            f"`target_bound` is {stated:g}, but the standardised target reaches {largest:.6g}."
        )
    return stated or largest
