"""From a claim to its verdict: sampling never proves, and rounding never refutes."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.verify.attempts import Attempts, attempted, suspects
from riskbounds.verify.branches import Branch, branches, edges
from riskbounds.verify.counterexamples import CounterexampleSearch
from riskbounds.verify.description import described
from riskbounds.verify.failures import OutOfTime, explained, time_limit
from riskbounds.verify.instance import Instance
from riskbounds.verify.judging import Judgement, Outcome, judge
from riskbounds.verify.language.domains import Choice, Domain
from riskbounds.verify.verdicts import Verdict, method_of

SEARCH_SECONDS = 120
_FEW_CASES = 300

_Fields = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Specification:
    """What is claimed, and how it is to be checked."""

    function: Callable[..., Any]
    variables: Mapping[str, Domain | Choice]
    id: str
    source: str
    statement: str
    expected: str
    witness: Mapping[str, Any] | None
    prove: bool
    cases: int | None


def check(claim: Specification, seed: int) -> Verdict:
    """A claim that raises an exception is inconclusive, so that the rest of a run is not lost."""
    instances: list[Instance] = []
    try:
        fields = _settled(claim, seed, instances)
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
        **described(claim.variables, instances),
        **fields,
    )


def _settled(claim: Specification, seed: int, instances: list[Instance]) -> _Fields:
    """Each instance joins `instances` once it is built, so that any verdict can state it."""
    searches: list[CounterexampleSearch] = []

    def searched(parts: Sequence[Branch], cases: int | None) -> Judgement | None:
        for branch in parts:
            searches.append(search := CounterexampleSearch(branch, cases, seed))
            for step in search.survey, search.climb:
                step()
                if search.failure:
                    return search.failure
        return None

    with time_limit(SEARCH_SECONDS):
        if claim.witness is not None:
            return _supplied(claim, claim.witness, seed, instances)
        for choices in _combinations(claim):
            instances.append(Instance(claim.function, claim.variables, choices))
            if failure := searched(branches(instances[-1]), claim.cases):
                return _refuted(instances[-1], failure, "search")
        tightness = [each for search in searches if (each := search.tightness())]
    can_prove = claim.prove and not any(search.is_undefined for search in searches)
    attempts = attempted(instances) if can_prove else Attempts()
    fields = _standing(instances, searches, attempts)
    unproved = instances[len(attempts.proofs) :]
    with time_limit(SEARCH_SECONDS):
        for instance in unproved:
            searched(_thin([s.branch for s in searches if s.instance is instance]), _FEW_CASES)
            for search in (each for each in searches if each.instance is instance):
                search.look_closely()
                is_stalled = instance is attempts.stalled and not search.branch.formulas
                for suspect in suspects(instance) if is_stalled and not search.failure else ():
                    search.consider(judge(instance, suspect, seed), suspected=False)
                if search.failure:
                    del instances[instances.index(instance) + 1 :]
                    return _refuted(instance, search.failure, "search")
    for search in sorted(searches, key=lambda each: not each.is_undefined):
        if search.trouble and search.instance in unproved:
            return _troubled(search.instance, search.trouble)
    tightest = max(tightness, key=lambda each: round(each.ratio, 6), default=None)
    return fields if fields["status"] == "inconclusive" else fields | {"tightness": tightest}


def _thin(searched: Sequence[Branch]) -> list[Branch]:
    """The edges of the assumptions, and all the domain if only solutions were searched."""
    instance, is_solved = searched[0].instance, all(branch.formulas for branch in searched)
    is_quick = all(routine.cases >= _FEW_CASES for routine in instance.routines)
    return [*edges(instance), *[Branch(instance, instance.given)] * is_solved] if is_quick else []


def _standing(
    instances: Sequence[Instance], searches: Sequence[CounterexampleSearch], attempts: Attempts
) -> _Fields:
    cases = sum(search.usable() for search in searches)
    # Assumptions that nothing meets make any claim true, and are far likelier to be a slip.
    vacuous = not any(search.search.tried().admitted.any() for search in searches)
    if len(attempts.proofs) == len(instances) and not vacuous:
        fields = {"checked": True, "proofs": tuple(attempts.proofs), "cases": cases}
        return fields | {"status": "proved", "method": method_of(attempts.proofs)}
    # A combination that the assumptions rule out by its choices alone needs no cases.
    for instance in [each for each in instances if not each.ruled_out] or instances:
        shortages = [search.shortage() for search in searches if search.instance is instance]
        if all(shortages):
            return _inconclusive(shortages[0]) | {"cases": cases}
    provisos = dict.fromkeys(r.proviso for each in instances for r in each.routines if r.proviso)
    fields = {"status": "tested", "method": ", ".join([f"{cases:,} cases", *provisos])}
    return fields | {"cases": cases, "reason": attempts.reason}


def _combinations(claim: Specification) -> list[dict[str, Any]]:
    options = {name: d.values for name, d in claim.variables.items() if isinstance(d, Choice)}
    return [dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())]


def _supplied(
    claim: Specification, witness: Mapping[str, Any], seed: int, instances: list[Instance]
) -> _Fields:
    choices = next((c for c in _combinations(claim) if all(witness[n] == c[n] for n in c)), None)
    if choices is None:
        raise InputError("The witness has a value that is not among its variable's choices.")
    instances.append(instance := Instance(claim.function, claim.variables, choices))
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
