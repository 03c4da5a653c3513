"""Bounds as tables for people. Every number that is a bound is rounded up."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from riskbounds.core.display import Table, rounded_up
from riskbounds.theory.evaluation import BoundValue

_Value = TypeVar("_Value", bound=BoundValue)

_SYMBOLS = {"lambda": "λ", "beta": "β", "epsilon": "ε", "min_variance": "b_V", "eta": "η"}
_VACUOUS = "! vacuous: above the loss's range."
CONDITIONAL = "* only if the data come from the model."


def by_name(bounds: Iterable[_Value]) -> dict[str, list[_Value]]:
    groups: dict[str, list[_Value]] = {}
    for bound in bounds:
        groups.setdefault(bound.name, []).append(bound)
    return groups


def label(bound: BoundValue) -> str:
    return bound.name + ("*" if bound.conditional and bound.applies else "")


def marked(bound: BoundValue) -> str:
    return rounded_up(bound.value) + (" !" if bound.vacuous else "")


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
        if value is not None and name not in ("model", "n", "excess")
    ]
    exact, printed = constants["hessian"]["sharp"], constants["hessian"]["printed"]
    known = [f"M = {constants['dim']}"]
    if exact is not None:
        as_printed = "" if printed is None else f" (printed: {rounded_up(printed)})"
        known += [f"B_H ≤ {rounded_up(exact)}{as_printed}", f"T ≤ {rounded_up(constants['trace'])}"]
    loss_range = constants["loss_range"]
    known.append("no known range" if loss_range is None else f"range u ≤ {rounded_up(loss_range)}")
    return Table(f"Model: {setting['model']}", notes=[" ".join(options), ", ".join(known), *notes])


def in_detail(bounds: Sequence[BoundValue]) -> Table:
    """The bounds at one n: a column for each that applies, with its terms and choices."""
    title = f"Bounds on the excess risk at n = {bounds[0].n:,}"
    applying = [bound for bound in bounds if bound.applies]
    if not applying:
        return Table(title, notes=footnotes(bounds))
    rows = [["bound", *map(marked, applying)]]
    for term in dict.fromkeys(term for bound in applying for term in bound.terms):
        rows.append([f"  {term}", *(rounded_up(bound.terms.get(term), 4) for bound in applying)])
    for name, symbol in ({"kl_bound": "max KL", "psi": "Ψ"} | _SYMBOLS).items():
        values = [bound.constants.get(name) for bound in applying]
        if name not in _SYMBOLS:
            cells = [rounded_up(value, 4) for value in values]
        else:
            cells = ["–" if value is None else f"{value:.4g}" for value in values]
        if any(value is not None for value in values):
            rows.append([symbol, *cells])
    return Table(title, ["", *map(label, applying)], rows, footnotes(bounds))


def against_n(bounds: Sequence[BoundValue]) -> Table:
    """A row for each n, and a column for each bound that applies at some n."""
    columns = [group for group in by_name(bounds).values() if any(b.applies for b in group)]
    names = [label(next(bound for bound in group if bound.applies)) for group in columns]
    rows = [[f"{row[0].n:,}", *map(marked, row)] for row in zip(*columns, strict=True)]
    return Table(
        "Bounds on the excess risk", ["n", *names] if rows else [], rows, footnotes(bounds)
    )


def footnotes(bounds: Sequence[BoundValue]) -> list[str]:
    """What the marks mean, why a bound is missing, and how one could be lower."""
    notes = [_VACUOUS] if any(bound.vacuous for bound in bounds) else []
    notes += [CONDITIONAL] if any(b.conditional and b.applies for b in bounds) else []
    missing: dict[tuple[str, str | None], list[str]] = {}
    for name, group in by_name(bounds).items():
        if refused := [bound for bound in group if not bound.applies]:
            scope = "" if len(refused) == len(group) else " at some n"
            missing.setdefault((scope, refused[0].reason), []).append(name)
        last = group[-1]
        if "best_eta" in last.constants:
            eta, value = last.constants["best_eta"], rounded_up(last.constants["best_value"])
            notes.append(f"{name} at n = {last.n:,} is least at `eta` {eta:.4g}: {value}.")
    for (scope, reason), names in missing.items():
        notes.append(f"{', '.join(names)}: not applicable{scope}, as {reason}.")
    return notes


def assumptions(bounds: Sequence[BoundValue]) -> Table:
    """What is bounded and what is assumed, each said once with the bounds that it concerns."""
    concerned: dict[str, dict[str, None]] = {}
    for bound in (bound for bound in bounds if bound.applies):
        sense = "in expectation" if bound.confidence is None else "with probability 1 − δ"
        risk = "Gibbs risk, and so the Bayes risk," if bound.risk == "gibbs" else "Bayes risk"
        claim = f"bounds how far the {risk} exceeds {bound.comparator}, {sense}"
        for statement in (claim, *bound.assumptions):
            concerned.setdefault(statement, {})[bound.name] = None
    everyone = {name for names in concerned.values() for name in names}
    notes = [
        f"{'all' if len(names) == len(everyone) > 1 else ', '.join(names)}: {statement}."
        for statement, names in sorted(concerned.items(), key=lambda item: -len(item[1]))
    ]
    return Table("Meaning and assumptions", notes=notes or ["No bound applies."])
