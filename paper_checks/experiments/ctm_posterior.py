"""Why 2D can trail 2Bi under its own loss, on documents that come from the model.

Averaged over such documents, no prediction beats the exact posterior's. This measures how far
2Bi, 2D and the paper's biased SGD for 2D fall behind it.
"""

import click
import numpy as np
from scipy.special import softmax

from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import COUNT, TRIALS, Experiment, progress, seed_option, show
from paper_checks.experiments._comparison import estimate
from paper_checks.experiments._documents import draws_option, simulated_model
from riskbounds.inference import TopicFit, fit_topics, fit_topics_sgd

PREDICTORS = ("2Bi", "2D", "2D by SGD without the running mean")
_CHAINS, _BURN_IN, _SWEEPS, _LEAPS, _LEAP_SIZE = 64, 20, 100, 6, 0.25


@click.command(cls=Experiment, help=__doc__)
@click.option("--topics", type=click.IntRange(2, 500), default=50, help="K.")
@click.option("--n", type=click.IntRange(1, 10**8), default=500, help="Training words.")
@click.option("--documents", type=TRIALS, default=100, help="Each with fresh topics.")
@click.option("--steps", type=COUNT, default=2000, help="Of SGD.")
@draws_option
@seed_option
def main(topics: int, n: int, documents: int, steps: int, draws: int, seed: int) -> None:
    regrets = []
    for rng in progress(np.random.default_rng(seed).spawn(documents), "Documents"):
        model, law = simulated_model(topics, rng)
        problem = {"topics": model.topics, "counts": rng.multinomial(n, law), "rng": rng}
        fits = [fit_topics(algorithm=name, draws=draws, **problem) for name in ("2Bi", "2D")]
        biased = {"running_mean": False, "steps": steps, "checkpoints": 1}
        fits.append(fit_topics_sgd(algorithm="2D", **biased, **problem))
        exact = -law @ np.log(posterior_prediction(fits[0], problem["counts"], rng))
        regrets.append([fit.score(law, draws=4 * draws, rng=rng).bayes - exact for fit in fits])
    columns = n * np.transpose(regrets)
    show(
        f"Expected 2Bay loss on {n} new words, over {documents} documents (± standard error)",
        ["fit", "behind the exact posterior", "behind 2Bi", "documents where it beats 2Bi"],
        [
            [name, estimate(regret), estimate(regret - columns[0]), str(sum(regret < columns[0]))]
            for name, regret in zip(PREDICTORS, columns, strict=True)
        ],
    )


def posterior_prediction(guide: TopicFit, counts: Array, rng: np.random.Generator) -> Array:
    """The next word's law under the prior N(0, I), by Hamiltonian Monte Carlo.

    `guide` only sets the coordinates and the start, so the answer does not inherit its error.
    """
    root = np.linalg.cholesky(guide.covariance)

    def evaluate(position: Array) -> tuple[Array, Array, Array]:
        weights = guide.mean + position @ root.T
        shares = softmax(np.pad(weights, [(0, 0), (0, 1)]), axis=1)
        chances = shares @ guide.topics
        energy = np.sum(weights**2, axis=1) / 2 - np.log(chances) @ counts
        pull = shares * (counts.sum() - (counts / chances) @ guide.topics.T)
        return energy, (weights + pull[:, :-1]) @ root, chances

    position, kept = rng.standard_normal((_CHAINS, len(root))), []
    for _ in range(_BURN_IN + _SWEEPS):
        energy, slope, chances = evaluate(position)
        kept.append(chances.mean(axis=0))
        proposal, momentum = position.copy(), rng.standard_normal(position.shape)
        before = energy + np.sum(momentum**2, axis=1) / 2
        for _ in range(_LEAPS):
            momentum -= _LEAP_SIZE / 2 * slope
            proposal += _LEAP_SIZE * momentum
            energy, slope, _ = evaluate(proposal)
            momentum -= _LEAP_SIZE / 2 * slope
        accepted = rng.exponential(size=_CHAINS) > energy + np.sum(momentum**2, axis=1) / 2 - before
        position[accepted] = proposal[accepted]
    return np.mean(kept[_BURN_IN:], axis=0)


if __name__ == "__main__":
    main()
