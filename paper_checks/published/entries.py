"""Read bounds.toml, and set it as the tables of docs/published.md."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BOUNDS = Path(__file__).with_name("bounds.toml")


@dataclass(frozen=True)
class Entry:
    name: str
    source: str
    statement: str
    verdict: str
    with_constant: str = ""
    """The statement with a constant C, which is `printed` in the source. Empty if not sought."""
    printed: str = ""
    lower: float = 0.0
    """Every positive C up to it is refuted. 0 if none is."""
    upper: float | None = None
    """This C is proved."""
    options: dict[str, Any] = field(default_factory=dict)

    def flags(self) -> str:
        pairs = self.options.items()
        return " ".join(f"--{key}" if value is True else f"--{key} {value}" for key, value in pairs)


def entries() -> list[Entry]:
    stored = tomllib.loads(BOUNDS.read_text("utf-8"))
    return [Entry(name, **values) for name, values in stored.items()]


def verdicts(listed: list[Entry]) -> str:
    rows = [
        [x.name, x.source, f"`{x.statement}`" + f" `{x.flags()}`" * bool(x.options), x.verdict]
        for x in listed
    ]
    return _table(["name", "source", "statement", "verdict"], rows)


def constants(listed: list[Entry]) -> str:
    rows = [
        [x.name, f"`{x.with_constant}`", x.printed, _figure(x.lower), _figure(x.upper)]
        for x in listed
        if x.with_constant
    ]
    return _table(["name", "with a constant", "printed", "refuted up to", "proved at"], rows)


def _figure(value: float | None) -> str:
    return f"{value:,.9g}" if value else "none"


def _table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
