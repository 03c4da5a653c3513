"""Reading a normal form: its monomials, its coefficients, its roots, and its variables' ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from flint import fmpq

from riskbounds.checker.context import Context, Fact, context
from riskbounds.checker.polynomials import coefficient_of, factors, together
from riskbounds.checker.terms import (
    BINDERS,
    HALF,
    ONE,
    VARIABLES,
    ZERO,
    Term,
    add,
    exp,
    is_arithmetic,
    log,
    mul,
    needed,
    subterms,
)
from riskbounds.checker.work import remembered

KINKS = ("abs", "max", "if")
TRANSCENDENTAL = ("exp", "log", "erfc", "atan", "sin", "cos", "psi")


class End(NamedTuple):
    """A fact says that side·(x − point) ≥ 0, or > 0 if `strict`."""

    point: Term
    side: int
    strict: bool
    fact: Fact


def ordered(terms: Iterable[Term]) -> list[Term]:
    """Sets have no fixed order, and the search must be the same in every run."""
    return sorted(terms, key=lambda term: (term.size, str(term.value), term.key))


def parts(term: Term, op: str) -> tuple[Term, ...]:
    """The summands or the factors of a term."""
    if term.op != op:
        return (term,)
    return tuple(part for each in term.args for part in parts(each, op))


def powers(term: Term, count: int = 1) -> Iterator[tuple[Term, int]]:
    """Its factors as it is written, each with its whole exponent."""
    for factor in parts(term, "mul"):
        if factor.op == "pow" and factor.value.q == 1:
            yield from powers(factor.args[0], count * int(factor.value))
        else:
            yield factor, count


def weighted_summands(total: Term) -> dict[Term, fmpq]:
    """The coefficient of each summand, with the brackets of a − 2(b + c) opened."""
    found: dict[Term, fmpq] = defaultdict(fmpq)
    for scale, rest in map(coefficient_of, total.args):
        inner = weighted_summands(rest) if rest.op == "add" else {rest: fmpq(1)}
        for key, share in inner.items():
            found[key] += scale * share
    return {key: share for key, share in found.items() if share}


@remembered
def degree(term: Term) -> Any:
    """Its degree if its form is homogeneous, and otherwise None."""
    if not term.variables or not term.args:
        return fmpq(len(term.variables))
    orders = [degree(each) for each in term.args if each is not ZERO]
    if None in orders or term.op not in ("add", "mul", "pow"):
        return None
    if term.op == "add":
        return orders[0] if len(set(orders)) == 1 else None
    return sum(orders, fmpq(0)) * (term.value if term.op == "pow" else 1)


def as_power(factor: Term) -> tuple[Term, Any]:
    if factor.op == "exp":
        coefficient, rest = coefficient_of(factor.args[0])
        return exp(rest), coefficient
    return (factor.args[0], factor.value) if factor.op == "pow" else (factor, fmpq(1))


@remembered
def atoms(term: Term) -> tuple[Term, ...]:
    """The functions that it applies to variables, roots among them, innermost first."""
    found = subterms(term, within=needed)
    return tuple(t for t in found if t.args and t.variables and not is_arithmetic(t))


def having(term: Term, *ops: str) -> list[Term]:
    return [each for each in subterms(term, within=needed) if each.op in ops]


def is_opaque(term: Term) -> bool:
    return bool(having(term, *BINDERS, "exists"))


@remembered
def complexity(term: Term) -> tuple[int, int, int]:
    """Fewer variables first, then fewer functions, then a shorter term."""
    functions = {as_power(atom)[0] for atom in atoms(term)}
    return len(term.variables), len(functions), term.size


def fraction(term: Term) -> tuple[Term, Term]:
    """The numerator and the denominator of a normal form."""
    *rest, last = term.args if term.op == "mul" else [term]
    if last.op == "pow" and last.value == -1:
        return mul(*rest), last.args[0]
    return term, ONE


@remembered
def collected(term: Term, x: Term) -> dict[Term, Term]:
    """A polynomial as {product of factors that hold x: its coefficient}. x may be any subterm."""
    groups = defaultdict(list)
    for monomial in parts(term, "add"):
        inside = [f for f in parts(monomial, "mul") if holds(f, x)]
        groups[mul(*inside)].append(mul(*(f for f in parts(monomial, "mul") if f not in inside)))
    return {key: add(*group) for key, group in groups.items()}


@remembered
def holds(term: Term, x: Term) -> bool:
    if x.op in VARIABLES:
        return x in term.variables
    return term is x or as_power(term)[0] is x or any(holds(each, x) for each in term.args)


def coefficients(term: Term, x: Term) -> list[Term]:
    """Those of 1, x, x², …, or nothing if the normal form is no polynomial in x."""
    top, bottom = fraction(term)
    found = {}
    for key, coefficient in collected(top, x).items():
        base, count = (x, fmpq(0)) if key is ONE else (x, fmpq(1)) if key is x else as_power(key)
        if base is not x or count.q > 1 or not 0 <= count <= 40 or holds(bottom, x):
            return []
        found[int(count)] = coefficient if bottom is ONE else coefficient / bottom
    return [found.get(k, ZERO) for k in range(max(found) + 1)]


@remembered
def ends(facts: tuple[Fact, ...], x: Term) -> list[End]:
    """From the facts that are linear in x, those with the most variables first."""
    known, found = context(facts), []
    for fact in facts:
        line = coefficients(fact.term, x) if holds(fact.term, x) else []
        if len(line) == 2 and (side := known.sign(line[1], strict=True)):
            found.append(End(known.normal(-line[0] / line[1]), side, fact.strict, fact))
    return sorted(found, key=lambda end: -len(end.point.variables))


def roots(known: Context, term: Term, x: Term, depth: int = 3) -> Iterator[Term]:
    """Guesses at the x for which the term is 0. They may be undefined."""
    for factor, count in factors(known.normal(term))[1] if depth else ():
        if count < 0 or x not in factor.variables:
            continue
        match coefficients(factor, x):
            case [c, b]:
                yield -c / b
            case [c, b, a] if b is not ZERO:
                yield from ((-b + s * (b**2 - 4 * a * c) ** HALF) / (2 * a) for s in (1, -1))
            case _:
                for simpler in _unwrapped(collected(factor, x), x):
                    yield from roots(known, simpler, x, depth - 1)


def _unwrapped(groups: dict[Term, Term], x: Term) -> Iterator[Term]:
    """Equations with the outermost function of x undone."""
    moving = [key for key in groups if key is not ONE]
    if all(key.op == "log" for key in moving):
        scale = groups[moving[0]]
        ratios = [together(groups[key] / scale) for key in moving]
        if all(each.op == "number" for each in ratios):
            powers = (key.args[0] ** r.value for key, r in zip(moving, ratios, strict=True))
            yield mul(*powers) - exp(-groups.get(ONE, ZERO) / scale)
    elif len(groups) == 2:
        (a, of_a), (b, of_b) = sorted(groups.items(), key=lambda pair: pair[0] is ONE)
        value = -of_b / of_a
        if all(f.op == "exp" or f is ONE for f in parts(a * b, "mul")):
            yield log(a) - log(b) - log(value)
        elif a.op == "pow" and b is ONE:
            yield a.args[0] - value ** (1 / a.value)
            if a.value.q == 1:
                yield a.args[0] + (value * (-1) ** int(a.value)) ** (1 / a.value)
        elif a.op == b.op == "pow" and a.value == b.value:
            yield a.args[0] - b.args[0] * value ** (1 / a.value)
        else:
            yield a**2 - (b * value) ** 2
