"""Try to prove a claim, one combination of its sizes and choices at a time."""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from riskbounds.checker.work import RejectedError
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.expressions.nodes import INFINITY, ZERO
from riskbounds.expressions.terms import Scalar
from riskbounds.expressions.translation import Translation, from_checker
from riskbounds.verify.arguments import argued, needs_argument
from riskbounds.verify.description import case
from riskbounds.verify.failures import OutOfTime, time_limit
from riskbounds.verify.instance import Instance, Point, Trace
from riskbounds.verify.language.domains import Real
from riskbounds.verify.proof.general.following import Stall, StalledError
from riskbounds.verify.proof.outline import goal_text
from riskbounds.verify.proof.search import EFFORT, accepted, prove
from riskbounds.verify.proof.tactics import BISECTION
from riskbounds.verify.statements import statement_of

PROOF_SECONDS = 60
"""Only a safeguard: the counted effort of a search ends it long before."""
_REACH = 100
"""Where the tails resist, the claim is tried within this distance of each finite end or of 0."""
_MOST_BISECTED, _LONGEST_GOAL = 4, 240


@dataclass
class Attempts:
    """The checked proofs of the first traces, and why the next one has none.

    Where steps were followed, `stall` has the rest of the reason.
    """

    proofs: list[dict[str, Any]] = field(default_factory=list)
    reason: str = ""
    stalled: Trace | None = None
    stall: Stall | None = None


def attempted(traces: Sequence[Trace]) -> Attempts:
    """It stops at the first trace that resists, as larger sizes seldom do better."""
    found = Attempts()
    for trace in traces:
        proof, why_not = None, ""
        try:
            with time_limit(PROOF_SECONDS):
                proof, why_not = _proof(trace)
        except StalledError as error:
            found.stall = error.stall
        except RejectedError as error:
            why_not = f"no proof, as {error}"
        except (OutOfTime, RecursionError):
            why_not = "the search for a proof ran out of time or depth"
        if proof is None:
            done = " and ".join(each["case"] for each in found.proofs[:1] + found.proofs[1:][-1:])
            done = done.replace(" and ", " through ") if len(found.proofs) > 2 else done
            where = f"for {case(trace)}, " if len(traces) > 1 else ""
            found.reason = f"proved for {done}; " * bool(done) + where + why_not
            found.stalled = trace
            break
        found.proofs.append({"case": case(trace), **proof})
    return found


def _proof(trace: Trace) -> tuple[dict[str, Any] | None, str]:
    if needs_argument(trace):
        return accepted(argued(trace)), ""
    attempt = prove(statement_of(trace))
    if attempt.proof or not attempt.stalled:
        return attempt.proof, ""
    if part := _proved_part(trace):
        return None, f"proved only for {part}"
    goal = goal_text(attempt.stalled, attempt.stalled.facts)
    return None, "the proof stalled at " + textwrap.shorten(goal, _LONGEST_GOAL, placeholder=" …")


def _proved_part(instance: Trace) -> str:
    """A bounded part of the domain, if bisection proves the claim there."""
    near = dict(zip(instance.variables, map(_within_reach, instance.sides), strict=True))
    if len(near) > 2 or all(_is_bounded(side) for side in instance.sides):
        return ""
    limits = [relation for x, side in near.items() for relation in side.limits(x)]
    if not prove(statement_of(instance, limits), EFFORT // 8, BISECTION).proof:
        return ""
    return ", ".join(f"{x.value} ∈ {side}" for x, side in near.items())


def _is_bounded(side: Real) -> bool:
    return side.low is not -INFINITY and side.high is not INFINITY


def _within_reach(side: Real) -> Real:
    low, high = Scalar(side.low), Scalar(side.high)
    lower = "at_least" if side.has_low or side.low is -INFINITY else "above"
    upper = "at_most" if side.has_high or side.high is INFINITY else "below"
    first = min(high, Scalar(ZERO)) - _REACH if side.low is -INFINITY else low
    last = max(low, Scalar(ZERO)) + _REACH if side.high is INFINITY else high
    return Real(**{lower: first, upper: last})


def suspects(instance: Instance) -> Iterator[Point]:
    """Points at which branch and bound finds a violation that is too narrow for sampling."""
    if instance.routines or not 0 < len(instance.variables) <= _MOST_BISECTED:
        return
    with contextlib.suppress(RejectedError):
        term = Translation()
        variables = [term(x) for x in instance.variables]
        boxes = dict.fromkeys(
            Box({x: (term(s.low), term(s.high)) for x, s in zip(variables, sides, strict=True)})
            for sides in (instance.sides, map(_within_reach, instance.sides))
        )
        given = [term(each.args[1] - each.args[0]) for each in instance.given]
        for relation in instance.claimed[:_MOST_BISECTED]:
            excess = term(relation.args[0] - relation.args[1])
            for box in boxes if len(term.variables) == len(variables) else ():
                work = 25_000 // (excess.size + 10)
                found = supremum(excess, box, constraints=given, threshold=0, budget=work)
                if found.lower > 0 and found.witness:
                    point = tuple(from_checker(found.witness[x]) for x in variables)
                    yield from [point] * instance.contains(point)
