"""Make a witness easy to read: drop what it does not need, and shorten each number."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from riskbounds.core.records import Record
from riskbounds.theorems.estimates import with_all_counts
from riskbounds.theorems.families import LARGEST_LISTED, USUAL_LEVEL, loss_at
from riskbounds.theorems.problems import Witness
from riskbounds.theorems.statement import Theorem

_PLAINEST: dict[str, tuple[float, ...]] = {
    "delta": (USUAL_LEVEL, 0.1, 0.5),
    "weights": (0.0, 1.0, 0.5),
    "prior": (0.5,),
    "tilts": (0.0, -1.0, 1.0, -0.1, 0.1),
    "chances": (0.5,),
    "parameters": (),
    "copies": (1, 2, 10),
}
"""Tried before a number's own roundings, in this order."""


def simplified(theorem: Theorem, witness: Witness, refutes: Callable[[Witness], bool]) -> Witness:
    plainest = {
        "losses": tuple(loss_at(theorem, share) for share in (0, 1, 0.5)),
        "n": (theorem.sizes[0], *(10**power for power in range(1, 12))),
        **_PLAINEST,
    }
    # One number may make room for another that came before it.
    for _ in range(2):
        fewer = (replace(witness, picks=(pick,)) for pick in witness.picks)
        witness = next(filter(refutes, fewer), witness) if witness.picks[1:] else witness
        stored = before = Record.to_dict(witness)
        for key, choices in plainest.items():
            for path in [path for path in _paths(stored) if key in path[:3]]:
                for value in _plainer(_at(stored, path), choices):
                    other = _read(_changed(stored, path, value), witness)
                    if refutes(other):
                        witness, stored = other, Record.to_dict(other)
                        break
        if stored == before:
            break
    return _with_shared_parameters(witness)


def whole(value: float) -> int:
    """As it prints: the float 1e300 has other digits."""
    return int(Decimal(str(value)))


def _read(stored: dict[str, Any], before: Witness) -> Witness:
    """If n has changed, the counts follow it."""
    witness = Witness.from_dict(stored)
    n = witness.n
    if n == before.n:
        return witness
    if n <= LARGEST_LISTED and all(ends == (0, before.n) or n < 30 for ends in witness.counts):
        return with_all_counts(witness, n)
    counts = []
    for first, last in witness.counts:
        shift = round((first + last) / 2 * (n / before.n - 1)) if first else 0
        counts.append((max(0, first + shift), min(n, last + shift)))
    return replace(witness, counts=tuple(counts))


def _with_shared_parameters(witness: Witness) -> Witness:
    """Only those that differ between the picks stay with them."""
    first = witness.picks[0].parameters
    varied = [x for x in first if any(each.parameters[x] != first[x] for each in witness.picks)]
    picks = (replace(x, parameters={k: x.parameters[k] for k in varied}) for x in witness.picks)
    return replace(witness, parameters=witness.parameters | first, picks=tuple(picks))


def _plainer(value: float, choices: tuple[float, ...]) -> Iterator[float]:
    if isinstance(value, int):
        smaller = (each for each in choices if each <= value)
        candidates: Any = itertools.chain(smaller, map(whole, _roundings(value)))
    else:
        candidates = itertools.chain(choices, _roundings(value))
    return itertools.takewhile(lambda each: each != value, candidates)


def _roundings(value: float) -> Iterator[float]:
    """Either way, to ever more digits."""
    for digits in range(13):
        yield (nearest := float(f"{value:.{digits}e}"))
        step = 10.0 ** (int(f"{value:e}".partition("e")[2]) - digits)
        yield float(f"{nearest + np.sign(value - nearest) * step:.{digits}e}")


def _paths(part: Any) -> Iterator[tuple[Any, ...]]:
    """To each number in lists and dictionaries."""
    if isinstance(part, dict | list):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield from ((key, *path) for path in _paths(part[key]))
    elif part is not None:
        yield ()


def _at(part: Any, path: tuple[Any, ...]) -> Any:
    return _at(part[path[0]], path[1:]) if path else part


def _changed(part: Any, path: tuple[Any, ...], value: float) -> Any:
    if not path:
        return value
    copy = part.copy()
    copy[path[0]] = _changed(part[path[0]], path[1:], value)
    return copy
