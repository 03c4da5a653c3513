"""Enclosures of terms, which also prove that the terms are defined. Arb's precision applies."""

import functools
from collections.abc import Callable, Sequence

from flint import arb

from riskbounds.checker.polynomials import affine
from riskbounds.checker.ranges import NONNEGATIVE, POSITIVE, Range, exactly, image
from riskbounds.checker.terms import BINDERS, HALF, VARIABLES, Term, add, make, mul
from riskbounds.enclosure.coefficients import flat
from riskbounds.expressions.ranges import is_inside
from riskbounds.expressions.walker import Program

_WITHOUT_RULE = (*VARIABLES, *BINDERS, "bound", "exists", "infinity")


class Enclosure(Program[Range | None]):
    """From a range for each variable to one for each term, or None where it may be undefined."""

    def __init__(self, terms: Sequence[Term], variables: Sequence[Term]) -> None:
        super().__init__(terms, variables, _rule, _within)


@functools.lru_cache(maxsize=4096)
def compiled(term: Term, variables: tuple[Term, ...]) -> Enclosure:
    """One term's `Enclosure`, built once however often it is asked for."""
    return Enclosure([term], variables)


def between(low: float, high: float) -> Range:
    return Range(arb(low), arb(high))


def clear_sign(values: Range) -> int:
    """1 or −1 if the values have that sign and stay away from 0, and otherwise 0."""
    return 1 if values.low > 0 else -1 if values.high < 0 else 0


def defined_image(term: Term, *args: Range | None) -> Range | None:
    """The checker's `image`, if the term is defined wherever its arguments are in these ranges."""
    if term.op in _WITHOUT_RULE:
        return None
    if term.op == "if" and (test := args[0]) and (test.above_zero(True) or test.high <= 0):
        return args[1 if test.high > 0 else 2]
    known = [each for each in args if each]
    if len(known) < len(args) or not is_inside(term.op, term.value, known):
        return None
    if term.op == "pow" and term.value.q > 1000:
        # The checker takes a root first, and gives up on one of a high degree.
        size = known[0].rising(arb.log) * exactly(term.value)
        return size.rising(arb.exp, NONNEGATIVE) if known[0].high > 0 else known[0]
    return image(term, known)


def _within(term: Term) -> Sequence[Term]:
    if term.op == "if":
        return *term.args, *_variables(term)
    if term.op == "add" and (stable := without_cancellation(term)):
        return [stable]
    return () if term.op in _WITHOUT_RULE else term.args


def _variables(term: Term) -> list[Term]:
    return sorted(term.variables, key=lambda x: x.value)


def without_cancellation(total: Term) -> Term | None:
    """Another form of 2 − erfc(z) or of u + √(u² + c), which cancel to nothing far into a tail.

    They are what 1 + erf and asinh are spelled with.
    """
    scale, core, shift = affine(total)
    if core.op == "erfc" and shift == -2 * scale:
        return mul(-scale, make("erfc", -core.args[0]))
    *others, root = sorted(total.args, key=lambda each: each.depth)
    if root.op == "pow" and root.value == HALF and (u := add(*others)).op != "abs":
        c, size = flat(root.args[0] - u**2), make("abs", u) + root
        return make("if", u, size, c / size) if c.op == "number" and c.value > 0 else None
    return None


def _rule(term: Term) -> Callable[..., Range | None]:
    if term.op == "mul":
        return lambda *args: functools.reduce(_product, args)
    if term.op == "number":
        return functools.partial(exactly, term.value)
    return functools.partial(_branches if term.op == "if" else defined_image, term)


def _product(first: Range | None, second: Range | None) -> Range | None:
    """The checker tries every corner, but away from 0 the signs say which two count."""
    if first is None or second is None:
        return None
    a, b, c, d = first.low, first.high, second.low, second.high
    if (a > 0 or b < 0) and (c > 0 or d < 0):
        (c, d), (a, b) = (c, d) if a > 0 else (d, c), (a, b) if c > 0 else (b, a)
        return Range(a * c, b * d)
    return first * second


def _branches(term: Term, test: Range | None, *rest: Range | None) -> Range | None:
    """A branch needs a value only where it is taken, as log u does in if(u, log u, 0)."""
    above, below, *ranges = rest
    if test and test.high > 0 and not test.above_zero(True):
        inputs = *_variables(term), term.args[0]
        above = above or compiled(term.args[1], inputs)(*ranges, test & POSITIVE)[0]
        below = below or compiled(term.args[2], inputs)(*ranges, test & -NONNEGATIVE)[0]
    return defined_image(term, test, above, below)
