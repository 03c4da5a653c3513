"""Route a command's flat keywords to the parts that declare them, and flatten them back."""

import dataclasses
import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, cast

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.options import Option
from riskbounds.core.records import plain


class Part:
    """A value that its own options describe: a likelihood, a family or a kernel."""

    options: ClassVar[tuple[str, ...]] = ()
    """An `Option`, or just its name, for each argument that a keyword or flag can set."""

    @classmethod
    def from_options(cls, values: Mapping[str, Any]) -> Self:
        return cls(**values)

    def given_options(self) -> dict[str, Any]:
        """The values of `options` that make this part again."""
        return {str(name): getattr(self, name) for name in self.options}

    def with_options(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of these values that are its own options."""
        own = {name: value for name, value in values.items() if name in self.options}
        if dataclasses.is_dataclass(self) and all(name in vars(self) for name in own):
            return dataclasses.replace(self, **own)
        return self.from_options(self.given_options() | own) if own else self


_Part = TypeVar("_Part", bound=Part)


class Keywords:
    """The keywords of one call, which the parts read in turn. None stands for a default."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        # Python needs the underscore in `lambda_`.
        self.given = {name.rstrip("_"): value for name, value in given.items()}
        self.values: dict[str, Any] = {}

    def read(self, options: Sequence[str]) -> dict[str, Any]:
        """The clean value of each option. A bare name has no default, and is left out if absent."""
        for option in options:
            value = self.given.get(option)
            if option not in self.values and (isinstance(option, Option) or value is not None):
                checked = option.checked(value) if isinstance(option, Option) else value
                self.values[str(option)] = checked
        return {str(option): self.values[option] for option in options if option in self.values}

    def part(self, source: _Part | type[_Part]) -> _Part:
        """A part made from the keywords; or the user's own, which they must not contradict."""
        if isinstance(source, type):
            source = source.from_options(self.read(source.options))
        else:
            for name, value in plain(source.given_options()).items():
                typed = plain(self.given.get(name))
                if isinstance(typed, int | float | list) and typed != value:
                    kind = next(base for base in type(source).__mro__ if Part in base.__bases__)
                    owner = kind.__name__.lower()
                    validation.refuse(name, typed, f"left to the {owner}, which has {value}")
        self.values |= source.given_options()
        return source

    def chosen(self, option: Option, kinds: Mapping[str, type[_Part]]) -> _Part | type[_Part]:
        """The class that a word names; or the user's own object or subclass of one of them."""
        given = self.given.get(option)
        kind = given if isinstance(given, type) else type(given)
        words = [word for word, known in kinds.items() if issubclass(kind, known)]
        if not words:
            return kinds[self.read([option])[option]]
        self.values[str(option)] = words[-1]
        return cast("_Part | type[_Part]", given)

    def settle(self, name: str, value: Any, source: str) -> None:
        """Fix an option that the data decide."""
        if self.given.get(name) not in (None, value):
            raise InputError(f"`{name}` is {self.given[name]}, but {source}.")
        self.given[name] = value

    def unread(self, known: Callable[[], Iterable[Option]]) -> list[str]:
        """The keywords that no part has read. Each must still be a valid option of some part."""
        idle = [name for name in self.given if name not in self.values]
        options = {str(option): option for option in known()} if idle else {}
        for name in idle:
            if name not in options:
                close = difflib.get_close_matches(name, [*self.values, *options], n=1)
                hint = f"; did you mean `{close[0]}`?" if close else "."
                raise InputError(f"There is no option `{name}`{hint}")
            if not isinstance(self.given[name], Part):
                options[name].checked(self.given[name])
        return [name for name in idle if self.given[name] is not None]


def storable(value: Any) -> Any:
    """`value` as JSON holds it. An expression or a function is recorded by its text."""
    value = plain(value)
    if isinstance(value, dict):
        return {str(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
