"""Read the keyword `population`: arrays, a JSON file, or the result of an attack."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import decode, read_bytes
from riskbounds.core.records import Record
from riskbounds.models.rows import Rows

_KEYS = ("inputs", "targets", "weights")
_FORMS = "a JSON file with inputs, targets and weights; those three arrays; or an attack's result"


@dataclass(frozen=True)
class GivenPopulations:
    """One population, under the key None; or an attack's, under the n of each, with its setting."""

    by_size: dict[int | None, Rows]
    setting: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Any) -> Self:
        if isinstance(source, str | os.PathLike):
            try:
                source = json.loads(decode(read_bytes(source))[0])
            except (json.JSONDecodeError, RecursionError) as error:
                raise InputError(
                    f"`population` {source} is not JSON: {error}. A table goes in `data`."
                ) from error
        elif isinstance(source, Record):
            source = source.to_dict()
        elif isinstance(source, tuple | list) and len(source) == len(_KEYS):
            source = dict(zip(_KEYS, source, strict=True))
        match source:
            case {"populations": [_, *_] as found} if all(isinstance(p, Mapping) for p in found):
                sized: dict[int | None, Rows] = {
                    validation.integer("n", each.get("n")): _rows(each) for each in found
                }
                setting = source.get("setting")
                return cls(sized, setting if isinstance(setting, Mapping) else {})
        if not isinstance(source, Mapping):
            validation.refuse("population", source, _FORMS)
        return cls({None: _rows(source)})

    @property
    def sizes(self) -> list[int]:
        return [n for n in self.by_size if n]

    def nearest(self, n: int) -> int | None:
        """The key of the population to use at this n."""
        return min(self.by_size, key=lambda size: abs(math.log((size or n) / n)))


def _rows(stored: Mapping[str, Any]) -> Rows:
    if missing := [key for key in _KEYS if stored.get(key) is None]:
        raise InputError(f"`population` has no {missing[0]}: give {_FORMS}.")
    inputs = validation.array("population's inputs", stored["inputs"], ndim=(1, 2))
    targets, weights = (
        validation.array(f"population's {key}", stored[key], ndim=(1,)) for key in _KEYS[1:]
    )
    if not len(inputs) == len(targets) == len(weights):
        lengths = f"{len(inputs)} inputs, {len(targets)} targets and {len(weights)} weights"
        raise InputError(f"`population` needs one of each for every row, but has {lengths}.")
    if weights.min() < 0:
        row = int(weights.argmin())
        raise InputError(f"Row {row + 1} of `population` has the negative weight {weights[row]:g}.")
    if not weights.any():
        raise InputError("The weights of `population` are all 0.")
    weights = weights / weights.max()
    return Rows(inputs.reshape(len(inputs), -1).copy(), targets.copy(), weights / np.sum(weights))
