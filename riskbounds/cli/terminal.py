"""Print a report for people: a summary that fits one screen, or every table."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from riskbounds.cli.failures import discard, with_flags
from riskbounds.core.errors import InputError, RiskboundsError
from riskbounds.report.tables import Table
from riskbounds.report.views import SCREEN_LINES, SCREEN_WIDTH, View

if TYPE_CHECKING:
    from riskbounds.report.results import Tabulated

_MORE = "More with --details."
_NARROWEST = 40


class Command(click.Command):
    """A command whose --help fails to print just as a result does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _writing():
            return super().parse_args(ctx, args)
        raise click.exceptions.Exit  # the reader has left


class TakesFormula(Command):
    """A formula may start with a minus sign. A space before it keeps it an argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spaced = [" " + word if re.match(r"-(?!-|h$)", word) else word for word in args]
        return super().parse_args(ctx, spaced)


@contextmanager
def printing() -> Iterator[None]:
    """Print a result, or say why it cannot be."""
    if sys.__stdout__ is None or sys.stdout.closed:
        raise RiskboundsError("Standard output is closed, so the result cannot be printed.")
    with _writing():
        yield


def print_report(report: "Tabulated", command: click.Command, *, details: bool) -> None:
    """Print the headline and the brief tables; with `details`, all the tables."""

    def view(tables: Iterable[Table]) -> View:
        flagged = [
            replace(table, notes=[with_flags(note, command) for note in table.notes])
            for table in tables
        ]
        return View(with_flags(report.headline(), command), flagged)

    columns = max(shutil.get_terminal_size().columns, _NARROWEST) if _on_terminal() else None
    if details:
        print_tables(view(report.tables()).blocks(), columns)
        return
    # The full tables can take longer to make than the result did, so they are not compared.
    brief = view(report.brief())
    summary = brief.abridged(SCREEN_LINES - 1, SCREEN_WIDTH)
    print_tables(summary.blocks(), min(columns or SCREEN_WIDTH, SCREEN_WIDTH))
    if summary != brief or report.has_details:
        click.echo(_MORE)


def print_tables(tables: Iterable[Table], width: int | None) -> None:
    """Print tables folded to `width`, with their titles in bold on a terminal."""
    colour = _on_terminal() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    for index, table in enumerate(tables):
        title, text = Table(table.title).as_text(width), table.as_text(width)
        styled = click.style(title, bold=True) + text.removeprefix(title)
        click.echo("\n" * bool(index) + styled, color=colour)


@contextmanager
def _writing() -> Iterator[None]:
    """A reader that leaves early, as `head` does, is no failure. A full disk is."""
    try:
        yield
    except OSError as error:
        with suppress(OSError):
            discard(sys.stdout.fileno())
        # On Windows, writing to a closed pipe is an "invalid argument".
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def _on_terminal() -> bool:
    return sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
