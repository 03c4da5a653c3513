"""PAC-Bayes bounds on a Gibbs risk, from numbers alone. Each is enclosed in Arb and rounded up.

They hold with probability 1 − δ over n independent rows, for every posterior at once, if neither
the prior nor the loss depends on those rows. `kl` is KL(posterior‖prior) in nats. A prior chosen
after seeing the rows, among `candidates` that were fixed before, costs log(candidates).
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb

from riskbounds.certificates.kl import kl_inverse
from riskbounds.core import validation
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.errors import InputError

Range = tuple[float, float]


def maurer_bound(
    empirical_risk: float,
    kl: float,
    n: int,
    *,
    delta: float = 0.05,
    candidates: int = 1,
    loss_range: Range = (0, 1),
) -> float:
    """Maurer's bound (2004): kl⁻¹(r̂, (KL + log(2√n/δ))/n), on the loss rescaled to [0, 1].

    Like the other calculators, it bounds the Gibbs risk with probability 1 − `delta`, rounded up.

    Parameters
    ----------
    empirical_risk : float
        r̂, the posterior's mean loss on n independent rows.
    kl : float
        KL(posterior‖prior), in nats. The prior must not depend on the rows.
    candidates : int
        How many priors, all fixed beforehand, the prior was chosen from.
    loss_range : (float, float)
        The least and the greatest loss.

    Examples
    --------
    >>> from riskbounds.certificates import maurer_bound
    >>> round(maurer_bound(0.1, kl=20, n=1000), 4)
    0.1839
    """
    with precision():
        loss = _Rescaled.of(empirical_risk, loss_range)
        return loss.restore(kl_inverse(loss.risk, upper(_kl_budget(kl, n, delta, candidates))))


def mcallester_bound(
    empirical_risk: float,
    kl: float,
    n: int,
    *,
    delta: float = 0.05,
    candidates: int = 1,
    loss_range: Range = (0, 1),
) -> float:
    """r̂ + √((KL + log(2√n/δ))/(2n)): Pinsker's relaxation of `maurer_bound`, so never lower.

    Examples
    --------
    >>> from riskbounds.certificates import mcallester_bound
    >>> round(mcallester_bound(0.1, kl=20, n=1000), 4)
    0.2165
    """
    with precision():
        loss = _Rescaled.of(empirical_risk, loss_range)
        return loss.restore(loss.risk + (_kl_budget(kl, n, delta, candidates) / 2).sqrt())


def catoni_bound(
    empirical_risk: float,
    kl: float,
    n: int,
    *,
    lambda_: float | Sequence[float],
    delta: float = 0.05,
    candidates: int = 1,
    loss_range: Range = (0, 1),
) -> float:
    """(1 − exp(−Cr̂ − (KL + log(1/δ))/n))/(1 − e⁻ᶜ), where C = λu/n for a loss of range u.

    `lambda_` is λ, fixed before seeing the rows. Of a list, the best is taken and the choice paid
    for. The other arguments are those of `maurer_bound`.

    Examples
    --------
    >>> from riskbounds.certificates import catoni_bound
    >>> round(catoni_bound(0.1, kl=20, n=1000, lambda_=[300, 1000]), 4)
    0.1841
    """
    weights, n = _weights(lambda_), validation.integer("n", n)
    with precision():
        loss = _Rescaled.of(empirical_risk, loss_range)
        budget = _complexity(kl, delta, candidates, len(weights)) / n
        slopes = [BALLS.number(weight) * loss.span / n for weight in weights]
        return min(loss.restore((-c * loss.risk - budget).expm1() / (-c).expm1()) for c in slopes)


def compression_bound(
    empirical_risk: float,
    kl: float,
    n: int,
    *,
    lambda_: float | Sequence[float],
    psi: Callable[..., arb],
    delta: float = 0.05,
    candidates: int = 1,
    **constants: Any,
) -> float:
    """r̂ + (KL + Ψ(λ, n) + log(1/δ))/λ: equation (13) with Markov's inequality.

    `psi` is one of `riskbounds.theory.psi_*`, and `constants` are its arguments, such as
    `variance`. The loss may be unbounded, and the result is infinite where Ψ is. The other
    arguments are those of `catoni_bound`.

    Examples
    --------
    >>> from riskbounds.certificates import compression_bound
    >>> from riskbounds.theory import psi_sub_gaussian
    >>> bound = compression_bound(0.1, kl=20, n=1000, lambda_=300, psi=psi_sub_gaussian, variance=1)
    >>> round(bound, 4)
    0.3267
    """
    risk = validation.real("empirical_risk", empirical_risk)
    weights, n = _weights(lambda_), validation.integer("n", n)
    if not callable(psi):
        validation.refuse("psi", psi, "a function such as riskbounds.theory.psi_exact")
    try:
        inspect.signature(psi).bind(BALLS, weights[0], n, **constants)
    except TypeError as error:
        raise InputError(f"The constants do not suit `psi`: {error}.") from error
    for name, constant in constants.items():
        if validation.array(name, constant, ndim=(0, 2)).min() < 0:
            validation.refuse(name, constant, "at least 0")
    with precision():
        if "second_moments" in constants:
            constants["second_moments"] = _normalised(constants["second_moments"])
        complexity = _complexity(kl, delta, candidates, len(weights))
        return min(
            upper(BALLS.number(risk) + (complexity + psi(BALLS, weight, n, **constants)) / weight)
            for weight in map(BALLS.number, weights)
        )


def estimated_risk_bound(
    estimate: float, draws: int, *, delta: float, loss_range: Range = (0, 1)
) -> float:
    """An upper bound on a mean, from an average of draws: kl⁻¹(estimate, log(1/δ)/draws).

    Use it for an empirical Gibbs risk that was estimated from independent draws of the weights. It
    fails with probability `delta`, which adds to the δ of a bound that the result goes into.

    Examples
    --------
    >>> from riskbounds.certificates import estimated_risk_bound
    >>> round(estimated_risk_bound(0.1, draws=10_000, delta=0.01), 4)
    0.1093
    """
    draws = validation.integer("draws", draws)
    with precision():
        loss = _Rescaled.of(estimate, loss_range, "estimate")
        return loss.restore(kl_inverse(loss.risk, upper(_complexity(0, delta, 1) / draws)))


@dataclass(frozen=True)
class _Rescaled:
    """A risk moved from the loss's range to [0, 1], and the way back. Both round up."""

    risk: float
    low: arb
    span: arb
    high: float

    @classmethod
    def of(cls, risk: float, loss_range: Range, name: str = "empirical_risk") -> "_Rescaled":
        ends = validation.array("loss_range", loss_range, ndim=(0, 1))
        if ends.shape != (2,) or ends[0] >= ends[1]:
            validation.refuse("loss_range", loss_range, "a pair (least, greatest)")
        low, high = ends.tolist()
        risk = validation.real(name, risk, at_least=low, at_most=high)
        span = BALLS.number(high) - BALLS.number(low)
        rescaled = upper((BALLS.number(risk) - BALLS.number(low)) / span)
        return cls(min(rescaled, 1.0), BALLS.number(low), span, high)

    def restore(self, bound: arb) -> float:
        return min(upper(self.low + self.span * bound), self.high)


def _complexity(kl: float, delta: float, candidates: int, weights: int = 1) -> arb:
    """KL + log(J/δ), where J counts the pairs of a prior and a λ."""
    kl = validation.real("kl", kl, at_least=0, infinite=True)
    delta = validation.real("delta", delta, above=0, below=1)
    choices = validation.integer("candidates", candidates) * weights
    return BALLS.number(kl) + BALLS.log(choices) - BALLS.log(delta)


def _kl_budget(kl: float, n: int, delta: float, candidates: int) -> arb:
    n = validation.integer("n", n)
    return (_complexity(kl, delta, candidates) + BALLS.log(4 * n) / 2) / n


def _normalised(second_moments: Any) -> list[tuple[float, arb]]:
    """The pairs with masses that add up to exactly 1, since a lost mass would lower Ψ."""
    pairs = validation.array("second_moments", second_moments, ndim=(2,))
    if pairs.shape[1] != 2 or abs(pairs[:, 1].sum() - 1) > 1e-9:
        validation.refuse("second_moments", second_moments, "pairs whose masses add up to 1")
    total = sum(map(BALLS.number, pairs[:, 1].tolist()))
    return [(moment, BALLS.number(mass) / total) for moment, mass in pairs.tolist()]


def _weights(lambda_: Any) -> list[float]:
    values = validation.array("lambda_", lambda_, ndim=(0, 1)).ravel().tolist()
    return [validation.positive("lambda_", value) for value in values]
