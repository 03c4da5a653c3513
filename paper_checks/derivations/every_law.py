"""`sharp` and `fast` for every n and finite law, up to the choice of a Gaussian comparator."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.theory.theorems import regulariser_cost, unpaid_kl_weight
from riskbounds.verify import Distribution, Function, Real, claim, exp, implies, log, suppose, using
from riskbounds.verify.lemmas import gibbs

from .._learning import COMPARED, LEARNING, POSITIVE, Learning
from ..supplement.psi import psi_by_one_draw
from ..supplement.theorem_2 import eq_14
from .masters import in_the_mean

SHARP, PSI, FAST = "Derivations, sharp", "Derivations, Ψ", "Derivations, fast"
BETA = Real(above=0, below=1)


def _unpaid(model, fit, eta, lam, K):
    """The part of each sample's KL that the objective has not paid for is at most its limit."""

    def on_a_sample(S):
        unpaid = (1 / lam - 1 / (eta * model.n)) * fit(S).kl()
        return [
            gibbs(model.prior, fit(S)),
            unpaid <= unpaid_kl_weight(TERMS, model.n, eta, lam) * K,
        ]

    return model.samples.always(on_a_sample)


@claim(source=SHARP, expected="proved", **COMPARED, lam=POSITIVE)
def sharp(data, n, prior, loss, samples, fit, q, eta, K, lam):
    """E r(q*) ≤ r(q) + KL(q‖p)/(ηn) + (1/λ − 1/(ηn))₊·K + Ψ/λ."""
    model = Learning(data, n, prior, loss)
    steps = [_unpaid(model, fit, eta, lam, K), eq_14(data, n, prior, loss, samples, fit, lam)]
    complexity = unpaid_kl_weight(TERMS, n, eta, lam) * K
    bound = regulariser_cost(TERMS, q.kl(), n, eta) + complexity + model.psi(lam) / lam
    return implies(model.is_fitted(fit, q, eta, K), using(steps, model.excess(fit, q) <= bound))


@claim(source=PSI, expected="proved", p=Real(0, 1), t=POSITIVE)
def worst_coin(p, t):
    """No coin's centred log moment passes φ(t/(eᵗ − 1))."""
    return log(1 - p + p * exp(-t)) + t * p <= theory.psi_exact(TERMS, t, 1, 1)


@claim(source=PSI, expected="proved", law=Distribution(values=Real(0, 1)), t=POSITIVE)
def worst_law(law, t):
    """Nor does that of any law on [0, 1]."""
    moment = law.mean(lambda x: exp(-t * x))
    steps = [
        law.always(lambda x: exp(-t * x) <= 1 - x + x * exp(-t)),
        log(moment) <= log(1 - law.mean() + law.mean() * exp(-t)),
        worst_coin(law.mean(), t),
    ]
    return using(steps, log(moment) + t * law.mean() <= theory.psi_exact(TERMS, t, 1, 1))


@claim(source=PSI, expected="proved", **LEARNING, lam=POSITIVE, a=Real(), u=POSITIVE)
def psi_exact_bounds(data, n, prior, loss, lam, a, u):
    """A loss of range u has Ψ ≤ n·φ(t/(eᵗ − 1)), where t = λu/n."""
    model, t = Learning(data, n, prior, loss), lam * u / n
    steps = [
        prior.always(lambda w: worst_law(data.map(lambda z: (loss(w, z) - a) / u), t)),
        psi_by_one_draw(data, n, prior, loss, lam, theory.psi_exact(TERMS, t, 1, 1)),
    ]
    bound = model.psi(lam) <= theory.psi_exact(TERMS, lam, n, u)
    return implies(model.is_within(a, u), using(steps, bound))


@claim(
    source=PSI,
    expected="proved",
    **LEARNING | {"loss": Function("prior", "data", values=Real(0))},
    lam=POSITIVE,
)
def psi_nonnegative(data, n, prior, loss, lam):
    """For ℓ ≥ 0, Ψ ≤ log E_p exp(λ²·E ℓ(w)²/(2n))."""
    model, t = Learning(data, n, prior, loss), lam / n

    def exponent(w):
        return theory.psi_sub_gaussian(TERMS, lam, n, data.mean(lambda z: loss(w, z) ** 2))

    def for_a_hypothesis(w):
        scaled = data.map(lambda z: t * loss(w, z))
        moment = scaled.mean(lambda x: exp(-x))
        return [
            scaled.always(lambda x: exp(-x) <= 1 - x + x**2 / 2),
            log(moment) <= moment - 1,
            log(model.moment_at(w, lam)) <= exponent(w),
            model.moment_at(w, lam) <= exp(exponent(w)),
        ]

    bound = log(prior.mean(lambda w: exp(exponent(w))))
    return using(prior.always(for_a_hypothesis), model.psi(lam) <= bound)


def _gap(x):
    return x - 1 + exp(-x)


@claim(source=FAST, expected="proved", x=POSITIVE, u=POSITIVE, beta=BETA)
def gap_ratio_rises(x, u, beta):
    """With g(x) = x − 1 + e⁻ˣ, the ratio g(βx)/g(x) rises for x > 0."""
    at_x, at_u = (log(_gap(beta * each)) - log(_gap(each)) for each in (x, u))
    return implies(x <= u, at_x <= at_u)


@claim(source=FAST, expected="proved", a=POSITIVE, b=POSITIVE, c=POSITIVE, d=POSITIVE)
def _crossed(a, b, c, d):
    """Ratios compare as their logarithms do."""
    return implies(
        log(a) - log(b) <= log(c) - log(d), using(log(a * d) <= log(c * b), a * d <= c * b)
    )


@claim(source=FAST, expected="proved", a=Real(), b=Real(0), c=Real(), d=Real(0), r=Real())
def _parted(a, b, c, d, r):
    """So they do if a number lies between them."""
    return implies([a <= r * b, r * d <= c], a * d <= c * b)


@claim(source=FAST, expected="proved", a=Real(), b=Real(), c=Real(), d=POSITIVE, beta=BETA)
def _as_a_factor(a, b, c, d, beta):
    """The comparison, solved for g(x)."""
    factor = d / (d - c / beta)
    return implies(
        [c >= 0, c < beta * d, a * d <= c * b], [factor >= 1, b <= factor * (b - a / beta)]
    )


@claim(source=FAST, expected="proved", x=Real(), beta=BETA, u=POSITIVE)
def fast_factor_bounds(x, beta, u):
    """g(x) ≤ c(β)·(g(x) − g(βx)/β) for x ≤ u, and c(β) ≥ 1."""
    gaps = a, b, c, d = _gap(beta * x), _gap(x), _gap(beta * u), _gap(u)
    steps = [
        [b >= 0, c > 0, d > 0, c < beta * d, beta**2 * d <= c],
        suppose(
            x > 0, [a > 0, b > 0, gap_ratio_rises(x, u, beta), _crossed(*gaps), a * d <= c * b]
        ),
        suppose(x <= 0, [a <= beta**2 * b, _parted(*gaps, beta**2), a * d <= c * b]),
        a * d <= c * b,
        _as_a_factor(*gaps, beta),
    ]
    factor = theory.fast_rate_factor(TERMS, beta, u)
    return implies(x <= u, using(steps, [factor >= 1, b <= factor * (b - a / beta)]))


def _annealed(law, beta):
    return -log(law.mean(lambda x: exp(-beta * x))) / beta


@claim(source=FAST, expected="proved", excess=Distribution(), beta=BETA, c=Real(1))
def _annealed_by_a_factor(excess, beta, c):
    """Any factor that serves at each point serves in the mean."""
    central = excess.mean(lambda x: exp(-x)) <= 1
    serves = excess.always(lambda x: _gap(x) <= c * (_gap(x) - _gap(beta * x) / beta))
    moment = excess.mean(lambda x: exp(-beta * x))
    bound = excess.mean() <= c * _annealed(excess, beta)
    return implies([central, serves], using(log(moment) <= moment - 1, bound))


@claim(source=FAST, expected="proved", **COMPARED, best=Function("data"), beta=BETA, c=Real(0))
def _by_the_annealed_risk(data, n, prior, loss, samples, fit, q, eta, K, best, beta, c):
    """The bound, for any c such that each excess risk is at most c times the annealed one."""
    model = Learning(data, n, prior, loss)

    def excess(law, w):
        return law.map(lambda z: loss(w, z) - best(z))

    def exponent(S, w):
        return beta * n * (_annealed(excess(data, w), beta) - excess(S, w).mean())

    def on_a_sample(S):
        annealed = fit(S).mean(lambda w: _annealed(excess(data, w), beta))
        return model.risk(fit(S), data) - data.mean(best) <= c * annealed

    steps = [
        _unpaid(model, fit, eta, beta * n, K),
        in_the_mean(samples, prior, fit, exponent),
        samples.always(on_a_sample),
    ]
    limited = prior.always(lambda w: excess(data, w).mean() <= c * _annealed(excess(data, w), beta))
    bound = _fast_bound(model, fit, q, eta, K, best, beta, c)
    return implies([model.is_fitted(fit, q, eta, K), limited], using(steps, bound))


def _fast_bound(model, fit, q, eta, K, best, beta, factor):
    comparator = model.risk(q, model.data) - model.data.mean(best)
    costs = regulariser_cost(TERMS, q.kl(), model.n, eta)
    costs += unpaid_kl_weight(TERMS, model.n, eta, beta * model.n) * K
    return model.excess(fit, q) + comparator <= factor * (comparator + costs)


@claim(source=FAST, expected="proved", **COMPARED, best=Function("data"), beta=BETA, u=POSITIVE)
def fast(data, n, prior, loss, samples, fit, q, eta, K, best, beta, u):
    """Under the central condition, E r(q*) − r* ≤ c(β)·[r(q) − r* + KL/(ηn) + (1/β − 1/η)₊·K/n]."""
    model, factor = Learning(data, n, prior, loss), theory.fast_rate_factor(TERMS, beta, u)

    def excess(w):
        return data.map(lambda z: loss(w, z) - best(z))

    def is_central(w):
        return [excess(w).always(lambda x: x <= u), excess(w).mean(lambda x: exp(-x)) <= 1]

    def for_a_hypothesis(w):
        serves = excess(w).always(lambda x: fast_factor_bounds(x, beta, u))
        return [serves, _annealed_by_a_factor(excess(w), beta, factor)]

    steps = [
        fast_factor_bounds(u, beta, u),
        prior.always(for_a_hypothesis),
        _by_the_annealed_risk(data, n, prior, loss, samples, fit, q, eta, K, best, beta, factor),
    ]
    bound = _fast_bound(model, fit, q, eta, K, best, beta, factor)
    return implies([model.is_fitted(fit, q, eta, K), prior.always(is_central)], using(steps, bound))
