"""The paper's optimiser for the topic model: SGD in the mean and Cholesky factor of q."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, Seed
from riskbounds.inference.descent import descend
from riskbounds.inference.held_out import Losses
from riskbounds.inference.linear import objective_of
from riskbounds.inference.topics import (
    SCORING_DRAWS,
    TopicFit,
    checked_topics,
    document_risk,
    topic_losses,
    training_risk,
)
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.topic_risk import TopicRisk, proportions
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.gaussian import Prior

MAX_STEPS = 10**8
# In nats. At K = 50 the Sobol points' own error makes a gap of a few tenths even at the optimum.
_GAP_TOLERANCE = 0.5
_PROBING_STEPS = 10
_STEPS_BEFORE_DECAY = 100
_SCALE_MEMORY = 200
# The average weighs step t by about t³, and so forgets the start.
_AVERAGING_POWER = 3


@dataclass(frozen=True, eq=False)
class TrainingCurve(Record):
    """How a fit by SGD improved.

    Attributes
    ----------
    steps : ndarray
        The steps after which it was measured.
    seconds : ndarray
        The processor time spent on the steps, without that spent measuring.
    objective : ndarray
        The training objective.
    held_out : tuple of Losses
        The losses of the held-out words, if there are any.
    """

    steps: Array
    seconds: Array
    objective: Array
    held_out: tuple[Losses, ...]


@dataclass(frozen=True, repr=False, eq=False)
class TopicSGDFit(TopicFit):
    """A `TopicFit` by SGD, with its training curve.

    Attributes
    ----------
    curve : TrainingCurve
        The objective and the held-out losses along the way.
    gap : float
        What ten steps of the deterministic optimiser would still gain.
    converged : bool
        Whether that is within half a nat.
    """

    curve: TrainingCurve


def fit_topics_sgd(
    topics: Any,
    counts: Any,
    *,
    prior_mean: Any = 0.0,
    prior_variance: Any = 1.0,
    algorithm: str = Criterion.COLLAPSED.value,
    eta: float = 1.0,
    steps: int = 5000,
    step_size: float = 0.04,
    draws_per_step: int = 10,
    running_mean: bool = True,
    held_out: Any = None,
    checkpoints: int = 20,
    rng: Seed = None,
    progress: bool = False,
) -> TopicSGDFit:
    """Minimise the objective of `fit_topics` as the paper does: by SGD from the prior.

    The family is all Gaussians, and the fit is an average of the iterates.

    Parameters
    ----------
    topics, counts, prior_mean, prior_variance, algorithm, eta
        As for `fit_topics`.
    steps : int
        How many to take.
    step_size : float
        The length of a coordinate's first steps, in prior standard deviations. They shrink as
        1/√t. The paper gives no step sizes.
    draws_per_step : int
        The draws from q behind each gradient.
    running_mean : bool
        Under 2D the logarithm of a few draws' mean is biased, and SGD on it settles some nats
        short. A running mean of E h(w) across steps removes that bias.
    held_out : array_like, optional
        The counts of other words, to score along the curve.
    checkpoints : int
        The most points of the curve after the start, evenly spaced in log t.
    rng : int or numpy.random.Generator, optional
        The source of all draws.
    progress : bool
        Whether to show a bar on standard error.

    Returns
    -------
    TopicSGDFit
        The fit, with its training `curve`.

    Examples
    --------
    >>> from riskbounds.inference import fit_topics_sgd
    >>> topics = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]
    >>> fit = fit_topics_sgd(topics, [40, 5, 10], steps=400, checkpoints=3, rng=0)
    >>> fit.shares(rng=1).round(1)
    array([0.8, 0.2])
    """
    generator, topics = validation.generator(rng), checked_topics(topics)
    risk = training_risk(topics, counts, algorithm, SCORING_DRAWS, generator)
    objective = objective_of(risk, prior_mean, prior_variance, None, eta)
    steps = validation.integer("steps", steps, at_most=MAX_STEPS)
    checkpoints = validation.integer("checkpoints", checkpoints, at_most=10**4)
    marks = {0, *np.geomspace(steps, 1, checkpoints).round().astype(int).tolist()}
    descent, scoring = generator.spawn(2)
    if held_out is not None:
        held_out = document_risk(topics, held_out, SCORING_DRAWS, scoring, name="held_out")
    iterates = _averaged_iterates(
        risk,
        objective.prior,
        objective.eta,
        validation.real("step_size", step_size, above=0, at_most=10),
        validation.integer("draws_per_step", draws_per_step, at_most=SCORING_DRAWS),
        running_mean and risk.criterion.pools_weights,
        descent,
    )

    seconds, values, losses = [], [], []
    clock = time.process_time()
    shown = tracked(range(steps + 1), f"SGD on {risk.criterion}", total=steps + 1, show=progress)
    for step, affine in zip(shown, iterates, strict=False):
        if step in marks:
            seconds.append(time.process_time() - clock)
            axes, deviations, _ = np.linalg.svd(affine[:, 1:])
            q = Gaussians(affine[None, :, 0], deviations[None] ** 2, axes[None])
            values.append(objective.value(q).item())
            if held_out is not None:
                losses.append(topic_losses(held_out, q))
            clock = time.process_time()
    curve = TrainingCurve(
        np.array(sorted(marks)), np.cumsum(seconds), np.array(values), tuple(losses)
    )
    improved = descend(objective, q, tolerance=_GAP_TOLERANCE / 100, steps=_PROBING_STEPS)
    gap = max(values[-1] - improved.value.item(), 0.0)
    return TopicSGDFit(
        mean=q.mean[0],
        covariance=q.covariance[0],
        objective=values[-1],
        kl=q.kl(objective.prior).item(),
        gap=gap,
        converged=gap <= _GAP_TOLERANCE,
        evaluations=steps,
        algorithm=risk.criterion.value,
        topics=topics,
        curve=curve,
    )


def _averaged_iterates(
    risk: TopicRisk,
    prior: Prior,
    eta: float,
    step_size: float,
    draws: int,
    running_mean: bool,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """The matrix [m C] at the start and after each step. It maps (1, z) to a draw m + Cz."""
    affine = np.column_stack([prior.full_mean, np.linalg.cholesky(prior.covariance)])
    free = np.tri(prior.dim, prior.dim + 1, 1)
    diagonal = np.arange(prior.dim), np.arange(prior.dim) + 1
    lengths = step_size * np.sqrt(np.diag(prior.covariance))[:, None]
    precision = prior.precision / eta
    average, squares, pooled = affine.copy(), np.zeros(affine.shape), None
    noise = np.ones((draws, prior.dim + 1))
    for step in itertools.count(1):
        yield average
        noise[:, 1:] = rng.standard_normal((draws, prior.dim))
        points = noise @ affine.T
        pulls = risk.gradients(points, risk.weights[0], pooled)[1]
        if running_mean:
            shares = proportions(points).mean(axis=0, keepdims=True)
            pooled = shares if pooled is None else pooled + (shares - pooled) / math.sqrt(step)
        gradient = pulls.T @ noise / draws + precision @ affine
        gradient[:, 0] -= precision @ prior.full_mean
        gradient *= free

        # RMSProp's scaling. Adding the prior's stiffness keeps a step stable where noise is absent.
        squares += (gradient**2 - squares) / min(step, _SCALE_MEMORY)
        reach = lengths / math.sqrt(1 + step / _STEPS_BEFORE_DECAY)
        rates = reach / (np.sqrt(squares) + reach * np.abs(precision).sum(axis=1)[:, None])
        affine -= rates * gradient
        # The entropy's −log C_jj takes a proximal step, which keeps C_jj positive.
        roots = affine[diagonal]
        affine[diagonal] = (roots + np.sqrt(roots**2 + 4 * rates[diagonal] / eta)) / 2
        average = average + (affine - average) * (_AVERAGING_POWER + 1) / (step + _AVERAGING_POWER)
