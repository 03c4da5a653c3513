"""A colour, dashes and a marker for any name. The last two tell curves apart in grey."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from riskbounds.plots.style import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION

# From Paul Tol's palettes, which are also made for colour blindness.
_INDIGO, _WINE, _OLIVE, _TEAL, _MAGENTA = "#332288", "#882255", "#999933", "#44AA99", "#EE3377"
_LONG, _SHORT, _DASH_DOTS = (0, (6, 2)), (0, (2, 1)), (0, (4, 1, 1, 1, 1, 1))


@dataclass(frozen=True)
class Look:
    colour: str
    dashes: Any
    marker: Any

    @property
    def line(self) -> dict[str, Any]:
        """The keywords that draw a line in this look."""
        return {"color": self.colour, "linestyle": self.dashes, "marker": self.marker}


# Circles and downward triangles are kept for measurements.
BOUND_LOOKS = {
    "paper": Look(VERMILION, "-", "s"),
    "paper-rate": Look(ORANGE, ":", "x"),
    "sharp": Look(BLUE, "-", "D"),
    "fast": Look(GREEN, "--", "^"),
    "stability": Look(PURPLE, "-.", "P"),
    "surrogate": Look(SKY, _LONG, "*"),
    "leave-one-out": Look(_INDIGO, _LONG, "<"),
    "offset": Look("#117733", ":", "8"),
    "uniform": Look(_OLIVE, _SHORT, "p"),
    "central": Look(_TEAL, _DASH_DOTS, ">"),
    "local": Look(_WINE, "-.", "d"),
}
TERM_LOOKS = {
    "curvature": Look(BLUE, "--", "D"),
    "regulariser": Look(ORANGE, "-.", "s"),
    "complexity": Look(GREEN, ":", "^"),
    "concentration": Look(PURPLE, _LONG, "x"),
    "stability": Look(VERMILION, _LONG, "P"),
}
_COLOURS = (_MAGENTA, "#8C510A", "#555555", "#AA44CC", "#225522")
_DASHES = ("--", _DASH_DOTS, ":", _SHORT)
_MARKERS = ("h", "+", "X", "1", "|", "2", "3", "4", "H")


def looks_for(names: Iterable[str], known: Mapping[str, Look]) -> dict[str, Look]:
    """Known names keep their looks, and the others get spare ones in turn."""
    spare = map(Look, *map(itertools.cycle, (_COLOURS, _DASHES, _MARKERS)))
    return {name: known.get(name) or next(spare) for name in dict.fromkeys(names)}
