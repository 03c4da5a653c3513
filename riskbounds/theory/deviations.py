"""Constants C with E sup (r − r̂)(q) ≤ C/√n over Q, for losses of a particular form.

B = B_m·B_x and S² = B_V·B_x² are the largest mean and variance of a score.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def score_deviation(
    ops: Arithmetic[Value],
    bend: Value,
    slopes: tuple[Value, Value],
    spreads: tuple[Value, Value],
    dim: Value,
    reach: Value,
    variance: Value,
) -> Value:
    """C with E sup (r − r̂) ≤ C/√n on Q, for a loss Λ(a, v) of a score's mean and variance.

    `reach` bounds |a|, and `variance` bounds v. `bend` is any c₂: the term c₂a² is bounded by
    itself. The interval `slopes` holds ∂Λ/∂a − 2c₂a, for every target if Λ is not a loss of a
    margin, and `spreads` holds ∂Λ/∂v. See docs/derivations/uniform.md.
    """
    width = variance * ops.sqrt(dim) / 2

    def size(number: Value) -> Value:
        return ops.maximum(number, -number)

    linear = size(ops.sum(slopes)) * reach / 2 + size(ops.sum(spreads)) * width / 2
    rest = ops.sqrt((slopes[1] - slopes[0]) * reach) + ops.sqrt((spreads[1] - spreads[0]) * width)
    return linear + size(bend) * ops.square(reach) + ops.square(rest)


@formula
def gaussian_deviation(
    ops: Arithmetic[Value], target_rms: Value, dim: Value, reach: Value, variance: Value
) -> Value:
    """C as in `score_deviation`, for the loss ½(y − f)² with E y² ≤ `target_rms`²."""
    return target_rms * reach + ops.square(reach) / 2 + variance * ops.sqrt(dim) / 4


@formula
def poisson_deviation(
    ops: Arithmetic[Value], target_bound: Value, dim: Value, reach: Value, variance: Value
) -> Value:
    """C as in `score_deviation`, for the Poisson loss eᶠ − yf with E y² ≤ `target_bound`²."""
    series = ops.expm1(reach + variance * ops.sqrt(dim) / 4)
    return ops.exp(variance / 4) * series + target_bound * reach


@formula
def offset_cost(ops: Arithmetic[Value], slope: Value, curvature: Value, width: Value) -> Value:
    """c: what each dimension costs `offset`, from ρ ≥ |ℓ′|, h ≤ E ℓ″ on the box, and B + S.

    See docs/derivations/offset.md.
    """
    return 2 * ops.square(slope + curvature * width) / (curvature * 988 / 1000)


@formula
def topic_share_kl(ops: Arithmetic[Value], topics: Value, mean_norm: Value) -> Value:
    """A bound over Q on the KL from the topics' mean shares E_q h(w) to equal shares.

    It is log K less the binary entropy of the largest share that a topic can have, or of ½. Under
    algorithm 2A, C is the loss's range times the root of half of this
    (docs/derivations/uniform.md).
    """
    dim = topics - 1
    odds = ops.maximum(mean_norm * ops.sqrt(1 + (dim - 1) / ops.square(dim)) - ops.log(dim), 0)
    against = ops.exp(-odds)
    return ops.log(topics) - ops.log1p(against) - odds * against / (1 + against)


@formula
def topic_laplacian(ops: Arithmetic[Value], topics: Value) -> Value:
    """T₀ = sup Σ h_k(1 − h_k), over all topics but the last (docs/derivations/uniform.md)."""
    return ops.maximum(1 - 1 / (topics - 1), ops.number(1) / 4)


@formula
def topic_point_radius(
    ops: Arithmetic[Value], dim: Value, mean_norm: Value, variance: Value
) -> Value:
    """How far the point whose shares are E_q h(w) can lie from (B_V/4, …, B_V/4), over Q.

    This is R for algorithm 2D (docs/derivations/uniform.md). `dim` is K − 1, and `variance` is B_V.
    """
    return mean_norm + variance * (1 + ops.sqrt(dim) / 4)
