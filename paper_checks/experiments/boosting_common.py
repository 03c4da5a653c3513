"""What the boosting experiments share: options, reading arrays, and printing."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from rich import box
from rich.console import Console
from rich.table import Table

Array = NDArray[np.float64]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)


def components_option(default: int) -> Callable[..., Any]:
    meaning = "The most atoms in a mixture."
    limits = click.IntRange(1, 100)
    return click.option(
        "--components", type=limits, default=default, show_default=True, help=meaning
    )


def read_arrays(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Array]:
    """The named arrays of an .npz file, with the optional ones if it has them all."""
    if not zipfile.is_zipfile(path):
        raise click.UsageError(f"{path} is not an .npz file.")
    try:
        with np.load(path) as stored:
            names = [*required, *(optional if set(optional) <= set(stored) else ())]
            arrays = [stored[name].astype(float) for name in names]
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise click.UsageError(f"{path} must hold numbers named {', '.join(required)}.") from error
    for name, array in zip(names, arrays, strict=True):
        if not (array.size and np.isfinite(array).all()):
            raise click.UsageError(
                f"{name} in {path} is empty, or has a number that is not finite."
            )
    return arrays


def show(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *notes: str) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False)
    console.width = console.width if console.is_terminal else 140
    console.print(title, table, *notes, "", sep="\n")
