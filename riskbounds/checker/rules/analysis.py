"""Steps that move one variable while the others stay fixed, and the laws of special functions."""

from flint import fmpq

from riskbounds.checker.calculus import Goal, defined, derivative, rows, smooth
from riskbounds.checker.context import Fact, context
from riskbounds.checker.limits import limit
from riskbounds.checker.rules.algebra import equality, substituted
from riskbounds.checker.terms import (
    HALF,
    PI,
    ZERO,
    Term,
    add,
    is_whole,
    log,
    make,
    substitute,
)
from riskbounds.checker.work import remembered, require


def minimum(
    goal: Goal, x: Term, point: Term, above: bool, below: bool, as_limit: bool, steep: bool
) -> list[Goal]:
    """The term does not fall as x moves away from the point, so its value there decides.

    x may lie `above` the point, `below` it, or either. With `as_limit` the term need only have a
    limit there. If `steep`, x is not the point and the term rises strictly.
    """
    sides = [side for side, allowed in ((1, above), (-1, below)) if allowed]
    require(x.op == "real" and sides, "a real variable must move")
    require(len(sides) == 1 or not (as_limit or steep), "a limit has one side")
    goals, value = _at_end(goal, x, point, sides[0], as_limit)
    if len(sides) == 1:
        goals += [goal.asking(t, as_limit or steep) for t, _ in _beyond(x, point, sides[0])]
    for side in sides:
        path = _on_the_way(goal, x, side, strictly=True) + _beyond(x, point, side)
        goals += [*smooth(path, goal.term, x), Goal(path, derivative(goal.term, x) * side, steep)]
    return [*goals, goal.asking(value, goal.strict and not steep)]


def concave(
    goal: Goal, x: Term, low: Term, high: Term, low_limit: bool, high_limit: bool
) -> list[Goal]:
    """The term is concave in x between two ends, so its values or limits there decide."""
    require(x.op == "real" and "infinity" not in (low.op, high.op), "the ends must be finite")
    inside = _beyond(x, low, 1) + _beyond(x, high, -1)
    path = tuple(fact for fact in goal.facts if x not in fact.term.variables) + inside
    goals = [*smooth(path, goal.term, x), Goal(path, -derivative(derivative(goal.term, x), x))]
    for end, side, as_limit in (low, 1, low_limit), (high, -1, high_limit):
        conditions, value = _at_end(goal, x, end, side, as_limit)
        placed = goal.asking((x - end) * side, strict=low_limit or high_limit)
        goals += [*conditions, placed, goal.asking(value, goal.strict)]
    return goals


def induction(goal: Goal, n: Term, first: Term) -> list[Goal]:
    """The goal holds at n = first, and passes from each n to n + 1."""
    require(n.op == "integer" and is_whole(first) and n not in first.variables, "bad induction")
    general = Goal((*_on_the_way(goal, n, 1, strictly=False), Fact(n - first)), *goal[1:])
    step = substituted(general, {n: n + 1}).given(*general.facts, Fact(goal.term, goal.strict))
    return [
        *defined(goal, first),
        goal.asking(n - first),
        *defined(general.asking(ZERO), goal.term),
        substituted(general, {n: first}),
        step,
    ]


def _at_end(goal: Goal, x: Term, end: Term, side: int, as_limit: bool) -> tuple[list[Goal], Term]:
    """The term's value or limit at x = end, after the goals that make it defined."""
    require(x not in end.variables, "an end must not move with the variable")
    if end.op == "infinity":
        require(as_limit and end.value == -side, "infinity is a limit, on its own side")
    if as_limit:
        value = limit(context(goal.facts), goal.term, x, end, side)
    else:
        value = substitute(goal.term, {x: end})
    return defined(goal, *([] if end.op == "infinity" else [end]), value), value


def _beyond(x: Term, end: Term, side: int) -> tuple[Fact, ...]:
    return () if end.op == "infinity" else (Fact((x - end) * side, True),)


def _on_the_way(goal: Goal, x: Term, side: int, strictly: bool) -> tuple[Fact, ...]:
    """Facts that still hold when x is lowered (side 1) or raised (−1), `strictly` or not."""
    known, kept = context(goal.facts), []
    for fact in goal.facts:
        if x not in fact.term.variables:
            kept.append(fact)
        elif _degree(fact.term, x) == 1:
            rate = substitute(derivative(fact.term, x), {x: ZERO}) * -side
            if known.shows(rate):
                gains = strictly and known.shows(rate, strict=True)
                kept.append(Fact(fact.term, fact.strict or gains))
    return tuple(kept)


@remembered
def _degree(term: Term, x: Term) -> int:
    """0 if the term is free of x, 1 if its form is linear in x, and otherwise more."""
    if term is x or x not in term.variables:
        return int(term is x)
    degrees = [_degree(each, x) for each in term.args]
    return max(degrees) if term.op == "add" else min(sum(degrees), 2) if term.op == "mul" else 2


def definition(goal: Goal, term: Term) -> list[Goal]:
    """What floor, abs, max or an eigenvalue of a 2×2 matrix satisfies by definition."""
    u = term.args[0] if term.args else term
    if term.op == "floor":
        facts = [Fact(u - term), Fact(term + 1 - u, True)]
    elif term.op in ("abs", "max"):
        facts = [Fact(term - each) for each in (term.args if term.op == "max" else (u, -u))]
    else:
        require(term.op == "eig" and len(term.args) == 4, "the term has no such definition")
        (a, b), (c, d) = rows(term.args)
        spread = ((a - d) ** 2 + (b + c) ** 2) ** HALF
        facts = [*equality(term, (a + d + spread * (2 * term.value - 1)) * HALF)]
    return [*defined(goal, term), goal.given(*facts)]


def stirling(goal: Goal, term: Term, length: Term) -> list[Goal]:
    """What is left of Stirling's series has the sign of its next term, and so do its derivatives.

    The remainders are completely monotone up to sign: Alzer (1997), Theorem 8.
    """
    require(term.op == "psi" and length.op == "number" and length.value in range(9), "bad series")
    count, x = int(length.value), make("real", value="x")
    series = (x - HALF) * log(x) - x + log(2 * PI) * HALF
    for k in range(2, 2 * count + 1, 2):
        series = add(series, x ** (1 - k) * (fmpq.bernoulli(k) / (k * (k - 1))))
    for _ in range(term.value + 1):
        series = context((Fact(x, True),)).normal(derivative(series, x))
    remainder = (term - substitute(series, {x: term.args[0]})) * (-1) ** (count + term.value + 1)
    return [*defined(goal, term), goal.given(Fact(remainder, True))]
