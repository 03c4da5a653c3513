"""The master theorems of `referee`, for every n and every finite law. Maurer's stays cited."""

from riskbounds.expressions.nodes import substitute
from riskbounds.expressions.terms import Scalar
from riskbounds.theorems import masters
from riskbounds.theorems.statement import KL, N
from riskbounds.verify import (
    Choice,
    Distribution,
    Function,
    Integer,
    Piecewise,
    Posterior,
    Real,
    claim,
    exp,
    implies,
    log,
    suppose,
    using,
    xlogy,
)
from riskbounds.verify.lemmas import compression, jensen, markov

from .._learning import FITTED, LEARNING, POSITIVE, Learning

SOURCE = "Refereeing a theorem, what a proof rests on"
UNIT = Real(0, 1)
ALGORITHM = {**LEARNING, "loss": Function("prior", "data", values=UNIT), **FITTED}
EXPONENT = {
    "samples": Distribution(),
    "prior": Distribution(),
    "fit": Posterior("prior", given="samples"),
    "f": Function("samples", "prior"),
}
CATONI, _, BERNSTEIN = masters.IN_PROBABILITY


def limit(form, *terms):
    return Scalar(form.limit(masters.Terms(*(each.node for each in terms))))


def budget(master, kl, n, delta):
    return Scalar(substitute(master.budget(delta.node), {KL: kl.node, N: n.node}))


def kl(q, p):
    return xlogy(q, q / p) + xlogy(1 - q, (1 - q) / (1 - p))


def _log_moment(p, u):
    return log(1 - p + p * exp(-u))


def catoni_gap(q, p, u):
    return -_log_moment(p, u) - u * q


def _has_unit_moments(samples, prior, f):
    return prior.always(lambda w: samples.mean(lambda S: exp(f(S, w))) <= 1)


def _is_typical(fit, f, S, delta):
    return fit(S).mean(lambda w: f(S, w)) < fit(S).kl() + log(1 / delta)


def _partition(prior, f):
    return lambda S: prior.mean(lambda w: exp(f(S, w)))


@claim(source=SOURCE, expected="proved", **EXPONENT, delta=POSITIVE)
def in_probability(samples, prior, fit, f, delta):
    """If E exp f(S, w) ≤ 1 for each w, then E_q f < KL + log(1/δ), but for a probability δ."""
    Z = _partition(prior, f)

    def bound(S):
        return _is_typical(fit, f, S, delta)

    def on_a_sample(S):
        likely = suppose(Z(S) < 1 / delta, [log(Z(S)) < log(1 / delta), bound(S)])
        return [compression(prior, fit(S), f(S)), likely]

    steps = [markov(samples.map(Z), 1 / delta), samples.always(on_a_sample)]
    conclusion = using(steps, samples.probability(bound) >= 1 - delta)
    return implies(_has_unit_moments(samples, prior, f), conclusion)


@claim(source=SOURCE, expected="proved", **EXPONENT)
def in_the_mean(samples, prior, fit, f):
    """On the same condition, the mean of E_q f is at most that of the KL."""
    Z = _partition(prior, f)
    steps = samples.always(lambda S: [compression(prior, fit(S), f(S)), log(Z(S)) <= Z(S) - 1])
    bound = samples.mean(lambda S: fit(S).mean(f(S))) <= samples.mean(lambda S: fit(S).kl())
    return implies(_has_unit_moments(samples, prior, f), using(steps, bound))


def _catoni_exponent(data, n, loss, u):
    return lambda S, w: n * catoni_gap(S.mean(loss(w)), data.mean(loss(w)), u)


def _bernstein_gap(q, p, v, u):
    return u * (p - q) - (exp(u) - 1 - u) * v


def _variance(law, f):
    return law.mean(lambda z: (f(z) - law.mean(f)) ** 2)


def _bernstein_exponent(data, n, loss, u):
    def exponent(S, w):
        return n * _bernstein_gap(S.mean(loss(w)), data.mean(loss(w)), _variance(data, loss(w)), u)

    return exponent


ONE_HYPOTHESIS = {"law": Distribution(values=UNIT), "n": Integer(1)}


@claim(source=SOURCE, expected="proved", **ONE_HYPOTHESIS, u=Real())
def catoni_moment(law, n, u):
    """For one hypothesis, the exponential of n times Catoni's gap has a mean of at most 1."""
    moment = law.repeated(n).mean(lambda S: exp(n * catoni_gap(S.mean(), law.mean(), u)))
    steps = [
        law.always(lambda x: exp(-u * x) <= 1 - x + x * exp(-u)),
        log(law.mean(lambda x: exp(-u * x))) <= log(1 - law.mean() + law.mean() * exp(-u)),
        log(moment) <= 0,
    ]
    return using(steps, moment <= 1)


@claim(source=SOURCE, expected="proved", **ONE_HYPOTHESIS, u=POSITIVE)
def bernstein_moment(law, n, u):
    """So has that of Bernstein's."""
    p, v = law.mean(), _variance(law, lambda x: x)
    one = law.mean(lambda x: exp(u * (p - x)))
    moment = law.repeated(n).mean(lambda S: exp(n * _bernstein_gap(S.mean(), p, v, u)))
    steps = [law.always(lambda x: _bennett(p - x, u)), log(one) <= one - 1, log(moment) <= 0]
    return using(steps, moment <= 1)


@claim(source=SOURCE, expected="proved", x=Real(at_most=1), u=POSITIVE)
def _bennett(x, u):
    """The parabola of Bennett's inequality."""
    return exp(u * x) <= 1 + u * x + x**2 * (exp(u) - 1 - u)


def _convexity(model, q, u):
    """Jensen's steps, which take the posterior's mean inside Catoni's logarithm."""

    def logarithm(w):
        return _log_moment(model.data.mean(model.loss(w)), u)

    inside = _log_moment(model.risk(q, model.data), u)
    return [jensen(model.prior, q, logarithm), q.mean(logarithm) <= inside]


@claim(source=SOURCE, expected="proved", **ALGORITHM, u=POSITIVE, delta=POSITIVE)
def catoni(data, n, prior, loss, samples, fit, u, delta):
    """Catoni's bound, at a parameter that is fixed before the sample."""
    model, f = Learning(data, n, prior, loss), _catoni_exponent(data, n, loss, u)

    def terms(S):
        c = budget(CATONI, fit(S).kl(), n, delta)
        return model.risk(fit(S), data), model.risk(fit(S), S), c

    def bound(S):
        p, q, c = terms(S)
        return p < limit(masters.CATONI, p, q, p, c, u)

    def on_a_sample(S):
        steps = [_convexity(model, fit(S), u), _solved(*terms(S), u), bound(S)]
        return suppose(_is_typical(fit, f, S, delta), steps)

    steps = [
        prior.always(lambda w: catoni_moment(data.map(loss(w)), n, u)),
        in_probability(samples, prior, fit, f, delta),
        samples.always(on_a_sample),
    ]
    return using(steps, samples.probability(bound) >= 1 - delta)


@claim(source=SOURCE, expected="proved", p=UNIT, q=Real(), c=Real(), u=POSITIVE)
def _solved(p, q, c, u):
    """Catoni's bound, solved for the risk."""
    return implies(catoni_gap(q, p, u) < c, p < limit(masters.CATONI, p, q, p, c, u))


def _spread(data, loss, q):
    return q.mean(lambda w: _variance(data, loss(w)))


@claim(source=SOURCE, expected="proved", **ALGORITHM, u=POSITIVE, delta=POSITIVE)
def bernstein(data, n, prior, loss, samples, fit, u, delta):
    """The PAC-Bayes-Bernstein bound, likewise."""
    model, f = Learning(data, n, prior, loss), _bernstein_exponent(data, n, loss, u)

    def bound(S):
        p, q, v = model.risk(fit(S), data), model.risk(fit(S), S), _spread(data, loss, fit(S))
        return p < limit(masters.BENNETT, p, q, v, budget(BERNSTEIN, fit(S).kl(), n, delta), u)

    steps = [
        prior.always(lambda w: bernstein_moment(data.map(loss(w)), n, u)),
        in_probability(samples, prior, fit, f, delta),
        samples.always(lambda S: suppose(_is_typical(fit, f, S, delta), bound(S))),
    ]
    return using(steps, samples.probability(bound) >= 1 - delta)


def _means(data, n, prior, loss, samples, fit):
    """Of the risk, the empirical risk and the variance, and the budget KL/n."""
    model = Learning(data, n, prior, loss)
    return (
        samples.mean(lambda S: model.risk(fit(S), data)),
        samples.mean(lambda S: model.risk(fit(S), S)),
        samples.mean(lambda S: _spread(data, loss, fit(S))),
        budget(masters.IN_THE_MEAN[0], samples.mean(lambda S: fit(S).kl()), n, n),
    )


@claim(source=SOURCE, expected="proved", **ALGORITHM, u=Real())
def catoni_in_the_mean(data, n, prior, loss, samples, fit, u):
    """Catoni's gap between the mean risks is at most KL/n, for u of either sign."""
    model = Learning(data, n, prior, loss)
    p, q, _, c = _means(data, n, prior, loss, samples, fit)
    steps = [
        prior.always(lambda w: catoni_moment(data.map(loss(w)), n, u)),
        in_the_mean(samples, prior, fit, _catoni_exponent(data, n, loss, u)),
        samples.always(lambda S: _convexity(model, fit(S), u)),
        jensen(samples, samples, lambda S: _log_moment(model.risk(fit(S), data), u)),
    ]
    return using(steps, catoni_gap(q, p, u) <= c)


@claim(source=SOURCE, expected="proved", **ALGORITHM, u=POSITIVE)
def bernstein_in_the_mean(data, n, prior, loss, samples, fit, u):
    """Bernstein's bound holds for the means, at every u."""
    steps = [
        prior.always(lambda w: bernstein_moment(data.map(loss(w)), n, u)),
        in_the_mean(samples, prior, fit, _bernstein_exponent(data, n, loss, u)),
    ]
    p, *others = _means(data, n, prior, loss, samples, fit)
    return using(steps, p <= limit(masters.BENNETT, p, *others, u))


def inside(p, q, c):
    return [p > 0, p < 1, q > 0, q < 1], log(p * (1 - q) / (q * (1 - p))), kl(q, p) <= c


def no_empirical_loss(p, q, c):
    beyond = -log((exp(-c) - 1 + p) / (2 * p))
    return [p > 0, p < 1, q <= 0], Piecewise((beyond, exp(-c) > 1 - p), (0, True)), kl(q, p) <= c


def all_empirical_loss(p, q, c):
    premises, u, bound = no_empirical_loss(1 - p, 1 - q, c)
    return premises, -u, bound


def no_risk(p, q, c):
    return [p <= 0], Piecewise((-(c + 1) / q, q > 0), (0, True)), q <= 0


def all_risk(p, q, c):
    premises, u, bound = no_risk(1 - p, 1 - q, c)
    return premises, -u, bound


CASES = Choice(inside, no_empirical_loss, all_empirical_loss, no_risk, all_risk)


@claim(source=SOURCE, expected="proved", case=CASES, p=UNIT, q=UNIT, c=Real())
def _best_rate(case, p, q, c):
    """Catoni's bound at one u gives the kl bound."""
    premises, u, bound = case(p, q, c)
    return implies([*premises, catoni_gap(q, p, u) <= c], bound)


@claim(source=SOURCE, expected="proved", case=CASES, **ALGORITHM)
def kl_in_the_mean(case, **algorithm):
    """kl(q, p) ≤ KL/n for the mean risks. If p is 0 or 1, so is q."""
    p, q, _, c = _means(**algorithm)
    premises, u, bound = case(p, q, c)
    steps = [catoni_in_the_mean(**algorithm, u=u), _best_rate(case, p, q, c)]
    return implies(premises, using(steps, bound))
