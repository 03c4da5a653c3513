"""Python code inside a claim: a function on floats, or the mean of a sampler."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from flint import arb
from scipy.special import ndtri

from riskbounds.checker.ranges import Range, exactly
from riskbounds.core.errors import InputError
from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array, integer, real
from riskbounds.expressions.nodes import Node, is_whole
from riskbounds.expressions.numbers import FLOAT_DOUBT
from riskbounds.expressions.ranges import Number, UndefinedError, span
from riskbounds.expressions.routines import Routine
from riskbounds.expressions.terms import Scalar, as_node, is_scalar
from riskbounds.verify.language.matrices import as_matrix

ERROR_RATE = 1e-9
"""The chance that Monte Carlo refutes a true claim, shared among up to a million intervals."""
_MISS = ERROR_RATE / 1e6
_CONFIRMING_BATCHES = 50
_USUAL_ERROR = 1e-9


def numeric(function: Callable[..., Any], *arguments: Any, error: float | None = None) -> Scalar:
    """A Python function's value on floats and NumPy arrays. A claim that uses it is never proved.

    `error` vouches that the true value is within error·max(1, |value|). Only then can it refute.
    """
    trusted = None if error is None else real("error", error, at_least=0)
    layout, entries = _flattened(arguments)
    return Scalar(Numeric(function, layout, trusted).of(*entries))


def monte_carlo(
    sampler: Callable[..., Any],
    *arguments: Any,
    draws: int = 4000,
    within: tuple[float, float] | None = None,
) -> Scalar:
    """The mean of `sampler(rng, count, *arguments)`. A claim that uses it is never proved.

    The search takes `draws` at each point. It refutes only if every draw lies `within` two limits:
    on 50 times as many, at an error rate of 1e-9.
    """
    count = integer("draws", draws, at_least=100, at_most=1e7)
    if within is not None:
        low = real("within", within[0])
        within = low, real("within", within[1], above=low)
    layout, entries = _flattened(arguments)
    return Scalar(MonteCarlo(sampler, layout, count, within).of(*entries))


@dataclass(frozen=True)
class _Callback(Routine):
    function: Callable[..., Any]
    layout: tuple[Any, ...]
    """For each argument `int`, `float` or the shape of an array."""
    cases = 40

    @property
    def name(self) -> str:
        name = str(getattr(self.function, "__name__", "")).strip("_")
        return name if name.isidentifier() else type(self).__name__.lower()

    def for_arguments(self, *arguments: Node) -> Self:
        """What is always whole reaches the function as an int."""
        layout, place = [], 0
        for kind in self.layout:
            is_array = isinstance(kind, tuple)
            layout.append(kind if is_array else int if is_whole(arguments[place]) else float)
            place += math.prod(kind) if is_array else 1
        return replace(self, layout=tuple(layout))

    def _unpacked(self, entries: Sequence[float] | Array) -> Iterator[Any]:
        rest = iter(entries)
        for kind in self.layout:
            if isinstance(kind, tuple):
                yield np.fromiter(rest, float, math.prod(kind)).reshape(kind)
            else:
                yield round(next(rest)) if kind is int else float(next(rest))

    def _measure(self, entries: Sequence[float] | Array, seed: int) -> tuple[float, float]:
        raise NotImplementedError

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        unknown = math.nan, math.nan
        pairs = [self._measure(x, seed) if np.isfinite(x).all() else unknown for x in arguments.T]
        values, errors = np.array(pairs).T
        return values, errors


@dataclass(frozen=True)
class Numeric(_Callback):
    error: float | None

    @property
    def doubt(self) -> str:  # type: ignore[override]
        return "" if self.error is not None else "numeric() was given no error to rely on"

    @property
    def proviso(self) -> str:  # type: ignore[override]
        return "trusting numeric()"

    def _measure(self, entries: Sequence[float] | Array, seed: int) -> tuple[float, float]:
        value = float(self.function(*self._unpacked(entries)))
        return value, (_USUAL_ERROR if self.error is None else self.error) * max(1, abs(value))

    def enclose(self, arguments: Sequence[Number], seed: int) -> Range:
        entries = np.array(_middles(arguments))
        value, error = self._measure(entries, seed)
        for index, argument in enumerate(map(span, arguments)):
            if not argument.low == argument.high == entries[index].item():
                # The function saw a rounded argument, which must not be held against the claim.
                nudged = entries.copy()
                nudged[index] *= 1 + float(FLOAT_DOUBT)
                error += abs(self._measure(nudged, seed)[0] - value) + float(FLOAT_DOUBT) * abs(
                    value
                )
        return _around(value, error)


@dataclass(frozen=True)
class MonteCarlo(_Callback):
    draws: int
    within: tuple[float, float] | None

    @property
    def doubt(self) -> str:  # type: ignore[override]
        return "" if self.within else "monte_carlo() was given no limits `within` to rely on"

    @property
    def proviso(self) -> str:  # type: ignore[override]
        return f"Monte Carlo at {'an' if self.within else 'a nominal'} error rate of {ERROR_RATE:g}"

    def _measure(self, entries: Sequence[float] | Array, seed: int) -> tuple[float, float]:
        # The same draws at every point give the search a smooth surface to climb.
        mean = Estimate.of_mean(self._drawn(entries, np.random.default_rng(seed)))
        return mean.value, mean.stderr

    def enclose(self, arguments: Sequence[Number], seed: int) -> Range:
        """From draws of this point's own, which played no part in choosing it."""
        entries = _middles(arguments)
        rng = np.random.default_rng([seed, 1, *np.array(entries).view(np.uint64).tolist()])
        with np.errstate(all="ignore"):
            draws = np.concatenate([self._drawn(entries, rng) for _ in range(_CONFIRMING_BATCHES)])
            mean = Estimate.of_mean(draws)
        if self.within:
            # The empirical Bernstein bound of Maurer and Pontil (2009), on both sides.
            nats, span = math.log(4 / _MISS), self.within[1] - self.within[0]
            radius = math.sqrt(2 * nats) * mean.stderr + 7 * span * nats / (3 * (len(draws) - 1))
        else:
            radius = -ndtri(_MISS / 2) * mean.stderr + _USUAL_ERROR * abs(mean.value)
        return _around(mean.value, radius)

    def _drawn(self, entries: Sequence[float] | Array, rng: np.random.Generator) -> Array:
        draws = np.asarray(self.function(rng, self.draws, *self._unpacked(entries)), dtype=float)
        if draws.shape != (self.draws,):
            raise InputError(f"The sampler must return {self.draws} numbers, got {draws.shape}.")
        if self.within and (stray := draws[draws != draws.clip(*self.within)]).size:
            raise InputError(f"The sampler drew {stray[0]}, which is not within {self.within}.")
        return draws


def _around(value: float, radius: float) -> Range:
    if not math.isfinite(value + radius):
        raise UndefinedError
    return exactly(arb(value, radius))


def _middles(arguments: Sequence[Number]) -> list[float]:
    return [float(span(argument).ball()) for argument in arguments]


def _flattened(arguments: Sequence[Any]) -> tuple[tuple[Any, ...], list[Node]]:
    layout: list[Any] = []
    entries: list[Node] = []
    for argument in arguments:
        if is_scalar(argument):
            layout.append(float)
            entries.append(as_node(argument))
        else:
            matrix = as_matrix(argument)
            # A matrix variable of size 1 arrives as a vector, as nothing tells the two apart.
            layout.append(matrix.shape[:1] if matrix.cols == 1 else matrix.shape)
            entries += (entry.node for entry in matrix)
    return tuple(layout), entries
