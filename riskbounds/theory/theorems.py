"""The general theorems, as calculators. Each returns what is added to the comparator's risk."""

from riskbounds.core.arithmetic import Arithmetic, Value, formula


@formula
def regulariser_cost(ops: Arithmetic[Value], regulariser: Value, n: Value, eta: Value) -> Value:
    """R(h)/(ηn): what Lemma 18 charges for comparing with h."""
    return regulariser / (eta * n)


@formula
def stability_cost(
    ops: Arithmetic[Value], eta: Value, lipschitz: Value, strong_convexity: Value
) -> Value:
    """ρ²η/σ: what leaving one point out costs, for a convex ρ-Lipschitz loss."""
    return ops.square(lipschitz) * eta / strong_convexity


@formula
def theorem_1(
    ops: Arithmetic[Value],
    regulariser: Value,
    n: Value,
    eta: Value,
    lipschitz: Value,
    strong_convexity: Value,
) -> Value:
    """E r(h*) − r(h) ≤ R(h)/(ηn) + 4ρ²η/σ, where `regulariser` is R(h) at the comparator h.

    Holds for a convex ρ-Lipschitz loss and a σ-strongly convex R ≥ 0 on a convex set.
    """
    stability = stability_cost(ops, eta, lipschitz, strong_convexity)
    return regulariser_cost(ops, regulariser, n, eta) + 4 * stability


@formula
def theorem_1_sharp(
    ops: Arithmetic[Value],
    regulariser: Value,
    n: Value,
    eta: Value,
    lipschitz: Value,
    strong_convexity: Value,
) -> Value:
    """`theorem_1` without its factor 4, on the same assumptions (docs/derivations/stability.md)."""
    stability = stability_cost(ops, eta, lipschitz, strong_convexity)
    return regulariser_cost(ops, regulariser, n, eta) + stability


@formula
def theorem_2(
    ops: Arithmetic[Value],
    kl: Value,
    kl_bound: Value,
    psi: Value,
    n: Value,
    eta: Value,
    lambda_: Value,
) -> Value:
    """E r(q*) − r(q) ≤ KL(q‖p)/(ηn) + (max_Q KL + Ψ(λ, n))/λ, for every q in Q: equation (15).

    `kl` is KL(q‖p) of the comparator q. `kl_bound` bounds the KL over Q, and `psi` bounds Ψ.
    """
    return regulariser_cost(ops, kl, n, eta) + (kl_bound + psi) / lambda_


@formula
def unpaid_kl_weight(ops: Arithmetic[Value], n: Value, eta: Value, lambda_: Value) -> Value:
    """(1/λ − 1/(ηn))₊: the weight on KL(q*‖p) that VI's own objective has not paid for."""
    return ops.maximum(1 / lambda_ - 1 / (eta * n), 0)


@formula
def point_cost(ops: Arithmetic[Value], variance: Value, trace: Value) -> Value:
    """Lemma 5: r(N(w, εI)) − r(w) ≤ ½εT, if the Hessian's trace is at most T (M·B_H will do)."""
    return variance * trace / 2


@formula
def fast_rate_factor(ops: Arithmetic[Value], beta: Value, loss_range: Value) -> Value:
    """c(β) ≥ 1: the excess risk is at most this multiple of the annealed one, for 0 < β < 1.

    See docs/derivations/fast.md.
    """
    gap = ops.exp_gap(-loss_range)
    return gap / (gap - ops.exp_gap(-beta * loss_range) / beta)
