"""Show on standard error what is being done, once it has taken a second.

An activity with `show` opens the display, if standard error is a terminal. Every one that runs
meanwhile joins it, so code far down can report progress without being told to.
"""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from riskbounds.core.text import printable

if TYPE_CHECKING:
    from rich.table import Table

_Item = TypeVar("_Item")
_DELAY_SECONDS = 1.0


@dataclass(eq=False)
class Activity:
    """Work in progress, of which `done` parts out of `total` are finished."""

    description: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=time.monotonic)


_activities: list[Activity] = []
_display_open = threading.Lock()


@contextmanager
def working(
    description: str, *, total: int | None = None, show: bool = False
) -> Iterator[Activity]:
    """A line with a spinner and the time so far, and a bar if there is a `total`."""
    activity = Activity(description, total)
    _activities.append(activity)
    try:
        with _display() if show and sys.stderr and sys.stderr.isatty() else nullcontext():
            yield activity
    finally:
        _activities.remove(activity)


def tracked(
    items: Iterable[_Item], description: str, *, total: int, show: bool = False
) -> Iterator[_Item]:
    """`items`, with a bar that advances as they are consumed."""
    with working(description, total=total, show=show) as activity:
        for item in items:
            yield item
            activity.done += 1


@contextmanager
def _display() -> Iterator[None]:
    if not _display_open.acquire(blocking=False):
        yield
        return
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=[finished], daemon=True)
    try:
        painter.start()
        yield
    finally:
        finished.set()
        _display_open.release()
        painter.join()


def _paint(finished: threading.Event) -> None:
    if finished.wait(_DELAY_SECONDS):
        return
    # Quick commands never pay for this import.
    from rich.console import Console
    from rich.live import Live

    live = Live(
        console=Console(stderr=True),
        get_renderable=_lines,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with suppress(OSError), live:
        finished.wait()


def _lines() -> "Table":
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    grid, now = Table.grid(padding=(0, 1)), time.monotonic()
    for each in [each for each in _activities if now - each.started > _DELAY_SECONDS / 2]:
        spinner = Spinner("line")
        spinner.start_time = each.started
        row = [Text(printable(each.description)), str(timedelta(seconds=int(now - each.started)))]
        bar = [ProgressBar(each.total, each.done, width=30), f"{each.done}/{each.total}"]
        grid.add_row(spinner, *row, *(bar if each.total else []))  # type: ignore[arg-type]
    return grid
