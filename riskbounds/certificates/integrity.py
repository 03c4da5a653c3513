"""Refuse a saved certificate that has lost a value, rather than predict with what is left."""

import dataclasses
import math
import types
import typing
from typing import Any

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.records import field_types
from riskbounds.core.validation import Array


def check_stored(stored: Any, kind: Any, place: str) -> None:
    """Raise unless the JSON value holds every field of `kind`, with finite numbers throughout."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if stored is not None:
            check_stored(stored, arguments[0], place)
    elif dataclasses.is_dataclass(kind) and isinstance(stored, dict):
        hints = field_types(kind)
        for field in dataclasses.fields(kind):
            if field.init:
                check_stored(
                    stored.get(field.name, ...), hints[field.name], f"{place}.{field.name}"
                )
    elif origin is tuple and isinstance(stored, list):
        for item in stored:
            check_stored(item, arguments[0], place)
    elif not _is_of(stored, kind):
        raise InputError(f"The saved {place} is missing or damaged.")


def _is_of(stored: Any, kind: Any) -> bool:
    if kind is float:
        return isinstance(stored, int | float) and math.isfinite(stored)
    if kind in (Array, Any):
        try:
            values = np.array(stored)
        except ValueError:
            return False
        return values.dtype.kind in "if" and values.size > 0 and bool(np.isfinite(values).all())
    return isinstance(stored, typing.get_origin(kind) or kind)
