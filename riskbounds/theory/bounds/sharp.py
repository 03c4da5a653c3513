"""Theorem 6 with exact constants and the best λ and ε. At equal b_V it never exceeds `paper`."""

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import argmin_up_to
from riskbounds.theory.bounds.record import (
    EXACT_VI,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    Method,
    best_epsilon,
    comparator_symbols,
    comparator_terms,
    curvature_missing,
    largest_kl,
    natural_floor,
    psi_conditions,
    psi_missing,
    psi_symbols,
    psi_value,
)
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.psi_rules import (
    LAMBDA,
    PSI_OPTIONS,
    PSI_RULES,
    lambda_ceiling,
    sharpest_rule,
)
from riskbounds.theory.theorems import unpaid_kl_weight

_LOG_LAMBDA_SPAN = 80


def _best_lambda(problem: Problem, n: Floats, kl: Floats) -> Floats:
    given, rule = problem.floats, PSI_RULES[sharpest_rule(problem)]

    def cost(lambda_: Floats) -> Floats:
        weight = unpaid_kl_weight(FLOATS, n, given.eta, lambda_)
        return weight * kl + rule.value(FLOATS, given, lambda_, n) / lambda_

    # Past ηn the weight is zero and Ψ/λ only grows, so the least may sit on that kink.
    top = np.minimum(given.eta * n, rule.limit(given, n))
    if given.quadratic:
        top = np.minimum(top, 0.999 * lambda_ceiling(FLOATS, given))
    return argmin_up_to(cost, top, _LOG_LAMBDA_SPAN)


def _choose(problem: Problem, n: Floats) -> Choices:
    given, floor = problem.floats, natural_floor(problem, n)
    return {
        "lambda": problem.options[LAMBDA]
        or _best_lambda(problem, n, largest_kl(FLOATS, given, floor)),
        "epsilon": best_epsilon(given, n, floor),
        "min_variance": floor,
        "psi_rule": sharpest_rule(problem),
    }


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    kl, psi = largest_kl(ops, given, chosen["min_variance"]), psi_value(ops, given, n, chosen)
    terms = comparator_terms(ops, given, n, chosen["epsilon"]) | {
        "complexity": unpaid_kl_weight(ops, n, given.eta, chosen["lambda"]) * kl,
        "concentration": psi / chosen["lambda"],
    }
    constants = {"hessian": given.hessian, "trace": given.trace}
    conditions = psi_conditions(ops, given, chosen)
    return Derivation(terms, constants | {"kl_bound": kl, "psi": psi}, conditions)


_THEOREM = BoundTheorem(
    why_not=lambda problem: (
        curvature_missing(problem) or psi_missing(problem, sharpest_rule(problem))
    ),
    statement=lambda problem: BoundStatement(
        assumptions=(EXACT_VI, PSI_RULES[sharpest_rule(problem)].assumption)
    ),
    choose=_choose,
    derive=_derive,
)
SHARP = BuiltInBound(
    name="sharp",
    source="Theorem 6 of Sheth & Khardon (2017) with exact constants (docs/derivations.md)",
    theorems=lambda problem: [_THEOREM],
    covers=frozenset({Method.VI, Method.BOOSTING}),
    options=PSI_OPTIONS,
    typical=_THEOREM,
    symbols=lambda symbol: comparator_symbols(symbol) | psi_symbols(symbol, "exact"),
)
