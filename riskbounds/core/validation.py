"""Turn users' values into clean ones, or say what is wrong with them."""

import math
import numbers
import reprlib
import unicodedata
from collections.abc import Collection
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from riskbounds.core.errors import InputError

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"


def refuse(name: str, value: object, allowed: str) -> NoReturn:
    """Raise the standard complaint about an option."""
    if value is None:
        raise InputError(f"`{name}` is needed: give {allowed}.")
    shown = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    raise InputError(f"`{name}` must be {allowed}, got {reprlib.repr(shown)}.")


def real(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    infinite: bool = False,
) -> float:
    """A number within the limits given: never NaN, and finite unless `infinite`."""
    number = _as_float(value)
    if (
        (math.isfinite(number) or (infinite and math.isinf(number)))
        and (above is None or number > above)
        and (at_least is None or number >= at_least)
        and (below is None or number < below)
        and (at_most is None or number <= at_most)
    ):
        return number
    limits = {">": above, "≥": at_least, "<": below, "≤": at_most}
    wanted = " and ".join(f"{sign} {end:g}" for sign, end in limits.items() if end is not None)
    refuse(name, value, f"a {'' if infinite else 'finite '}number {wanted}".rstrip())


def positive(name: str, value: Any) -> float:
    """A finite number above zero."""
    return real(name, value, above=0)


def integer(name: str, value: Any, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """A whole number, which may be written as a float such as 1e6."""
    number = _as_float(value)
    if not (number.is_integer() and at_least <= int(value) <= at_most):
        span = f"≥ {at_least}" if at_most == math.inf else f"from {at_least} to {at_most:g}"
        refuse(name, value, f"a whole number {span}")
    return int(value)


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    """One of the allowed words, in any letter case."""
    typed = unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else None
    for word in allowed:
        if typed == word.lower():
            return word
    refuse(name, value, "one of " + ", ".join(allowed))


def array(name: str, value: Any, *, ndim: Collection[int]) -> Array:
    """A non-empty float array of finite numbers, with one of the given numbers of axes."""
    shapes = ("a number", "a list of numbers", "a matrix", "a stack of matrices")
    kinds = " or ".join(shapes[axes] for axes in ndim)
    try:
        result = np.asarray(value).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        refuse(name, value, kinds)
    if result.ndim not in ndim or result.size == 0:
        raise InputError(f"`{name}` must be {kinds}, got shape {result.shape}.")
    if not np.isfinite(result).all():
        index = np.argwhere(~np.isfinite(result))[0].tolist()
        place = f" at index {index}" if index else ""
        raise InputError(f"`{name}` must be finite, got {result[tuple(index)]}{place}.")
    return result


def generator(rng: Seed) -> "np.random.Generator":
    """The generator that a keyword `rng` stands for, as in SciPy."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        refuse("rng", rng, "a whole number ≥ 0, a NumPy Generator or None")


def whole_seed(seed: Any, rng: Seed) -> int:
    """A seed that a result can record: `seed`, unless `rng` gives one or a Generator to draw it."""
    if rng is None:
        return integer("seed", seed, at_least=0)
    source = generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(source.integers(2**53))


def within_limit(what: str, size: float, limit: float) -> None:
    """Refuse work past one of the limits in docs/limits.md, before it starts."""
    if size > limit:
        raise InputError(f"{what} is {size:,.0f}, past the limit of {limit:,.0f}.")


def _as_float(value: Any) -> float:
    """NaN for all that is not a real number, so that one comparison refuses it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.nan
