"""An inequality between a fit's risks, its KL and the options, as its left side less its right.

In that gap each risk stands for its excess over `best_risk`, so that what cancels is never summed.
This module needs SciPy, so import it only once there is a relation.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flint import arb, fmpq

from riskbounds.checker.ranges import Range
from riskbounds.core.balls import lower, precision, upper
from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import DIVERGENCES, Formulas
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import BINDERS, ONE, ZERO, Node, add, make, substitute, variable
from riskbounds.expressions.parser import parse_relation
from riskbounds.expressions.ranges import NoValueError, span
from riskbounds.expressions.walker import fold, parts

MEASURED = (
    *("risk", "bayes_risk", "empirical", "best_risk"),
    *("KL", "variance", "empirical_variance"),
)
_EXCESSES = {variable(name): variable(name) + variable("best_risk") for name in MEASURED[:3]}


class Relation:
    """`measured` are the names that a fit must give, and `names` the others."""

    optional: tuple[str, ...] = ()
    readable = MEASURED

    def __init__(self, text: str) -> None:
        written = parse_relation("claims", text, "risk - empirical <= sqrt(KL/n)", DIVERGENCES)
        left, right = written.args
        self._text = " ".join(text.split())
        self._gap = fold(substitute(left - right, _EXCESSES), _collected, {})
        self._formulas = Formulas(meaning(self._gap))
        if any(part.op in BINDERS for part in parts(*self._formulas.nodes)):
            raise InputError(f"The claim {quoted(text)} holds a sum that cannot be computed.")
        self.names = sorted(x.value for x in written.variables if x.value not in MEASURED)
        self.reads_best = variable("best_risk") in written.variables
        self.measured = tuple(name for name in MEASURED if variable(name) in self._gap.variables)
        if not self.measured:
            raise InputError(f"The claim {quoted(text)} depends on none of {', '.join(MEASURED)}.")

    def __str__(self) -> str:
        return self._text

    def as_bound(self) -> tuple[str, Node] | None:
        """The risk and the formula, if all that it says is that an excess is at most a formula."""
        risk = {"risk": "gibbs", "bayes_risk": "bayes"}.get(" ".join(self.measured))
        excess = variable(self.measured[0])
        rest = fold(excess - self._gap, _collected, {})
        plain = not any(part is excess or part.op in DIVERGENCES for part in parts(rest))
        return (risk, rest) if risk and plain else None

    def gaps(self, values: Mapping[str, Any]) -> tuple[Array, Array]:
        """In floats, with their rounding errors. NaN where there is no value."""
        gaps, errors = self._formulas.in_floats({variable(name): x for name, x in values.items()})
        return gaps[0], errors[0]

    def enclosed(self, box: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
        """Ends between which the gap lies on all of a box; infinite if it may have no value."""
        if not all(
            low <= high and low < math.inf and high > -math.inf for low, high in box.values()
        ):
            return -math.inf, math.inf
        with precision():
            point = {
                variable(name): arb(low).fmpq() if low == high else Range(arb(low), arb(high))
                for name, (low, high) in box.items()
            }
            try:
                gap = span(self._formulas.exactly(point)(self._formulas.nodes[0]))
            except NoValueError:
                return -math.inf, math.inf
            return (
                lower(gap.low) if gap.low.is_finite() else -math.inf,
                upper(gap.high) if gap.high.is_finite() else math.inf,
            )


@lru_cache(maxsize=64)
def relation(text: str) -> Relation:
    return Relation(text)


def _collected(node: Node, args: list[Node]) -> Node:
    """A sum with its like terms joined. Only names cancel, as other terms may have no value."""
    rebuilt = make(node.op, *args, value=node.value)
    if rebuilt.op != "add":
        return rebuilt
    terms: dict[Node, fmpq] = {}
    for term, factor in _terms(rebuilt, fmpq(1)):
        terms[term] = terms.get(term, fmpq(0)) + factor
    return add(ZERO, *(term * by for term, by in terms.items() if by or term.op != "real"))


def _terms(node: Node, factor: fmpq) -> list[tuple[Node, fmpq]]:
    if node.op == "number":
        return [(ONE, factor * node.value)]
    if node.op == "add":
        return [term for each in node.args for term in _terms(each, factor)]
    others = [each for each in node.args if each.op != "number"]
    if node.op == "mul" and len(others) == 1:
        numbers = (each.value for each in node.args if each.op == "number")
        return _terms(others[0], math.prod(numbers, start=factor))
    return [(node, factor)]
