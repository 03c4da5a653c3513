"""How far a sample can flatter a Gaussian, for any smooth loss: blur it, and pay on the way.

The Gaussian N(m, V) has ‖m − m₀‖ ≤ R and V ⪯ B_V·I. It is blurred to N(m, V + tI), for t up to a
time t₁. docs/derivations/uniform.md has the proof.
"""

from collections.abc import Sequence
from itertools import pairwise

from riskbounds.core.arithmetic import Arithmetic, Value, formula
from riskbounds.theory.divergence import kl_divergence

_CELLS = 24


@formula
def blurred_kl(
    ops: Arithmetic[Value], time: Value, dim: Value, radius: Value, variance: Value
) -> Value:
    """κ(t) ≥ KL(N(m, V + tI) ‖ N(m₀, (t + c₀)I)) for t > 0, where c₀ = max(R²/M, B_V/2).

    `radius` is R ≥ ‖m − m₀‖, and `variance` is B_V. Attained at V = 0. See
    docs/derivations/uniform.md.
    """
    reference = time + blur_scale(ops, dim, radius, variance)
    return kl_divergence(ops, ops.square(radius) / reference, [(time / reference, dim)])


@formula
def blur_path(
    ops: Arithmetic[Value], time: Value, dim: Value, radius: Value, variance: Value
) -> Value:
    """An upper bound on ∫√(κ(t)/2) from 0 to `time`, with κ as in `blurred_kl`.

    The integrand is convex, so the trapezoid rule overestimates it: typically by half a percent,
    and by more where `time` is far above c₀.
    """
    times = [time * step**3 / _CELLS**3 for step in range(1, _CELLS + 1)]
    heights = [ops.sqrt(blurred_kl(ops, t, dim, radius, variance) / 2) for t in times]
    # κ has a pole at 0, so the first cell goes by the Cauchy–Schwarz inequality.
    mean_log = 1 + ops.log1p(blur_scale(ops, dim, radius, variance) / times[0])
    return times[0] * ops.sqrt(dim * mean_log) / 2 + _trapezoids(ops, times, heights)


@formula
def blur_mass(
    ops: Arithmetic[Value], time: Value, dim: Value, radius: Value, variance: Value
) -> Value:
    """A bound on s·I, where √(s·I) turns the spread of a gradient into that of the blurred risk.

    The arguments are those of `blurred_kl`. With s = `time` + B_V/2, I is the integral of χ²(ρ)/ρ
    over [0, 1]. χ²(ρ) bounds the divergence from N(m₀, sI) of the blurred Gaussian, after an
    Ornstein–Uhlenbeck step of correlation √ρ. The integrand is convex, so the trapezoid rule
    overestimates it.
    """
    scale = time + variance / 2
    distance, stretch = ops.square(radius) / scale, variance / (2 * scale)

    def height(share: Value) -> Value:
        volume = -dim * ops.log1p(-ops.square(share * stretch)) / 2
        return ops.expm1(volume + share * distance / (1 - share * stretch)) / share

    shares = [ops.number(step) / _CELLS for step in range(_CELLS + 1)]
    return scale * _trapezoids(ops, shares, [distance, *map(height, shares[1:])])


@formula
def blur_scale(ops: Arithmetic[Value], dim: Value, radius: Value, variance: Value) -> Value:
    """c₀, by which the reference Gaussian is wider than the blur."""
    return ops.maximum(ops.square(radius) / dim, variance / 2)


def _trapezoids(ops: Arithmetic[Value], places: Sequence[Value], heights: Sequence[Value]) -> Value:
    cells = zip(pairwise(places), pairwise(heights), strict=True)
    return (
        ops.sum((right - left) * (first + second) for (left, right), (first, second) in cells) / 2
    )
