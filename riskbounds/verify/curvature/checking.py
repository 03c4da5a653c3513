"""Prove a loss's upper bounds a second time, so that they rest on the checker and not on SymPy.

The checker is given the loss before it is cut, and takes the derivatives itself.
"""

from collections.abc import Sequence

import sympy

from riskbounds.checker.calculus import derivative
from riskbounds.checker.context import Fact
from riskbounds.checker.proofs import Statement
from riskbounds.checker.terms import make
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.enclosure.curvature.constants import Ceiling
from riskbounds.enclosure.curvature.domains import Case
from riskbounds.enclosure.parser import SCORE
from riskbounds.verify.proof.search import prove
from riskbounds.verify.proof.translation import Translator

EFFORT = 500_000
"""For one constant: about a second."""


def is_checked(cases: Sequence[Case], ceilings: Sequence[Ceiling]) -> bool:
    """Whether the checker accepts a proof that every case keeps below these ceilings."""
    effort = EFFORT
    for case in cases:
        try:
            with budget(effort):
                statement = _statement(case, ceilings)
            attempt = prove(statement, effort)
        except (RejectedError, ExhaustedError, RecursionError):
            return False
        if attempt.proof is None:
            return False
        effort -= attempt.work
    return True


def _statement(case: Case, ceilings: Sequence[Ceiling]) -> Statement:
    """Raises `RejectedError` if it takes a derivative across a kink."""
    term = Translator({x: make("real", value=x.name) for x in case.box})
    walls = tuple(
        Fact((term(x) - term(end)) * way)
        for x, side in case.box.items()
        for way, end in zip((1, -1), side, strict=True)
        if not end.is_infinite
    )
    slopes = [term(case.loss)]
    while len(slopes) <= max(ceiling.order for ceiling in ceilings):
        slopes.append(derivative(slopes[-1], term(SCORE)))
    # A derivative may be defined where the loss is not, and a conclusion includes being defined.
    exists = (Fact(0 * each + 1) for each in slopes[:-1])
    below = (Fact(term(sympy.Rational(c.height)) - slopes[c.order] * c.sign) for c in ceilings)
    return Statement(walls, (*exists, *below))
