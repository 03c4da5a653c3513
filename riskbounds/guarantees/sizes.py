"""Sample sizes as users write them: 1000, a list, or a range such as "1e2:1e8"."""

import math
import re
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from riskbounds.core import validation

MAX_N = 10**30
MAX_SIZES = 10**5
_FORMS = "a whole number, a list of them, LOW:HIGH or LOW:HIGH:COUNT"


def sample_sizes(n: Any, *, per_decade: int, at_most: int = MAX_N) -> list[int]:
    """The distinct sizes that `n` stands for, ascending. A list may hold ranges."""
    if isinstance(n, str):
        if re.search(r"\d,0\d\d\b", n):
            validation.refuse("n", n, "written without thousands separators: a comma makes a list")
        listed = n.strip("[](), ").split(",")
    else:
        listed = list(n) if np.iterable(n) else [n]
    if not listed or n is None:
        validation.refuse("n", n, _FORMS)
    sizes: set[int] = set()
    for item in listed:
        is_range = isinstance(item, str) and ":" in item
        sizes |= _range(item, per_decade, at_most) if is_range else {_whole(item, at_most)}
        validation.within_limit("The number of sample sizes", len(sizes), MAX_SIZES)
    return sorted(sizes)


def _range(text: str, per_decade: int, at_most: int) -> set[int]:
    """Sizes spaced evenly on a log scale, ends included."""
    parts = text.split(":")
    if len(parts) > 3 or not all(part.strip() for part in parts):
        validation.refuse("n", text, _FORMS)
    low, high = (_whole(part, at_most) for part in parts[:2])
    count = _parsed(parts[2]) if parts[2:] else 1 + math.ceil(per_decade * math.log10(high / low))
    if low > high or not isinstance(count, int) or count < 1 + (low < high):
        validation.refuse("n", text, "LOW:HIGH[:COUNT], with LOW ≤ HIGH and a whole COUNT ≥ 2")
    validation.within_limit("The number of sample sizes", count, MAX_SIZES)
    inside = np.geomspace(float(low), float(high), count)[1:-1]
    rounded = (int(Decimal(f"{size:.12g}").to_integral()) for size in inside)
    return {low, high, *(size for size in rounded if low < size < high)}


def _whole(value: Any, at_most: int) -> int:
    return validation.integer("n", _parsed(value), at_most=at_most)


def _parsed(value: Any) -> Any:
    """Text and floats are read as the decimals that they show, so that 1e23 is 10²³."""
    if not isinstance(value, str | float):
        return value
    try:
        number = Decimal(str(value))
        whole = number.is_finite() and number.adjusted() < 40 and number == number.to_integral()
    except InvalidOperation:
        return value
    return int(number) if whole else value
