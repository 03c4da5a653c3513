"""Steps for sums and integrals. A fact about one also says that it converges."""

from riskbounds.checker.calculus import Goal, between, defined, derivative, smooth
from riskbounds.checker.context import Fact, context
from riskbounds.checker.limits import limit
from riskbounds.checker.rules.algebra import equality
from riskbounds.checker.terms import (
    BINDERS,
    INFINITY,
    ONE,
    Term,
    exp,
    is_whole,
    log,
    make,
    needed,
    opened,
    substitute,
    subterms,
)
from riskbounds.checker.work import require


def proper(goal: Goal) -> list[Goal]:
    """The integral of a function that is continuous on a closed, finite interval exists."""
    require(goal.term.op == "exists" and goal.term.args[0].op == "integral", "not an integral")
    [total] = goal.term.args
    body, low, high = total.args
    t, _ = between(goal, total)
    integrand = opened(body, t)
    jumps = ("if", "floor", "exists", *BINDERS)
    require(not any(u.op in jumps and t in u.variables for u in subterms(integrand)), "it may jump")
    closed = goal.given(Fact(t - low), Fact(high - t))
    return [*defined(goal, low, high), goal.asking(high - low), *defined(closed, integrand)]


def split(goal: Goal, total: Term, cut: Term) -> list[Goal]:
    """A sum or an integral is its part up to the cut, plus the rest."""
    require(total.op == "integral" or (total.op == "sum" and is_whole(cut)), "bad cut")
    body, low, high = total.args
    resumed = cut + 1 if total.op == "sum" else cut
    first, second = make(total.op, body, low, cut), make(total.op, body, resumed, high)
    order = [(resumed, low), (high, cut)]
    return [
        *defined(goal, cut, first, second),
        *(goal.asking(b - a) for b, a in order if "infinity" not in (a.op, b.op)),
        goal.given(*equality(total, first + second)),
    ]


def primitives(goal: Goal, total: Term, x: Term, lower: Term, upper: Term) -> list[Goal]:
    """If F′ ≤ body ≤ G′, the integral lies between the gains of F and of G, functions of x.

    For a sum, F(k + 1) − F(k) takes the place of F′, and the bounds telescope.
    """
    require(total.op in BINDERS and x.op == "real", "not a sum or an integral")
    require(all(x not in each.variables for each in [total, *goal.terms()]), "x must be new")
    body, low, high = total.args
    t, inside = between(goal, total, x, lower, upper)
    goals = [*defined(goal, *needed(total)), *defined(inside, opened(body, t))]
    if "infinity" not in (low.op, high.op):
        is_sum = total.op == "sum"
        goals.append(goal.asking(high - low + int(is_sum), strict=not is_sum))
    known, facts = context(goal.facts), []
    for primitive, sign in (lower, 1), (upper, -1):
        if total.op == "sum":
            rate = substitute(primitive, {x: t + 1}) - substitute(primitive, {x: t})
            goals += defined(inside, rate)
            start = substitute(primitive, {x: low})
            if high is INFINITY:
                stop = limit(known, primitive, x, high, -1)
            else:
                stop = substitute(primitive, {x: high + 1})
        else:
            rate = derivative(substitute(primitive, {x: t}), t)
            goals += smooth(inside.facts, substitute(primitive, {x: t}), t)
            start, stop = limit(known, primitive, x, low, 1), limit(known, primitive, x, high, -1)
        goals += [inside.asking((opened(body, t) - rate) * sign), *defined(goal, start, stop)]
        facts.append(Fact((total - (stop - start)) * sign))
    return [*goals, goal.given(*facts)]


def exponential_series(goal: Goal, total: Term, scale: Term, rate: Term) -> list[Goal]:
    """Σ scale·rateʲ/j! = scale·exp(rate), where j counts the terms from 0, and rate > 0."""
    require(total.op == "sum" and total.args[2] is INFINITY, "not a series")
    k, inside = between(goal, total, scale, rate)
    body, j = opened(total.args[0], k), k - total.args[1]
    expected = scale * exp(j * log(rate) - make("psi", j + 1, value=-1))
    return [
        *defined(goal, scale, log(rate), total.args[1]),
        *defined(inside, body),
        *(inside.asking(fact.term) for fact in equality(body, expected)),
        goal.given(*equality(total, scale * exp(rate))),
    ]


def power_series(goal: Goal, head: Term, function: Term, scale: Term, share: Term) -> list[Goal]:
    """A sum is the head of the series of scale·f(u), if its first term and its ratios are.

    The tail converges, and is its own first term times a `share`, which is a new variable.
    """
    require(head.op == "sum" and head.args[2] is not INFINITY, "not a finite sum")
    taken = {x for term in [head, function, scale, *goal.terms()] for x in term.variables}
    require(share.op == "real" and share not in taken, "the share must be a new variable")
    body, low, high = head.args
    tail = make("sum", body, high + 1, INFINITY)
    k, inside = between(goal, make("sum", body, low, INFINITY), head, function, scale)
    require(is_whole(high), "a sum's ends must be integers")
    first, ratio, far, domain = maclaurin(function, k - low)
    now, following = opened(body, k), opened(body, k + 1)
    limits = Fact(share + make("max", -ONE, -far)), Fact(make("max", ONE, far) - share)
    values = equality(head, scale * function - tail), equality(tail, share * opened(body, high + 1))
    return [
        *defined(goal, low, high, function, scale),
        *defined(inside, now),
        *(goal.asking(each) for each in [high + 1 - low, *domain]),
        *(goal.asking(fact.term) for fact in equality(opened(body, low), scale * first)),
        *(inside.asking(fact.term) for fact in equality(following, now * ratio)),
        goal.given(*limits, *values[0], *values[1]),
    ]


def maclaurin(function: Term, j: Term) -> tuple[Term, Term, Term, list[Term]]:
    """Term 0 of f(u), term j + 1 over term j, a bound, and what is ≥ 0 where the series converges.

    By Taylor's remainder as an integral, a tail over its first term lies between 1 and the bound.
    """
    require(function.op in ("exp", "log", "atan", "sin", "cos"), "the function has no such series")
    u = function.args[0]
    match function.op:
        case "exp":
            return ONE, u / (j + 1), function, []
        case "log":
            return u - 1, (1 - u) * (j + 1) / (j + 2), u**-1, [2 - u]
        case "atan":
            return u, -(u**2) * (2 * j + 1) / (2 * j + 3), (1 + u**2) ** -1, [1 - u**2]
    power = 2 * j + int(function.op == "sin")
    return u if function.op == "sin" else ONE, -(u**2) / (power + 1) / (power + 2), -ONE, []
