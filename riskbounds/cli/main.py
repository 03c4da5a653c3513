"""The `riskbounds` command. Each subcommand is a module here, imported only when it runs."""

import importlib
import os
import re
import sys
from typing import Any

import click

from riskbounds.core.display import printable
from riskbounds.core.errors import RiskboundsError
from riskbounds.core.version import VERSION

COMMANDS = ("bound", "samples", "check", "verify", "curvature", "certify")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"riskbounds.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RiskboundsError as error:
            message = with_flags(str(error), self.get_command(ctx, ctx.invoked_subcommand or ""))
            click.echo(f"Error: {printable(message)}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            # Click would exit with 1, which here means that a bound was violated.
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


def with_flags(message: str, command: click.Command | None) -> str:
    """Show the library's `option_name` as the command's --option-name, or its ARGUMENT."""
    parameters = command.params if command else []
    flags = {flag for parameter in parameters for flag in parameter.opts}
    arguments = {item.name: item for item in parameters if isinstance(item, click.Argument)}

    def spelled(match: re.Match[str]) -> str:
        if match[1] in arguments:
            return arguments[match[1]].human_readable_name
        flag = "--" + match[1].rstrip("_").replace("_", "-")
        return flag if flag in flags else match[0]

    return re.sub(r"`(\w+)`", spelled, message)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="riskbounds")
def cli() -> None:
    """Compute and verify excess-risk bounds for variational inference."""


def main() -> None:
    # Reports hold Greek letters, which a legacy encoding must not garble in a file, or crash on.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            settled = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if settled else "utf-8", errors="backslashreplace")
    cli(prog_name="riskbounds")
