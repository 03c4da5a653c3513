"""Table 2 of Sheth & Khardon's supplement, and how often its findings hold on other documents.

CORPUS is in UCI's bag-of-words format, such as docword.nips.txt.gz.
"""

import hashlib
import zipfile
from collections import Counter
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click
import numpy as np

from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import (
    COUNT,
    FILE,
    TRIALS,
    Experiment,
    Output,
    progress,
    seed_option,
    show,
)
from paper_checks.experiments._comparison import VERDICTS, Comparison, estimate
from paper_checks.experiments._documents import (
    CANNOT_MATCH,
    Model,
    draws_option,
    halves,
    run_trial,
    show_corollary_9,
)
from riskbounds.inference import learn_topics
from riskbounds.tables import read_corpus

TABLE_2 = {
    "2A": ((5447.317, 0.128), (5423.254, 0.855), (5418.343, 1.403)),
    "2Bi": ((5708.557, 3.625), (5029.380, 4.998), (5020.091, 2.248)),
    "2D": ((5719.236, 5.433), (5062.755, 3.065), (5016.625, 1.077)),
}
_LENGTH_TOLERANCE = 0.1


@click.command(cls=Experiment, help=__doc__)
@click.argument("path", metavar="CORPUS", type=FILE)
@click.option("--topics", type=click.IntRange(2, 500), default=50, help="K.")
@click.option("--length", type=click.IntRange(min=4), default=1300, help="Words, to within 10%.")
@click.option("--trials", type=TRIALS, default=30, help="Splits of the first document.")
@click.option("--documents", type=COUNT, default=50, help="Test documents; 1 is Table 2 alone.")
@click.option("--survey-trials", type=TRIALS, default=5, help="Splits of each in the survey.")
@click.option("--passes", type=COUNT, default=30, help="Rounds of EM that learn the topics.")
@click.option("--cache", type=Output(".npz"), help="Keep the learned topics here, or reuse them.")
@draws_option
@seed_option
def main(
    path: Path,
    topics: int,
    length: int,
    trials: int,
    documents: int,
    survey_trials: int,
    passes: int,
    cache: Path | None,
    draws: int,
    seed: int,
) -> None:
    choosing, fitting, sampling, surveying = np.random.default_rng(seed).spawn(4)
    corpus = read_corpus(path)
    near = np.flatnonzero(np.abs(corpus.sum(axis=1) - length) <= _LENGTH_TOLERANCE * length)
    if len(near) < documents:
        raise click.UsageError(
            f"{len(near)} documents have about {length} words, but --documents is {documents}: "
            "lower it, or change --length."
        )
    chosen = choosing.permutation(near)[:documents].tolist()
    recipe = {"topics": topics, "leave_out": chosen, "passes": passes, "rng": seed}
    model = learned_model(corpus, recipe, cache)

    document = corpus[chosen[:1]].toarray()[0]
    streams = progress(fitting.spawn(trials), "Table 2")
    results = [run_trial(model, *halves(document, rng), draws, rng) for rng in streams]
    Comparison.of(results).show(
        f"Table 2, on document {chosen[0] + 1} ({document.sum():,} words)",
        f"The model was learned by LDA and a logistic-normal fit, with {documents} left out.",
        CANNOT_MATCH,
        published=TABLE_2,
    )
    show_corollary_9(model, document / document.sum(), document.sum() // 2, trials, sampling)
    if documents > 1:
        survey(model, corpus[chosen].toarray(), survey_trials, draws, surveying)


def learned_model(corpus: Any, recipe: dict[str, Any], cache: Path | None) -> Model:
    """A cache is used only for the corpus and recipe that made it, lest test documents leak."""
    parts = (corpus.indptr, corpus.indices, corpus.data, repr((corpus.shape, recipe)).encode())
    key = hashlib.sha256(b"".join(parts)).hexdigest()
    if cache and cache.exists():
        return _cached_model(cache, key)
    learned = learn_topics(corpus, progress=True, **recipe)
    model = Model(learned.topics, learned.prior_mean, learned.prior_variance, learned.floor)
    if cache:
        with cache.open("wb") as file:
            np.savez(file, key=key, **asdict(model))
    return model


def _cached_model(cache: Path, key: str) -> Model:
    try:
        with np.load(cache) as stored:
            if stored["key"] == key:
                return Model(*(stored[field.name][()] for field in fields(Model)))
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise click.UsageError(f"{cache} is not a cache of topics: name another.") from error
    raise click.UsageError(f"{cache} was made for another corpus or other options: name another.")


def survey(
    model: Model, documents: Array, trials: int, draws: int, rng: np.random.Generator
) -> None:
    results = [
        run_trial(model, *halves(documents[place // trials], rng), draws, rng)
        for place in progress(range(len(documents) * trials), "Survey")
    ]
    comparisons = [
        Comparison.of(results[at : at + trials]) for at in range(0, len(results), trials)
    ]
    findings = [comparison.findings() for comparison in comparisons]
    tallies = {name: Counter(found[name] for found in findings) for name in findings[0]}
    leads = np.array([comparison.lead(2, 1).mean() for comparison in comparisons])
    show(
        f"Findings over {len(documents)} documents, with {trials} trials each",
        ["finding", *VERDICTS],
        [[name, *(str(tally[verdict]) for verdict in VERDICTS)] for name, tally in tallies.items()],
        f"Under 2Bay, 2Bi − 2D is {estimate(leads)} across documents, and above 0 in "
        f"{np.sum(leads > 0)} of them.",
        Comparison.of(results).health(),
    )


if __name__ == "__main__":
    main()
