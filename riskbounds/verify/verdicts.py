"""What checking a claim returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.report.results import Tabulated
from riskbounds.report.tables import Table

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
