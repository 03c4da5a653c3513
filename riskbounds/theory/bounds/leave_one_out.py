"""The rate M/n, with no logarithm, for a plain logistic or Gaussian loss on any data."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS
from riskbounds.core.search import least_of
from riskbounds.theory.bounds.exact_fit import (
    NEEDS_PLAIN_LOSS,
    active_floor,
    balance_candidates,
    floor_choices,
    floor_conditions,
    leverages,
    prior_pull,
    training_choices,
    training_gap,
)
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    Bound,
    Choices,
    Derivation,
    by_markov,
    gathered,
    trace_missing,
    vi_statement,
)
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import TARGET_RMS, Problem, Quantities
from riskbounds.theory.shapes.gaussian import BOUNDED_TARGETS

_NAME, _SOURCE = "leave-one-out", "docs/derivations/leave-one-out.md"


def _why_not_logistic(problem: Problem) -> str | None:
    if not problem.shape.plain_logistic:
        return trace_missing(problem) or NEEDS_PLAIN_LOSS
    return (
        "it needs the logistic loss averaged outside the logarithm"
        if problem.region.pooled
        else None
    )


def _choose_logistic(problem: Problem, n: Value) -> Choices:
    chosen = training_choices(problem, n)

    def cost(balance: Choices) -> Value:
        return _stability(FLOATS, problem.floats, n + 1, balance)

    return chosen | least_of(cost, balance_candidates(problem, chosen["floor_binds"]), n)


def _stability(ops: Arithmetic, given: Quantities, points: Value, chosen: Choices) -> Value:
    return chosen["squared_slope"] * leverages(ops, given, points, chosen["least_curvature"])


def _derive_logistic(ops: Arithmetic, given: Quantities, n: Value, chosen: Choices) -> Derivation:
    terms = {
        "stability": _stability(ops, given, n + 1, chosen) / (n + 1),
        "training": training_gap(ops, given, n + 1, chosen) / (n + 1),
    }
    return Derivation(by_markov(given, terms), {}, floor_conditions(ops, given, n, chosen))


def _why_not_gaussian(problem: Problem) -> str | None:
    if problem.region.bayes:
        return "it needs a loss that is an average over q"
    return None if problem.region.target_bound else "it needs `target_bound`"


def _derive_gaussian(ops: Arithmetic, given: Quantities, n: Value, chosen: Choices) -> Derivation:
    curvature, norm = given.loss.hessian / ops.square(given.loss.input_norm), given.loss.input_norm
    leverage = leverages(ops, given, n + 1, curvature) * curvature / (n + 1)
    residual = chosen["target_rms"] + given.mean_norm * norm
    widest = ops.minimum(largest(ops, given.spectrum), given.max_variance)
    spread = leverage * (1 / given.eta + widest * given.loss.hessian)
    terms = {
        "stability": ops.square(residual) * curvature * leverage,
        "variance": (spread + active_floor(chosen) * given.loss.hessian) / 2,
        "training": prior_pull(ops, given) / (4 * (n + 1)),
    }
    return Derivation(by_markov(given, terms), {}, floor_conditions(ops, given, n, chosen))


_LOGISTIC = Bound(
    name=_NAME,
    source=_SOURCE,
    why_not=_why_not_logistic,
    statement=vi_statement,
    choose=_choose_logistic,
    derive=_derive_logistic,
)
_GAUSSIAN = Bound(
    name=_NAME,
    source=_SOURCE,
    why_not=_why_not_gaussian,
    statement=lambda problem: vi_statement(problem, BOUNDED_TARGETS),
    choose=lambda problem, n: (
        floor_choices(problem, n) | {"target_rms": problem.region.target_bound}
    ),
    derive=_derive_gaussian,
)
LEAVE_ONE_OUT = gathered(
    _LOGISTIC,
    lambda problem: [_GAUSSIAN if problem.shape.plain_gaussian else _LOGISTIC],
    options=(CONFIDENCE, TARGET_RMS),
)
