"""A counterexample, and its confirmation in exact arithmetic and Arb. This is what is trusted."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import arb, fmpq

from riskbounds.checker.ranges import Range
from riskbounds.core.balls import lower, precision, upper
from riskbounds.core.records import Record
from riskbounds.expressions.divergences import Formulas
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.functions import log
from riskbounds.expressions.nodes import Node, number
from riskbounds.expressions.numbers import nearest_float
from riskbounds.expressions.ranges import NoValueError, Number, span
from riskbounds.theorems.coins import quantities
from riskbounds.theorems.statement import DELTA, KL, N, Theorem, spelling

MOST_COUNTS = 4000
_BITS, _LARGEST_EXACT = 256, 200


@dataclass(frozen=True)
class Coins(Record):
    """Independent hypotheses, each of which loses `heads` with this `chance`, and else `tails`."""

    hypotheses: int
    chance: float
    heads: float
    tails: float


@dataclass(frozen=True)
class Witness(Record):
    """A float stands for the decimal that it prints as, or for a range's end that rounds to it."""

    n: int
    delta: float | None
    parameters: dict[str, float]
    problem: Coins
    counts: tuple[int, ...]
    """The least and the most heads that are summed over. The rest are bounded."""
    failure_probability: float | None = None
    """Rounded down. A statement in the mean has `sides` instead."""
    sides: tuple[float, ...] = ()
    """The side that should be the smaller, rounded down, and the other, rounded up."""


def decimal(value: float) -> fmpq:
    if type(value) not in (int, float):
        raise TypeError("a number is needed")
    return fmpq(*Fraction(str(value)).as_integer_ratio())


def _within(value: float, ends: tuple[fmpq, fmpq]) -> fmpq:
    return next((end for end in ends if nearest_float(end) == value), decimal(value))


def confirmed(theorem: Theorem, witness: Witness) -> Witness | None:
    """The witness with its figures, if it refutes the theorem. Those that it had are ignored.

    It must refute the theorem for every positive value of its constant, up to the witness's.
    """
    with precision(_BITS), contextlib.suppress(NoValueError):
        given = given_values(theorem, witness)
        if not is_allowed(theorem, witness):
            return None
        names = [*(each.name for each in theorem.parameters), *filter(None, [theorem.constant])]
        values = {spelling(x): float(span(given[x]).ball()) for x in names}
        witness = replace(witness, parameters=values)
        if theorem.constant is not None:
            given[theorem.constant] = Range(arb(0), arb(given[theorem.constant]), open_low=True)
        confirm = _in_the_mean if theorem.mean else _in_probability
        return confirm(theorem, witness, given)
    return None


def given_values(theorem: Theorem, witness: Witness) -> dict[Node, Number]:
    """n, δ, the parameters and the KL."""
    given: dict[Node, Number] = {N: fmpq(witness.n)}
    if witness.delta is not None:
        given[DELTA] = _within(witness.delta, theorem.levels)
    if theorem.constant is not None:
        given[theorem.constant] = decimal(witness.parameters[spelling(theorem.constant)])
    for name, low, high, _ in theorem.parameters:
        given[name] = (
            Exact(given)(low) if low is high else decimal(witness.parameters[spelling(name)])
        )
    return given | {KL: Exact({})(log(number(witness.problem.hypotheses)))}


def at_count(theorem: Theorem, witness: Witness, count: int) -> dict[Node, Number]:
    """The risks and variances of a hypothesis that has so many heads."""
    share = fmpq(count, witness.n)
    return quantities(*_coin(theorem, witness.problem), share, share * (1 - share))


def at_mean(theorem: Theorem, witness: Witness) -> dict[Node, Number]:
    """Their means over the sample, for one hypothesis."""
    tails, heads, chance = _coin(theorem, witness.problem)
    return quantities(
        tails, heads, chance, chance, chance * (1 - chance) * (1 - fmpq(1, witness.n))
    )


def _coin(theorem: Theorem, coins: Coins) -> tuple[fmpq, fmpq, fmpq]:
    tails, heads = (_within(loss, theorem.losses) for loss in (coins.tails, coins.heads))
    return tails, heads, decimal(coins.chance)


def is_allowed(theorem: Theorem, witness: Witness) -> bool:
    """Whether the theorem is claimed for this problem and these values."""
    given = given_values(theorem, witness)
    *losses, chance = _coin(theorem, witness.problem)
    first, last = witness.counts
    pinned = {c for each in theorem.parameters if each.low is each.high for c in each.conditions()}
    return (
        all(type(x) is int for x in (witness.n, first, last, witness.problem.hypotheses))
        and 0 <= first <= last <= min(witness.n, first + MOST_COUNTS)
        and 0 < chance < 1
        and all(theorem.losses[0] <= loss <= theorem.losses[1] for loss in losses)
        and (witness.delta is None) == theorem.mean
        and (theorem.constant is None or span(given[theorem.constant]).above_zero(True))
        and all(each in pinned or Exact(given).holds(each) for each in theorem.conditions())
    )


def _chances(witness: Witness) -> Iterator[tuple[int, arb | fmpq]]:
    """The binomial law, on the witness's counts. In fractions for a small n."""
    n, (first, last), p = witness.n, witness.counts, decimal(witness.problem.chance)
    ways = arb(n + 1).lgamma() - arb(first + 1).lgamma() - arb(n - first + 1).lgamma()
    chance = (ways + first * arb(p).log() + (n - first) * arb(1 - p).log()).exp()
    if n <= _LARGEST_EXACT:
        chance = math.comb(n, first) * p**first * (1 - p) ** (n - first)
    for count in range(first, last + 1):
        yield count, chance
        chance *= p / (1 - p) * fmpq(n - count, count + 1)


def _some_copy(witness: Witness, chance: arb) -> arb:
    """1 − (1 − chance)ᴷ, for an exact number. It rises with the chance."""
    return arb(1) if chance >= 1 else -((-chance).log1p() * witness.problem.hypotheses).expm1()


def _fails(relation: Formulas, point: Mapping[Node, Number]) -> bool:
    with contextlib.suppress(NoValueError):
        return relation.exactly(point).holds(relation.nodes[0]) is False
    return False


def _in_probability(
    theorem: Theorem, witness: Witness, given: dict[Node, Number]
) -> Witness | None:
    relation, copies = Formulas(theorem.relation), witness.problem.hypotheses
    chances = (
        p
        for count, p in _chances(witness)
        if _fails(relation, given | at_count(theorem, witness, count))
    )
    one = sum(chances, fmpq(0))
    if isinstance(one, fmpq) and copies <= _LARGEST_EXACT:
        failure = lower(arb(1 - (1 - one) ** copies))
    else:
        failure = lower(_some_copy(witness, arb(one).lower()))
    refutes = arb(failure) > arb(given[DELTA])
    return replace(witness, failure_probability=failure, sides=()) if refutes else None


def _in_the_mean(theorem: Theorem, witness: Witness, given: dict[Node, Number]) -> Witness | None:
    """The algorithm picks the first hypothesis with the fewest heads."""
    n, (first, last) = witness.n, witness.counts
    tails, heads, p = _coin(theorem, witness.problem)
    if first > n * p:
        return None
    # The law rises up to n·p, so no lower count is likelier than the first.
    at_most = arb(0).union(first * next(_chances(witness))[1])

    def fewest_exceeds(below: arb) -> arb:
        ends = below.lower().max(0), below.upper()
        return 1 - _some_copy(witness, ends[0]).union(_some_copy(witness, ends[1]))

    # For the fewest heads M, E M = Σ P(M > k) and E M² = Σ (2k + 1) P(M > k), over k < n.
    exceeds = fewest_exceeds(at_most).union(1)
    mean, square = first * exceeds, first**2 * exceeds
    for count, chance in _chances(witness):
        at_most += chance
        exceeds = fewest_exceeds(at_most) if count < n else arb(0)
        mean, square = mean + exceeds, square + (2 * count + 1) * exceeds
    rest = exceeds.union(0)
    mean, square = mean + (n - last - 1) * rest, square + (n**2 - (last + 1) ** 2) * rest
    found = quantities(tails, heads, p, mean / n, mean / n - square / n**2)
    point = given | {
        x: value if isinstance(value, fmpq) else span(value) for x, value in found.items()
    }
    if not _fails(relation := Formulas(theorem.relation), point):
        return None
    left, right = map(span, map(relation.exactly(point), relation.nodes[0].args))
    return replace(witness, failure_probability=None, sides=(lower(left.low), upper(right.high)))
