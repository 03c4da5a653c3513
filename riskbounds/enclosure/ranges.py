"""Enclosures of terms, which also prove that the terms are defined. Arb's precision applies."""

import functools
from collections.abc import Callable, Sequence

from flint import arb

from riskbounds.checker.polynomials import affine
from riskbounds.checker.ranges import NONNEGATIVE, POSITIVE, Range, exactly, image
from riskbounds.checker.terms import BINDERS, VARIABLES, Term, make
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
    if term.op == "add" and (reflection := _reflected(term)):
        return [reflection]
    return () if term.op in _WITHOUT_RULE else term.args


def _variables(term: Term) -> list[Term]:
    return sorted(term.variables, key=lambda x: x.value)


def _reflected(term: Term) -> Term | None:
    """2 − erfc(z) cancels to nothing far into the tail, where erfc(−z) keeps its digits."""
    scale, core, shift = affine(term)
    is_complement = core.op == "erfc" and shift == -2 * scale
    return make("erfc", -core.args[0]) * -scale if is_complement else None


def _rule(term: Term) -> Callable[..., Range | None]:
    return functools.partial(_branches if term.op == "if" else defined_image, term)


def _branches(term: Term, test: Range | None, *rest: Range | None) -> Range | None:
    """A branch needs a value only where it is taken, as log u does in if(u, log u, 0)."""
    above, below, *ranges = rest
    if test and test.high > 0 and not test.above_zero(True):
        inputs = *_variables(term), term.args[0]
        above = above or compiled(term.args[1], inputs)(*ranges, test & POSITIVE)[0]
        below = below or compiled(term.args[2], inputs)(*ranges, test & -NONNEGATIVE)[0]
    return defined_image(term, test, above, below)
