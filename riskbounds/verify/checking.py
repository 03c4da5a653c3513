"""From a claim to its verdict: sampling never proves, and rounding never refutes."""

import inspect
import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from riskbounds.core.errors import InputError
from riskbounds.verify.description import described
from riskbounds.verify.failures import OutOfTime, explained, time_limit
from riskbounds.verify.hunting import Hunt
from riskbounds.verify.instance import Instance
from riskbounds.verify.language.domains import Choice
from riskbounds.verify.language.patching import patched
from riskbounds.verify.language.relations import DECIDED
from riskbounds.verify.language.signs import by_arb
from riskbounds.verify.proof.attempts import Attempts, attempted, suspects
from riskbounds.verify.verdicts import Verdict, method_of
from riskbounds.verify.witnesses import Judgement, Outcome, judge

if TYPE_CHECKING:
    from riskbounds.verify.claims import Claim

SEARCH_SECONDS = 120

_Fields = dict[str, Any]


def check(claim: "Claim", seed: int) -> Verdict:
    """A claim that raises an exception is inconclusive, so that the rest of a run is not lost."""
    instances: list[Instance] = []
    try:
        fields = _settled(claim, seed, instances)
        if fields["status"] == "refuted":
            _check_assumptions(claim)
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
        **described(claim, instances),
        **fields,
    )


def _settled(claim: "Claim", seed: int, instances: list[Instance]) -> _Fields:
    """Each instance joins `instances` once it is built, so that any verdict can state it."""
    hunts: list[Hunt] = []
    # The evaluators put numbers into formulas, which SymPy then simplifies.
    with patched(by_arb()), time_limit(SEARCH_SECONDS):
        if claim.witness is not None:
            instance, judgement = _supplied(claim, claim.witness, seed)
            instances.append(instance)
            if judgement.outcome is Outcome.FAILS:
                return _refuted(instance, judgement, "supplied witness")
            return _inconclusive(_UNCONFIRMED[judgement.outcome], instance, judgement)
        for choices in _combinations(claim):
            instances.append(Instance(claim.function, claim.variables, choices))
            hunt = Hunt(instances[-1], claim.cases, seed)
            hunts.append(hunt)
            for step in hunt.survey, hunt.climb:
                step()
                if hunt.failure:
                    return _refuted(hunt.instance, hunt.failure, "search")
        tightness = [each for hunt in hunts if (each := hunt.tightness())]
        for hunt in hunts:
            tried = hunt.search.tried()
            if (term := hunt.instance.cancelled_root(tried.points[:, tried.admitted])) is not None:
                return _inconclusive(
                    f"it takes a root or logarithm of {term}, which can be negative"
                )
    troubles = [(hunt.instance, hunt.trouble) for hunt in hunts if hunt.trouble]
    is_undefined = any(trouble.outcome is Outcome.UNDEFINED for _, trouble in troubles)
    attempts = attempted(instances) if claim.prove and not is_undefined else Attempts()
    # A proof settles a point that Arb could not.
    if troubles and len(attempts.proofs) < len(hunts):
        return _troubled(*troubles[0])
    if attempts.reason:
        hunt = hunts[len(attempts.proofs)]
        for suspect in suspects(hunt.instance):
            hunt.consider(judge(hunt.instance, suspect, seed), suspected=False)
        if hunt.failure:
            return _refuted(hunt.instance, hunt.failure, "branch and bound")
    tightest = max(tightness, key=lambda each: round(each.ratio, 6), default=None)
    fields = _standing(hunts, attempts)
    return fields if fields["status"] == "inconclusive" else fields | {"tightness": tightest}


def _check_assumptions(claim: "Claim") -> None:
    """On symbols, Python's x != 0 is simply True, and the witness may then be x = 0."""
    if all(Instance(claim.function, claim.variables, c).granted for c in _combinations(claim)):
        raise InputError(
            "An assumption is always True in Python, so it excludes nothing: "
            "remove it, or for a != b write sympy.Ne(a, b)."
        )


def _standing(hunts: Sequence[Hunt], attempts: Attempts) -> _Fields:
    cases = sum(hunt.usable() for hunt in hunts)
    instances = [hunt.instance for hunt in hunts]
    # Assumptions that nothing meets make any claim true, and are far likelier to be a slip.
    vacuous = not any(hunt.search.tried().admitted.any() for hunt in hunts)
    if len(attempts.proofs) == len(hunts) and not vacuous:
        if all(DECIDED in each.conclusions and not each.symbols for each in instances):
            raise InputError("SymPy compared two numbers before Arb could: write at_most(a, b).")
        fields = {"checked": True, "proofs": tuple(attempts.proofs), "cases": cases}
        return fields | {"status": "proved", "method": method_of(attempts.proofs)}
    # A combination that the assumptions rule out by its choices alone needs no cases.
    live = [hunt for hunt in hunts if not hunt.instance.ruled_out] or hunts
    if shortage := next(filter(None, (hunt.shortage() for hunt in live)), ""):
        return _inconclusive(shortage) | {"cases": cases}
    provisos = dict.fromkeys(r.proviso for each in instances for r in each.routines if r.proviso)
    fields = {"status": "tested", "method": ", ".join([f"{cases:,} cases", *provisos])}
    return fields | {"cases": cases, "reason": attempts.reason}


def _combinations(claim: "Claim") -> list[dict[str, Any]]:
    options = {name: d.values for name, d in claim.variables.items() if isinstance(d, Choice)}
    return [dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())]


def _supplied(claim: "Claim", witness: Mapping[str, Any], seed: int) -> tuple[Instance, Judgement]:
    choices = next((c for c in _combinations(claim) if all(witness[n] == c[n] for n in c)), None)
    if choices is None:
        raise InputError("The witness has a value that is not among its variable's choices.")
    instance = Instance(claim.function, claim.variables, choices)
    point = [x for name, each in instance.domains.items() for x in each.entries(witness[name])]
    if instance.completed(point) != point:
        return instance, Judgement(Outcome.EXCLUDED, point)
    return instance, judge(instance, point, seed)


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
    if trouble.outcome is Outcome.UNDEFINED:
        return _inconclusive("a side has no real, finite value there", instance, trouble)
    if trouble.outcome is Outcome.UNSETTLED:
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
    Outcome.UNDEFINED: "a side has no real, finite value at the supplied witness",
    Outcome.UNKNOWN: "a side has no rigorous enclosure at the supplied witness",
    Outcome.UNSETTLED: "a side could not be shown to converge at the supplied witness",
}
