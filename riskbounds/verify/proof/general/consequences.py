"""What follows at once from a goal's facts: at its points, in the mean, and of each mean's range.

These are only offers. The few that a proof uses are derived then.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from riskbounds.checker.calculus import Goal
from riskbounds.checker.context import Fact, context
from riskbounds.checker.means import normal
from riskbounds.checker.points import at, law_of, new_point, over
from riskbounds.checker.ranges import WHOLE, Range
from riskbounds.checker.rules import laws
from riskbounds.checker.terms import ONE, Term, add, fits, mul, substitute
from riskbounds.checker.work import remembered
from riskbounds.verify.proof.forms import having, parts
from riskbounds.verify.proof.samples import is_plausible

_LARGEST_END, _MOST_EVENTS = 1000, 6


class Origin(NamedTuple):
    """The step that gives a fact, and the fact that it starts from."""

    rule: str
    arguments: tuple[Any, ...]
    parent: Fact | None = None


Offers: TypeAlias = dict[Fact, Origin | None]
"""A goal's own facts have no derivation."""


def consequences(goal: Goal) -> Offers:
    """The newest facts come last."""
    offers = _specialised(goal.facts, _points(*goal.terms()))
    for fact in [each for each in offers if each.term.op == "least"]:
        offers.setdefault(_averaged(fact), Origin("average", (fact,), fact))
    simple = tuple(fact for fact in goal.facts if _is_simple(fact))
    stated = [goal.term, *(fact.term for fact in offers if fact.term.op != "least")]
    written, sorted_out = _means(stated), _means(map(normal, stated))
    lemmas = [fact for mean in (*sorted_out, *written) for fact in _limits(mean, simple)]
    lemmas += [fact for mean in sorted_out for fact in _without_density(mean, simple)]
    weighers = _weighers(_means([goal.term]), simple)
    for fact in (each for each in offers if each.term.op == "least" and each not in simple):
        lemmas += _partly_averaged(fact, _points(*goal.terms()), weighers)
    lemmas += _between_events(sorted_out, simple)
    return {fact: Origin("lemma", (fact,)) for fact in lemmas} | offers


def _means(terms: Iterable[Term]) -> list[Term]:
    return [each for each in laws.stand_ins(*terms) if each.op == "mean"]


def _points(*terms: Term) -> tuple[Term, ...]:
    found = {x for term in terms for x in term.variables if x.op == "point"}
    return tuple(sorted(found, key=lambda x: (x.value, x.key)))


@remembered
def _averaged(fact: Fact) -> Fact:
    [goal] = laws.average(Goal((fact,), ONE), fact)
    return goal.facts[-1]


def _specialised(facts: Sequence[Fact], points: Sequence[Term]) -> Offers:
    offers: Offers = {}

    def offer(fact: Fact, derivation: Origin | None) -> None:
        if offers.setdefault(fact, derivation) is derivation and fact.term.op == "least":
            for x in (each for each in points if fits(each, law_of(fact.term))):
                offer(Fact(_at(fact.term, x), fact.strict), Origin("specialise", (fact, x), fact))

    for fact in facts:
        offer(fact, None)
    return offers | dict.fromkeys(facts)


_at = remembered(at)


def _innermost(term: Term) -> Term:
    return _innermost(term.args[0]) if term.op == "least" else term


@remembered
def _is_simple(fact: Fact) -> bool:
    """Whether it limits one value at every point, or is a small relation between numbers."""
    body = _innermost(fact.term)
    is_small = len(laws.stand_ins(body)) <= 1 and len(having(body, "mul", "add", "pow")) <= 6
    return is_small and not _points(fact.term)


@remembered
def densities(facts: tuple[Fact, ...]) -> frozenset[Term]:
    """The functions whose mean is known to be at least a number."""
    sums = (parts(_innermost(fact.term), "add") for fact in facts)
    means = (each[0] for each in sums if len(each) == 2 and each[1].op == "number")
    bodies = (mean.args[0] for mean in means if mean.op == "mean")
    return frozenset(body.args[0] for body in bodies if body.op == "apply")


def weighted(body: Term, facts: tuple[Fact, ...]) -> tuple[Term, Term]:
    """A density or 1, and the rest of the product."""
    factors = list(parts(body, "mul"))
    for index, factor in enumerate(factors):
        if factor.op == "apply" and factor.args[0] in densities(facts) and len(factors) > 1:
            return factor, mul(*factors[:index], *factors[index + 1 :])
    return ONE, body


def _opened(mean: Term, facts: tuple[Fact, ...]) -> tuple[Term, Term, Term]:
    x = new_point(law_of(mean), mean)
    return x, *weighted(at(mean, x), facts)


@remembered
def _limits(mean: Term, facts: tuple[Fact, ...]) -> list[Fact]:
    x, weight, body = _opened(mean, facts)
    found = []
    for gap, strict in _gaps(body, _span(body, facts)):
        if strict and weight is not ONE:
            # A density may be 0, so a positive mean rests on the least value.
            least = over("least", x, gap)
            found += [Fact(least, True), Fact(over("mean", x, weight * (gap - least)))]
        found.append(Fact(over("mean", x, weight * gap), strict and weight is ONE))
    factors = parts(body, "mul")
    for index, factor in enumerate(factors if len(factors) > 1 else ()):
        # One factor's limits, where the rest has a sign.
        rest = mul(*factors[:index], *factors[index + 1 :])
        if x in factor.variables & rest.variables and _span(rest, facts).above_zero(False):
            gaps = _gaps(factor, _span(factor, facts))
            found += [Fact(over("mean", x, weight * rest * gap)) for gap, _ in gaps]
    return found


def _gaps(term: Term, span: Range) -> Iterator[Fact]:
    """That it lies between its ends if they are simple fractions, or else whole numbers."""
    for sign, side in (1, span), (-1, -span):
        if abs(side.low) < _LARGEST_END:
            low = float(side.low)
            near = Fraction(low).limit_denominator(_LARGEST_END)
            end = fmpq(*near.as_integer_ratio()) if abs(near - low) < 1e-14 else math.floor(low)
            yield Fact(sign * term - end, bool(side.low > end or side.open_low))


@remembered
def _span(term: Term, facts: tuple[Fact, ...]) -> Range:
    names = laws.stand_ins(term)
    known = context(_about(names, facts))
    plain = substitute(term, names)
    return known.range(plain) & known.range(known.normal(plain)) if plain.size < 500 else WHOLE


def _about(names: Mapping[Term, Term], facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
    """What the facts say of the numbers that stand for some values and means."""
    offered = _specialised(facts, _points(*names))
    known = (fact for fact in offered if laws.stand_ins(fact.term).keys() <= names.keys())
    found = [Fact(substitute(term, names), strict) for term, strict in known]
    for mean, name in names.items():
        if mean.op != "apply":
            found += _gaps(name, _span(_opened(mean, facts)[2], facts))
    return tuple(found)


@remembered
def _without_density(mean: Term, facts: tuple[Fact, ...]) -> list[Fact]:
    """Where nothing but a density holds its point, that point drops out of a nested mean."""
    points, factors = list[Term](), [mean]
    while inner := [f for f in factors if f.op == "mean" and f.variables & densities(facts)]:
        points.append(new_point(law_of(inner[0]), mean, *points))
        factors.remove(inner[0])
        factors += parts(at(inner[0], points[-1]), "mul")
    weight, rest = weighted(mul(*factors), facts)
    found = []
    for w in weight.args[1:] if len(points) > 1 else ():
        if w in points and w not in rest.variables:
            gaps = [sign * rest * (over("mean", w, weight) - 1) for sign in (1, -1)]
            for x in reversed([each for each in points if each is not w]):
                gaps = [over("mean", x, gap) for gap in gaps]
            found += gaps
    return [*map(Fact, found)]


def _partly_averaged(
    fact: Fact, points: Sequence[Term], weighers: Sequence[Term]
) -> Iterator[Fact]:
    """A fact's mean at a later point that is open, and its mean under each posterior."""
    x = new_point(law := law_of(fact.term), fact.term, *points)
    body = at(fact.term, x)
    for y in points if body.op == "least" else ():
        if fits(y, law_of(body)):
            yield Fact(over("mean", x, at(body, y)), fact.strict)
    for weigher in (each for each in weighers if law_of(each) is law and body.op != "least"):
        yield Fact(over("mean", x, at(weigher, x) * body))


def _weighers(means: Sequence[Term], facts: tuple[Fact, ...]) -> list[Term]:
    """The means of the densities under which these means are taken."""
    opened = (_opened(mean, facts) for mean in means)
    return list(dict.fromkeys(over("mean", x, w) for x, w, _ in opened if w is not ONE))


def _between_events(means: Sequence[Term], facts: tuple[Fact, ...]) -> Iterator[Fact]:
    """That one event implies another, its complement, or one of two others, where that seems so."""
    events = [mean for mean in means if _opened(mean, facts)[2].op == "if"][:_MOST_EVENTS]
    groups = (*itertools.combinations(events, 2), *itertools.combinations(events[:4], 3))
    for group in (each for each in groups if len({*map(law_of, each)}) == 1):
        yield from _related(group, facts)


@remembered
def _related(events: tuple[Term, ...], facts: tuple[Fact, ...]) -> list[Fact]:
    x = new_point(law_of(events[0]), *events)
    weights, held = zip(*(weighted(at(each, x), facts) for each in events), strict=True)
    total, found = add(*held), []
    gaps = [total - 2 * each for each in held] + [total - 1, 1 - total] * (len(held) == 2)
    for gap in gaps if len(set(weights)) == 1 else ():
        names = laws.stand_ins(form := normal(gap))
        if is_plausible(Goal(_about(names, facts), substitute(form, names))):
            found.append(Fact(over("mean", x, weights[0] * gap)))
    return found
