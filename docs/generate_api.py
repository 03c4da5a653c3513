"""Rewrite the reference in api.md from the public docstrings: python docs/generate_api.py."""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import docstring_parser

import riskbounds

PAGE = Path(__file__).with_name("api.md")
MARKER = "<!-- docs/generate_api.py writes all that follows, from the docstrings. -->\n"


def public(module: ModuleType = riskbounds) -> Iterator[tuple[str, str, Any]]:
    """The module, name and value of each public function and class."""
    members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    for name, value in members.items():
        if inspect.isfunction(value) or inspect.isclass(value):
            yield module.__name__, name, value
    for package in filter(inspect.ismodule, members.values()):
        yield from public(package)


def parsed(value: Any) -> docstring_parser.Docstring:
    """Its docstring, with those of a class's fields among the parameters."""
    return docstring_parser.parse_from_object(value, docstring_parser.DocstringStyle.NUMPYDOC)


def signature(function: Any) -> str:
    """The arguments and their defaults, without the types."""
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def entry(name: str, value: Any) -> str:
    """One function or class, as Markdown."""
    doc = parsed(value)
    blocks = [f"### `{name}`"]
    if inspect.isfunction(value):
        call = textwrap.fill(name + signature(value), 96, subsequent_indent="    ")
        blocks.append(f"```text\n{call}\n```")
    params = [each for each in doc.params if not str(each.type_name).startswith("ClassVar")]
    items = [_item(f"`{each.arg_name}`", each.type_name, each.description) for each in params]
    items += [_item("Returns", each.type_name, each.description) for each in doc.many_returns]
    items += [_item("Raises", each.type_name, each.description) for each in doc.raises]
    remarks = [each.description for each in doc.meta if each.args[0] in ("notes", "references")]
    blocks += [doc.short_description, doc.long_description, "\n".join(items), *remarks]
    if example := (inspect.getdoc(value) or "").partition("Examples\n--------\n")[2]:
        blocks.append(f"```pycon\n{example}\n```")
    return "\n\n".join(filter(None, blocks))


def page() -> str:
    """The page's own introduction, followed by the reference."""
    blocks, current = [PAGE.read_text("utf-8").partition(MARKER)[0] + MARKER.rstrip()], None
    for module, name, value in public():
        if module != current:
            blocks.append(f"## `{(current := module)}`")
        blocks.append(entry(name, value))
    return "\n\n".join(blocks) + "\n"


def _item(name: str, kind: str | None, description: str | None) -> str:
    typed = f"{name} ({kind})" if kind else name
    return textwrap.fill(f"- {typed}: {' '.join((description or '').split())}", 100, **_HANGING)


_HANGING = {"subsequent_indent": "  ", "break_on_hyphens": False, "break_long_words": False}

if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
