"""`riskbounds certify`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import riskbounds
from riskbounds.certificates.certificate import Certificate
from riskbounds.certificates.certification import certify
from riskbounds.certificates.results import Recheck
from riskbounds.cli.shell import PATH, option, shell
from riskbounds.cli.table_options import TABLE_OPTIONS
from riskbounds.core.errors import InputError
from riskbounds.report.results import Report
from riskbounds.tables.dataset import READING_OPTIONS
from riskbounds.tables.raw import FORMAT_OPTIONS


def _run(
    data: Path | None = None,
    predict: Path | None = None,
    recheck: Path | None = None,
    **options: Any,
) -> Report:
    if not isinstance(data, Path):
        raise InputError("Give the table's file, as in: riskbounds certify FILE.")
    if predict and recheck:
        raise InputError("Give `predict` or `recheck`, not both.")
    if predict:
        certificate = _saved(predict, "predict", options, ("missing", *FORMAT_OPTIONS))
        return _naming(certificate.predictions(data, **options), predict)
    if recheck:
        certificate = _saved(
            recheck, "recheck", options, (*READING_OPTIONS, "group", "independent")
        )
        return _naming(certificate.recheck(data, **options), recheck)
    return certify(data, **options)


def _naming(report: Report, certificate: Path) -> Report:
    """The report with its certificate in its setting, so that it can be run again."""
    return replace(report, setting=report.setting | {report.command: str(certificate)})


def _saved(path: Path, use: str, options: dict[str, Any], allowed: tuple[str, ...]) -> Certificate:
    if idle := [name for name in options if name not in allowed]:
        raise InputError(f"`{idle[0]}` cannot go with `{use}`: the certificate settles it.")
    saved = riskbounds.load(path)
    if not isinstance(saved, Certificate):
        raise InputError(f"{path} holds a result of {saved.command}, not a certificate.")
    return saved


command = shell(
    "certify",
    "Fit a model to the table in FILE, and bound its error on new rows.\n\n"
    "FILE is CSV, TSV or space-separated text (gzipped or not), xlsx, ARFF, LIBSVM or npz. "
    "--output NAME.json saves a certificate for --predict and --recheck.",
    [
        click.Argument(["data"], type=PATH, required=False, metavar="FILE"),
        option(
            "predictor",
            "gibbs for a posterior with a PAC-Bayes bound, or point for one fixed model with a "
            "hold-out bound. [default: gibbs]",
            str,
        ),
        option("model", "linear or sparse-gp. [default: linear]", str),
        option(
            "basis",
            "What a linear model sums: the plain inputs, or curves in each. "
            "[default: plain; curves for point]",
            str,
        ),
        option(
            "loss",
            "zero-one, miss or log. [default: zero-one for two classes, and otherwise miss]",
            str,
        ),
        option(
            "tolerance",
            "The error past which a prediction is a miss. "
            "[default: half the target's standard deviation]",
        ),
        option("smoothing", "α of the log loss. [default: 0.01]"),
        option("kernel", "rbf, matern12, matern32 or matern52. [default: rbf]", str),
        option("inducing", "The number of inducing points. [default: 200]"),
        option(
            "prior_fraction",
            "The share of rows that make the prior. [default: 0.25, up to 50,000 rows]",
        ),
        option("delta", "δ: the chance that the guarantee fails. [default: 0.05]"),
        option("seed", "The seed of the shuffle. [default: 0]"),
        option(
            "group",
            "The column that says whose each row is, such as a subject. The bound is then for a "
            "row of a new group.",
            str,
            metavar="COLUMN",
        ),
        option(
            "independent",
            "Which rows are independent draws, if you know: all, or the distinct ones. "
            "[default: allow for copies; refuse repeated measures]",
            str,
        ),
        *TABLE_OPTIONS,
        option("predict", "Predict FILE's rows with this saved certificate.", PATH),
        option("recheck", "Check this saved certificate against FILE; exit 1 if it fails.", PATH),
    ],
    _run,
    failed=lambda report: isinstance(report, Recheck) and not report.confirmed,
)
