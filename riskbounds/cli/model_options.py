"""The flags that the commands on a model share, built from the options that its parts declare."""

import click

from riskbounds.cli.shell import NUMBERS, PATH, Picture, option
from riskbounds.cli.table_options import TABLE_OPTIONS
from riskbounds.core.options import Option
from riskbounds.guarantees.setup import all_options
from riskbounds.models.catalogue import MODELS

MODEL_HELP = f"MODEL is one of {', '.join(MODELS)}."

CONFIG_KEYS = (
    *("n", "excess", "plot", "plot_terms", "curves"),
    *("replicates", "seed", "jobs", "scheduler", "cache", "posterior", "components", "data"),
    *("population", "sweep", "effort", "well_specified", "least", "claims", "claim"),
    *(str(flag.name) for flag in TABLE_OPTIONS),
)
"""The commands' own options, which a config file may mix with the model's."""

PLOT_OPTIONS = [
    Picture(
        "plot",
        "Draw the bounds against n or the swept option, as .png, .pdf or .svg.",
        "bounds_page",
    ),
    Picture("plot_terms", "Draw each bound's terms against n.", "terms_page"),
    option("curves", "The bounds to draw, as in paper,sharp,mine.", str, metavar="NAMES"),
]


RUN_OPTIONS = [
    option("seed", "The seed of every random choice.  [default: 0]"),
    option("posterior", "gaussian, or boosted for a mixture.  [default: gaussian]", str),
    option("components", "The most atoms in a boosted mixture.  [default: 3]"),
    option("jobs", "How many processes to use.  [default: all cores]"),
    option("scheduler", "A Dask scheduler to send the work to.", str, metavar="ADDRESS"),
    option("cache", "A folder that keeps finished work, so that a run can resume.", PATH),
]
SWEEP = option(
    "sweep",
    "Vary an option, as in dim=5,50,500 or eta=0.001:10[:COUNT]. Give it twice for a grid.",
    str,
    multiple=True,
    metavar="NAME=VALUES",
)
_BOUND = click.Option(
    ["--bound", "--bounds", "bounds"],
    help="A bound of your own, as in 'mine=2*dim/n' or 'mine=log(1/delta)/n; bayes'. Repeatable.",
    multiple=True,
    metavar="NAME=FORMULA",
)
CLAIM = click.Option(
    ["--claim", "--claims", "claims"],
    help="A relation of your own, as in 'gap=risk - empirical <= sqrt(KL/n)'. Repeatable.",
    multiple=True,
    metavar="NAME=RELATION",
)


def _flag(declared: Option) -> click.Option:
    default = "" if declared.default is None else f"  [default: {declared.default}]"
    kind = NUMBERS if declared.kind in ("number", "count") else str
    return option(
        str(declared), declared.meaning + default, kind, multiple=declared.kind == "texts"
    )


MODEL = click.Argument(["model"], required=False, metavar="MODEL")
MODEL_OPTIONS = [_BOUND, *map(_flag, all_options())]
