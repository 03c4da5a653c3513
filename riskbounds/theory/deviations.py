"""Constants C with E sup (r − r̂)(q) ≤ C/√n over Q, for losses of a particular form.

B = B_m·B_x and S² = B_V·B_x² are the largest mean and variance of a score.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def score_deviation(
    ops: Arithmetic,
    bend: Value,
    slopes: tuple[Value, Value],
    spreads: tuple[Value, Value],
    dim: Value,
    reach: Value,
    variance: Value,
) -> Value:
    """Give C for a loss Λ(a, v) of the mean and variance of a score.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    bend : number
        Any c₂. The term c₂a² is taken out of Λ and bounded by itself.
    slopes : pair of numbers
        An interval that holds ∂Λ/∂a − 2c₂a. If Λ depends on the target other than through a
        margin, it must hold for every target.
    spreads : pair of numbers
        An interval that holds ∂Λ/∂v.
    dim : number
        M.
    reach, variance : number
        B and S².

    Returns
    -------
    number
        C.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, score_deviation
    >>> print(f"{score_deviation(FLOATS, 0.083, (-0.57, -0.43), (0.022, 0.125), 5, 3, 1):.2f}")
    3.30
    """
    width = variance * ops.sqrt(dim) / 2

    def size(number: Value) -> Value:
        return ops.maximum(number, -number)

    linear = size(sum(slopes)) * reach / 2 + size(sum(spreads)) * width / 2
    rest = ops.sqrt((slopes[1] - slopes[0]) * reach) + ops.sqrt((spreads[1] - spreads[0]) * width)
    return linear + size(bend) * ops.square(reach) + ops.square(rest)


@formula
def poisson_deviation(
    ops: Arithmetic, target_bound: Value, dim: Value, reach: Value, variance: Value
) -> Value:
    """Give C for the Poisson loss eᶠ − yf.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    target_bound : number
        Y, with E y² ≤ Y².
    dim : number
        M.
    reach, variance : number
        B and S².

    Returns
    -------
    number
        C.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, poisson_deviation
    >>> print(f"{poisson_deviation(FLOATS, 3, 5, 3, 1):.1f}")
    52.8
    """
    series = ops.expm1(reach + variance * ops.sqrt(dim) / 4)
    return ops.exp(variance / 4) * series + target_bound * reach


@formula
def topic_share_kl(ops: Arithmetic, topics: Value, mean_norm: Value) -> Value:
    """Bound the KL from the mean shares E_q h(w) of the topics to equal shares, over Q.

    Under algorithm 2A, C is the loss's range times the root of half of this.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    topics : number
        K.
    mean_norm : number
        B_m.

    Returns
    -------
    number
        log K less the binary entropy of the largest share that a topic can have, or of ½.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_share_kl
    >>> print(f"{topic_share_kl(FLOATS, 10, 3):.3f}")
    1.710
    """
    dim = topics - 1
    odds = ops.maximum(mean_norm * ops.sqrt(1 + (dim - 1) / ops.square(dim)) - ops.log(dim), 0)
    against = ops.exp(-odds)
    return ops.log(topics) - ops.log1p(against) - odds * against / (1 + against)


@formula
def topic_laplacian(ops: Arithmetic, topics: Value) -> Value:
    """Give T₀, the supremum of Σ h_k(1 − h_k) over all topics but the last.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    topics : number
        K.

    Returns
    -------
    number
        1 − 1/(K − 1), or ¼ for two topics.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_laplacian
    >>> print(topic_laplacian(FLOATS, 5))
    0.75
    """
    return ops.maximum(1 - 1 / (topics - 1), ops.number(1) / 4)


@formula
def topic_point_radius(ops: Arithmetic, dim: Value, mean_norm: Value, variance: Value) -> Value:
    """Bound how far the point whose shares are E_q h(w) lies from (B_V/4, …, B_V/4), over Q.

    Parameters
    ----------
    ops : Arithmetic
        The arithmetic to work in.
    dim : number
        M, one less than the number of topics.
    mean_norm, variance : number
        B_m and B_V.

    Returns
    -------
    number
        R, for algorithm 2D.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_point_radius
    >>> print(topic_point_radius(FLOATS, 9, 3, 1))
    4.75
    """
    return mean_norm + variance * (1 + ops.sqrt(dim) / 4)
