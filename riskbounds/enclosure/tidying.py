"""Terms with like parts collected, and nothing multiplied out: that would widen their enclosures.

A result is defined, and has the same value, wherever the term that it came from is defined. It may
be defined at more points, so it says nothing of where that term is.
"""

import functools
from collections.abc import Mapping, Sequence

from flint import fmpq

from riskbounds.checker.polynomials import affine, coefficient_of
from riskbounds.checker.terms import ONE, ZERO, Term, exp, make, mul, number, substitute
from riskbounds.enclosure.coefficients import total
from riskbounds.enclosure.slopes import slopes

MOST_EXPONENT = 200
_MOST_BITS = 4000


@functools.lru_cache(maxsize=1 << 15)
def tidy(term: Term) -> Term:
    if not term.args:
        return term
    u, *others = args = [tidy(each) for each in term.args]
    match term.op:
        case "add":
            return _sum(args)
        case "mul":
            return _product(args)
        case "pow":
            return _product([_power(u, term.value)])
        case "exp":
            return _product([exp(u)])
        case "log" if u is ONE or u.op == "exp":
            return ZERO if u is ONE else u.args[0]
        case "abs":
            size, rest = coefficient_of(u)
            return _product([number(abs(size)), ONE if rest is ONE else make("abs", rest)])
        case "max" if set(others) <= {u}:
            return u
        case "if" if others[0] is others[1]:
            return others[0]
    return make(term.op, *args, value=term.value)


def put(term: Term, values: Mapping[Term, Term]) -> Term:
    return tidy(substitute(term, values))


def differentiated(term: Term, x: Term) -> Term:
    """The derivative, away from the term's kinks and jumps."""
    return tidy(slopes(term, x))


def operands(op: str, term: Term) -> tuple[Term, ...]:
    """The summands of a term for "add", and its factors for "mul"."""
    return term.args if term.op == op else (term,)


def _sum(terms: Sequence[Term]) -> Term:
    scale, core, shift = affine(found := total(*terms))
    if core.op == "erfc" and shift == -2 * scale:
        # 2 − erfc(z) cancels to nothing far into the tail, where erfc(−z) keeps its digits.
        return tidy(make("erfc", -core.args[0]) * -scale)
    return found


def _product(terms: Sequence[Term]) -> Term:
    factors = [factor for term in terms for factor in operands("mul", term)]
    powers: dict[Term, fmpq] = {}
    for factor in (each for each in factors if each.op not in ("exp", "number")):
        base, exponent = (factor.args[0], factor.value) if factor.op == "pow" else (factor, fmpq(1))
        powers[base] = powers.get(base, 0) + exponent
    exponents = operands("add", total(*(each.args[0] for each in factors if each.op == "exp")))
    roots = {each: _exponential_of_log(each) for each in exponents}
    rest = total(*(each for each in exponents if not roots[each]))
    found = [_power(base, exponent) for base, exponent in powers.items()]
    found += [*filter(None, roots.values()), *(each for each in factors if each.op == "number")]
    if any(roots.values()) or any(u.op != "number" and u not in factors for u in found):
        return _product([*found, exp(rest)])
    found += [] if rest is ZERO else [exp(rest)]
    size, core = coefficient_of(product := mul(*sorted(found, key=lambda each: each.key)))
    if core.op == "add":
        return total(*(_product([number(size), each]) for each in core.args))
    return product if size else ZERO


def _exponential_of_log(exponent: Term) -> Term | None:
    size, rest = coefficient_of(exponent)
    return _power(rest.args[0], size) if rest.op == "log" and abs(size) <= MOST_EXPONENT else None


def _power(base: Term, exponent: fmpq) -> Term:
    if exponent == 0 or base is ONE or (base is ZERO and exponent > 0):
        return ZERO if exponent and base is ZERO else ONE
    is_whole = exponent.q == 1
    match base.op:
        case "number" if is_whole and 0 < base.value.height_bits() * abs(exponent) < _MOST_BITS:
            return number(base.value ** int(exponent)) if base.value else base**exponent
        case "exp":
            return exp(_product([number(exponent), base.args[0]]))
        case "mul" if is_whole:
            return _product([_power(each, exponent) for each in base.args])
        case "pow":
            loses_sign = base.value.p % 2 == 0 and base.value.q == 1 and not is_whole
            inner = tidy(make("abs", *base.args)) if loses_sign else base.args[0]
            return _power(inner, base.value * exponent)
        case "abs" if is_whole and exponent.p % 2 == 0:
            return _power(base.args[0], exponent)
    return base if exponent == 1 else make("pow", base, value=exponent)
