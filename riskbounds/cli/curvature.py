"""`riskbounds curvature`."""

import re
from typing import Any

import click

import riskbounds
from riskbounds.cli.shell import option, shell
from riskbounds.cli.terminal import Command
from riskbounds.report.results import Report


class _MinusIsNoFlag(Command):
    """A log loss often starts with a minus sign. A space before it keeps it an argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spaced = [" " + word if re.match(r"-(?!-|h$)", word) else word for word in args]
        return super().parse_args(ctx, spaced)


def _run(loss: Any = None, **options: Any) -> Report:
    return riskbounds.curvature(loss, **options)


_shell = shell(
    "curvature",
    "Prove bounds on the curvature, slope and range of LOSS, an expression in the score f.",
    [
        click.Argument(["loss"], required=False),
        option(
            "where",
            "NAME=VALUE for another symbol: nu=4, y=-1,1, nu=3:5 or y=real. f=-5:5 confines the "
            "score. Repeatable.",
            str,
            multiple=True,
        ),
        option("smoothing", "α: study −log((1−α)exp(−LOSS) + α) instead.  [default: 0]"),
    ],
    _run,
)
command = _MinusIsNoFlag(
    _shell.name, callback=_shell.callback, params=_shell.params, help=_shell.help
)
