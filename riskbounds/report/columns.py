"""Fit a grid of text into a width: fold its prose, and failing that split its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

TextRows: TypeAlias = Sequence[Sequence[str]]

GAP = 2
_NARROWEST_PROSE = 16
_MOST_KEY_COLUMNS = 3
_NUMBER = re.compile(r"[-−≤≥<>≈ ]*[\d∞][\d.,/e+\-±×%!*?† ]*|[–⋮]?")


def is_numeric(cells: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))


@dataclass(frozen=True)
class Layout:
    """Each column's width, whether that folds it, and the groups of columns to be stacked."""

    widths: Sequence[int]
    folded: Sequence[bool]
    panels: Sequence[Sequence[int]]

    @classmethod
    def of(cls, grid: TextRows, width: int | None, unfolded: int = _NARROWEST_PROSE) -> Self:
        """No column is folded to less than `unfolded` characters."""
        columns = list(zip(*grid, strict=True))
        natural = [max(map(len, column)) for column in columns]
        if width is None:
            return cls(natural, [False] * len(natural), [range(len(natural))])
        widths = [min(each, width) for each in natural]
        prose = [index for index, column in enumerate(columns) if not is_numeric(column[1:])]
        while prose and _total(widths) > width:
            widest = max(prose, key=widths.__getitem__)
            if widths[widest] <= unfolded:
                break
            widths[widest] -= 1
        folded = [now < before for now, before in zip(widths, natural, strict=True)]
        return cls(widths, folded, _panels(grid[0], widths, width, _key_columns(grid)))

    @property
    def width(self) -> int:
        """That of the widest panel."""
        return max(_total([self.widths[i] for i in panel]) for panel in self.panels)


def _key_columns(grid: TextRows) -> list[int]:
    """The leading columns that tell the rows apart."""
    for count in range(1, min(_MOST_KEY_COLUMNS + 1, len(grid[0]))):
        if len({tuple(row[:count]) for row in grid}) == len(grid):
            return list(range(count))
    return [0]


def _panels(
    head: Sequence[str], widths: Sequence[int], width: int, keys: list[int]
) -> list[list[int]]:
    """Groups of columns that each fit, and are each led by the keys.

    A column whose heading is repeated speaks of the one before it, and so stays beside it.
    """
    groups, follows = [keys.copy()], [i for i, name in enumerate(head) if head.count(name) > 1]
    for column in range(len(keys), len(widths)):
        joining = [column, *(i for i in follows if i == column + 1)]
        full = _total([widths[i] for i in [*groups[-1], *joining]]) > width
        if full and groups[-1] != keys and column not in follows:
            groups.append(keys.copy())
        groups[-1].append(column)
    return groups


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)
