"""Exact signs and zeros of terms on a box, by as much of the checker's algebra as is quick.

A sign holds throughout the box's interior, and may fail on its walls: t has the sign 1 on [0, 1].
"""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import factors
from riskbounds.checker.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    ZERO,
    Term,
    add,
    exp,
    log,
    make,
    mul,
    substitute,
    subterms,
)
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.core.balls import precision
from riskbounds.enclosure.boxes import Box, Point, inner_points
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.tidying import differentiated, put, tidy
from riskbounds.expressions.ranges import UnknownError
from riskbounds.expressions.walker import fold

Sign: TypeAlias = Callable[[Term], int]
Facts: TypeAlias = tuple[Fact, ...]

_WORK = 20_000
_SIGN_BOXES = 30
_LINE = MINUS_INFINITY, INFINITY


class UndecidedError(UnknownError):
    """`factor` may take both signs on the box."""

    def __init__(self, factor: Term) -> None:
        super().__init__()
        self.factor = factor


@contextmanager
def _if_quick() -> Iterator[None]:
    with suppress(RejectedError, ExhaustedError), precision(), budget(_WORK):
        yield


def walls(box: Box, strict: bool = False) -> Facts:
    """The facts that a point is in the box, or if `strict`, in its interior."""
    sides = ((x, way, end) for x in box for way, end in zip((1, -1), box[x], strict=True))
    return tuple(Fact((x - end) * way, strict) for x, way, end in sides if end.op != "infinity")


def shows(facts: Facts, term: Term, strict: bool = False) -> bool:
    """Whether the term is evidently ≥ 0, or > 0, where the facts hold and it is defined."""
    with _if_quick():
        return context(facts).shows(term, strict)
    return False


def normal(term: Term, facts: Facts = ()) -> Term:
    with _if_quick():
        return context(facts).normal(term)
    return term


@functools.lru_cache(maxsize=4096)
def factored(term: Term) -> Term:
    with _if_quick():
        size, powers = factors(term)
        return tidy(mul(size, *(base**count for base, count in powers)))
    return tidy(term)


def condensed(term: Term, without: Term | None = None) -> Term:
    """Tidied, with each sum factored where that is shorter, or free of the variable `without`.

    So 1 − σ(f) becomes a fraction in which no digits cancel.
    """

    def rule(part: Term, args: list[Term]) -> Term:
        if (part := tidy(make(part.op, *args, value=part.value))).op != "add":
            return part
        product = factored(part)
        is_shorter = product.op != "add" and count_parts(product) < count_parts(part)
        return product if is_shorter or without in part.variables - product.variables else part

    return fold(term, rule, {})


def count_parts(term: Term) -> int:
    return len(list(subterms(term)))


def is_polynomial(term: Term, x: Term) -> bool:
    moving = (part for part in subterms(term) if x in part.variables and part is not x)
    return all(
        part.op in ("add", "mul") or (part.op == "pow" and part.value.q == 1 and part.value > 0)
        for part in moving
    )


def centre(box: Box) -> Point:
    return {x: add(*inner_points(*side)) * HALF for x, side in box.items()}


@functools.lru_cache(maxsize=4096)
def sign_on(box: Box, term: Term) -> int:
    """The sign inside the box, which is 0 only if the term vanishes everywhere."""
    if sign := _enclosed_sign(box, term):
        return sign
    product = factored(normal(term, walls(box, strict=True)))
    return 0 if product is ZERO else _factor_sign(box, product)


def zero_between(term: Term, x: Term, low: Term, high: Term, sign: Sign) -> Term | None:
    """A point strictly between the ends where the term may vanish, or None if there is none.

    A term that vanishes everywhere has none. The ends and the point may hold other variables,
    whose signs `sign` decides. Where the zeros cannot be found, `UnknownError` is raised.
    """
    ends = [(way, end) for way, end in ((1, low), (-1, high)) if end.op != "infinity"]
    for zero in map(tidy, _solutions(tidy(term), x, ZERO, sign)):
        if all(sign((zero - end) * way) > 0 for way, end in ends):
            return zero
    return None


def _enclosed_sign(box: Box, term: Term) -> int:
    with precision():
        values = box.enclose(term)
    return values.sign(True) if values else 0


def _factor_sign(box: Box, factor: Term) -> int:
    if sign := _enclosed_sign(box, factor):
        return sign
    if factor.op == "mul":
        return math.prod(_factor_sign(box, each) for each in factor.args)
    if factor.op == "pow":
        base = _factor_sign(box, factor.args[0])
        return base if factor.value.p % 2 else 1
    way = _enclosed_sign(Box.at(centre(box)), factor)
    # With each side stretched over the positive numbers, a polynomial has Bernstein's coefficients.
    chart = {x: _stretched(x, *side) for x, side in box.items() if side != _LINE}
    if way and (
        shows(tuple(Fact(x, True) for x in chart), substitute(way * factor, chart), strict=True)
        or supremum(-way * factor, box, threshold=-math.ulp(0), budget=_SIGN_BOXES).upper < 0
    ):
        return way
    raise UndecidedError(factor)


def _stretched(x: Term, low: Term, high: Term) -> Term:
    if high.op == "infinity":
        return low + x
    return high - x if low.op == "infinity" else (low + high * x) / (x + 1)


def _solutions(term: Term, x: Term, target: Term, sign: Sign) -> list[Term]:
    """Points among which are all the isolated real solutions of term = target."""
    if x not in term.variables:
        sign(term - target)  # It must vanish for all the other variables, or for none.
        return []
    if term.op == "add" and (product := factored(term - target)).op in ("mul", "pow"):
        moving = [each for each in product.args if x in each.variables]
        if len(moving) > 1 or "pow" in (product.op, *(each.op for each in moving)):
            return _solutions(product, x, ZERO, sign)
    if term.op == "mul" and target is ZERO:
        return [zero for factor in term.args for zero in _solutions(factor, x, target, sign)]
    # Where x occurs once it is better peeled: the discriminant's root would bring in |·|.
    slope = differentiated(term, x)
    constant = slope if _occurs_once(term, x) else differentiated(slope, x)
    if is_polynomial(term, x) and x not in constant.variables:
        a, b, c = (
            put(each, {x: ZERO}) for each in (differentiated(slope, x), slope, term - target)
        )
        return _parabola_zeros(a, b, c, sign)
    inner, targets = _peeled(term, x, target, sign)
    return [zero for each in targets for zero in _solutions(inner, x, tidy(each), sign)]


def _occurs_once(term: Term, x: Term) -> bool:
    return all(sum(x in each.variables for each in part.args) < 2 for part in subterms(term))


def _parabola_zeros(a: Term, b: Term, c: Term, sign: Sign) -> list[Term]:
    """Of a·x²/2 + b·x + c."""
    if not sign(a):
        return [factored(-c / b)] if sign(b) else []
    gap = factored(b * b - 2 * a * c)
    return [] if sign(gap) < 0 else [(side * gap**HALF - b) / a for side in (-1, 1)]


def _peeled(term: Term, x: Term, target: Term, sign: Sign) -> tuple[Term, list[Term]]:
    """The argument that holds x, and the values that it may have where term = target."""
    inner, *others = sorted(term.args, key=lambda each: x not in each.variables)
    if any(x in each.variables for each in others):
        raise UnknownError
    match term.op:
        case "add":
            return inner, [target - add(*others)]
        case "mul":
            return inner, [target / mul(*others)] if sign(mul(*others)) else []
        case "exp":
            return inner, [log(target)] if sign(target) > 0 else []
        case "log":
            return inner, [exp(target)]
        case "pow":
            if not (way := sign(target)):
                return inner, [ZERO] if term.value > 0 else []
            size, is_whole = (way * target) ** (1 / term.value), term.value.q == 1
            if is_whole and term.value.p % 2:
                return inner, [way * size]
            return inner, [] if way < 0 else [-size, size] if is_whole else [size]
    raise UnknownError
