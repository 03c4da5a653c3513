"""`curvature`: the proved constants of a loss that is given as an expression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy

from riskbounds.core import validation
from riskbounds.core.display import Table, rounded_down, rounded_up
from riskbounds.core.records import Report
from riskbounds.enclosure.curvature.constants import Constant, Prover
from riskbounds.enclosure.curvature.domains import (
    Case,
    Domain,
    cases,
    check_symbols,
    read_domains,
    smoothed,
    spelled,
)
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.parser import SCORE, read

_DIGITS = 9
_WINDOWS = (32, 8)


@dataclass(frozen=True, repr=False)
class CurvatureReport(Report):
    """Enclosures of sup ℓ″, sup |ℓ′| and sup ℓ − inf ℓ, over f and every other symbol."""

    command = "curvature"
    curvature: Constant
    slope: Constant
    range: Constant

    def tables(self) -> Sequence[Table]:
        named = {
            "curvature": ("sup ℓ″", self.curvature),
            "slope": ("sup |ℓ′|", self.slope),
            "range": ("sup ℓ − inf ℓ", self.range),
        }
        rows = [
            (
                f"{name}, {formula}",
                rounded_down(constant.lower, _DIGITS),
                "∞" if constant.status == "unbounded" else rounded_up(constant.upper, _DIGITS),
                constant.status,
                constant.domain,
            )
            for name, (formula, constant) in named.items()
        ]
        notes = [f"{name}: {each.reason}." for name, (_, each) in named.items() if each.reason]
        title = f"ℓ(f) = {self.setting['loss']}"
        if self.setting["smoothing"]:
            title += f", smoothed by α = {self.setting['smoothing']:g}"
        if self.setting["where"]:
            title += ", where " + " and ".join(self.setting["where"])
        return [Table(title, ("constant", "at least", "at most", "status", "on"), rows, notes)]


def curvature(loss: Any, *, where: Any = None, smoothing: float = 0.0) -> CurvatureReport:
    """Prove enclosures of a loss's curvature sup ℓ″(f), its slope sup |ℓ′(f)| and its range.

    `loss` is text or a SymPy expression in the score f. `where` gives each other symbol a number,
    a set of numbers or an interval, as {"y": {-1, 1}, "nu": (3, 5)} or ["y=±1", "nu=3:5"], and may
    confine f to an interval. With `smoothing` α the loss becomes −log((1−α)exp(−ℓ) + α).
    """
    expression, domains = read("loss", loss), read_domains(where)
    smoothing = validation.real("smoothing", smoothing, at_least=0, below=1)
    check_symbols(expression, domains)
    asked = cases(smoothed(expression, smoothing), domains)
    setting = {
        "loss": loss.strip() if isinstance(loss, str) else str(expression),
        "where": list(spelled(domains)),
        "smoothing": smoothing,
    }
    found = _constants(asked, domains)
    return CurvatureReport(found["curvature"], found["slope"], found["range"], setting=setting)


def _constants(asked: Sequence[Case], domains: Mapping[Expression, Domain]) -> dict[str, Constant]:
    """Each constant on all the scores asked about or, failing that, on those near 0."""
    prover = Prover(asked)
    found = {name: getattr(prover, name) for name in ("curvature", "slope", "range")}
    low, high = asked[0].box[SCORE]
    # A symbol that only shifts f was put to 0, which matters once f is confined.
    shifts = [s for s, d in domains.items() if d.interval and any(s not in c.box for c in asked)]
    at = "".join(f", at {symbol} = 0" for symbol in shifts)
    for reach in _WINDOWS:
        window = sympy.Max(low, -reach), sympy.Min(high, reach)
        missing = [name for name, constant in found.items() if constant.status == "unknown"]
        if missing and window != (low, high) and window[0] < window[1]:
            prover = Prover([Case(case.loss, case.box.with_side(SCORE, *window)) for case in asked])
            for name in missing:
                if (near := getattr(prover, name)).upper is not None:
                    part, why = near.domain + at, found[name].reason
                    found[name] = replace(near, domain=part, status="partial", reason=why)
    return found
