"""The excess-risk bounds, one named record each."""

from riskbounds.theory.bounds.central import CENTRAL
from riskbounds.theory.bounds.fast import FAST
from riskbounds.theory.bounds.leave_one_out import LEAVE_ONE_OUT
from riskbounds.theory.bounds.local import LOCAL
from riskbounds.theory.bounds.offset import OFFSET
from riskbounds.theory.bounds.paper import PAPER, PAPER_RATE
from riskbounds.theory.bounds.sharp import SHARP
from riskbounds.theory.bounds.stability import STABILITY
from riskbounds.theory.bounds.surrogate import SURROGATE
from riskbounds.theory.bounds.uniform import UNIFORM

_AFTER_THE_PAPER = (PAPER, PAPER_RATE, SHARP, FAST, STABILITY, SURROGATE)
BOUNDS = {
    bound.name: bound
    for bound in (*_AFTER_THE_PAPER, LEAVE_ONE_OUT, OFFSET, UNIFORM, CENTRAL, LOCAL)
}
