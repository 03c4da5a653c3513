"""What a bound is, and the parts that several bounds share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS
from riskbounds.theory.divergence import kl_bound_isotropic, kl_bound_sharp, smallest
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.psi_rules import PSI_RULES, lambda_ceiling
from riskbounds.theory.theorems import point_cost, regulariser_cost

Choices: TypeAlias = dict[str, Value]
"""A bound's free parameters by name: lambda, epsilon, beta, min_variance, psi_rule."""


@dataclass(frozen=True)
class Derivation:
    """A bound's terms, the constants behind them, and the conditions on n that it needs.

    `conditions` maps what to say if a condition fails to a margin that must be positive.
    """

    terms: dict[str, Value]
    constants: dict[str, Value]
    conditions: dict[str, Value] = field(default_factory=dict)

    @property
    def value(self) -> Value:
        return sum(self.terms.values())


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A theorem: when it applies, how its free parameters are chosen, and its formula.

    `choose` runs in floats, on one n or an array. Any admissible choice gives a valid bound, so
    only `derive` needs rigour, and it runs in every arithmetic. `advice` gives the
    hyperparameters at which the bound would be least.
    """

    name: str
    source: str
    obstacle: Callable[[Problem], str | None]
    assumptions: Callable[[Problem], tuple[str, ...]]
    choose: Callable[[Problem, Value], Choices]
    derive: Callable[[Arithmetic, Quantities, Value, Choices], Derivation]
    advice: Callable[[Problem, Value], Choices] | None = None
    risk: str = "gibbs"
    comparator: str = "the risk of the best point w with ‖w‖ ≤ B_m"
    high_probability: bool = False
    conditional: bool = False


EXACT_VI = "VI over Q with this η and b_V is solved exactly, on n independent draws"


def curvature_obstacle(problem: Problem) -> str | None:
    """Why Lemma 5, which every bound against a point rests on, is not available."""
    loss = problem.floats.loss
    if loss.not_gibbs:
        return loss.not_gibbs
    why = f" ({loss.no_hessian})" if loss.no_hessian else ""
    return f"the loss's curvature has no known bound{why}" if loss.hessian is None else None


def psi_obstacle(problem: Problem, rule: str) -> str | None:
    available = PSI_RULES[rule].available(problem.floats)
    return None if available else f"the bound on Ψ needs {PSI_RULES[rule].needs}"


def psi_value(ops: Arithmetic, given: Quantities, n: Value, chosen: Choices) -> Value:
    return PSI_RULES[chosen["psi_rule"]].value(ops, given, chosen["lambda"], n)


def psi_conditions(ops: Arithmetic, given: Quantities, chosen: Choices) -> dict[str, Value]:
    if not given.loss.quadratic:
        return {}
    reason = "Ψ of a quadratic loss can be infinite unless λ·s_max·B_H < 1: set a smaller `lambda`"
    return {reason: lambda_ceiling(ops, given) - chosen["lambda"]}


def natural_floor(problem: Problem, n: Value) -> Value:
    """The user's b_V, or else the highest one that an exact Gaussian optimum obeys anyway."""
    given = problem.floats
    precision = 1 / smallest(FLOATS, given.spectrum) + given.eta * n * given.loss.hessian
    return problem.family.min_variance or np.minimum(given.max_variance, 1 / precision)


def best_epsilon(given: Quantities, n: Value, min_variance: Value) -> Value:
    """The ε in [b_V, B_V] that minimises the convex function ½εT + K(ε)/(ηn)."""
    prior_precision = sum(count / s for s, count in given.spectrum)
    stationary = given.dim / (given.eta * n * given.loss.trace + prior_precision)
    return np.clip(stationary, min_variance, given.max_variance)


def comparator_terms(
    ops: Arithmetic, given: Quantities, n: Value, epsilon: Value
) -> dict[str, Value]:
    """G: the cost of standing in for the best point ŵ with N(ŵ, εI)."""
    kl = kl_bound_isotropic(ops, given.radius, epsilon, given.spectrum)
    return {
        "curvature": point_cost(ops, epsilon, given.loss.trace),
        "regulariser": regulariser_cost(ops, kl, n, given.eta),
    }


def largest_kl(ops: Arithmetic, given: Quantities, min_variance: Value) -> Value:
    return kl_bound_sharp(ops, given.radius, min_variance, given.max_variance, given.spectrum)
