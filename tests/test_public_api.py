"""The public API is kept for good, so every change to it must show in public_api.txt.

After adding to it, run this file to rewrite that list. No line may be lost, except to gain an
optional argument.
"""

import dataclasses
import inspect
from pathlib import Path

import riskbounds
from riskbounds.cli.main import COMMANDS, cli
from riskbounds.core.records import Record
from riskbounds.guarantees.setup import all_options

PINNED = Path(__file__).with_name("public_api.txt")
MANUAL = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8").partition("<!--")[0]


def signature(function):
    parts, starred = [], False
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            parts.append("*")
        starred |= parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        if not isinstance(parameter.default, str | int | float | None | type):
            parameter = parameter.replace(default="…")
        parts.append(str(parameter.replace(annotation=parameter.empty)))
    return f"({', '.join(parts)})"


def members(kind):
    """A result's fields or another class's arguments, and the members that the manual names."""
    fields = dataclasses.fields(kind) if issubclass(kind, Record) else ()
    built = inspect.isfunction(kind.__init__) and not fields
    named = [name for name in dir(kind) if f"`{name}`" in MANUAL or f"`{name}(" in MANUAL]
    names = {*named, *(field.name for field in fields)}
    return f"{signature(kind) if built else ''}: {' '.join(sorted(names))}".rstrip()


def described(module):
    for name in sorted(module.__all__):
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield from described(value)
        elif inspect.isclass(value):
            yield f"class {path}{members(value)}"
        else:
            yield path + (signature(value) if inspect.isfunction(value) else "")


def public_api():
    yield from described(riskbounds)
    yield from sorted(f"option {option}={option.default!r}" for option in all_options())
    for name in COMMANDS:
        flags = sorted(
            flag for option in cli.get_command(None, name).params for flag in option.opts
        )
        yield f"riskbounds {name} {' '.join(flags)}"


def test_the_public_api_is_the_pinned_one():
    assert list(public_api()) == PINNED.read_text("utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("".join(line + "\n" for line in public_api()), "utf-8")
