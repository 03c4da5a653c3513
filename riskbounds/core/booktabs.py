"""A grid as a captioned booktabs table that fits the page of a plain LaTeX article."""

import re
from collections.abc import Sequence

from riskbounds.core.columns import Grid, fitted_widths, natural_widths, panels
from riskbounds.core.latex import to_latex

PREAMBLE = "% For \\input, after \\usepackage{amsmath,amssymb,booktabs}.\n"

# In \footnotesize, on the 345 by 550 points of the article class.
_LINE_CHARACTERS = 78
_PAGE_LINES = 40
_NUMBER = re.compile(r"[-−≤≥<>≈ ]*[\d∞][\d.,/e+\-±×%!*?†  ]*|[–⋮]?")


def floats(caption: str, grid: Grid, notes: Sequence[str]) -> str:
    """One `table` environment, or several if the rows need more than a page."""
    # A power of ten takes more room than the e-05 that it replaces.
    sized = [[re.sub(r"(?<=\d)e(?=[-+]\d)", "×1", cell) for cell in row] for row in grid]
    widths = fitted_widths(sized, _LINE_CHARACTERS)
    formats = [
        _format(column[1:], width, width < natural)
        for column, width, natural in zip(
            zip(*grid, strict=True), widths, natural_widths(sized), strict=True
        )
    ]
    groups = panels(widths, _LINE_CHARACTERS)
    pages = _pages(grid[1:], widths, _PAGE_LINES // len(groups) - 2)
    written: list[str] = []
    for rows in pages:
        body = [_tabular([grid[0], *rows], group, formats) for group in groups]
        below = notes if rows is pages[-1] else ()
        written.append(_float(to_latex(caption) if not written else "Continued.", body, below))
    return "\\clearpage\n".join(written)


def paragraph(title: str, notes: Sequence[str]) -> str:
    """A titled list of notes."""
    heading = rf"\paragraph{{{to_latex(title)}}}" + "\n" if title else ""
    body = "\n\n".join(map(to_latex, notes))
    return f"{heading}\\leavevmode{{\\raggedright {body}\\par}}\n"


def _format(cells: Sequence[str], width: int, folded: bool) -> str:
    if folded:
        return f"p{{{width / _LINE_CHARACTERS:.2f}\\linewidth}}"
    return "r" if all(map(_NUMBER.fullmatch, cells)) else "l"


def _pages(rows: Grid, widths: Sequence[int], lines: int) -> list[list[Sequence[str]]]:
    pages: list[list[Sequence[str]]] = [[]]
    used = 0
    for row in rows:
        height = max(1 + (len(cell) - 1) // max(w, 1) for cell, w in zip(row, widths, strict=True))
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


def _float(caption: str, tabulars: Sequence[str], notes: Sequence[str]) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{caption}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        "\n\\par\\medskip\n".join(tabulars),
    ]
    if notes:
        lines += [r"\par\smallskip\raggedright", *(to_latex(note) + r"\par" for note in notes)]
    return "\n".join([*lines, r"\end{table}", ""])
