"""The flags that `bound`, `samples` and `check` share, built from the library's `Setting`."""

import dataclasses
from pathlib import Path
from typing import Any

import click

from riskbounds.cli.shell import NUMBERS, PATH, option
from riskbounds.core.records import Report
from riskbounds.models.model import MODELS
from riskbounds.models.setting import Setting

MODEL_HELP = f"MODEL is one of {', '.join(MODELS)}."

CONFIG_KEYS = (
    *("n", "excess", "plot", "plot_terms"),
    *("replicates", "seed", "jobs", "scheduler", "cache", "posterior", "data"),
)
"""The commands' own options, which a config file may mix with the model's."""

PLOT_OPTIONS = [
    option("plot", "Draw the bounds against n, as .png, .pdf or .svg.", PATH),
    option("plot_terms", "Draw each bound's terms against n.", PATH),
]


def _flag(field: dataclasses.Field[Any]) -> click.Option:
    kind = field.metadata["kind"]
    default = "" if field.default is None else f"  [default: {field.default}]"
    meaning = field.metadata["help"] + default
    return option(
        field.name, meaning, NUMBERS if kind == "number" else str, multiple=kind == "texts"
    )


MODEL = click.Argument(["model"], required=False, metavar="MODEL")
MODEL_OPTIONS = [_flag(field) for field in dataclasses.fields(Setting)]


def check_pictures(*paths: Path | None) -> None:
    for path in filter(None, paths):
        from riskbounds.plots.style import check_picture_path

        check_picture_path(path)


def draw_pictures(report: Report, plot: Path | None, plot_terms: Path | None) -> None:
    if plot or plot_terms:
        from riskbounds.plots import pages, style

        for path, page in ((plot, pages.bounds_page), (plot_terms, pages.terms_page)):
            if path:
                style.save_figure(page(report), path)
