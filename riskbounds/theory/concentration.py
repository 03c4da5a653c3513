"""The tail inequalities that the bounds in probability, and those with a spectrum, rest on."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def eigenvalue_tail(ops: Arithmetic, shortfall: Value, count: Value, dim: Value) -> Value:
    """Bound the chance that a sum of random matrices has a small eigenvalue (Tropp 2012).

    The n matrices are independent and positive semidefinite, with mean I and norm at most L.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    shortfall : number
        ε in [0, 1). The event is that the least eigenvalue is below (1 − ε)n.
    count : number
        n/L.
    dim : number
        M, the size of the matrices.

    Returns
    -------
    number
        π(ε), at most 1.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, eigenvalue_tail
    >>> print(f"{eigenvalue_tail(FLOATS, 0.1, 2000, 5):.2e}")
    1.60e-04
    """
    # ε + (1 − ε)log(1 − ε), without the cancellation near 0.
    rate = (1 - shortfall) * ops.exp_gap(-ops.log1p(-shortfall))
    return ops.minimum(1, dim * ops.exp(-count * rate))


@formula
def norm_quantile(
    ops: Arithmetic, surprise: Value, n: Value, trace: Value, top: Value, norm: Value
) -> Value:
    """Give a z that ‖ξ₁ + … + ξₙ‖/√n passes with probability at most e⁻ˣ (Bousquet 2002).

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    surprise : number
        x.
    n : number
        The number of vectors, which are independent and centred.
    trace, top : number
        Bounds d and γ on the trace and on the top eigenvalue of each one's covariance.
    norm : number
        κ ≥ ‖ξ‖.

    Returns
    -------
    number
        z(x).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, norm_quantile
    >>> print(f"{norm_quantile(FLOATS, 3, 10_000, 5, 1, 5):.2f}")
    5.00
    """
    variance = top + 2 * norm * ops.sqrt(trace / n)
    return ops.sqrt(trace) + ops.sqrt(2 * surprise * variance) + norm * surprise / (3 * ops.sqrt(n))


@formula
def bounded_difference(ops: Arithmetic, gap: Value, n: Value, failure: Value) -> Value:
    """McDiarmid's excess over the mean, if one of n draws moves a function by at most 2·gap/n."""
    return gap * ops.sqrt(-2 * ops.log(failure) / n)
