"""The excess-risk bounds, one named record each."""

from riskbounds.theory.bounds.fast import FAST
from riskbounds.theory.bounds.paper import PAPER, PAPER_RATE
from riskbounds.theory.bounds.sharp import SHARP
from riskbounds.theory.bounds.stability import STABILITY
from riskbounds.theory.bounds.surrogate import SURROGATE

BOUNDS = {bound.name: bound for bound in (PAPER, PAPER_RATE, SHARP, FAST, STABILITY, SURROGATE)}
