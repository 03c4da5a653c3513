"""Which bound on Ψ a problem may use, and up to which λ."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.options import Option
from riskbounds.report.typesetting import typeset
from riskbounds.theory import psi
from riskbounds.theory.divergence import largest
from riskbounds.theory.problem import Problem, Quantities, known

PSI_VARIANCE = Option("psi_variance", None, "s², for an assumed bound on Ψ.")
PSI_SCALE = Option("psi_scale", None, "c, for the sub-gamma bound on Ψ.")


class _PsiBound(Protocol):
    def __call__(
        self, ops: Arithmetic[Value], given: Quantities[Value], lambda_: Value, n: Value, /
    ) -> Value: ...


class _PsiOfRange(Protocol):
    def __call__(
        self, ops: Arithmetic[Value], lambda_: Value, n: Value, loss_range: Value, /
    ) -> Value: ...


@dataclass(frozen=True)
class PsiRule:
    """A bound on Ψ, finite for λ below `limit`, and what it needs."""

    assumption: str
    needs: str
    available: Callable[[Quantities[Floats]], bool]
    value: _PsiBound
    limit: Callable[[Quantities[Floats], Floats], Floats] = lambda given, n: math.inf
    options: tuple[Option, ...] = ()


def _for_bounded_loss(bound: _PsiOfRange) -> PsiRule:
    return PsiRule(
        typeset("the loss has range at most $u$"),
        "a bounded loss, such as one with `smoothing` above 0, or an assumption stated with `psi`",
        lambda given: given.loss.loss_range is not None,
        lambda ops, given, lambda_, n: bound(ops, lambda_, n, given.loss_range),
    )


def _score_variance(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    return largest(ops, given.spectrum) * ops.square(given.input_norm)


PSI_RULES = {
    "exact": _for_bounded_loss(psi.psi_exact),
    "hoeffding": _for_bounded_loss(psi.psi_hoeffding),
    "printed": _for_bounded_loss(psi.psi_printed),
    "sub-gaussian": PsiRule(
        typeset(
            "as you state, $Ψ$ is no larger than for a sub-Gaussian loss with variance factor $s²$"
        ),
        "`psi_variance`",
        lambda given: given.options[PSI_VARIANCE] is not None,
        lambda ops, given, lambda_, n: psi.psi_sub_gaussian(
            ops, lambda_, n, given.option(PSI_VARIANCE)
        ),
        options=(PSI_VARIANCE,),
    ),
    "sub-gamma": PsiRule(
        typeset("as you state, $Ψ$ is no larger than for a sub-gamma $(s², c)$ loss"),
        "`psi_variance` and `psi_scale`",
        lambda given: (
            given.options[PSI_VARIANCE] is not None and given.options[PSI_SCALE] is not None
        ),
        lambda ops, given, lambda_, n: psi.psi_sub_gamma(
            ops, lambda_, n, given.option(PSI_VARIANCE), given.option(PSI_SCALE)
        ),
        lambda given, n: n / given.option(PSI_SCALE),
        options=(PSI_VARIANCE, PSI_SCALE),
    ),
    "nonnegative": PsiRule(
        typeset("as you state, $ℓ ≥ 0$ and $E ℓ(w, z)² ≤ s²$ for every $w$"),
        "`psi_variance`, and a loss that is not convex, since E ℓ² then grows with ‖w‖",
        lambda given: (
            given.options[PSI_VARIANCE] is not None
            and not given.quadratic
            and given.loss.convex_lipschitz is None
        ),
        lambda ops, given, lambda_, n: psi.psi_nonnegative(
            ops, lambda_, n, [(given.option(PSI_VARIANCE), ops.number(1))]
        ),
        options=(PSI_VARIANCE,),
    ),
    "linear-growth": PsiRule(
        typeset("$0 ≤ ℓ ≤ c + |wᵀx|$, and the prior has mean 0"),
        "the plain logistic loss and `prior_mean` 0",
        lambda given: given.loss.growth_offset is not None and given.prior_mean_norm == 0,
        lambda ops, given, lambda_, n: psi.psi_linear_growth(
            ops, lambda_, n, known(given.loss.growth_offset), _score_variance(ops, given)
        ),
        lambda given, n: FLOATS.sqrt(n / (2 * _score_variance(FLOATS, given))),
    ),
}
PSI = Option.word("psi", None, "The bound on Ψ, by default the best that is proved", PSI_RULES)
LAMBDA = Option("lambda", None, "λ. By default each bound's own.")
PSI_OPTIONS = (LAMBDA, PSI, PSI_VARIANCE, PSI_SCALE)


def idle_psi_options(problem: Problem) -> list[str]:
    """A note for each constant that the user gave, but that their bound on Ψ does not read."""
    rule = problem.options[PSI]
    given = [option for option in (PSI_VARIANCE, PSI_SCALE) if problem.options[option]]
    if given and rule is None:
        raise InputError("`psi_variance` and `psi_scale` need `psi` to name an assumption.")
    idle = (option for option in given if option not in PSI_RULES[rule].options)
    return [f"`{option}` has no effect on the {rule} bound on Ψ." for option in idle]


def lambda_ceiling(ops: Arithmetic[Value], given: Quantities[Value]) -> Value:
    """For a quadratic loss, exp(λ·r(w)) can outgrow the prior past this λ."""
    return 1 / (largest(ops, given.spectrum) * given.hessian)


def sharpest_rule(problem: Problem) -> str:
    """The rule that the user asked for, or else the best that needs no assumption of theirs."""
    if problem.options[PSI]:
        return str(problem.options[PSI])
    loss = problem.floats.loss
    return "linear-growth" if loss.loss_range is None and loss.growth_offset else "exact"


def printed_rule(problem: Problem) -> str:
    """The supplement's rule where the loss is bounded; it leaves other losses to assumptions."""
    return "printed" if problem.floats.loss.loss_range is not None else sharpest_rule(problem)
