"""`riskbounds attack`."""

from functools import partial

from riskbounds.cli import model_options as shared
from riskbounds.cli.shell import option, shell
from riskbounds.simulation.attack.command import attack

command = shell(
    "attack",
    f"Search for the data on which a bound fails.\n\n{shared.MODEL_HELP}",
    [
        shared.MODEL,
        option("n", "The sample sizes: a list 100,1000, or a range 1e2:1e6[:COUNT].", str),
        option("well_specified", "Keep to data that come from the model.", None, is_flag=True),
        option("least", "Find the lower end of this constant in your claim.", str, metavar="NAME"),
        option("effort", "A factor on the work, up to a minute of one core a size.  [default: 1]"),
        option("replicates", "How many fresh samples judge.  [default: as --effort allows]"),
        shared.SWEEP,
        *shared.PLOT_OPTIONS,
        *shared.RUN_OPTIONS,
        shared.CLAIM,
        *shared.MODEL_OPTIONS,
    ],
    partial(attack, progress=True),
    failed=lambda report: report.violated,
    shared_config=shared.CONFIG_KEYS,
)
