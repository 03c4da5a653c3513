"""Learn a correlated topic model from a corpus: LDA's topics, then a logistic-normal prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError, RiskboundsError
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.optimiser import MAX_DIM
from riskbounds.report.results import Tabulated
from riskbounds.report.tables import Table
from riskbounds.tables.corpus import read_corpus

MAX_TOPIC_ENTRIES = 10**8
# LDA's Dirichlet prior on the shares. Far below 1, an absent topic's log share is about −1/α,
# and those outliers would be all that the Gaussian describes.
_CONCENTRATION = 1.0
_FLOOR_MASS = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class LearnedTopics(Tabulated):
    """A correlated topic model, in the form that `fit_topics` takes.

    Attributes
    ----------
    topics : ndarray
        β, with a row of word probabilities for each topic.
    prior_mean, prior_variance : ndarray
        μ and Σ.
    floor : float
        γ. No entry of `topics` is below it.
    documents : int
        How many it was learned from.
    """

    topics: Array
    prior_mean: Array
    prior_variance: Array
    floor: float
    documents: int

    def tables(self) -> Sequence[Table]:
        least, *_, most = np.repeat(np.linalg.eigvalsh(self.prior_variance), 2)
        sizes = [f"{size:,}" for size in (*self.topics.shape, self.documents)]
        prior = [f"{np.linalg.norm(self.prior_mean):.3g}", f"{least:.3g} to {most:.3g}"]
        columns = ["topics", "words", "documents", "floor γ", "‖μ‖", "eigenvalues of Σ"]
        return [Table("Learned topics", columns, [[*sizes, f"{self.floor:.3g}", *prior]])]


def learn_topics(
    corpus: Any,
    *,
    topics: int = 50,
    topic_floor: float | None = None,
    leave_out: Any = None,
    passes: int = 30,
    rng: Seed = None,
    progress: bool = False,
) -> LearnedTopics:
    """Learn topics with scikit-learn's LDA, and match a Gaussian prior to their shares.

    Parameters
    ----------
    corpus : path or array_like
        Anything that `tables.read_corpus` takes. Empty documents play no part.
    topics : int
        K.
    topic_floor : float, optional
        γ: each topic β becomes γ + (1 − γ·words)·β. By default 0.01/words.
    leave_out : int or sequence of int, optional
        Documents not to learn from, counted from 0.
    passes : int
        The rounds of variational EM.
    rng : int or numpy.random.Generator, optional
        It seeds LDA's start.
    progress : bool
        Whether to show a bar on standard error.

    Returns
    -------
    LearnedTopics
        The topics and the prior.

    Examples
    --------
    >>> from riskbounds.inference import learn_topics
    >>> model = learn_topics([[6, 3, 0, 0], [0, 0, 4, 7], [5, 1, 0, 0]], topics=2, rng=0)
    >>> model.topics.shape, model.prior_mean.shape
    ((2, 4), (1,))
    """
    counts = read_corpus(corpus)
    counts = counts[_training_rows(counts.sum(axis=1), () if leave_out is None else leave_out)]
    documents, words = counts.shape
    topics = validation.integer("topics", topics, at_least=2, at_most=MAX_DIM)
    entries = topics * max(words, documents)
    validation.within_limit("Topics × words (or documents)", entries, MAX_TOPIC_ENTRIES)
    floor = _FLOOR_MASS / words if topic_floor is None else topic_floor
    floor = validation.real("topic_floor", floor, above=0, below=1 / words)
    passes = validation.integer("passes", passes)

    model = _latent_dirichlet(topics, documents, validation.generator(rng))
    for _ in tracked(range(passes), "Learning topics", total=passes, show=progress):
        model.partial_fit(counts)
    plain = model.components_ / model.components_.sum(axis=1, keepdims=True)
    totals = counts.sum(axis=1) + topics * _CONCENTRATION
    mean, covariance = log_ratio_moments(model.transform(counts) * totals[:, None])
    return LearnedTopics(floor + (1 - floor * words) * plain, mean, covariance, floor, documents)


def log_ratio_moments(dirichlets: Array) -> tuple[Array, Array]:
    """The mean and covariance of log(θ_k/θ_K), for θ from an even mixture of these Dirichlets.

    They give the logistic normal nearest to that mixture in KL. The spread within each Dirichlet
    keeps the covariance positive definite, however few the documents.
    """
    from scipy.special import digamma, polygamma

    ratios = digamma(dirichlets[:, :-1]) - digamma(dirichlets[:, -1:])
    centred = ratios - ratios.mean(axis=0)
    within = polygamma(1, dirichlets).mean(axis=0)
    between = centred.T @ centred / len(centred)
    return ratios.mean(axis=0), between + np.diag(within[:-1]) + within[-1]


def _training_rows(lengths: Array, leave_out: Any) -> Array:
    kept = lengths > 0
    for row in leave_out if np.iterable(leave_out) else [leave_out]:
        kept[validation.integer("leave_out", row, at_least=0, at_most=len(kept) - 1)] = False
    if not kept.any():
        raise InputError("The corpus has no words to learn from, outside `leave_out`.")
    return np.flatnonzero(kept)


def _latent_dirichlet(topics: int, documents: int, rng: np.random.Generator) -> Any:
    try:
        from sklearn.decomposition import LatentDirichletAllocation
    except ImportError as error:
        raise RiskboundsError(
            "Learning topics needs scikit-learn: install riskbounds[experiments]."
        ) from error
    # With one batch and no decay, each partial fit is a round of batch EM, which a bar can follow.
    return LatentDirichletAllocation(
        topics,
        doc_topic_prior=_CONCENTRATION,
        learning_decay=0.0,
        batch_size=documents,
        total_samples=documents,
        random_state=int(rng.integers(2**32)),
    )
