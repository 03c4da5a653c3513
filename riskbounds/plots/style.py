"""What every picture shares: colours, axes that need no display, and atomic saving."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskbounds.core.display import printable
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, check_writable, replacing

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
ORANGE, SKY, GREEN, BLUE, VERMILION, PURPLE = (
    "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7",
)  # fmt: skip
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
SIZE = (7.0, 4.4)
_FORMATS = (".png", ".pdf", ".svg")


def prepared(ax: Axes | None) -> Axes:
    """The user's axes or new ones, with a light grid and no box."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=SIZE, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(visible=True, which="major", color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def literal(text: str) -> str:
    """Users' text, so that Matplotlib does not read it as mathematics."""
    return printable(text).replace("$", r"\$")


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """A figure outside pyplot, which needs no display."""
    return Figure(figsize=size, layout="constrained")


def check_picture_path(path: PathLike) -> None:
    """Refuse a picture's path before the work starts."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot write {path}: the name must end in {', '.join(_FORMATS)}.")
    check_writable(path)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure atomically, as PNG, PDF or SVG by the file's name."""
    check_picture_path(path)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=Path(path).suffix[1:].lower(), dpi=160)
