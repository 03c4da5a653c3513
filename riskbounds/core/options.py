"""Options, which each part declares for itself with a default, a check and a line of help."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal, Self, TypeAlias

from riskbounds.core import validation

Check: TypeAlias = Callable[[str, Any], Any]
Kind: TypeAlias = Literal["number", "count", "text", "texts"]

MAX_COUNT = 10**15


def positive(name: str, value: object) -> float:
    # Far outside any real use, and far enough inside floating point that squares stay finite.
    return validation.real(name, validation.positive(name, value), at_least=1e-50, at_most=1e50)


def nonnegative(name: str, value: object) -> float:
    return validation.real(name, value, at_least=0) and positive(name, value)


def probability(name: str, value: object) -> float:
    return validation.real(name, value, above=0, below=1)


def unchecked(name: str, value: object) -> object:
    """For a value that only its part can judge, as it depends on other options."""
    return value


class Option(str):
    """The name of a keyword or flag, with its default, its help and its check.

    A part lists these in its `options`. An option equals its name, so it serves as a key.

    Parameters
    ----------
    name
        The keyword. The flag has dashes for its underscores.
    default
        The value when none is given.
    meaning
        One line of help.
    check
        A function of the name and a value, which returns the clean value or raises `InputError`.
        By default the value must be a positive number.
    kind
        How the command line reads it: "number", "count", "text", or "texts" if it can be repeated.

    Examples
    --------
    >>> from riskbounds import Option
    >>> Option("freedom", 4.0, "ν, the degrees of freedom.").checked(None)
    4.0
    """

    default: Any
    meaning: str
    check: Check
    kind: Kind

    def __new__(
        cls,
        name: str,
        default: Any = None,
        meaning: str = "",
        check: Check = positive,
        kind: Kind = "number",
    ) -> Self:
        option = super().__new__(cls, name)
        option.default, option.meaning, option.check, option.kind = default, meaning, check, kind
        return option

    @classmethod
    def whole(
        cls, name: str, default: int, meaning: str, *, at_least: int = 1, at_most: int = MAX_COUNT
    ) -> Self:
        """An option that is a whole number."""
        check = partial(validation.integer, at_least=at_least, at_most=at_most)
        return cls(name, default, meaning, check, "count")

    @classmethod
    def word(cls, name: str, default: str | None, meaning: str, words: Collection[str]) -> Self:
        """An option that is one of some words."""
        check = partial(validation.choice, allowed=words)
        return cls(name, default, f"{meaning}: {', '.join(words)}.", check, "text")

    def checked(self, value: object) -> Any:
        """The clean value. None stands for the default."""
        return self.default if value is None else self.check(str(self), value)
