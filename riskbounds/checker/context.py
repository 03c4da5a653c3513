"""What is evident from some facts: the range of a term, and its normal form.

Both speak of the points at which the facts hold and the term is defined. There the normal form is
defined too, and has the same value. A law that needs a sign is used only if that sign is evident.
"""

import contextlib
import itertools
import math
from typing import Any, NamedTuple

from flint import arb, fmpq

from riskbounds.checker.polynomials import affine, coefficient_of, factors, summands, together
from riskbounds.checker.ranges import WHOLE, Range, exactly, image
from riskbounds.checker.terms import (
    BINDERS,
    HALF,
    ONE,
    OPAQUE,
    PI,
    ZERO,
    Term,
    add,
    exp,
    is_arithmetic,
    is_whole,
    log,
    make,
    mul,
    needed,
    number,
    opened,
    subterms,
)
from riskbounds.checker.work import RejectedError, remembered, spend

_MOST_UNROLLED, _LARGEST = 128, 2000
_PSI_VALUES = {(-1, ONE): ZERO, (-1, number(HALF)): log(PI) * HALF, (1, ONE): PI**2 * fmpq(1, 6)}


class Fact(NamedTuple):
    """The term is defined and ≥ 0, or if `strict`, > 0."""

    term: Term
    strict: bool = False


@remembered
def context(facts: tuple[Fact, ...]) -> "Context":
    return Context(facts)


class Context:
    """The facts, as bounds on terms that can be looked up."""

    def __init__(self, facts: tuple[Fact, ...]) -> None:
        self.facts = facts
        self._floors: dict[tuple[Term, int], tuple[Any, bool]] = {}
        """For a core u and a sign s, a rational that s·u is at least, and whether it is above."""
        self._known: dict[Term, Range] = {}
        self._ranges: dict[Term, Range] = {}
        self._expansions: dict[Term, Term] = {}
        # A fact that comes late may sharpen an earlier one, so they are gone through twice.
        for fact in facts:
            self._note(*fact)
        for fact in [f for f in facts if affine(f.term)[1].args and f.term.size < _LARGEST] * 2:
            with contextlib.suppress(RejectedError):
                self._learn(self.normal(fact.term), fact.strict)
        self._ranges, self._expansions = {}, {}

    def _note(self, term: Term, strict: bool) -> None:
        scale, core, shift = affine(term)
        if strict and is_whole(term):
            shift, strict = shift - 1, False
        key, floor = (core, 1 if scale > 0 else -1), (-shift / abs(scale), strict)
        if key not in self._floors or floor > self._floors[key]:
            self._floors[key] = floor
            self._ranges, self._expansions = {}, {}

    def _learn(self, term: Term, strict: bool) -> None:
        """Note the fact, and what it says of one factor or one summand given the others."""
        coefficient, parts = factors(term)
        signs = [self.range(part).sign(True) ** abs(count) for part, count in parts]
        self._note(term, strict)
        if coefficient and signs.count(0) == 1 and (last := parts[signs.index(0)])[1] % 2:
            sign = math.prod(filter(None, signs), start=1 if coefficient > 0 else -1)
            self._note(term := together(sign * last[0]), strict)
        if term.op == "add" and len(term.args) <= 6:
            spans = [self.range(each) for each in term.args]
            for index, (scale, core) in enumerate(map(coefficient_of, term.args)):
                rest = sum(spans[:index] + spans[index + 1 :], exactly(0))
                if core is not ONE and rest.high.is_finite():
                    floor = Range(-rest.high, arb(math.inf), strict or rest.open_high)
                    self._known[core] = self._known.get(core, WHOLE) & floor * exactly(1 / scale)
                    self._ranges, self._expansions = {}, {}

    def range(self, term: Term) -> Range:
        """By interval arithmetic on the term as it is written, and the facts about its parts."""
        if (found := self._ranges.get(term)) is None:
            spend(3 + 3 * len(term.args))
            if term.op == "exists":
                stated = subterms(*(fact.term for fact in self.facts), within=needed)
                return exactly(1) if term.args[0] in stated else WHOLE
            if term.op in OPAQUE:
                return WHOLE
            found = image(term, [] if term.op in BINDERS else [self.range(a) for a in term.args])
            if term in self._known:
                found &= self._known[term]
            scale, core, shift = affine(term)
            for sign in 1, -1:
                if (core, sign) in self._floors:
                    floor, strict = self._floors[core, sign]
                    side = Range(
                        arb(floor * abs(scale) + sign * shift * (1 if scale > 0 else -1)),
                        arb(math.inf),
                        strict,
                    )
                    found &= side if sign * scale > 0 else -side
            self._ranges[term] = found
        return found

    def shows(self, term: Term, strict: bool = False) -> bool:
        """Whether the sign is evident from the term, its normal form or the factors of that."""
        if self.range(term).above_zero(strict):
            return True
        with contextlib.suppress(RejectedError):
            if self.range(normal := self.normal(term)).above_zero(strict):
                return True
            coefficient, parts = factors(normal)
            spans = (self.range(part).power(count) for part, count in parts)
            return math.prod(spans, start=exactly(coefficient)).above_zero(strict)
        return False

    def sign(self, term: Term, strict: bool = False) -> int:
        return 1 if self.shows(term, strict) else -1 if self.shows(-term, strict) else 0

    def equal(self, a: Term, b: Term) -> bool:
        return a is b or self.normal(a - b) is ZERO

    def normal(self, term: Term) -> Term:
        return together(self._expanded(term))

    def _expanded(self, term: Term) -> Term:
        if not _has_functions(term):
            return term
        if (found := self._expansions.get(term)) is None:
            if is_arithmetic(term):
                found = make(term.op, *map(self._expanded, term.args), value=term.value)
            else:
                found = self._by_laws(term)
            self._expansions[term] = found
        return found

    def _by_laws(self, term: Term) -> Term:
        if term.op in ("exists", *OPAQUE):
            return term
        if term.op in BINDERS:
            return self._unrolled(term.op, term.args[0], *map(self.normal, term.args[1:]))
        u = self.normal(term.args[0])
        match term.op:
            case "if":
                if self.shows(u, strict=True) or self.shows(-u):
                    return self._expanded(term.args[1 if self.shows(u, strict=True) else 2])
                return make("if", u, *term.args[1:])
            case "exp":
                return mul(*(_exponential(c, rest) for c, rest in summands(u)))
            case "log":
                return self._logarithm(u)
            case "pow":
                return self._root(u, term.value)
            case "abs":
                coefficient, parts = factors(u)
                return mul(abs(coefficient), *(self._size(part) ** k for part, k in parts))
            case "max":
                return self._largest([self.normal(each) for each in term.args])
            case "floor":
                span = self.range(make("floor", u))
                if span.low == span.high and abs(span.low) < 2**64:
                    return number(span.low.unique_fmpz())
                return u if is_whole(u) else make("floor", u)
            case "psi":
                return self._shifted_psi(term.value, u)
            case "eig":
                return self._eigenvalue(term.value, [self.normal(each) for each in term.args])
        return self._reflected(term.op, u)

    def _size(self, part: Term) -> Term:
        sign = self.range(part).sign(False)
        return together(sign * part) if sign else make("abs", part)

    def _split(self, u: Term, strict: bool) -> tuple[list[tuple[Term, int]], Term]:
        """Powers of factors that are ≥ 0 (> 0 if `strict`), and what is left of u beside them."""
        coefficient, parts = factors(u)
        known = [
            (number(prime), side * int(count))
            for whole, side in ((abs(coefficient.p), 1), (coefficient.q, -1))
            for prime, count in (whole.factor_smooth(12) if 1 < whole < 2**256 else [(whole, 1)])
            if prime != 1
        ]
        rest = [number(1 if coefficient > 0 else -1)]
        for part, count in parts:
            sign = self.range(part).sign(strict and count > 0)
            if sign or (count % 2 == 0 and not strict):
                known.append((self._size(part), count))
                rest.append(number(sign if count % 2 else 1))
            else:
                rest.append(part**count)
        return known, together(mul(*rest))

    def _logarithm(self, u: Term) -> Term:
        # As u > 0, none of its factors is 0.
        known, rest = self._split(u, strict=False)
        logs = [count * _logarithm(part) for part, count in known]
        return add(*logs, ZERO if rest is ONE else log(rest))

    def _root(self, u: Term, exponent: Any) -> Term:
        if u is ZERO:
            return u if exponent > 0 else u**exponent
        known, rest = self._split(u, strict=False)
        if rest is not ONE and exponent > 0:
            # Where one factor is 0, the others may have any sign.
            known, rest = self._split(u, strict=True)
        powers = [_power(part, count * exponent) for part, count in known]
        return mul(*powers, ONE if rest is ONE else rest**exponent)

    def _largest(self, options: list[Term]) -> Term:
        kept = sorted(dict.fromkeys(options), key=lambda each: each.key)
        spend(len(kept) ** 3 // 100)
        for a, b in itertools.permutations(kept, 2):
            if a in kept and b in kept and self.shows(a - b):
                kept.remove(b)
        return kept[0] if len(kept) == 1 else make("max", *kept)

    def _reflected(self, op: str, u: Term) -> Term:
        """erfc, atan, sin and cos, with the sign of the argument and quarter turns taken out."""
        turns = next((2 * c for c, rest in summands(u) if rest is PI and (2 * c).q == 1), 0)
        if op in ("sin", "cos") and turns:
            quarter, rest = (int(turns) + (op == "cos")) % 4, together(u - PI * (turns * HALF))
            return mul(
                (-1) ** (quarter // 2), self._reflected("cos" if quarter % 2 else "sin", rest)
            )
        if u is ZERO:
            return ONE if op in ("cos", "erfc") else ZERO
        if (self.range(u).sign(False) or factors(u)[0]) > 0:
            return make(op, u)
        mirrored = make(op, together(-u))
        return mirrored if op == "cos" else 2 - mirrored if op == "erfc" else -mirrored

    def _shifted_psi(self, order: int, u: Term) -> Term:
        """By Γ(u + 1) = u·Γ(u), toward a constant term in (0, 1]."""

        def step(v: Term) -> Term:
            if order < 0:
                return self._logarithm(v)
            return mul((-1) ** order * math.factorial(order), v ** (-order - 1))

        shift, steps = sum(c for c, rest in summands(u) if rest is ONE), []
        while -_MOST_UNROLLED < shift <= 0:
            steps.append(-step(u))
            u, shift = together(u + 1), shift + 1
        while 1 < shift < _MOST_UNROLLED and self.shows(u - 1, strict=True):
            u, shift = together(u - 1), shift - 1
            steps.append(step(u))
        return add(_PSI_VALUES.get((order, u), make("psi", u, value=order)), *steps)

    def _unrolled(self, op: str, body: Term, low: Term, high: Term) -> Term:
        length = high if "infinity" in (low.op, high.op) else together(high - low)
        if op == "integral" and length is ZERO and low.op != "infinity":
            return ZERO
        if op == "sum" and length.op == "number" and length.value < _MOST_UNROLLED:
            points = [low + i for i in range(max(int(length.value.floor()), -1) + 1)]
            if is_whole(low):
                return add(*(self._expanded(opened(body, point)) for point in points))
        return make(op, body, low, high)

    def _eigenvalue(self, rank: int, entries: list[Term]) -> Term:
        size = math.isqrt(len(entries))
        if size > 6 or any(each is not ZERO for i, each in enumerate(entries) if i % (size + 1)):
            return make("eig", *entries, value=rank)
        # Of a diagonal matrix: the largest, over the sets that leave out `rank`, of their least.
        negated = [together(-each) for each in entries[:: size + 1]]
        sets = itertools.combinations(negated, size - rank)
        return self._largest([together(-self._largest(list(each))) for each in sets])


@remembered
def _has_functions(term: Term) -> bool:
    return any(map(_has_functions, term.args)) if is_arithmetic(term) else bool(term.args)


def _exponential(coefficient: Any, rest: Term) -> Term:
    if rest.op == "log":
        return _power(rest.args[0], coefficient)
    return exp(mul(coefficient, *(rest.args if rest.op == "mul" else [rest])))


def _logarithm(part: Term) -> Term:
    if part.op == "pow" and part.value.q > 1:
        return mul(part.value, _logarithm(part.args[0]))
    return part.args[0] if part.op == "exp" else log(part)


def _power(part: Term, exponent: Any) -> Term:
    """Of a term that is ≥ 0."""
    if part.op == "exp":
        coefficient, rest = coefficient_of(part.args[0])
        return _exponential(coefficient * exponent, rest)
    if part.op == "pow" and part.value.q > 1:
        part, exponent = part.args[0], part.value * exponent
    return make("pow", part, value=fmpq(exponent))
