"""`fast` with a smaller KL and each loss's own factor; for topics, with no true model."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import argmin_up_to
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    CONFIDENCE,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    SymbolMaker,
    best_epsilon,
    comparator_symbols,
    comparator_terms,
    largest_kl,
    natural_floor,
    trace_missing,
    vi_statement,
)
from riskbounds.theory.heat_flow import blurred_kl
from riskbounds.theory.optimality import kl_bound_stationary
from riskbounds.theory.problem import Problem, Quantities, known
from riskbounds.theory.shapes.shape import Geometry, LossShape
from riskbounds.theory.theorems import fast_rate_factor, unpaid_kl_weight

_LOG_BETA_SPAN = 30


@lru_cache(maxsize=64)
def _own_factor(shape: LossShape, geometry: Geometry, eta: float) -> Choices | None:
    with precision():
        found = shape.central_factor(geometry, eta)
    return {"beta": found[0], "factor": found[1]} if found and math.isfinite(found[1]) else None


def _law(problem: Problem) -> str | None:
    return problem.shape.central_law(problem.geometry) or problem.floats.loss.central_law


def _why_not(problem: Problem) -> str | None:
    loss = problem.floats.loss
    if problem.geometry.bayes and problem.shape.point_radius(problem.geometry) is None:
        return "it needs a loss that is an average over q"
    if reason := trace_missing(problem):
        return reason
    if loss.hessian is None or _law(problem) is None:
        return typeset(
            "it needs $E exp(ℓ(w*) − ℓ(w)) ≤ 1$, which is not known to hold for this loss"
        )
    if not problem.data_from_model:
        return "it needs data that come from the model"
    if loss.loss_range is None and not _own_factor(problem.shape, problem.geometry, problem.eta):
        return "it has no factor for an unbounded loss with scores so wide"
    return None


def _statement(problem: Problem) -> BoundStatement:
    law = _law(problem) or "the model is true"
    return vi_statement(problem, condition=typeset("for some $‖w*‖ ≤ B_m$, {}", law))


def _comparator_choices(problem: Problem, n: Floats) -> Choices:
    """G's choices, and the trace of a positive semidefinite matrix above the loss's Hessian."""
    floor = natural_floor(problem, n)
    with precision():
        loss = problem.loss.constants(BALLS)
        rank = problem.prior.dim if problem.floats.score_norm is None else problem.shape.scores
        trace = problem.shape.laplacian(problem.geometry) or upper(rank * known(loss.hessian))
    epsilon = best_epsilon(problem.floats, n, floor)
    return {"epsilon": epsilon, "min_variance": floor, "positive_trace": trace}


def _kl(ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]) -> Value:
    information = given.eta * n * chosen["positive_trace"]
    family = given.radius, given.max_variance
    stationary = kl_bound_stationary(ops, *family, information, given.spectrum)
    return ops.minimum(stationary, largest_kl(ops, given, chosen["min_variance"]))


def _surprise(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    confidence = given.options[CONFIDENCE]
    return ops.number(0) if confidence is None else -ops.log1p(-confidence)


def _scaled(
    ops: Arithmetic[Value],
    given: Quantities[Value],
    n: Value,
    chosen: Chosen[Value],
    complexity: Value,
) -> tuple[dict[str, Value], Value]:
    """The terms of the annealed risk, each times the factor; and that factor."""
    beta, annealed = chosen["beta"], comparator_terms(ops, given, n, chosen["epsilon"])
    annealed["complexity"] = complexity
    if given.options[CONFIDENCE] is not None:
        annealed["confidence"] = _surprise(ops, given) / (beta * n)
    own = chosen.get("factor")
    factor = fast_rate_factor(ops, beta, given.loss_range) if own is None else own
    return {name: factor * term for name, term in annealed.items()}, factor


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    kl = _kl(ops, given, n, chosen)
    complexity = unpaid_kl_weight(ops, n, given.eta, chosen["beta"] * n) * kl
    terms, factor = _scaled(ops, given, n, chosen, complexity)
    return Derivation(terms, {"trace": given.trace, "kl_bound": kl, "factor": factor})


def _best_beta(
    given: Quantities[Floats], n: Floats, chosen: Choices, kl: Floats, paid: float
) -> Floats:
    """The β for the factor of any bounded loss, where the objective has `paid` 1/η of the KL."""
    comparator = sum(comparator_terms(FLOATS, given, n, chosen["epsilon"]).values())
    surprise = _surprise(FLOATS, given)

    def cost(beta: Floats) -> Floats:
        annealed = comparator + (np.maximum(1 / beta - paid, 0) * kl + surprise / beta) / n
        return fast_rate_factor(FLOATS, beta, given.loss_range) * annealed

    kink = min(1 / paid, 1 - 1e-9) if paid and not surprise else 1 - 1e-9
    return argmin_up_to(cost, kink, _LOG_BETA_SPAN)


def _choose(problem: Problem, n: Floats) -> Choices:
    given, chosen = problem.floats, _comparator_choices(problem, n)
    kl = _kl(FLOATS, given, n, chosen)
    return chosen | {"beta": _best_beta(given, n, chosen, kl, 1 / problem.eta)}


def _choose_own(problem: Problem, n: Floats) -> Choices:
    own = _own_factor(problem.shape, problem.geometry, problem.eta)
    return _comparator_choices(problem, n) | (own or {})


def _choose_blurred(problem: Problem, n: Floats) -> Choices:
    given, chosen = problem.floats, _comparator_choices(problem, n)
    with precision():
        radius = known(problem.shape.point_radius(problem.geometry))
    beta: Floats = 0.3
    for _ in range(2):
        # κ(t) has a slope of about −M/(2t).
        factor = fast_rate_factor(FLOATS, beta, given.loss_range)
        blur = factor * given.dim / ((factor + 1) * beta * n * chosen["positive_trace"])
        beta = _best_beta(given, n, chosen, blurred_kl(FLOATS, blur, given.dim, radius, 0), 0.0)
    return chosen | {"beta": beta, "blur": blur, "radius": radius}


def _derive_blurred(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    kl = blurred_kl(ops, chosen["blur"], given.dim, chosen["radius"], ops.number(0))
    terms, factor = _scaled(ops, given, n, chosen, kl / (chosen["beta"] * n))
    terms["curvature"] += (factor + 1) * chosen["blur"] * chosen["positive_trace"] / 2
    return Derivation(terms, {"trace": given.trace, "blurred_kl": kl, "factor": factor})


_BOUNDED = BoundTheorem(
    why_not=_why_not,
    statement=_statement,
    choose=_choose,
    derive=_derive,
)
_OWN_FACTOR = replace(_BOUNDED, choose=_choose_own)
_BLURRED_POINT = replace(_BOUNDED, choose=_choose_blurred, derive=_derive_blurred)


def _theorems(problem: Problem) -> list[BoundTheorem]:
    if problem.geometry.bayes or _why_not(problem):
        return [_BLURRED_POINT]
    bounded = problem.floats.loss.loss_range is not None
    own = _own_factor(problem.shape, problem.geometry, problem.eta)
    return [_BOUNDED] * bounded + [_OWN_FACTOR] * bool(own)


def _symbols(symbol: SymbolMaker) -> Choices:
    return comparator_symbols(symbol) | {"beta": symbol("beta"), "positive_trace": symbol("T")}


CENTRAL = BuiltInBound(
    name="central",
    source="docs/derivations/central.md",
    theorems=_theorems,
    options=(CONFIDENCE,),
    typical=_BOUNDED,
    symbols=_symbols,
)
