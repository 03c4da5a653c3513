"""Regions whose walls may slant, such as 0 ≤ f ≤ d ≤ 2, each seen as the image of a box."""

from dataclasses import dataclass, field
from functools import partial

from riskbounds.checker.terms import INFINITY, MINUS_INFINITY, ONE, Term
from riskbounds.enclosure.algebra import UndecidedError, centre, factored, sign_on, zero_between
from riskbounds.enclosure.boxes import Box, Point
from riskbounds.enclosure.tidying import put
from riskbounds.expressions.ranges import UnknownError


@dataclass(frozen=True)
class Region:
    """`chart` gives the variables' true values at each point of `box`, where those differ."""

    box: Box
    chart: Point = field(default_factory=dict)

    def on_box(self, term: Term) -> Term:
        return put(term, self.chart) if self.chart else term

    def sign(self, term: Term) -> int:
        """The sign inside the region. If an UndecidedError is raised, `split` may settle it."""
        return sign_on(self.box, put(term, self.chart))

    def central_sign(self, term: Term) -> int:
        """The sign at one point inside, for a term that is known not to change sign."""
        return sign_on(Box({}), put(self.on_box(term), centre(self.box)))

    def split(self, factor: Term) -> list["Region"]:
        """The two sides of a surface that bears on the sign of `factor`, or [] if none is found."""
        for x in (x for x in self.box if x in factor.variables):
            low, high = self.box[x]
            try:
                zero = zero_between(factor, x, low, high, partial(sign_on, self.box))
            except UndecidedError as error:
                # The surface leaves through a wall, so split the other variables there first.
                if halves := self.split(error.factor):
                    return halves
            except UnknownError:
                continue
            else:
                if zero is not None:
                    return [self._between(x, low, zero), self._between(x, zero, high)]
        return []

    def _between(self, x: Term, low: Term, high: Term) -> "Region":
        if not (low.variables or high.variables):
            return Region(self.box.with_side(x, low, high), self.chart)
        start, step, end = stretch(low, high)
        moved = {x: start + factored(step) * x}
        chart = moved | {y: factored(put(value, moved)) for y, value in self.chart.items()}
        return Region(self.box.with_side(x, 0, end), chart)


def stretch(low: Term, high: Term) -> tuple[Term, Term, Term]:
    """start, step and end, so that start + step·s covers an interval or half-line for s ≤ end."""
    if high is INFINITY:
        return low, ONE, INFINITY
    return (high, -ONE, INFINITY) if low is MINUS_INFINITY else (low, high - low, ONE)
