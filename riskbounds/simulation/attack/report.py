"""An attack's result: the worst populations found, and the bracket on the worst case."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from riskbounds.core.records import Estimate, Record
from riskbounds.guarantees import summaries
from riskbounds.guarantees.sweeps import Figure
from riskbounds.models.rows import Rows
from riskbounds.report.rounding import as_level, rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.simulation import report_tables
from riskbounds.simulation.attack.least import Least, sentence
from riskbounds.simulation.report import CheckReport

_SHOWN_COORDINATES, _SHOWN_POINTS = 12, 200
_HINT = "`output` saves the worst populations, for check --population."


@dataclass(frozen=True)
class WorstPopulation(Record):
    """The worst population found at one n, in the form that `check` takes as `population`."""

    n: int
    inputs: tuple[tuple[float, ...], ...]
    targets: tuple[float, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, n: int, rows: Rows) -> Self:
        inputs = tuple(map(tuple, rows.inputs.tolist()))
        return cls(n, inputs, tuple(rows.targets.tolist()), tuple(rows.weights.tolist()))


@dataclass(frozen=True, kw_only=True)
class Bracket(Record):
    """Where the worst case lies: of the mean excess `risk`, or of its quantile at `confidence`.

    `found` is its value on the witness, and `lower` a lower bound on the worst case.
    `upper` is our best bound, which `bound` names. `typical` is the mean on simulated data.
    `settled` says whether the search had settled before its effort ran out.
    """

    n: int
    risk: str
    confidence: float | None
    lower: float | None
    found: float
    upper: float | None
    bound: str | None
    typical: Estimate | None
    settled: bool | None = None


@dataclass(frozen=True, repr=False)
class AttackReport(CheckReport):
    """A cross-check on the worst `populations` found, and the `brackets` that they give.

    `least` has the lower end of a claim's unknown constant at each n, if that was asked for.
    """

    command = "attack"
    populations: tuple[WorstPopulation, ...] = ()
    brackets: tuple[Bracket, ...] = ()
    least: tuple[Least, ...] = ()

    def headline(self) -> str:
        last = self.brackets[-1]
        what = f"{as_level(last.confidence)} quantile of the" if last.confidence else "mean"
        lower, upper = rounded_down(last.lower, 3), rounded_up(last.upper, 3)
        if last.lower is None:
            place = "has no lower bound from so few `replicates`"
        elif last.upper is None:
            place = f"is at least {lower}"
        else:
            place = f"lies between {lower} and {upper} ({last.bound})"
        verdict = self._verdict_sentence().replace("on these data", "on the worst data found")
        if self.least:
            ours = verdict.replace("Every bound", "Each of our bounds")
            verdict = f"{sentence(self.setting['least'], self.least)} {ours}"
        risk = "Bayes " * (last.risk == "bayes")
        return f"{verdict} At n = {last.n:,}, the worst {what} excess {risk}risk {place}."

    def brief(self) -> Sequence[Table]:
        shown = self.featured()
        notes = [*report_tables.fit_notes(self.measured, self.setting), *self.notes, _HINT]
        return [
            self._brackets(),
            *report_tables.relations(self.bounds),
            summaries.in_short([b for b in shown if not b.proven], notes),
        ]

    def tables(self) -> Sequence[Table]:
        heading, *rest = super().tables()
        return [heading, self._brackets(), *map(_points, self.populations), *rest]

    def figures(self) -> Iterator[Figure]:
        for figure in super().figures():
            is_excess = figure.name == "measured"
            yield figure._replace(label="the worst excess found") if is_excess else figure
        for each in self.least:
            label, lower = (
                f"{self.setting['least']}'s lower end",
                float(rounded_down(each.lower, 3)),
            )
            yield Figure("least lower", label, each.n, lower, featured=True, measured=True)

    def _brackets(self) -> Table:
        brackets = self.brackets
        columns: dict[str, list[str]] = {
            summaries.N: [f"{each.n:,}" for each in brackets],
            "typical": [f"{b.typical.value:.3g}" if b.typical else "–" for b in brackets],
            "found": [f"{each.found:.3g}" for each in brackets],
            "points": [str(len(each.weights)) for each in self.populations],
            "at least": [rounded_down(each.lower, 3) for each in brackets],
            "at most": [rounded_up(b.upper, 3) + f" ({b.bound})" * bool(b.bound) for b in brackets],
        }
        claims = [bound for bound in self.bounds if not (bound.proven or bound.relation)]
        for group in summaries.by_name(claims).values():
            columns[summaries.label(group[0])] = [summaries.marked(bound, 3) for bound in group]
        if self.least:
            lower = [rounded_down(each.lower, 3) for each in self.least]
            columns[f"{self.setting['least']} at least"] = lower
        columns["verdict"] = [self.verdict(each.n) for each in brackets]
        notes = [
            "typical: the mean on simulated data. found: on the worst population, which has so "
            "many points. Violations and lower ends come from fresh samples or exact sums, at the "
            "99.9% level for all of them together.",
            *summaries.footnotes(claims),
            *[report_tables.UNDECIDED] * ("undecided" in columns["verdict"]),
        ]
        rows = list(zip(*columns.values(), strict=True))
        return Table("The worst-case excess risk", [*columns], rows, notes)

    def _paper_table(self) -> Table:
        table = super()._paper_table()
        return replace(table, notes=[note for note in table.notes if note != _HINT])

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        ends = {b.n: {"worst_at_least": b.lower, "worst_at_most": b.upper} for b in self.brackets}
        for each in self.least:
            ends[each.n]["least_lower"] = each.lower
        return [{**row, **ends[row["n"]]} for row in super()._rows()]


def _points(witness: WorstPopulation) -> Table:
    def vector(inputs: Sequence[float]) -> str:
        shown = ", ".join(f"{x:.6g}" for x in inputs[:_SHOWN_COORDINATES])
        return f"({shown}{', …' * (len(inputs) > _SHOWN_COORDINATES)})"

    rows = [
        [f"{weight:.6g}", f"{target:.6g}", vector(inputs)]
        for inputs, target, weight in zip(
            witness.inputs, witness.targets, witness.weights, strict=True
        )
    ]
    title, hidden = f"The worst population found at n = {witness.n:,}", rows[_SHOWN_POINTS:]
    notes = [f"And {len(hidden):,} more points, which `output` saves as JSON."] if hidden else []
    return Table(title, ["weight", "y", "x"], rows[:_SHOWN_POINTS], notes)
