"""Corollaries 15–17: Theorem 1 for each of the three losses, against any q in Q."""

from dataclasses import dataclass
from typing import Any

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.records import Record
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import MAX_N
from riskbounds.models.catalogue import ModelSource
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.divergence import largest
from riskbounds.theory.theorems import theorem_1

_ALGORITHMS = dict(enumerate(Criterion, start=15))


@dataclass(frozen=True)
class Corollary(Record):
    """E r(q*) ≤ r(q) + `value`, for the risk that `algorithm` minimises; or the reason why not."""

    number: int
    algorithm: str
    applies: bool
    value: float | None
    reason: str | None


def corollary(number: int, model: ModelSource, *, n: int, kl: float, **options: Any) -> Corollary:
    """KL(q‖p)/(ηn) + 4ρ²η/σ, against any q in Q whose KL from the prior is at most `kl`.

    Corollary 15 is for the Gibbs loss (2A), 16 for the collapsed loss (2Bi) and 17 for the Bayes
    loss (2D). Each needs that loss to be convex and Lipschitz in q, which is taken here in the
    coordinates (m, V^½), since in (m, V) not even the plain logistic loss is convex (erratum E6).

    `model` and `options` are as for `bound`. The result has a `value`, rounded up, or the `reason`
    why the corollary does not apply.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.corollary(16, "logistic", n=10_000, kl=5, smoothing=0, eta=0.01).applies
    True
    """
    algorithm = _ALGORITHMS[validation.integer("number", number, at_least=15, at_most=17)]
    n, kl = validation.integer("n", n, at_most=MAX_N), validation.real("kl", kl, at_least=0)
    problem = Setup.of(model, {**options, "algorithm": algorithm}).problem
    with precision():
        given = problem.quantities(BALLS)
        lipschitz = given.loss.convex_lipschitz
        if algorithm.pools_weights:
            reason = "the Bayes loss is not convex in q's parameters"
        elif lipschitz is None:
            reason = "the loss is not known to be convex and Lipschitz in w"
        else:
            convexity = 1 / largest(BALLS, given.spectrum)
            value = upper(theorem_1(BALLS, kl, n, given.eta, lipschitz, convexity))
            return Corollary(number, algorithm.value, True, value, None)
    return Corollary(number, algorithm.value, False, None, reason)
