"""Theorem 6 with the supplement's own constants, and the closed form that it derives from it."""

import math

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.record import (
    EXACT_VI,
    BoundStatement,
    BoundTheorem,
    BuiltInBound,
    Choices,
    Chosen,
    Derivation,
    SymbolMaker,
    comparator_symbols,
    curvature_missing,
    psi_conditions,
    psi_missing,
    psi_symbols,
    psi_value,
)
from riskbounds.theory.divergence import default_prior_variance, kl_bound_paper, largest
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.psi_rules import LAMBDA, PSI_OPTIONS, PSI_RULES, printed_rule
from riskbounds.theory.theorems import point_cost, regulariser_cost


def _hessian(given: Quantities[Value]) -> Value:
    printed = given.printed_hessian
    return given.hessian if printed is None else printed


def _best_floor(given: Quantities[Value], n: Value, lambda_: Value) -> Value:
    """A/B_H, where A = 1/(ηn) + 1/λ."""
    return (1 / (given.eta * n) + 1 / lambda_) / _hessian(given)


def _choose(problem: Problem, n: Floats) -> Choices:
    given = problem.floats
    lambda_ = problem.options[LAMBDA] or np.sqrt(n)
    best = np.minimum(given.max_variance, _best_floor(given, n, lambda_))
    floor = problem.family.min_variance or best
    rule = printed_rule(problem)
    return {"lambda": lambda_, "epsilon": floor, "min_variance": floor, "psi_rule": rule}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    floor, lambda_ = chosen["min_variance"], chosen["lambda"]
    kl = kl_bound_paper(ops, given.radius, floor, given.max_variance, given.spectrum)
    psi = psi_value(ops, given, n, chosen)
    terms = {
        "curvature": point_cost(ops, floor, given.dim * _hessian(given)),
        "regulariser": regulariser_cost(ops, kl, n, given.eta),
        "complexity": kl / lambda_,
        "concentration": psi / lambda_,
    }
    constants = {"hessian": _hessian(given), "kl_bound": kl, "psi": psi}
    return Derivation(terms, constants, psi_conditions(ops, given, chosen))


def _symbols(symbol: SymbolMaker) -> Choices:
    return comparator_symbols(symbol) | psi_symbols(symbol, "printed")


_THEOREM_6 = BoundTheorem(
    why_not=lambda problem: (
        curvature_missing(problem) or psi_missing(problem, printed_rule(problem))
    ),
    statement=lambda problem: BoundStatement(
        assumptions=(EXACT_VI, PSI_RULES[printed_rule(problem)].assumption)
    ),
    choose=_choose,
    derive=_derive,
)
PAPER = BuiltInBound(
    name="paper",
    source="Sheth & Khardon (2017), Theorem 6, with Lemma 4 repaired",
    theorems=lambda problem: [_THEOREM_6],
    options=PSI_OPTIONS,
    typical=_THEOREM_6,
    symbols=_symbols,
)


def _why_not_rate(problem: Problem) -> str | None:
    given = problem.floats
    default = default_prior_variance(FLOATS, given.dim, given.mean_norm, given.max_variance)
    is_default = all(math.isclose(s, default, rel_tol=1e-14) for s, _ in given.spectrum)
    if reason := curvature_missing(problem):
        return reason
    if given.loss.loss_range is None:
        return "it needs a bounded loss"
    if problem.eta != 1:
        return typeset("it needs $η = 1$")
    if given.prior_mean_norm != 0 or not is_default:
        return typeset("it needs the prior $N(0, ν*I)$, where $ν* = B_V + B_m²/M$")
    return None


def _derive_rate(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    root, hessian = ops.sqrt(n), _hessian(given)
    floor = _best_floor(given, n, root)
    logarithm = ops.log(hessian * n * largest(ops, given.spectrum))
    terms = {
        "complexity": given.dim * (1 + logarithm) / root,
        "concentration": ops.square(given.loss_range) / (2 * root),
    }

    def equal_to_rounding(name: str, wanted: Value) -> Value:
        return ops.number(1e-24) - ops.square(chosen[name] / wanted - 1)

    conditions: dict[str, Value] = {
        typeset("it needs $λ = √n$"): equal_to_rounding("lambda", root),
        typeset("it needs $A/B_H ≤ B_V$, where $A = 1/n + 1/√n$ (erratum E2)"): given.max_variance
        - floor,
        typeset("it needs $b_V = A/B_H$, where $A = 1/n + 1/√n$"): equal_to_rounding(
            "min_variance", floor
        ),
    }
    return Derivation(terms, _derive(ops, given, n, chosen).constants, conditions)


_RATE = BoundTheorem(
    why_not=_why_not_rate,
    statement=lambda problem: BoundStatement(
        assumptions=(
            *PAPER.statement(problem).assumptions,
            typeset("$η = 1$, $λ = √n$, $b_V = A/B_H ≤ B_V$, and the prior is $N(0, ν*I)$"),
        )
    ),
    choose=_choose,
    derive=_derive_rate,
)
PAPER_RATE = BuiltInBound(
    name="paper-rate",
    source="Sheth & Khardon (2017), supplement B, the 1/√n rate, with its side condition",
    theorems=lambda problem: [_RATE],
    options=PSI_OPTIONS,
    typical=_RATE,
    symbols=_symbols,
)
