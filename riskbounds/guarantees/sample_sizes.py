"""The least n at which each bound guarantees a wanted excess risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.display import Table, rounded_down, rounded_up
from riskbounds.core.records import Record, Report
from riskbounds.core.search import first_true
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import loss_constants
from riskbounds.guarantees.sizes import MAX_N
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.model import build_model
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.bounds.record import Bound
from riskbounds.theory.evaluation import curve, evaluate
from riskbounds.theory.problem import Problem

# A bound need not fall with n (at a fixed λ or b_V, say), so a fine grid finds its first crossing.
_GRID = np.unique(np.round(np.geomspace(1, float(MAX_N) / 1.001, 3000)))


@dataclass(frozen=True)
class SampleSize(Record):
    """The least n at which a bound is at most the wanted excess; or None, and the reason.

    A bound need not keep falling. If it passes the excess again, `exceeded_at` is such an n.
    """

    name: str
    n: int | None
    value: float | None
    reason: str | None
    conditional: bool
    exceeded_at: int | None = None


@dataclass(frozen=True, repr=False)
class SamplesReport(Report):
    """The least sample size by each bound."""

    command = "samples"
    constants: dict[str, Any]
    samples: tuple[SampleSize, ...]
    notes: tuple[str, ...]

    def tables(self) -> Sequence[Table]:
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            samples_table(self.samples, self.setting["excess"]),
        ]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        return [size.to_dict() for size in self.samples]


def samples(
    model: str | Likelihood | None = None, *, excess: float | None = None, **options: Any
) -> SamplesReport:
    """The least n at which each bound guarantees an excess risk of at most `excess`.

    `model` and the options are those of `bound`.
    """
    built = build_model(model, options)
    wanted = validation.positive("excess", excess)
    return SamplesReport(
        loss_constants(built.problem),
        tuple(least_n(BOUNDS[name], built.problem, wanted) for name in built.bound_names),
        built.remarks(options),
        setting=built.full_setting() | {"excess": wanted},
    )


def least_n(bound: Bound, problem: Problem, excess: float) -> SampleSize:
    """Search in floats for where the bound first crosses, then settle that n in Arb."""

    def value_at(n: int) -> float | None:
        return evaluate(bound, problem, [n], advise=False)[0].value

    def reaches(n: int) -> bool:
        value = value_at(n)
        return value is not None and value <= excess

    values = curve(bound, problem, _GRID)
    for index in np.flatnonzero(values <= excess * (1 + 1e-9)):
        if reaches(int(_GRID[index])):
            n = first_true(reaches, int(_GRID[index - 1]) if index else 0, int(_GRID[index]))
            later = _GRID[index:][values[index:] > excess * (1 + 1e-9)]
            exceeded_at = int(later[0]) if len(later) else None
            return SampleSize(bound.name, n, value_at(n), None, bound.conditional, exceeded_at)
    if np.isnan(values).all():
        reason = evaluate(bound, problem, [MAX_N])[0].reason
    else:
        reason = (
            f"it stays above {rounded_down(np.nanmin(values) * 0.999, 3)} up to n = {MAX_N:.0e}"
        )
        reason += "; it falls further only with a smaller `eta`" if bound.advice else ""
    return SampleSize(bound.name, None, None, reason, bound.conditional)


def samples_table(sizes: Sequence[SampleSize], excess: float) -> Table:
    reached = [size for size in sizes if size.n is not None]
    # No thousands separators: these go straight into `--n`, where a comma makes a list.
    rows = [
        [size.name + "*" * size.conditional, str(size.n), rounded_up(size.value)]
        for size in reached
    ]
    notes = [summaries.CONDITIONAL] if any(size.conditional for size in reached) else []
    notes += [
        f"{size.name} rises above {excess:g} again, from about n = {size.exceeded_at:.3g}."
        for size in reached
        if size.exceeded_at
    ]
    notes += [f"{size.name} gives no n: {size.reason}." for size in sizes if size.n is None]
    title = f"Samples that guarantee an excess risk of at most {excess:g}"
    return Table(title, ["bound", "least n", "value there"] if rows else [], rows, notes)
