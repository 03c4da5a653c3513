"""`local` for the plain logistic loss: from the Hessian at the best point, or from the features."""

from functools import reduce
from itertools import pairwise

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, precision
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import least_of
from riskbounds.core.validation import Array
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds import exact_fit
from riskbounds.theory.bounds.local import facts
from riskbounds.theory.bounds.local.facts import (
    EFFECTIVE_DIM,
    FEATURE_FLOOR,
    GRADIENT_RATIO,
    HESSIAN_FLOOR,
)
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    BoundStatement,
    BoundTheorem,
    Choices,
    Chosen,
    Derivation,
    by_markov,
)
from riskbounds.theory.concentration import eigenvalue_tail, norm_quantile
from riskbounds.theory.divergence import smallest
from riskbounds.theory.enclosed.logistic_box import least_curvature
from riskbounds.theory.localisation import Neighbourhood
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.shapes.logistic import balances_with

_LEVELS = 128
_TRUE_MODEL = typeset("for some $‖w*‖ ≤ B_m$, $P(y|x) = σ(y·w*ᵀx)$")
_FLAT_AT_BEST = "the risk has no slope at the best point, as when that lies inside the ball"
_SMALL_N = "n is too small for what is known of the population"


def _least_curvature(problem: Problem) -> float:
    return least_curvature(problem.geometry.reach, problem.geometry.deviation)


def _why_not_hessian(problem: Problem) -> str | None:
    options = problem.options
    if reason := facts.why_not_local(problem):
        return reason
    if not (problem.data_from_model or options[EFFECTIVE_DIM]):
        return "it needs data from the model, or `effective_dim` at a best point inside the ball"
    if not (options[HESSIAN_FLOOR] or options[FEATURE_FLOOR]):
        return "it needs `hessian_floor` or `feature_floor`"
    return None if _least_curvature(problem) > 0 else "the scores can be too large"


def _hessian_statement(problem: Problem) -> BoundStatement:
    return facts.statement(
        problem, _FLAT_AT_BEST if problem.options[EFFECTIVE_DIM] else _TRUE_MODEL
    )


def _noise(ops: Arithmetic[Value], given: Quantities[Value]) -> tuple[Value, Value]:
    """d and γ."""
    trace, top = given.options[EFFECTIVE_DIM], given.options[GRADIENT_RATIO]
    if trace is None:
        return given.dim, ops.number(1)
    return trace, trace if top is None else ops.minimum(top, trace)


def _neighbourhood(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Neighbourhood[Value]:
    root = ops.sqrt(chosen["least_hessian"])
    return Neighbourhood(
        n=n,
        shortfall=chosen["shortfall"],
        dim=given.dim,
        eta=given.eta,
        variance=given.max_variance * ops.square(given.input_norm),
        least_curvature=chosen["box_curvature"],
        leverage=given.input_norm / root,
        pull=given.radius / (given.eta * smallest(ops, given.spectrum) * root),
    )


def _staircase(
    ops: Arithmetic[Value], given: Quantities[Value], near: Neighbourhood[Value], surprise: Value
) -> list[tuple[Value, Value]]:
    """For each cell of Z, from the top down: its least Z², and its greatest excess less Z²/2n."""
    top = norm_quantile(ops, surprise, near.n, *_noise(ops, given), near.leverage)
    levels = [top * step / _LEVELS for step in range(_LEVELS, -1, -1)]
    cells = zip(pairwise(levels), near.excesses(ops, levels[:-1]), strict=True)
    return [(low * low, excess - high * high / (2 * near.n)) for (high, low), excess in cells]


def _fourth_moment(
    ops: Arithmetic[Value], given: Quantities[Value], near: Neighbourhood[Value]
) -> Value:
    trace, top = _noise(ops, given)
    return trace * (trace + 2 * top + ops.square(near.leverage) / near.n)


def _choose_hessian(problem: Problem, n: Floats) -> Choices:
    given, curvature = problem.floats, _least_curvature(problem)
    with precision():
        implied = lower(BALLS.number(curvature) * BALLS.number(problem.options[FEATURE_FLOOR] or 0))
    hessian = max(problem.options[HESSIAN_FLOOR] or 0.0, implied)
    chosen: Choices = {"box_curvature": curvature, "least_hessian": hessian}
    count = n * hessian / given.hessian
    if confidence := problem.options[CONFIDENCE]:
        return chosen | {"shortfall": facts.shortfall_for((1 - confidence) / 8, count, given.dim)}
    # Each rare event is to cost about what making it rarer would add elsewhere, which is o(1/n).
    cost = _noise(FLOATS, given)[0] / (3 * n * np.sqrt(count))
    chance = np.minimum(cost / _largest_loss(FLOATS, given), 0.5)
    chosen |= {
        "shortfall": facts.shortfall_for(chance, count, given.dim),
        "surprise": -np.log(chance),
    }
    near = _neighbourhood(FLOATS, given, n, chosen)
    squares, excesses = np.array(_staircase(FLOATS, given, near, chosen["surprise"])).swapaxes(0, 1)
    moments = _noise(FLOATS, given)[0], _fourth_moment(FLOATS, given, near)
    return chosen | _parabola(squares, excesses, *moments)


def _parabola(squares: Array, excesses: Array, mean: Floats, second: Floats) -> Choices:
    """a₁ and a₂ for a low parabola in Z² above the staircase.

    The worst law with these two moments sits on the top cell and on one other, so the parabola
    should pass through the first and touch the second.
    """
    touching = mean - (second - mean * mean) / (squares[0] - mean)
    middle = np.clip(np.argmin(abs(squares - touching), axis=0), 8, _LEVELS - 6)
    places = np.stack([0 * middle, middle - 4, middle + 4])
    x, y = (np.take_along_axis(part, places, axis=0) for part in (squares, excesses))
    near, far = (y[1] - y[2]) / (x[1] - x[2]), (y[0] - y[1]) / (x[0] - x[1])
    bend = np.clip((far - near) / (x[0] - x[2]), 0, np.maximum(near, 0) / (x[1] + x[2]))
    linear = np.maximum(near - bend * (x[1] + x[2]), 0)
    offset, top = y[1] - (linear + bend * x[1]) * x[1], slice(_LEVELS // 8)
    # The steps of the staircase are uneven at its top, where the least shortfall would be costly.
    needed = (excesses[top] - offset - linear * squares[top]) / squares[top] ** 2
    bend = np.maximum(bend, needed.max(axis=0))
    return {"square_weight": np.nan_to_num(linear), "fourth_weight": np.nan_to_num(bend)}


def _largest_loss(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    reach, norm = given.mean_norm * given.input_norm, ops.square(given.input_norm)
    return reach + ops.log1p(ops.exp(-reach)) + given.max_variance * norm / 8


def _derive_hessian(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    near = _neighbourhood(ops, given, n, chosen)
    count = 4 * n / ops.square(near.leverage)
    singular = eigenvalue_tail(ops, chosen["shortfall"], count, given.dim)
    conditions = exact_fit.floor_conditions(ops, given, n, chosen)
    if (confidence := given.options[CONFIDENCE]) is not None:
        spare = 1 - confidence - singular
        level = norm_quantile(ops, -ops.log(spare), n, *_noise(ops, given), near.leverage)
        (excess,) = near.excesses(ops, [level])
        return Derivation({"typical": excess}, {}, conditions | {_SMALL_N: spare})

    linear, bend = chosen["square_weight"], chosen["fourth_weight"]
    cells = _staircase(ops, given, near, chosen["surprise"])
    offset = reduce(
        ops.maximum, (excess - (linear + bend * z) * z for z, excess in cells), ops.number(0)
    )
    terms = {
        "typical": offset
        + (linear + 1 / (2 * n)) * _noise(ops, given)[0]
        + bend * _fourth_moment(ops, given, near),
        "atypical": _largest_loss(ops, given) * (ops.exp(-chosen["surprise"]) + singular),
    }
    return Derivation(terms, {}, conditions)


def _why_not_features(problem: Problem) -> str | None:
    true_model = problem.data_from_model and not problem.options[EFFECTIVE_DIM]
    if true_model and problem.options[FEATURE_FLOOR]:
        return facts.why_not_local(problem)
    return "it needs data from the model, and `feature_floor`"


def _choose_features(problem: Problem, n: Floats) -> Choices:
    given = problem.floats
    fixed = exact_fit.training_choices(problem, n) | {"floor_binds": 0}
    fixed["box_curvature"] = _least_curvature(problem)
    count = (n + 1) * given.option(FEATURE_FLOOR) / given.input_norm**2
    candidates = [
        vars(balance) | {"shortfall": facts.shortfall_for(chance, count, given.dim)}
        for balance in balances_with(problem.geometry, exact_fit.ridge_per_score(problem))
        for chance in (1e-4, 1e-3, 1e-2, 0.05, 0.3)
    ]

    def cost(candidate: Choices) -> Floats:
        trial: Choices = fixed | candidate | {"min_variance": 0.0}
        derived = _derive_features(FLOATS, given, n, trial)
        return np.where(derived.conditions[_SMALL_N] > 0, derived.value, np.inf)

    return fixed | least_of(cost, candidates, n)


def _derive_features(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    points, norm, ridge = n + 1, ops.square(given.input_norm), exact_fit.ridge(ops, given)
    mass = points * given.option(FEATURE_FLOOR)
    least = (1 - chosen["shortfall"]) * mass
    kept = 1 - norm / (2 * (chosen["least_curvature"] * least + ridge))
    precision = given.eta * (chosen["box_curvature"] * ops.maximum(least - norm, 0) + ridge)
    variance = norm * ops.minimum(given.max_variance, 1 / precision)
    leverage = exact_fit.leverages(ops, given, points, chosen["least_curvature"])
    singular = eigenvalue_tail(ops, chosen["shortfall"], mass / norm, given.dim)
    terms = {
        "stability": leverage * (4 + chosen["weight"] * variance) / 16,
        "training": exact_fit.training_gap(ops, given, points, chosen),
        "atypical": leverage * chosen["squared_slope"] * singular,
    }
    shared = {name: term / (points * kept) for name, term in terms.items()}
    conditions = exact_fit.floor_conditions(ops, given, n, chosen) | {_SMALL_N: kept}
    return Derivation(by_markov(ops, given, shared), {}, conditions)


BY_HESSIAN = BoundTheorem(
    why_not=_why_not_hessian,
    statement=_hessian_statement,
    choose=_choose_hessian,
    derive=_derive_hessian,
)
BY_FEATURES = BoundTheorem(
    why_not=_why_not_features,
    statement=lambda problem: facts.statement(problem, _TRUE_MODEL),
    choose=_choose_features,
    derive=_derive_features,
)
