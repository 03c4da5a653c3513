"""The least n at which each bound guarantees a wanted excess risk."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.search import first_true
from riskbounds.core.validation import Array
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import loss_constants
from riskbounds.guarantees.entries import SampleSize
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import MAX_N
from riskbounds.guarantees.sweeps import Figure, Sweepable, sweepable
from riskbounds.models.catalogue import ModelSource
from riskbounds.report.rounding import rounded_down
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import Bound
from riskbounds.theory.evaluation import BoundValue, evaluate, regimes, stays_above
from riskbounds.theory.problem import Problem

# A bound need not fall with n (at a fixed λ or b_V, say), so a fine grid finds its first crossing.
_GRID = np.unique(np.round(np.geomspace(1, float(MAX_N) / 1.001, 3000)))
_ROUNDING = 1e-9
"""The relative error that is allowed to a bound in floats."""
_PARTS, _MOST_CELLS, _MOST_ROUNDS = 32, 32, 12
_MOST_ENCLOSURES = 2000


@dataclass(frozen=True, repr=False)
class SamplesReport(Sweepable):
    """The least sample size by each bound."""

    command = "samples"
    samples: tuple[SampleSize, ...]
    notes: tuple[str, ...]

    def featured(self) -> list[SampleSize]:
        return featured_sizes(self.samples, self.setting)

    def headline(self) -> str:
        return enough_samples(self.samples, self.setting)

    def brief(self) -> Sequence[Table]:
        shown = self.featured()
        return [
            samples_table(shown or self.samples, self.setting["excess"]),
            summaries.in_short(shown, self.notes),
        ]

    def tables(self) -> Sequence[Table]:
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            samples_table(self.samples, self.setting["excess"]),
            summaries.assumptions(self.samples),
        ]

    def figures(self) -> Iterator[Figure]:
        featured = {size.name for size in self.featured()}
        for size in self.samples:
            yield Figure(size.name, summaries.label(size), None, size.n, size.name in featured)

    def sweep_notes(self) -> list[str]:
        return [*summaries.provisos(self.featured()), *self.notes]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        names = (
            "name",
            "n",
            "value",
            "reason",
            "conditional",
            "exceeded_at",
            "proven",
            "confidence",
        )
        return [{name: getattr(size, name) for name in names} for size in self.samples]


@sweepable()
def samples(
    model: ModelSource = None, *, excess: float | None = None, **options: Any
) -> SamplesReport:
    """The least n at which each bound guarantees a wanted excess risk.

    `model` and `options` are as for `bound`, with `bounds` and `sweep`. The result's `samples` give
    each bound's least n, or the reason why there is none.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.samples("logistic", excess=0.05, bounds=["mine=2*dim/n"])
    >>> report.samples[-1].n
    200
    """
    setup = Setup.of(model, options)
    wanted = validation.positive("excess", excess)
    return SamplesReport(
        loss_constants(setup.problem),
        tuple(least_n(bound, setup.problem, wanted) for bound in setup.bounds),
        setup.notes,
        setting=setup.setting | {"excess": wanted},
    )


def least_n(bound: Bound, problem: Problem, excess: float) -> SampleSize:
    """Search in floats for where the bound first crosses, then settle that n in Arb."""

    def at(n: int) -> BoundValue:
        return evaluate(bound, problem, [n])[0]

    def reaches(n: int) -> bool:
        value = at(n).value
        return value is not None and value <= excess

    def first_rise(n: int) -> int | None:
        for index in np.flatnonzero(~below & (grid > n)):
            if not reaches(above := int(grid[index])):
                before = max(n, int(grid[index - 1]))
                return first_true(lambda m: not reaches(m), before if reaches(before) else n, above)
        return None

    grid, values = _traced(bound, problem, excess)
    below = values <= excess * (1 + _ROUNDING)
    n = None
    for index in np.flatnonzero(below):
        if reaches(int(grid[index])):
            n = first_true(reaches, int(grid[index - 1]) if index else 0, int(grid[index]))
            break
    if not bound.proven:
        n = _in_a_dip(bound, problem, excess, n or MAX_N, reaches) or n
    if n:
        return SampleSize.of(at(n), exceeded_at=first_rise(n))
    last = at(MAX_N)
    if np.isnan(values).all():
        reason = last.reason
    else:
        reach = MAX_N if last.applies else grid[~np.isnan(values)][-1]
        reason = (
            f"it stays above {rounded_down(np.nanmin(values) * 0.999, 3)} up to n = {reach:.3g}"
        )
        reason += "; it falls further only with a smaller `eta`" * ("best_eta" in last.constants)
        reason += typeset("; at larger $n$ {}", last.reason) if last.reason else ""
    return SampleSize.of(last, n=None, value=None, reason=reason, constants={}, assumptions=())


def _in_a_dip(
    claim: Bound, problem: Problem, excess: float, before: int, reaches: Callable[[int], bool]
) -> int | None:
    """An earlier n that the grid missed. Ours jump only where they say, but a formula may not."""
    cells = [(1, before - 1)] * (before > 1)
    for _ in range(_MOST_ENCLOSURES):
        if not cells:
            break
        low, high = cells.pop()
        if low == high:
            if reaches(low):
                return low
        elif (above := stays_above(claim, problem, low, high, excess)) is None:
            break
        elif not above:
            middle = math.isqrt(low * high)
            cells += [(middle + 1, high), (low, middle)]
    return None


def _traced(bound: Bound, problem: Problem, excess: float) -> tuple[Array, Array]:
    """A grid and the bound on it, refined to neighbouring n wherever the bound jumps or turns."""
    grid, (values, marks) = _GRID, regimes(bound, problem, _GRID)
    for _ in range(_MOST_ROUNDS):
        jumps = np.array([left != right for left, right in itertools.pairwise(marks)])
        has_room = np.diff(grid) > np.maximum(1, np.spacing(grid[:-1]))
        cells = np.flatnonzero((jumps | _beside_a_turn(values, excess)) & has_room)[:_MOST_CELLS]
        added = np.setdiff1d(np.round(np.linspace(grid[cells], grid[cells + 1], _PARTS + 1)), grid)
        if not added.size:
            break
        more_values, more_marks = regimes(bound, problem, added)
        grid, order = np.unique(np.append(grid, added), return_index=True)
        values, marks = np.append(values, more_values)[order], marks + more_marks
        marks = [marks[index] for index in order]
    return grid, values


def _beside_a_turn(values: Array, excess: float) -> Array:
    """For each cell, whether it ends in a dip or a peak that may cross `excess` unseen."""
    with np.errstate(all="ignore"):
        before, after = values[:-2] - values[1:-1], values[2:] - values[1:-1]
        depth, distance = np.maximum(abs(before), abs(after)), values[1:-1] - excess
        faces = (before * distance >= 0) & (after * distance >= 0)
        turns = faces & (depth > _ROUNDING * excess) & (abs(distance) <= 2 * depth)
    return np.asarray(np.pad(turns, (0, 1)) | np.pad(turns, (1, 0)))


def featured_sizes(sizes: Sequence[SampleSize], setting: Mapping[str, Any]) -> list[SampleSize]:
    """The paper's bound, the best ones and the user's."""
    best = summaries.least(sizes, setting.get("confidence"), key=lambda size: size.n)
    return summaries.featured(sizes, {size.name for size in best if size})


def enough_samples(sizes: Sequence[SampleSize], setting: Mapping[str, Any]) -> str:
    """The least sample sizes, in a sentence."""
    best = summaries.least(sizes, setting.get("confidence"), key=lambda size: size.n)
    goal = f"{summaries.subject(best, setting)} at most {setting['excess']:g}"
    if not any(best):
        return f"None of our bounds makes {goal}."
    return f"To make {goal}, take {summaries.on_which_data(best, lambda size: f'n = {size.n}')}."


def samples_table(sizes: Sequence[SampleSize], excess: float) -> Table:
    reached = [size for size in sizes if size.n is not None]
    # No thousands separators: these go straight into `--n`, where a comma makes a list.
    rows = [
        [
            summaries.label(size),
            str(size.n),
            summaries.printed(size.value, proven=size.proven),
            summaries.floor(size),
        ]
        for size in reached
    ]
    notes = summaries.marks(reached)
    notes += [
        f"{size.name} rises above {excess:g} again, or stops applying, at n = {size.exceeded_at}."
        for size in reached
        if size.exceeded_at
    ]
    notes += [
        typeset("{} gives no $n$: {}.", size.name, size.reason) for size in sizes if size.reason
    ]
    title = f"Samples that guarantee an excess risk of at most {excess:g}"
    columns = ["bound", typeset("least $n$"), "value there", typeset("$b_V$ there")]
    return Table(title, columns if rows else [], rows, notes)
