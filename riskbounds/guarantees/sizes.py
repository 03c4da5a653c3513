"""Sample sizes as users write them: 1000, a list, or a range such as "1e2:1e8"."""

import math
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from riskbounds.core import validation

MAX_N = 10**30
MAX_SIZES = 10**6
_FORMS = "a whole number, a list of them, LOW:HIGH or LOW:HIGH:COUNT"


def sample_sizes(n: Any, *, per_decade: int, at_most: int = MAX_N) -> list[int]:
    """The sizes that `n` stands for. A range is spaced evenly on a log scale, ends included."""

    def whole(value: Any) -> int:
        return validation.integer("n", _parsed(value), at_most=at_most)

    if isinstance(n, str) and ":" in n:
        low, high, *rest = map(whole, n.split(":"))
        if len(rest) > 1 or low > high:
            validation.refuse("n", n, f"{_FORMS}, with LOW ≤ HIGH")
        count = rest[0] if rest else 1 + math.ceil(per_decade * math.log10(high / low))
        validation.within_limit("The number of sample sizes", count, MAX_SIZES)
        inside = np.geomspace(float(low), float(high), count)[1:-1]
        return sorted({low, high, *(round(float(f"{size:.12g}")) for size in inside)})
    listed = n.split(",") if isinstance(n, str) else list(n) if np.iterable(n) else [n]
    if not listed or n is None:
        validation.refuse("n", n, _FORMS)
    validation.within_limit("The number of sample sizes", len(listed), MAX_SIZES)
    return list(dict.fromkeys(map(whole, listed)))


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
