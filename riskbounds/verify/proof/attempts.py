"""Try to prove a claim, one combination of its sizes and choices at a time."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy

from riskbounds.checker.context import Fact
from riskbounds.checker.proofs import Statement
from riskbounds.checker.terms import make
from riskbounds.checker.work import RejectedError
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.verify.evaluation.opaque import length
from riskbounds.verify.failures import OutOfTime, time_limit
from riskbounds.verify.instance import Instance, Point
from riskbounds.verify.language.domains import Integer, Real, label
from riskbounds.verify.proof.outline import goal_text
from riskbounds.verify.proof.search import EFFORT, prove
from riskbounds.verify.proof.tactics import BISECTION
from riskbounds.verify.proof.translation import Translator, statement_of

PROOF_SECONDS = 60
"""Only a safeguard: the counted effort of a search ends it long before."""
_REACH = 100
"""Where the tails resist, the claim is tried within this distance of each finite end or of 0."""
_MOST_BISECTED, _LONGEST_GOAL = 4, 240


@dataclass
class Attempts:
    """The checked proofs of the first instances, and why the next one has none."""

    proofs: list[dict[str, Any]] = field(default_factory=list)
    reason: str = ""


def attempted(instances: Sequence[Instance]) -> Attempts:
    """It stops at the first instance that resists, as larger sizes seldom do better."""
    found = Attempts()
    for instance in instances:
        try:
            with time_limit(PROOF_SECONDS):
                proof, why_not = _proof(instance)
        except (OutOfTime, RecursionError):
            proof, why_not = None, "the search for a proof ran out of time or depth"
        if proof is None:
            done = " and ".join(each["case"] for each in found.proofs[:1] + found.proofs[1:][-1:])
            done = done.replace(" and ", " through ") if len(found.proofs) > 2 else done
            case = f"for {_case(instance)}, " if len(instances) > 1 else ""
            found.reason = f"proved for {done}; " * bool(done) + case + why_not
            break
        found.proofs.append({"case": _case(instance), **proof})
    return found


def _case(instance: Instance) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in instance.choices.items())


def _proof(instance: Instance) -> tuple[dict[str, Any] | None, str]:
    try:
        statement = statement_of(instance)
        attempt = prove(statement)
        if attempt.proof or not attempt.stalled:
            return attempt.proof, ""
        if part := _proved_part(instance, statement):
            return None, f"proved only for {part}"
        goal = goal_text(attempt.stalled, attempt.stalled.facts)
    except RejectedError as error:
        return None, f"no proof, as {error}"
    return None, "the proof stalled at " + textwrap.shorten(goal, _LONGEST_GOAL, placeholder=" …")


def _proved_part(instance: Instance, statement: Statement) -> str:
    """A bounded part of the domain, if bisection proves the claim there."""
    near = [_within_reach(side) for side in instance.sides]
    if len(near) > 2 or all(s.low.is_finite and s.high.is_finite for s in instance.sides):
        return ""
    limits: list[Fact] = []
    term = Translator({})
    for symbol, side, part in zip(instance.symbols, instance.sides, near, strict=True):
        x = make("integer" if isinstance(side, Integer) else "real", value=symbol.name)
        limits += Fact(x - term(part.low)), Fact(term(part.high) - x)
    bounded = statement._replace(assumptions=(*limits, *statement.assumptions))
    if not prove(bounded, EFFORT // 8, BISECTION).proof:
        return ""
    return ", ".join(f"{x.name} ∈ {side}" for x, side in zip(instance.symbols, near, strict=True))


def _within_reach(side: Real) -> Real:
    low = side.low if side.low.is_finite else min(side.high, 0) - _REACH
    high = side.high if side.high.is_finite else max(side.low, 0) + _REACH
    lower = "at_least" if side.has_low or side.low.is_infinite else "above"
    upper = "at_most" if side.has_high or side.high.is_infinite else "below"
    return Real(**{lower: low, upper: high})


def suspects(instance: Instance) -> list[Point]:
    """Points at which branch and bound finds a violation that is too narrow for sampling."""
    if instance.routines or not 0 < len(instance.symbols) <= _MOST_BISECTED:
        return []
    boxes = dict.fromkeys(
        Box({x: (side.low, side.high) for x, side in zip(instance.symbols, sides, strict=True)})
        for sides in (instance.sides, map(_within_reach, instance.sides))
    )
    given = [each.right - each.left for each in instance.computed.assumptions]
    excesses = [each.left - each.right for each in instance.computed.conclusions]
    results = (
        supremum(each, box, constraints=given, threshold=0, budget=25_000 // (length(each) + 10))
        for each in excesses[:_MOST_BISECTED]
        if not each.has(sympy.oo, -sympy.oo)
        for box in boxes
    )
    return [[r.witness[x] for x in instance.symbols] for r in results if r.lower > 0 and r.witness]
