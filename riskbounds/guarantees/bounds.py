"""What the theory guarantees at given sample sizes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, lower, precision, upper
from riskbounds.core.validation import Array
from riskbounds.guarantees import summaries
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.guarantees.sweeps import Figure, Sweepable, sweepable
from riskbounds.models.catalogue import ModelSource
from riskbounds.report.tables import Table
from riskbounds.theory.bounds.record import Bound
from riskbounds.theory.divergence import kl_strong_convexity
from riskbounds.theory.evaluation import BoundValue, curve, evaluate
from riskbounds.theory.problem import Problem


@dataclass(frozen=True, repr=False)
class BoundReport(Sweepable):
    """Every bound at every n, and the constants of the loss. `report["sharp"]` picks one bound."""

    command = "bound"
    bounds: tuple[BoundValue, ...]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> tuple[BoundValue, ...]:
        """One bound's values, in the order of n."""
        by_name = summaries.by_name(self.bounds)
        return tuple(by_name[validation.choice("name", name, by_name)])

    @property
    def best(self) -> tuple[summaries.Best, ...]:
        """At each n, our least bound on any data, and the least with a condition on the data."""
        return summaries.best(self.bounds, self.setting.get("confidence"))

    def featured(self) -> list[BoundValue]:
        """The values that are shown by default: the paper's bound, the best ones and the user's."""
        return summaries.featured(self.bounds, {name for each in self.best for name in each.names})

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"best": [each.to_dict() for each in self.best]}

    def headline(self) -> str:
        return summaries.guarantee(self.bounds, self.setting)

    def brief(self) -> Sequence[Table]:
        shown = self.featured()
        return [
            summaries.against_n(shown or self.bounds),
            summaries.in_short(shown, self.notes),
        ]

    def tables(self) -> Sequence[Table]:
        one_size = len(self.best) == 1
        values = summaries.in_detail if one_size else summaries.against_n
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            values(self.bounds),
            summaries.assumptions(self.bounds),
        ]

    def figures(self) -> Iterator[Figure]:
        featured = {bound.name for bound in self.featured()}
        for bound in self.bounds:
            label, shown = summaries.label(bound), bound.name in featured
            yield Figure(bound.name, label, bound.n, bound.value, shown, proven=bound.proven)

    def sweep_notes(self) -> list[str]:
        return [*summaries.provisos(self.featured()), *self.notes]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        names = ("n", "name", "value", "vacuous", "conditional", "reason")
        return [
            {name: getattr(bound, name) for name in names}
            | bound.terms
            | {"proven": bound.proven, "risk": bound.risk, "confidence": bound.confidence}
            for bound in self.bounds
        ]


@sweepable()
def bound(model: ModelSource = None, *, n: Any = None, **options: Any) -> BoundReport:
    """Bound the excess risk of VI on a model, by every theorem, at each sample size.

    Parameters
    ----------
    model
        A model's name, such as "logistic" or "ctm"; or a `Likelihood`, for its linear model.
    n
        The sample size: a number, a list, or a range such as "1e2:1e8".
    **options
        Those of the notation page, such as `dim`, `eta` and `confidence`. `family`, `kernel` and
        `likelihood` also take the library's objects. `bounds` is a list of your own bounds: texts
        such as "mine=2*dim/n", functions, or results of `claimed_bound`. `sweep` maps one or two
        numeric options to their values.

    Returns
    -------
    BoundReport
        Or, with `sweep`, a result whose `points` each hold one.

    Examples
    --------
    >>> import riskbounds
    >>> (sharp,) = riskbounds.bound("logistic", n=10_000, dim=5)["sharp"]
    >>> round(sharp.value, 4)
    0.1496
    """
    setup = Setup.of(model, options)
    sizes = sample_sizes(n, per_decade=4)
    return BoundReport(
        loss_constants(setup.problem),
        all_bounds(setup.bounds, setup.problem, sizes),
        setup.notes,
        setting=setup.setting | {"n": sizes},
    )


def bound_curve(model: ModelSource, name: str, *, n: Any, **options: Any) -> Array:
    """One bound at an array of sample sizes, at once.

    Parameters
    ----------
    model, **options
        As for `bound`.
    name
        The bound's name.
    n
        The sample sizes, which need not be whole.

    Returns
    -------
    numpy.ndarray
        Floats, right up to rounding, where `bound` is rigorous. NaN where it doesn't apply.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.bound_curve("logistic", "sharp", n=[1e4, 1e6]).round(4).tolist()
    [0.1496, 0.0186]
    """
    setup = Setup.of(model, options)
    sizes = validation.array("n", n, ndim=(0, 1))
    validation.real("n", sizes.min(), at_least=1)
    by_name = {each.name: each for each in setup.bounds}
    return curve(by_name[validation.choice("name", name, by_name)], setup.problem, sizes)


def all_bounds(
    bounds: Iterable[Bound], problem: Problem, sizes: Sequence[int]
) -> tuple[BoundValue, ...]:
    """The bounds' values, ordered by n and then as the bounds are."""
    rows = [evaluate(each, problem, sizes) for each in bounds]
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
            "hessian": {"printed": rounded(given.printed_hessian), "sharp": rounded(loss.hessian)},
            "trace": rounded(given.mean_trace),
            "loss_range": rounded(loss.loss_range),
            "spread": problem.spread,
            "kl_strong_convexity": lower(
                kl_strong_convexity(BALLS, given.max_variance, given.spectrum)
            ),
        }
