"""The general theorems, as calculators. Each returns what is added to the comparator's risk."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def regulariser_cost(ops: Arithmetic, regulariser: Value, n: Value, eta: Value) -> Value:
    """R(h)/(ηn): what Lemma 18 charges for comparing with h."""
    return regulariser / (eta * n)


@formula
def stability_cost(ops: Arithmetic, eta: Value, lipschitz: Value, strong_convexity: Value) -> Value:
    """ρ²η/σ: what leaving one point out costs, for a convex ρ-Lipschitz loss."""
    return ops.square(lipschitz) * eta / strong_convexity


@formula
def theorem_1(
    ops: Arithmetic,
    regulariser: Value,
    n: Value,
    eta: Value,
    lipschitz: Value,
    strong_convexity: Value,
) -> Value:
    """E r(h*) − r(h) ≤ R(h)/(ηn) + 4ρ²η/σ.

    Holds for a convex ρ-Lipschitz loss and a σ-strongly convex R ≥ 0 on a convex set.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    regulariser : number
        R(h), the regulariser at the comparator.
    n : number
        The sample size.
    eta : number
        η, the learning rate.
    lipschitz : number
        ρ, the loss's Lipschitz constant.
    strong_convexity : number
        σ, the regulariser's strong convexity.

    Returns
    -------
    number
        A bound on the expected excess risk over the comparator.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, theorem_1
    >>> print(round(theorem_1(FLOATS, 1, 100, 0.1, 1, 1), 4))
    0.5
    """
    stability = stability_cost(ops, eta, lipschitz, strong_convexity)
    return regulariser_cost(ops, regulariser, n, eta) + 4 * stability


@formula
def theorem_1_sharp(
    ops: Arithmetic,
    regulariser: Value,
    n: Value,
    eta: Value,
    lipschitz: Value,
    strong_convexity: Value,
) -> Value:
    """Theorem 1 without its factor 4, under the same assumptions.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    regulariser : number
        R(h), the regulariser at the comparator.
    n : number
        The sample size.
    eta : number
        η, the learning rate.
    lipschitz : number
        ρ, the loss's Lipschitz constant.
    strong_convexity : number
        σ, the regulariser's strong convexity.

    Returns
    -------
    number
        A bound on the expected excess risk over the comparator.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, theorem_1_sharp
    >>> print(round(theorem_1_sharp(FLOATS, 1, 100, 0.1, 1, 1), 4))
    0.2
    """
    stability = stability_cost(ops, eta, lipschitz, strong_convexity)
    return regulariser_cost(ops, regulariser, n, eta) + stability


@formula
def theorem_2(
    ops: Arithmetic, kl: Value, kl_bound: Value, psi: Value, n: Value, eta: Value, lambda_: Value
) -> Value:
    """E r(q*) − r(q) ≤ KL(q‖p)/(ηn) + (max_Q KL + Ψ(λ, n))/λ, for every q in Q: equation (15).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    kl : number
        KL(q‖p) of the comparator q.
    kl_bound : number
        A bound on the KL over all of Q.
    psi : number
        A bound on Ψ(λ, n).
    n : number
        The sample size.
    eta : number
        η, the learning rate.
    lambda_ : number
        λ > 0, the inverse temperature.

    Returns
    -------
    number
        A bound on the expected excess risk over the comparator.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, theorem_2
    >>> print(round(theorem_2(FLOATS, 10, 20, 5, 1000, 1, 100), 4))
    0.26
    """
    return regulariser_cost(ops, kl, n, eta) + (kl_bound + psi) / lambda_


@formula
def unpaid_kl_weight(ops: Arithmetic, n: Value, eta: Value, lambda_: Value) -> Value:
    """(1/λ − 1/(ηn))₊: the weight on KL(q*‖p) that VI's own objective has not paid for."""
    return ops.maximum(1 / lambda_ - 1 / (eta * n), 0)


@formula
def point_cost(ops: Arithmetic, variance: Value, trace: Value) -> Value:
    """Lemma 5: r(N(w, εI)) − r(w) ≤ ½εT, if the Hessian's trace is at most T (M·B_H will do).

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    variance : number
        ε, the variance along every axis.
    trace : number
        T, a bound on the trace of the loss's Hessian.

    Returns
    -------
    number
        A bound on the rise in risk.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, point_cost
    >>> print(round(point_cost(FLOATS, 0.01, 2), 4))
    0.01
    """
    return variance * trace / 2


@formula
def fast_rate_factor(ops: Arithmetic, beta: Value, loss_range: Value) -> Value:
    """c(β): the excess risk is at most this multiple of the annealed one, for 0 < β < 1.

    Parameters
    ----------
    ops : Arithmetic
        `FLOATS`, `SYMBOLS` or `BALLS`.
    beta : number
        β, in (0, 1).
    loss_range : number
        u, the range of the loss.

    Returns
    -------
    number
        c(β), which is at least 1.

    Examples
    --------
    >>> from riskbounds.theory import FLOATS, fast_rate_factor
    >>> print(round(fast_rate_factor(FLOATS, 0.5, 1), 4))
    2.3762
    """
    gap = ops.exp_gap(-loss_range)
    return gap / (gap - ops.exp_gap(-beta * loss_range) / beta)
