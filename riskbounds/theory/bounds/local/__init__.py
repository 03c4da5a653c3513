"""Bounds that tend to the truth, for a plain loss and a population that is partly known."""

from riskbounds.theory.bounds.local.facts import FACTS
from riskbounds.theory.bounds.local.gaussian import BY_LINEAR_MEAN
from riskbounds.theory.bounds.local.logistic import BY_FEATURES, BY_HESSIAN
from riskbounds.theory.bounds.record import CONFIDENCE, gathered

LOCAL = gathered(
    BY_LINEAR_MEAN,
    lambda problem: [BY_LINEAR_MEAN] if problem.shape.plain_gaussian else [BY_HESSIAN, BY_FEATURES],
    options=(CONFIDENCE, *FACTS),
)
