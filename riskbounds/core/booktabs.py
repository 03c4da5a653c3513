"""A grid as a captioned booktabs table that fits the page of a plain LaTeX article."""

import math
import re
from collections.abc import Sequence

from riskbounds.core.columns import Grid, Layout, is_numeric
from riskbounds.core.latex import to_latex

PREAMBLE = "% For \\input, after \\usepackage{amsmath,amssymb,booktabs}.\n"

# The article class has 345 by 550 points. Its line holds this many digits in each of two styles.
_STYLES = {
    r"\footnotesize\setlength{\tabcolsep}{4pt}": 82,
    r"\scriptsize\setlength{\tabcolsep}{3pt}": 90,
}
_PAGE_LINES = 40
_GLYPH_DIGITS = dict.fromkeys(" .,:;!'()[]|fijlrt-", 0.65) | dict.fromkeys("mw±×≤≥=+%", 1.55)


def floats(caption: str, grid: Grid, notes: Sequence[str]) -> str:
    """One `table` environment, or several if the rows need more than a page."""
    layouts = {style: Layout.of(grid, digits, _width) for style, digits in _STYLES.items()}
    style = min(layouts, key=lambda style: len(layouts[style].panels))
    layout = layouts[style]
    columns = zip(zip(*grid, strict=True), layout.widths, layout.folded, strict=True)
    formats = [
        _format(cells[1:], width / _STYLES[style] if folded else None)
        for cells, width, folded in columns
    ]
    pages = _pages(grid[1:], layout.widths, _PAGE_LINES // len(layout.panels) - 2)
    written: list[str] = []
    for rows in pages:
        body = [_tabular([grid[0], *rows], panel, formats) for panel in layout.panels]
        below = notes if rows is pages[-1] else ()
        title = "Continued." if written else to_latex(caption)
        written.append(_float(title, style, body, below))
    return "\\clearpage\\addtocounter{table}{-1}\n".join(written)


def paragraph(title: str, notes: Sequence[str]) -> str:
    """A titled list of notes."""
    heading = rf"\paragraph{{{to_latex(title)}}}" + "\n" if title else ""
    body = "\n\n".join(map(to_latex, notes))
    return f"{heading}\\leavevmode{{\\raggedright {body}\\par}}\n"


def _width(cell: str) -> int:
    """About how many digits would take the room of this text."""
    # A power of ten takes more room than the e-05 that it replaces.
    spelled = re.sub(r"(?<=\d)e(?=[-+]\d)", "×1", cell)
    return math.ceil(sum(_GLYPH_DIGITS.get(c, 1.45 if c.isupper() else 1) for c in spelled))


def _format(cells: Sequence[str], share: float | None) -> str:
    """A column's type. One that is folded has a `share` of the line."""
    if share:
        return f"p{{{share:.2f}\\linewidth}}"
    return "r" if is_numeric(cells) else "l"


def _pages(rows: Grid, widths: Sequence[int], lines: int) -> list[list[Sequence[str]]]:
    pages: list[list[Sequence[str]]] = [[]]
    used = 0
    for row in rows:
        height = max(
            1 + (_width(cell) - 1) // max(w, 1) for cell, w in zip(row, widths, strict=True)
        )
        if pages[-1] and used + height > lines:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _tabular(grid: Grid, columns: Sequence[int], formats: Sequence[str]) -> str:
    def cell(text: str, column: int) -> str:
        indent = r"\quad " if text.startswith("  ") else ""
        ragged = r"\raggedright " if formats[column].startswith("p") else ""
        return ragged + indent + to_latex(text).strip()

    # After \raggedright, \\ would end the line of a cell and not the row.
    end = r" \tabularnewline" if formats[columns[-1]].startswith("p") else r" \\"
    head, *body = (" & ".join(cell(row[i], i) for i in columns) + end for row in grid)
    opening = rf"\begin{{tabular}}{{@{{}}{''.join(formats[i] for i in columns)}@{{}}}}"
    rules = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([opening, *rules, r"\end{tabular}"])


def _float(caption: str, style: str, tabulars: Sequence[str], notes: Sequence[str]) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{caption}}}",
        r"\smallskip" + style,
        "\n\\par\\medskip\n".join(tabulars),
    ]
    if notes:
        lines += [r"\par\smallskip\raggedright", *(to_latex(note) + r"\par" for note in notes)]
    return "\n".join([*lines, r"\end{table}", ""])
