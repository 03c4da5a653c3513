"""`riskbounds samples`."""

from riskbounds.cli import model_options as shared
from riskbounds.cli.shell import Picture, option, shell
from riskbounds.guarantees.sample_sizes import samples

command = shell(
    "samples",
    f"Find the least n that guarantees an excess risk.\n\n{shared.MODEL_HELP}",
    [
        shared.MODEL,
        option("excess", "The wanted excess risk."),
        shared.SWEEP,
        Picture("plot", "Draw the least n against the swept option.", "bounds_page"),
        *shared.MODEL_OPTIONS,
    ],
    samples,
    shared_config=shared.CONFIG_KEYS,
)
