"""The keyword `sweep` as users write it: "eta=0.1,1", "dim=1:100:5", or a mapping."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.guarantees.setup import all_options

MAX_POINTS = 10_000
_FORMS = "NAME=A,B,C, NAME=LOW:HIGH or NAME=LOW:HIGH:COUNT"
_POINTS = "The number of points in `sweep`"
_COUNTS = ("n", "replicates", "seed", "components")
_PER_DECADE, _FEWEST = 4, 9


def sweep_values(sweep: Any) -> dict[str, list[float]]:
    """The values of each of the one or two options that `sweep` varies."""
    texts = [sweep] if isinstance(sweep, str) else sweep
    if isinstance(texts, list | tuple) and all(isinstance(t, str) and "=" in t for t in texts):
        pairs = [tuple(text.split("=", 1)) for text in texts]
    elif isinstance(sweep, Mapping):
        pairs = list(sweep.items())
    else:
        validation.refuse("sweep", sweep, _FORMS)
    names = [str(name).strip(" -_").replace("-", "_") for name, _ in pairs]
    if len(set(names)) != len(names) or len(names) > 2:
        validation.refuse("sweep", names, "over one option, or two different ones")
    grid = {name: _values(name, given) for name, (_, given) in zip(names, pairs, strict=True)}
    validation.within_limit(_POINTS, math.prod(map(len, grid.values())), MAX_POINTS)
    return grid


def _values(name: str, given: Any) -> list[float]:
    whole = name in _COUNTS or any(each == name and each.kind == "count" for each in all_options())
    try:
        if isinstance(given, str):
            items = given.strip("[]() ").split(",")
            values = [
                x for item in items for x in _spaced(*map(float, item.split(":")), whole=whole)
            ]
        else:
            values = validation.array("sweep", given, ndim=(0, 1)).reshape(-1).tolist()
    except (TypeError, ValueError, OverflowError) as error:
        if isinstance(error, InputError) and isinstance(given, str):
            raise
        validation.refuse("sweep", f"{name}={given}", f"{_FORMS}, with numbers and LOW < HIGH")
    return [int(x) if whole and x.is_integer() else x for x in dict.fromkeys(values)]


def _spaced(
    low: float, high: float | None = None, count: float | None = None, *, whole: bool
) -> list[float]:
    """Evenly on a log scale; or on a linear one, if the range reaches 0."""
    if high is None:
        return [low]
    if count is None:
        count = max(_FEWEST, 1 + math.ceil(_PER_DECADE * math.log10(high / low)) if low > 0 else 0)
    if not (low < high < math.inf and count >= 2 and count == int(count)):
        raise ValueError
    validation.within_limit(_POINTS, count, MAX_POINTS)
    spaced = (np.geomspace if low > 0 else np.linspace)(low, high, int(count))
    inside = (float(round(x)) if whole else float(f"{x:.4g}") for x in spaced[1:-1])
    return [low, *(x for x in inside if low < x < high), high]
