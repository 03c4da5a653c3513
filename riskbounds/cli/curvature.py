"""`riskbounds curvature`."""

from typing import Any

import click

import riskbounds
from riskbounds.cli.shell import option, shell
from riskbounds.cli.terminal import TakesFormula
from riskbounds.report.results import Report


def _run(loss: Any = None, **options: Any) -> Report:
    return riskbounds.curvature(loss, **options)


command = shell(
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
    kind=TakesFormula,
)
