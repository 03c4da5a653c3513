"""Table 1 and Figure 1 of Sheth & Khardon's supplement: a document drawn from the model."""

from pathlib import Path

import click
import numpy as np

import riskbounds
from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import (
    COUNT,
    PICTURE,
    TRIALS,
    Experiment,
    progress,
    seed_option,
    show,
)
from paper_checks.experiments._comparison import ALGORITHMS, LOSSES, Comparison, estimate
from paper_checks.experiments._documents import (
    CANNOT_MATCH,
    Model,
    draws_option,
    halves,
    run_trial,
    show_corollary_9,
    simulated_model,
)
from riskbounds.inference import TopicSGDFit, fit_topics, fit_topics_sgd

TABLE_1 = {
    "2A": ((2960.624, 0.119), (2956.082, 0.159), (2955.171, 0.321)),
    "2Bi": ((3058.442, 2.846), (2920.572, 0.581), (2915.615, 0.578)),
    "2D": ((3066.244, 6.034), (2931.522, 1.339), (2915.317, 0.580)),
}
PUBLISHED_GENERATING_LOSS = 2912.304
_JUDGING_DRAWS = 2**15


@click.command(cls=Experiment, help=__doc__)
@click.option("--topics", type=click.IntRange(2, 500), default=50, help="K.")
@click.option("--length", type=click.IntRange(2, 10**8), default=1000, help="Words in all.")
@click.option("--trials", type=TRIALS, default=30, help="Splits into halves.")
@click.option("--steps", type=COUNT, default=5000, help="Of SGD, on the first split.")
@click.option("--plot", type=PICTURE, help="Draw SGD's training curves.")
@draws_option
@seed_option
def main(
    topics: int, length: int, trials: int, steps: int, plot: Path | None, draws: int, seed: int
) -> None:
    drawing, splitting, fitting, descending, sampling = np.random.default_rng(seed).spawn(5)
    model, law = simulated_model(topics, drawing)
    document = drawing.multinomial(length, law)
    splits = [halves(document, splitting) for _ in range(trials)]

    results = [run_trial(model, *split, draws, fitting) for split in progress(splits, "Table 1")]
    comparison = Comparison.of(results)
    generating = np.array([-np.log(law) @ test for _, test in splits])
    behind = [
        f"{algorithm} by {estimate(losses - generating)}"
        for algorithm, losses in zip(ALGORITHMS, comparison.losses[:, :, 2].T, strict=True)
    ]
    comparison.show(
        "Table 1",
        f"The generating model's loss is {generating.mean():.1f} (published: "
        f"{PUBLISHED_GENERATING_LOSS:.1f}). Under 2Bay it leads {', '.join(behind)}.",
        CANNOT_MATCH,
        published=TABLE_1,
    )
    show_corollary_9(model, law, length // 2, trials, sampling)
    fits = compare_optimisers(model, *splits[0], steps, descending)
    if plot:
        figure = riskbounds.plots.new_figure((12, 3.8))
        for ax, loss in zip(figure.subplots(1, 3), LOSSES, strict=True):
            riskbounds.plots.plot_training(fits, loss=loss, ax=ax)
        riskbounds.plots.save_figure(figure, plot)


def compare_optimisers(
    model: Model, training: Array, test: Array, steps: int, rng: np.random.Generator
) -> list[TopicSGDFit]:
    """Show the objective that each optimiser reaches, and return the fits by SGD."""
    judging, rows, fits = rng.integers(2**63), [], []
    for algorithm, loss in zip(ALGORITHMS, LOSSES, strict=True):
        problem = {"topics": model.topics, "counts": training, "algorithm": algorithm, "rng": rng}
        descent = {"steps": steps, "progress": True, **problem, **model.prior}
        fits.append(fit_topics_sgd(held_out=test, checkpoints=40, **descent))
        compared = [fit_topics(**problem, **model.prior), fits[-1]]
        if algorithm == "2D":
            compared.append(fit_topics_sgd(running_mean=False, checkpoints=1, **descent))
        scores = [fit.score(training, draws=_JUDGING_DRAWS, rng=judging) for fit in compared]
        reached = [score[loss] + fit.kl for score, fit in zip(scores, compared, strict=True)]
        rows.append([algorithm, *(f"{value:.2f}" for value in reached)])
    show(
        f"The objective reached on the first split, judged on {_JUDGING_DRAWS:,} fresh points",
        ["algorithm", "deterministic", f"SGD, {steps:,} steps", "SGD without the running mean"],
        rows,
    )
    return fits


if __name__ == "__main__":
    main()
