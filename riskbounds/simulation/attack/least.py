"""The lower end of a claim's unknown constant: the highest value that a measurement refutes.

The claim weakens as its constant grows, so to refute any true value is to refute the least true
one. Trying many values therefore spends the error rate of only one.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.guarantees.setup import Setup
from riskbounds.report.rounding import rounded_down
from riskbounds.simulation.findings import Findings
from riskbounds.simulation.gaps import Posed
from riskbounds.simulation.verdicts import CheckedBound, judged
from riskbounds.theory.bounds.record import Bound
from riskbounds.theory.evaluation import BoundValue, evaluate
from riskbounds.theory.problem import Problem

_TRIED = np.logspace(-12, 12, 25)
_HALVINGS = 16
_PROBES = 500
_CLEAR_GROWTH = 1.1


@dataclass(frozen=True)
class Least(Record):
    """At one n, the claim is refuted for constants up to `lower`; at 0, for none.

    `found` is the constant that the measurement itself needs, which is no bound.
    """

    n: int
    lower: float
    found: float


@dataclass(frozen=True)
class UnknownConstant:
    """A positive constant, and the one claim that reads it."""

    name: str
    claim: Bound

    @classmethod
    def of(cls, setup: Setup, sizes: Sequence[int]) -> "UnknownConstant":
        claims = [bound for bound in setup.bounds if not bound.proven]
        if len(claims) != 1:
            raise InputError(f"`least` needs exactly one claim of yours, got {len(claims)}.")
        assert setup.unknown is not None
        unknown = cls(setup.unknown, claims[0])
        steps = np.concatenate([unknown._steps(setup.problem, n) for n in sizes])
        if (steps < 0).any() or not (steps > 0).any():
            raise InputError(
                f"`least` needs a claim that weakens as {unknown.name} grows, "
                f"as in mine={unknown.name}*dim/n."
            )
        return unknown

    def least(self, findings: Findings, n: int, error_rate: float) -> Least:
        fits = next(b.measured_id for b in findings.bounds if b.name == self.claim.name)
        if fits is None:
            return Least(n, 0.0, 0.0)

        tried = [each for each in _TRIED if self._at(findings.problem, n, each).applies]

        def highest(fails: Callable[[CheckedBound], bool]) -> float:
            def fails_at(constant: float) -> bool:
                claim = self._at(findings.problem, n, constant)
                return claim.applies and fails(judged(claim, findings.outcomes[fits], error_rate))

            return _highest(fails_at, tried)

        lower = highest(lambda claim: claim.holds is False)
        found = highest(
            lambda claim: claim.excess is not None and claim.excess > (claim.value or 0)
        )
        return Least(n, lower, found)

    def _at(self, problem: Problem, n: int, constant: float) -> BoundValue:
        options = {**problem.options, self.name: float(constant)}
        return evaluate(self.claim, replace(problem, options=options), [n])[0]

    def _steps(self, problem: Problem, n: int) -> np.ndarray:
        """How much room the claim gains from each constant that is tried to the next."""
        claims = [claim for each in _TRIED if (claim := self._at(problem, n, each)).applies]
        posed = list(filter(None, map(Posed.of, claims)))
        if not posed:
            return np.diff(np.array([claim.value for claim in claims], dtype=float))
        # A relation is tried on made-up fits, whose empirical risk may lie below the best risk.
        rng = np.random.default_rng(0)
        fits = {name: 10 ** rng.uniform(-5, 2, _PROBES) for name in posed[0].relation.readable}
        fits["empirical"] = fits["best_risk"] * rng.uniform(-1, 1, _PROBES)
        gaps, errors = np.swapaxes([each.gaps(fits) for each in posed], 0, 1)
        with np.errstate(invalid="ignore"):
            steps = -np.diff(gaps, axis=0)
            return np.asarray(steps[np.abs(steps) > errors[1:] + errors[:-1]])


def _highest(fails_at: Callable[[float], bool], tried: Sequence[float]) -> float:
    """Every smaller one must fail too: a risk can be negative, and so turn a claim round."""
    low = float(max(takewhile(fails_at, tried), default=0.0))
    if low in (0, _TRIED[-1]):
        return low
    high = 10 * low
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if fails_at(middle) else (low, middle)
    return low


def grows(ends: Sequence[Least]) -> bool:
    """Whether the lower end rises at every step, and by more than the first one's own slack."""
    ends = sorted(ends, key=lambda each: each.n)
    rising = all(a.lower < b.lower for a, b in pairwise(ends))
    return rising and ends[-1].lower > _CLEAR_GROWTH * max(ends[0].found, ends[0].lower) > 0


def sentence(name: str, ends: Sequence[Least]) -> str:
    top, first = max(ends, key=lambda each: each.lower), min(ends, key=lambda each: each.n)
    if not top.lower:
        return f"No positive {name} is refuted."
    said = f"Your claim needs {name} ≥ {rounded_down(top.lower, 3)}, at n = {top.n:,}."
    if not grows(ends):
        return said
    return (
        f"{said} The lower end grows with n, from {rounded_down(first.lower, 3)} at "
        f"n = {first.n:,}, so the claim's rate may be wrong."
    )
