"""A result as a person reads it: the answer first, then tables, on one screen if need be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskbounds.report.tables import Table

SCREEN_LINES, SCREEN_WIDTH = 30, 100
_FEWEST_ROWS = 4


@dataclass(frozen=True, repr=False)
class View:
    """A headline, which may be empty, above some tables."""

    headline: str
    tables: Sequence[Table]

    def blocks(self) -> list[Table]:
        """The tables that say anything, led by the headline as a title with nothing under it."""
        blocks = [Table(self.headline), *self.tables]
        return [block for block in blocks if block.title or block.rows or block.notes]

    def as_text(self, width: int | None = None) -> str:
        return "\n\n".join(block.as_text(width) for block in self.blocks())

    def abridged(self, lines: int, width: int) -> "View":
        """Without the middle rows of its longest grids, until it fits. No note is ever dropped."""
        kept = [min(len(table.rows), lines) for table in self.tables]
        while True:
            view = replace(self, tables=list(map(_shortened, self.tables, kept)))
            if view.as_text(width).count("\n") < lines or max(kept, default=0) <= _FEWEST_ROWS:
                return view
            kept[kept.index(max(kept))] -= 1

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return "".join(block.as_html() for block in self.blocks())


def _shortened(table: Table, kept: int) -> Table:
    if len(table.rows) <= kept + 1:
        return table
    last = kept // 3
    rows = [*table.rows[: kept - last], ["⋮"] * len(table.columns), *table.rows[-last:]]
    return replace(table, title=f"{table.title} ({kept} of {len(table.rows):,} rows)", rows=rows)
