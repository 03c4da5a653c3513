"""Bounds on Ψ(λ, n) = log E_S E_prior exp(λ(r(w) − r̂(w, S))), each under its own assumption.

Where λ is past the point at which the moment is known to be finite, the value is infinite.
"""

from collections.abc import Sequence

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def psi_printed(ops: Arithmetic, lambda_: Value, n: Value, loss_range: Value) -> Value:
    """Section A.1: λ²u²/(2n) for a loss of range u.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    loss_range : number
        u, the range of the loss.

    Returns
    -------
    number
        A bound on Ψ(λ, n).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_printed
    >>> print(round(psi_printed(FLOATS, 10, 100, 1), 4))
    0.5
    """
    return psi_sub_gaussian(ops, lambda_, n, ops.square(loss_range))


@formula
def psi_hoeffding(ops: Arithmetic, lambda_: Value, n: Value, loss_range: Value) -> Value:
    """λ²u²/(8n): Hoeffding's lemma on the range u itself, where Section A.1 uses 2u.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    loss_range : number
        u, the range of the loss.

    Returns
    -------
    number
        A bound on Ψ(λ, n).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_hoeffding
    >>> print(round(psi_hoeffding(FLOATS, 10, 100, 1), 4))
    0.125
    """
    return psi_sub_gaussian(ops, lambda_, n, ops.square(loss_range) / 4)


@formula
def psi_exact(ops: Arithmetic, lambda_: Value, n: Value, loss_range: Value) -> Value:
    """n·φ(t/(eᵗ − 1)), t = λu/n: the worst case for range u, attained by a two-point loss.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    loss_range : number
        u, the range of the loss.

    Returns
    -------
    number
        A bound on Ψ(λ, n).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_exact
    >>> print(round(psi_exact(FLOATS, 10, 100, 1), 4))
    0.125
    """
    t = lambda_ * loss_range / n
    # φ is the same at t/(1 − e⁻ᵗ), whose distance from 1 neither cancels nor overflows.
    return n * ops.exp_gap(ops.log1p(ops.exp_gap(-t) / -ops.expm1(-t)))


@formula
def psi_sub_gaussian(ops: Arithmetic, lambda_: Value, n: Value, variance: Value) -> Value:
    """λ²s²/(2n), if r(w) − ℓ(w, z) is sub-Gaussian with variance factor s² for every w.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    variance : number
        s², the variance factor.

    Returns
    -------
    number
        A bound on Ψ(λ, n).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_sub_gaussian
    >>> print(round(psi_sub_gaussian(FLOATS, 10, 100, 1), 4))
    0.5
    """
    return ops.square(lambda_) * variance / (2 * n)


@formula
def psi_sub_gamma(
    ops: Arithmetic, lambda_: Value, n: Value, variance: Value, scale: Value
) -> Value:
    """λ²s²/(2n(1 − cλ/n)), if r(w) − ℓ(w, z) is sub-gamma (s², c) for every w, and λ < n/c.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    variance : number
        s², the variance factor.
    scale : number
        c, the scale.

    Returns
    -------
    number
        A bound on Ψ(λ, n), or infinity where λ is too large.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_sub_gamma
    >>> print(round(psi_sub_gamma(FLOATS, 10, 100, 1, 5), 4))
    1.0
    """
    # exp(−log x) is 1/x, and turns infinite at x = 0 without a division by zero.
    inflation = ops.exp(-ops.log(ops.maximum(1 - scale * lambda_ / n, 0)))
    return psi_sub_gaussian(ops, lambda_, n, variance) * inflation


@formula
def psi_nonnegative(
    ops: Arithmetic, lambda_: Value, n: Value, second_moments: Sequence[tuple[Value, Value]]
) -> Value:
    """log E_prior exp(λ² E_D ℓ(w)²/(2n)) for ℓ ≥ 0, from pairs (E_D ℓ(w)², prior mass of w).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    second_moments : list of pairs
        For each w in a discrete prior, E_D ℓ(w)² and its mass.

    Returns
    -------
    number
        A bound on Ψ(λ, n).

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_nonnegative
    >>> print(round(psi_nonnegative(FLOATS, 10, 100, [(1, 0.5), (2, 0.5)]), 4))
    0.7809
    """
    exponents = [psi_sub_gaussian(ops, lambda_, n, moment) for moment, _ in second_moments]
    top = exponents[0]
    for exponent in exponents:
        top = ops.maximum(top, exponent)
    pairs = zip(exponents, second_moments, strict=True)
    return top + ops.log(sum(mass * ops.exp(exponent - top) for exponent, (_, mass) in pairs))


@formula
def psi_linear_growth(
    ops: Arithmetic, lambda_: Value, n: Value, offset: Value, score_variance: Value
) -> Value:
    """2tc² − ½ log(1 − 4tv), t = λ²/(2n), if 0 ≤ ℓ ≤ c + |f| and f is centred under the prior.

    v = s_max·B_x² bounds the prior variance of f. The plain logistic loss has c = log 2.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    lambda_ : number
        λ > 0, the inverse temperature.
    n : number
        The sample size.
    offset : number
        c, the bound on the loss at f = 0.
    score_variance : number
        v, a bound on the prior variance of the score.

    Returns
    -------
    number
        A bound on Ψ(λ, n), or infinity where λ is too large.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, psi_linear_growth
    >>> print(round(psi_linear_growth(FLOATS, 2, 100, 0.7, 1), 4))
    0.0613
    """
    t = ops.square(lambda_) / (2 * n)
    return 2 * t * ops.square(offset) - ops.log1p(-ops.minimum(4 * t * score_variance, 1)) / 2
