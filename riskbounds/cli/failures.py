"""Exit codes, and the one sentence that any failure comes to."""

import io
import os
import re
import sys
import traceback
from contextlib import suppress
from enum import IntEnum

import click

from riskbounds.core.errors import InputError, RiskboundsError
from riskbounds.core.text import QUOTATION, printable

_TRACEBACK = "RISKBOUNDS_TRACEBACK"
_LONGEST_CAUSE = 200
# What stands in quotes is a user's text, and stays as it is.
_OPTION = re.compile(rf"{QUOTATION}|`(\w+)`")


class ExitCode(IntEnum):
    DONE = 0
    VERDICT = 1
    BAD_INPUT = 2
    FAILED = 3
    INTERRUPTED = 130


def report_failure(error: BaseException, command: click.Command | None) -> ExitCode:
    """Say what went wrong, and give the exit code for it, which is never that of a verdict."""
    if os.environ.get(_TRACEBACK):
        complain("".join(traceback.format_exception(error)).rstrip())
    if isinstance(error, KeyboardInterrupt):
        complain("\nInterrupted.")
        return ExitCode.INTERRUPTED
    if isinstance(error, click.UsageError):
        usage = io.StringIO()
        error.show(usage)
        complain(usage.getvalue().rstrip())
        return ExitCode.BAD_INPUT
    complain(f"Error: {printable(with_flags(_sentence(error), command))}")
    return ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.FAILED


def complain(text: str) -> None:
    """Write to standard error. If that is lost too, the exit code must speak alone."""
    try:
        click.echo(text, err=True)
    except OSError:
        discard(sys.stderr.fileno())


def discard(descriptor: int) -> None:
    """Send a broken stream nowhere, as Python flushes it once more on exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        os.set_inheritable(descriptor, True)


def with_flags(message: str, command: click.Command | None) -> str:
    """Show the library's `option_name` as the command's --option-name, or its ARGUMENT."""
    parameters = command.params if command else []
    flags = {flag for parameter in parameters for flag in parameter.opts}
    arguments = {item.name: item for item in parameters if isinstance(item, click.Argument)}

    def spelled(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        if match[1] in arguments:
            return arguments[match[1]].human_readable_name
        flag = "--" + match[1].rstrip("_").replace("_", "-")
        return flag if flag in flags else match[0]

    return _OPTION.sub(spelled, message)


def _sentence(error: BaseException) -> str:
    if isinstance(error, RiskboundsError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The run ran out of memory: try a smaller problem, or fewer processes."
    cause = traceback.format_exception_only(error)[0].partition("\n")[0][:_LONGEST_CAUSE]
    return f"The run failed unexpectedly ({cause}); set {_TRACEBACK}=1 to see where."
