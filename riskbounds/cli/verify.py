"""`riskbounds verify`."""

from typing import Any

import click

from riskbounds.cli.shell import PATH, option, shell
from riskbounds.report.results import Report


def _run(paths: Any = None, **options: Any) -> Report:
    # SciPy and Hypothesis are slow to import, and `riskbounds --help` loads this module.
    from riskbounds.verify.runner import run

    return run(paths, progress=True, **options)


command = shell(
    "verify",
    "Prove, test or refute the claims in files or folders.\n\n"
    "This runs the Python in PATHS, as pytest does: check only files that you trust. "
    "It exits with 1 if some claim's status is not the one that the claim expects.",
    [
        click.Argument(["paths"], nargs=-1, type=PATH),
        option("only", "Check only the claims whose id matches a pattern, as in 'lemma_4*'.", str),
        option("seed", "The seed of the search. Default: 0."),
        option("jobs", "How many processes to use. Default: all cores."),
        option("proofs", "Write each proof to this folder, as JSON.", PATH),
        option("recheck", "Check the proofs in this folder, and run no claim.", PATH),
    ],
    _run,
    failed=lambda report: bool(report.unexpected),
)
