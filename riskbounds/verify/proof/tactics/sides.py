"""Isolate a function, and take logarithms, powers or exponentials of both sides."""

import math
from collections.abc import Iterator

from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import coefficient_of, together
from riskbounds.checker.terms import ONE, ZERO, Term, add, exp, log
from riskbounds.verify.proof.forms import (
    as_power,
    atoms,
    coefficients,
    complexity,
    fraction,
    holds,
    ordered,
    parts,
)
from riskbounds.verify.proof.moves import Move, by_signs, cases
from riskbounds.verify.proof.samples import points


def both_sides(goal: Goal) -> Iterator[Move]:
    """The moves that leave a simpler goal are free, and come first."""
    if fraction(goal.term)[1] is not ONE:
        return
    yield from _exponentials(goal)
    moves = []
    for atom, larger, smaller in _isolations(goal):
        if -1 in points(goal.facts).seen(smaller):
            moves.append(cases(goal, smaller).costing(1))
        elif atom.op == "exp":
            moves.append(_logarithms(goal, atom, larger, smaller))
        elif atom.value.q <= 12 and len(parts(goal.term, "add")) <= 30:
            moves.append(_powers(goal, atom, larger, smaller))
    yield from sorted(moves, key=lambda move: move.cost)


def _isolations(goal: Goal) -> Iterator[tuple[Term, Term, Term]]:
    """An exponential or a root, and the goal's two sides once it is on one of them alone."""
    monomials, functions = parts(goal.term, "add"), set(atoms(goal.term))
    held = {m: {f for f in parts(m, "mul") if f in functions} for m in monomials}
    seen: set[Term] = set()
    for atom in reversed(ordered(f for each in held.values() for f in each)):
        inside = [
            m
            for m in monomials
            if any(as_power(f)[0] is as_power(atom)[0] and f.op == atom.op for f in held[m])
        ]
        one, other = add(*inside), add(*(m for m in monomials if m not in inside))
        if atom.op not in ("exp", "pow") or other is ZERO or seen & {one, other}:
            continue
        if sign := points(goal.facts).sign(one):
            seen.add(one)
            yield (atom, one, together(-other)) if sign > 0 else (atom, other, together(-one))


def _powers(goal: Goal, root: Term, larger: Term, smaller: Term) -> Move:
    powers = larger**root.value.q, smaller**root.value.q
    after = complexity(context(goal.facts).normal(powers[0] - powers[1]))
    before = complexity(goal.term)
    # The root of a variable is better named than squared away.
    is_simpler = after[:2] < before[:2] and (root.args[0].args or after[2] <= before[2])
    return Move("increasing", powers, cost=0 if is_simpler else 2)


def _logarithms(goal: Goal, atom: Term, larger: Term, smaller: Term) -> Move:
    alone = (f for side in (larger, smaller) for f in parts(side, "mul") if f.op == "exp")
    is_steep = any(_is_steep(as_power(each)[0], goal.term) for each in (atom, *alone))
    is_simpler = is_steep or len(parts(goal.term, "add")) == 2
    zeros = [side for side in (smaller, larger) if points(goal.facts).touches(side)]
    move = cases(goal, zeros[0]) if zeros else Move("increasing", (log(larger), log(smaller)))
    return move.costing(0 if is_simpler else 2)


def _is_steep(base: Term, term: Term) -> bool:
    """Whether derivatives would never remove this exponential's own exponent."""
    exponent = base.args[0]
    curved = any(len(coefficients(exponent, x)) != 2 for x in exponent.variables)
    return curved and not any(
        atom.op in ("erfc", "log") and not holds(exponent, atom) for atom in atoms(term)
    )


def _exponentials(goal: Goal) -> Iterator[Move]:
    """Of a sum of logarithms with rational weights."""
    pairs = [coefficient_of(each) for each in parts(goal.term, "add")]
    logs = [c for c, rest in pairs if rest.op == "log"]
    moving = [rest for _, rest in pairs if rest.variables]
    if not logs or any(atoms(rest) and rest.op != "log" for rest in moving):
        return
    scale = math.lcm(*(int(c.q) for c in logs))
    if max(abs(c) for c in logs) * scale > 12:
        return
    b, a = (add(*(rest * (c * s * scale) for c, rest in pairs if c * s > 0)) for s in (1, -1))
    lemma = Fact(b - a, goal.strict)
    move = by_signs(
        lemma.term * fmpq(1, scale), [lemma], {lemma.term: Move("increasing", (exp(b), exp(a)))}
    )
    yield move.costing(0 if all(rest.op == "log" for rest in moving) else 2)
