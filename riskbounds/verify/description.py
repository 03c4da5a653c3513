"""What a report says that a claim claims: its domain, its assumptions and its formula."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from riskbounds.expressions.names import name_latex
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.printer import printed, text
from riskbounds.report.latex import escape_latex
from riskbounds.verify.every_size import EverySize
from riskbounds.verify.instance import Trace
from riskbounds.verify.language.arrays import ANY_SIZE
from riskbounds.verify.language.domains import label
from riskbounds.verify.language.unsized import AnyArray, unsized
from riskbounds.verify.verdicts import conditions

_LONGEST = 400
"""Past this many characters, one size's assumptions stand for those of the others."""


def described(variables: Mapping[str, Any], traces: Sequence[Trace]) -> dict[str, Any]:
    """The fields of a verdict that state the claim."""
    live = [each for each in traces if not each.ruled_out]
    assumptions, excluded = _assumed(live), [case(each) for each in traces if each.ruled_out]
    domain = ", ".join(_ranges(variables, traces))
    return (_stated(live) if live else {}) | {
        "domain": (domain + conditions(assumptions, excluded)).removeprefix("; "),
        "assumptions": tuple(assumptions),
        "excluded": tuple(excluded),
    }


def _ranges(variables: Mapping[str, Any], traces: Sequence[Trace]) -> Iterator[str]:
    general = next((each for each in traces if isinstance(each, EverySize)), None)
    left_open = general.sizes.open if general else unsized(variables)
    for name, domain in variables.items():
        is_set = name not in left_open or isinstance(left_open[name], AnyArray)
        yield f"{name} ∈ {domain}" if is_set else f"{name}: {left_open[name]}"
    if any(isinstance(each, AnyArray) and each.size == ANY_SIZE for each in left_open.values()):
        yield f"every dimension {ANY_SIZE}"


def case(trace: Trace) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in trace.choices.items())


def _clause(condition: Node) -> str:
    """In brackets if an "and" beside it could be misread."""
    return f"({text(condition)})" if condition.op in ("or", "implies") else text(condition)


def _stated(traces: Sequence[Trace]) -> dict[str, Any]:
    """The last trace, which is the one that failed if any did. It is named if they differ."""
    formulas = [" and ".join(dict.fromkeys(map(_clause, each.conclusions))) for each in traces]
    premises = {tuple(map(text, each.assumptions)) for each in traces}
    is_general = len(traces) > 1 and len({*formulas}) == len(premises) == 1
    is_named = bool(traces[-1].choices) and not is_general
    formula = formulas[-1] + f" (where {case(traces[-1])})" * is_named
    return {"formula": formula, "latex": tuple(_lines(traces[-1], is_named))}


def _lines(trace: Trace, is_named: bool) -> Iterator[str]:
    if is_named:
        choices = trace.choices.items()
        chosen = (f"${name_latex(name)}$ = {escape_latex(label(x))}" for name, x in choices)
        yield f"For instance, where {', '.join(chosen)}:"
    if trace.assumptions:
        yield f"If {', and '.join(printed(each).latex for each in trace.assumptions)}, then"
    yield from dict.fromkeys(printed(each).latex for each in trace.conclusions)


def _assumed(traces: Sequence[Trace]) -> list[str]:
    """Conditions that all the traces share, then each one's own with its sizes and choices."""
    lists = [list(dict.fromkeys(map(_clause, each.assumptions))) for each in traces]
    shared = [item for each in lists[:1] for item in each if all(item in other for other in lists)]
    own = [
        [f"{item} (where {case(trace)})" for item in items if item not in shared]
        for trace, items in zip(traces, lists, strict=True)
    ]
    every = [item for items in own for item in items]
    is_short = sum(map(len, every)) <= _LONGEST or len(every) == len(own[-1])
    return shared + (every if is_short else [*own[-1], "the like elsewhere"])
