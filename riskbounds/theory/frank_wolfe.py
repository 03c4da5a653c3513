"""Frank–Wolfe on KL(q‖p) over mixtures of atoms: its curvature, its step and its rate.

The curvature C is the supremum of 2·KL((1−γ)q + γs ‖ q)/γ² over atoms s, mixtures q and γ in
(0, 1]. With χ² taken over ordered pairs of atoms, sup χ² ≤ C ≤ 2 sup χ². An oracle of `accuracy`
δ in (0, 1] finds at least that share of the duality gap.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def gaussian_chi_squared(
    ops: Arithmetic, distance: Value, variance: Value, base_variance: Value, dim: Value
) -> Value:
    """χ²(N(m, aI) ‖ N(m′, bI)) for ‖m − m′‖₂ = `distance`. Needs a < 2b; otherwise χ² is infinite.

    At the largest a and the smallest b it is the supremum over all Gaussians, full ones too, whose
    means are that close and whose covariances have their eigenvalues in [b, a].

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    distance : number
        ‖m − m′‖₂.
    variance : number
        a, the first law's variance.
    base_variance : number
        b, the second law's variance.
    dim : number
        M, the dimension.

    Returns
    -------
    number
        χ².

    Examples
    --------
    >>> from riskbounds.inference.boosting import gaussian_chi_squared
    >>> from riskbounds.theory import FLOATS
    >>> print(round(gaussian_chi_squared(FLOATS, 1, 1, 1, 1), 4))
    1.7183
    """
    shift = ops.square(distance) / (2 * base_variance - variance)
    return ops.expm1(shift + dim * _mismatch(ops, variance / base_variance) / 2)


@formula
def laplace_chi_squared(ops: Arithmetic, distance: Value, scale: Value, base_scale: Value) -> Value:
    """χ² between Laplace laws on the line, of scales a and b. Needs a < 2b; otherwise infinite.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    distance : number
        The distance between the means.
    scale : number
        a, the first law's scale.
    base_scale : number
        b, the second law's scale.

    Returns
    -------
    number
        χ².

    Examples
    --------
    >>> from riskbounds.inference.boosting import laplace_chi_squared
    >>> from riskbounds.theory import FLOATS
    >>> print(round(laplace_chi_squared(FLOATS, 0, 1.5, 1), 4))
    0.3333
    """
    steepness, shift = 2 * base_scale / scale, distance / base_scale
    tails = steepness * ops.exp(shift) + ops.exp(-steepness * shift)
    return ops.square(steepness) * tails / (4 * (ops.square(steepness) - 1)) - 1


@formula
def laplace_chi_squared_bound(
    ops: Arithmetic, distance: Value, max_scale: Value, min_scale: Value, dim: Value
) -> Value:
    """A bound on χ² between products of Laplace laws with ‖m − m′‖₁ ≤ `distance`.

    Needs `max_scale` < 2·`min_scale`. Attained at distance 0.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    distance : number
        A bound on ‖m − m′‖₁.
    max_scale : number
        The largest scale of any coordinate.
    min_scale : number
        The least scale of any coordinate.
    dim : number
        M, the dimension.

    Returns
    -------
    number
        The bound on χ².

    Examples
    --------
    >>> from riskbounds.inference.boosting import laplace_chi_squared_bound
    >>> from riskbounds.theory import FLOATS
    >>> print(round(laplace_chi_squared_bound(FLOATS, 0, 1.5, 1, 1), 4))
    0.3333
    """
    return ops.expm1(distance / min_scale + dim * _mismatch(ops, max_scale / min_scale))


@formula
def curvature_bound(ops: Arithmetic, chi_squared: Value) -> Value:
    """C ≤ 2 sup χ², since KL ≤ χ², which is convex in q and scales as γ².

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    chi_squared : number
        A bound on χ² over ordered pairs of atoms.

    Returns
    -------
    number
        A bound on the curvature C.

    Examples
    --------
    >>> from riskbounds.inference.boosting import curvature_bound
    >>> from riskbounds.theory import FLOATS
    >>> print(round(curvature_bound(FLOATS, 1.5), 4))
    3.0
    """
    return 2 * chi_squared


@formula
def frank_wolfe_step(ops: Arithmetic, iteration: Value, accuracy: Value) -> Value:
    """γ = 2/(δt + 2), for t = 0, 1, …. The poster's 2/(t + 2) gives the rate only at δ = 1.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    iteration : number
        t, the number of steps so far.
    accuracy : number
        δ in (0, 1], the share of the duality gap that the oracle finds.

    Returns
    -------
    number
        The new atom's weight γ.

    Examples
    --------
    >>> from riskbounds.inference.boosting import frank_wolfe_step
    >>> from riskbounds.theory import FLOATS
    >>> print(round(frank_wolfe_step(FLOATS, 2, 1), 4))
    0.5
    """
    return 2 / (accuracy * iteration + 2)


@formula
def frank_wolfe_rate(
    ops: Arithmetic, iteration: Value, curvature: Value, initial_error: Value, accuracy: Value
) -> Value:
    """KL(q_t‖p) − min KL ≤ 2(C/δ + ε₀)/(δt + 2), for the step above or any that does better.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    iteration : number
        t, the number of steps so far.
    curvature : number
        C, the curvature.
    initial_error : number
        ε₀, the error before the first step.
    accuracy : number
        δ in (0, 1], the share of the duality gap that the oracle finds.

    Returns
    -------
    number
        A bound on the error after t steps, in nats.

    Examples
    --------
    >>> from riskbounds.inference.boosting import frank_wolfe_rate
    >>> from riskbounds.theory import FLOATS
    >>> print(round(frank_wolfe_rate(FLOATS, 98, 3, 1, 1), 4))
    0.08
    """
    return (curvature / accuracy + initial_error) * frank_wolfe_step(ops, iteration, accuracy)


def _mismatch(ops: Arithmetic, ratio: Value) -> Value:
    """−log(r(2 − r)), without the cancellation near r = 1."""
    return -ops.log1p(-ops.square(ratio - 1))
