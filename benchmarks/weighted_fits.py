"""The work that `attack` repeats: a batch of fits to a few weighted rows, beside single calls."""

from collections.abc import Iterator

import numpy as np

from benchmarks.timing import Comparison, Timed, timed
from riskbounds.inference import fit_linear
from riskbounds.models import Likelihood, Logistic
from riskbounds.theory import Family

FITS, SINGLE_FITS, ROWS, DIM, SIZE = 4000, 100, 8, 3, 1000


def comparisons() -> Iterator[Comparison]:
    yield _compare("plain", Logistic())
    yield _compare("smoothed, with restarts", Logistic(smoothing=0.01))


def _compare(name: str, likelihood: Likelihood) -> Comparison:
    rng = np.random.default_rng(0)
    inputs, labels = rng.uniform(-0.57, 0.57, (ROWS, DIM)), rng.choice([-1, 1], ROWS)
    counts = rng.multinomial(SIZE, rng.dirichlet(np.ones(ROWS)), FITS)
    family = Family(mean_norm=3, max_variance=1)

    def objective(weights: np.ndarray) -> float | np.ndarray:
        return fit_linear(likelihood, inputs, labels, weights=weights, family=family).objective

    ours = timed(lambda: objective(counts), 3)
    some, scale = timed(lambda: list(map(objective, counts[:SINGLE_FITS]))), FITS / SINGLE_FITS
    loop = Timed(some.result, scale * some.seconds, scale * some.processor_seconds)
    accuracy = f"they differ by {np.abs(ours.result[:SINGLE_FITS] - some.result).max():.1g} nats"
    work = f"{FITS:,} logistic fits to {ROWS} weighted rows, {name}"
    return Comparison(work, "a loop over single calls", ours, loop, accuracy)
