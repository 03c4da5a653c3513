"""The checker's derivative, extended to kinks and jumps."""

import functools

from riskbounds.checker.calculus import slope
from riskbounds.checker.terms import ONE, ZERO, Term, add, make, mul
from riskbounds.expressions.walker import fold


@functools.lru_cache(maxsize=4096)
def slopes(term: Term, x: Term) -> Term:
    """A term whose enclosure on a box, if there is one, holds the slope of every chord along x.

    Across a kink it holds the slopes on both sides, and across a jump there is none.
    """

    def rule(part: Term, inner: list[Term]) -> Term:
        if x not in part.variables:
            return ZERO
        args = part.args
        match part.op:
            case "add":
                return add(*inner)
            case "mul":
                moving = (i for i, each in enumerate(inner) if each is not ZERO)
                return add(*(mul(*args[:i], inner[i], *args[i + 1 :]) for i in moving))
            case "abs":
                return make("if", args[0], ONE, -ONE) * inner[0]
            case "max":
                found = inner[0]
                for i in range(1, len(args)):
                    found = make("if", args[i] - make("max", *args[:i]), inner[i], found)
                return found
            case "if":
                steady = _undefined_at_zero(args[0]) if x in args[0].variables else ZERO
                return make("if", args[0], *inner[1:]) + steady
            case "floor":
                return _undefined_at_zero(args[0] - part)
        return slope(part) * inner[0]

    return fold(term, rule, {x: ONE}, lambda part: part.args if x in part.variables else ())


def _undefined_at_zero(gap: Term) -> Term:
    return 0 * gap**-1
