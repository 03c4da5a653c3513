"""The plain logistic fit near an interior best point ŵ, given the size of the sample's gradient.

Write H for the risk's Hessian at ŵ, and Z for the H⁻¹-norm of the summed gradient there, over √n.
The closer the fit is known to be, the less its curvature can differ from that at ŵ, which shows it
to be closer still. docs/derivations/local.md has the proof.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic

from riskbounds.core.arithmetic import Arithmetic, Value

_FIRST_ROUNDS = 24


@dataclass(frozen=True, kw_only=True)
class Neighbourhood(Generic[Value]):
    """A sample of n whose Hessian at ŵ is at least (1 − ε)nH, in one arithmetic."""

    n: Value
    shortfall: Value
    """ε."""
    dim: Value
    eta: Value
    variance: Value
    """S², the largest variance of a score."""
    least_curvature: Value
    """h₀ ≤ E ℓ″, at every member of Q."""
    leverage: Value
    """κ = B_x/√λ_min(H)."""
    pull: Value
    """b, a bound on the H⁻¹-norm of the prior's gradient at ŵ."""

    def excesses(self, ops: Arithmetic[Value], levels: Sequence[Value]) -> Iterator[Value]:
        """For each of these falling levels z, a Θ(z) that bounds the excess risk if Z ≤ z."""
        # What is known at one level holds at those below, so each goes on from the one before.
        kept = averaged = 4 * self.least_curvature
        for level in [levels[0]] * _FIRST_ROUNDS:
            kept, averaged, _ = self._improved(ops, level, kept, averaged)
        for level in levels:
            kept, averaged, excess = self._improved(ops, level, kept, averaged)
            yield excess

    def _improved(
        self, ops: Arithmetic[Value], level: Value, kept: Value, averaged: Value
    ) -> tuple[Value, Value, Value]:
        """Better shares c and c̄ of the curvature at ŵ, at the fit and on the way to it; and Θ."""
        count, volume = (1 - self.shortfall) * self.n, self.dim / (kept * self.eta)
        variance = ops.minimum(self.variance, ops.square(self.leverage) / (kept * self.eta * count))
        blur = ops.expm1(variance / 2) / variance
        pushes = (level * ops.sqrt(self.n) + self.pull) / ops.sqrt(count)
        distance = (pushes + blur * ops.sqrt(variance * volume)) / averaged
        shift = self.leverage * distance / ops.sqrt(count)

        on_the_way = -ops.exp(-variance / 4) * ops.expm1(-shift) / shift
        steepest = 1 / (8 * self.least_curvature)
        in_mean = ops.minimum(ops.exp_gap(shift) / ops.square(shift), steepest)
        in_variance = ops.minimum(ops.exp(shift) * blur, steepest)
        return (
            ops.lower_end(ops.maximum(kept, ops.exp(-shift - variance / 4))),
            ops.lower_end(ops.maximum(averaged, on_the_way)),
            (in_mean * ops.square(distance) + in_variance * volume) / count,
        )
