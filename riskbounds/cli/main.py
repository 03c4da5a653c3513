"""The `riskbounds` command. Each subcommand is a module here, imported only when it runs."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from riskbounds.cli.failures import discard, report_failure
from riskbounds.cli.terminal import Command
from riskbounds.core.garbage import collect_rarely
from riskbounds.core.version import VERSION

COMMANDS = ("bound", "samples", "check", "attack", "verify", "referee", "curvature", "certify")


class _LazyGroup(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"riskbounds.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failures_reported(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failures_reported(ctx):
            return super().invoke(ctx)


@contextmanager
def _failures_reported(ctx: click.Context) -> Iterator[None]:
    """Python and Click would both exit with 1, which here is a verdict."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except BaseException as error:  # a user's code may even call sys.exit
        module = sys.modules.get(f"riskbounds.cli.{ctx.invoked_subcommand}")
        ctx.exit(report_failure(error, getattr(module, "command", None)))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="riskbounds")
def cli() -> None:
    """Compute and verify excess-risk bounds for variational inference."""


def _reopen_closed_streams() -> None:
    """Libraries expect all three, and the next file opened would take a closed one's place."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            discard(descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w" if descriptor else "r", closefd=False))


def main() -> None:
    _reopen_closed_streams()
    # Reports hold Greek letters, which a legacy encoding must not garble in a file, or crash on.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            settled = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if settled else "utf-8", errors="backslashreplace")
    collect_rarely()
    cli(prog_name="riskbounds")
