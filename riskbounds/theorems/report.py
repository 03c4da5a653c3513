"""What `referee` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core.records import Record
from riskbounds.report.results import Report
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import literal
from riskbounds.theorems import wording
from riskbounds.theorems.masters import Citation
from riskbounds.theorems.problems import Witness


@dataclass(frozen=True)
class ConstantBracket(Record):
    """Every positive value up to `lower` is refuted, and `upper` is proved."""

    name: str
    lower: float
    upper: float | None


@dataclass(frozen=True, repr=False)
class RefereeReport(Report):
    """The verdict on a theorem.

    Attributes
    ----------
    status : {"proved", "refuted", "tested", "inconclusive"}
        With a constant, "proved" speaks of `least.upper`, and "refuted" of every value up to 10⁶.
    witness : Witness or None
        A counterexample: `n`, `delta`, `parameters`, the `problem` and its `failure_probability`.
    rests_on : tuple of Citation
        What a proof cites, each with its `name`, its `source`, and whether it is `checked`.
    least : Least or None
        Every positive value up to `lower` is refuted, and `upper` is proved.
    closest : float or None
        If nothing is settled, the largest ratio of a failure probability to δ that was seen.
    reason : str
        Why it is inconclusive.
    proofs : tuple
        The checker's proofs that the statement follows from what it rests on.
    """

    command = "referee"
    status: str
    witness: Witness | None = None
    rests_on: tuple[Citation, ...] = ()
    least: ConstantBracket | None = None
    closest: float | None = None
    reason: str = ""
    proofs: tuple[Any, ...] = ()

    def headline(self) -> str:
        if self.status == "inconclusive":
            return f"Inconclusive. {self.reason}"
        if self.least:
            return self._bracket(self.least)
        if self.witness:
            return f"Refuted. {wording.counterexample(self.witness)}"
        if self.status == "proved":
            return f"Proved: it follows from {self.rests_on[0].name}."
        seen = f" The worst problem fails with {self.closest or 0:.2g} times the chance allowed."
        return "Tested: neither a proof nor a counterexample was found." + seen * bool(self.closest)

    def tables(self) -> Sequence[Table]:
        rows = [("statement", literal(self.setting["statement"])), *self._claimed_for()]
        rows.append(("verdict", self.status + self._at_constant()))
        for each in self.rests_on:
            rows.append(("rests on", f"{each.name}: {'checked' if each.checked else 'cited'}"))
        notes = [wording.counterexample(self.witness)] if self.witness and self.least else []
        return [Table("", ("what", "as judged"), rows, notes)]

    def _paper_table(self) -> Table:
        (table,) = self.tables()
        return Table(self.headline(), table.columns, table.rows, table.notes)

    def _claimed_for(self) -> list[tuple[str, str]]:
        given = self.setting
        surely = f"with probability 1 − δ, for δ in {given['delta'] or '0:1'}, and all posteriors"
        return [
            ("claimed", "in the mean, for any algorithm" if given["mean"] else surely),
            ("for", f"n in {given['n'] or '1:inf'}, and any loss in [{given['loss_range']}]"),
            *(("chosen before the sample", literal(text)) for text in given["fixed"]),
            *(("tuned on the sample", literal(text)) for text in given["any"]),
        ]

    def _at_constant(self) -> str:
        if self.least is None or self.least.upper is None:
            return ""
        return f" at {self.least.name} = {wording.short(self.least.upper)}"

    def _bracket(self, least: ConstantBracket) -> str:
        lower = f"Every positive {least.name} up to {wording.short(least.lower)} is refuted"
        upper = f"{least.name} = {wording.short(least.upper or 0)} is proved"
        return (
            f"{lower if least.lower else f'No range of {least.name} down to 0 is refuted'}, and "
            f"{upper if least.upper else 'no value is proved'}."
        )
