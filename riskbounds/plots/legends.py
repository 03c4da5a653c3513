"""Legends that hide no data and take none of a narrow figure's width."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from riskbounds.core.validation import Array
from riskbounds.plots import style

_COMPACT: dict[str, Any] = {
    "edgecolor": "none",
    "labelspacing": 0.25,
    "handlelength": 2.6,
    "handletextpad": 0.5,
    "columnspacing": 1.0,
    "borderpad": 0.1,
}
_CORNERS = ("lower left", "upper right", "upper left", "lower right")
_BELOW: Final = "outside lower center"
_CLEARANCE = 0.04
_LEAST_SHARE = 0.3


@style.missing_glyphs_noted(silently=True)
def add_legend(
    ax: Axes, remarks: Mapping[str, str] | None = None, title: str | None = None
) -> None:
    """Put a legend in the corner that needs least room made for it, and make that room.

    `remarks` are added to the labels that they are keyed by.
    """
    handles, labels = ax.get_legend_handles_labels()
    if not handles:
        return
    texts = [label + (remarks or {}).get(label, "") for label in labels]
    size = style.text_points(ax) - 1

    def legend(corner: Any, columns: int) -> Legend:
        look = _COMPACT | {"title": title, "fontsize": size, "title_fontsize": size}
        made = ax.legend(handles, texts, loc=corner, ncols=columns, **look)
        made.set_in_layout(False)
        return made

    figure = ax.figure.figure
    if isinstance(figure, Figure) and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    points = _drawn_points(ax)
    shares = {
        (corner, columns): _share_left(ax, legend(corner, columns), points, "lower" in corner)
        for columns in (1, 2)
        for corner in _CORNERS
    }
    corner, columns = max(shares, key=lambda place: shares[place])
    legend(corner, columns)
    _squeeze(ax, max(shares[corner, columns], _LEAST_SHARE), upwards="lower" in corner)


@style.missing_glyphs_noted(silently=True)
def add_legend_below(figure: Figure, remarks: Mapping[str, str]) -> None:
    """One legend for all of a figure's axes, which grows to hold it."""
    keys: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        keys |= dict(zip(labels, handles, strict=True))
    texts = [label + remarks.get(label, "") for label in keys]
    for columns in range(min(len(keys), 3), 0, -1):
        legend = figure.legend(keys.values(), texts, loc=_BELOW, ncols=columns, **_COMPACT)
        box = legend.get_window_extent()
        if box.width <= figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)
            return
        legend.remove()


def _drawn_points(ax: Axes) -> Array:
    """Points all along the curves and bands, as fractions of the axes."""
    ax.get_xlim(), ax.get_ylim()  # Matplotlib settles the limits only when it is asked for them.
    paths = [(line.get_path(), line.get_transform(), line.get_linestyle()) for line in ax.lines]
    paths += [
        (path, ax.transData, "-")
        for each in ax.collections
        if each.get_transform() is ax.transData
        for path in each.get_paths()
    ]
    found = [np.empty((0, 2))]
    for path, transform, dashes in paths:
        corners = (transform - ax.transAxes).transform(path.vertices).reshape(-1, 2)
        found.append(corners)
        if dashes != "None":
            found.append(np.linspace(corners[:-1], corners[1:], 20).reshape(-1, 2))
    points = np.concatenate(found)
    return points[(np.abs(points - 0.5) < 0.5).all(axis=1)]


def _share_left(ax: Axes, legend: Legend, points: Array, below: bool) -> float:
    """How much of the axes' height the data can keep, if they are to clear this legend."""
    box = legend.get_window_extent().transformed(ax.transAxes.inverted())
    if box.width > 1:
        return 1 - box.width
    heights = points[np.abs(points[:, 0] - (box.x0 + box.x1) / 2) < box.width / 2 + _CLEARANCE, 1]
    # Both are measured from the far edge, which stays where it is.
    room, reach = (1 - box.y1, 1 - heights) if below else (box.y0, heights)
    return min(1.0, float(max(room - _CLEARANCE, 0) / reach.max(initial=1e-9)))


def _squeeze(ax: Axes, share: float, *, upwards: bool) -> None:
    if share < 1:
        scale = ax.yaxis.get_transform()
        low, high = scale.transform(np.array(ax.get_ylim()))
        ends = (high - (high - low) / share, high) if upwards else (low, low + (high - low) / share)
        ax.set_ylim(*scale.inverted().transform(np.array(ends)))
