"""Steps that Arb decides: bisection, and integrals of fixed functions."""

import contextlib
import functools
import operator
from typing import Any, TypeAlias

from flint import acb, arb, arb_series

from riskbounds.checker.calculus import Goal, defined, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.ranges import WHOLE, Range, exactly, image
from riskbounds.checker.terms import BINDERS, Term, make, opened, subterms
from riskbounds.checker.work import RejectedError, remembered, require, spend

Box: TypeAlias = dict[Term, Range]
_DEGREE = 8


def bisect(goal: Goal, cuts: tuple[tuple[Term, ...], ...]) -> list[Goal]:
    """Interval arithmetic settles each piece of the variables' ranges.

    `cuts` is a tree in preorder: (x, c) halves a piece at x = c, lower half first; () is a leaf.
    """
    pieces = [whole_box(goal)]
    for cut in cuts:
        require(pieces, "there are cuts left over")
        box = pieces.pop()
        if cut:
            pieces += reversed(halves(box, *cut))
        else:
            require(settles(goal, box), "interval arithmetic does not settle a piece")
    require(not pieces, "there are pieces left over")
    return []


def whole_box(goal: Goal) -> Box:
    variables = sorted({x for term in goal.terms() for x in term.variables}, key=lambda x: x.key)
    return {x: context(goal.facts).range(x) for x in variables}


def halves(box: Box, x: Term, cut: Term) -> list[Box]:
    require(x in box and cut.op == "number", "a cut must be a number, for a variable")
    sides = Range(WHOLE.low, arb(cut.value)), Range(arb(cut.value), WHOLE.high)
    return [box | {x: box[x] & side} for side in sides]


def settles(goal: Goal, box: Box, by_taylor: bool = True) -> bool:
    """Whether the term has its sign on the whole box, or some fact fails on the whole box."""
    spans = dict(box)
    if enclosure(goal.term, spans).above_zero(goal.strict):
        return True
    if any((-enclosure(term, spans)).above_zero(not strict) for term, strict in goal.facts):
        return True
    if _centred(goal.term, box, spans).above_zero(goal.strict):
        return True
    by_taylor = by_taylor and len(goal.term.variables) == 1
    return by_taylor and _by_taylor(goal.term, box).above_zero(goal.strict)


def enclosure(term: Term, spans: Box) -> Range:
    """Also adds the ranges of the subterms to `spans`."""
    for each in _in_order(term):
        if each not in spans:
            spend(2 + 2 * len(each.args))
            spans[each] = image(each, [spans.get(argument, WHOLE) for argument in each.args])
    return spans[term]


@remembered
def _in_order(term: Term) -> list[Term]:
    return list(subterms(term, within=lambda t: () if t.op in (*BINDERS, "exists") else t.args))


def _centred(term: Term, box: Box, spans: Box) -> Range:
    """The mean value form, if the term is smooth on the whole box."""
    for each in _in_order(term):
        whole_power = each.op == "pow" and each.value.q == 1
        if each.op in ("if", "exists", *BINDERS):
            return WHOLE
        if each.op in ("log", "psi", "pow") and not (whole_power and each.value >= 0):
            sign = spans[each.args[0]].sign(strict=True)
            if not (sign > 0 or (sign and whole_power)):
                return WHOLE
    centre = {x: exactly(box[x].ball().mid()) & box[x] for x in box if x in term.variables}
    if not all(
        box[x].low < middle.low <= middle.high < box[x].high for x, middle in centre.items()
    ):
        return WHOLE
    try:
        gains = [enclosure(derivative(term, x), spans) * (box[x] + -centre[x]) for x in centre]
    except RejectedError:
        return WHOLE
    return sum(gains, enclosure(term, dict(centre)))


def _by_taylor(term: Term, box: Box) -> Range:
    """With each largest smooth part in its Taylor polynomial and Lagrange's remainder."""
    [x] = term.variables
    ball, spans = box[x].ball(), {x: box[x]}
    centre, anywhere = _series(term, x, ball.mid()), _series(term, x, ball)
    offset = box[x] + -exactly(ball.mid())
    for part in [term, *(a for each in _in_order(term) if each not in anywhere for a in each.args)]:
        if part.args and part in anywhere and part in centre:
            spend(12 * _DEGREE)
            line = [centre[part][k] for k in range(_DEGREE)] + [anywhere[part][_DEGREE]]
            model = (exactly(c) * offset.power(k) for k, c in enumerate(line))
            spans[part] = sum(model, exactly(0)) & enclosure(part, dict(box))
    return enclosure(term, spans)


def _series(term: Term, x: Term, point: Any) -> dict[Term, Any]:
    """The Taylor series of those subterms that are analytic on the whole of a ball."""
    found: dict[Term, Any] = {}
    for each in _in_order(term):
        spend(4 + 2 * len(each.args))
        args, value = [found.get(a) for a in each.args], None
        if each is x or not each.variables:
            line = [point, 1] if each is x else [_constant(each).real]
            value = arb_series(line, prec=_DEGREE + 1)
        elif all(a in found for a in each.args):
            with contextlib.suppress(ValueError, ZeroDivisionError):
                value = _of_series(each, args)
        # flint shortens a series silently, and gives NaN where a function is not analytic.
        if value is not None and value.prec > _DEGREE and all(map(arb.is_finite, value.coeffs())):
            found[each] = value
    return found


def _of_series(term: Term, args: list[Any]) -> Any:
    if term.op in ("add", "mul"):
        return functools.reduce(getattr(operator, term.op), args)
    if term.op == "pow" and term.value.q == 1 and abs(term.value) < 10**6:
        return (args[0] if term.value >= 0 else args[0].inv()) ** abs(int(term.value))
    if term.op == "pow":
        return (args[0].log() * arb(term.value)).exp()
    is_smooth = term.op in ("exp", "log", "sin", "cos", "atan", "erfc")
    return getattr(args[0], term.op)() if is_smooth else None


def quadrature(goal: Goal, total: Term, low: Term, high: Term) -> list[Goal]:
    """An integral with no variables lies between two numbers, by Arb's integrator."""
    require(low.op == high.op == "number", "the bounds must be numbers")
    value = integrated(total)
    require(arb(low.value) <= value <= arb(high.value), "Arb does not confirm those bounds")
    return [*defined(goal, total), goal.given(Fact(total - low), Fact(high - total))]


@remembered
def integrated(total: Term) -> Any:
    require(total.op == "integral" and not total.variables, "not an integral of a fixed function")
    t = make("real", value="t")
    integrand = opened(total.args[0], t)

    def evaluate(point: Any, analytic: bool) -> Any:
        values = {t: point}
        spend(2 * len(_in_order(integrand)))
        for each in _in_order(integrand):
            if not each.variables:
                values[each] = _constant(each)
            elif each is not t:
                values[each] = on_balls(each, [values.get(a) for a in each.args], analytic)
        return values[integrand]

    failures: list[Exception] = []

    def guarded(point: Any, analytic: bool) -> Any:
        # An exception cannot pass through Arb.
        try:
            return acb("nan") if failures else evaluate(point, analytic)
        except Exception as error:
            failures.append(error)
            return acb("nan")

    ends = map(_constant, total.args[1:])
    value = acb.integral(guarded, *ends, rel_tol=1e-20, abs_tol=1e-20, eval_limit=20_000)
    if failures:
        raise failures[0]
    return value.real


@remembered
def _constant(term: Term) -> Any:
    return acb(enclosure(term, {}).ball())


def on_balls(term: Term, args: list[Any], analytic: bool) -> Any:
    """On complex balls. If asked to be `analytic`, it gives NaN where it is not."""
    match term.op:
        case "add" | "mul":
            return functools.reduce(getattr(operator, term.op), args)
        case "pow" if term.value.q == 1 and abs(term.value) < 10**6:
            return args[0] ** int(term.value)
        case "pow":
            return args[0].pow(acb(arb(term.value)), analytic=analytic)
        case "log":
            return args[0].log(analytic=analytic)
        case "abs":
            return args[0].real_abs(analytic=analytic)
        case "max":
            return functools.reduce(lambda a, b: a.real_max(b, analytic), args)
        case "if" if args[0].real > 0 or args[0].real < 0:
            return args[1 if args[0].real > 0 else 2]
        case "if":
            return acb("nan") if analytic else args[1].union(args[2])
        case "atan" if analytic and args[0].real.contains(0) and not abs(args[0].imag) < 1:
            return acb("nan")
        case "atan" | "exp" | "sin" | "cos" | "erfc":
            return getattr(args[0], term.op)()
    raise RejectedError(f"Arb cannot integrate {term.op}")
