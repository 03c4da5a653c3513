"""Confirm a counterexample, in exact arithmetic and Arb. This is trusted, and reads no search."""

import contextlib
import itertools
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from riskbounds.checker.ranges import NONNEGATIVE, Range
from riskbounds.core.balls import precision, upper
from riskbounds.expressions.divergences import Formulas
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.numbers import nearest_float
from riskbounds.expressions.ranges import NoValueError, Number, span
from riskbounds.theorems.problems import (
    Pick,
    Witness,
    average,
    completed,
    expected_quantities,
    quantities,
)
from riskbounds.theorems.statement import (
    DELTA,
    EMPIRICAL,
    EMPIRICAL_VARIANCE,
    KL,
    N,
    Theorem,
    spelling,
)

MOST_COUNTS = 4001
"""Of count vectors that are summed over."""
_BITS, _LARGEST_EXACT = 256, 200
_ALMOST_ONE = math.nextafter(1, 0)

Values = dict[Node, Any]
"""A fraction, a ball or a range for each name."""


def decimal(value: float) -> fmpq:
    if type(value) not in (int, float):
        raise TypeError("a number is needed")
    if isinstance(value, float) and math.isinf(value):
        raise NoValueError("a number overflowed")
    return fmpq(*Fraction(str(value)).as_integer_ratio())


def confirmed(theorem: Theorem, witness: Witness) -> Witness | None:
    """The witness with its figures, if it refutes the theorem. Those that it had are ignored.

    It must refute the theorem for every positive value of its constant, up to the witness's.
    """
    with precision(_BITS), contextlib.suppress(NoValueError):
        case = ExactWitness(theorem, witness)
        if not case.is_allowed():
            return None
        first = witness.picks[0]
        shared = {spelling(x): v for x, v in case.given(first).items() if x not in (N, DELTA)}
        values = {x: _written(v) for x, v in shared.items() if x not in first.parameters}
        witness = replace(witness, parameters=values, failure_probability=None, sides=())
        if theorem.mean:
            sides = case.failing_sides(case.given(first) | case.means())
            return replace(witness, sides=sides) if sides else None
        failure = case.failure_probability()
        if decimal(failure) > case.given(first)[DELTA]:
            return replace(witness, failure_probability=failure)
    return None


class ExactWitness:
    """A witness in exact numbers, against a theorem."""

    def __init__(self, theorem: Theorem, witness: Witness) -> None:
        self._theorem, self._witness, table = theorem, witness, witness.problem
        self._n, self._copies, self._picks = witness.n, table.copies, witness.picks
        self._losses = [[_within(loss, theorem.losses) for loss in row] for row in table.losses]
        self._chances, self._prior = _law(table.chances), _law(table.prior)
        self._relation = Formulas(theorem.relation)

    def given(self, pick: Pick) -> Values:
        """n, δ, the parameters and the constant."""
        theorem, values = self._theorem, self._witness.parameters | pick.parameters
        given: Values = {N: fmpq(self._n)}
        if self._witness.delta is not None:
            given[DELTA] = _within(self._witness.delta, theorem.levels)
        for name, low, high, _ in theorem.parameters:
            given[name] = Exact(given)(low) if low is high else decimal(values[spelling(name)])
        if theorem.constant is not None:
            given[theorem.constant] = decimal(values[spelling(theorem.constant)])
        return given

    def is_allowed(self) -> bool:
        """Whether it is a learning problem, and the theorem is claimed for it and these values."""
        theorem, counts, copies = self._theorem, self._witness.counts, self._copies
        wholes = [self._n, 1 if copies is None else copies, *itertools.chain(*counts)]
        return (
            all(type(x) is int for x in wholes)
            and (copies is None or copies >= 1)
            and all(0 <= first <= last <= self._n for first, last in counts)
            and math.prod(last - first + 1 for first, last in counts) <= MOST_COUNTS
            and len(counts) == (0 if copies is None else len(self._chances) - 1)
            and min(self._chances + self._prior) > 0
            and all(theorem.losses[0] <= x <= theorem.losses[1] for r in self._losses for x in r)
            and (self._witness.delta is None) == theorem.mean
            and (len(self._picks) == 1 if copies is None else len(self._picks) >= 1)
            and all(map(self._may_pick, self._picks))
        )

    def _may_pick(self, pick: Pick) -> bool:
        theorem, given = self._theorem, self.given(pick)
        # In the mean, a parameter is one number: the relation is between means.
        tuned = {spelling(x.name) for x in theorem.parameters if x.tuned and not theorem.mean}
        pinned = {c for x in theorem.parameters if x.low is x.high for c in x.conditions()}
        return (
            self._picks[0].parameters.keys() == pick.parameters.keys() <= tuned
            and min(_law(pick.weights)) >= 0
            and (self._copies is None or not pick.tilts)
            and (theorem.constant is None or given[theorem.constant] > 0)
            and all(each in pinned or Exact(given).holds(each) for each in theorem.conditions())
        )

    def on_sample(self, pick: Pick, counts: Sequence[int]) -> Values:
        """The risks, variances and KL, on a copy that has seen each outcome so many times."""
        shares = [[fmpq(count, self._n) for count in counts]] * len(self._losses)
        found = quantities(self._losses, self._chances, _law(pick.weights), shares)
        return found | {KL: self._divergence(pick, self._copies)}

    def on_average(self, pick: Pick) -> Values:
        """Their means, on a copy that is picked before the sample."""
        laws, weights = [self._chances] * len(self._losses), _law(pick.weights)
        found = expected_quantities(self._losses, self._chances, weights, laws, fmpq(self._n))
        return found | {KL: self._divergence(pick, self._copies)}

    def _in_the_limit(self, pick: Pick) -> Values:
        """Ranges around their limits, as the number of copies grows.

        By the law of large numbers, the posterior then sees a row's sample as n independent draws
        from its tilted law. So they lie in these ranges with a chance that tends to 1. They are
        bounded, and so their means come to lie there too.
        """
        weights, laws, costs = _law(pick.weights), [], []
        for row in pick.tilts:
            tilts = [*map(decimal, row), 0]
            masses = [p * arb(tilt).exp() for p, tilt in zip(self._chances, tilts, strict=True)]
            total = sum(masses, arb(0))
            laws.append([mass / total for mass in masses])
            costs.append(self._n * (average(laws[-1], tilts) - total.log()))
        found = expected_quantities(self._losses, self._chances, weights, laws, fmpq(self._n))
        found[KL] = self._divergence(pick, 1) + average(weights, costs)
        losses = [*itertools.chain(*self._losses)]
        possible = {KL: NONNEGATIVE, EMPIRICAL_VARIANCE: NONNEGATIVE}
        possible[EMPIRICAL] = Range(arb(min(losses)), arb(max(losses)))
        room = Range(-(arb(2) ** -1000), arb(2) ** -1000)
        return found | {x: (span(found[x]) + room) & within for x, within in possible.items()}

    def _divergence(self, pick: Pick, copies: Any) -> Any:
        pairs = zip(_law(pick.weights), self._prior, strict=True)
        return sum(weight * arb(weight * copies / mass).log() for weight, mass in pairs if weight)

    def failure_probability(self) -> float:
        """Rounded down: the chance that the relation fails for some pick, on some copy."""
        picks = [(pick, self.given(pick)) for pick in self._picks]
        if self._copies is None:
            ((pick, given),) = picks
            return _ALMOST_ONE if self.failing_sides(given | self._in_the_limit(pick)) else 0.0
        chances = (
            chance
            for counts, chance in self._samples()
            if any(self._fails(given | self.on_sample(pick, counts)) for pick, given in picks)
        )
        one = sum(chances, fmpq(0))
        if isinstance(one, fmpq) and self._copies <= _LARGEST_EXACT:
            return _rounded_down(1 - (1 - one) ** self._copies)
        # 1 − (1 − w)ᴷ rises with w.
        least = arb(one).lower()
        return 1.0 if least >= 1 else _rounded_down(-((-least).log1p() * self._copies).expm1())

    def means(self) -> Values:
        """The algorithm takes the first copy, and on it the first pick, of least empirical risk."""
        if self._copies is None:
            return self._in_the_limit(self._picks[0])
        if self._copies == len(self._picks) == 1:
            return self.on_average(self._picks[0])
        if any(ends != (0, self._n) for ends in self._witness.counts) or self._n > _LARGEST_EXACT:
            raise NoValueError("a mean needs the exact chance of every sample")
        by_risk: dict[fmpq, list[tuple[fmpq, Values]]] = {}
        for counts, chance in self._samples():
            best = min((self.on_sample(x, counts) for x in self._picks), key=lambda x: x[EMPIRICAL])
            by_risk.setdefault(best[EMPIRICAL], []).append((chance, best))
        number = fmpq if self._copies <= _LARGEST_EXACT else arb
        above, law, values = fmpq(1), [], []
        for risk in sorted(by_risk):
            mass = sum(chance for chance, _ in by_risk[risk])
            is_least = number(above) ** self._copies - number(above - mass) ** self._copies
            above -= mass
            law += [is_least * (chance / mass) for chance, _ in by_risk[risk]]
            values += [each for _, each in by_risk[risk]]
        return {x: _mean(law, [each[x] for each in values]) for x in values[0]}

    def _samples(self) -> Iterator[tuple[list[int], Any]]:
        """The witness's count vectors, with their multinomial chances: fractions for a small n."""
        n = self._n
        for counts in self._witness.count_vectors():
            pairs = zip(self._chances, counts, strict=True)
            if n <= _LARGEST_EXACT:
                terms = (p**k / math.factorial(k) for p, k in pairs)
                yield counts, math.factorial(n) * math.prod(terms)
            else:
                terms = (k * arb(p).log() - arb(k + 1).lgamma() for p, k in pairs)
                yield counts, (arb(n + 1).lgamma() + sum(terms)).exp()

    def failing_sides(self, point: Values) -> tuple[float, ...]:
        """Each rounded towards the other, if the relation fails, and otherwise none."""
        if not self._fails(point):
            return ()
        exact = self._relation.exactly(numbers(self._for_all_constants(point)))
        left, right = map(exact, self._relation.nodes[0].args)
        return _rounded_down(left), 0.0 - _rounded_down(-right)

    def _fails(self, point: Values) -> bool:
        # One value of the constant is tried first: a range that leaves it in doubt costs far more.
        points = [point, self._for_all_constants(point)] if self._theorem.constant else [point]
        with contextlib.suppress(NoValueError):
            relation = self._relation.nodes[0]
            return all(self._relation.exactly(numbers(x)).holds(relation) is False for x in points)
        return False

    def _for_all_constants(self, point: Values) -> Values:
        if (name := self._theorem.constant) is None:
            return point
        return point | {name: Range(arb(0), arb(point[name]), open_low=True)}


def numbers(values: Mapping[Node, Any]) -> dict[Node, Number]:
    """For `Exact`, which settles ties between fractions, and takes ranges in place of balls."""
    return {
        x: fmpq(0) if value == 0 else span(value) if isinstance(value, arb) else value
        for x, value in values.items()
    }


def _written(value: Number) -> float:
    """The nearest float, unless that would print as another whole number."""
    if not isinstance(value, fmpq):
        return float(value.ball())
    near = nearest_float(value)
    is_kept = math.isfinite(near) and decimal(near) == value
    return int(value) if value.q == 1 and not is_kept else near


def _within(value: float, ends: tuple[fmpq, fmpq]) -> fmpq:
    return next((end for end in ends if nearest_float(end) == value), decimal(value))


def _law(chances: Sequence[float]) -> list[fmpq]:
    return completed([*map(decimal, chances)], fmpq(1))


def _mean(law: Sequence[Any], values: Sequence[Any]) -> Any:
    """Under a law in balls, a constant stays exact, and a tiny mean keeps its sign."""
    if all(x == values[0] for x in values):
        return values[0]
    return sum(chance * value for chance, value in zip(law, values, strict=True))


def _rounded_down(value: Number | arb) -> float:
    """To a float whose decimal is no larger."""
    least = value if isinstance(value, fmpq) else span(value).low
    found = min(upper(arb(least)), sys.float_info.max) if arb(least) > -1e308 else -math.inf
    while math.isfinite(found) and not decimal(found) <= least:
        found = math.nextafter(found, -math.inf)
    return found
