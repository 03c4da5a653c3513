"""Theorem 14: sparse GP regression by a convex surrogate of the Bayes loss (erratum E5)."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    DELTA,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Chosen,
    Derivation,
    Method,
)
from riskbounds.theory.losses import surrogate_lipschitz_covariance, surrogate_lipschitz_mean
from riskbounds.theory.problem import TARGET_BOUND, Problem, Quantities
from riskbounds.theory.shapes.gaussian import PlainGaussianShape, SmoothedGaussianShape
from riskbounds.theory.theorems import regulariser_cost, stability_cost


def _why_not(problem: Problem) -> str | None:
    if not isinstance(problem.shape, PlainGaussianShape | SmoothedGaussianShape):
        return "it is a bound for sparse GP regression"
    return None if problem.options[TARGET_BOUND] else "it needs a bound on |y|: set `target_bound`"


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    norm, noise = given.input_norm, given.option("noise")
    residual = given.option(TARGET_BOUND) + norm * given.mean_norm
    in_mean = surrogate_lipschitz_mean(ops, norm, residual, noise)
    in_covariance = surrogate_lipschitz_covariance(ops, norm, residual, noise)
    lipschitz = ops.sqrt(ops.square(in_mean) + ops.square(in_covariance))
    regulariser = ops.square(given.mean_norm) + given.dim * ops.square(given.max_variance)
    # The theorem takes σ = ½ and keeps Theorem 1's factor 4; Markov's inequality divides by δ.
    eta, convexity = 1 / ops.sqrt(n), ops.number(1) / 2
    terms = {
        "regulariser": regulariser_cost(ops, regulariser, n, eta) / given.option(DELTA),
        "stability": 4 * stability_cost(ops, eta, lipschitz, convexity) / given.option(DELTA),
    }
    constants = {"lipschitz_mean": in_mean, "lipschitz_covariance": in_covariance}
    constants |= {"strong_convexity": convexity, "eta": eta}
    return Derivation(terms, constants, lower_bounds=("strong_convexity",))


_THEOREM_14 = BoundTheorem(
    why_not=_why_not,
    statement=lambda problem: BoundStatement(
        assumptions=(
            typeset(
                "the surrogate loss plus $√n·(‖m‖² + ‖V‖_F²)$ is minimised exactly over $Q$, "
                "on $n$ independent draws; the loss is not smoothed"
            ),
            f"|y| ≤ {problem.options.get(TARGET_BOUND)}",
        ),
        risk="bayes",
        confidence=1 - problem.options[DELTA],
        comparator=typeset("the least surrogate risk in $Q$"),
        unsmoothed=True,
    ),
    derive=_derive,
)
SURROGATE = BuiltInBound(
    name="surrogate",
    source="Sheth & Khardon (2017), Theorem 14, with the surrogate repaired",
    theorems=lambda problem: [_THEOREM_14] if problem.geometry.latent else [],
    covers=frozenset({Method.SURROGATE}),
    options=(DELTA,),
    typical=_THEOREM_14,
    symbols=lambda symbol: {
        DELTA: symbol("delta"),
        TARGET_BOUND: symbol("B_y"),
        "noise": symbol("sigma_Y"),
    },
)
