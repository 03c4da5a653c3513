"""One document's fit at K = 50, beside the paper's SGD run until it is as good."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from benchmarks.timing import Comparison, Timed, timed
from riskbounds.inference import TopicFit, fit_topics, fit_topics_sgd

TOPICS, WORDS, DOCUMENT, FLOOR = 50, 1000, 500, 1e-5
LOSSES = {"2A": "2A", "2Bi": "2Gib", "2D": "2Bay"}
JUDGING_DRAWS = 2**15
MOST_STEPS = 64_000


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    topics = FLOOR + (1 - WORDS * FLOOR) * rng.dirichlet([0.1] * WORDS, TOPICS)
    shares = special.softmax(np.append(rng.standard_normal(TOPICS - 1), 0))
    counts = rng.multinomial(DOCUMENT, shares @ topics)
    for algorithm in LOSSES:
        # Idle BLAS threads would be charged to the SGD's processor time.
        with threadpool_limits(1):
            yield _compare(topics, counts, algorithm)


def _compare(topics: np.ndarray, counts: np.ndarray, algorithm: str) -> Comparison:
    def objective(fit: TopicFit) -> float:
        """On draws that neither optimiser has seen."""
        return fit.score(counts, draws=JUDGING_DRAWS, rng=1)[LOSSES[algorithm]] + fit.kl

    ours = timed(lambda: fit_topics(topics, counts, algorithm=algorithm, rng=0), 5)
    sgd = partial(fit_topics_sgd, topics, counts, algorithm=algorithm, checkpoints=1, rng=0)
    reached, steps = objective(ours.result), 250
    while (short := objective(fit := sgd(steps=steps)) - reached) > 0 and steps < MOST_STEPS:
        steps = round(steps * 2**0.5)
    # The curve's clock leaves out all but the steps themselves.
    theirs = Timed(fit, fit.curve.seconds[-1], fit.curve.seconds[-1])
    accuracy = f"SGD's objective less ours is {short:+.3f} nats"
    work = f"A CTM fit, K = {TOPICS}, {algorithm}"
    return Comparison(work, f"SGD, {steps:,} steps", ours, theirs, accuracy)
