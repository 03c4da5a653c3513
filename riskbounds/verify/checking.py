"""From a claim to its verdict: sampling never proves, and rounding never refutes."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.verify.attempts import Attempts, attempted
from riskbounds.verify.cases import ClaimCase
from riskbounds.verify.counterexamples import CounterexampleSearch
from riskbounds.verify.description import described
from riskbounds.verify.failures import OutOfTime, explained, time_limit
from riskbounds.verify.false_steps import why_stalled
from riskbounds.verify.instance import Instance, Trace
from riskbounds.verify.judging import Judgement, Outcome, judge
from riskbounds.verify.language.domains import Choice, Domain
from riskbounds.verify.language.unsized import Unsized
from riskbounds.verify.verdicts import Verdict, method_of

SEARCH_SECONDS = 120
_UNSEARCHED = "no size is small enough to search and meets the assumptions"

_Fields = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Specification:
    """What is claimed, and how it is to be checked."""

    function: Callable[..., Any]
    variables: Mapping[str, Domain | Choice | Unsized]
    id: str
    source: str
    statement: str
    expected: str
    witness: Mapping[str, Any] | None
    prove: bool
    cases: int | None


def check(claim: Specification, seed: int) -> Verdict:
    """A claim that raises an exception is inconclusive, so that the rest of a run is not lost."""
    traces: list[Trace] = []
    try:
        fields = _settled(claim, seed, traces)
    except OutOfTime:
        fields = _inconclusive(f"the budget of {SEARCH_SECONDS} s ran out")
    except (Exception, SystemExit) as error:
        code = getattr(inspect.unwrap(claim.function), "__code__", None)
        fields = _inconclusive(explained(error, code.co_filename if code else claim.id))
    return Verdict(
        id=claim.id,
        source=claim.source,
        statement=claim.statement,
        expected=claim.expected,
        **described(claim.variables, traces),
        **fields,
    )


def _settled(claim: Specification, seed: int, traces: list[Trace]) -> _Fields:
    """Each trace joins `traces` once it is built, so that any verdict can state it."""
    cases: list[ClaimCase] = []

    def refutation(case: ClaimCase) -> _Fields:
        del traces[cases.index(case) + 1 :]
        return next(_refuted(s.instance, s.failure, "search") for s in case.searches if s.failure)

    with time_limit(SEARCH_SECONDS):
        if claim.witness is not None:
            return _supplied(claim, claim.witness, seed, traces)
        for choices in _combinations(claim):
            cases.append(case := ClaimCase(claim.function, claim.variables, choices, seed))
            traces.append(case.trace)
            if case.search(claim.cases):
                return refutation(case)
        tightness = [each for search in _searches(cases) if (each := search.tightness())]
    refusal = next((case.refusal for case in cases if case.refusal), None)
    can_prove = claim.prove and not refusal and not any(s.is_undefined for s in _searches(cases))
    attempts = attempted(traces) if can_prove else Attempts()
    unproved = cases[len(attempts.proofs) :]
    with time_limit(SEARCH_SECONDS):
        for case in cases:
            if (case in unproved or case.is_vacuous()) and case.search(claim.cases, larger=True):
                return refutation(case)
        fields = _standing(cases, attempts)
        for case in unproved:
            if case.look_closely(bisect=case.trace is attempts.stalled):
                return refutation(case)
        troubled = [search for case in unproved for search in case.troubled()]
        for search in sorted(troubled, key=lambda each: not each.is_undefined):
            if search.trouble:
                return _troubled(search.instance, search.trouble)
        if refusal:
            raise refusal
        if attempts.stall and fields["status"] == "tested":
            stalled = unproved[0]
            fields["reason"] += why_stalled(stalled.trace, attempts.stall, stalled.instances, seed)
    tightest = max(tightness, key=lambda each: round(each.ratio, 6), default=None)
    return fields if fields["status"] == "inconclusive" else fields | {"tightness": tightest}


def _searches(cases: Sequence[ClaimCase]) -> list[CounterexampleSearch]:
    return [search for case in cases for search in case.searches]


def _standing(cases: Sequence[ClaimCase], attempts: Attempts) -> _Fields:
    count = sum(search.usable() for search in _searches(cases))
    # Assumptions that nothing meets make any claim true, and are far likelier to be a slip.
    if len(attempts.proofs) == len(cases) and not all(case.is_vacuous() for case in cases):
        fields = {"checked": True, "proofs": tuple(attempts.proofs), "cases": count}
        return fields | {"status": "proved", "method": method_of(attempts.proofs)}
    # A combination that the assumptions rule out by its choices alone needs no cases.
    for case in [each for each in cases if not each.trace.ruled_out] or cases:
        if all(shortages := [search.shortage() for search in case.searches]):
            return _inconclusive(shortages[0] if shortages else _UNSEARCHED) | {"cases": count}
    routines = (routine for search in _searches(cases) for routine in search.instance.routines)
    provisos = dict.fromkeys(routine.proviso for routine in routines if routine.proviso)
    fields = {"status": "tested", "method": ", ".join([f"{count:,} cases", *provisos])}
    return fields | {"cases": count, "reason": attempts.reason}


def _combinations(claim: Specification) -> list[dict[str, Any]]:
    options = {name: d.values for name, d in claim.variables.items() if isinstance(d, Choice)}
    return [dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())]


def _supplied(
    claim: Specification, witness: Mapping[str, Any], seed: int, traces: list[Trace]
) -> _Fields:
    choices = next((c for c in _combinations(claim) if all(witness[n] in [c[n]] for n in c)), None)
    if choices is None:
        raise InputError("The witness has a value that is not among its variable's choices.")
    traces.append(instance := Instance(claim.function, claim.variables, choices))
    point = tuple(x for name, each in instance.domains.items() for x in each.entries(witness[name]))
    inside = instance.contains(point)
    found = judge(instance, point, seed) if inside else Judgement(Outcome.EXCLUDED, point)
    if found.outcome is Outcome.FAILS:
        return _refuted(instance, found, "supplied witness")
    return _inconclusive(_UNCONFIRMED.get(found.outcome, found.detail), instance, found)


def _refuted(instance: Instance, failure: Judgement, finder: str) -> _Fields:
    if doubt := next((routine.doubt for routine in instance.routines if routine.doubt), ""):
        return _inconclusive(f"it seems that {failure.detail}, but {doubt}", instance, failure)
    provisos = dict.fromkeys(routine.proviso for routine in instance.routines if routine.proviso)
    return {
        "status": "refuted",
        "method": ", ".join([finder, *(provisos or ["confirmed"])]),
        "witness": instance.shown(failure.point),
        "reason": failure.detail,
    }


def _troubled(instance: Instance, trouble: Judgement) -> _Fields:
    if trouble.outcome in (Outcome.UNDEFINED, Outcome.UNSETTLED, Outcome.ROUNDED):
        return _inconclusive(trouble.detail, instance, trouble)
    return _inconclusive(f"it seems to fail there, but {trouble.detail}", instance, trouble)


def _inconclusive(
    reason: str, instance: Instance | None = None, at: Judgement | None = None
) -> _Fields:
    suspect = instance.shown(at.point) if instance and at else None
    return {"status": "inconclusive", "reason": reason, "witness": suspect}


_UNCONFIRMED = {
    Outcome.HOLDS: "the claim holds at the supplied witness",
    Outcome.TIED: "the two sides cannot be told apart at the supplied witness",
    Outcome.BLURRED: "the two sides cannot be told apart at the supplied witness",
    Outcome.EXCLUDED: "the supplied witness is outside the domain or the assumptions",
    Outcome.UNKNOWN: "a side has no rigorous enclosure at the supplied witness",
    Outcome.UNSETTLED: "a side could not be shown to converge at the supplied witness",
}
