"""Results that show themselves as tables, and that save themselves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, write_text
from riskbounds.core.records import Record, plain
from riskbounds.core.version import SCHEMA, VERSION
from riskbounds.report.booktabs import PREAMBLE
from riskbounds.report.tables import Table
from riskbounds.report.views import View


@dataclass(frozen=True, repr=False)
class Tabulated(Record):
    """A record that shows itself as tables. Subclasses pass `repr=False` to keep that."""

    def headline(self) -> str:
        """The answer, in a sentence or two."""
        return ""

    def brief(self) -> Sequence[Table]:
        """The tables that are shown by default, under the headline."""
        return self.tables()

    @property
    def has_details(self) -> bool:
        """Whether `brief` leaves something out."""
        return type(self).brief is not Tabulated.brief

    def tables(self) -> Sequence[Table]:
        """All that a person can read of this result."""
        raise NotImplementedError

    def details(self) -> View:
        """The headline and every table, to print or to show in a notebook."""
        return View(self.headline(), self.tables())

    def __repr__(self) -> str:
        return View(self.headline(), self.brief()).as_text()

    def _repr_html_(self) -> str:
        return View(self.headline(), self.brief())._repr_html_()


@dataclass(frozen=True, repr=False)
class Report(Tabulated):
    """What a command returns. `setting` holds the arguments that run it again."""

    command: ClassVar[str]
    newest_schema: ClassVar[int] = SCHEMA
    setting: dict[str, Any] = field(kw_only=True)
    version: str = field(default=VERSION, kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "command": self.command, **super().to_dict()}

    def to_json(self) -> str:
        """The object that `--json` prints."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def save(self, path: PathLike, *, details: bool = False) -> None:
        """Write the result as .json, which `riskbounds.load` reads, or as .md, .tex or .csv.

        A .tex file holds the one table that a paper would print, and with `details` the rest too.
        """
        writers = {
            ".json": lambda: self.to_json() + "\n",
            ".md": self._markdown,
            ".tex": lambda: PREAMBLE + self._latex(details),
            ".csv": self._csv,
        }
        write_text(path, writers[report_format(path)]())

    def _markdown(self) -> str:
        return "\n".join(block.as_markdown() for block in self.details().blocks())

    def _latex(self, details: bool) -> str:
        rest = self.tables() if details and self.has_details else ()
        return "\n".join(table.as_latex() for table in (self._paper_table(), *rest))

    def _csv(self) -> str:
        rows = self._rows()
        return "\n".join(table.as_csv() for table in ([_tidy(rows)] if rows else self.tables()))

    def _paper_table(self) -> Table:
        tables = self.brief()
        return replace(tables[0], notes=[note for table in tables for note in table.notes])

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        """The result as data for a CSV file, if it has a better form for that than its tables."""
        return ()


def _tidy(rows: Sequence[Mapping[str, Any]]) -> Table:
    """One header, and numbers in full. A cell with no value is empty."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = ((plain(row.get(name)) for name in columns) for row in rows)
    return Table(
        "", columns, [["" if cell is None else str(cell) for cell in row] for row in cells]
    )


def report_format(path: PathLike) -> str:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".json", ".md", ".tex", ".csv"):
        raise InputError(f"Cannot write {path}: the name must end in .json, .md, .tex or .csv.")
    return suffix
