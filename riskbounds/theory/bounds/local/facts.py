"""What `local` can be told of the population, and when that is of use."""

import numpy as np

from riskbounds.core.floats import Floats
from riskbounds.core.options import Option
from riskbounds.report.typesetting import typeset
from riskbounds.theory.bounds.exact_fit import INACTIVE_FLOOR
from riskbounds.theory.bounds.record import (
    BoundStatement,
    vi_statement,
)
from riskbounds.theory.problem import Problem

FEATURE_FLOOR = Option("feature_floor", None, "local: s₀, at most the least eigenvalue of E xxᵀ.")
HESSIAN_FLOOR = Option(
    "hessian_floor", None, "local: at most the least eigenvalue of H, the best point's Hessian."
)
EFFECTIVE_DIM = Option(
    "effective_dim", None, "local: d ≥ tr(H⁻¹J), with J = E ∇ℓ∇ℓᵀ there, if the model may be wrong."
)
GRADIENT_RATIO = Option(
    "gradient_ratio", None, "local: γ, at least the top eigenvalue of H⁻¹J. By default d."
)
FACTS = (FEATURE_FLOOR, HESSIAN_FLOOR, EFFECTIVE_DIM, GRADIENT_RATIO)

_ROUNDING = 1 + 1e-12


def why_not_linear(problem: Problem) -> str | None:
    """What in the model rules out all three theorems."""
    two_level = problem.geometry.latent or problem.geometry.bayes
    return "it needs a linear model, under the Gibbs loss" if two_level else None


def why_not_local(problem: Problem) -> str | None:
    """That, or a stated fact that no population could have."""
    if reason := why_not_linear(problem):
        return reason
    given = problem.floats
    highest = {FEATURE_FLOOR: given.input_norm**2, HESSIAN_FLOOR: given.hessian}
    for option, trace in highest.items():
        if (problem.options[option] or 0) > _ROUNDING * trace / given.dim:
            return typeset(
                f"no inputs with $‖x‖ ≤ B_x$ have a `{option}` above {trace / given.dim:.6g}"
            )
    return None


def statement(problem: Problem, condition: str) -> BoundStatement:
    return vi_statement(problem, INACTIVE_FLOOR, condition=condition)


def shortfall_for(chance: Floats, count: Floats, dim: Floats) -> Floats:
    """An ε in (0, 1) at which the matrix Chernoff bound is at most about this chance."""
    # The bound's rate is at least ε²/(2 − 2ε/3).
    rate = np.log(np.maximum(dim / chance, 2)) / count
    return np.clip(np.sqrt(rate * (2 + rate / 9)) - rate / 3, 1e-150, 0.95)
