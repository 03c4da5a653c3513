"""Regions whose walls may slant, such as 0 ≤ f ≤ d ≤ 2, each seen as the image of a box."""

from dataclasses import dataclass, field
from functools import partial

import sympy

from riskbounds.enclosure.algebra import UndecidedError, factored, put, sign_on, zero_between
from riskbounds.enclosure.boxes import Box, Point, inner_points
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError


@dataclass(frozen=True)
class Region:
    """`chart` gives the symbols' true values at each point of `box`, where those differ."""

    box: Box
    chart: Point = field(default_factory=dict)

    def on_box(self, expression: Expression) -> Expression:
        return put(expression, self.chart)

    def sign(self, expression: Expression) -> int:
        """The sign inside the region. If an UndecidedError is raised, `split` may settle it."""
        return sign_on(self.box, self.on_box(expression))

    def central_sign(self, expression: Expression) -> int:
        """The sign at one point inside, for an expression that is known not to change sign."""
        centre = {x: sum(inner_points(*side)) / 2 for x, side in self.box.items()}
        return sign_on(Box({}), put(self.on_box(expression), centre))

    def split(self, factor: Expression) -> list["Region"]:
        """The two sides of a surface that bears on the sign of `factor`, or [] if none is found."""
        for x in filter(factor.has, self.box):
            low, high = self.box[x]
            try:
                zero = zero_between(factor, x, low, high, partial(sign_on, self.box))
            except UndecidedError as error:
                # The surface leaves through a wall, so split the other symbols there first.
                if halves := self.split(error.factor):
                    return halves
            except UndefinedError:
                continue
            else:
                if zero is not None:
                    return [self._between(x, low, zero), self._between(x, zero, high)]
        return []

    def _between(self, x: Expression, low: Expression, high: Expression) -> "Region":
        if not (low.free_symbols or high.free_symbols):
            return Region(self.box.with_side(x, low, high), self.chart)
        start, step, end = stretch(low, high)
        moved = {x: start + factored(step) * x}
        chart = moved | {
            symbol: factored(put(value, moved)) for symbol, value in self.chart.items()
        }
        return Region(self.box.with_side(x, 0, end), chart)


def stretch(low: Expression, high: Expression) -> tuple[Expression, Expression, Expression]:
    """start, step and end, so that start + step·s covers an interval or half-line for s ≤ end."""
    if high.is_infinite:
        return low, sympy.S.One, sympy.oo
    return (
        (high, sympy.S.NegativeOne, sympy.oo) if low.is_infinite else (low, high - low, sympy.S.One)
    )
