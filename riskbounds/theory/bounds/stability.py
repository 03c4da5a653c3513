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
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    best_epsilon,
    comparator_symbols,
    comparator_terms,
    curvature_missing,
)
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import Problem, Quantities, known
from riskbounds.theory.theorems import stability_cost


def _why_not(problem: Problem) -> str | None:
    convex = problem.floats.loss.convex_lipschitz is not None
    needs = "it needs a convex Lipschitz loss, such as the logistic with `smoothing` 0"
    return curvature_missing(problem) or (None if convex else needs)


def _choose(problem: Problem, n: Floats) -> Choices:
    floor = problem.family.min_variance
    return {"epsilon": best_epsilon(problem.floats, n, floor), "min_variance": floor}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    lipschitz, convexity = known(given.loss.convex_lipschitz), 1 / largest(ops, given.spectrum)
    terms = comparator_terms(ops, given, n, chosen["epsilon"]) | {
        "stability": stability_cost(ops, given.eta, lipschitz, convexity)
    }
    constants = {"trace": given.trace, "lipschitz": lipschitz, "strong_convexity": convexity}
    return Derivation(terms, constants, lower_bounds=("strong_convexity",))


def _best_eta(problem: Problem, n: Floats) -> Choices:
    def cost(log_eta: Floats) -> Floats:
        given = replace(problem.floats, eta=np.exp(log_eta))
        epsilon = best_epsilon(given, n, problem.family.min_variance)
        return _derive(FLOATS, given, n, {"epsilon": epsilon}).value

    return {"eta": np.exp(argmin(cost, -60.0, 20.0))}


STABILITY = BuiltInBound(
    name="stability",
    source="Sheth & Khardon (2017), Theorem 1 and Corollary 15, without the factor 4",
    why_not=_why_not,
    statement=lambda problem: BoundStatement(
        assumptions=(EXACT_VI, typeset("the loss is convex and $ρ$-Lipschitz in $w$"))
    ),
    choose=_choose,
    derive=_derive,
    advice=_best_eta,
    symbols=comparator_symbols,
)
