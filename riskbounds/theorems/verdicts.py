"""From a theorem to its verdict, and to the least value of its constant."""

import contextlib
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.progress import working
from riskbounds.expressions.divergences import Formulas
from riskbounds.expressions.ranges import NoValueError, UndefinedError
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.theorems import parameters, wording
from riskbounds.theorems.problems import Witness, completed
from riskbounds.theorems.proving import ProvedReduction, Screen, derived
from riskbounds.theorems.refuting import Refuter
from riskbounds.theorems.report import ConstantBracket
from riskbounds.theorems.statement import Theorem, spelling
from riskbounds.theorems.witness import ExactWitness, confirmed, decimal, numbers

SMALLEST_CONSTANT, LARGEST_CONSTANT = 1e-6, 1e6
_NARROW = 1.02
"""The ratio of a bracket's ends at which its search stops."""


class Ruling(NamedTuple):
    derivation: ProvedReduction | None = None
    witness: Witness | None = None
    undefined: str = ""
    """Where a side or a parameter has no value, in words."""
    closest: float | None = None
    least: ConstantBracket | None = None

    @property
    def status(self) -> str:
        if self.derivation:
            return "proved"
        if self.witness and (self.least is None or self.least.lower >= LARGEST_CONSTANT):
            return "refuted"
        return "inconclusive" if self.undefined else "tested"


def judged(theorem: Theorem, seed: int) -> Ruling:
    """Small problems are tried first, then a proof, and last all others, which cost most."""
    if theorem.constant is not None:
        return _bracketed(theorem, seed)
    require_values(theorem)
    refuter = Refuter(theorem, seed)
    if witness := _first_confirmed(theorem, refuter.in_round_numbers()):
        return Ruling(witness=witness)
    with working("Searching for a proof"):
        if derivation := derived(theorem, Screen(theorem)):
            return Ruling(derivation)
    if witness := _first_confirmed(theorem, refuter.by_evolution()):
        return Ruling(witness=witness)
    # A ratio above 1 is a failure in floats that Arb did not bear out, so it measures nothing.
    is_measured = not theorem.mean and refuter.closest < 1 + 1e-6
    closest = min(float(refuter.closest), 1) if is_measured else None
    return Ruling(undefined=_undefined(theorem), closest=closest)


def _first_confirmed(theorem: Theorem, proposals: Iterable[Witness]) -> Witness | None:
    return next(filter(None, (confirmed(theorem, each) for each in proposals)), None)


def require_values(theorem: Theorem) -> None:
    """With an empty range, a proof would say nothing."""
    examples = Refuter(theorem, seed=0).examples()
    if not any(_has_value(theorem, each) for each in examples):
        raise InputError(
            parameters.why_unusable(theorem)
            or "A side of the statement has no value at any point that was tried."
        )


def _undefined(theorem: Theorem) -> str:
    gaps = (x for x in Refuter(theorem, seed=0).gaps() if _has_value(theorem, x) is False)
    return parameters.gap(theorem) or next(map(wording.gap, gaps), "")


def _has_value(theorem: Theorem, problem: Witness) -> bool | None:
    """Whether both sides do at its first count. None if that is in doubt, or is not claimed."""
    sides = Formulas(theorem.left, theorem.right)
    with precision(), contextlib.suppress(NoValueError):
        case, pick = ExactWitness(theorem, problem), problem.picks[0]
        if not case.is_allowed():
            return None
        counts = completed([first for first, _ in problem.counts], problem.n)
        risks = case.on_average(pick) if theorem.mean else case.on_sample(pick, counts)
        try:
            exact = sides.exactly(numbers(case.given(pick) | risks))
            for side in sides.nodes:
                exact(side)
        except UndefinedError:
            return False
        return True
    return None


def _bracketed(theorem: Theorem, seed: int) -> Ruling:
    assert theorem.constant is not None
    name, start = spelling(theorem.constant), theorem.at(decimal(1.0))
    require_values(start)
    screen = Screen(theorem)
    if screen.is_stronger(theorem.at(decimal(2.0)), start):
        raise InputError(
            f"A larger {name} makes the statement stronger, so there is no least one: write "
            f"1/{name} in its place."
        )
    with working(f"Searching for a value of {name} that can be proved"):
        upper, derivation = _least_proved(theorem, screen)

    def refuted_at(value: float) -> Witness | None:
        with working(f"Trying {name} = {value:g}"):
            refuter = Refuter(theorem.at(decimal(value)), seed)
            proposals = itertools.chain(refuter.in_round_numbers(), refuter.by_evolution())
            named = (replace(w, parameters=w.parameters | {name: value}) for w in proposals)
            return _first_confirmed(theorem, named)

    low, high, witness = 0.0, upper or math.inf, None
    # A reduction is often tight, so the first value tried is just below it.
    value = float(rounded_up(upper / _NARROW, 3)) if upper else 1.0
    while high > _NARROW * low and low < value < high:
        if found := refuted_at(value):
            low, witness = value, found
        else:
            high = value
        value = _next_value(low, high)
    undefined = "" if derivation else _undefined(start)
    return Ruling(derivation, witness, undefined, least=ConstantBracket(name, low, upper))


def _next_value(low: float, high: float) -> float:
    if math.isinf(high):
        return min(max(4 * low, low**2), LARGEST_CONSTANT)
    if not low:
        return max(float(rounded_down(min(high / 2, high**2), 3)), SMALLEST_CONSTANT)
    return float(rounded_down(math.sqrt(low * high), 3))


def _least_proved(theorem: Theorem, screen: Screen) -> tuple[float | None, ProvedReduction | None]:
    """Floats find where a reduction starts to look true. The checker gets round numbers above."""

    def seems_true(value: float) -> bool:
        return any(screen.passed(theorem.at(decimal(value))))

    # A constant that stands on both sides of a trade-off may pass only in a window.
    high = next(filter(seems_true, (1.0, 2.0, 8.0, 100.0, LARGEST_CONSTANT)), None)
    if high is None:
        return None, None
    low, passing = SMALLEST_CONSTANT, high
    while high > 1.002 * low:
        middle = float(f"{math.sqrt(low * high):.5g}")
        low, high = (low, middle) if seems_true(middle) else (middle, high)
    candidates = [_shortest(low, room * low) for room in (1.01, 1.03, 1.2, 2)]
    candidates.append(_simplest(0.99 * low, 1.03 * low))
    for value in sorted({*candidates, passing}):
        if derivation := derived(theorem.at(decimal(value)), screen):
            return value, derivation
    return None, None


def _simplest(low: float, high: float) -> float:
    """The fraction with the least denominator between two numbers, as a decimal rounded up."""
    below = next(q for q in itertools.count(1) if math.ceil(q * low) <= q * high)
    return float(Context(prec=4, rounding=ROUND_CEILING).divide(math.ceil(below * low), below))


def _shortest(low: float, high: float) -> float:
    """The decimal with the fewest digits between two numbers."""
    return next(x for digits in range(1, 9) if (x := float(rounded_up(low, digits))) <= high)
