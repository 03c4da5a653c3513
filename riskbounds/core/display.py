"""Tables for people to read, as text, HTML, Markdown, LaTeX or CSV. Cells are never markup."""

import csv
import html
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from riskbounds.core.latex import escape_latex


def rounded_up(value: float | None, digits: int = 6) -> str:
    """An upper bound, printed so that it still is one."""
    return _rounded(value, Context(prec=digits, rounding=ROUND_CEILING))


def rounded_down(value: float | None, digits: int = 6) -> str:
    """A lower bound, printed so that it still is one."""
    return _rounded(value, Context(prec=digits, rounding=ROUND_FLOOR))


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def quoted(text: object, longest: int = 80) -> str:
    """A user's text within quotes, as they wrote it. `repr` would double its backslashes."""
    shown = printable(str(text))
    return f"'{shown}'" if len(shown) <= longest else f"'{shown[:longest]}…'"


@dataclass(frozen=True)
class Table:
    """A titled grid of text, with notes below. With no columns it is a titled list of notes."""

    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def as_text(self) -> str:
        grid = [[printable(cell) for cell in row] for row in self._grid()]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
        return "\n".join([printable(self.title), *lines, *map(printable, self.notes)])

    def as_html(self) -> str:
        def escape(text: str) -> str:
            # A dollar sign alone in its element cannot start a notebook's MathJax.
            return html.escape(text).replace("$", "<span>$</span>")

        def line(row: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

        body = line(self.columns, "th") + "".join(line(row, "td") for row in self.rows)
        grid = f"<table>{body}</table>" if self.columns else ""
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<p><b>{escape(self.title)}</b></p>{grid}{notes}"

    def as_markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|$&#~])", r"\\\1", printable(text))

        lines = ["| " + " | ".join(map(escape, row)) + " |" for row in self._grid()]
        if lines:
            lines.insert(1, "|" + " --- |" * len(self.columns))
        blocks = [f"**{escape(self.title)}**", "\n".join(lines), *map(escape, self.notes)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def as_latex(self) -> str:
        def escape(text: str) -> str:
            return escape_latex(printable(text))

        lines = [" & ".join(map(escape, row)) + r" \\" for row in self._grid()]
        if lines:
            opening = rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}"
            lines = [opening, lines[0], r"\hline", *lines[1:], r"\end{tabular}"]
        blocks = [rf"\textbf{{{escape(self.title)}}}", "\n".join(lines), *map(escape, self.notes)]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def as_csv(self) -> str:
        buffer = io.StringIO()
        rows = [*self._grid(), *([note] for note in self.notes if not self.columns)]
        csv.writer(buffer).writerows([_inert(cell) for cell in row] for row in rows)
        return buffer.getvalue()

    def _grid(self) -> list[Sequence[str]]:
        return [self.columns, *self.rows] if self.columns else []


def _rounded(value: float | None, context: Context) -> str:
    if value is None or not math.isfinite(value):
        return "–" if value is None else str(value).replace("inf", "∞")
    return f"{float(context.plus(Decimal(value))):.{context.prec}g}"


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    is_number = re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?( ± [\d.]+(e[-+]?\d+)?)?", cell)
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and not is_number else cell
