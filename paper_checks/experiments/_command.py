"""What the two-level experiments share as commands: errors, options and progress bars."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from rich.console import Console
from rich.progress import track

import riskbounds

Item = TypeVar("Item")


class Experiment(click.Command):
    """A command that shows its defaults, and reports bad input without a traceback."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.context_settings["show_default"] = True

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except riskbounds.RiskboundsError as error:
            raise click.UsageError(str(error)) from error


class Output(click.Path):
    """A file to write, refused before the work starts if its folder or suffix is wrong."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if path.suffix.lower() not in self.suffixes or not path.parent.is_dir():
            self.fail(f"{path} must end in {', '.join(self.suffixes)}, in a folder that exists.")
        return path


PICTURE = Output(".png", ".pdf", ".svg")
# A standard error needs two.
TRIALS = click.IntRange(2, 10_000)


def progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )
