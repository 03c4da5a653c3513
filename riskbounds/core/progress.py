"""Progress bars on standard error, for work that takes a while."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def tracked(items: Iterable[_Item], description: str, *, total: int, show: bool) -> Iterator[_Item]:
    """`items`, with a bar that advances as they are consumed."""
    if not show:
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(
        items,
        escape(description),
        total=total,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
