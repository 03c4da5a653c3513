"""Tables for people to read, as text, HTML, Markdown, LaTeX or CSV. Cells are never markup."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from riskbounds.core.text import printable
from riskbounds.report import booktabs
from riskbounds.report.columns import GAP, Layout


@dataclass(frozen=True)
class Table:
    """A titled grid of text, with notes below. With no columns it is a titled list of notes.

    Any of its text may be `Typeset`.
    """

    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def as_text(self, width: int | None = None) -> str:
        """Plain text, folded to `width` if that is given."""
        lines = _folded(self.title, width) if self.title else []
        if self.columns:
            lines += _aligned([[printable(cell) for cell in row] for row in self._grid()], width)
        return "\n".join(lines + [line for note in self.notes for line in _folded(note, width, 2)])

    def as_html(self) -> str:
        def escape(text: str) -> str:
            # A dollar sign alone in its element cannot start a notebook's MathJax.
            return html.escape(text).replace("$", "<span>$</span>")

        def line(row: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

        body = line(self.columns, "th") + "".join(line(row, "td") for row in self.rows)
        grid = f"<table>{body}</table>" if self.columns else ""
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<p><b>{escape(self.title)}</b></p>" * bool(self.title) + grid + notes

    def as_markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|$&#~])", r"\\\1", printable(text))

        lines = ["| " + " | ".join(map(escape, row)) + " |" for row in self._grid()]
        if lines:
            lines.insert(1, "|" + " --- |" * len(self.columns))
        title = f"**{escape(self.title)}**" if self.title else ""
        blocks = [title, "\n".join(lines), *map(escape, self.notes)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def as_latex(self) -> str:
        if not self.columns:
            return booktabs.paragraph(self.title, self.notes)
        return booktabs.table(self.title, self._grid(), self.notes)

    def as_csv(self) -> str:
        buffer = io.StringIO()
        rows = [*self._grid(), *([note] for note in self.notes if not self.columns)]
        csv.writer(buffer).writerows([_inert(cell) for cell in row] for row in rows)
        return buffer.getvalue()

    def _grid(self) -> list[Sequence[str]]:
        return [self.columns, *self.rows] if self.columns else []


def _folded(text: str, width: int | None, hanging: int = 0) -> list[str]:
    text = printable(text)
    if width is None or len(text) <= width:
        return [text]
    return textwrap.wrap(text, width, subsequent_indent=" " * hanging, break_on_hyphens=False)


def _aligned(grid: Sequence[Sequence[str]], width: int | None) -> list[str]:
    layout = Layout.of(grid, width)
    widths = layout.widths
    return [
        (" " * GAP).join(map(str.ljust, line, (widths[i] for i in panel))).rstrip()
        for panel in layout.panels
        for row in grid
        for line in zip_longest(*(_folded(row[i], widths[i]) for i in panel), fillvalue="")
    ]


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    is_number = re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?( ± [\d.]+(e[-+]?\d+)?)?", cell)
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and not is_number else cell
