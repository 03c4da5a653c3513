"""Any result about bounds, cut into what it says at each n and each value of the swept options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self, TypeAlias

from riskbounds.core.errors import InputError
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.guarantees.entries import Entry, SampleSize
from riskbounds.guarantees.for_papers import symbols
from riskbounds.guarantees.sample_sizes import SamplesReport
from riskbounds.guarantees.sweeps import Sweep
from riskbounds.plots import style
from riskbounds.report.rounding import as_level
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.report import CheckReport
from riskbounds.simulation.verdicts import CheckedBound, Measured
from riskbounds.theory.families import FAMILY

Drawable: TypeAlias = BoundReport | SamplesReport | Sweep

# A title names these options only if they are something else.
_USUAL = {"posterior": VariationalInference.name, FAMILY: FAMILY.default}


@dataclass(frozen=True)
class ChartPoint:
    """What a report says at one `place`: a value of n and of each swept option."""

    place: Mapping[str, float]
    report: BoundReport | SamplesReport
    entries: Mapping[str, Entry]
    fits: Sequence[Measured] = ()

    def height(self, name: str) -> float | None:
        """A bound's value; or for `samples`, its least n."""
        entry = self.entries.get(name)
        return None if entry is None else _height(entry)

    def guarantee(self) -> float | None:
        """The height of our best bound on any data."""
        level = self.report.setting.get("confidence")
        standing = [entry for entry in self.entries.values() if not getattr(entry, "refuted", None)]
        best, _ = summaries.least(standing, level, _height)
        return None if best is None else _height(best)

    def checked(self, name: str) -> CheckedBound | None:
        entry = self.entries.get(name)
        return entry if isinstance(entry, CheckedBound) else None

    def violates(self, name: str) -> bool:
        checked = self.checked(name)
        return checked is not None and checked.holds is False


@dataclass(frozen=True)
class BoundChart:
    """Points, and the names of the quantities that vary among them, the most finely first."""

    points: Sequence[ChartPoint]
    axes: Sequence[str]
    reports: Sequence[BoundReport | SamplesReport]

    @classmethod
    def of(cls, report: Drawable) -> Self:
        swept = report.points if isinstance(report, Sweep) else ()
        results: list[tuple[Mapping[str, float], object]] = [(p.values, p.result) for p in swept]
        points: list[ChartPoint] = []
        reports = []
        for values, result in results or [({}, report)]:
            if not isinstance(result, BoundReport | SamplesReport):
                raise InputError(
                    "Only a result of samples, attack, bound or check can be drawn, "
                    f"got {type(result)}."
                )
            points += _points(result, values)
            reports.append(result)
        counts = {name: len({p.place[name] for p in points}) for name in points[0].place}
        ranked = sorted(counts, key=lambda name: -counts[name])
        return cls(points, [name for name in ranked if counts[name] > 1] or ranked[:1], reports)

    def slices(self, *, along: int = 1) -> dict[str, list[ChartPoint]]:
        """The points along the first axes, under a caption for each value of the others."""
        moving, fixed = self.axes[:along], self.axes[along:]
        groups: dict[str, list[ChartPoint]] = {}
        for point in sorted(self.points, key=lambda s: [s.place[a] for a in [*fixed, *moving]]):
            caption = ", ".join(_equation(name, point.place[name], self._symbols) for name in fixed)
            groups.setdefault(caption, []).append(point)
        return groups

    @property
    def height_label(self) -> str:
        return "least $n$" if isinstance(self.reports[0], SamplesReport) else "excess risk"

    def title(self, *more: str) -> str:
        """The model, the data, and what is held fixed."""
        setting, first = self.reports[0].setting, self.points[0]
        source = setting.get("data") or setting.get("population")
        words = [setting["model"], setting.get("algorithm")]
        words += [setting.get(key) for key, usual in _USUAL.items() if setting.get(key) != usual]
        words.append(PurePath(source).name if isinstance(source, str) else None)
        fixed: dict[str, Any] = {k: v for k, v in first.place.items() if k not in self.axes}
        numbers = [_equation(name, value, self._symbols) for name, value in fixed.items()]
        if len(dims := {report.constants["dim"] for report in self.reports}) == 1:
            numbers = list(dict.fromkeys([f"$M$ = {style.number(dims.pop())}", *numbers]))
        parts = [style.literal(", ".join(filter(None, words)), 30), *numbers, *more]
        return ", ".join(filter(None, parts))

    def axis_label(self, name: str) -> str:
        """An option's name, and its symbol if it has one."""
        words = "sample size" if name == "n" else style.literal(name.replace("_", "-"))
        if not (symbol := self._symbols.get(name)):
            return words
        return f"{words} " * (symbol != f"\\{name}") + f"${symbol}$"

    @cached_property
    def _symbols(self) -> dict[str, str]:
        return symbols(self.reports)


def label(entry: Entry) -> str:
    """A bound's name in a legend, with all that qualifies it."""
    provisos = [
        "your claim" * (not entry.proven),
        "conditional" * entry.conditional,
        f"probability {as_level(entry.confidence)}" if entry.confidence else "",
    ]
    proviso = ", ".join(filter(None, provisos))
    return style.literal(entry.name, 24) + f" ({proviso})" * bool(proviso)


def _points(report: BoundReport | SamplesReport, values: Mapping[str, float]) -> list[ChartPoint]:
    if isinstance(report, SamplesReport):
        place = {"excess": report.setting["excess"], **values}
        return [ChartPoint(place, report, {size.name: size for size in report.samples})]
    by_size: dict[int, dict[str, Entry]] = {}
    for bound in report.bounds:
        entries = by_size.setdefault(bound.n, {})
        # A relation's gap is no excess risk, so it has no place on these axes.
        if not bound.relation:
            entries[bound.name] = bound
    fits = report.measured if isinstance(report, CheckReport) else ()
    return [
        ChartPoint({"n": float(n), **values}, report, entries, [fit for fit in fits if fit.n == n])
        for n, entries in by_size.items()
    ]


def _height(entry: Entry) -> float | None:
    return entry.n if isinstance(entry, SampleSize) else entry.value


def _equation(name: str, value: float, known: Mapping[str, str]) -> str:
    symbol = f"${known[name]}$" if name in known else style.literal(name.replace("_", "-"))
    return f"{symbol} = {style.number(value)}"
