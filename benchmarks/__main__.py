"""Run the benchmarks that are named, or all of them: `python -m benchmarks [NAME...]`."""

import pkgutil

import click

# A child starts with its parent's peak memory, so the commands come before anything is imported.
BENCHMARKS = {
    "start-up": "benchmarks.commands:start_up",
    "main-job": "benchmarks.commands:main_job",
    "scaling": "benchmarks.commands:scaling",
    "cliffs": "benchmarks.cliffs:ratios",
    "dimension": "benchmarks.attacks:dimensions",
    "attack": "benchmarks.attacks:time_to_the_worst",
    "optimality": "benchmarks.optimality:proofs",
    "weighted": "benchmarks.weighted_fits:comparisons",
    "curve": "benchmarks.bound_curve:comparisons",
    "topics": "benchmarks.topic_fit:comparisons",
    "logistic": "benchmarks.logistic_fits:comparisons",
    "lemmas": "benchmarks.lemma_rate:rate",
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    """Time riskbounds beside its peers, and print ratios and accuracy."""
    for name, place in BENCHMARKS.items():
        if name in names or not names:
            for line in pkgutil.resolve_name(place)():
                click.echo(line)


main()
