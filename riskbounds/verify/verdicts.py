"""What checking a claim returns."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from riskbounds.core.display import Table
from riskbounds.core.records import Record, Report, Tabulated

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
    """One claim's status, and what it rests on."""

    id: str
    source: str
    statement: str
    status: str
    expected: str
    domain: str
    """Where the claim was made, and if it is proved, where it is proved."""
    method: str = ""
    reason: str = ""
    witness: dict[str, Any] | None = None
    """Each variable's exact value, as text. Unless the claim is refuted, it is only a suspect."""
    tightness: Tightness | None = None
    cases: int = 0
    """How many points met the assumptions and gave finite values."""

    @property
    def as_expected(self) -> bool:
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
            "domain": self.domain,
            "evidence": self.evidence,
        }
        notes = [f"{name}: {text}" for name, text in lines.items() if text]
        return [Table(f"{self.id}: {_status(self)}", notes=notes)]


@dataclass(frozen=True, repr=False)
class VerifyReport(Report):
    """The verdicts of a run, in the order of the files and of the claims in them."""

    command: ClassVar[str] = "verify"
    claims: tuple[Verdict, ...]

    @property
    def unexpected(self) -> tuple[Verdict, ...]:
        """The verdicts whose status is not the one that their claim expects."""
        return tuple(verdict for verdict in self.claims if not verdict.as_expected)

    def tables(self) -> Sequence[Table]:
        counts = Counter(verdict.status for verdict in self.claims)
        tally = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
        names = ", ".join(verdict.id for verdict in self.unexpected)
        closing = f"Not as expected: {names}." if names else "Every status is the expected one."
        columns = ["claim", "source", "status", "evidence"]
        rows = [[v.id, v.source, _status(v), _row_evidence(v)] for v in self.claims]
        return [Table("Claims", columns, rows, [f"{tally}. {closing}"])]


def located(point: dict[str, Any]) -> str:
    """A point as `x = 1, m = [0, 2]`."""
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in point.items()}
    return ", ".join(f"{name} = {text}".replace('"', "") for name, text in texts.items())


def _status(verdict: Verdict) -> str:
    return verdict.status + ("" if verdict.as_expected else f" (expected: {verdict.expected})")


def _row_evidence(verdict: Verdict) -> str:
    covered = verdict.status == "proved" and verdict.domain
    return f"for {verdict.domain}; {verdict.evidence}" if covered else verdict.evidence
