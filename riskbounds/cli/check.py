"""`riskbounds check`."""

from functools import partial

from riskbounds.cli import model_options as shared
from riskbounds.cli.shell import PATH, option, shell
from riskbounds.cli.table_options import TABLE_OPTIONS
from riskbounds.simulation.cross_check import check

command = shell(
    "check",
    f"Run VI, and set its excess risk beside the bounds.\n\n{shared.MODEL_HELP}",
    [
        shared.MODEL,
        option("n", "The sample sizes: a list 100,1000, or a range 1e2:1e5[:COUNT].", str),
        option("excess", "Also find the least n that guarantees this excess risk."),
        shared.SWEEP,
        *shared.PLOT_OPTIONS,
        option("replicates", "How many samples to fit at each n.  [default: 100]"),
        *shared.RUN_OPTIONS,
        option("data", "A table whose rows are the population.  [default: simulated]", PATH),
        option(
            "population", "A JSON file of points, targets and weights, or a saved attack.", PATH
        ),
        *TABLE_OPTIONS,
        shared.CLAIM,
        *shared.MODEL_OPTIONS,
    ],
    partial(check, progress=True),
    failed=lambda report: report.violated,
    shared_config=shared.CONFIG_KEYS,
)
