"""Changes of variable: name a function or its argument, or scale a variable away."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from flint import fmpq, fmpz_mat

from riskbounds.checker.calculus import Goal, derivative
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import factors
from riskbounds.checker.terms import (
    BINDERS,
    ONE,
    VARIABLES,
    ZERO,
    Term,
    add,
    exp,
    fresh,
    log,
    mul,
    substitute,
    subterms,
)
from riskbounds.checker.work import RejectedError, remembered
from riskbounds.verify.proof.forms import (
    as_power,
    atoms,
    coefficients,
    complexity,
    ends,
    having,
    ordered,
    parts,
)
from riskbounds.verify.proof.moves import Move, settling
from riskbounds.verify.proof.samples import points


def simpler(goal: Goal) -> Iterator[Move]:
    """A change that leaves fewer variables or fewer functions."""
    before = complexity(goal.term)[:2]
    yield from (move for after, move in _changes(goal) if after[:2] < before)


def decoupled(goal: Goal) -> Iterator[Move]:
    """y = x + z, if only the functions tell x from z. Then z can be moved with y fixed."""
    plain = add(*(each for each in parts(goal.term, "add") if not atoms(each)))
    sums = [each.args[0].variables for each in having(goal.term, "log")]
    for changes, signs, divisor in _sums(goal, plain) if len(goal.term.variables) > 3 else ():
        [(_, value, _)] = changes.values()
        if value.variables in sums and value.variables <= plain.variables:
            yield _changed(goal, changes, signs, divisor)[1]


def others(goal: Goal) -> Iterator[Move]:
    before = complexity(goal.term)
    yield from [move for after, move in _changes(goal) if after[:2] == before[:2]][:3]


@remembered
def _changes(goal: Goal) -> list[tuple[tuple[int, ...], Move]]:
    found = []
    if goal.term.size > 1500 or having(goal.term, *BINDERS, "exists", "eig"):
        return []
    for candidates in _scalings(goal), _namings(goal), _sums(goal, goal.term):
        with contextlib.suppress(RejectedError):
            for changes, signs, divisor in itertools.islice(candidates, 8):
                with contextlib.suppress(RejectedError):
                    found.append(_changed(goal, changes, signs, divisor))
    return sorted(found, key=lambda pair: pair[0])


Change = tuple[dict[Term, tuple[Term, Term, Term]], list[Fact], Term]
"""{x: (y, y by x, x by y)}, facts about the y, and a term that must not be 0."""


def _changed(
    goal: Goal, changes: dict[Term, tuple[Term, Term, Term]], signs: list[Fact], divisor: Term
) -> tuple[tuple[int, ...], Move]:
    known = context(goal.facts)
    back = {x: inverse for x, (_, _, inverse) in changes.items()}
    facts = {f: Fact(substitute(f.term, back), f.strict) for f in goal.facts}
    for x, (y, value, _) in changes.items():
        if value.op in ("exp", "log", "pow"):
            facts |= _mapped_ends(goal, x, y, value)
    sign = points(goal.facts).sign(divisor) or 1
    nonzero = [Fact(divisor * sign, True)] if divisor.variables else []
    there = context((*signs, *nonzero, *facts.values()))
    term = there.normal(substitute(goal.term, back))
    hard = [part for part, _ in factors(term)[1] if not there.range(part).sign(False)]
    variables, functions, size = complexity(mul(*hard))
    normal = [Fact(there.normal(fact.term), fact.strict) for fact in facts.values()]
    # A function that moves from the term to the facts is not gone.
    after = variables, functions + max(0, _functions(normal) - _functions(goal.facts)), size
    if not known.sign(divisor, strict=True):
        return after, settling(goal, divisor).costing(1)
    names, values = zip(*(change[:2] for change in changes.values()), strict=True)
    return after, Move("instance", (names, values, (*signs, *normal), term))


def _functions(facts: Sequence[Fact]) -> int:
    return len({as_power(atom)[0] for fact in facts for atom in atoms(fact.term)})


def _mapped_ends(goal: Goal, x: Term, y: Term, value: Term) -> dict[Fact, Fact]:
    """The ends of y = value(x), in place of those of x."""
    sample, mapped = points(goal.facts), {}
    for end in ends(goal.facts, x):
        image = substitute(value, {x: end.point})
        if value.op == "pow" and image.variables:
            continue
        if (side := sample.sign(value - image)) and (abs(sample.values(image)) < 1e300).all():
            mapped[end.fact] = Fact((y - image) * side, end.strict)
    return mapped


def _namings(goal: Goal) -> Iterator[Change]:
    """y is a function of something that is linear in x, or is that something."""
    known, y = context(goal.facts), fresh("real", "y", *goal.terms())
    found = [
        atom
        for term in goal.terms()
        for atom in atoms(term)
        if term is goal.term or atom.op == "pow"
    ]
    arguments: list[Term] = []
    for atom in dict.fromkeys(found):
        base, _ = as_power(atom)
        if atom.op not in ("exp", "pow", "log"):
            arguments += atom.args[:1]
            continue
        unit = fmpq(0)
        for other in found:
            unit = (
                unit.gcd(as_power(other)[1])
                if other.op == atom.op and as_power(other)[0] is base
                else unit
            )
        u = base if atom.op == "pow" else base.args[0]
        if atom.op == "exp":
            value, inner, signs = exp(u * unit), log(y) * (1 / unit), [Fact(y, True)]
        elif atom.op == "pow":
            value, inner, signs = u ** fmpq(1, unit.q), y**unit.q, [Fact(y, known.shows(u, True))]
        else:
            value, inner, signs = atom, exp(y), []
        arguments += [u] * bool(u.args)
        for x, (constant, slope) in _lines(goal, u)[:1]:
            if atom.op == "pow" or not any(x in parts(m, "mul") for m in parts(goal.term, "add")):
                yield {x: (y, value, (inner - constant) / slope)}, signs, slope
    for m in parts(goal.term, "add"):
        exponents = [f.args[0] for f in parts(m, "mul") if f.op == "exp" and f.variables]
        arguments += [known.normal(sum(exponents, ZERO))] * (len(exponents) > 1)
    for u in dict.fromkeys(arguments):
        for x, (constant, slope) in _lines(goal, u)[:2] if len(u.variables) > 1 else ():
            yield {x: (y, u, (y - constant) / slope)}, [], slope


def _lines(goal: Goal, u: Term) -> list[tuple[Term, list[Term]]]:
    """The variables in which u is linear, those that the fewest functions hold first."""
    lines = [(x, coefficients(u, x)) for x in ordered(u.variables) if x.op == "real"]
    known = context(goal.facts)

    def entanglement(pair: tuple[Term, list[Term]]) -> tuple[bool, int]:
        x, line = pair
        return not known.sign(line[1], True), sum(x in a.variables for a in atoms(goal.term))

    return sorted((pair for pair in lines if len(pair[1]) == 2), key=entanglement)


def _sums(goal: Goal, term: Term) -> Iterator[Change]:
    """y = x ± z, if the term depends on those two only in that way."""
    sample, y = points(goal.facts), fresh("real", "y", *goal.terms())
    real = [x for x in ordered(goal.term.variables) if x.op == "real"] if atoms(goal.term) else []
    for (x, z), sign in itertools.product(itertools.combinations(real, 2), (1, -1)):
        if sample.vanishes(derivative(term, x) - derivative(term, z) * sign):
            yield {x: (y, x + z * sign, y - z * sign)}, [], ONE


def _scalings(goal: Goal) -> Iterator[Change]:
    """x = y·zʷ for each x, with weights w under which the term is homogeneous."""
    variables = ordered(goal.term.variables)
    if len(variables) < 2 or not atoms(goal.term) or any(x.op != "real" for x in variables):
        return
    known = context(goal.facts)
    for weights in _homogeneities(goal.term, variables):
        scaled = {x: w for x, w in zip(variables, weights, strict=True) if w}
        z = min(scaled, key=lambda x: (not known.sign(x, True), not known.sign(x), abs(scaled[x])))
        size = z * (known.sign(z) or 1)
        changes: dict[Term, tuple[Term, Term, Term]] = {}
        for x in (each for each in scaled if each is not z):
            y = fresh("real", x.value, *goal.terms(), *(each[0] for each in changes.values()))
            changes[x] = (
                y,
                x * size ** (-scaled[x] / scaled[z]),
                y * size ** (scaled[x] / scaled[z]),
            )
        if changes:
            yield changes, [], z


def _homogeneities(term: Term, variables: list[Term]) -> Iterator[list[fmpq]]:
    weights: dict[Term, list[fmpq]] = {}
    equations = [[fmpq(0)] * len(variables)]
    for each in subterms(term):
        inner = [weights[argument] for argument in each.args]
        weights[each] = [fmpq(each is x) for x in variables]
        if each.op == "mul":
            weights[each] = [sum(column, fmpq(0)) for column in zip(*inner, strict=True)]
        elif each.op == "pow":
            weights[each] = [w * each.value for w in inner[0]]
        elif each.op in ("add", "abs", "max"):
            weights[each] = inner[0]
            equations += [[a - b for a, b in zip(inner[0], row, strict=True)] for row in inner[1:]]
        elif each.op not in ("log", *VARIABLES):
            equations += inner
    basis, count = fmpz_mat([[(w * 720).floor() for w in row] for row in equations]).nullspace()
    for column in range(count):
        yield [fmpq(basis[row, column]) for row in range(len(variables))]
