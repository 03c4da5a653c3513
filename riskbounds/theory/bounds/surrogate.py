"""Theorem 14: sparse GP regression by a convex surrogate of the Bayes loss (erratum E5)."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.theory.bounds.record import DELTA, Bound, Choices, Derivation, Method, Statement
from riskbounds.theory.losses import surrogate_lipschitz_covariance, surrogate_lipschitz_mean
from riskbounds.theory.problem import TARGET_BOUND, Problem, Quantities
from riskbounds.theory.theorems import regulariser_cost, stability_cost


def _why_not(problem: Problem) -> str | None:
    if problem.floats.loss.regression_noise is None:
        return "it is a bound for sparse GP regression"
    return None if problem.options[TARGET_BOUND] else "it needs a bound on |y|: set `target_bound`"


def _derive(ops: Arithmetic, given: Quantities, n: Value, chosen: Choices) -> Derivation:
    norm, noise = given.loss.input_norm, given.loss.regression_noise
    residual = given.options[TARGET_BOUND] + norm * given.mean_norm
    in_mean = surrogate_lipschitz_mean(ops, norm, residual, noise)
    in_covariance = surrogate_lipschitz_covariance(ops, norm, residual, noise)
    lipschitz = ops.sqrt(ops.square(in_mean) + ops.square(in_covariance))
    regulariser = ops.square(given.mean_norm) + given.dim * ops.square(given.max_variance)
    # The theorem takes σ = ½ and keeps Theorem 1's factor 4; Markov's inequality divides by δ.
    eta, convexity = 1 / ops.sqrt(n), ops.number(1) / 2
    terms = {
        "regulariser": regulariser_cost(ops, regulariser, n, eta) / given.options[DELTA],
        "stability": 4 * stability_cost(ops, eta, lipschitz, convexity) / given.options[DELTA],
    }
    constants = {"lipschitz_mean": in_mean, "lipschitz_covariance": in_covariance}
    constants |= {"strong_convexity": convexity, "eta": eta}
    return Derivation(terms, constants, lower_bounds=("strong_convexity",))


SURROGATE = Bound(
    name="surrogate",
    source="Sheth & Khardon (2017), Theorem 14, with the surrogate repaired",
    why_not=_why_not,
    statement=lambda problem: Statement(
        assumptions=(
            "the surrogate loss plus √n·(‖m‖² + ‖V‖_F²) is minimised exactly over Q, "
            "on n independent draws; the loss is not smoothed",
            f"|y| ≤ {problem.options.get(TARGET_BOUND)}",
        ),
        risk="bayes",
        confidence=1 - problem.options[DELTA],
        comparator="the least surrogate risk in Q",
        unsmoothed=True,
    ),
    derive=_derive,
    concerns=lambda problem: "inducing" in problem.options,
    covers=frozenset({Method.SURROGATE}),
    options=(DELTA,),
)
