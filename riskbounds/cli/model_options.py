"""The flags that `bound`, `samples` and `check` share, built from the library's `Setting`."""

import dataclasses
from typing import Any

import click

from riskbounds.cli.shell import NUMBERS, Picture, option
from riskbounds.cli.table_options import TABLE_OPTIONS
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
    Picture("plot", "Draw the bounds against n, as .png, .pdf or .svg.", "bounds_page"),
    Picture("plot_terms", "Draw each bound's terms against n.", "terms_page"),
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
