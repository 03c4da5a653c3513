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
def variance_cost(ops: Arithmetic[Value], ratio: Value) -> Value:
    """φ(t) = t − 1 − log t: twice the KL between centred Gaussians of variance ratio t > 0."""
    return ops.exp_gap(ops.log(ratio))


@formula
def kl_divergence(
    ops: Arithmetic[Value], squared_distance: Value, ratios: Spectrum[Value]
) -> Value:
    """KL(N(m, V) ‖ N(μ, Σ)), by equation (17).

    `squared_distance` is (m − μ)ᵀΣ⁻¹(m − μ), and `ratios` is the spectrum of Σ⁻¹V.
    """
    return (squared_distance + ops.sum(count * variance_cost(ops, t) for t, count in ratios)) / 2


@formula
def kl_bound_isotropic(
    ops: Arithmetic[Value], radius: Value, variance: Value, spectrum: Spectrum[Value]
) -> Value:
    """K(ε) ≥ KL(N(m, εI) ‖ prior) for every ‖m‖ ≤ B_m. Attained if μ = 0 or Σ is isotropic.

    `radius` is ‖μ‖ + B_m, and `variance` is ε. See docs/derivations.md.
    """
    ratios = [(variance / s, count) for s, count in spectrum]
    return kl_divergence(ops, ops.square(radius) / smallest(ops, spectrum), ratios)


@formula
def kl_bound_sharp(
    ops: Arithmetic[Value],
    radius: Value,
    min_variance: Value,
    max_variance: Value,
    spectrum: Spectrum[Value],
) -> Value:
    """K_max ≥ KL(q ‖ prior) for every q in Q. Attained if μ = 0 or Σ is isotropic.

    `radius` is ‖μ‖ + B_m. See docs/derivations.md.
    """
    worst = ops.sum(
        count
        * ops.maximum(variance_cost(ops, min_variance / s), variance_cost(ops, max_variance / s))
        for s, count in spectrum
    )
    return (ops.square(radius) / smallest(ops, spectrum) + worst) / 2


@formula
def kl_bound_paper(
    ops: Arithmetic[Value],
    radius: Value,
    min_variance: Value,
    max_variance: Value,
    spectrum: Spectrum[Value],
) -> Value:
    """Lemma 4 with erratum E1 repaired: B′_R − ½M log b_V ≥ KL(q ‖ prior) for every q in Q.

    `radius` is ‖μ‖ + B_m.
    """
    dim = ops.sum(count for _, count in spectrum)
    spread = (dim * max_variance + ops.square(radius)) / smallest(ops, spectrum)
    return (spread + dim * ops.log(largest(ops, spectrum) / min_variance) - dim) / 2


@formula
def kl_strong_convexity(
    ops: Arithmetic[Value], max_variance: Value, spectrum: Spectrum[Value]
) -> Value:
    """Lemma 19: the KL is this strongly convex in (m, V) on Q, in Euclidean and Frobenius norm."""
    return ops.minimum(1 / largest(ops, spectrum), 1 / (2 * ops.square(max_variance)))


@formula
def default_prior_variance(
    ops: Arithmetic[Value], dim: Value, mean_norm: Value, max_variance: Value
) -> Value:
    """ν* = B_V + B_m²/M: the variance of the centred isotropic prior that minimises Lemma 4."""
    return max_variance + ops.square(mean_norm) / dim


def smallest(ops: Arithmetic[Value], spectrum: Spectrum[Value]) -> Value:
    return reduce(ops.minimum, (s for s, _ in spectrum))


def largest(ops: Arithmetic[Value], spectrum: Spectrum[Value]) -> Value:
    return reduce(ops.maximum, (s for s, _ in spectrum))
