"""What leaving a point out costs the Poisson loss Λ = λ − ya, where λ = exp(a + σ²/2).

The box is |a| ≤ B and σ ≤ S, and 0 ≤ y ≤ Y: `reach` is B, `deviation` is S, and `count` is Y.
"""

from flint import arb

from riskbounds.core.balls import BALLS, upper
from riskbounds.theory.enclosed.arrays import supremum

_SPLITS = 60


def largest_rate(reach: float, deviation: float) -> arb:
    return (arb(deviation) * deviation / 2 + reach).exp()


def spread(reach: float, deviation: float, count: float) -> float:
    """The most that Λ varies over the box at any one y. That is convex in y."""
    best = arb(count).log().max(-reach).min(reach) if count else arb(-reach)
    at_zero = largest_rate(reach, deviation) - arb(-reach).exp()
    return upper(at_zero.max(_largest(reach, deviation, count) - best.exp() + count * best))


def curvature(reach: float, deviation: float, mean: arb) -> arb:
    """h: Λ is at least this convex between a score with this mean and any other in the box."""
    worst = arb(min(deviation, 1))
    return (worst * worst / 2 - worst).exp() * _logarithmic_mean(mean, arb(-reach))


def leverage_cost(reach: float, deviation: float, count: float, threshold: float) -> float:
    """c = sup(R + L‖∇Λ‖/h), over every y and the scores with λσ² ≤ θ = `threshold`."""
    top = arb(deviation) * deviation

    def on_cell(means: arb) -> arb:
        left, right = means.lower(), means.upper()
        least = left.exp()
        # λσ² ≤ θ confines σ²/2 by Lambert's function.
        variance = top.min(2 * (threshold / least / 2).lambertw())
        rate = (right + variance / 2).exp()
        between = _logarithmic_mean(right + variance / 2, reach + top / 2)
        sideways = BALLS.square(between * (variance.sqrt() + deviation) / 2)
        ends = [
            (
                _largest(reach, deviation, y) - least + y * right,
                (BALLS.square(between - y) + sideways).max(arb(y) * y),
                BALLS.square((rate - y).max(y - least)) + rate * rate * variance,
            )
            for y in (0, count)
        ]
        twice = 2 * curvature(reach, deviation, left)

        def by_means(weight: arb) -> arb:
            # 2L‖∇Λ‖ ≤ κL² + ‖∇Λ‖²/κ. With R that is convex in y, so it is greatest at an end.
            first, last = (rise + (weight * l2 + g2 / weight) / twice for rise, l2, g2 in ends)
            return first.max(last)

        first, last = ((g2 / l2).sqrt().mid() for _, l2, g2 in ends)
        return by_means(first).min(by_means(last))

    return supremum(on_cell, -reach, reach, _SPLITS)


def _largest(reach: float, deviation: float, count: float) -> arb:
    """Λ is convex in a and rises with σ, so it is greatest at a corner."""
    tilt = arb(count) * reach
    return (largest_rate(reach, deviation) - tilt).max(largest_rate(-reach, deviation) + tilt)


def _logarithmic_mean(first: arb, second: arb) -> arb:
    """The mean of exp between two numbers."""
    return second.exp() * (first - second).hypgeom_1f1(1, 2)
