"""What the experiments share as commands: errors, options, progress bars and printing."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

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
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)


def components_option(default: int) -> Callable[..., Any]:
    meaning = "The most atoms in a mixture."
    limits = click.IntRange(1, 100)
    return click.option(
        "--components", type=limits, default=default, show_default=True, help=meaning
    )


def progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )


def show(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *notes: str) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False)
    console.width = console.width if console.is_terminal else 140
    console.print(title, table, *notes, "", sep="\n")
