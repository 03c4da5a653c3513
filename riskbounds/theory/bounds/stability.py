"""Theorem 1 for a convex Lipschitz loss, against the best point. It decays only if η does.

The Gibbs loss is not convex in (m, V) (erratum E6), but it is in (m, C), where C is the
symmetric root of V. There Q is convex, floor included, and the KL is 1/s_max-strongly convex.
"""

from dataclasses import replace

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import argmin
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    EXACT_VI,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    best_epsilon,
    comparator_symbols,
    comparator_terms,
    curvature_missing,
    needs_convex,
)
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import Problem, Quantities, known
from riskbounds.theory.theorems import stability_cost


def _why_not(problem: Problem) -> str | None:
    convex = problem.floats.loss.convex_lipschitz is not None
    return curvature_missing(problem) or (
        None if convex else needs_convex(problem, "Lipschitz loss")
    )


def _choose(problem: Problem, n: Floats) -> Choices:
    """ε; and as advice, the η at which the bound would be least, with its own ε."""

    def epsilon(eta: Floats) -> Floats:
        return best_epsilon(replace(problem.floats, eta=eta), n, problem.family.min_variance)

    def cost(log_eta: Floats) -> Floats:
        eta = np.exp(log_eta)
        return FLOATS.sum(
            _terms(FLOATS, replace(problem.floats, eta=eta), n, epsilon(eta)).values()
        )

    best = np.exp(argmin(cost, -60.0, 20.0))
    return {"epsilon": epsilon(problem.eta), "best_eta": best, "best_epsilon": epsilon(best)}


def _terms(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, epsilon: Value
) -> dict[str, Value]:
    lipschitz, convexity = known(given.loss.convex_lipschitz), 1 / largest(ops, given.spectrum)
    stability = stability_cost(ops, given.eta, lipschitz, convexity)
    return comparator_terms(ops, given, n, epsilon) | {"stability": stability}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    advised = _terms(ops, replace(given, eta=chosen["best_eta"]), n, chosen["best_epsilon"])
    constants = {
        "trace": given.trace,
        "lipschitz": known(given.loss.convex_lipschitz),
        "strong_convexity": 1 / largest(ops, given.spectrum),
        "best_value": ops.sum(advised.values()),
    }
    terms = _terms(ops, given, n, chosen["epsilon"])
    return Derivation(terms, constants, lower_bounds=("strong_convexity",))


_THEOREM_1 = BoundTheorem(
    why_not=_why_not,
    statement=lambda problem: BoundStatement(
        assumptions=(EXACT_VI, typeset("the loss is convex and $ρ$-Lipschitz in $w$"))
    ),
    choose=_choose,
    derive=_derive,
)
STABILITY = BuiltInBound(
    name="stability",
    source="Sheth & Khardon (2017), Theorem 1 and Corollary 15, without the factor 4",
    theorems=lambda problem: [_THEOREM_1],
    typical=_THEOREM_1,
    symbols=lambda symbol: (
        comparator_symbols(symbol) | {"best_eta": symbol("eta"), "best_epsilon": symbol("epsilon")}
    ),
)
