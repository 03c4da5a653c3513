"""The correlated topic model: one document's q under any algorithm, and its held-out losses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.processes import one_blas_thread
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.held_out import Losses, TwoLevelFit
from riskbounds.inference.linear import objective_of
from riskbounds.inference.optimiser import GaussianFit, check_dimension, minimise
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.sobol import sobol_draws
from riskbounds.models.topic_risk import TopicRisk, proportions
from riskbounds.report.tables import Table
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family

FITTING_DRAWS = 1024
SCORING_DRAWS = 4096
MAX_DRAW_ENTRIES = 10**8
# Wide enough for topics that were stored in single precision.
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True, repr=False, eq=False)
class TopicFit(TwoLevelFit):
    """A document's q over w, where the topics' shares h(w) are the softmax of (w, 0).

    It has the fields of a `GaussianFit`, with the `algorithm` and `topics` as given. It can `score`
    words and give the expected `shares`, on at least `draws` Sobol points that `rng` scrambles.
    """

    topics: Array

    def score(self, counts: Any, *, draws: int = SCORING_DRAWS, rng: Seed = None) -> Losses:
        """Losses (30)–(32) on fresh Sobol points, which they share so that their order is exact.

        `counts` has one for each word. With word probabilities instead, the losses are risks.
        """
        return topic_losses(document_risk(self.topics, counts, draws, rng), self._q)

    def shares(self, *, draws: int = SCORING_DRAWS, rng: Seed = None) -> Array:
        """E h(w), the expected share of each topic. `shares() @ topics` predicts the next word."""
        q = self._q
        root = q.spectral(np.sqrt(q.variances))[0]
        points = self.mean + _normal_draws(len(self.mean), 1, draws, rng) @ root
        return np.asarray(proportions(points).mean(axis=0))

    def tables(self) -> Sequence[Table]:
        return [self._summary(f"A document with {len(self.topics)} topics")]


def fit_topics(
    topics: Any,
    counts: Any,
    *,
    prior_mean: Any = 0.0,
    prior_variance: Any = 1.0,
    algorithm: str = Criterion.COLLAPSED.value,
    family: Family | str | None = None,
    eta: float = 1.0,
    draws: int = FITTING_DRAWS,
    rng: Seed = None,
    restarts: int = 0,
) -> TopicFit:
    """Fit the correlated topic model to one document, by minimising its loss plus KL/η.

    Parameters
    ----------
    topics : array_like
        Of shape (K, words), with rows that sum to 1. Then w has K − 1 coordinates.
    counts : array_like
        A count for each word, or a row of a sparse matrix. With no words, q is the member of
        `family` nearest the prior.
    prior_mean, prior_variance : float or array_like
        The prior N(μ, Σ). The variance is a number, a diagonal or a matrix.
    algorithm : {"2A", "2Bi", "2D"}
        Ordinary VI, collapsed VI, or direct loss minimisation.
    family : Family or {"full", "diagonal"}, optional
        The set Q. By default, all Gaussians.
    eta : float
        η.
    draws : int
        Expectations are averages over at least this many Sobol points. The fit's `objective`,
        `gap` and `converged` speak of that average.
    rng : int or numpy.random.Generator, optional
        It scrambles those points, once.
    restarts : int
        As for `fit_linear`. None of the losses is convex, and 2A has the most local optima.

    Returns
    -------
    TopicFit
        The fit, which can `score` words and give the expected `shares`.

    Examples
    --------
    >>> from riskbounds.inference import fit_topics
    >>> topics = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]
    >>> fit = fit_topics(topics, [40, 5, 10], rng=0)
    >>> fit.shares(rng=1).round(1)
    array([0.8, 0.2])
    """
    topics = checked_topics(topics)
    restarts = validation.integer("restarts", restarts, at_least=0)
    risk = training_risk(topics, counts, algorithm, draws, rng)
    objective = objective_of(risk, prior_mean, prior_variance, family, eta)
    # At these sizes NumPy's and SciPy's BLAS threads only get in each other's way.
    with one_blas_thread():
        fit = GaussianFit.of(minimise(objective, restarts=restarts), objective)
    return TopicFit(**vars(fit), algorithm=risk.criterion.value, topics=topics)


def checked_topics(topics: Any) -> Array:
    """At least two rows, each a distribution over the vocabulary."""
    matrix = validation.array("topics", topics, ndim=(2,))
    if len(matrix) < 2:
        raise InputError(f"`topics` needs a row for each of 2 or more topics, got {matrix.shape}.")
    check_dimension(len(matrix) - 1)
    faulty = (matrix.min(axis=1) < 0) | (np.abs(matrix.sum(axis=1) - 1) > _SUM_TOLERANCE)
    if faulty.any():
        row = matrix[faulty.argmax()]
        raise InputError(
            f"Each row of `topics` must be probabilities that sum to 1, but row {faulty.argmax()} "
            f"sums to {row.sum():.6g} and its least entry is {row.min():.3g}."
        )
    return matrix.copy()


def document_risk(
    topics: Array, counts: Any, draws: int, rng: Seed, *, name: str = "counts"
) -> TopicRisk:
    """The risk of the words that occur, so that the vocabulary's size costs nothing."""
    counts = _checked_counts(name, counts, topics.shape[1])
    words = np.flatnonzero(counts)
    unknown = words[~topics[:, words].any(axis=0)]
    if len(unknown):
        raise InputError(
            f"`{name}` holds word {unknown[0]}, to which no topic gives any probability: "
            "leave it out, or put a floor on the topics."
        )
    points = _normal_draws(len(topics) - 1, len(words), draws, rng)
    return TopicRisk(weights=counts[None, words], topics=topics[:, words], draws=points)


def training_risk(topics: Array, counts: Any, algorithm: str, draws: int, rng: Seed) -> TopicRisk:
    """A document's risk under an algorithm that can be run on it."""
    criterion = Criterion.named(algorithm)
    risk = document_risk(topics, counts, draws, rng)
    if not criterion.pools_latent and not risk.topics.all():
        raise InputError(
            "2A's loss is infinite for every q, as a topic gives a word of the document "
            "probability 0: put a floor on `topics`, or choose another `algorithm`."
        )
    return risk.under(criterion)


def topic_losses(risk: TopicRisk, q: Gaussians) -> Losses:
    """The three losses. That of 2A is infinite if a topic rules out one of the words."""
    if risk.topics.all():
        return Losses.of(risk, q)
    with np.errstate(divide="ignore", invalid="ignore"):
        return replace(Losses.of(risk, q), ordinary=math.inf)


def _normal_draws(dim: int, words: int, draws: int, rng: Seed) -> Array:
    draws = validation.integer("draws", draws, at_least=2)
    entries = max(draws, 16 * dim) * max(words, dim)
    validation.within_limit("Draws × distinct words (or topics)", entries, MAX_DRAW_ENTRIES)
    return sobol_draws(dim, draws, validation.generator(rng))


def _checked_counts(name: str, value: Any, words: int) -> Array:
    dense = value.toarray() if hasattr(value, "toarray") else value
    counts = validation.array(name, dense, ndim=(1, 2))
    if counts.size != max(counts.shape):
        raise InputError(f"`{name}` must be one document, got shape {counts.shape}.")
    counts = counts.ravel()
    if counts.min() < 0:
        word = counts.argmin()
        raise InputError(f"`{name}` cannot be negative, got {counts[word]:g} for word {word}.")
    if len(counts) != words:
        beyond = words + np.flatnonzero(counts[words:])
        outside = f", so word {beyond[0]} is outside the vocabulary" if len(beyond) else ""
        raise InputError(
            f"`{name}` needs a count for each of the topics' {words:,} words, "
            f"but has {len(counts):,}{outside}."
        )
    return counts
