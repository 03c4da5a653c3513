"""The flags that `bound`, `samples` and `check` share, built from the library's `Setting`."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from riskbounds.cli.shell import NUMBERS, PATH, option
from riskbounds.cli.table_options import TABLE_OPTIONS
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.models.model import MODELS
from riskbounds.models.setting import Setting

MODEL_HELP = f"MODEL is one of {', '.join(MODELS)}."

CONFIG_KEYS = (
    *("n", "excess", "plot", "plot_terms"),
    *("replicates", "seed", "jobs", "scheduler", "cache", "posterior", "components", "data"),
    *(str(flag.name) for flag in TABLE_OPTIONS),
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


def with_pictures(run: Callable[..., BoundReport]) -> Callable[..., BoundReport]:
    """`run`, also taking --plot and --plot-terms. Their paths are tried before the work starts."""

    def drawing(
        plot: Path | None = None, plot_terms: Path | None = None, **options: Any
    ) -> BoundReport:
        if not (plot or plot_terms):
            return run(**options)
        from riskbounds.plots import pages, style

        asked = ((plot, pages.bounds_page), (plot_terms, pages.terms_page))
        pictures = {path: page for path, page in asked if path}
        for path in pictures:
            style.check_picture_path(path)
        report = run(**options)
        for path, page in pictures.items():
            style.save_figure(page(report), path)
        return report

    return drawing
