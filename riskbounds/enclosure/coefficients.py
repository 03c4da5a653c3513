"""Exact coefficients, kept as flat sums of products so that equal parts cancel.

Each result is defined, and has the same value, wherever the terms that it came from are defined.
"""

import contextlib
import functools

from flint import fmpq

from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import coefficient_of, factors, summands
from riskbounds.checker.terms import ONE, Term, add, mul
from riskbounds.checker.work import ExhaustedError, RejectedError, budget, require

_MOST_SUMMANDS = 24
_WORK = 5000


@functools.lru_cache(maxsize=8192)
def flat(term: Term, facts: tuple[Fact, ...] = ()) -> Term:
    """The checker's normal form as a sum, or the term itself if that takes too much work."""
    with contextlib.suppress(RejectedError, ExhaustedError), budget(_WORK):
        found = [(c, *factors(part)) for c, part in summands(context(facts).normal(term))]
        return total(*(mul(c, d, *(base**k for base, k in powers)) for c, d, powers in found))
    return term


def total(*sums: Term) -> Term:
    shares: dict[Term, fmpq] = {}
    for share, part in (each for term in sums for each in _shares(term)):
        shares[part] = shares.get(part, 0) + share
    kept = sorted((part for part in shares if shares[part]), key=lambda part: part.key)
    return add(*(mul(shares[part], *(part.args if part.op == "mul" else [part])) for part in kept))


@functools.lru_cache(maxsize=8192)
def distributed(first: Term, second: Term) -> Term:
    if first.op == second.op == "number":
        return first * second
    left, right = _shares(first), _shares(second)
    require(max(len(left), len(right)) <= _MOST_SUMMANDS, "a coefficient is too long")
    products = ((c * d, a * b if ONE in (a, b) else flat(a * b)) for c, a in left for d, b in right)
    return total(*(mul(c * d, part) for c, each in products for d, part in _shares(each)))


def _shares(term: Term) -> list[tuple[fmpq, Term]]:
    return [coefficient_of(each) for each in (term.args if term.op == "add" else [term])]
