"""Bounds as tables for people. Every number that is a bound is rounded up."""

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from riskbounds.core.records import Record
from riskbounds.guarantees.entries import Entry
from riskbounds.report.rounding import as_level, rounded_up
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import joined, typeset
from riskbounds.theory.bounds.paper import PAPER
from riskbounds.theory.evaluation import BoundValue

_Value = TypeVar("_Value", bound=BoundValue)
_Entry = TypeVar("_Entry", bound=Entry)

_SYMBOLS = {"lambda": "λ", "beta": "β", "epsilon": "ε", "min_variance": "b_V", "eta": "η"}
N = typeset("$n$")
YOURS = " (your claim)"
_CLAIMED = "your claim, and not our guarantee"
_VACUOUS = "! vacuous: above the loss's range, or if it has none its spread over Q."


@dataclass(frozen=True)
class Best(Record):
    """The names of our least bounds at one n: on any data, and any lower conditional one."""

    n: int
    any_data: str | None
    conditional: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.any_data, self.conditional) if name]


def least(
    entries: Iterable[_Entry], confidence: float | None, key: Callable[[_Entry], Any]
) -> tuple[_Entry | None, _Entry | None]:
    """Of our bounds of the kind that was asked for: the least on any data, and any lower one."""
    ours = [e for e in entries if e.applies and e.proven and not e.unsmoothed]
    ours = [entry for entry in ours if (entry.confidence is None) == (confidence is None)]
    general = min((entry for entry in ours if not entry.conditional), key=key, default=None)
    overall = min(ours, key=lambda entry: (key(entry), entry.conditional), default=None)
    return general, None if overall is general else overall


def best(bounds: Iterable[BoundValue], confidence: float | None) -> tuple[Best, ...]:
    by_size: dict[int, list[BoundValue]] = {}
    for bound in bounds:
        by_size.setdefault(bound.n, []).append(bound)
    pairs = {n: least(group, confidence, lambda b: b.value) for n, group in sorted(by_size.items())}
    return tuple(Best(n, *(b.name if b else None for b in pair)) for n, pair in pairs.items())


def featured(entries: Sequence[_Entry], best_names: Collection[str]) -> list[_Entry]:
    """The paper's bound, the best ones and the user's. Without a best one, all that apply."""
    applying = {entry.name for entry in entries if entry.applies}
    ours = applying & {PAPER.name, *best_names} if best_names else applying
    return [entry for entry in entries if entry.name in ours or not entry.proven]


def subject(pair: Sequence[_Entry | None], setting: Mapping[str, Any]) -> str:
    """What these bounds are bounds on."""
    risk = "Bayes risk" if any(entry and entry.risk == "bayes" for entry in pair) else "risk"
    if level := setting.get("confidence"):
        return f"VI's excess {risk}, with probability {as_level(level)},"
    return f"VI's expected excess {risk}"


def on_which_data(pair: Sequence[_Entry | None], shown: Callable[[_Entry], str]) -> str:
    scopes = ("on any allowed data", "under a condition on the data")
    parts = (f"{shown(e)} {scope} ({label(e)})" for e, scope in zip(pair, scopes, strict=True) if e)
    return ", or ".join(parts)


def guarantee(bounds: Sequence[BoundValue], setting: Mapping[str, Any]) -> str:
    """Our best bounds at the largest n, in a sentence."""
    n = max(bound.n for bound in bounds)
    pair = least((b for b in bounds if b.n == n), setting.get("confidence"), lambda b: b.value)
    if not any(pair):
        return f"At n = {n:,}, none of our bounds covers {subject(pair, setting).rstrip(',')}."
    values = on_which_data(
        pair, lambda b: rounded_up(b.value, 3) + ", which is vacuous," * b.vacuous
    )
    return f"At n = {n:,}, {subject(pair, setting)} is at most {values}."


def listed(names: Sequence[str], most: int) -> str:
    return "; ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def by_name(bounds: Iterable[_Value]) -> dict[str, list[_Value]]:
    groups: dict[str, list[_Value]] = {}
    for bound in bounds:
        groups.setdefault(bound.name, []).append(bound)
    return groups


def label(entry: Entry) -> str:
    conditional = entry.conditional and entry.applies
    return entry.name + "*" * conditional + YOURS * (not entry.proven)


def floor(entry: Entry) -> str:
    return f"{entry.constants['min_variance']:.3g}" if "min_variance" in entry.constants else "–"


def marks(entries: Iterable[_Entry]) -> list[str]:
    """The condition behind each asterisk."""
    names: dict[str, dict[str, None]] = {}
    for entry in entries:
        if entry.conditional and entry.applies:
            names.setdefault(entry.condition or "the data come from the model", {})[entry.name] = (
                None
            )
    return [
        typeset("* {}: assumes that {}.", ", ".join(group), condition)
        for condition, group in names.items()
    ]


def printed(value: float | None, digits: int = 6, *, proven: bool) -> str:
    """Rounded up. A claim is not raised for the rounding of its floats, so 0.012 stays 0.012."""
    return rounded_up(value if proven or not value else value - 1e-14 * abs(value), digits)


def marked(bound: BoundValue, digits: int = 6) -> str:
    return printed(bound.value, digits, proven=bound.proven) + (" !" if bound.vacuous else "")


def heading(
    setting: Mapping[str, Any], constants: Mapping[str, Any], notes: Iterable[str]
) -> Table:
    """The model, its options and its constants."""

    def shown(value: Any) -> str:
        if isinstance(value, str | int | float):
            return f"{value:g}" if isinstance(value, float) else str(value)
        return reprlib.repr(value)

    options = [
        f"{name.replace('_', '-')}={shown(value)}"
        for name, value in setting.items()
        if value is not None and name not in ("model", "n", "excess", "bounds", "claims")
    ]
    exact, printed = constants["hessian"]["sharp"], constants["hessian"]["printed"]
    known: list[str] = [typeset(f"$M = {constants['dim']}$")]
    if exact is not None:
        as_printed = "" if printed is None else f" (printed: {rounded_up(printed)})"
        known.append(typeset(f"$B_H ≤ {rounded_up(exact)}${as_printed}"))
        known.append(typeset(f"$T ≤ {rounded_up(constants['trace'])}$"))
    span = constants["loss_range"]
    known.append("no known range" if span is None else typeset(f"range $u ≤ {rounded_up(span)}$"))
    if span is None and constants.get("spread") is not None:
        known.append(typeset(f"a spread over $Q$ of at most {rounded_up(constants['spread'])}"))
    lines = [" ".join(options), joined(", ", known), *notes]
    return Table(f"Model: {setting['model']}", notes=lines)


def in_detail(bounds: Sequence[BoundValue]) -> Table:
    """The bounds at one n: a column for each that applies, with its terms and choices."""
    title = typeset(f"Bounds on the excess risk at $n = {bounds[0].n:,}$")
    applying = [bound for bound in bounds if bound.applies]
    if not applying:
        return Table(title, notes=footnotes(bounds))
    rows = [["bound", *map(marked, applying)]]
    for term in dict.fromkeys(term for bound in applying for term in bound.terms):
        parts = (printed(bound.terms.get(term), 4, proven=bound.proven) for bound in applying)
        rows.append([f"  {term}", *parts])
    for name, symbol in ({"kl_bound": "max KL", "psi": "Ψ"} | _SYMBOLS).items():
        values = [bound.constants.get(name) for bound in applying]
        if name not in _SYMBOLS:
            cells = [rounded_up(value, 4) for value in values]
        else:
            cells = ["–" if value is None else f"{value:.4g}" for value in values]
        if any(value is not None for value in values):
            rows.append([typeset(f"${symbol}$"), *cells])
    return Table(title, ["", *map(label, applying)], rows, footnotes(bounds))


def against_n(bounds: Sequence[BoundValue]) -> Table:
    """A row for each n, and a column for each bound that applies at some n."""
    columns = [group for group in by_name(bounds).values() if any(b.applies for b in group)]
    names = [label(next(bound for bound in group if bound.applies)) for group in columns]
    rows = [[f"{row[0].n:,}", *map(marked, row)] for row in zip(*columns, strict=True)]
    return Table("Bounds on the excess risk", [N, *names] if rows else [], rows, footnotes(bounds))


def footnotes(bounds: Sequence[BoundValue]) -> list[str]:
    """What the marks mean, why a bound is missing, and how one could be lower."""
    notes = [_VACUOUS] if any(bound.vacuous for bound in bounds) else []
    notes += marks(bounds)
    missing: dict[tuple[str, str], list[str]] = {}
    for name, group in by_name(bounds).items():
        if refused := [bound for bound in group if not bound.applies]:
            scope = "" if len(refused) == len(group) else " at some n"
            missing.setdefault((scope, refused[0].reason or ""), []).append(name)
        last = group[-1]
        if "best_eta" in last.constants:
            eta, value = last.constants["best_eta"], rounded_up(last.constants["best_value"])
            notes.append(f"{name} at n = {last.n:,} is least at `eta` {eta:.4g}: {value}.")
    for (scope, reason), names in missing.items():
        notes.append(typeset("{}: not applicable{}, as {}.", ", ".join(names), scope, reason))
    return notes


def assumptions(entries: Sequence[_Entry]) -> Table:
    """What is bounded and what is assumed, each said once with the bounds that it concerns."""
    notes = _grouped(entries, lambda e: (_meaning(e), *[_CLAIMED] * (not e.proven), *e.assumptions))
    return Table("Meaning and assumptions", notes=notes or ["No bound applies."])


def in_short(entries: Sequence[_Entry], notes: Iterable[str]) -> Table:
    """What a reader of the default view must still be told."""
    ours = [entry for entry in entries if entry.proven and entry.applies]
    stated = (each for entry in ours for each in entry.assumptions if each != entry.condition)
    assumed = typeset("Between them, our bounds assume: {}.", joined("; ", dict.fromkeys(stated)))
    users = dict.fromkeys(entry.name for entry in entries if entry.applies and not entry.proven)
    claimed = [f"{', '.join(users)}: {_CLAIMED}."] if users else []
    meanings = _grouped(entries, lambda entry: [_meaning(entry)])
    return Table("", notes=[*meanings, *claimed, *[assumed] * bool(ours), *notes])


def provisos(entries: Sequence[_Entry]) -> list[str]:
    """For a sweep: the conditions, and what is bounded where that is not the mean Gibbs risk."""
    unusual = [entry for entry in entries if entry.confidence or entry.risk != "gibbs"]
    meanings = (
        typeset("{}: {}.", entry.name, _meaning(entry)) for entry in unusual if entry.applies
    )
    return [*marks(entries), *dict.fromkeys(meanings)]


def _meaning(entry: Entry) -> str:
    sense = (
        f"with probability {as_level(entry.confidence)}" if entry.confidence else "in expectation"
    )
    risk = "Gibbs risk, and so the Bayes risk," if entry.risk == "gibbs" else "Bayes risk"
    return typeset("how far the {} can exceed {}, {}", risk, entry.comparator, sense)


def _grouped(entries: Sequence[_Entry], statements: Callable[[_Entry], Iterable[str]]) -> list[str]:
    concerned: dict[str, dict[str, None]] = {}
    for entry in (entry for entry in entries if entry.applies):
        for statement in statements(entry):
            concerned.setdefault(statement, {})[entry.name] = None
    everyone = {name for names in concerned.values() for name in names}
    return [
        ("Each bound" if len(names) == len(everyone) > 1 else ", ".join(names))
        + typeset(": {}.", statement)
        for statement, names in sorted(concerned.items(), key=lambda item: -len(item[1]))
    ]
