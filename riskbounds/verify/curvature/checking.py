"""Prove a loss's upper bounds a second time, so that they rest on the checker.

The checker is given the loss before it is cut, and takes the derivatives itself.
"""

from collections.abc import Sequence

from riskbounds.checker.calculus import Statement, derivative
from riskbounds.checker.context import Fact
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.enclosure.algebra import walls
from riskbounds.enclosure.boxes import exact
from riskbounds.enclosure.curvature.cases import Case
from riskbounds.enclosure.curvature.constants import Ceiling
from riskbounds.enclosure.curvature.reading import SCORE
from riskbounds.verify.proof.search import prove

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
    slopes = [case.loss]
    while len(slopes) <= max(ceiling.order for ceiling in ceilings):
        slopes.append(derivative(slopes[-1], SCORE))
    # A derivative may be defined where the loss is not, and a conclusion includes being defined.
    exists = (Fact(0 * each + 1) for each in slopes[:-1])
    below = (Fact(exact(c.height) - slopes[c.order] * c.sign) for c in ceilings)
    return Statement(walls(case.box), (*exists, *below))
