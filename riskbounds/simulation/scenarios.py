"""From options, and perhaps a table or a population, to what is checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.progress import working
from riskbounds.guarantees.setup import Setup
from riskbounds.inference.optimiser import check_dimension
from riskbounds.models.catalogue import ModelSource
from riskbounds.models.gaussians import Gaussians, on_sphere
from riskbounds.models.model import Model
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.rows import Rows
from riskbounds.simulation.best_fit import measured_options
from riskbounds.tables.scaling import Scaling

_TRUTH_SHARE = 2 / 3
# A population that was typed to the limit, such as (0.6, 0.8), may pass it by rounding.
_ROUNDING = 1e-12
_FINITE = "For `claims`, the population is a finite set of simulated points, so risks are exact."


@dataclass(frozen=True)
class Scenario:
    """A setup on a population. One that is `as_given` has a few rows that someone chose."""

    setup: Setup
    population: Population
    as_given: bool = False
    notes: tuple[str, ...] = ()
    doubt: float = 0.0
    """How much lower a risk than its best point's the ball may hold."""

    @classmethod
    def simulated(cls, setup: Setup, rng: np.random.Generator) -> Self:
        """Data from the model itself."""
        if setup.has_relations:
            # A relation sets a fit's risk beside its sample, so fresh test rows' noise won't do.
            scenario = cls.from_rows(setup, typical_rows(setup, rng, exact=False).merged())
            population = replace(scenario.population, notes=(_FINITE,))
            return replace(scenario, population=population, as_given=False)
        truth = _some_truth(setup, rng)
        with working("Simulating a population"):
            population = setup.model.simulated(truth, setup.problem.family.mean_norm, rng)
        return cls(setup, population).with_population(population)

    @classmethod
    def from_table(
        cls,
        model: ModelSource,
        options: Mapping[str, Any],
        source: Any,
        reading: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> Self:
        """A table's rows as the population, scaled so that the model's assumptions hold."""
        from riskbounds.tables.dataset import dataset_of

        dataset = dataset_of(source, many_classes=True, **reading)
        inputs, targets = dataset.design_matrix(), dataset.target
        if not inputs.shape[1]:
            raise InputError(
                "No column of `data` is left as an input: all are constant or ignored."
            )
        setup = Setup.of(model, options, Rows.equally_likely(inputs, targets), measured=True)
        check_dimension(setup.model.parameter_count)
        targets = dataset.targets_as(setup.model.target_kind)
        standardised = (Scaling.learn(columns)(columns) for columns in (inputs, targets))
        rows, how = setup.model.from_table(Rows.equally_likely(*standardised), targets)
        setup = setup.knowing(setup.model.tightest_limits(rows))
        notes = (" ".join(dataset.notes), f"The table's rows are the population. {how}")
        with working("Searching for the best point"):
            risk, radius = setup.model.risk(rows, rng), setup.problem.family.mean_norm
            population = FinitePopulation.searched(risk, radius, rng, notes)
        return cls(setup, population).with_population(population)

    @classmethod
    def from_rows(cls, setup: Setup, rows: Rows) -> Self:
        """These rows as the population, exactly as they are. No seed of the user's plays a part."""
        check_dimension(setup.model.parameter_count)
        risk, radius = setup.model.fixed_risk(rows), setup.problem.family.mean_norm
        population = FinitePopulation.searched(risk, radius, np.random.default_rng(0))
        from_model = _follows(setup.model, rows, population.best)
        law = (
            setup.model.with_true_noise(replace(population, from_model=True))
            if from_model
            else population
        )
        # The model's own targets may be unbounded, however few of them stand for its law.
        setup = setup if from_model else setup.knowing(setup.model.tightest_limits(rows))
        return cls(setup, law, as_given=True).with_population(law)

    def with_population(self, population: Population) -> Self:
        """On this population, and with what the bounds may know of it."""
        measured, notes = measured_options(self.setup.problem, population, overrule=self.as_given)
        setup = self.setup.knowing(measured, from_model=population.from_model)
        return replace(self, setup=setup, population=population, notes=notes)

    def fingerprint(self) -> object:
        """All that the fits depend on. Losses stand for a file's rows, or a likelihood's code."""
        rng, problem = np.random.default_rng(0), self.setup.problem
        noise = rng.standard_normal((problem.prior.dim, problem.prior.dim))
        points = Gaussians.points(self.population.best + noise[:2])
        samples = (self.population.test(rng), self.population.draw(64, [rng]))
        losses = [rows.row_losses(points) * rows.weights for rows in samples]
        setting = {
            name: value
            for name, value in self.setup.setting.items()
            if name not in ("bounds", "claims")
        }
        return setting, losses, problem.family.restrict((noise + noise.T)[None])


def typical_rows(setup: Setup, rng: np.random.Generator, *, exact: bool) -> Rows:
    """A finite population like that of `Scenario.simulated`."""
    return setup.model.typical(_some_truth(setup, rng), rng, exact=exact)


def _some_truth(setup: Setup, rng: np.random.Generator) -> np.ndarray:
    """A point w* in a random direction."""
    check_dimension(dim := setup.model.parameter_count)
    return np.asarray(_TRUTH_SHARE * setup.problem.family.mean_norm * on_sphere(1, dim, rng)[0])


def allowed_rows(model: Model, given: Rows) -> Rows:
    """A user's population in the model's coding, without the rows that never occur."""
    rows = model.recoded(given)
    nearest = model.nearest(rows)
    moved = np.column_stack([nearest.inputs, nearest.targets])
    kept = np.isclose(moved, np.column_stack([rows.inputs, rows.targets]), _ROUNDING, 0).all(axis=1)
    if not kept.all():
        row = int(np.argmin(kept))
        inputs = np.array2string(given.inputs[row], separator=", ", threshold=8, precision=6)
        raise InputError(
            f"`population` has x = {inputs} and y = {given.targets[row]:g} in row {row + 1} "
            f"(index {row}), which is outside the options' limits: {model.limits()}."
        )
    return rows[rows.weights > 0].merged()


def _follows(model: Model, rows: Rows, point: np.ndarray) -> bool:
    """Whether the targets have the model's law at this point, to within rounding."""
    try:
        law = model.from_model(rows, point)
    except InputError:
        # The law has too many outcomes to list, and so more than these rows.
        return False
    if law is None or len(law) != len(rows):
        return False

    def ordered(each: Rows) -> Rows:
        return each[np.lexsort([each.targets, *each.inputs.T])]

    law, rows = ordered(law), ordered(rows)
    in_weights = np.sum((law.weights - rows.weights) ** 2 / rows.weights)
    in_targets = rows.weights @ ((law.targets - rows.targets) / (np.ptp(law.targets) or 1)) ** 2
    return np.array_equal(law.inputs, rows.inputs) and bool(in_weights + in_targets < 1e-12)
