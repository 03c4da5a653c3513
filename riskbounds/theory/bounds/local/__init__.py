"""Bounds that tend to the truth, for a plain loss and a population that is partly known."""

from riskbounds.core.options import Option
from riskbounds.theory.bounds.exact_fit import by_shape
from riskbounds.theory.bounds.local.facts import FACTS, why_not_linear
from riskbounds.theory.bounds.local.gaussian import BY_LINEAR_MEAN, symbols
from riskbounds.theory.bounds.local.logistic import BY_FEATURES, BY_HESSIAN
from riskbounds.theory.bounds.record import CONFIDENCE, tightest_of
from riskbounds.theory.problem import Problem
from riskbounds.theory.shapes.gaussian import PlainGaussianShape
from riskbounds.theory.shapes.logistic import PlainLogisticShape

_THEOREMS = by_shape(
    {PlainLogisticShape: [BY_HESSIAN, BY_FEATURES], PlainGaussianShape: [BY_LINEAR_MEAN]}
)
LOCAL = tightest_of(BY_LINEAR_MEAN, _THEOREMS, options=(CONFIDENCE, *FACTS), symbols=symbols)


def facts_read(problem: Problem) -> set[Option]:
    """The facts of the population that some theorem could use on this problem."""
    theorems = () if why_not_linear(problem) else _THEOREMS(problem)
    return {fact for theorem in theorems for fact in theorem.options}
