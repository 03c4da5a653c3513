"""`curvature`: the proved constants of a loss that is given as an expression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core import validation
from riskbounds.core.progress import tracked
from riskbounds.enclosure.curvature.cases import smoothed
from riskbounds.enclosure.curvature.constants import Constant, Prover, constants
from riskbounds.enclosure.curvature.domains import check_symbols, read_domains, spelled
from riskbounds.enclosure.curvature.reading import read
from riskbounds.expressions.printer import source
from riskbounds.report.results import Report
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, literal
from riskbounds.verify.curvature.checking import is_checked

_DIGITS = 9
_FORMULAS = {
    "curvature": Math("sup ℓ″", r"\sup \ell''"),
    "slope": Math("sup |ℓ′|", r"\sup |\ell'|"),
    "range": Math("sup ℓ − inf ℓ", r"\sup \ell - \inf \ell"),
}


@dataclass(frozen=True, repr=False)
class CurvatureReport(Report):
    """Enclosures of sup ℓ″, sup |ℓ′| and sup ℓ − inf ℓ, over f and every other symbol."""

    command = "curvature"
    curvature: Constant
    slope: Constant
    range: Constant
    checked: tuple[str, ...] = ()
    """The names of the constants whose upper ends the proof checker has accepted too."""

    def headline(self) -> str:
        first, second, third = (_finding(*pair) for pair in self._constants().items())
        return f"The {first}, the {second}, and the {third}."

    def tables(self) -> Sequence[Table]:
        rows = [
            (
                f"{name}, " + _FORMULAS[name],
                rounded_down(constant.lower, _DIGITS),
                "∞" if constant.status == "unbounded" else rounded_up(constant.upper, _DIGITS),
                constant.status + ", checked" * (name in self.checked),
                constant.domain,
            )
            for name, constant in self._constants().items()
        ]
        notes = [f"{name}: {c.reason}." for name, c in self._constants().items() if c.reason]
        return [
            Table(self._title(), ("constant", "at least", "at most", "status", "on"), rows, notes)
        ]

    def _constants(self) -> dict[str, Constant]:
        return {name: getattr(self, name) for name in _FORMULAS}

    def _title(self) -> str:
        title = Math("ℓ(f) = ", r"\ell(f) = {}") + literal(self.setting["loss"])
        if self.setting["smoothing"]:
            title += f", smoothed by α = {self.setting['smoothing']:g}"
        if self.setting["where"]:
            title += ", where " + literal(" and ".join(self.setting["where"]))
        return title


def curvature(loss: Any, *, where: Any = None, smoothing: float = 0.0) -> CurvatureReport:
    """Prove enclosures of a loss's curvature sup ℓ″(f), its slope sup |ℓ′(f)| and its range.

    Parameters
    ----------
    loss : str or sympy.Expr
        An expression in the score f. Text is parsed, and never run as Python.
    where : dict or list of str, optional
        A number, a set of numbers or an interval for each other symbol, as
        ``{"y": {-1, 1}, "nu": (3, 5)}`` or ``["y=±1", "nu=3:5"]``. The constants cover all those
        values. An interval for f confines the score, which otherwise ranges over the whole line.
    smoothing : float, default 0
        α in [0, 1). The loss becomes −log((1−α)exp(−ℓ) + α).

    Returns
    -------
    CurvatureReport
        Its `curvature`, `slope` and `range` each have `lower`, `upper`, `domain`, `reason` and a
        `status`: "proved", "loose", "partial", "unbounded" or "unknown". `checked` names those
        whose upper ends the proof checker has accepted too.

    Examples
    --------
    Huber's loss, for every width d from 1/2 to 2:

    >>> import riskbounds
    >>> huber = "min(f**2, d**2)/2 + d*max(abs(f) - d, 0)"
    >>> report = riskbounds.curvature(huber, where={"d": (0.5, 2)})
    >>> report.curvature.upper, report.slope.upper, report.range.status
    (1.0, 2.0, 'unbounded')
    """
    written, domains = read("loss", loss), read_domains(where)
    smoothing = validation.real("smoothing", smoothing, at_least=0, below=1)
    check_symbols(written, domains)
    setting = {
        "loss": loss.strip() if isinstance(loss, str) else source(written),
        "where": list(spelled(domains)),
        "smoothing": smoothing,
    }
    prover = Prover(smoothed(written, smoothing), domains)
    found = constants(prover)
    checked = tuple(
        name
        for name in tracked(found, "Checking the bounds", total=len(found))
        if (ceilings := prover.ceilings(name)) and is_checked(prover.cases, ceilings)
    )
    return CurvatureReport(
        found["curvature"], found["slope"], found["range"], checked, setting=setting
    )


def _finding(name: str, constant: Constant) -> str:
    if constant.status == "unbounded":
        return f"{name} is infinite"
    if constant.status == "unknown":
        return f"{name} could not be bounded"
    if constant.status == "partial":
        return f"{name} could be bounded only for {constant.domain}"
    return f"{name} is at most {rounded_up(constant.upper)}"
