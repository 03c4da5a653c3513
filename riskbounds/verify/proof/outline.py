"""Terms, goals and proofs as text for a reader."""

from collections.abc import Sequence
from typing import Any

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.means import normal
from riskbounds.checker.points import at, law_of, new_point
from riskbounds.checker.polynomials import coefficient_of
from riskbounds.checker.proofs import MOST_WORK, Step, check
from riskbounds.checker.rules import RULES
from riskbounds.checker.rules.laws import stand_ins
from riskbounds.checker.terms import Term, add, mul
from riskbounds.checker.work import budget
from riskbounds.expressions import printer
from riskbounds.expressions.nodes import Node, make
from riskbounds.expressions.translation import from_checker
from riskbounds.verify.proof.forms import parts

_LONGEST = 400
"""A term with more nodes than this, counting repeats, is not parted into sides."""
_WHERE = "; where "


def text(term: Term) -> str:
    return printer.text(from_checker(term))


def _sides(term: Term) -> tuple[list[Term], list[Term]]:
    """The summands that are added, and those that are taken away."""
    sides: tuple[list[Term], list[Term]] = [], []
    for each in parts(term, "add"):
        scale, rest = coefficient_of(mul(*parts(each, "mul")))
        sides[scale < 0].append(mul(abs(scale), rest))
    return sides


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(map(text, terms))


def relation(fact: Fact) -> str:
    if fact.term.op == "exists" and fact.strict:
        return f"{text(fact.term.args[0])} converges"
    return printer.text(_as_written(fact))


def _as_written(fact: Fact) -> Node:
    """As one formula, so that the names of its recurring parts are chosen once."""
    if fact.term.op == "least":
        x = new_point(law := law_of(fact.term), fact.term)
        body = _as_written(Fact(at(fact.term, x), fact.strict))
        return make("always", body, from_checker(x), from_checker(law))
    sides = ([fact.term], []) if fact.term.size > _LONGEST else _sides(fact.term)
    larger, smaller = (from_checker(add(*side)) for side in sides)
    if smaller.variables and not larger.variables:
        return make("lt" if fact.strict else "le", smaller, larger)
    return make("gt" if fact.strict else "ge", larger, smaller)


def goal_text(goal: Goal, known: Sequence[Fact] = ()) -> str:
    """With those of its facts that are not `known` already."""
    new = ", ".join(relation(fact) for fact in goal.facts if fact not in known)
    return relation(Fact(goal.term, goal.strict)) + (_WHERE + new if new else "")


def conditions_text(statement: Statement) -> str:
    kinds = {
        "law": "{}: every finite law",
        "function": "{}: every function on {}",
        "integer": "{} ∈ ℤ",
    }
    declared = [
        form.format(text(x), " × ".join(map(text, x.args)))
        for op, form in kinds.items()
        for x in sorted(statement.variables(), key=text)
        if x.op == op
    ]
    return ", ".join([*declared, *map(relation, statement.assumptions)])


def outline(data: Any) -> list[str]:
    """A line for each goal and one for its method, without evident goals and mere tidying."""
    statement, steps = check(data)
    given = conditions_text(statement)
    lines = [f"Claim: {' and '.join(map(relation, statement.conclusions))}"]
    lines += [f"where {given}"] * bool(given)
    with budget(2 * MOST_WORK):
        told: set[tuple[Goal, Step]] = set()
        first = _not_evident(statement.goals(), steps)
        pending = [(goal, step, statement.assumptions, "") for goal, step in reversed(first)]
        while pending:
            goal, step, known, indent = pending.pop()
            _, where, facts = goal_text(goal, known).partition(_WHERE)
            if not (left := _past_tidying(goal, step)):
                continue
            goal, step = left[0]
            lines.append(f"{indent}• {goal_text(goal, goal.facts)}{where}{facts}")
            if (goal, step) in told:
                lines.append(f"{indent}│ as above")
                continue
            told.add((goal, step))
            lines.append(f"{indent}│ {_method(goal, step)}")
            left = _following(goal, step)
            deeper = indent + "│ " * (len(left) > 1)
            pending += [(each, then, goal.facts, deeper) for each, then in reversed(left)]
    return [*lines, "The rest is evident from normal forms, signs of factors and intervals."]


def _not_evident(goals: list[Goal], steps: Sequence[Step]) -> list[tuple[Goal, Step]]:
    return [pair for pair in zip(goals, steps, strict=True) if not _is_evident(pair[1])]


def _is_evident(step: Step) -> bool:
    """Or evident at each point, as the sign of a mean often is."""
    is_routine = step.rule in ("lemma", "pointwise", "specialise", "average", "attained", "opaque")
    return step.rule == "evident" or (is_routine and all(map(_is_evident, step.steps)))


def _following(goal: Goal, step: Step) -> list[tuple[Goal, Step]]:
    return _not_evident(RULES[step.rule](goal, *step.arguments), step.steps)


def _past_tidying(goal: Goal, step: Step) -> list[tuple[Goal, Step]]:
    """The first step that does more than simplify, rename, or clear a factor of evident sign."""
    while _is_tidying(step) and len(left := _following(goal, step)) < 2:
        if not left:
            return [(goal, step)] if step.rule == "rewrite" else []
        [(goal, step)] = left
    return [(goal, step)]


def _is_tidying(step: Step) -> bool:
    if step.rule == "lemma":
        return _is_evident(step.steps[-2])
    if step.rule == "instance":
        return all(x.value == y.value for x, y in zip(*step.arguments[:2], strict=True))
    if step.rule == "rewrite":
        return step.arguments[0].op == "mul" and step.steps[-1].rule == "evident"
    return step.rule in ("simplify", "split", "specialise", "average") or (
        step.rule == "replace" and bool(step.arguments[0].args)
    )


def _method(goal: Goal, step: Step) -> str:
    a: Any = step.arguments
    match step.rule:
        case "rewrite" if step.steps[-1].rule == "evident":
            return f"as the difference is {text(a[0])}"
        case "rewrite":
            return "using " + (", ".join(map(relation, a[1])) or f"the form {text(a[0])}")
        case "cases":
            return f"by cases, as {relation(Fact(a[0], True))} or not"
        case "contradiction":
            return f"as no point meets the conditions: {relation(Fact(a[0], True))} holds and fails"
        case "replace":
            return f"as {text(a[0])} = {text(a[1])}"
        case "instance" if a[0]:
            pairs = zip(a[0], a[1], strict=True)
            return "with " + ", ".join(f"{text(x)} = {text(value)}" for x, value in pairs)
        case "increasing":
            names = {"log": "logarithms", "exp": "exponentials", "pow": f"the power {a[0].value}"}
            return f"by taking {names[a[0].op]} of both sides"
        case "minimum":
            return f"as the difference is least {'as' if a[4] else 'at'} {text(a[0])} " + (
                f"{'→' if a[4] else '='} {text(a[1])}, by the sign of its derivative"
            )
        case "concave":
            return f"as the difference is concave in {text(a[0])} from {text(a[1])} to {text(a[2])}"
        case "induction":
            return f"by induction on {text(a[0])}, from {text(a[1])}"
        case "definition" | "eigenvector":
            return f"by the definition of {text(a[0])}"
        case "stirling":
            return f"by Stirling's series for {text(a[0])}, to {text(a[1])} Bernoulli terms"
        case "split":
            return f"by splitting {text(a[0])} at {text(a[1])}"
        case "primitives":
            return f"by bounding {text(a[0])} with the gains of {_listed([*dict.fromkeys(a[2:])])}"
        case "power_series":
            return f"by the series of {text(a[1])}, with {text(a[3])} times a term as its remainder"
        case "bisect":
            return f"by interval arithmetic on {a[0].count(())} pieces"
        case "quadrature":
            return f"as Arb's integrator puts {text(a[0])} near {float(a[1].value):.12g}"
        case "rayleigh":
            return f"by Rayleigh's bounds for the vector ({_listed(a[1])})"
        case "lemma":
            return f"by way of {relation(a[0])}"
        case "cite":
            return f"by the lemma that {' and '.join(map(relation, a[1]))}"
        case "pointwise":
            return f"as it holds at each point {text(a[0])}"
        case "attained":
            return f"as {text(a[0])} is taken at some point {text(a[1])}"
        case "opaque":
            numbers = stand_ins(*(normal(term) for term in (goal.term, *(f.term for f in a[0]))))
            named = ", ".join(f"{text(x)} = {text(term)}" for term, x in numbers.items())
            return f"for any numbers in the place of {named}" if named else "with fewer conditions"
        case "diagonalise":
            return "in a basis that makes " + ("two matrices" if a[3] else "a matrix") + " diagonal"
    return {
        "instance": "with its conditions restated",
        "align": "in a basis whose first axes span the vectors",
        "spectrum": "as the eigenvalues are in order, and sum to the trace",
        "weyl": "by Weyl's inequalities",
        "proper": "as the integrand is continuous",
        "exponential_series": "by the series of exp",
    }[step.rule]
