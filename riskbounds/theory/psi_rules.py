"""Which bound on Ψ a problem may use, and up to which λ."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS
from riskbounds.theory import psi
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import Problem, Quantities


@dataclass(frozen=True)
class PsiRule:
    """A bound on Ψ, finite for λ below `limit`, and what it needs."""

    assumption: str
    needs: str
    available: Callable[[Quantities], bool]
    value: Callable[[Arithmetic, Quantities, Value, Value], Value]
    limit: Callable[[Quantities, Value], Value] = lambda given, n: math.inf


def _for_bounded_loss(bound: Callable[[Arithmetic, Value, Value, Value], Value]) -> PsiRule:
    return PsiRule(
        "the loss has range at most u",
        "a bounded loss: set `smoothing` above 0, or state an assumption with `psi`",
        lambda given: given.loss.loss_range is not None,
        lambda ops, given, lambda_, n: bound(ops, lambda_, n, given.loss.loss_range),
    )


def _score_variance(ops: Arithmetic, given: Quantities) -> Value:
    return largest(ops, given.spectrum) * ops.square(given.loss.input_norm)


PSI_RULES = {
    "exact": _for_bounded_loss(psi.psi_exact),
    "hoeffding": _for_bounded_loss(psi.psi_hoeffding),
    "printed": _for_bounded_loss(psi.psi_printed),
    "sub-gaussian": PsiRule(
        "as you state, Ψ is no larger than for a sub-Gaussian loss with variance factor s²",
        "`psi_variance`",
        lambda given: given.psi_variance is not None,
        lambda ops, given, lambda_, n: psi.psi_sub_gaussian(ops, lambda_, n, given.psi_variance),
    ),
    "sub-gamma": PsiRule(
        "as you state, Ψ is no larger than for a sub-gamma (s², c) loss",
        "`psi_variance` and `psi_scale`",
        lambda given: given.psi_variance is not None and given.psi_scale is not None,
        lambda ops, given, lambda_, n: psi.psi_sub_gamma(
            ops, lambda_, n, given.psi_variance, given.psi_scale
        ),
        lambda given, n: n / given.psi_scale,
    ),
    "nonnegative": PsiRule(
        "as you state, ℓ ≥ 0 and E ℓ(w, z)² ≤ s² for every w",
        "`psi_variance`, and a loss that is not convex, since E ℓ² then grows with ‖w‖",
        lambda given: (
            given.psi_variance is not None
            and not given.loss.quadratic
            and given.loss.convex_lipschitz is None
        ),
        lambda ops, given, lambda_, n: psi.psi_nonnegative(
            ops, lambda_, n, [(given.psi_variance, 1)]
        ),
    ),
    "linear-growth": PsiRule(
        "0 ≤ ℓ ≤ c + |wᵀx|, and the prior has mean 0",
        "the plain logistic loss and `prior_mean` 0",
        lambda given: given.loss.growth_offset is not None and given.prior_mean_norm == 0,
        lambda ops, given, lambda_, n: psi.psi_linear_growth(
            ops, lambda_, n, given.loss.growth_offset, _score_variance(ops, given)
        ),
        lambda given, n: FLOATS.sqrt(n / (2 * _score_variance(FLOATS, given))),
    ),
}


def lambda_ceiling(ops: Arithmetic, given: Quantities) -> Value:
    """For a quadratic loss, exp(λ·r(w)) can outgrow the prior past this λ."""
    return 1 / (largest(ops, given.spectrum) * given.loss.hessian)


def sharpest_rule(problem: Problem) -> str:
    """The rule that the user asked for, or else the best that needs no assumption of theirs."""
    if problem.psi is not None:
        return problem.psi
    loss = problem.floats.loss
    return "linear-growth" if loss.loss_range is None and loss.growth_offset else "exact"


def printed_rule(problem: Problem) -> str:
    """The supplement's rule where the loss is bounded; it leaves other losses to assumptions."""
    return "printed" if problem.floats.loss.loss_range is not None else sharpest_rule(problem)
