"""Frozen results that print as tables and survive a trip through strict JSON."""

import dataclasses
import json
import math
import os
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from riskbounds.core.booktabs import PREAMBLE
from riskbounds.core.display import Table
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, write_text
from riskbounds.core.version import SCHEMA, VERSION
from riskbounds.core.views import View


@dataclass(frozen=True)
class Record:
    """A result with named fields."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON values. A number that is not finite becomes None."""
        return {item.name: plain(getattr(self, item.name)) for item in dataclasses.fields(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Keys that this version does not know are passed over."""
        hints = typing.get_type_hints(cls)
        names = [item.name for item in dataclasses.fields(cls) if item.name in stored]
        return cls(**{name: _restored(stored[name], hints[name]) for name in names})


@dataclass(frozen=True)
class Estimate(Record):
    """A Monte Carlo estimate and its standard error."""

    value: float
    stderr: float

    @classmethod
    def of_mean(cls, draws: Any) -> Self:
        """The mean of independent draws."""
        return cls(float(np.mean(draws)), float(np.std(draws, ddof=1) / math.sqrt(len(draws))))

    def __str__(self) -> str:
        return f"{self.value:.4g} ± {self.stderr:.2g}"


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

    def save(self, path: PathLike) -> None:
        """Write the result as .json, which `riskbounds.load` reads, or as .md, .tex or .csv."""
        write_text(path, _WRITERS[report_format(path)](self))

    def _markdown(self) -> str:
        return "\n".join(block.as_markdown() for block in self.details().blocks())

    def _latex(self) -> str:
        return "\n".join(table.as_latex() for table in self._paper_tables())

    def _csv(self) -> str:
        rows = self._rows()
        return "\n".join(table.as_csv() for table in ([_tidy(rows)] if rows else self.tables()))

    def _paper_tables(self) -> Sequence[Table]:
        """The tables of a .tex file."""
        return self.tables()

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        """The result as data for a CSV file, if it has a better form for that than its tables."""
        return ()


_WRITERS: dict[str, Callable[[Report], str]] = {
    ".json": lambda report: report.to_json() + "\n",
    ".md": lambda report: report._markdown(),
    ".tex": lambda report: PREAMBLE + report._latex(),
    ".csv": lambda report: report._csv(),
}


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
    if suffix not in _WRITERS:
        raise InputError(f"Cannot write {path}: the name must end in .json, .md, .tex or .csv.")
    return suffix


def plain(value: Any) -> Any:
    """`value` as lists, dicts, text and finite numbers."""
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _restored(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if value is None:
        return math.nan if hint is float else None
    if origin in (types.UnionType, typing.Union):
        return _restored(value, arguments[0])
    if origin is tuple:
        return tuple(_restored(item, arguments[0]) for item in value)
    if origin is dict:
        return {key: _restored(item, arguments[1]) for key, item in value.items()}
    if np.ndarray in (origin, hint, typing.get_origin(getattr(origin, "__value__", None))):
        return np.array(value)
    return hint.from_dict(value) if isinstance(hint, type) and issubclass(hint, Record) else value
