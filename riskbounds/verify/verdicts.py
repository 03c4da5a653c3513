"""What checking a claim returns."""

import itertools
import json
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from riskbounds.core.display import Table
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record, Report, Tabulated
from riskbounds.core.views import SCREEN_LINES, SCREEN_WIDTH, View

STATUSES = ("proved", "tested", "refuted", "inconclusive")
STANDS = "stands"
"""The expectation that is met by `proved` and by `tested`."""


@dataclass(frozen=True)
class Tightness(Record):
    """The largest ratio of an inequality's smaller side to its larger that was found, and where."""

    ratio: float
    at: dict[str, Any]


@dataclass(frozen=True, repr=False, kw_only=True)
class Verdict(Tabulated):
    """One claim's status, and what it rests on. docs/verify.md describes the fields.

    `proofs` holds the proof of each size or choice as JSON data. A saved report leaves it out.
    """

    id: str
    source: str
    statement: str
    status: str
    expected: str
    domain: str
    method: str = ""
    reason: str = ""
    witness: dict[str, Any] | None = None
    tightness: Tightness | None = None
    cases: int = 0
    formula: str = ""
    assumptions: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    latex: tuple[str, ...] = ()
    checked: bool = False
    proofs: tuple[dict[str, Any], ...] = field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        stored = Record.to_dict(replace(self, proofs=()))
        del stored["proofs"]
        return stored

    def outline(self) -> str:
        """The proof of each size or choice as text: each goal, and the step that settles it."""
        # A saved report can be read without the checker.
        from riskbounds.verify.proof.outline import outline

        if not self.proofs:
            raise InputError(f"The verdict of {self.id} holds no proof.")
        return "\n\n".join("\n".join(outline(each)) for each in self.proofs)

    @property
    def as_expected(self) -> bool:
        """Whether the status is the one that the claim expects."""
        return self.status in (STATUSES[:2] if self.expected == STANDS else [self.expected])

    @property
    def evidence(self) -> str:
        """The method, witness and tightness, as one line."""
        parts = [self.method, f"at {located(self.witness)}" if self.witness else "", self.reason]
        if self.tightness:
            place = f" at {located(self.tightness.at)}" if self.tightness.at else ""
            parts.append(f"ratio {self.tightness.ratio:.6g}{place}")
        return "; ".join(filter(None, parts))

    def tables(self) -> Sequence[Table]:
        lines = {
            "statement": self.statement,
            "source": self.source,
            "formula": self.formula,
            "domain": self.domain,
            "evidence": self.evidence,
        }
        notes = [f"{name}: {text}" for name, text in lines.items() if text]
        return [Table(f"{self.id}: {outcome(self)}", notes=notes)]


@dataclass(frozen=True, repr=False)
class VerifyReport(Report):
    """The verdicts of a run, in the order of the files and of the claims in them."""

    command: ClassVar[str] = "verify"
    claims: tuple[Verdict, ...]

    @property
    def unexpected(self) -> tuple[Verdict, ...]:
        """The verdicts whose status is not the one that their claim expects."""
        return tuple(verdict for verdict in self.claims if not verdict.as_expected)

    def headline(self) -> str:
        counts = Counter(verdict.status for verdict in self.claims)
        tally = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
        if not self.unexpected:
            return f"{tally}. Every status is the expected one."
        return f"{tally}. Not as expected: {_names(self.unexpected, SCREEN_WIDTH)}."

    def brief(self) -> Sequence[Table]:
        """As many verdicts as fit on a screen, the surprises first, and the rest by name."""
        order = sorted(self.claims, key=lambda v: (v.as_expected, -STATUSES.index(v.status)))
        for count in range(min(len(order), SCREEN_LINES // 3), -1, -1):
            tables = [*map(_in_short, order[:count]), *_by_status(order[count:], others=count > 0)]
            if View(self.headline(), tables).as_text(SCREEN_WIDTH).count("\n") < SCREEN_LINES - 3:
                break
        return tables

    def tables(self) -> Sequence[Table]:
        return [table for verdict in self.claims for table in verdict.tables()]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        return [
            {"claim": v.id, "source": v.source, "status": outcome(v), "evidence": v.evidence}
            | {"statement": v.statement, "formula": v.formula, "domain": v.domain}
            for v in self.claims
        ]

    def _latex(self) -> str:
        # The appendix imports this module.
        from riskbounds.verify.appendix import appendix

        return appendix(self)


def located(point: dict[str, Any]) -> str:
    """A point as `x = 1, m = [0, 2]`."""
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in point.items()}
    return ", ".join(f"{name} = {text}".replace('"', "") for name, text in texts.items())


def method_of(proofs: Sequence[Mapping[str, Any]]) -> str:
    count = sum(len(each["steps"]) for each in proofs)
    return f"a checked proof of {count:,} step{'s' * (count != 1)}"


def outcome(verdict: Verdict) -> str:
    return verdict.status + ("" if verdict.as_expected else f" (expected: {verdict.expected})")


def conditions(assumptions: Sequence[str], excluded: Sequence[str]) -> str:
    """How a verdict's domain ends."""
    parts = ("; assuming ", " and ".join(assumptions)), ("; except where ", " or ".join(excluded))
    return "".join(opening + text for opening, text in parts if text)


def _in_short(verdict: Verdict) -> Table:
    formula = textwrap.shorten(verdict.formula, 2 * SCREEN_WIDTH - 20, placeholder=" …")
    source = f"({verdict.source})" if verdict.source else ""
    lines = [verdict.statement, source], [formula, f"for {verdict.domain}" * bool(verdict.domain)]
    notes = ["  ".join(filter(None, parts)) for parts in (*lines, [verdict.evidence])]
    return Table(f"{verdict.id}: {outcome(verdict)}", notes=[f"  {n}" for n in notes if n])


def _by_status(verdicts: Sequence[Verdict], *, others: bool) -> list[Table]:
    groups = {status: [v for v in verdicts if v.status == status] for status in reversed(STATUSES)}
    notes = [f"{status}: {_names(group, 160)}" for status, group in groups.items() if group]
    return [Table("The other claims" if others else "Claims", notes=notes)] if notes else []


def _names(verdicts: Sequence[Verdict], width: int) -> str:
    """As many ids as fit, and a count of the rest."""
    lengths = itertools.accumulate(len(verdict.id) + 2 for verdict in verdicts)
    count = max(1, sum(length <= width for length in lengths))
    names = ", ".join(verdict.id for verdict in verdicts[:count])
    return names if count == len(verdicts) else f"{names} and {len(verdicts) - count} more"
