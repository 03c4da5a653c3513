"""Steps of logic and algebra."""

from riskbounds.checker.calculus import Goal, defined
from riskbounds.checker.context import Fact, context
from riskbounds.checker.terms import VARIABLES, Term, is_whole, substitute
from riskbounds.checker.work import require


def evident(goal: Goal) -> list[Goal]:
    """The sign follows from the facts by interval arithmetic and the signs of factors."""
    require(context(goal.facts).shows(goal.term, goal.strict), "the sign is not evident")
    return []


def simplify(goal: Goal, kept: tuple[bool, ...]) -> list[Goal]:
    """Put the term and the facts that are `kept` in normal form, and forget the other facts."""
    known = context(goal.facts)
    pairs = zip(goal.facts, kept, strict=True)
    facts = dict.fromkeys(
        Fact(known.normal(term), strict) for (term, strict), keep in pairs if keep
    )
    ordered = sorted(facts, key=lambda fact: (fact.term.size, fact.term.key, fact.strict))
    return [Goal(tuple(ordered), known.normal(goal.term), goal.strict)]


def rewrite(goal: Goal, form: Term, lemmas: tuple[Fact, ...]) -> list[Goal]:
    """Prove the lemmas, and go on with them and with an equal form of the term."""
    informed = goal.given(*lemmas)
    require(context(informed.facts).equal(goal.term, form), "two terms are not evidently equal")
    return [
        *defined(goal, *(lemma.term for lemma in lemmas)),
        *(goal.asking(*lemma) for lemma in lemmas),
        *defined(informed, form),
        informed.asking(form, goal.strict),
    ]


def cases(goal: Goal, test: Term) -> list[Goal]:
    """Either test > 0 or test ≤ 0."""
    return [*defined(goal, test), goal.given(Fact(test, True)), goal.given(Fact(-test))]


def contradiction(goal: Goal, test: Term) -> list[Goal]:
    """No point meets the facts, as both test > 0 and test ≤ 0 follow from them."""
    return [*defined(goal, test), goal.asking(test, strict=True), goal.asking(-test)]


def replace(goal: Goal, old: Term, new: Term) -> list[Goal]:
    """Prove that old = new, and put the one for the other everywhere."""
    equal = [goal.asking(old - new), goal.asking(new - old)]
    return [*defined(goal, old, new), *equal, substituted(goal, {old: new})]


def instance(
    goal: Goal,
    variables: tuple[Term, ...],
    values: tuple[Term, ...],
    facts: tuple[Fact, ...],
    term: Term,
) -> list[Goal]:
    """The goal is the lemma "these facts give this term's sign", at these values of variables."""
    changes = dict(zip(variables, values, strict=True))
    for x, value in changes.items():
        require(x.op in VARIABLES, "only a variable takes a value")
        require(x.op == "real" or is_whole(value), "an integer must take an integer value")
    lemma = Goal(facts, term, goal.strict)
    here = substituted(lemma, changes)
    require(context(goal.facts).equal(goal.term, here.term), "the goal is not that instance")
    premises = [goal.asking(*fact) for fact in here.facts]
    return [*defined(goal, *values, *here.terms()), *premises, lemma]


def increasing(goal: Goal, larger: Term, smaller: Term) -> list[Goal]:
    """b ≥ a follows from f(b) ≥ f(a), where f is exp, log, or a positive power and b ≥ 0."""
    require((larger.op, larger.value) == (smaller.op, smaller.value), "the functions differ")
    is_power = larger.op == "pow" and larger.value > 0
    require(is_power or larger.op in ("exp", "log"), "the function is not increasing")
    [b], [a] = larger.args, smaller.args
    require(context(goal.facts).equal(goal.term, b - a), "the goal does not compare those sides")
    signs = [goal.asking(b)] if is_power else []
    return [*defined(goal, larger, smaller), *signs, goal.asking(larger - smaller, goal.strict)]


def substituted(goal: Goal, changes: dict[Term, Term]) -> Goal:
    facts = dict.fromkeys(Fact(substitute(term, changes), strict) for term, strict in goal.facts)
    return Goal(tuple(facts), substitute(goal.term, changes), goal.strict)


def equality(a: Term, b: Term) -> tuple[Fact, Fact]:
    return Fact(a - b), Fact(b - a)
