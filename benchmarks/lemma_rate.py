"""The share of lemmas that `verify` proves: `python -m benchmarks.lemma_rate [FOLDER]`.

The lemmas in `lemmas/` are all true. Each names a work where it or its general form appears.
"""

import fnmatch
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.timing import timed
from riskbounds.verify.discovery import claim_files, opened

LEMMAS = Path(__file__).with_name("lemmas")


def rate(path: Path = LEMMAS, only: str = "*") -> Iterator[str]:
    """A line for each lemma, and then the share proved and the median processor time."""
    statuses: Counter[str] = Counter()
    seconds = []
    for file in claim_files(path):
        with opened(file) as claims:
            for claim in (each for each in claims if fnmatch.fnmatchcase(each.id, only)):
                run = timed(claim.check)
                statuses[run.result.status] += 1
                seconds.append(run.processor_seconds)
                yield f"{run.result.status:13}{seconds[-1]:6.1f} s  {file.stem}: {claim.id}"
    if not seconds:
        raise click.UsageError(f"No lemma in {path} matches {only!r}.")
    tally = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    yield (
        f"{statuses['proved'] / len(seconds):.0%} of {len(seconds)} lemmas proved ({tally}), "
        f"in a median of {statistics.median(seconds):.2g} s of processor time"
    )


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=LEMMAS)
@click.option("--only", default="*", help="Keep the lemmas whose name matches this pattern.")
def main(path: Path, only: str) -> None:
    """Check each lemma in PATH, and print the share that is proved."""
    for line in rate(path, only):
        click.echo(line)


if __name__ == "__main__":
    main()
