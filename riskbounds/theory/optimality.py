"""What holds of a fit on every sample, because it meets the optimality conditions of VI."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula
from riskbounds.theory.divergence import Spectrum, smallest, variance_cost


@formula
def leverage_sum(
    ops: Arithmetic[Value], mass: Value, dim: Value, curvature: Value, ridge: Value
) -> Value:
    """D(h) ≥ Σ xᵀA⁻¹x, where A = h·Σ xxᵀ + λ₀I. It is below M/h however many points there are.

    `mass` bounds Σ‖x‖², `curvature` is h ≥ 0, and `ridge` is λ₀ > 0. See
    docs/derivations/leave-one-out.md.
    """
    return mass / (curvature * mass / dim + ridge)


@formula
def logistic_variance_weight(ops: Arithmetic[Value], variance: Value) -> Value:
    """ω in [½, 1]: the most that a score's variance v costs the plain logistic loss, over v·E ℓ″.

    That is, the Gibbs loss g has g(a, v) − ℓ(â) ≤ (a − â)·∂g/∂a + ω·v·E ℓ″, for every â and every v
    ≤ `variance`. See docs/derivations/optimality.md.
    """
    return ops.minimum(1, (4 + variance) / 8)


@formula
def kl_bound_stationary(
    ops: Arithmetic[Value],
    radius: Value,
    max_variance: Value,
    information: Value,
    spectrum: Spectrum[Value],
) -> Value:
    """K̄ ≥ KL(q ‖ prior) for a q in Q whose covariance is stationary, whatever the floor b_V.

    `radius` is ‖μ‖ + B_m. `information` is η times the trace of a positive semidefinite matrix
    above the summed Hessian. As n grows, K̄ is about ½M·log M below `kl_bound_sharp` at the default
    floor. See docs/derivations/optimality.md.
    """
    dim, least = ops.sum(count for _, count in spectrum), smallest(ops, spectrum)
    shrinkage = ops.maximum(2, least / max_variance) + least * information / dim
    widest = ops.maximum(1, max_variance / least)
    volume = ops.sum(count * ops.log(variance / least) for variance, count in spectrum)
    spread = dim * (variance_cost(ops, 1 / shrinkage) + variance_cost(ops, widest))
    return (ops.square(radius) / least + volume + spread) / 2
