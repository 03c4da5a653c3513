"""`riskbounds bound`."""

from pathlib import Path
from typing import Any

from riskbounds.cli import model_options as shared
from riskbounds.cli.shell import option, shell
from riskbounds.core.records import Report
from riskbounds.guarantees.bounds import bound


def _run(plot: Path | None = None, plot_terms: Path | None = None, **options: Any) -> Report:
    shared.check_pictures(plot, plot_terms)
    report = bound(**options)
    shared.draw_pictures(report, plot, plot_terms)
    return report


command = shell(
    "bound",
    f"Evaluate the bounds on VI's excess risk.\n\n{shared.MODEL_HELP}",
    [
        shared.MODEL,
        option("n", "The sample size: 10000, a list 100,1000, or a range 1e2:1e8[:COUNT].", str),
        *shared.PLOT_OPTIONS,
        *shared.MODEL_OPTIONS,
    ],
    _run,
    shared_config=shared.CONFIG_KEYS,
)
