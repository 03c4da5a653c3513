"""Run a command at each value of one option, or each pair of values of two."""

import functools
import inspect
import itertools
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, ParamSpec, TypeVar, cast

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Part
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record, plain
from riskbounds.guarantees import summaries
from riskbounds.guarantees.for_papers import for_paper, symbols
from riskbounds.guarantees.sweep_values import sweep_values
from riskbounds.report.results import Report
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math


class Figure(NamedTuple):
    """A number of a result that a sweep seeks to lower. `n` is None for a least sample size."""

    name: str
    label: str
    n: int | None
    value: float | None
    featured: bool
    measured: bool = False
    proven: bool = True

    def __str__(self) -> str:
        if self.value is None or not (self.measured or self.n is None):
            return summaries.printed(self.value, 4, proven=self.proven)
        return f"{self.value:.3g}" if self.measured else str(self.value)


@dataclass(frozen=True, repr=False)
class Sweepable(Report):
    """The result of a command that takes `sweep`, with the `constants` of its model."""

    constants: dict[str, Any]

    def figures(self) -> Iterator[Figure]:
        raise NotImplementedError

    def sweep_notes(self) -> list[str]:
        """What to say under a table of the `figures`."""
        raise NotImplementedError

    def _paper_table(self) -> Table:
        return for_paper(super()._paper_table(), self.setting, symbols([self]))

    def verdict(self, n: int | None, names: Container[str] | None = None) -> str | None:
        """What measurements say of these bounds, or of all, at this n, if there are any."""
        return None

    @property
    def violated(self) -> bool:
        """Whether measurements refute anything."""
        return False


@dataclass(frozen=True)
class SweepPoint(Record):
    """The command's `result` at these `values` of the swept options."""

    values: dict[str, Any]
    result: Sweepable


@dataclass(frozen=True)
class SweepBest(Record):
    """The `values` at which one bound, or the measured risk, is least at one n."""

    name: str
    n: int | None
    value: float | None
    values: dict[str, Any]


@dataclass(frozen=True, repr=False)
class Sweep(Report):
    """A result at each point of a grid of options. `best` says where each bound is least."""

    command: ClassVar[str]
    points: tuple[SweepPoint, ...] = field(default=())

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", self.points[0].result.command)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], kind: Any) -> "Sweep":
        points = (SweepPoint(p["values"], kind.from_dict(p["result"])) for p in stored["points"])
        return cls(tuple(points), setting=stored["setting"], version=stored["version"])

    @property
    def violated(self) -> bool:
        return any(point.result.violated for point in self.points)

    @property
    def best(self) -> tuple[SweepBest, ...]:
        return tuple(SweepBest(f.name, f.n, f.value, p.values) for f, p in self._least())

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"best": plain(self.best)}

    def headline(self) -> str:
        least, featured = self._least(), self._featured()
        last = max((figure.n or 0 for figure, _ in least), default=0)
        shown = [(f, point) for f, point in least if f.name in featured and (f.n or 0) == last]
        clauses = [
            f"{figure.label} is least at {_spelled(point.values)} ({figure})"
            for figure, point in sorted(shown, key=lambda pair: pair[0].value or 0)
        ]
        opening = f"At n = {last:,}, " if last else "As a sample size, "
        sentence = f"{opening}{'; '.join(clauses)}." if clauses else "No bound applies."
        refuted = [_spelled(point.values) for point in self.points if point.result.violated]
        return sentence + (f" VIOLATED at {summaries.listed(refuted, 3)}." if refuted else "")

    def brief(self) -> Sequence[Table]:
        return [self._grid(self._featured())]

    def tables(self) -> Sequence[Table]:
        rows = [
            [f.label, f"{f.n:,}" if f.n else "–", _spelled(p.values), str(f)]
            for f, p in self._least()
        ]
        first = self.points[0]
        return [
            self._grid({figure.name for _, figure in self._figures() if figure.value is not None}),
            Table("Where each is least", ["bound", summaries.N, "at", "value"], rows),
            Table(f"In full, at {_spelled(first.values)}"),
            *first.result.tables(),
        ]

    def _paper_table(self) -> Table:
        grid = self._grid(self._featured(), each_verdict=True)
        return for_paper(grid, self.setting, self._symbols())

    def _symbols(self) -> dict[str, str]:
        return symbols([point.result for point in self.points])

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        return [{**point.values, **row} for point in self.points for row in point.result._rows()]

    def _figures(self) -> Iterator[tuple[SweepPoint, Figure]]:
        return ((point, figure) for point in self.points for figure in point.result.figures())

    def _featured(self) -> set[str]:
        return {figure.name for _, figure in self._figures() if figure.featured}

    def _least(self) -> list[tuple[Figure, SweepPoint]]:
        least: dict[tuple[str, int | None], tuple[Figure, SweepPoint]] = {}
        for point, figure in self._figures():
            known = least.get((figure.name, figure.n))
            if figure.value is not None and (known is None or figure.value < (known[0].value or 0)):
                least[figure.name, figure.n] = figure, point
        return list(least.values())

    def _grid(self, names: set[str], *, each_verdict: bool = False) -> Table:
        """With one verdict on a row; or with one on our bounds, and one after each claim."""
        figures = [figure for _, figure in self._figures()]
        labels: dict[str, str] = {}
        for f in (f for f in figures if f.name in names and f.value is not None):
            # A bound keeps its asterisk if it has one at any point.
            labels[f.name] = max(labels.get(f.name, ""), f.label, key=len)
        sized = any(figure.n for figure in figures)
        # A column is a figure's name, or the set of bounds that a verdict is on.
        columns: list[str | set[str]] = [*labels]
        if self.points[0].result.verdict(None) is not None:
            claims = [f.name for f in figures if each_verdict and not f.proven]
            columns = [name for name in labels if name not in claims]
            columns.append({f.name for f in figures if f.name not in claims})
            columns += [each for name in labels if name in claims for each in (name, {name})]
        rows = []
        for point in self.points:
            at_size: dict[int | None, dict[str, str]] = {}
            for figure in point.result.figures():
                at_size.setdefault(figure.n, {})[figure.name] = str(figure)
            for n, known in at_size.items():
                place = [f"{value:g}" for value in point.values.values()] + [f"{n or 0:,}"] * sized
                cells = (
                    known.get(each, "–") if isinstance(each, str) else point.result.verdict(n, each)
                    for each in columns
                )
                rows.append([*place, *map(str, cells)])
        letters, varied = self._symbols(), [*self.points[0].values, *["n"] * sized]
        head = [Math(name, letters[name]) if name in letters else name for name in varied]
        head += [labels[each] if isinstance(each, str) else "verdict" for each in columns]
        title = "Bounds on the excess risk" if sized else "The least n by each bound"
        return Table(title, head, rows, list(self._notes()))

    def _notes(self) -> Iterator[str]:
        """Each note once. Of those that differ only in their numbers, the first, with its place."""
        alike: dict[str, dict[str, SweepPoint]] = {}
        for point in self.points:
            for note in point.result.sweep_notes():
                alike.setdefault(re.sub(r"\d[\d.,e+-]*", "", note), {}).setdefault(note, point)
        for (note, point), *others in map(dict.items, alike.values()):
            yield note + f" (For {_spelled(point.values)}; other points differ.)" * bool(others)


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result", bound=Sweepable)


def sweepable(
    check_size: Callable[[Sequence[Mapping[str, Any]]], None] = lambda runs: None,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Let a command take `sweep`, with which it returns a `Sweep` of its results.

    Before any work, `check_size` sees the keywords of all the runs, and may refuse them.
    """
    return functools.partial(_with_sweep, check_size=check_size)


def _with_sweep(
    command: Callable[_Arguments, _Result],
    check_size: Callable[[Sequence[Mapping[str, Any]]], None],
) -> Callable[_Arguments, _Result]:
    signature = inspect.signature(command)
    run = cast("Callable[..., _Result]", command)

    @functools.wraps(command)
    def swept(model: Any = None, *, sweep: Any = None, **options: Any) -> Any:
        if not sweep:
            check_size([options])
            return run(model, **options)
        grid = sweep_values(sweep)
        if options.get("rng") is not None and "rng" in signature.parameters:
            # Every point then sees the same samples, which makes their differences less noisy.
            options["seed"] = validation.whole_seed(None, options.pop("rng"))
        places = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
        runs = [_with_values({"model": model, **options}, values) for values in places]
        check_size(runs)
        results = (run(**keywords) for keywords in tracked(runs, "Sweeping", total=len(runs)))
        points = tuple(SweepPoint(*pair) for pair in zip(places, results, strict=True))
        for name in grid:
            if name not in points[0].result.setting:
                raise InputError(f"`sweep` varies `{name}`, which has no effect on this model.")
        shared = {
            name: value
            for name, value in points[0].result.setting.items()
            if name not in grid and all(p.result.setting.get(name) == value for p in points)
        }
        return Sweep(points, setting=shared | {"sweep": grid})

    return cast("Callable[_Arguments, _Result]", swept)


def _with_values(options: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A swept value also replaces that of an object which has the option."""
    parts = {k: part.with_options(values) for k, part in options.items() if isinstance(part, Part)}
    kept = {name: value for name, value in options.items() if name.rstrip("_") not in values}
    return {**kept, **parts, **values}


def _spelled(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in values.items())
