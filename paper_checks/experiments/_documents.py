"""The paper's protocol on one document, and Corollary 9 beside the excess risk that it bounds."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import Any

import click
import numpy as np
from scipy.special import softmax

import riskbounds
from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import progress, show
from paper_checks.experiments._comparison import ALGORITHMS, Trial, estimate
from riskbounds.inference import fit_topics
from riskbounds.theory import Family

CANNOT_MATCH = (
    "The levels cannot match, as the paper's document, topics and prior are unpublished. Its small "
    "deviations suggest one fixed split; ours include a fresh split each trial."
)
_WORDS, _FLOOR = 100, 0.001
_EM_STEPS = 5000
draws_option = click.option(
    "--draws", type=click.IntRange(min=2), default=1024, help="Sobol points a fit; 4× to score it."
)


@dataclass(frozen=True)
class Model:
    """β, μ and Σ, and the floor γ under β."""

    topics: Array
    prior_mean: Array
    prior_variance: Array
    floor: float

    @property
    def prior(self) -> dict[str, Any]:
        return {"prior_mean": self.prior_mean, "prior_variance": self.prior_variance}


def simulated_model(topics: int, rng: np.random.Generator) -> tuple[Model, Array]:
    """Sparse random topics with the prior N(0, I), and the law of a document drawn from them."""
    matrix = _FLOOR + (1 - _WORDS * _FLOOR) * rng.dirichlet(np.full(_WORDS, 0.1), topics)
    law = softmax([*rng.standard_normal(topics - 1), 0]) @ matrix
    return Model(matrix, np.zeros(topics - 1), np.eye(topics - 1), _FLOOR), law


def halves(document: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A document's words, dealt at random into training and test counts of equal size."""
    training = rng.multivariate_hypergeometric(document, document.sum() // 2)
    return training, document - training


def run_trial(
    model: Model, training: Array, test: Array, draws: int, rng: np.random.Generator
) -> Trial:
    # Common Sobol points take their own error out of the paired differences.
    fitting, scoring = rng.integers(2**63, size=2)
    options = {"draws": draws, "rng": fitting, **model.prior}
    fits = [fit_topics(model.topics, training, algorithm=name, **options) for name in ALGORITHMS]
    return Trial.of(
        fits, lambda fit, words: fit.score(words, draws=4 * draws, rng=scoring), training, test
    )


def least_risk(topics: Array, law: Array) -> float:
    """A lower bound on the log loss of every mixture of the topics, for words drawn from `law`.

    EM finds nearly the best shares, and Jensen's inequality bounds what any others could gain.
    """
    topics, law = topics[:, law > 0], law[law > 0]
    shares = np.full(len(topics), 1 / len(topics))
    for _ in range(_EM_STEPS):
        # The floor keeps unused topics' shares out of the slow subnormal numbers.
        shares = np.maximum(shares * (topics @ (law / (shares @ topics))), 1e-100)
    chances = shares @ topics
    return float(-law @ np.log(chances) - np.log(np.max(topics @ (law / chances))))


def show_corollary_9(
    model: Model, law: Array, n: int, trials: int, rng: np.random.Generator
) -> None:
    """Run the algorithm that each bound speaks of, on independent samples of n words from `law`."""
    # Wide enough to hold a typical draw from the prior, and the prior's own covariance.
    reach = np.linalg.norm(model.prior_mean) + 1.5 * math.sqrt(np.trace(model.prior_variance))
    limits = {
        "mean_norm": math.ceil(reach),
        "max_variance": math.ceil(np.linalg.eigvalsh(model.prior_variance)[-1]),
    }
    shape = {"topics": len(model.topics), "topic_floor": model.floor}
    report = riskbounds.bound("ctm", n=n, **shape, **limits, **model.prior)
    best, rows = least_risk(model.topics, law), []
    for name, label in (("paper", "paper (Corollary 9)"), ("sharp", "sharp")):
        (bound,) = report[name]
        family = Family(min_variance=bound.constants["min_variance"], **limits)
        excess, converged = [], 0
        for stream in progress(rng.spawn(trials), f"Excess risk for {name}"):
            sample = stream.multinomial(n, law)
            fit = fit_topics(model.topics, sample, family=family, rng=stream, **model.prior)
            risks = fit.score(law, rng=stream)
            excess.append((risks.gibbs - best, risks.bayes - best))
            converged += fit.converged
        gibbs, bayes = np.transpose(excess)
        value = Decimal(bound.value).quantize(Decimal("0.001"), ROUND_CEILING)
        shown = f"{value}{' (vacuous)' * bound.vacuous}"
        holds = "yes" if gibbs.mean() <= bound.value else "no"
        rows.append([label, shown, estimate(gibbs, 4), estimate(bayes, 4), holds, str(converged)])
    show(
        f"Excess risk of 2Bi in nats a word, over {trials} independent samples of {n} words",
        ["bound", "value", "measured 2Gib", "measured 2Bay", "holds", "fits converged"],
        rows,
        f"B_m = {limits['mean_norm']}, B_V = {limits['max_variance']}, γ = {model.floor:.3g}, and "
        f"each bound's own b_V. The loss's range is {-math.log(model.floor):.1f}.",
        "The comparator is the best point of any norm, which can only overstate the excess.",
    )
