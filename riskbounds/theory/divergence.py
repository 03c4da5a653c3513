"""The KL divergence from q = N(m, V) to the prior N(μ, Σ), and its bounds over the family Q.

Q holds the Gaussians with ‖m‖ ≤ B_m and b_V ≤ eig(V) ≤ B_V. A `spectrum` lists the eigenvalues
s_j of Σ as pairs (value, multiplicity), and `radius` is ‖μ‖ + B_m, which bounds ‖m − μ‖.
"""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

from riskbounds.core.arithmetic import Arithmetic, Value, formula

Spectrum: TypeAlias = Sequence[tuple[Value, Value]]


@formula
def variance_cost(ops: Arithmetic, ratio: Value) -> Value:
    """φ(t) = t − 1 − log t: twice the KL between centred Gaussians of variance ratio t.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    ratio : number
        t > 0, the ratio of the variances.

    Returns
    -------
    number
        φ(t), which is 0 at t = 1.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, variance_cost
    >>> print(round(variance_cost(FLOATS, 2), 4))
    0.3069
    """
    return ops.exp_gap(ops.log(ratio))


@formula
def kl_divergence(ops: Arithmetic, squared_distance: Value, ratios: Spectrum) -> Value:
    """KL(N(m, V) ‖ N(μ, Σ)), by equation (17).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    squared_distance : number
        (m − μ)ᵀΣ⁻¹(m − μ).
    ratios : list of pairs
        The eigenvalues of Σ⁻¹V, each with its multiplicity.

    Returns
    -------
    number
        The KL, in nats.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_divergence
    >>> print(round(kl_divergence(FLOATS, 1, [(1, 3)]), 4))
    0.5
    """
    return (squared_distance + sum(count * variance_cost(ops, t) for t, count in ratios)) / 2


@formula
def kl_bound_isotropic(
    ops: Arithmetic, radius: Value, variance: Value, spectrum: Spectrum
) -> Value:
    """K(ε) ≥ KL(N(m, εI) ‖ prior) for every ‖m‖ ≤ B_m. Attained if μ = 0 or Σ is isotropic.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    radius : number
        ‖μ‖ + B_m, which bounds ‖m − μ‖.
    variance : number
        ε, the variance along every axis.
    spectrum : list of pairs
        The eigenvalues of the prior's covariance, each with its multiplicity.

    Returns
    -------
    number
        The bound, in nats.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_bound_isotropic
    >>> print(round(kl_bound_isotropic(FLOATS, 3, 0.01, [(2.8, 5)]), 4))
    13.203
    """
    ratios = [(variance / s, count) for s, count in spectrum]
    return kl_divergence(ops, ops.square(radius) / smallest(ops, spectrum), ratios)


@formula
def kl_bound_sharp(
    ops: Arithmetic, radius: Value, min_variance: Value, max_variance: Value, spectrum: Spectrum
) -> Value:
    """K_max ≥ KL(q ‖ prior) for every q in Q. Attained if μ = 0 or Σ is isotropic.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    radius : number
        ‖μ‖ + B_m, which bounds ‖m − μ‖.
    min_variance : number
        b_V, the least eigenvalue that V may have.
    max_variance : number
        B_V, the largest eigenvalue that V may have.
    spectrum : list of pairs
        The eigenvalues of the prior's covariance, each with its multiplicity.

    Returns
    -------
    number
        The bound, in nats.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_bound_sharp
    >>> print(round(kl_bound_sharp(FLOATS, 3, 0.01, 1, [(2.8, 5)]), 4))
    13.203
    """
    worst = sum(
        count
        * ops.maximum(variance_cost(ops, min_variance / s), variance_cost(ops, max_variance / s))
        for s, count in spectrum
    )
    return (ops.square(radius) / smallest(ops, spectrum) + worst) / 2


@formula
def kl_bound_paper(
    ops: Arithmetic, radius: Value, min_variance: Value, max_variance: Value, spectrum: Spectrum
) -> Value:
    """Lemma 4 with erratum E1 repaired: B′_R − ½M log b_V ≥ KL(q ‖ prior) for every q in Q.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    radius : number
        ‖μ‖ + B_m, which bounds ‖m − μ‖.
    min_variance : number
        b_V, the least eigenvalue that V may have.
    max_variance : number
        B_V, the largest eigenvalue that V may have.
    spectrum : list of pairs
        The eigenvalues of the prior's covariance, each with its multiplicity.

    Returns
    -------
    number
        The bound, in nats.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_bound_paper
    >>> print(round(kl_bound_paper(FLOATS, 3, 0.01, 1, [(2.8, 5)]), 4))
    14.087
    """
    dim = sum(count for _, count in spectrum)
    spread = (dim * max_variance + ops.square(radius)) / smallest(ops, spectrum)
    return (spread + dim * ops.log(largest(ops, spectrum) / min_variance) - dim) / 2


@formula
def kl_strong_convexity(ops: Arithmetic, max_variance: Value, spectrum: Spectrum) -> Value:
    """Lemma 19: the KL is this strongly convex in (m, V) on Q, in Euclidean and Frobenius norm.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    max_variance : number
        B_V, the largest eigenvalue that V may have.
    spectrum : list of pairs
        The eigenvalues of the prior's covariance, each with its multiplicity.

    Returns
    -------
    number
        The modulus σ.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, kl_strong_convexity
    >>> print(round(kl_strong_convexity(FLOATS, 1, [(4, 5)]), 4))
    0.25
    """
    return ops.minimum(1 / largest(ops, spectrum), 1 / (2 * ops.square(max_variance)))


@formula
def default_prior_variance(
    ops: Arithmetic, dim: Value, mean_norm: Value, max_variance: Value
) -> Value:
    """ν* = B_V + B_m²/M: the variance of the centred isotropic prior that minimises Lemma 4.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    dim : number
        M, the dimension.
    mean_norm : number
        B_m, the bound on ‖m‖.
    max_variance : number
        B_V, the largest eigenvalue that V may have.

    Returns
    -------
    number
        ν*.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, default_prior_variance
    >>> print(round(default_prior_variance(FLOATS, 5, 3, 1), 4))
    2.8
    """
    return max_variance + ops.square(mean_norm) / dim


def smallest(ops: Arithmetic, spectrum: Spectrum) -> Value:
    return reduce(ops.minimum, (s for s, _ in spectrum))


def largest(ops: Arithmetic, spectrum: Spectrum) -> Value:
    return reduce(ops.maximum, (s for s, _ in spectrum))
