"""Frozen results that survive a trip through strict JSON."""

import dataclasses
import math
import os
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

field_types: Callable[[Any], dict[str, Any]] = cache(typing.get_type_hints)


@dataclass(frozen=True)
class Record:
    """A result with named fields."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON values. A number that is not finite becomes None."""
        return {item.name: plain(getattr(self, item.name)) for item in dataclasses.fields(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Keys that this version does not know are passed over."""
        hints = field_types(cls)
        names = [item.name for item in dataclasses.fields(cls) if item.name in stored]
        return cls(**{name: _restored(stored[name], hints[name]) for name in names})


@dataclass(frozen=True)
class Estimate(Record):
    """A Monte Carlo estimate and its standard error."""

    value: float
    stderr: float

    @classmethod
    def of_mean(cls, draws: Any) -> Self:
        """The mean of independent draws."""
        return cls(float(np.mean(draws)), float(np.std(draws, ddof=1) / math.sqrt(len(draws))))

    def __str__(self) -> str:
        return f"{self.value:.4g} ± {self.stderr:.2g}"


def plain(value: Any) -> Any:
    """`value` as lists, dicts, text and finite numbers."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _restored(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if value is None:
        return math.nan if hint is float else None
    if origin in (types.UnionType, typing.Union):
        return _restored(value, arguments[0])
    if origin is tuple:
        return tuple(_restored(item, arguments[0]) for item in value)
    if origin is dict:
        return {key: _restored(item, arguments[1]) for key, item in value.items()}
    if np.ndarray in (origin, hint, typing.get_origin(getattr(origin, "__value__", None))):
        return np.array(value)
    return hint.from_dict(value) if isinstance(hint, type) and issubclass(hint, Record) else value
