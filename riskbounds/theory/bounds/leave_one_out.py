"""The rate M/n, with no logarithm, for a plain logistic or Gaussian loss on any data."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import least_of
from riskbounds.theory.bounds.exact_fit import (
    active_floor,
    balance_candidates,
    by_shape,
    floor_choices,
    floor_conditions,
    floor_symbols,
    leverages,
    prior_pull,
    training_choices,
    training_gap,
)
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    SymbolMaker,
    by_markov,
    vi_statement,
)
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import TARGET_RMS, Problem, Quantities
from riskbounds.theory.shapes.gaussian import BOUNDED_TARGETS, PlainGaussianShape
from riskbounds.theory.shapes.logistic import PlainLogisticShape


def _why_not_logistic(problem: Problem) -> str | None:
    if problem.geometry.pooled:
        return "it needs the logistic loss averaged outside the logarithm"
    return None


def _choose_logistic(problem: Problem, n: Floats) -> Choices:
    chosen = training_choices(problem, n)

    def cost(balance: Choices) -> Floats:
        return _stability(FLOATS, problem.floats, n + 1, balance)

    return chosen | least_of(cost, balance_candidates(problem, chosen["floor_binds"]), n)


def _stability(
    ops: Arithmetic[Value], given: Quantities[Value], points: Value, chosen: Chosen[Value]
) -> Value:
    return chosen["squared_slope"] * leverages(ops, given, points, chosen["least_curvature"])


def _derive_logistic(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    terms = {
        "stability": _stability(ops, given, n + 1, chosen) / (n + 1),
        "training": training_gap(ops, given, n + 1, chosen) / (n + 1),
    }
    return Derivation(by_markov(ops, given, terms), {}, floor_conditions(ops, given, n, chosen))


def _logistic_symbols(symbol: SymbolMaker) -> Choices:
    return floor_symbols(symbol) | {
        "squared_slope": symbol("rho2"),
        "least_curvature": symbol("h_1"),
        "variance_weight": symbol("omega"),
    }


def _why_not_gaussian(problem: Problem) -> str | None:
    if problem.geometry.bayes:
        return "it needs a loss that is an average over q"
    return None if problem.geometry.target_rms else "it needs `target_bound`"


def _derive_gaussian(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    curvature, norm = given.hessian / ops.square(given.input_norm), given.input_norm
    leverage = leverages(ops, given, n + 1, curvature) * curvature / (n + 1)
    residual = chosen["target_rms"] + given.mean_norm * norm
    widest = ops.minimum(largest(ops, given.spectrum), given.max_variance)
    spread = leverage * (1 / given.eta + widest * given.hessian)
    terms = {
        "stability": ops.square(residual) * curvature * leverage,
        "variance": (spread + active_floor(chosen) * given.hessian) / 2,
        "training": prior_pull(ops, given) / (4 * (n + 1)),
    }
    return Derivation(by_markov(ops, given, terms), {}, floor_conditions(ops, given, n, chosen))


_LOGISTIC = BoundTheorem(
    why_not=_why_not_logistic,
    statement=vi_statement,
    choose=_choose_logistic,
    derive=_derive_logistic,
)
_GAUSSIAN = BoundTheorem(
    why_not=_why_not_gaussian,
    statement=lambda problem: vi_statement(problem, BOUNDED_TARGETS),
    choose=lambda problem, n: (
        floor_choices(problem, n) | {"target_rms": problem.geometry.target_rms}
    ),
    derive=_derive_gaussian,
)
LEAVE_ONE_OUT = BuiltInBound(
    name="leave-one-out",
    source="docs/derivations/leave-one-out.md",
    theorems=by_shape({PlainLogisticShape: [_LOGISTIC], PlainGaussianShape: [_GAUSSIAN]}),
    options=(CONFIDENCE, TARGET_RMS),
    typical=_LOGISTIC,
    symbols=_logistic_symbols,
)
