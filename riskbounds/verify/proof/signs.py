"""Prove that an expression is ≥ 0, or > 0, on an open box, where it is known to be defined.

Branch and bound cannot close a gap that shrinks to nothing, at a point of equality or far into a
tail. So the prover also takes the steps that a person would: factor, substitute, differentiate
away from the point of equality, split into cases. Floats choose among the steps, and each step
is then justified exactly or in Arb. The depth grows in rounds, so short proofs are found first.
"""

import functools
from collections.abc import Iterator

import sympy

from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import length
from riskbounds.verify.proof import algebra, calculus
from riskbounds.verify.proof.obligations import JUMPS, KINKS, Obligation, cases, obligations
from riskbounds.verify.proof.regions import Box, enclosure, seen_signs, tidied, with_side

STRICTLY = -1e-300
"""A supremum no larger than this is negative."""
_DEPTHS = (0, 1, 2, 3, 5, 8)


class ExhaustedError(Exception):
    """The proof's budget ran out."""


class Prover:
    """Remembers what it has shown. Raises `ExhaustedError` once its goals outweigh `budget`."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._proved: set[tuple[Expression, Box, bool]] = set()
        self._failed: dict[tuple[Expression, Box, bool], int] = {}

    def spend(self, value: Expression) -> None:
        """SymPy's work on a goal grows with the length of the goal and the number of symbols."""
        self._budget -= (10 + length(value)) * (1 + len(value.free_symbols)) // 2
        if self._budget < 0:
            raise ExhaustedError

    def shows(self, value: Expression, box: Box, strict: bool, depth: int = _DEPTHS[-1]) -> bool:
        return any(self.positive(value, box, strict, each) for each in _DEPTHS if each <= depth)

    def positive(self, value: Expression, box: Box, strict: bool, depth: int) -> bool:
        """Whether value ≥ 0 (> 0 if `strict`) was shown within `depth` steps."""
        value, box = tidied(value, box)
        span = enclosure(value, box)
        if span is not None and (span.low > 0 if strict else span.low >= 0):
            return True
        goal = value, box, strict
        if goal in self._proved or (value, box, True) in self._proved:
            return True
        if self._failed.get(goal, -1) >= depth or -1 in seen_signs(value, box):
            return False
        if goal not in self._failed:
            self.spend(value)
        # Marked before it is tried, so that no goal can serve as its own lemma.
        self._failed[goal] = depth
        if any(self._attempts(value, box, strict, depth)):
            self._proved.add(goal)
        return goal in self._proved

    def sign(self, value: Expression, box: Box, strict: bool, depth: int) -> int:
        """1 or −1 if the value was shown to keep that sign, and otherwise 0."""
        return next((s for s in (1, -1) if self.positive(s * value, box, strict, depth)), 0)

    def regular(self, value: Expression, box: Box, *, smooth: bool, depth: int = 3) -> bool:
        """Whether the value is defined and continuous on the box, or if `smooth`, analytic."""
        return all(self._met(each, box, depth) for each in obligations(value, smooth=smooth))

    def _met(self, duty: Obligation, box: Box, depth: int) -> bool:
        signs = (1, -1) if duty.either_sign else (1,)
        return any(self.shows(s * duty.expression, box, duty.strict, depth) for s in signs)

    def _attempts(self, value: Expression, box: Box, strict: bool, depth: int) -> Iterator[bool]:
        if value.has(*KINKS, *JUMPS):
            yield from self._by_cases(value, box, strict, depth)
            yield _bounded(value, box, strict)
            return
        if not seen_signs(value, box) and not strict:
            yield algebra.vanishes(value, box)
        if not box:
            return
        if (value.is_Mul or value.is_Pow) and self._by_factors(_parts(value), box, strict, depth):
            yield True
        if algebra.is_unwieldy(value):
            yield _bounded(value, box, strict)
            return
        if len(box) == 1 and (known := algebra.polynomial_sign(value, box, strict)) is not None:
            yield known
            return
        if (changed := algebra.substituted(value, box)) is not None:
            yield self.positive(*changed, strict, depth)
        factors = algebra.factors(value)
        if sum(not base.is_number for base, _ in factors) > 1 or any(p != 1 for _, p in factors):
            yield self._by_factors(factors, box, strict, depth)
        elif sympy.Mul(*(base for base, _ in factors)).is_number:
            yield self.positive(sympy.Mul(*(base for base, _ in factors)), (), strict, 0)
        yield algebra.has_positive_coefficients(value, box)
        if len(box) == 1 and value.is_polynomial() and not strict:
            yield self.positive(algebra.repeated_factors(value, box[0][0]), box, strict, depth)
        if depth:
            yield _bounded(value, box, strict)
            if self.regular(value, box, smooth=True):
                yield from calculus.attempts(self, value, box, strict, depth - 1)
            yield from self._by_terms(value, box, strict, depth - 1)
            for x, low, high in box if len(box) <= 2 else ():
                for cut in calculus.cuts(value, box, x, low, high):
                    yield self._split(value, box, x, cut, strict, depth - 1)

    def _by_factors(
        self, factors: list[tuple[Expression, Expression]], box: Box, strict: bool, depth: int
    ) -> bool:
        product = 1
        if any(len(seen_signs(base, box)) > 1 for base, power in factors if power % 2):
            return False
        for base, power in factors:
            if base.func is sympy.exp or (power % 2 == 0 and not strict):
                continue
            if base.is_Pow and not base.exp.is_Integer:
                # A root has the sign of its base, if that is not negative.
                sign = int(self.positive(base.base, box, strict, depth))
            else:
                sign = self.sign(base, box, strict, depth)
            if not sign:
                return False
            product *= sign if power % 2 else 1
        return product > 0

    def _by_terms(self, value: Expression, box: Box, strict: bool, depth: int) -> Iterator[bool]:
        """Term by term, or with a square root isolated and both sides squared."""
        if value.is_Add and not any(-1 in seen_signs(term, box) for term in value.args):
            first, *rest = value.args
            yield self.positive(first, box, strict, depth) and all(
                self.positive(term, box, False, depth) for term in rest
            )
        for a, b in calculus.radical_splits(value):
            for larger, smaller in (a, b), (b, a):
                squares = sympy.expand(larger**2 - smaller**2)
                if -1 not in seen_signs(larger, box) | seen_signs(squares, box):
                    yield all(
                        self.positive(part, box, is_strict, depth)
                        for part, is_strict in ((larger, False), (squares, strict))
                    )

    def _by_cases(self, value: Expression, box: Box, strict: bool, depth: int) -> Iterator[bool]:
        for node, test, branches in cases(value):
            options = [value.xreplace({node: branch}) for branch in branches]
            if sign := self.sign(test, box, node.func in JUMPS, min(depth, 3)):
                yield self.positive(options[sign < 0], box, strict, depth)
                return
            if not depth:
                continue
            for x, cut in calculus.simple_roots(test, box):
                yield self._split(value, box, x, cut, strict, depth - 1)
            if node.func not in KINKS:
                continue
            usable = [option for option in options if -1 not in seen_signs(option, box)]
            proofs = (
                self.regular(option, box, smooth=False)
                and self.positive(option, box, strict, depth - 1)
                for option in usable
            )
            # If the value moves with a maximum, or against a minimum, either branch is below it.
            slot = sympy.Dummy(real=True)
            weight = value.xreplace({node: slot}).diff(slot) * (-1 if node.func is sympy.Min else 1)
            # A derivative is blind to a kink inside the condition of a jump.
            linear = not (weight.has(slot, *KINKS) or value.has(*JUMPS))
            if linear and self.positive(weight, box, False, 1):
                yield any(proofs)
            elif len(usable) == 2:
                yield all(proofs)

    def _split(
        self, value: Expression, box: Box, x: Expression, cut: Expression, strict: bool, depth: int
    ) -> bool:
        [(low, high)] = [ends for y, *ends in box if y == x]
        halves = [with_side(box, x, side) for side in ((x, low, cut), (x, cut, high))]
        # Continuity carries a weak inequality across the cut.
        on_cut = value.xreplace({x: cut}) if strict or value.has(*JUMPS) else sympy.S.One
        return self.positive(on_cut, box, strict, depth) and all(
            self.positive(value, half, strict, depth) for half in halves
        )


def _parts(product: Expression) -> list[tuple[Expression, Expression]]:
    return [algebra.integer_power(part) for part in sympy.Mul.make_args(product)]


@functools.lru_cache(maxsize=1024)
def _bounded(value: Expression, box: Box, strict: bool) -> bool:
    """A short run of branch and bound."""
    if not box or len(box) > 3 or calculus.touches_zero(value, box):
        return False
    threshold = STRICTLY if strict else 0.0
    finite = all(low.is_finite and high.is_finite for _, low, high in box)
    sides = {x: (low, high) for x, low, high in box}
    boxes = min(300, 6000 // length(value)) // (1 if finite else 8)
    result = supremum(-value, sides, threshold=threshold, budget=boxes)
    return result.upper <= threshold
