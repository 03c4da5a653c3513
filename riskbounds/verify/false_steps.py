"""Where a user's proof goes wrong: at its first false step, or else where it stalled."""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from riskbounds.core.errors import InputError
from riskbounds.expressions.nodes import Node, make
from riskbounds.expressions.printer import text
from riskbounds.expressions.terms import as_node
from riskbounds.verify.arguments import chosen
from riskbounds.verify.branches import branches
from riskbounds.verify.counterexamples import CounterexampleSearch
from riskbounds.verify.instance import Instance, Trace, stated
from riskbounds.verify.language.arrays import Symmetric, Vector
from riskbounds.verify.language.domains import Real
from riskbounds.verify.language.matrices import as_matrix
from riskbounds.verify.language.steps import Assertion, LemmaCall, Pointwise, Supposition, UserStep
from riskbounds.verify.language.unsized import AnyArray, unsized
from riskbounds.verify.proof.general.following import ASSUMPTION, ITSELF, VALUE, Stall
from riskbounds.verify.proof.outline import goal_text
from riskbounds.verify.verdicts import located

_CASES, _MOST_PLACES, _LONGEST = 500, 3, 240


class _Place(NamedTuple):
    """A step, at some points of the laws around it and under the premises around it."""

    path: tuple[int, ...]
    step: UserStep
    points: dict[str, str]
    premises: tuple[Node, ...]

    def named(self) -> str:
        line = f" (line {self.step.line})" if self.step.line else ""
        return f"step {'.'.join(map(str, self.path))}{line}"


def _places(steps: Sequence[UserStep], outer: _Place | None = None) -> Iterator[_Place]:
    for number, step in enumerate(steps, 1):
        here = _Place((number,), step, {}, ())
        here = outer._replace(path=(*outer.path, number), step=step) if outer else here
        yield here
        if isinstance(step, Supposition):
            yield from _places(step.steps, here._replace(premises=(*here.premises, step.premise)))
        if isinstance(step, Pointwise):
            for point, inner in step.cases:
                at = here.points | {step.name: str(point)}
                yield from _places(inner, here._replace(points=at))


def why_stalled(trace: Trace, stall: Stall, instances: Sequence[Instance], seed: int) -> str:
    """The steps before the stall are proved. That one and those after it are attacked in turn."""
    places = list(_places(trace.steps))
    for path in dict.fromkeys(
        each.path for each in places if stall.path and each.path >= stall.path
    ):
        for instance in instances:
            if found := _refuted(instance, path, seed):
                return found
    place = next((each for each in places if each.path == stall.path), None)
    return _stalled(place, stall, bool(trace.steps))


def _refuted(instance: Instance, path: tuple[int, ...], seed: int) -> str:
    places = [each for each in _places(instance.steps) if each.path == path]
    # The points of a law are alike, so a few of them stand for all.
    for place in places[: _MOST_PLACES - 1] + places[_MOST_PLACES - 1 :][-1:]:
        with contextlib.suppress(InputError):
            for opening, condition in _demands(place.step):
                asked = instance.asking(place.premises, condition)
                for branch in branches(asked):
                    search = CounterexampleSearch(branch, _CASES, seed)
                    search.survey()
                    if not search.failure:
                        search.climb()
                    if found := search.failure or (search.trouble if search.is_undefined else None):
                        witness = located(place.points | asked.shown(found.point))
                        outcome = "is false" if search.failure else "has no value"
                        return f"{place.named()}{opening} {outcome} at {witness}: {found.detail}"
    return ""


def _demands(step: UserStep) -> Iterator[tuple[str, Node]]:
    """What must hold for the step to stand, each with the words that introduce it."""
    if isinstance(step, Assertion):
        yield "", step.condition
    if isinstance(step, LemmaCall):
        claim, arguments = step.claim, {**step.arguments, **chosen(step)}
        general = {n: d for n, d in unsized(claim.variables).items() if not isinstance(d, AnyArray)}
        for name, domain in claim.variables.items():
            found: list[Node] = []
            if name in general:
                found = general[name].conditions(arguments[name], arguments)
            elif isinstance(domain, Real):
                found = domain.limits(as_node(arguments[name]))
            elif isinstance(domain, Vector):
                found = domain.constraints(as_matrix(arguments[name]).nodes)
            elif isinstance(domain, Symmetric):
                values = as_matrix(arguments[name]).eigenvals()
                found = [r for each in values for r in domain.spectrum.limits(each.node)]
            if found:
                what = f"{name} is {general[name]}" if name in general else f"{name} ∈ {domain}"
                yield _whose(claim, what.replace("every", "a", 1)), make("and", *found)
        if assumptions := stated(claim.function(**arguments))[1]:
            yield f" cites {claim.id}, whose assumption", make("and", *assumptions)


def _whose(claim: Any, assumption: str) -> str:
    return f" cites {claim.id}, whose assumption that {assumption}"


def _stalled(place: _Place | None, stall: Stall, has_steps: bool) -> str:
    goal = _short(goal_text(stall.goal, stall.goal.facts)) if stall.goal else ""
    subject = place.named() if place else "the conclusion"
    if place and isinstance(place.step, LemmaCall):
        subject += f" cites {place.step.claim.id}"
        if stall.part in (ASSUMPTION, VALUE):
            return (
                f"{subject}, which needs {goal}: that was not refuted, and the proof stalled there"
            )
        return f"{subject}, but {stall.part}"
    if stall.part == VALUE:
        return f"{subject} has a value only if {goal}, and the proof stalled there"
    if stall.part != ITSELF:
        return f"no proof of {subject}, as {stall.part}"
    if place:
        written = _short(text(place.step.condition)) if isinstance(place.step, Assertion) else goal
        return f"{subject} was not refuted, and the proof stalled at {written}"
    if has_steps:
        return "every step is proved, and the proof stalled at the conclusion"
    return "the proof stalled at the conclusion: give it steps, with `using`"


def _short(formula: str) -> str:
    return textwrap.shorten(formula, _LONGEST, placeholder=" …")
