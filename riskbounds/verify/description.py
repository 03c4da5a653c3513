"""What a report says that a claim claims: its domain, its assumptions and its formula."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from riskbounds.expressions.names import name_latex
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.printer import printed, text
from riskbounds.report.latex import escape_latex
from riskbounds.verify.instance import Instance
from riskbounds.verify.language.domains import Choice, Domain, label
from riskbounds.verify.verdicts import conditions

_LONGEST = 400
"""Past this many characters, one size's assumptions stand for those of the others."""


def described(
    variables: Mapping[str, Domain | Choice], instances: Sequence[Instance]
) -> dict[str, Any]:
    """The fields of a verdict that state the claim."""
    live = [each for each in instances if not each.ruled_out]
    assumptions, excluded = _assumed(live), [case(each) for each in instances if each.ruled_out]
    domain = ", ".join(f"{name} ∈ {domain}" for name, domain in variables.items())
    return (_stated(live) if live else {}) | {
        "domain": (domain + conditions(assumptions, excluded)).removeprefix("; "),
        "assumptions": tuple(assumptions),
        "excluded": tuple(excluded),
    }


def case(instance: Instance) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in instance.choices.items())


def _clause(condition: Node) -> str:
    """In brackets if an "and" beside it could be misread."""
    return f"({text(condition)})" if condition.op in ("or", "implies") else text(condition)


def _stated(instances: Sequence[Instance]) -> dict[str, Any]:
    """The last instance, which is the one that failed if any did. It is named if they differ."""
    formulas = [" and ".join(dict.fromkeys(map(_clause, each.conclusions))) for each in instances]
    premises = {tuple(map(text, each.assumptions)) for each in instances}
    is_general = len(instances) > 1 and len({*formulas}) == len(premises) == 1
    is_named = bool(instances[-1].choices) and not is_general
    formula = formulas[-1] + f" (where {case(instances[-1])})" * is_named
    return {"formula": formula, "latex": tuple(_lines(instances[-1], is_named))}


def _lines(instance: Instance, is_named: bool) -> Iterator[str]:
    if is_named:
        choices = instance.choices.items()
        chosen = (f"${name_latex(name)}$ = {escape_latex(label(x))}" for name, x in choices)
        yield f"For instance, where {', '.join(chosen)}:"
    if instance.assumptions:
        yield f"If {', and '.join(printed(each).latex for each in instance.assumptions)}, then"
    yield from dict.fromkeys(printed(each).latex for each in instance.conclusions)


def _assumed(instances: Sequence[Instance]) -> list[str]:
    """Conditions that all the instances share, then each one's own with its sizes and choices."""
    lists = [list(dict.fromkeys(map(_clause, each.assumptions))) for each in instances]
    shared = [item for each in lists[:1] for item in each if all(item in other for other in lists)]
    own = [
        [f"{item} (where {case(instance)})" for item in items if item not in shared]
        for instance, items in zip(instances, lists, strict=True)
    ]
    every = [item for items in own for item in items]
    is_short = sum(map(len, every)) <= _LONGEST or len(every) == len(own[-1])
    return shared + (every if is_short else [*own[-1], "the like elsewhere"])
