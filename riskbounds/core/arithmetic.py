"""The operations that formulas are written in, so that each formula is written once."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, TypeVar


class Operand(Protocol):
    """What the numbers of every arithmetic can do.

    A float is no operand, since a ball made from 0.1 misses the number meant. Nor is there an
    order or a power: balls need not compare, and Arb's x**2 is NaN on a ball around 0.
    """

    def __neg__(self) -> Self: ...
    def __add__(self, other: Self | int, /) -> Self: ...
    def __radd__(self, other: Self | int, /) -> Self: ...
    def __sub__(self, other: Self | int, /) -> Self: ...
    def __rsub__(self, other: Self | int, /) -> Self: ...
    def __mul__(self, other: Self | int, /) -> Self: ...
    def __rmul__(self, other: Self | int, /) -> Self: ...
    def __truediv__(self, other: Self | int, /) -> Self: ...
    def __rtruediv__(self, other: Self | int, /) -> Self: ...


Value = TypeVar("Value", bound=Operand)
"""The numbers of one arithmetic: floats and arrays, Arb balls, terms or SymPy expressions."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_SEQUENCES = (tuple, list)


class Arithmetic(ABC, Generic[Value]):
    """What a formula may use besides +, −, ×, ÷ and whole-number literals.

    Every formula takes one as its first argument, `ops`, and works in it: `FLOATS` on floats and
    arrays, `BALLS` on Arb balls that enclose the true value, `SYMBOLS` on SymPy expressions, and
    `TERMS` on the terms of a claim. The other arguments may be plain numbers. They are named as in
    docs/notation.md, and a `spectrum` lists the prior's variances as pairs (value, multiplicity).

    Examples
    --------
    >>> from riskbounds.theory import BALLS, FLOATS, SYMBOLS, kl_divergence, point_cost
    >>> print(kl_divergence(FLOATS, 1, [(1, 3)]))
    0.5
    >>> point_cost(SYMBOLS, 0.1, 3)
    3/20
    >>> point_cost(BALLS, 0.1, 3)
    [0.150000000000000 +/- ...]
    """

    @abstractmethod
    def number(self, x: Value | float) -> Value:
        """Bring a Python number into this arithmetic. Its own values pass through."""

    @abstractmethod
    def between(self, low: float, high: float) -> Value:
        """A number known only to lie in [low, high]. Only balls keep the uncertainty."""

    @property
    @abstractmethod
    def pi(self) -> Value: ...

    @abstractmethod
    def log(self, x: Value | float) -> Value: ...

    @abstractmethod
    def log1p(self, x: Value | float) -> Value: ...

    @abstractmethod
    def exp(self, x: Value | float) -> Value: ...

    @abstractmethod
    def expm1(self, x: Value | float) -> Value: ...

    @abstractmethod
    def exp_gap(self, x: Value | float) -> Value:
        """eˣ − 1 − x, without the cancellation near 0."""

    @abstractmethod
    def sqrt(self, x: Value | float) -> Value: ...

    @abstractmethod
    def maximum(self, x: Value | float, y: Value | float) -> Value: ...

    @abstractmethod
    def minimum(self, x: Value | float, y: Value | float) -> Value: ...

    def lower_end(self, x: Value) -> Value:
        """A number with no uncertainty that is at most x. It keeps a loop from widening a ball."""
        return x

    def square(self, x: Value) -> Value:
        # Arb's x**2 is NaN on a ball around 0.
        return x * x

    def sum(self, values: Iterable[Value]) -> Value:
        return sum(values, self.number(0))


def formula(
    function: Callable[Concatenate[Arithmetic[Value], _Arguments], _Result],
) -> Callable[Concatenate[Arithmetic[Value], _Arguments], _Result]:
    """Bring a formula's arguments into its arithmetic, so that no step silently runs in floats.

    A term of a claim has no value in any other arithmetic, so it brings its own.
    """

    def own(ops: Arithmetic[Value], value: Any) -> Arithmetic[Value]:
        if isinstance(value, _SEQUENCES):
            return functools.reduce(own, value, ops)
        found: Arithmetic[Value] = getattr(value, "arithmetic", ops)
        return found

    def lift(ops: Arithmetic[Value], value: Any) -> Any:
        if isinstance(value, _SEQUENCES):
            return tuple(lift(ops, item) for item in value)
        return ops.number(value)

    @functools.wraps(function)
    def lifted(ops: Arithmetic[Value], /, *args: Any, **kwargs: Any) -> _Result:
        ops = own(ops, (*args, *kwargs.values()))
        named = {name: lift(ops, value) for name, value in kwargs.items()}
        return function(ops, *lift(ops, args), **named)

    return lifted
