"""Frank–Wolfe on KL(q‖p) over mixtures of atoms: its curvature, its step and its rate.

The curvature C is the supremum of 2·KL((1−γ)q + γs ‖ q)/γ² over atoms s, mixtures q and γ in
(0, 1]. With χ² taken over ordered pairs of atoms, sup χ² ≤ C ≤ 2 sup χ². An oracle of `accuracy`
δ in (0, 1] finds at least that share of the duality gap.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def gaussian_chi_squared(
    ops: Arithmetic[Value], distance: Value, variance: Value, base_variance: Value, dim: Value
) -> Value:
    """χ²(N(m, aI) ‖ N(m′, bI)) for ‖m − m′‖₂ = `distance`. Needs a < 2b; otherwise χ² is infinite.

    `variance` is a, and `base_variance` is b. At the largest a and the smallest b it is the
    supremum over all Gaussians, full ones too, whose means are that close and whose covariances
    have their eigenvalues in [b, a].
    """
    shift = ops.square(distance) / (2 * base_variance - variance)
    return ops.expm1(shift + dim * _mismatch(ops, variance / base_variance) / 2)


@formula
def laplace_chi_squared(
    ops: Arithmetic[Value], distance: Value, scale: Value, base_scale: Value
) -> Value:
    """χ² of a Laplace law on the line from a base one, whose mean is `distance` away.

    Needs `scale` < 2·`base_scale`; otherwise χ² is infinite.
    """
    steepness, shift = 2 * base_scale / scale, distance / base_scale
    tails = steepness * ops.exp(shift) + ops.exp(-steepness * shift)
    return ops.square(steepness) * tails / (4 * (ops.square(steepness) - 1)) - 1


@formula
def laplace_chi_squared_bound(
    ops: Arithmetic[Value], distance: Value, max_scale: Value, min_scale: Value, dim: Value
) -> Value:
    """A bound on χ² between products of Laplace laws with ‖m − m′‖₁ ≤ `distance`.

    Every coordinate's scale is in [`min_scale`, `max_scale`]. Needs `max_scale` < 2·`min_scale`.
    Attained at distance 0.
    """
    return ops.expm1(distance / min_scale + dim * _mismatch(ops, max_scale / min_scale))


@formula
def curvature_bound(ops: Arithmetic[Value], chi_squared: Value) -> Value:
    """The curvature C of KL is at most 2 sup χ², taken over ordered pairs of atoms.

    That is since KL ≤ χ², which is convex in q and scales as γ². See docs/boosting.md.
    """
    return 2 * chi_squared


@formula
def frank_wolfe_step(ops: Arithmetic[Value], iteration: Value, accuracy: Value) -> Value:
    """γ = 2/(δt + 2), for t = 0, 1, …. The poster's 2/(t + 2) gives the rate only at δ = 1.

    `accuracy` is δ in (0, 1], the share of the duality gap that the oracle finds.
    """
    return 2 / (accuracy * iteration + 2)


@formula
def frank_wolfe_rate(
    ops: Arithmetic[Value],
    iteration: Value,
    curvature: Value,
    initial_error: Value,
    accuracy: Value,
) -> Value:
    """KL(q_t‖p) − min KL ≤ 2(C/δ + ε₀)/(δt + 2), for `frank_wolfe_step` or any better step.

    `accuracy` is δ, and `initial_error` is ε₀. See docs/boosting.md.
    """
    return (curvature / accuracy + initial_error) * frank_wolfe_step(ops, iteration, accuracy)


def _mismatch(ops: Arithmetic[Value], ratio: Value) -> Value:
    """−log(r(2 − r)), without the cancellation near r = 1."""
    return -ops.log1p(-ops.square(ratio - 1))
