"""Lemmas for every finite law, to cite in `using`. Each is proved when it is first cited.

docs/general-proofs.md lists them. Where one takes a posterior q, the prior itself will do.
"""

from typing import Any

from riskbounds.verify.claims import claim
from riskbounds.verify.language.arrays import Array
from riskbounds.verify.language.domains import Integer, Real
from riskbounds.verify.language.finite import Distribution
from riskbounds.verify.language.functions import Abs, exp, log, xlogy
from riskbounds.verify.language.relations import implies
from riskbounds.verify.language.steps import using
from riskbounds.verify.language.unsized import Function, Posterior

__all__ = [
    *("cauchy_schwarz", "chebyshev", "compression", "dot_product", "gibbs"),
    *("hoeffding_inequality", "hoeffding_lemma", "hoeffding_moment", "jensen", "markov"),
]

_POSITIVE = Real(above=0)
_AVERAGED: dict[str, Any] = {
    "prior": Distribution(),
    "q": Posterior("prior"),
    "f": Function("prior"),
}
_BOUNDED: dict[str, Any] = {"law": Distribution(), "low": Real(), "high": Real()}


@claim(expected="proved", **_AVERAGED)
def jensen(prior: Any, q: Any, f: Any) -> Any:
    """exp E f ≤ E exp f, and so E f ≤ log E exp f."""
    moment = q.mean(lambda w: exp(f(w)))
    bound = exp(q.mean(f)) <= moment
    return using(bound, [bound, q.mean(f) <= log(moment)])


@claim(expected="proved", law=Distribution(values=Real(0)), a=_POSITIVE)
def markov(law: Any, a: Any) -> Any:
    """P(X ≥ a) ≤ E X/a for X ≥ 0."""
    return law.probability(lambda x: x >= a) <= law.mean() / a


@claim(expected="proved", law=Distribution(), a=_POSITIVE)
def chebyshev(law: Any, a: Any) -> Any:
    """P(|X − E X| ≥ a) ≤ Var X/a²."""
    variance = law.mean(lambda x: (x - law.mean()) ** 2)
    return law.probability(lambda x: Abs(x - law.mean()) >= a) <= variance / a**2


@claim(expected="proved", law=Distribution(), f=Function("law"), g=Function("law"))
def cauchy_schwarz(law: Any, f: Any, g: Any) -> Any:
    """(E fg)² ≤ E f²·E g²."""
    squares = law.mean(lambda x: f(x) ** 2) * law.mean(lambda x: g(x) ** 2)
    return law.mean(lambda x: f(x) * g(x)) ** 2 <= squares


@claim(expected="proved", x=Array(), y=Array())
def dot_product(x: Any, y: Any) -> Any:
    """|x·y| ≤ ‖x‖·‖y‖ in every dimension."""
    return using(x.dot(y) ** 2 <= x.dot(x) * y.dot(y), Abs(x.dot(y)) <= x.norm() * y.norm())


@claim(expected="proved", law=Distribution(values=Real(0, 1)), t=Real())
def _on_the_unit_interval(law: Any, t: Any) -> Any:
    chord = law.always(lambda x: exp(t * x) <= 1 - x + x * exp(t))
    return using(chord, log(law.mean(lambda x: exp(t * x))) <= t * law.mean() + t**2 / 8)


def _between(law: Any, low: Any, high: Any) -> list[Any]:
    return [low < high, law.always(lambda x: (low <= x) & (x <= high))]


@claim(expected="proved", **_BOUNDED, t=Real())
def hoeffding_lemma(law: Any, low: Any, high: Any, t: Any) -> Any:
    """log E exp(tX) ≤ t·E X + t²(high − low)²/8."""
    width = high - low
    rescaled = _on_the_unit_interval(law.map(lambda x: (x - low) / width), t * width)
    bound = log(law.mean(lambda x: exp(t * x))) <= t * law.mean() + t**2 * width**2 / 8
    return implies(_between(law, low, high), using(rescaled, bound))


@claim(expected="proved", **_BOUNDED, n=Integer(1), t=Real())
def hoeffding_moment(law: Any, low: Any, high: Any, n: Any, t: Any) -> Any:
    """E exp(t(X̄ − E X)) ≤ exp(t²(high − low)²/(8n)), for the mean X̄ of n draws."""
    moment = law.repeated(n).mean(lambda S: exp(t * (S.mean() - law.mean())))
    exponent = t**2 * (high - low) ** 2 / (8 * n)
    steps = [hoeffding_lemma(law, low, high, t / n), log(moment) <= exponent]
    return implies(_between(law, low, high), using(steps, moment <= exp(exponent)))


@claim(expected="proved", **_BOUNDED, n=Integer(1), a=Real(0))
def hoeffding_inequality(law: Any, low: Any, high: Any, n: Any, a: Any) -> Any:
    """P(X̄ − E X ≥ a) ≤ exp(−2na²/(high − low)²), for the mean X̄ of n draws."""
    samples, t = law.repeated(n), 4 * n * a / (high - low) ** 2
    chance = samples.probability(lambda S: S.mean() - law.mean() >= a)
    steps = [
        chance <= samples.mean(lambda S: exp(t * (S.mean() - law.mean() - a))),
        hoeffding_moment(law, low, high, n, t),
    ]
    bound = chance <= exp(-2 * n * a**2 / (high - low) ** 2)
    return implies(_between(law, low, high), using(steps, bound))


@claim(expected="proved", **_AVERAGED)
def compression(prior: Any, q: Any, f: Any) -> Any:
    """Donsker and Varadhan: E_q f ≤ KL(q‖prior) + log E exp f."""
    c, r = log(prior.mean(lambda w: exp(f(w)))), q.density
    young = prior.always(lambda w: r(w) * (f(w) - c) <= xlogy(r(w), r(w)) - r(w) + exp(f(w) - c))
    return using(young, q.mean(f) <= q.kl() + c)


@claim(expected="proved", prior=Distribution(), q=Posterior("prior"))
def gibbs(prior: Any, q: Any) -> Any:
    """KL(q‖prior) ≥ 0."""
    return using(compression(prior, q, lambda w: 0), q.kl() >= 0)
