"""`referee`: a proof of a PAC-Bayes theorem, or a counterexample to it."""

import json
import numbers
from collections.abc import Mapping
from typing import Any

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, decode, read_bytes
from riskbounds.core.validation import refuse
from riskbounds.core.version import SCHEMA
from riskbounds.theorems.proving import rechecked
from riskbounds.theorems.report import ConstantBracket, RefereeReport
from riskbounds.theorems.statement import Theorem, read_theorem, spelling
from riskbounds.theorems.verdicts import Ruling, judged, require_values
from riskbounds.theorems.witness import confirmed, decimal


def referee(
    statement: str | None = None,
    *,
    fixed: Any = None,
    any: Any = None,
    n: Any = None,
    delta: Any = None,
    loss_range: Any = (0, 1),
    mean: bool = False,
    least: str | None = None,
    seed: int = 0,
    recheck: PathLike | None = None,
) -> RefereeReport:
    """Prove or refute that a relation holds with probability 1 − δ, for all posteriors at once.

    It is claimed for n independent draws, any hypotheses, and any prior that ignores the sample.

    Parameters
    ----------
    statement : str
        An inequality in `risk`, `empirical`, `variance`, `empirical_variance`, `KL`, `n` and
        `delta`, which may use `kl(a, b)` and `klinv(a, c)`. It is parsed, and never run.
    fixed, any : str, list of str or dict, optional
        Parameters and their open ranges, as ``"t=0:inf"`` or ``{"t": (0, 2)}``. A `fixed` one is
        chosen before the sample. The statement is claimed for all values of `any` at once.
    n, delta : number, pair or str, optional
        A value, or a range such as ``"8:inf"`` that includes its ends. By default, all.
    loss_range : pair, default (0, 1)
        The least and the largest loss.
    mean : bool, default False
        Each name stands for its mean over the sample, under any algorithm.
    least : str, optional
        The name of a positive constant, whose least valid value is to be bracketed.
    seed : int, default 0
        Of the search for a counterexample.
    recheck : str or path, optional
        A saved result, in place of all else. Its witness and proof are checked again.

    Returns
    -------
    RefereeReport
        Its `status`, with a `witness` or what the proof `rests_on`.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.referee("kl(empirical, risk) <= (KL + log(1/delta))/n")
    >>> report.status, report.witness.failure_probability > report.witness.delta
    ('refuted', True)
    """
    if not isinstance(mean, bool):
        refuse("mean", mean, "true or false")
    setting: dict[str, Any] = {
        "statement": " ".join(statement.split()) if isinstance(statement, str) else statement,
        "fixed": _declarations("fixed", fixed),
        "any": _declarations("any", any),
        "n": None if n is None else _range("n", n),
        "delta": None if delta is None else _range("delta", delta),
        "loss_range": _range("loss_range", loss_range).replace(":", ","),
        "mean": mean,
        "least": None if least is None else str(least),
        "seed": validation.integer("seed", seed, at_least=0),
    }
    if recheck is None:
        return _report(judged(read_theorem(setting), setting["seed"]), setting)
    if setting != _UNSET:
        raise InputError(
            "`recheck` takes the statement and its options from the file: give no others."
        )
    return _rechecked(recheck)


_UNSET = dict.fromkeys(["statement", "n", "delta", "least"]) | {
    "fixed": [],
    "any": [],
    "loss_range": "0,1",
    "mean": False,
    "seed": 0,
}


def _range(option: str, given: Any) -> str:
    ends = given if isinstance(given, list | tuple) and len(given) == 2 else [given]
    if not all(isinstance(end, str | numbers.Real) and str(end).strip() for end in ends):
        refuse(option, given, "a value, or the two ends of a range")
    return ":".join(str(end).strip() for end in ends)


def _declarations(option: str, given: Any) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{name}={_range(option, ends)}" for name, ends in given.items()]
    texts = [] if given is None else [given] if isinstance(given, str) else given
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        refuse(option, given, "NAME=LOW:HIGH, such as t=0:inf")
    return list(texts)


def _report(verdict: Ruling, setting: dict[str, Any]) -> RefereeReport:
    rests_on, proofs = verdict.derivation or ((), ())
    found = verdict.status, verdict.witness, rests_on, verdict.least, verdict.closest
    return RefereeReport(*found, verdict.undefined, proofs, setting=setting)


def _rechecked(path: PathLike) -> RefereeReport:
    """Only the statement, the witness's problem and the proofs are read. No saved figure is."""
    try:
        stored = json.loads(decode(read_bytes(path))[0])
        if (stored["command"], stored["schema"]) != ("referee", SCHEMA):
            raise InputError(f"{path} is not a result of this version's `referee`.")
        saved = RefereeReport.from_dict(stored)
        verdict = _confirmed_again(read_theorem(saved.setting), saved)
    except InputError:
        raise
    except (
        TypeError,
        LookupError,
        AttributeError,
        ValueError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(f"{path} is not a result of `referee`, or is damaged.") from error
    if not (saved.witness or saved.proofs):
        raise InputError(f"{path} holds neither a witness nor a proof.")
    if (bool(saved.witness), bool(saved.proofs)) != (
        bool(verdict.witness),
        bool(verdict.derivation),
    ):
        part = (
            "witness does not refute"
            if saved.witness and not verdict.witness
            else "proof is not of"
        )
        raise InputError(f"{path} is rejected: its {part} its statement.")
    return _report(verdict, saved.setting)


def _confirmed_again(theorem: Theorem, saved: RefereeReport) -> Ruling:
    witness = saved.witness and confirmed(theorem, saved.witness)
    require_values(theorem if theorem.constant is None else theorem.at(decimal(1.0)))
    if theorem.constant is None:
        return Ruling(rechecked(theorem, saved.proofs), witness)
    name, upper = spelling(theorem.constant), saved.least.upper if saved.least else None
    derivation = rechecked(theorem.at(decimal(upper)), saved.proofs) if upper else None
    least = ConstantBracket(
        name, witness.parameters[name] if witness else 0.0, upper if derivation else None
    )
    return Ruling(derivation, witness, least=least)
