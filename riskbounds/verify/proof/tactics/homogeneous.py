"""Make a term homogeneous; then order its variables, and expand in their differences."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from flint import fmpq, fmpq_mpoly_ctx

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import Polynomial, Ring, together
from riskbounds.checker.terms import ONE, ZERO, Term, add, make, mul, substitute
from riskbounds.checker.work import spend
from riskbounds.verify.proof.forms import atoms, coefficients, degree, ends, fraction, parts
from riskbounds.verify.proof.moves import Move, by_signs, forgetting

_MOST_COORDINATES, _MOST_MONOMIALS = 4, 500
_DEEPEST, _MOST_EXPANDED = 5, 12_000
"""How often the differences are ordered again, and how many monomials that may take in all."""


def by_a_constraint(goal: Goal) -> Iterator[Move]:
    """Where a homogeneous s is 1, or on one side of 1, its powers even out the term's degrees."""
    known, (top, bottom) = context(goal.facts), fraction(goal.term)
    if not 2 < len(goal.term.variables) <= _MOST_COORDINATES or top.size > 4000:
        return
    own = _by_degree(top)
    for fact in goal.facts if len(own) > 1 and known.shows(bottom, strict=True) else ():
        sides = _by_degree(fact.term)
        if len(sides) != 2 or 0 not in sides or fact.term.variables != goal.term.variables:
            continue
        order, is_equation = max(sides), known.range(-fact.term).above_zero(False)
        level, side = together(-sides[order] / sides[0]), -known.sign(sides[0], strict=True)
        # An equation may be better solved for a variable, above all a linear one or a product.
        lines = (coefficients(fact.term, x) for x in fact.term.variables)
        is_solvable = is_equation and any(len(line) == 2 for line in lines)
        if is_solvable and (order == 1 or level.op != "add") and not atoms(top):
            return
        if not side or not known.shows(level):
            continue
        root = math.lcm(*(int(((max(own) - k) / order).q) for k in own))
        s, counts = level ** fmpq(1, root), {k: int((max(own) - k) / order * root) for k in own}
        even = add(*(own[k] * s**count for k, count in counts.items()))
        rest = add(*(own[k] * s**j for k, count in counts.items() for j in range(count))) * -side
        gap = (s - 1) * side
        lemmas = Fact(even, goal.strict), Fact(gap), Fact(-gap if is_equation else rest)
        used = [
            each
            for each in goal.facts
            if each.term is fact.term or known.equal(each.term, -fact.term)
        ]
        powers = (s**root, ONE**root)[::side]
        hints = {gap: Move("increasing", powers), -gap: Move("increasing", powers[::-1])}
        move = by_signs((even + gap * rest) / bottom, lemmas, hints | {even: forgetting(*used)})
        yield move.costing(2 * (is_solvable and root > 1))
        return


def _by_degree(term: Term) -> dict[fmpq, Term]:
    """Its homogeneous parts, or nothing if a summand has no degree."""
    groups = defaultdict(list)
    for monomial in parts(term, "add"):
        if (order := degree(monomial)) is None:
            return {}
        groups[order].append(monomial)
    return {order: add(*group) for order, group in groups.items()}


def of_high_degree(goal: Goal) -> Iterator[Move]:
    """For a long polynomial, this comes before the moves that take it apart."""
    if len(goal.term.variables) > 2 and len(parts(goal.term, "add")) > 7:
        yield from by_differences(goal)


def by_differences(goal: Goal) -> Iterator[Move]:
    """Successive difference substitution, if it ends with no negative coefficient."""
    count, monomials = len(goal.term.variables), parts(goal.term, "add")
    if not 1 < count <= _MOST_COORDINATES or len(monomials) > _MOST_MONOMIALS:
        return
    ring = Ring(goal.term)
    if any(base.op != "real" for base in ring.bases) or atoms(goal.term):
        return
    top, bottom = ring.ratio(goal.term)
    if bottom.is_one() and (found := _in_coordinates(goal, ring.bases, top)):
        form, coordinates = found
        if len(coordinates) <= _MOST_COORDINATES and _ends_well(form):
            yield _sorting(goal, form, coordinates, [0], 0)


def _in_coordinates(
    goal: Goal, variables: list[Term], polynomial: Polynomial
) -> tuple[Polynomial, list[Fact]] | None:
    """As a homogeneous polynomial in the distances to the faces of an orthant or a simplex."""
    lows = [
        next((e for e in ends(goal.facts, x) if e.side > 0 and e.point.op == "number"), None)
        for x in variables
    ]
    corner = {x: end.point for x, end in zip(variables, lows, strict=True) if end}
    if len(corner) < len(variables):
        return None
    scales, last = [fmpq(1)] * len(variables), Fact(ONE, True)
    for fact in goal.facts:
        lines = [coefficients(fact.term, x) for x in variables]
        if fact.term.variables == goal.term.variables and all(
            len(line) == 2 and line[1].op == "number" and line[1].value < 0 for line in lines
        ):
            room = together(substitute(fact.term, corner))
            if room.op == "number" and room.value > 0:
                scales = [-line[1].value / room.value for line in lines]
                last = Fact(together(fact.term / room), fact.strict)
    coordinates = [
        Fact(together((x - end.point) * scale), end.strict)
        for x, end, scale in zip(variables, lows, scales, strict=True)
        if end
    ]
    shifts = zip(polynomial.context().gens(), scales, corner.values(), strict=True)
    moved = polynomial.compose(*(y / scale + low.value for y, scale, low in shifts))
    most = int(moved.total_degree())
    if all(sum(counts) == most for counts in moved.monoms()):
        return moved, coordinates
    if math.comb(most + len(variables), most) > _MOST_MONOMIALS:
        return None
    ring = fmpq_mpoly_ctx.get(("x", len(variables) + 1), "lex")
    even = ring.from_dict({(*m, most - sum(m)): c for m, c in moved.terms()})
    if last.term is not ONE:
        even = even.compose(*ring.gens()[:-1], sum(ring.gens()))
    return even, [*coordinates, last]


def _expanded(form: Polynomial, order: tuple[int, ...] | list[int]) -> Polynomial:
    """In the least variable and the successive differences, if they rise in this order."""
    sums = list(itertools.accumulate(form.context().gens()))
    expanded = form.compose(*(sums[order.index(i)] for i in range(len(order))))
    spend(20 + len(expanded))
    return expanded


def _ends_well(form: Polynomial) -> bool:
    pending, seen, work = [(form, 0)], set(), 0
    for each, depth in pending:
        negative = [counts for counts, c in each.terms() if c < 0]
        if not negative or (key := str(each)) in seen:
            continue
        seen.add(key)
        # The coefficient of a pure power is the value at a corner.
        if depth == _DEEPEST or work > _MOST_EXPANDED or any(max(m) == sum(m) for m in negative):
            return False
        for order in itertools.permutations(range(each.context().nvars())):
            pending.append((_expanded(each, order), depth + 1))
            work += len(pending[-1][0])
    return True


def _sorting(
    goal: Goal, form: Polynomial, coordinates: list[Fact], order: list[int], place: int
) -> Move:
    """Cases that insert the next coordinate into the order, at this place or later."""
    new = len(order)
    if new < len(coordinates):
        inserted = _sorting(goal, form, coordinates, [*order[:place], new, *order[place:]], 0)
        if place == new:
            return inserted
        test = together(coordinates[order[place]].term - coordinates[new].term)
        later = _sorting(goal, form, coordinates, order, place + 1)
        return Move("cases", (test,), later, {goal.term: inserted})
    names = tuple(make("real", value=f"δ{i}") for i in range(new))
    rising = [ZERO, *(coordinates[i].term for i in order)]
    values = tuple(together(b - a) for a, b in itertools.pairwise(rising))
    is_strict = goal.strict and coordinates[order[0]].strict
    facts = Fact(names[0], is_strict), *map(Fact, names[1:])
    lemma = add(
        *(
            mul(c, *(y ** int(k) for y, k in zip(names, counts, strict=True) if k))
            for counts, c in _expanded(form, order).terms()
        )
    )
    return Move("instance", (names, values, facts, lemma))
