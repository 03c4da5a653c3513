"""The verdicts of a run."""

import itertools
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from riskbounds.report.results import Report
from riskbounds.report.tables import Table
from riskbounds.report.views import SCREEN_LINES, SCREEN_WIDTH, View
from riskbounds.verify.appendix import appendix
from riskbounds.verify.verdicts import STATUSES, Verdict, outcome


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

    def _latex(self, details: bool) -> str:
        return appendix(self.headline(), self.claims)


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
