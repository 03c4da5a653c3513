"""`riskbounds referee`."""

from typing import Any

import click

import riskbounds
from riskbounds.cli.shell import PATH, Picture, option, shell
from riskbounds.cli.terminal import TakesFormula
from riskbounds.report.results import Report


def _run(statement: Any = None, **options: Any) -> Report:
    return riskbounds.referee(statement, **options)


command = shell(
    "referee",
    "Prove or refute a PAC-Bayes theorem.\n\n"
    "STATEMENT is an inequality in risk, empirical, variance, empirical_variance, KL, n and delta, "
    "which may use kl(a, b) and klinv(a, c). It is claimed with probability 1 − δ, for all "
    "posteriors at once. The exit code is 1 if it is refuted.",
    [
        click.Argument(["statement"], required=False),
        option("fixed", "NAME=LOW:HIGH, chosen before the sample. Repeatable.", str, multiple=True),
        option("any", "NAME=LOW:HIGH, which may be tuned on it. Repeatable.", str, multiple=True),
        option("n", "A sample size, or a range such as 8:inf.  [default: all]", str),
        option("delta", "A value of δ, or a range such as 0:0.5.  [default: all]", str),
        option("loss_range", "The least and the largest loss.  [default: 0,1]", str),
        option("mean", "Claim it in the mean, for any algorithm.", None, is_flag=True),
        option("least", "Bracket the least valid value of the constant of this name.", str),
        option("seed", "The seed of the search.  [default: 0]"),
        option("recheck", "Check the witness or the proof of a saved result again.", PATH),
        Picture(
            "plot",
            "Draw how it fails, and its value beside Maurer's, as .png, .pdf or .svg.",
            "referee_page",
        ),
    ],
    _run,
    failed=lambda report: report.status == "refuted",
    kind=TakesFormula,
)
