"""Corollary 9 and Section C: the correlated topic model and its three losses."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Choice,
    Matrix,
    Max,
    Real,
    Simplex,
    Size,
    Symmetric,
    Vector,
    at_most,
    claim,
    diag,
    eigenvalues,
    equal,
    exp,
    eye,
    hessian,
    less_than,
    log,
    sqrt,
)

from .._definitions import collapsed_loss, derivative, ordinary_loss, squared_norm, topic_shares

PROOF = "Corollary 9, proof"
FLOOR = 0.001
WEIGHTS = Array(2, Real(-8, 8))
WORD = Array(3, Real(FLOOR, 1))
SHARES = {"K": Size(3, 4), "h": Simplex("K"), "beta": Array("K", Real(FLOOR, 1))}


def _offset(h, k):
    """ẽ⁽ᵏ⁾ − h̃."""
    return (eye(len(h))[:, k] - h)[:-1, :]


def _share_hessian(h, k):
    head, offset = h[:-1, :], _offset(h, k)
    return h[k] * (offset * offset.T - diag(*head) + head * head.T)


def _weighted(beta, term):
    return sum((beta[k] * term(k) for k in range(1, len(beta))), beta[0] * term(0))


def _loss_gradient(h, beta):
    return -_weighted(beta, lambda k: h[k] * _offset(h, k)) / beta.dot(h)


def _first_term(h, beta):
    return -_weighted(beta, lambda k: _share_hessian(h, k)) / beta.dot(h)


@claim(
    source=PROOF,
    expected="proved",
    K=Size(2, 3),
    h=Simplex("K"),
    heights=Array("K", Real(0, 1)),
    gamma=Real(FLOOR, 1),
)
def topic_loss_range(K, h, heights, gamma):
    """γ ≤ Σβ_k·h_k ≤ 1, so the loss has range log(1/γ)."""
    loss = -log(heights.applyfunc(lambda height: gamma + (1 - gamma) * height).dot(h))
    return [at_most(0, loss), at_most(loss, theory.log_loss_range(TERMS, gamma))]


@claim(
    source=PROOF,
    expected="proved",
    lam=Real(above=0),
    n=Real(above=0),
    gamma=Real(FLOOR, 1),
    w=Real(),
)
def topic_psi(lam, n, gamma, w):
    """The bound on Ψ is λ²(log γ)²/(2n): the range runs from the likeliest word to the rarest."""
    rarest, likeliest = (collapsed_loss([w], Matrix([chance, chance])) for chance in (gamma, 1))
    psi = theory.psi_printed(TERMS, lam, n, theory.log_loss_range(TERMS, gamma))
    return equal(psi, lam**2 * (rarest - likeliest) ** 2 / (2 * n))


@claim(source=PROOF, expected="proved", k=Choice(0, 1, 2), w=WEIGHTS)
def share_gradient(k, w):
    """∇h_k = h_k(ẽ⁽ᵏ⁾ − h̃)."""
    h = topic_shares(w)
    return equal(Matrix([h[k]]).jacobian(w).T, h[k] * _offset(h, k))


@claim(source=PROOF, expected="proved", k=Choice(0, 1, 2), w=WEIGHTS)
def share_hessian(k, w):
    """∇²h_k = h_k[(ẽ⁽ᵏ⁾ − h̃)(ẽ⁽ᵏ⁾ − h̃)ᵀ − diag h̃ + h̃h̃ᵀ]."""
    h = topic_shares(w)
    return equal(hessian(h[k], w), _share_hessian(h, k))


@claim(source=PROOF, expected="proved", w=WEIGHTS, beta=WORD)
def topic_loss_gradient(w, beta):
    """∇ℓ = −exp(ℓ)·Σβ_k∇h_k."""
    gradient = Matrix([collapsed_loss(w, beta)]).jacobian(w).T
    return equal(gradient, _loss_gradient(topic_shares(w), beta))


@claim(source=PROOF, expected="proved", w=WEIGHTS, beta=WORD)
def topic_loss_hessian(w, beta):
    """∇²ℓ = −exp(ℓ)·Σβ_k∇²h_k + ∇ℓ∇ℓᵀ."""
    h = topic_shares(w)
    gradient = _loss_gradient(h, beta)
    return equal(hessian(collapsed_loss(w, beta), w), _first_term(h, beta) + gradient * gradient.T)


@claim(
    source=PROOF,
    expected="proved",
    dim=Size(2, 3),
    A=Symmetric("dim", -3, 3),
    B=Symmetric("dim", -3, 3),
)
def top_eigenvalue_is_subadditive(dim, A, B):
    """λ_max(A + B) ≤ λ_max(A) + λ_max(B), for symmetric A and B."""
    return at_most(eigenvalues(A + B)[-1], eigenvalues(A)[-1] + eigenvalues(B)[-1])


@claim(source=PROOF, k=Choice(0, 3), h=Simplex(4))
def share_hessian_eigenvalue(k, h):
    """λ_max(−∇²h_k) ≤ h_k·max diag h̃ ≤ h_k."""
    middle = h[k] * Max(*h[:-1])
    return [at_most(eigenvalues(-_share_hessian(h, k))[-1], middle), at_most(middle, h[k])]


@claim(source=PROOF, **SHARES)
def topic_first_term(K, h, beta):
    """The first term of ∇²ℓ has no eigenvalue above 1."""
    return at_most(_first_term(h, beta), eye(K - 1))


@claim(source=PROOF, expected="proved", dim=Size(2, 3), a=Vector("dim", radius=3))
def outer_product_eigenvalue(dim, a):
    """aaᵀ has the eigenvalue ‖a‖², and by its trace no other but 0."""
    outer = a * a.T
    return [equal(outer * a, squared_norm(a) * a), equal(outer.trace(), squared_norm(a))]


@claim(source=PROOF, **SHARES)
def topic_second_term(K, h, beta):
    """‖∇ℓ‖ ≤ exp(ℓ)·Σβ_k·h_k‖ẽ⁽ᵏ⁾ − h̃‖ ≤ 2, so the second term's eigenvalue is at most 4."""
    middle = _weighted(beta, lambda k: h[k] * sqrt(squared_norm(_offset(h, k)))) / beta.dot(h)
    return [at_most(squared_norm(_loss_gradient(h, beta)), middle**2), at_most(middle, 2)]


@claim(source="Corollary 9 (main paper)", expected="proved", w=WEIGHTS, beta=WORD, v=Vector(2))
def corollary_9(w, beta, v):
    """The sum of the two terms' bounds, B_H = 1 + 4, bounds the collapsed loss's Hessian."""
    bend = derivative(lambda t: collapsed_loss(w + t * v, beta), 0, 2)
    bound = theory.topic_hessian_printed(TERMS)
    return [equal(bound, 1 + 4), at_most(bend, bound)]


@claim(source="Equation (29)", expected="proved", w=WEIGHTS, beta=WORD)
def eq_29(w, beta):
    """The model is a law: for two words, p(f|w)·p(y|f) sums to 1 over f and y."""
    h = topic_shares(w)
    return equal(sum(h[k] * word for k in range(3) for word in (beta[k], 1 - beta[k])), 1)


@claim(source="Equations (30) and (31)", expected="proved", w=WEIGHTS, beta=WORD)
def eq_30_31(w, beta):
    """The collapsed loss 2Gib is at most the simple loss 2A."""
    return at_most(collapsed_loss(w, beta), ordinary_loss(w, beta))


@claim(source="Equations (31) and (32)", points=Array((2, 3), Real(-8, 8)), q=Simplex(3), beta=WORD)
def eq_31_32(points, q, beta):
    """The Bayes loss 2Bay is at most 2Gib, so Corollaries 3 and 8 pass from one to the other."""
    losses = Matrix([collapsed_loss(points[:, j], beta) for j in range(3)])
    return at_most(-log(q.dot((-losses).applyfunc(exp))), q.dot(losses))


# Rows are the algorithms 2A, 2Bi and 2D; columns the losses 2A, 2Gib and 2Bay.
TABLES = {
    1: [
        [2960.624, 2956.082, 2955.171],
        [3058.442, 2920.572, 2915.615],
        [3066.244, 2931.522, 2915.317],
    ],
    2: [
        [5447.317, 5423.254, 5418.343],
        [5708.557, 5029.380, 5020.091],
        [5719.236, 5062.755, 5016.625],
    ],
}


@claim(source="Tables 1 and 2", expected="proved", table=Choice(1, 2))
def tables_1_and_2(table):
    """In the printed means each algorithm is best on its own loss, and 2Bay ≤ 2Gib ≤ 2A."""
    rows = TABLES[table]
    best = [less_than(rows[j][j], rows[i][j]) for i in range(3) for j in range(3) if i != j]
    return best + [less_than(row[j + 1], row[j]) for row in rows for j in range(2)]
