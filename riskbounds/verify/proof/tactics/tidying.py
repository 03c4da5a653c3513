"""Moves that lose nothing: normal forms, cases for kinks, and fewer or simpler facts."""

import itertools
import math
from collections.abc import Iterator

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import affine, coefficient_of, factors, together
from riskbounds.checker.rules.algebra import simplify
from riskbounds.checker.terms import Term, exp, is_whole, log, mul
from riskbounds.verify.proof.forms import (
    KINKS,
    atoms,
    coefficients,
    complexity,
    having,
    holds,
    is_opaque,
    ordered,
    parts,
    roots,
)
from riskbounds.verify.proof.moves import (
    EVIDENT,
    Move,
    Sequel,
    by_signs,
    cases,
    forgetting,
    have,
    settling,
)
from riskbounds.verify.proof.samples import is_plausible, points


def simplified(goal: Goal) -> Iterator[Move]:
    """Normal forms, without the facts that say nothing new or nothing of the term's variables."""
    known = context(goal.facts)
    term = known.normal(goal.term)
    normal = [Fact(known.normal(fact.term), fact.strict) for fact in goal.facts]
    useful = _strongest(normal)
    if points(goal.facts).count:
        useful = _connected([f for f in useful if is_opaque(term) or not is_opaque(f.term)], term)
    kept = tuple(fact in useful for fact in normal)
    if simplify(goal, kept) != [goal]:
        yield Move("simplify", (kept,), final=True)


def _strongest(facts: list[Fact]) -> list[Fact]:
    """Of those that bound one term on one side, the best; and none that simple bounds imply."""
    best: dict[tuple[Term, bool], tuple[object, bool, Fact]] = {}
    for fact in facts:
        scale, core, shift = affine(fact.term)
        floor = -shift / abs(scale), fact.strict, fact
        if (core, scale > 0) not in best or floor[:2] > best[core, scale > 0][:2]:
            best[core, scale > 0] = floor
    simple = tuple(f for (core, _), (_, _, f) in best.items() if core.variables and not core.args)
    return [
        f
        for *_, f in best.values()
        if f in simple
        or is_opaque(f.term)
        or not context(simple).range(f.term).above_zero(f.strict)
    ]


def _connected(facts: list[Fact], term: Term) -> list[Fact]:
    reached = set(term.variables)
    for _ in facts:
        reached.update(*(f.term.variables for f in facts if reached & f.term.variables))
    return [f for f in facts if f.term.variables <= reached]


def absurd(goal: Goal) -> Iterator[Move]:
    """A fact that is evidently false."""
    known = context(goal.facts)
    for term, strict in goal.facts if not points(goal.facts).count else ():
        if known.range(-term).above_zero(not strict):
            yield Move("contradiction", (term if strict else -term,), EVIDENT, final=True)


def contradictory(goal: Goal) -> Iterator[Move]:
    """If no point seems to meet the facts, prove that the others rule one of them out."""
    if points(goal.facts).count:
        return
    for fact in reversed(goal.facts):
        test = fact.term if fact.strict else -fact.term
        others = tuple(each for each in goal.facts if each != fact)
        if points(others).count or not fact.term.variables:
            without = forgetting(fact)
            then, hints = (without, {}) if fact.strict else (None, {test: without})
            yield Move("contradiction", (test,), then, hints)


def restated(goal: Goal) -> Iterator[Move]:
    """Facts without their factors of known sign, and those about integers made weak."""
    facts = tuple(_core(goal, fact) for fact in goal.facts)
    if facts != goal.facts:
        pairs = zip(goal.facts, facts, strict=True)
        whole = [
            Fact(together(new.term + 1), True) for old, new in pairs if old.strict > new.strict
        ]
        move = Move("instance", ((), (), facts, goal.term))
        yield (have(goal, whole, move) if whole else move).costing(0, final=True)


def _core(goal: Goal, fact: Fact) -> Fact:
    denominators = (int(coefficient_of(each)[0].q) for each in parts(fact.term, "add"))
    if fact.strict and is_whole(whole := together(fact.term * math.lcm(*denominators))):
        return Fact(together(whole - 1))
    coefficient, found = factors(fact.term)
    if len(found) < 2 or is_opaque(fact.term):
        return fact
    others = context(tuple(each for each in goal.facts if each != fact))
    signs = [others.range(part).sign(True) ** abs(count) for part, count in found]
    if signs.count(0) != 1 or not (last := found[signs.index(0)])[1] % 2:
        return fact
    return Fact(
        together(mul(1 if coefficient > 0 else -1, *filter(None, signs), last[0])), fact.strict
    )


def unknown_signs(goal: Goal) -> Iterator[Move]:
    """Prove the signs that would let a logarithm or a root of a product be split."""
    known, sample = context(goal.facts), points(goal.facts)
    lemmas = []
    for atom in atoms(goal.term):
        found = factors(atom.args[0])[1] if atom.op in ("log", "pow") else ()
        for part, count in found if len(found) > 1 or (found and found[0][1] != 1) else ():
            if not known.range(part).sign(False) and (sign := sample.sign(part)) and count % 2:
                lemmas.append(Fact(together(part * sign), not sample.touches(part)))
    if lemmas:
        yield have(goal, dict.fromkeys(lemmas))


def kinks(goal: Goal) -> Iterator[Move]:
    """Split into cases at the innermost abs, max or if, unless only a needless fact has one."""
    found = having(goal.term, *KINKS)
    if not found:
        smooth = tuple(fact for fact in goal.facts if not having(fact.term, *KINKS))
        if (
            smooth != goal.facts
            and points(goal.facts).count
            and is_plausible(goal._replace(facts=smooth))
        ):
            yield Move("instance", ((), (), smooth, goal.term))
        found = [each for fact in goal.facts for each in having(fact.term, *KINKS)]
    for kink in found[:1]:
        test = kink.args[0] - kink.args[1] if kink.op == "max" else kink.args[0]
        sign = points(goal.facts).sign(test)
        if sign and not points(goal.facts).touches(test):
            yield settling(goal, test)
        yield cases(goal, -test if sign < 0 and kink.op != "if" else test).costing(0, final=True)


def each_option(goal: Goal) -> Iterator[Move]:
    """A maximum on the smaller side is bounded if each of its arguments is, with no cases."""
    known = context(goal.facts)
    for largest in [each for each in having(goal.term, "max") if len(each.args) <= 4][-1:]:
        line = coefficients(goal.term, largest)
        if len(line) == 2 and known.shows(-line[1]) and known.normal(goal.term) is goal.term:
            options = (together(line[0] + line[1] * u) for u in largest.args)
            lemmas = [Fact(each, goal.strict) for each in options]
            yield have(goal, lemmas, _knockout(goal, largest.args))


def _knockout(goal: Goal, options: tuple[Term, ...]) -> Move | None:
    """Cases that leave one of the options as the largest."""
    if len(options) < 2:
        return None
    a, b, *others = options
    first, second = (_knockout(goal, (winner, *others)) for winner in (a, b))
    return Move("cases", (together(a - b),), second, {goal.term: first})


def largest_in_facts(goal: Goal) -> Iterator[Move]:
    """A bound on a maximum is a bound on each of its arguments, and so needs no cases."""
    known = context(goal.facts)
    for fact in goal.facts:
        for kink in having(fact.term, "max", "abs")[-1:]:
            line = coefficients(fact.term, kink)
            if len(line) == 2 and known.shows(-line[1]):
                options = kink.args if kink.op == "max" else (kink.args[0], -kink.args[0])
                forms = {line[0] + line[1] * u: fact.term - line[1] * (kink - u) for u in options}
                lemmas = [Fact(each, fact.strict) for each in forms]
                hints = {each: by_signs(form) for each, form in forms.items()}
                then = have(goal, lemmas, _only_new(goal, fact, lemmas), hints)
                yield Move("definition", (kink,), then, final=True)


def _only_new(goal: Goal, used: Fact, lemmas: list[Fact]) -> Sequel:
    kept = {*goal.facts, *lemmas} - {used}
    return lambda each: Move("simplify", (tuple(fact in kept for fact in each.facts),))


def equalities(goal: Goal) -> Iterator[Move]:
    """Solve for a variable, where a fact can only hold with equality."""
    known, sample = context(goal.facts), points(goal.facts)
    for fact in goal.facts:
        if fact.strict or is_opaque(fact.term) or having(fact.term, "eig"):
            continue
        is_stated = known.range(-fact.term).above_zero(False)
        # Floats cannot tell the ends of a narrow range apart.
        shared = (f.term for f in goal.facts if f.term.variables & fact.term.variables)
        is_range = all(affine(term)[1].op == "real" for term in shared)
        if not (is_stated or (sample.vanishes(fact.term) and not is_range)):
            continue
        lines = [(x, coefficients(fact.term, x)) for x in reversed(ordered(fact.term.variables))]
        linear = [(x, line) for x, line in lines if len(line) == 2]
        for x, (rest, slope) in sorted(linear, key=lambda pair: len(pair[1][1].variables)):
            if not known.sign(slope, strict=True):
                yield settling(goal, slope).costing(1)
                continue
            value, gap = known.normal(-rest / slope), fact.term / slope
            hints = {x - value: by_signs(gap), value - x: by_signs(-gap)} if is_stated else {}
            yield Move("replace", (x, value), hints=hints, final=is_stated)
        for x in fact.term.variables if len(lines) == 1 and not linear else ():
            yield from (Move("replace", (x, value)) for value in roots(known, fact.term, x))


def unwrapped(goal: Goal) -> Iterator[Move]:
    """A fact that compares two exponentials, or a variable's function with a number, solved."""
    known, sample = context(goal.facts), points(goal.facts)
    for fact in goal.facts:
        sides = sorted(parts(fact.term, "add"), key=lambda each: coefficient_of(each)[0])
        if len(sides) != 2 or not atoms(fact.term):
            continue
        a, b, found = -sides[0], sides[1], atoms(fact.term)
        if (
            all(each.op == "exp" for each in found)
            and known.shows(a, True)
            and known.shows(b, True)
        ):
            a, b = known.normal(log(a)), known.normal(log(b))
            undo = exp(b), exp(a)
        elif len(fact.term.variables) == len(found) == 1 and found[0].op == "log":
            scale = abs(coefficient_of(next(each for each in sides if each.variables))[0])
            a, b = known.normal(exp(a / scale)), known.normal(exp(b / scale))
            undo = log(b), log(a)
        else:
            continue
        if sample.count and not atoms(b - a):
            others = forgetting(fact)
            yield have(
                goal, [Fact(b - a, fact.strict)], others, {b - a: Move("increasing", undo)}
            ).costing(0, True)


def projected(goal: Goal) -> Iterator[Move]:
    """Remove a variable that only linear facts mention, by adding them in pairs."""
    for x in ordered({x for fact in goal.facts for x in fact.term.variables} - goal.term.variables):
        lines = {f: coefficients(f.term, x) for f in goal.facts if holds(f.term, x)}
        known = context(goal.facts)
        signs = {f: len(line) == 2 and known.sign(line[1], True) for f, line in lines.items()}
        lows, highs = ([f for f in lines if signs[f] == sign] for sign in (1, -1))
        if not all(signs.values()) or len(lows) * len(highs) > len(lines) + 1:
            continue
        lemmas, hints = [], {}
        for low, high in itertools.product(lows, highs):
            form = low.term * -lines[high][1] + high.term * lines[low][1]
            lemmas.append(Fact(known.normal(form), low.strict or high.strict))
            hints[lemmas[-1].term] = by_signs(form)
        yield have(goal, lemmas, forgetting(*lines), hints).costing(0, final=True)
        return


def boundaries(goal: Goal) -> Iterator[Move]:
    """Treat apart the points at which a weak fact is an equality."""
    weak = [f.term for f in goal.facts if not f.strict and not is_whole(f.term)]
    for term in sorted(weak, key=complexity)[:3]:
        if not is_opaque(goal.term + term) and points(goal.facts).seen(term):
            yield cases(goal, term)
