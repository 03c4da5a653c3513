"""A grid as a captioned booktabs table. LaTeX fits it to the line, and breaks its pages."""

from collections.abc import Sequence

from riskbounds.report.columns import Grid, Layout, is_numeric
from riskbounds.report.typesetting import to_latex

PREAMBLE = "% For \\input, after \\usepackage{amsmath,amssymb,booktabs,graphicx,longtable}.\n"

_LINE, _MOST_FLOATING = 84, 45
"""In characters and rows. Past them a grid is stacked in panels, and runs on over pages."""
_FLOAT = r"""\begin{table}[htbp]
\centering
\caption{%s}
\smallskip\footnotesize\setlength{\tabcolsep}{4pt}
%s
\par\smallskip\raggedright
%s
\end{table}
"""
_FITTED = r"""\sbox0{\begin{tabular}{@{}%s@{}}
%s
\end{tabular}}
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi"""
_RUNNING = r"""{\scriptsize\setlength{\tabcolsep}{3pt}
\begin{longtable}{@{}%s@{}}
\caption{%s}\\
%s
\end{longtable}}
"""


def table(caption: str, grid: Grid, notes: Sequence[str]) -> str:
    layout = Layout.of(grid, _LINE)
    columns = zip(zip(*grid, strict=True), layout.widths, layout.folded, strict=True)
    kinds = [
        rf"p{{{width / _LINE:.2f}\linewidth}}" if folded else "lr"[is_numeric(cells[1:])]
        for cells, width, folded in columns
    ]
    panels = [("".join(kinds[i] for i in p), *_lines(grid, p, kinds)) for p in layout.panels]
    if len(grid) * len(panels) <= _MOST_FLOATING and not any(layout.folded):
        tabulars = (_FITTED % (kind, head + body) for kind, head, body in panels)
        return _FLOAT % (to_latex(caption), "\n\\par\\medskip\n".join(tabulars), _notes(notes))
    running = (
        _RUNNING % (kind, "Continued." if i else to_latex(caption), _repeating(head) + body)
        for i, (kind, head, body) in enumerate(panels)
    )
    below = rf"{{\footnotesize\raggedright {_notes(notes)}}}"
    return "\\addtocounter{table}{-1}\n".join(running) + below + "\n"


def paragraph(title: str, notes: Sequence[str]) -> str:
    """A titled list of notes."""
    heading = rf"\paragraph{{{to_latex(title)}}}" + "\n" if title else ""
    return rf"{heading}\leavevmode{{\raggedright {_notes(notes)}}}" + "\n"


def _lines(grid: Grid, columns: Sequence[int], kinds: Sequence[str]) -> tuple[str, str]:
    """The head and the body of a panel."""

    def cell(text: str, column: int) -> str:
        indent = r"\quad " if text.startswith("  ") else ""
        return r"\raggedright " * kinds[column].startswith("p") + indent + to_latex(text).strip()

    # After \raggedright, \\ would end the line of a cell and not the row.
    end = " \\tabularnewline\n" if kinds[columns[-1]].startswith("p") else " \\\\\n"
    head, *body = (" & ".join(cell(row[i], i) for i in columns) + end for row in grid)
    return f"\\toprule\n{head}\\midrule\n", "".join(body) + r"\bottomrule"


def _repeating(head: str) -> str:
    return f"{head}\\endfirsthead\n{head}\\endhead\n"


def _notes(notes: Sequence[str]) -> str:
    return "\n".join(to_latex(note) + r"\par" for note in notes)
