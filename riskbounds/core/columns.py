"""Fit a grid of text into a width: fold its prose, and failing that split its columns."""

from collections.abc import Sequence
from typing import TypeAlias

Grid: TypeAlias = Sequence[Sequence[str]]

GAP = 2
_NARROWEST_PROSE = 18


def natural_widths(grid: Grid) -> list[int]:
    """The length of each column's longest cell."""
    return [max(map(len, column)) for column in zip(*grid, strict=True)]


def fitted_widths(grid: Grid, width: int) -> list[int]:
    """The columns' widths, with the widest narrowed until all fit. Numbers are never that wide."""
    widths = [min(natural, width) for natural in natural_widths(grid)]
    while _total(widths) > width and max(widths) > _NARROWEST_PROSE:
        widths[widths.index(max(widths))] -= 1
    return widths


def panels(widths: Sequence[int], width: int) -> list[list[int]]:
    """Groups of columns that each fit, to be stacked. The first column leads every group."""
    groups = [[0]]
    for column in range(1, len(widths)):
        if len(groups[-1]) > 1 and _total([widths[i] for i in [*groups[-1], column]]) > width:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)
