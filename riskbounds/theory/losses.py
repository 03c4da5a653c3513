"""The constants of each loss: its range u, its curvature, and for the CTM its Hessian's trace.

A curvature bounds ℓ″ in the score f. For f = wᵀx the Hessian in w is ℓ″xxᵀ, of rank one, so its
top eigenvalue B_H and its trace T are both at most the curvature times B_x². The smoothed log
loss is −log((1−α)p + α). Functions named `printed` give the supplement's constant; the others
give the exact supremum, as derived in docs/derivations/constants.md.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def log_loss_range(ops: Arithmetic, floor: Value) -> Value:
    """u of −log p for p in [floor, 1]: the smoothed logistic loss (α) and the CTM's (γ).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    floor : number
        The least probability that the model can give.

    Returns
    -------
    number
        The range u.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, log_loss_range
    >>> print(round(log_loss_range(FLOATS, 0.01), 4))
    4.6052
    """
    return -ops.log(floor)


@formula
def logistic_curvature(ops: Arithmetic, smoothing: Value) -> Value:
    """D(α) = sup ℓ″ of the smoothed logistic loss. It rises to ¼ as α falls to 0.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    smoothing : number
        α, the smoothing of the loss.

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, logistic_curvature
    >>> print(round(logistic_curvature(FLOATS, 0), 4))
    0.25
    """
    # The derivation's C and c, each times 2√α, so that α = 0 needs no special case.
    outer = 1 + smoothing
    inner = (outer + ops.sqrt(ops.square(outer) + 32 * smoothing)) / 2
    return (1 - smoothing) * ops.sqrt(outer * inner + 4 * smoothing) / ops.square(inner + outer)


@formula
def logistic_curvature_printed(ops: Arithmetic, smoothing: Value) -> Value:
    """The supplement's curvature of the smoothed logistic loss: 1/(16α′²) + √3/(18α′).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    smoothing : number
        α > 0, the smoothing of the loss; α′ = α/(1−α).

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, logistic_curvature_printed
    >>> print(round(logistic_curvature_printed(FLOATS, 0.01), 4))
    622.0888
    """
    inverse_odds = (1 - smoothing) / smoothing
    return ops.square(inverse_odds) / 16 + ops.sqrt(3) * inverse_odds / 18


@formula
def gaussian_loss_range(ops: Arithmetic, smoothing: Value, noise: Value) -> Value:
    """u = log(1 + P/α′) of the smoothed Gaussian loss, whose density peaks at P.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    smoothing : number
        α, the smoothing of the loss.
    noise : number
        σ_Y, the noise's standard deviation.

    Returns
    -------
    number
        The range u.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, gaussian_loss_range
    >>> print(round(gaussian_loss_range(FLOATS, 0.01, 1), 4))
    3.7012
    """
    return ops.log1p(_smoothed_peak(ops, smoothing, noise) / smoothing)


@formula
def gaussian_curvature(ops: Arithmetic, smoothing: Value, noise: Value) -> Value:
    """P/(P + α′)/σ_Y² = sup ℓ″ of the smoothed Gaussian loss, attained at zero residual.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    smoothing : number
        α, the smoothing of the loss.
    noise : number
        σ_Y, the noise's standard deviation.

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, gaussian_curvature
    >>> print(round(gaussian_curvature(FLOATS, 0, 2), 4))
    0.25
    """
    return 1 / (1 + smoothing / _smoothed_peak(ops, smoothing, noise)) / ops.square(noise)


@formula
def gaussian_curvature_printed(ops: Arithmetic, smoothing: Value, noise: Value) -> Value:
    """The supplement's curvature of the smoothed Gaussian loss: (P²/α′² + P/α′)/σ_Y².

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    smoothing : number
        α, the smoothing of the loss.
    noise : number
        σ_Y, the noise's standard deviation.

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, gaussian_curvature_printed
    >>> print(round(gaussian_curvature_printed(FLOATS, 0.01, 1), 4))
    1599.3729
    """
    ratio = _smoothed_peak(ops, smoothing, noise) / smoothing
    return (ops.square(ratio) + ratio) / ops.square(noise)


@formula
def square_loss_range(ops: Arithmetic) -> Value:
    """u = ½ of Corollary 13's loss ½(1 − σ(yf))².

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.

    Returns
    -------
    number
        The range u.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, square_loss_range
    >>> print(round(square_loss_range(FLOATS), 4))
    0.5
    """
    return ops.number(1) / 2


@formula
def square_curvature(ops: Arithmetic) -> Value:
    """sup ℓ″ of the square loss.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, square_curvature
    >>> print(round(square_curvature(FLOATS), 4))
    0.077
    """
    return (39 + 55 * ops.sqrt(33)) / 4608


@formula
def square_curvature_printed(ops: Arithmetic) -> Value:
    """Corollary 13's curvature of the square loss, 5/16.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.

    Returns
    -------
    number
        A bound on ℓ″ over all scores.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, square_curvature_printed
    >>> print(round(square_curvature_printed(FLOATS), 4))
    0.3125
    """
    return ops.number(5) / 16


@formula
def topic_hessian_printed(ops: Arithmetic) -> Value:
    """Corollary 9's B_H = 5, for the collapsed CTM loss (31).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.

    Returns
    -------
    number
        B_H, a bound on the Hessian's largest eigenvalue.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_hessian_printed
    >>> print(round(topic_hessian_printed(FLOATS), 4))
    5.0
    """
    return ops.number(5)


@formula
def topic_hessian(ops: Arithmetic, topics: Value, topic_floor: Value) -> Value:
    """B_H of the collapsed CTM loss (31): D(γ) for two topics, 2D(γ) for more.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    topics : number
        K ≥ 2, the number of topics.
    topic_floor : number
        γ, the least probability of any word in any topic.

    Returns
    -------
    number
        B_H, a bound on the Hessian's largest eigenvalue.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_hessian
    >>> print(round(topic_hessian(FLOATS, 10, 0.001), 4))
    0.498
    """
    return ops.minimum(topics - 1, 2) * logistic_curvature(ops, topic_floor)


@formula
def topic_trace(ops: Arithmetic, topics: Value, topic_floor: Value) -> Value:
    """T of the collapsed CTM loss (31).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    topics : number
        K ≥ 2, the number of topics.
    topic_floor : number
        γ, the least probability of any word in any topic.

    Returns
    -------
    number
        T, a bound on the Hessian's trace.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_trace
    >>> print(round(topic_trace(FLOATS, 10, 0.001), 4))
    0.9
    """
    return ops.minimum(1 - 1 / topics, (topics - 1) * topic_hessian(ops, topics, topic_floor))


@formula
def topic_hessian_2a(ops: Arithmetic, topics: Value, topic_floor: Value) -> Value:
    """B_H and T of the CTM loss (30): exactly √3u/18 for two topics, at most u/2 for more.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    topics : number
        K ≥ 2, the number of topics.
    topic_floor : number
        γ, the least probability of any word in any topic.

    Returns
    -------
    number
        A bound on both the Hessian's largest eigenvalue and its trace.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, topic_hessian_2a
    >>> print(round(topic_hessian_2a(FLOATS, 10, 0.001), 4))
    3.4539
    """
    beyond_two = ops.minimum(topics - 2, 1)
    return log_loss_range(ops, topic_floor) * ops.maximum(ops.sqrt(3) / 18, beyond_two / 2)


@formula
def composite_hessian(
    ops: Arithmetic, curvature: Value, slope: Value, squared_gradient: Value, score_hessian: Value
) -> Value:
    """Lemma 10: B_H of ℓ(f(w)), from bounds on ℓ″, |ℓ′|, ‖∇f‖² and the singular values of ∇²f.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    curvature : number
        A bound on ℓ″.
    slope : number
        A bound on |ℓ′|.
    squared_gradient : number
        A bound on ‖∇f‖².
    score_hessian : number
        A bound on the singular values of ∇²f.

    Returns
    -------
    number
        B_H, a bound on the Hessian's largest eigenvalue.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, composite_hessian
    >>> print(round(composite_hessian(FLOATS, 0.25, 1, 4, 0.5), 4))
    1.5
    """
    return ops.maximum(curvature, 0) * squared_gradient + slope * score_hessian


@formula
def surrogate_lipschitz_mean(
    ops: Arithmetic, input_norm: Value, residual: Value, noise: Value
) -> Value:
    """Theorem 14's ρ_m: the surrogate loss's Lipschitz constant in the mean.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    input_norm : number
        A bound on ‖a‖, the norm of an input's features.
    residual : number
        A bound on the residual |y − aᵀm − b|.
    noise : number
        σ_Y, the noise's standard deviation.

    Returns
    -------
    number
        ρ_m.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, surrogate_lipschitz_mean
    >>> print(round(surrogate_lipschitz_mean(FLOATS, 1, 3, 1), 4))
    3.0
    """
    return input_norm * residual / ops.square(noise)


@formula
def surrogate_lipschitz_covariance(
    ops: Arithmetic, input_norm: Value, residual: Value, noise: Value
) -> Value:
    """Theorem 14's ρ_V, for the surrogate that replaces the logarithm by its tangent (E5).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    input_norm : number
        A bound on ‖a‖, the norm of an input's features.
    residual : number
        A bound on the residual |y − aᵀm − b|.
    noise : number
        σ_Y, the noise's standard deviation.

    Returns
    -------
    number
        ρ_V, the Lipschitz constant in the covariance.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, surrogate_lipschitz_covariance
    >>> print(round(surrogate_lipschitz_covariance(FLOATS, 1, 3, 1), 4))
    5.0
    """
    return ops.square(input_norm / noise) * (1 + ops.square(residual / noise)) / 2


def _smoothed_peak(ops: Arithmetic, smoothing: Value, noise: Value) -> Value:
    """(1 − α)P, so that P/α′ is this over α."""
    return (1 - smoothing) / (ops.sqrt(2 * ops.pi) * noise)
