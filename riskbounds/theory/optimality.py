"""What holds of a fit on every sample, because it meets the optimality conditions of VI."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula
from riskbounds.theory.divergence import Spectrum, smallest, variance_cost


@formula
def leverage_sum(ops: Arithmetic, mass: Value, dim: Value, curvature: Value, ridge: Value) -> Value:
    """Bound Σ xᵀA⁻¹x over some points x, where A = h·Σ xxᵀ + λ₀I.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    mass : number
        A bound on Σ‖x‖², such as N·B_x².
    dim : number
        M.
    curvature : number
        h ≥ 0.
    ridge : number
        λ₀ > 0.

    Returns
    -------
    number
        D(h), which is below M/h however many points there are.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, leverage_sum
    >>> print(leverage_sum(FLOATS, 45, 5, 1, 1))
    4.5
    """
    return mass / (curvature * mass / dim + ridge)


@formula
def logistic_variance_weight(ops: Arithmetic, variance: Value) -> Value:
    """Give ω, the most that a score's variance v costs the plain logistic loss, over v·E ℓ″.

    That is, g(a, v) − ℓ(â) ≤ (a − â)·∂g/∂a + ω·v·E ℓ″ for every â, where g is the Gibbs loss.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    variance : number
        S² ≥ v.

    Returns
    -------
    number
        ω, between ½ and 1.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, logistic_variance_weight
    >>> print(logistic_variance_weight(FLOATS, 1))
    0.625
    """
    return ops.minimum(1, (4 + variance) / 8)


@formula
def kl_bound_stationary(
    ops: Arithmetic, radius: Value, max_variance: Value, information: Value, spectrum: Spectrum
) -> Value:
    """Bound KL(q ‖ prior) for a q in Q whose covariance is stationary, whatever the floor b_V.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    radius : number
        ‖μ‖ + B_m.
    max_variance : number
        B_V.
    information : number
        ηnT: η times the trace of a positive semidefinite matrix above the summed Hessian.
    spectrum : list of pairs
        The eigenvalues of the prior's covariance, with their multiplicities.

    Returns
    -------
    number
        K̄. As n grows it is about ½M·log M below `kl_bound_sharp` at the default floor.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_bound_stationary
    >>> print(f"{kl_bound_stationary(FLOATS, 3, 1, 2500, [(2.8, 5)]):.2f}")
    17.22
    """
    dim, least = sum(count for _, count in spectrum), smallest(ops, spectrum)
    shrinkage = ops.maximum(2, least / max_variance) + least * information / dim
    widest = ops.maximum(1, max_variance / least)
    volume = sum(count * ops.log(variance / least) for variance, count in spectrum)
    spread = dim * (variance_cost(ops, 1 / shrinkage) + variance_cost(ops, widest))
    return (ops.square(radius) / least + volume + spread) / 2
