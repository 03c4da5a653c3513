"""What a model provides: the constants of its loss, a risk from rows, and simulated data."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.core.keywords import Keywords
from riskbounds.core.options import Option
from riskbounds.core.validation import Array
from riskbounds.models.populations import FinitePopulation, Population
from riskbounds.models.risk import Risk
from riskbounds.models.rows import Rows
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.divergence import default_prior_variance
from riskbounds.theory.families import Family
from riskbounds.theory.problem import LossConstants

ALGORITHM = Option.word(
    "algorithm",
    Criterion.COLLAPSED.value,
    "ctm, sparse-gp: the algorithm",
    [each.value for each in Criterion],
)


class Model(ABC):
    """A loss ℓ(w, z). A module in models/catalogue/ that names a MODEL adds it to each command."""

    options: ClassVar[tuple[Option, ...]]
    latent: ClassVar[bool] = False
    """Whether the score has a variance τ² of its own given w, with ‖x‖² + τ² ≤ B_x²."""

    @classmethod
    def from_keywords(cls, keywords: Keywords, rows: Rows | None) -> Self:
        """The model that these options describe. `rows`, if any, settle those that fit them."""
        return cls(**keywords.read(cls.options))

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """M, the dimension of w."""

    @property
    @abstractmethod
    def input_dim(self) -> int:
        """How many numbers a row's input has."""

    @abstractmethod
    def constants(self, ops: Arithmetic[Value]) -> LossConstants[Value]: ...

    def score_norm(self, ops: Arithmetic[Value]) -> Value | None:
        """B_x ≥ ‖x‖, if ℓ depends on w through scores wᵀx alone."""
        return None

    @abstractmethod
    def risk(self, rows: Rows, rng: "np.random.Generator") -> Risk:
        """These rows' weighted loss, under the Gibbs form of `criterion`."""

    def fixed_risk(self, rows: Rows) -> Risk:
        """A `risk` that depends on the rows' law alone, and on no seed of the user's."""
        return self.risk(rows, np.random.default_rng(0))

    @abstractmethod
    def simulated(self, truth: Array, radius: float, rng: "np.random.Generator") -> Population:
        """Data from the model at the point `truth`, with their best point within `radius`."""

    @abstractmethod
    def typical(self, truth: Array, rng: "np.random.Generator", *, exact: bool) -> Rows:
        """A finite population like the `simulated` one. If `exact`, it is one `from_model`."""

    def with_true_noise(self, population: FinitePopulation) -> Population:
        """The population that these rows `from_model` stand for."""
        return population

    @abstractmethod
    def nearest(self, rows: Rows) -> Rows:
        """The nearest rows that the options allow. Allowed rows stay as they are."""

    @abstractmethod
    def from_cube(self, unit: Rows, radius: float) -> Rows:
        """Allowed rows, from inputs and targets in [−1, 1]. `attack` searches through this map."""

    @abstractmethod
    def limits(self) -> str:
        """What the options allow of a row, in words."""

    @abstractmethod
    def from_model(self, rows: Rows, point: Array) -> Rows | None:
        """The inputs of `rows`, with the targets' law at `point`; None if that is not known."""

    @property
    def criterion(self) -> Criterion:
        """The loss of q that VI minimises."""
        return Criterion.COLLAPSED

    def default_prior_variance(self, family: Family) -> float:
        limits = (family.mean_norm, family.max_variance)
        return float(default_prior_variance(FLOATS, self.parameter_count, *limits))

    def notes(self) -> tuple[str, ...]:
        """What a user should know of these options."""
        return ()

    def search_notes(self, radius: float, well_specified: bool) -> tuple[str, ...]:
        """Where an attack's populations are not just those that the options allow."""
        return ()

    def recoded(self, rows: Rows) -> Rows:
        """A user's rows in the model's own coding of the targets."""
        return rows

    @property
    def target_kind(self) -> str:
        """What it takes a table's target for: a "sign", a "number" or a "class"."""
        return "class"

    def from_table(self, standardised: Rows, targets: Array) -> tuple[Rows, str]:
        """A table's rows, scaled to meet the options, and a note on how.

        `standardised` has every column standardised, and `targets` are as they were read.
        """
        raise InputError("This model is not checked on a table, so it takes no `data`.")

    def tightest_limits(self, rows: Rows) -> dict[str, Any]:
        """Values for the limits that the user has left unset, which these rows meet."""
        return {}
