"""The tail inequalities that the bounds in probability, and those with a spectrum, rest on."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def eigenvalue_tail(ops: Arithmetic[Value], shortfall: Value, count: Value, dim: Value) -> Value:
    """π(ε) ≥ P(λ_min < (1 − ε)n) for a sum of n random M × M matrices (Tropp 2012).

    They are independent and positive semidefinite, with mean I and norm at most L. `shortfall` is ε
    in [0, 1), and `count` is n/L.
    """
    # ε + (1 − ε)log(1 − ε), without the cancellation near 0.
    rate = (1 - shortfall) * ops.exp_gap(-ops.log1p(-shortfall))
    return ops.minimum(1, dim * ops.exp(-count * rate))


@formula
def norm_quantile(
    ops: Arithmetic[Value], surprise: Value, n: Value, trace: Value, top: Value, norm: Value
) -> Value:
    """A z that ‖ξ₁ + … + ξₙ‖/√n passes with probability at most e⁻ˣ (Bousquet 2002).

    `surprise` is x. The vectors are independent and centred, with ‖ξ‖ ≤ `norm`. `trace` and `top`
    bound the trace and the top eigenvalue of each one's covariance.
    """
    variance = top + 2 * norm * ops.sqrt(trace / n)
    return ops.sqrt(trace) + ops.sqrt(2 * surprise * variance) + norm * surprise / (3 * ops.sqrt(n))


@formula
def chi_square_quantile(ops: Arithmetic[Value], dim: Value, surprise: Value) -> Value:
    """A χ that Y passes with probability at most e⁻ˣ, if E exp(sY/2) ≤ (1 − s)^(−M/2) for s < 1.

    `surprise` is x > 0. It is Chernoff's bound at an s that is nearly the best.
    """
    odds = 2 * ops.sqrt(surprise / dim) + 2 * surprise / dim
    return (2 * surprise + dim * ops.log1p(odds)) * (1 + 1 / odds)


@formula
def bounded_difference(ops: Arithmetic[Value], gap: Value, n: Value, failure: Value) -> Value:
    """McDiarmid's excess over the mean, if one of n draws moves a function by at most 2·gap/n."""
    return gap * ops.sqrt(-2 * ops.log(failure) / n)
