"""`riskbounds bound`."""

from riskbounds.cli import model_options as shared
from riskbounds.cli.shell import option, shell
from riskbounds.guarantees.bounds import bound

command = shell(
    "bound",
    f"Evaluate the bounds on VI's excess risk.\n\n{shared.MODEL_HELP}",
    [
        shared.MODEL,
        option("n", "The sample size: 10000, a list 100,1000, or a range 1e2:1e8[:COUNT].", str),
        shared.SWEEP,
        *shared.PLOT_OPTIONS,
        *shared.MODEL_OPTIONS,
    ],
    bound,
    shared_config=shared.CONFIG_KEYS,
)
