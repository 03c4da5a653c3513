"""Bounds on Ψ(λ, n) = log E_S E_prior exp(λ(r(w) − r̂(w, S))), each under its own assumption.

Where λ is past the point at which the moment is known to be finite, the value is infinite.
"""

from collections.abc import Sequence
from functools import reduce

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def psi_printed(ops: Arithmetic[Value], lambda_: Value, n: Value, loss_range: Value) -> Value:
    """Section A.1: Ψ(λ, n) ≤ λ²u²/(2n) for a loss of range u."""
    return psi_sub_gaussian(ops, lambda_, n, ops.square(loss_range))


@formula
def psi_hoeffding(ops: Arithmetic[Value], lambda_: Value, n: Value, loss_range: Value) -> Value:
    """Ψ(λ, n) ≤ λ²u²/(8n): Hoeffding's lemma on the range u itself, where Section A.1 uses 2u."""
    return psi_sub_gaussian(ops, lambda_, n, ops.square(loss_range) / 4)


@formula
def psi_exact(ops: Arithmetic[Value], lambda_: Value, n: Value, loss_range: Value) -> Value:
    """Ψ(λ, n) ≤ n·φ(t/(eᵗ − 1)) for a loss of range u, where t = λu/n and φ is `variance_cost`.

    A two-point loss attains it. See docs/derivations/sharp.md.
    """
    t = lambda_ * loss_range / n
    # φ is the same at t/(1 − e⁻ᵗ), whose distance from 1 neither cancels nor overflows.
    return n * ops.exp_gap(ops.log1p(ops.exp_gap(-t) / -ops.expm1(-t)))


@formula
def psi_sub_gaussian(ops: Arithmetic[Value], lambda_: Value, n: Value, variance: Value) -> Value:
    """Ψ(λ, n) ≤ λ²s²/(2n), if r(w) − ℓ(w, z) is sub-Gaussian with `variance` s² for every w."""
    return ops.square(lambda_) * variance / (2 * n)


@formula
def psi_sub_gamma(
    ops: Arithmetic[Value], lambda_: Value, n: Value, variance: Value, scale: Value
) -> Value:
    """Ψ(λ, n) ≤ λ²s²/(2n(1 − cλ/n)), if r(w) − ℓ(w, z) is sub-gamma for every w.

    `variance` is s², and `scale` is c. The value is infinite unless λ < n/c.
    """
    # exp(−log x) is 1/x, and turns infinite at x = 0 without a division by zero.
    inflation = ops.exp(-ops.log(ops.maximum(1 - scale * lambda_ / n, 0)))
    return psi_sub_gaussian(ops, lambda_, n, variance) * inflation


@formula
def psi_nonnegative(
    ops: Arithmetic[Value], lambda_: Value, n: Value, second_moments: Sequence[tuple[Value, Value]]
) -> Value:
    """Ψ(λ, n) ≤ log E_prior exp(λ² E_D ℓ(w)²/(2n)), for ℓ ≥ 0 and a discrete prior.

    `second_moments` holds the pairs (E_D ℓ(w)², prior mass of w). See docs/derivations/sharp.md.
    """
    exponents = [psi_sub_gaussian(ops, lambda_, n, moment) for moment, _ in second_moments]
    top = reduce(ops.maximum, exponents)
    pairs = zip(exponents, second_moments, strict=True)
    return top + ops.log(ops.sum(mass * ops.exp(exponent - top) for exponent, (_, mass) in pairs))


@formula
def psi_linear_growth(
    ops: Arithmetic[Value], lambda_: Value, n: Value, offset: Value, score_variance: Value
) -> Value:
    """Ψ(λ, n) ≤ 2tc² − ½ log(1 − 4tv) at t = λ²/(2n), if 0 ≤ ℓ ≤ c + |f|; infinite if 4tv ≥ 1.

    Under the prior the score f is centred, with a variance of at most v = s_max·B_x². `offset` is
    c, which is log 2 for the plain logistic loss. See docs/derivations/sharp.md.
    """
    t = ops.square(lambda_) / (2 * n)
    return 2 * t * ops.square(offset) - ops.log1p(-ops.minimum(4 * t * score_variance, 1)) / 2
