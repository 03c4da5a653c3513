"""Work is counted rather than timed, so that no result depends on the machine."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from flint import ctx

_Function = TypeVar("_Function", bound=Callable[..., Any])
PRECISION = 128


class RejectedError(Exception):
    """A proof, or a step of one, is not accepted."""


class ExhaustedError(Exception):
    """The budget of work ran out."""


@dataclass
class Budget:
    left: float
    results: dict[Any, Any] = field(default_factory=dict)


_BUDGET: ContextVar[Budget | None] = ContextVar("budget", default=None)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise RejectedError(reason)


@contextmanager
def budget(units: float) -> Iterator[Budget]:
    """Allow this much work, with nothing remembered from before. A unit is a few microseconds."""
    fresh = Budget(units)
    token = _BUDGET.set(fresh)
    try:
        with ctx.workprec(PRECISION):
            yield fresh
    finally:
        _BUDGET.reset(token)


def spend(units: int) -> None:
    if current := _BUDGET.get():
        current.left -= units
        if current.left < 0:
            raise ExhaustedError


def remembered(function: _Function) -> _Function:
    """Keep a pure function's results for as long as the current budget lasts."""

    @functools.wraps(function)
    def recall(*arguments: Any) -> Any:
        if not (current := _BUDGET.get()):
            return function(*arguments)
        key = function, arguments
        if key not in current.results:
            current.results[key] = function(*arguments)
        return current.results[key]

    return cast(_Function, recall)
