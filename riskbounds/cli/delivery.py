"""Hand a finished result to each of its destinations, whatever becomes of the others."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from riskbounds.cli.failures import ExitCode, complain, report_failure
from riskbounds.core.errors import InputError
from riskbounds.report.results import Report


@dataclass(frozen=True)
class Destination:
    """Somewhere that a result goes. It is `whole` if it gets all of it, as JSON."""

    send: Callable[[Any], None]
    whole: bool = False


def refuse_overwriting(written: Mapping[str, Path], others: Mapping[str, Any]) -> None:
    """Refuse, before the work, to write a file that another option also names."""
    for name, path in written.items():
        for other, value in {**others, **written}.items():
            paths = value if isinstance(value, list | tuple) else [value]
            if other != name and any(_holds(path, each) for each in paths):
                raise InputError(f"`{name}` would replace {path}, which `{other}` also uses.")


def deliver(
    report: Report, destinations: Sequence[Destination], command: click.Command
) -> ExitCode:
    """Try every destination. If one fails and none has the whole result, keep a copy of it."""
    code, safe = ExitCode.DONE, False
    for destination in destinations:
        try:
            destination.send(report)
            safe |= destination.whole
        except (Exception, KeyboardInterrupt) as error:
            code = max(code, report_failure(error, command))
    if code and not safe:
        _keep_copy(report, folders=(None, os.curdir))
    return code


def _keep_copy(report: Report, folders: Iterable[str | None]) -> None:
    for folder in folders:
        with suppress(OSError):
            prefix = f"riskbounds-{report.command}-"
            descriptor, name = tempfile.mkstemp(".json", prefix, folder)
            os.close(descriptor)
            try:
                report.save(name)
            except Exception:  # the first failure has been reported, and is the one that matters
                Path(name).unlink()
            else:
                complain(f"The whole result is kept in {name}")
                return


def _holds(path: Path, other: object) -> bool:
    """Whether `other` is this file, or would have to be inside it."""
    return isinstance(other, Path) and any(_same_file(path, p) for p in (other, *other.parents))


def _same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        # Neither need exist yet, and many file systems ignore case.
        return os.path.realpath(path).casefold() == os.path.realpath(other).casefold()
