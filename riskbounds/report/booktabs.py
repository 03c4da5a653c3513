"""A grid as a captioned booktabs table. LaTeX fits it to the line, and breaks its pages."""

from collections.abc import Iterator, Sequence

from riskbounds.report.columns import Layout, TextRows, is_numeric
from riskbounds.report.typesetting import to_latex

PREAMBLE = "% For \\input, after \\usepackage{amsmath,amssymb,booktabs,graphicx,longtable}.\n"

_FLOAT_WIDTH, _FLOAT_ROWS, _RUNNING_WIDTH = 120, 45, 80
"""In characters and rows. A float shrinks to fit, and past these widths a grid is stacked."""
_COLUMN_WIDTH, _SHORTEST_PROSE = 80, 40
"""A wider float would shrink past reading in one of two columns, so it spans both."""
_FLOAT = r"""\begin{%s}[htbp]
\centering
\caption{%s}
\smallskip\footnotesize\setlength{\tabcolsep}{4pt}
%s
\par\smallskip\raggedright\lineskiplimit=2pt\lineskip=2pt
%s
\end{%s}
"""
_FITTED = r"""\sbox0{\begin{tabular}{@{}%s@{}}
%s
\end{tabular}}
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi"""
_RUNNING = r"""{\scriptsize\setlength{\tabcolsep}{3pt}
\begin{longtable}{@{}%s@{}}
\caption{%s}\\
%s\endfirsthead
%s\endhead
%s
\end{longtable}}
"""


def table(caption: str, grid: TextRows, notes: Sequence[str]) -> str:
    """A float if it is short and holds no prose, and otherwise a table that runs over pages."""
    layout = Layout.of(grid, _FLOAT_WIDTH, unfolded=_SHORTEST_PROSE)
    if len(grid) * len(layout.panels) <= _FLOAT_ROWS and not any(layout.folded):
        tabulars = (_FITTED % (kinds, head + body) for kinds, head, body in _panels(grid, layout))
        kind = "table" + "*" * (layout.width > _COLUMN_WIDTH)
        stacked = "\n\\par\\medskip\n".join(tabulars)
        return _FLOAT % (kind, to_latex(caption), stacked, _notes(notes), kind)
    running = (
        _RUNNING % (kinds, "Continued." if i else to_latex(caption), head, head, body)
        for i, (kinds, head, body) in enumerate(_panels(grid, Layout.of(grid, _RUNNING_WIDTH)))
    )
    below = rf"{{\footnotesize\raggedright {_notes(notes)}}}"
    return "\\addtocounter{table}{-1}\n".join(running) + below + "\n"


def paragraph(title: str, notes: Sequence[str]) -> str:
    """A titled list of notes."""
    heading = rf"\paragraph{{{to_latex(title)}}}" + "\n" if title else ""
    return rf"{heading}\leavevmode{{\raggedright {_notes(notes)}}}" + "\n"


def _panels(grid: TextRows, layout: Layout) -> Iterator[tuple[str, str, str]]:
    """The kinds of columns, the head and the body of each."""
    columns = zip(zip(*grid, strict=True), layout.widths, layout.folded, strict=True)
    kinds = [
        rf"p{{{width / _RUNNING_WIDTH:.2f}\linewidth}}" if folded else "lr"[is_numeric(cells[1:])]
        for cells, width, folded in columns
    ]

    def cell(text: str, column: int) -> str:
        indent = r"\quad " if text.startswith("  ") else ""
        return r"\raggedright " * layout.folded[column] + indent + to_latex(text).strip()

    for panel in layout.panels:
        # After \raggedright, \\ would end the line of a cell and not the row.
        end = " \\tabularnewline\n" if layout.folded[panel[-1]] else " \\\\\n"
        head, *body = (" & ".join(cell(row[i], i) for i in panel) + end for row in grid)
        rules = f"\\toprule\n{head}\\midrule\n", "".join(body) + r"\bottomrule"
        yield "".join(kinds[i] for i in panel), *rules


def _notes(notes: Sequence[str]) -> str:
    return "\n".join(to_latex(note) + r"\par" for note in notes)
