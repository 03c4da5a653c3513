"""The rate M log n / n, for a bounded loss and data that come from the model."""

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.search import argmin_up_to
from riskbounds.report.typesetting import typeset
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
)
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.psi_rules import PSI_RULES
from riskbounds.theory.theorems import fast_rate_factor, unpaid_kl_weight


def _why_not(problem: Problem) -> str | None:
    loss = problem.floats.loss
    if reason := curvature_missing(problem):
        return reason
    if loss.loss_range is None:
        return "it needs a bounded loss"
    if loss.central_law is None:
        return typeset(
            "it needs $E exp(ℓ(w*) − ℓ(w)) ≤ 1$, which is not known to hold for this loss"
        )
    return None if problem.data_from_model else "it needs data that come from the model"


def _choose(problem: Problem, n: Floats) -> Choices:
    given, floor = problem.floats, natural_floor(problem, n)
    epsilon, kl = best_epsilon(given, n, floor), largest_kl(FLOATS, given, floor)
    comparator = sum(comparator_terms(FLOATS, given, n, epsilon).values())

    def cost(beta: Floats) -> Floats:
        annealed = comparator + unpaid_kl_weight(FLOATS, n, given.eta, beta * n) * kl
        return fast_rate_factor(FLOATS, beta, given.loss_range) * annealed

    # Past η the weight is zero and c(β) only grows.
    top = min(problem.eta, 1 - 1e-9)
    beta = argmin_up_to(cost, top, 30)
    return {"beta": beta, "epsilon": epsilon, "min_variance": floor}


def _derive(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Derivation[Value]:
    kl = largest_kl(ops, given, chosen["min_variance"])
    factor = fast_rate_factor(ops, chosen["beta"], given.loss_range)
    annealed = comparator_terms(ops, given, n, chosen["epsilon"]) | {
        "complexity": unpaid_kl_weight(ops, n, given.eta, chosen["beta"] * n) * kl
    }
    constants = {"hessian": given.hessian, "trace": given.trace}
    return Derivation(
        {name: factor * term for name, term in annealed.items()},
        constants | {"kl_bound": kl, "factor": factor},
    )


_THEOREM = BoundTheorem(
    why_not=_why_not,
    statement=lambda problem: BoundStatement(
        assumptions=(EXACT_VI, PSI_RULES["exact"].assumption),
        condition=typeset(
            "for some $‖w*‖ ≤ B_m$, {}", problem.floats.loss.central_law or "the model is true"
        ),
    ),
    choose=_choose,
    derive=_derive,
)
FAST = BuiltInBound(
    name="fast",
    source="docs/derivations.md, by the technique of Zhang (2006) and Grünwald & Mehta (2020)",
    theorems=lambda problem: [_THEOREM],
    covers=frozenset({Method.VI, Method.BOOSTING}),
    typical=_THEOREM,
    symbols=lambda symbol: comparator_symbols(symbol) | {"beta": symbol("beta")},
)
