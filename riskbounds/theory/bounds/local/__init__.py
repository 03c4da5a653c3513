"""Bounds that tend to the truth, for a plain loss and a population that is partly known."""

from riskbounds.core.options import Option
from riskbounds.theory.bounds.local.facts import FACTS, FEATURE_FLOOR, why_not_linear
from riskbounds.theory.bounds.local.gaussian import BY_LINEAR_MEAN, symbols
from riskbounds.theory.bounds.local.logistic import BY_FEATURES, BY_HESSIAN
from riskbounds.theory.bounds.record import CONFIDENCE, BoundTheorem, BuiltInBound, trace_missing
from riskbounds.theory.problem import Problem
from riskbounds.theory.shapes.gaussian import PlainGaussianShape
from riskbounds.theory.shapes.logistic import PlainLogisticShape

_NEEDS_PLAIN_LOSS = "it needs the logistic or Gaussian loss, with `smoothing` 0"


def _theorems(problem: Problem) -> list[BoundTheorem]:
    if isinstance(problem.shape, PlainLogisticShape):
        return [BY_HESSIAN, BY_FEATURES]
    if isinstance(problem.shape, PlainGaussianShape):
        return [BY_LINEAR_MEAN]
    return [BY_HESSIAN.refused(trace_missing(problem) or _NEEDS_PLAIN_LOSS)]


LOCAL = BuiltInBound(
    name="local",
    source="docs/derivations/local.md",
    theorems=_theorems,
    options=(CONFIDENCE, *FACTS),
    typical=BY_LINEAR_MEAN,
    symbols=symbols,
)
_FACTS_READ: dict[type, tuple[Option, ...]] = {
    PlainLogisticShape: FACTS,
    PlainGaussianShape: (FEATURE_FLOOR,),
}


def facts_read(problem: Problem) -> set[Option]:
    """The facts of the population that some theorem could use on this problem."""
    return set(() if why_not_linear(problem) else _FACTS_READ.get(type(problem.shape), ()))
