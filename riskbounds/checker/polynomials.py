"""Terms as ratios of flint's polynomials, whose variables stand for the non-arithmetic subterms.

Each result is defined, and has the same value, wherever the term that it came from is defined.
"""

import math
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx

from riskbounds.checker.terms import (
    MOST_BITS,
    ONE,
    ZERO,
    Term,
    add,
    exp,
    is_arithmetic,
    make,
    mul,
    subterms,
)
from riskbounds.checker.work import remembered, require, spend

Polynomial: TypeAlias = Any
Ratio: TypeAlias = tuple[Polynomial, Polynomial]

_TOO_LARGE = "a polynomial is too large"
_MOST_DEGREE, _MOST_TERMS, _MOST_GENERATORS = 2000, 20_000, 200
_COMPOUND = ("number", "add", "mul", "pow")


class Ring:
    """Polynomials in which the given terms can be written.

    The powers of one base share a generator: with √x it is √x, and x is its square.
    """

    def __init__(self, *terms: Term) -> None:
        units: dict[Term, Any] = {}
        for each in subterms(*terms, within=_algebraic_arguments):
            if each.op != "number" and not is_arithmetic(each):
                base, exponent = _as_power(each)
                units[base] = units.get(base, fmpq(base.op != "exp")).gcd(exponent)
                if base.op == "cos":
                    units.setdefault(make("sin", *base.args), fmpq(1))
        require(len(units) <= _MOST_GENERATORS, _TOO_LARGE)
        self.bases = sorted(units, key=lambda base: (-base.depth, base.key))
        # exp(2x) is a square, so that exp(2x) − 1 factors. exp(1000x) is not a 1000th power.
        steps = [units[base] for base in self.bases]
        self.units = [fmpq(1, step.q) if step.p <= 6 else step for step in steps]
        self.context = fmpq_mpoly_ctx.get(("x", len(self.bases) or 1), "lex")
        self.one = self.context.constant(1)
        self._ratios: dict[Term, Ratio] = {}
        spend(10 + 2 * len(units))

    def ratio(self, term: Term) -> Ratio:
        """In lowest terms, with powers of roots and of cosines reduced."""
        top, bottom = self._ratio(term)
        for index, base in enumerate(self.bases):
            root, degree = self.context.gen(index), int(self.units[index].q)
            if base.op == "cos" and degree == 1:
                degree, (sine, _) = 2, self._ratio(make("sin", *base.args))
                value, divisor = 1 - sine * sine, self.one
            elif base.op in _COMPOUND:
                value, divisor = self._ratio(base)
                if spare := -int(bottom.term_content().degrees()[index]) % degree:
                    top, bottom = (times(each, power(root, spare)) for each in (top, bottom))
            else:
                continue
            if divisor.is_one():
                top, bottom = (_reduced(each, root**degree, value) for each in (top, bottom))
        return _lowest(top, bottom)

    def _ratio(self, term: Term) -> Ratio:
        if term not in self._ratios:
            self._ratios[term] = self._computed(term)
        return self._ratios[term]

    def _computed(self, term: Term) -> Ratio:
        if term.op == "number":
            return self.context.constant(term.value), self.one
        if term.op in ("add", "mul"):
            top, bottom = self._ratio(term.args[0])
            for a, b in map(self._ratio, term.args[1:]):
                if term.op == "mul":
                    top, bottom = times(top, a), bottom if b.is_one() else times(bottom, b)
                elif b == bottom:
                    top = top + a
                    spend(1 + len(top) // 100)
                else:
                    mine, theirs = _lowest(bottom, b)
                    top, bottom = times(top, theirs) + times(a, mine), times(bottom, theirs)
            return (top, bottom) if bottom.is_one() else _lowest(top, bottom)
        if is_arithmetic(term):
            (top, bottom), count = self._ratio(term.args[0]), int(term.value)
        else:
            base, exponent = _as_power(term)
            index = self.bases.index(base)
            top, bottom, count = (
                self.context.gen(index),
                self.one,
                int(exponent / self.units[index]),
            )
        top, bottom = power(top, abs(count)), power(bottom, abs(count))
        return _lowest(bottom, top) if count < 0 else (top, bottom)

    def generator(self, index: int, count: int = 1) -> Term:
        base, exponent = self.bases[index], self.units[index] * count
        return exp(_scaled(exponent, base.args[0])) if base.op == "exp" else base**exponent

    def term(self, polynomial: Polynomial) -> Term:
        spend(len(polynomial) * (2 + len(self.bases) // 4))
        return add(
            *(
                mul(coefficient, *[self.generator(i, k) for i, k in enumerate(counts) if k])
                for counts, coefficient in polynomial.terms()
            )
        )

    def quotient(self, top: Polynomial, bottom: Polynomial) -> Term:
        top, bottom = _lowest(top, bottom)
        return self.term(top) if bottom.is_one() else mul(self.term(top), self.term(bottom) ** -1)


def _algebraic_arguments(term: Term) -> tuple[Term, ...]:
    is_root = term.op == "pow" and term.args[0].op in _COMPOUND
    return term.args if is_root or is_arithmetic(term) else ()


def _as_power(term: Term) -> tuple[Term, Any]:
    if term.op == "exp":
        coefficient, rest = coefficient_of(term.args[0])
        return exp(rest), coefficient
    return (term.args[0], term.value) if term.op == "pow" else (term, fmpq(1))


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    require(len(a) * len(b) <= 25 * _MOST_TERMS, _TOO_LARGE)
    product = a * b
    bits = max([each.height_bits() for each in product.coeffs()], default=0)
    spend((2 + len(a) * len(b) // 20 + len(product) // 4) * (1 + bits // 500))
    small = len(product) <= _MOST_TERMS and product.total_degree() <= _MOST_DEGREE
    require(small and bits <= MOST_BITS, _TOO_LARGE)
    return product


def power(base: Polynomial, count: int) -> Polynomial:
    require(count <= _MOST_DEGREE, _TOO_LARGE)
    if count < 2 or base.is_one():
        return base**count
    half = power(base, count // 2)
    return times(times(half, half), base) if count % 2 else times(half, half)


def _reduced(polynomial: Polynomial, monomial: Polynomial, value: Polynomial) -> Polynomial:
    while not (parts := divmod(polynomial, monomial))[0].is_zero():
        polynomial = times(parts[0], value) + parts[1]
    return polynomial


def _room(polynomial: Polynomial) -> int:
    """The most terms that a factor can have, which may be far more than the polynomial has."""
    degrees = [int(each) for each in polynomial.degrees() if each > 0]
    dense = math.comb(max(int(polynomial.total_degree()), 0) + len(degrees), len(degrees))
    return min(dense, math.prod(each + 1 for each in degrees))


def _lowest(top: Polynomial, bottom: Polynomial) -> Ratio:
    require(not bottom.is_zero(), "a term divides by zero")
    if not bottom.is_constant():
        room = 0 if min(len(top), len(bottom)) <= 1 else max(_room(top), _room(bottom))
        spend(4 + (len(top) + len(bottom)) // 4 + min(room, 10**7) // 2000)
        common = top.gcd(bottom) if room <= 10**7 else top.term_content().gcd(bottom)
        top, bottom = top / common, bottom / common
    scale = bottom.leading_coefficient()
    return top / scale, bottom / scale


@remembered
def together(term: Term) -> Term:
    """As one fraction of expanded polynomials."""
    if not term.args:
        return term
    ring = Ring(term)
    return ring.quotient(*ring.ratio(term))


@remembered
def factors(term: Term) -> tuple[Any, tuple[tuple[Term, int], ...]]:
    """A rational, and polynomials with whole exponents, whose product is the term."""
    ring = Ring(term)
    coefficient, found = fmpq(1), []
    for polynomial, side in zip(ring.ratio(term), (1, -1), strict=True):
        parts = [polynomial]
        if not polynomial.is_zero():
            parts = [polynomial.term_content(), polynomial / polynomial.term_content()]
        for part in parts:
            scale, pieces = fmpq(1), [(part, 1)]
            if len(part) <= 1 or (part.total_degree() <= 40 and len(part) <= 600):
                spend(10 + len(part) * max(int(part.total_degree()), 0) // 2)
                scale, pieces = part.factor()
            coefficient *= scale**side
            found += [(ring.term(piece), side * int(count)) for piece, count in pieces]
    return coefficient, tuple(sorted(found, key=lambda pair: pair[0].key))


@remembered
def summands(term: Term) -> tuple[tuple[Any, Term], ...]:
    """Rationals c and simple fractions m, such that the term is the sum of c·m."""
    ring = Ring(term)
    top, bottom = ring.ratio(term)
    whole, rest = (
        divmod(top, bottom) if _room(top) <= 10**4 and len(bottom) <= 8 else (0 * top, top)
    )
    return tuple(
        (coefficient, ring.quotient(ring.context.term(1, counts), divisor))
        for part, divisor in ((whole, ring.one), (rest, bottom))
        for counts, coefficient in part.terms()
    )


def coefficient_of(term: Term) -> tuple[Any, Term]:
    """A rational c and a term m, such that the term is c·m."""
    if term.op == "number":
        return term.value, ONE
    if term.op == "mul" and term.args[0].op == "number":
        return term.args[0].value, mul(*term.args[1:])
    return fmpq(1), term


def _scaled(coefficient: Any, term: Term) -> Term:
    return mul(coefficient, *(term.args if term.op == "mul" else [term]))


@remembered
def affine(term: Term) -> tuple[Any, Term, Any]:
    """(a, core, b), such that the term is a·core + b and the core's first coefficient is 1."""
    parts = [coefficient_of(each) for each in (term.args if term.op == "add" else [term])]
    shift = sum((c for c, rest in parts if rest is ONE), fmpq(0))
    parts = [(c, rest) for c, rest in parts if rest is not ONE and c]
    if not parts:
        return fmpq(1), ZERO, shift
    return parts[0][0], add(*(_scaled(c / parts[0][0], rest) for c, rest in parts)), shift
