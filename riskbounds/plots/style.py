"""What every picture shares: colours, sizes, axes that need no display, and atomic saving."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, check_writable, replacing
from riskbounds.core.text import printable, quoted
from riskbounds.report.latex import number_latex

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
ORANGE, SKY, GREEN, BLUE, VERMILION, PURPLE = (
    "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7",
)  # fmt: skip
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
SIZE = (7.0, 4.4)
COLUMN_INCHES = 3.25
_NARROW_INCHES = 4.0
_NARROW_POINTS = 8

# Journals refuse Matplotlib's default, Type 3.
_TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
_NO_GLYPH = re.compile(r"Glyph (\d+) .* missing from|Matplotlib currently does not support")
# Without dates, the same result gives the same file.
_METADATA: dict[str, Any] = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


class _PaperFigure(Figure):
    """A figure that embeds real fonts, however it is saved."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_TRUETYPE):
            super().savefig(*arguments, **options)


def prepared(ax: Axes | None) -> Axes:
    """The user's axes or new ones, with a light grid, no box, and text that suits their width."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=SIZE, layout="constrained", FigureClass=_PaperFigure)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(visible=True, which="major", color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    points = text_points(ax)
    if points < matplotlib.rcParams["font.size"]:
        ax.tick_params(which="both", labelsize=points - 1)
        for label in (ax.xaxis.label, ax.yaxis.label):
            label.set_fontsize(points)
    return ax


def text_points(ax: Axes) -> float:
    """The size of text on these axes: Matplotlib's, but no more than a paper's column allows."""
    usual = float(matplotlib.rcParams["font.size"])
    return min(usual, _NARROW_POINTS) if ax.bbox.width < _NARROW_INCHES * ax.figure.dpi else usual


def literal(text: str, longest: int = 40) -> str:
    """Users' text, so that Matplotlib neither reads it as mathematics nor runs out of room."""
    shown = printable(text)
    shown = shown if len(shown) <= longest else shown[: longest - 1] + "…"
    # A label that starts with an underscore would be left out of the legend.
    return " " * shown.startswith("_") + shown.replace("$", r"\$")


def number(value: float) -> str:
    """A value of n or of an option, for a title or a tick."""
    if 1e-3 <= abs(value) < 1e5 or value == 0:
        return f"{value:,.6g}"
    mantissa, exponent = f"{value:.3e}".split("e")
    return f"${number_latex(f'{float(mantissa):g}e{exponent}')}$"


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """Make a figure outside pyplot, which needs no display and embeds TrueType fonts.

    `size` is in inches, and a paper's column is about 3.25 wide. The layout is constrained.

    Examples
    --------
    >>> from riskbounds.plots import new_figure
    >>> left, right = new_figure((6.75, 2.5)).subplots(1, 2)
    """
    return _PaperFigure(figsize=size, layout="constrained")


def check_picture_path(path: PathLike) -> None:
    """Refuse a picture's path before the work starts."""
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"Cannot write {path}: the name must end in {', '.join(_METADATA)}.")
    check_writable(path)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write any figure with TrueType fonts, replacing an old file only once the new is whole.

    The name must end in .png, .pdf or .svg.

    Examples
    --------
    >>> from riskbounds.plots import new_figure, save_figure
    >>> save_figure(new_figure(), "empty.pdf")
    """
    check_picture_path(path)
    suffix = Path(path).suffix.lower()
    settings = _TRUETYPE | {"svg.hashsalt": "riskbounds"}
    # Matplotlib's PDF writer hides a failed write behind an error of its own.
    picture = io.BytesIO()
    with matplotlib.rc_context(settings), missing_glyphs_noted():
        figure.savefig(picture, format=suffix[1:], dpi=300, metadata=_METADATA[suffix])
    with replacing(path) as scratch:
        scratch.write_bytes(picture.getvalue())


@contextmanager
def missing_glyphs_noted(*, silently: bool = False) -> Iterator[None]:
    """Turn Matplotlib's warnings, one for each character that its fonts lack, into one note."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _NO_GLYPH.pattern)
        yield
    missing = []
    for each in caught:
        if not (match := _NO_GLYPH.match(str(each.message))):
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        elif match[1]:
            missing.append(chr(int(match[1])))
    if missing and not silently:
        logging.getLogger(__name__).warning(
            "The picture's fonts lack %s, so boxes stand in their place.",
            quoted("".join(dict.fromkeys(missing))),
        )
