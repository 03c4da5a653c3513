"""The constants of each loss: its range u, its curvature, and for the CTM its Hessian's trace.

A curvature bounds ℓ″ in the score f. For f = wᵀx the Hessian in w is ℓ″xxᵀ, of rank one, so its
top eigenvalue B_H and its trace T are both at most the curvature times B_x². The smoothed log
loss is −log((1−α)p + α). Functions named `printed` give the supplement's constant; the others
give the exact supremum, as derived in docs/derivations/constants.md.
"""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def log_loss_range(ops: Arithmetic[Value], floor: Value) -> Value:
    """u of −log p for p in [floor, 1]: the smoothed logistic loss (α) and the CTM's (γ)."""
    return -ops.log(floor)


@formula
def logistic_curvature(ops: Arithmetic[Value], smoothing: Value) -> Value:
    """D(α) = sup ℓ″ of the smoothed logistic loss (docs/derivations/constants.md). D(0) = ¼."""
    # The derivation's C and c, each times 2√α, so that α = 0 needs no special case.
    outer = 1 + smoothing
    inner = (outer + ops.sqrt(ops.square(outer) + 32 * smoothing)) / 2
    return (1 - smoothing) * ops.sqrt(outer * inner + 4 * smoothing) / ops.square(inner + outer)


@formula
def logistic_curvature_printed(ops: Arithmetic[Value], smoothing: Value) -> Value:
    """The supplement's bound on ℓ″ of the smoothed logistic loss: 1/(16α′²) + √3/(18α′).

    α′ = α/(1−α), for α > 0.
    """
    inverse_odds = (1 - smoothing) / smoothing
    return ops.square(inverse_odds) / 16 + ops.sqrt(3) * inverse_odds / 18


@formula
def gaussian_loss_range(ops: Arithmetic[Value], smoothing: Value, noise: Value) -> Value:
    """u = log(1 + P/α′) of the smoothed Gaussian loss, whose density peaks at P; α′ = α/(1−α)."""
    return ops.log1p(_smoothed_peak(ops, smoothing, noise) / smoothing)


@formula
def gaussian_curvature(ops: Arithmetic[Value], smoothing: Value, noise: Value) -> Value:
    """P/(P + α′)/σ_Y² = sup ℓ″ of the smoothed Gaussian loss, attained at zero residual.

    P and α′ are as in `gaussian_loss_range`. See docs/derivations/constants.md.
    """
    return 1 / (1 + smoothing / _smoothed_peak(ops, smoothing, noise)) / ops.square(noise)


@formula
def gaussian_curvature_printed(ops: Arithmetic[Value], smoothing: Value, noise: Value) -> Value:
    """The supplement's bound on ℓ″ of the smoothed Gaussian loss: (P²/α′² + P/α′)/σ_Y²."""
    ratio = _smoothed_peak(ops, smoothing, noise) / smoothing
    return (ops.square(ratio) + ratio) / ops.square(noise)


@formula
def square_loss_range(ops: Arithmetic[Value]) -> Value:
    """u = ½ of Corollary 13's loss ½(1 − σ(yf))²."""
    return ops.number(1) / 2


@formula
def square_curvature(ops: Arithmetic[Value]) -> Value:
    """sup ℓ″ of the square loss (docs/derivations/constants.md)."""
    return (39 + 55 * ops.sqrt(33)) / 4608


@formula
def square_curvature_printed(ops: Arithmetic[Value]) -> Value:
    """Corollary 13's bound on ℓ″ of the square loss, 5/16."""
    return ops.number(5) / 16


@formula
def softmax_least_curvature(
    ops: Arithmetic[Value], classes: Value, reach: Value, variance: Value
) -> Value:
    """h: the softmax loss's mean Hessian is at least this on the box, along centred scores.

    See docs/derivations/convex-losses.md.
    """
    odds = ops.exp(ops.sqrt(2) * reach)
    return 1 / ((classes - 1) * (1 + ops.exp(variance) * (classes - 2 + (odds + 1 / odds) / 2)))


@formula
def softmax_floor_factor(ops: Arithmetic[Value], variance: Value) -> Value:
    """κ: h/κ bounds the softmax loss's curvature in the covariance's factor too."""
    return 1 + variance + ops.sqrt(variance * (variance + 2))


@formula
def topic_hessian_printed(ops: Arithmetic[Value]) -> Value:
    """Corollary 9's B_H = 5, for the collapsed CTM loss (31)."""
    return ops.number(5)


@formula
def topic_hessian(ops: Arithmetic[Value], topics: Value, topic_floor: Value) -> Value:
    """B_H of the collapsed CTM loss (31): D(γ) for two topics, 2D(γ) for more.

    D is `logistic_curvature`. See docs/derivations/constants.md.
    """
    return ops.minimum(topics - 1, 2) * logistic_curvature(ops, topic_floor)


@formula
def topic_trace(ops: Arithmetic[Value], topics: Value, topic_floor: Value) -> Value:
    """T, a bound on the Hessian's trace for the CTM loss (31) (docs/derivations/constants.md)."""
    return ops.minimum(1 - 1 / topics, (topics - 1) * topic_hessian(ops, topics, topic_floor))


@formula
def topic_hessian_2a(ops: Arithmetic[Value], topics: Value, topic_floor: Value) -> Value:
    """B_H and T of the CTM loss (30): exactly √3u/18 for two topics, at most u/2 for more.

    See docs/derivations/constants.md.
    """
    beyond_two = ops.minimum(topics - 2, 1)
    return log_loss_range(ops, topic_floor) * ops.maximum(ops.sqrt(3) / 18, beyond_two / 2)


@formula
def composite_hessian(
    ops: Arithmetic[Value],
    curvature: Value,
    slope: Value,
    squared_gradient: Value,
    score_hessian: Value,
) -> Value:
    """Lemma 10: B_H of ℓ(f(w)), from bounds on ℓ″, |ℓ′|, ‖∇f‖² and the singular values of ∇²f."""
    return ops.maximum(curvature, 0) * squared_gradient + slope * score_hessian


@formula
def surrogate_lipschitz_mean(
    ops: Arithmetic[Value], input_norm: Value, residual: Value, noise: Value
) -> Value:
    """Theorem 14's ρ_m: the surrogate loss's Lipschitz constant in the mean.

    `input_norm` bounds the features' norm ‖a‖, and `residual` bounds |y − aᵀm − b|.
    """
    return input_norm * residual / ops.square(noise)


@formula
def surrogate_lipschitz_covariance(
    ops: Arithmetic[Value], input_norm: Value, residual: Value, noise: Value
) -> Value:
    """Theorem 14's ρ_V, for the surrogate that replaces the logarithm by its tangent (E5).

    It is the Lipschitz constant in V, from the arguments of `surrogate_lipschitz_mean`.
    """
    return ops.square(input_norm / noise) * (1 + ops.square(residual / noise)) / 2


def _smoothed_peak(ops: Arithmetic[Value], smoothing: Value, noise: Value) -> Value:
    """(1 − α)P, so that P/α′ is this over α."""
    return (1 - smoothing) / (ops.sqrt(2 * ops.pi) * noise)
