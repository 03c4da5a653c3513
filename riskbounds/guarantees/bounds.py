"""What the theory guarantees at given sample sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.display import Table
from riskbounds.core.records import Report
from riskbounds.core.validation import Array
from riskbounds.guarantees import summaries
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.model import Model, build_model
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.divergence import kl_strong_convexity
from riskbounds.theory.evaluation import BoundValue, curve, evaluate
from riskbounds.theory.problem import Problem


@dataclass(frozen=True, repr=False)
class BoundReport(Report):
    """Every bound at every n, and the constants of the loss. `report["sharp"]` picks one bound."""

    command = "bound"
    constants: dict[str, Any]
    bounds: tuple[BoundValue, ...]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> tuple[BoundValue, ...]:
        """One bound's values, in the order of n."""
        by_name = summaries.by_name(self.bounds)
        return tuple(by_name[validation.choice("name", name, by_name)])

    def tables(self) -> Sequence[Table]:
        one_size = len({bound.n for bound in self.bounds}) == 1
        values = summaries.in_detail if one_size else summaries.against_n
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            values(self.bounds),
            summaries.assumptions(self.bounds),
        ]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        names = ("n", "name", "value", "vacuous", "conditional", "reason")
        return [
            {name: getattr(bound, name) for name in names} | bound.terms for bound in self.bounds
        ]


def bound(model: str | Likelihood | None = None, *, n: Any = None, **options: Any) -> BoundReport:
    """Bound the excess risk of VI on `model`, by every theorem, at each sample size.

    `model` is logistic, gaussian, square, ctm, sparse-gp, custom, or a Likelihood. `n` is a
    number, a list, or a range such as "1e2:1e8". The options are those of `riskbounds bound
    --help`, with underscores for dashes and `lambda_` for --lambda.
    """
    built = build_model(model, options)
    sizes = sample_sizes(n, per_decade=4)
    return BoundReport(
        loss_constants(built.problem),
        all_bounds(built, built.problem, sizes),
        built.remarks(options),
        setting=built.full_setting() | {"n": sizes},
    )


def bound_curve(model: str | Likelihood, name: str, *, n: Any, **options: Any) -> Array:
    """One bound at an array of sample sizes, at once. NaN where it doesn't apply.

    The values are floats, right up to rounding; `bound` gives rigorous ones.
    """
    built = build_model(model, options)
    sizes = validation.array("n", n, ndim=(0, 1))
    validation.real("n", sizes.min(), at_least=1)
    return curve(BOUNDS[validation.choice("name", name, built.bound_names)], built.problem, sizes)


def all_bounds(model: Model, problem: Problem, sizes: Sequence[int]) -> tuple[BoundValue, ...]:
    """The model's bounds, ordered by n and then as in the manual."""
    rows = [evaluate(BOUNDS[name], problem, sizes) for name in model.bound_names]
    return tuple(value for at_size in zip(*rows, strict=True) for value in at_size)


def loss_constants(problem: Problem) -> dict[str, Any]:
    """The constants that do not depend on n. None stands for infinite or unknown."""

    def rounded(ball: Any) -> float | None:
        return None if ball is None else upper(ball)

    with precision():
        given = problem.quantities(BALLS)
        loss = given.loss
        return {
            "dim": problem.prior.dim,
            "hessian": {"printed": rounded(loss.printed_hessian), "sharp": rounded(loss.hessian)},
            "trace": rounded(loss.trace),
            "loss_range": rounded(loss.loss_range),
            "kl_strong_convexity": lower(
                kl_strong_convexity(BALLS, given.max_variance, given.spectrum)
            ),
        }
