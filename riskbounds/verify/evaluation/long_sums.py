"""Rigorous sums of more terms than can be added one by one. They raise the tails' `FAILURES`."""

import contextlib
import math

from flint import fmpq

from riskbounds.checker.ranges import Range, exactly
from riskbounds.checker.terms import PI, ZERO, Term, add, is_whole, number, substitute
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.coefficients import flat
from riskbounds.enclosure.ranges import Enclosure, between, compiled
from riskbounds.enclosure.slopes import slopes
from riskbounds.enclosure.tails import FAILURES
from riskbounds.expressions.ranges import UnknownError, infinite_sign, is_bounded
from riskbounds.expressions.walker import parts
from riskbounds.verify.evaluation.asymptotics import Asymptotics, is_narrow

_BLOCK_TOLERANCE = 1e-8
_REACHES = 1, 50, 5000, 10**9, 10**15
"""How far out, as a multiple of where the first terms end, the asymptotics are tried."""


def series(body: Term, k: Term, parameters: Box, start: int, beside: Range) -> Range:
    """The sum from `start` on, to an accuracy that suits the part `beside` it."""
    body, found = _paired(body, k, parameters, start), None
    for cut in (start * reach for reach in _REACHES):
        with contextlib.suppress(*FAILURES):
            tail = Asymptotics(k, 1, cut, parameters).total(body, discrete=True)
            if is_bounded(tail) or infinite_sign(tail):
                found = cut, tail
            if is_narrow(tail, beside, 1e-9):
                break
    if found is None:
        raise UnknownError
    return in_blocks(body, k, parameters, start, found[0]) + found[1]


def _paired(body: Term, k: Term, parameters: Box, start: int) -> Term:
    """Alternating terms that tend to 0 may be added in pairs, which no longer alternate."""
    onward = parameters.with_side(k, start, math.inf)
    periodic = [part for part in parts(body) if _repeats(part, k) and onward.enclose(part)]

    def term(parity: int) -> Term:
        fixed = {part: flat(substitute(part, {k: number(start + parity)})) for part in periodic}
        return substitute(body, fixed | {k: add(2 * k, parity - start)})

    if periodic:
        with contextlib.suppress(*FAILURES):
            if Asymptotics(k, 1, 10**6 * start, parameters).limit(term(0)) is ZERO:
                return term(0) + term(1)
    return body


def _repeats(part: Term, k: Term) -> bool:
    """Whether it is the same at k + 2, as both factors of (−1)ᵏ = cos(πk)·exp(0·k) are."""
    if part.op not in ("sin", "cos", "exp") or k not in part.variables:
        return False
    turns = flat((substitute(part.args[0], {k: k + 2}) - part.args[0]) / (2 * PI))
    return turns is ZERO if part.op == "exp" else is_whole(turns)


def in_blocks(body: Term, k: Term, parameters: Box, start: int, stop: int) -> Range:
    """The sum from `start` to before `stop`, by Taylor's theorem on blocks as long as will do."""
    fixed = parameters.intervals()
    value = compiled(body, (k, *parameters))
    on_block = Enclosure([body, slopes(slopes(body, k), k)], [k, *parameters])
    total, count = exactly(0), 1
    while start < stop:
        # Once the total is wide, short blocks can no longer save it.
        shortest = 1 + start // (200 if is_narrow(total, total, 0.01) else 8)
        count = min(max(count, shortest), stop - start)
        mean, curvature = on_block(between(start, start + count - 1), *fixed)
        if mean and curvature and (middle := value(exactly(start + fmpq(count - 1, 2)), *fixed)[0]):
            mean &= middle + curvature * exactly(fmpq(count**2 - 1, 24))
        part = mean * exactly(count) if mean else None
        if part and (count <= shortest or is_narrow(part, total, _BLOCK_TOLERANCE)):
            total, start, count = total + part, start + count, min(count + 1 + count // 4, start)
        elif count <= shortest:
            raise UnknownError
        else:
            count //= 2
    return total
