"""Cut a loss at the kinks of its abs, max and min, which may move with its parameters.

Where two kinks change places, the parameters are split as well. The walls between their regions
are left out, since a bound on curvature, slope or range passes to limits.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from riskbounds.checker.terms import Term, make, subterms
from riskbounds.enclosure.algebra import UndecidedError, centre, zero_between
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.curvature.cases import Case
from riskbounds.enclosure.curvature.reading import SCORE
from riskbounds.enclosure.curvature.regions import Region
from riskbounds.enclosure.tidying import differentiated, put, tidy
from riskbounds.expressions.derivatives import KINKS
from riskbounds.expressions.ranges import UnknownError

_MOST_PIECES = 48
_JOINT_BOXES = 200


@dataclass(frozen=True)
class Piece:
    """The loss's formula from f = `low` to `high`. All three may hold the parameters."""

    loss: Term
    low: Term
    high: Term

    def cut(self, switch: Term, region: Region) -> list["Piece"]:
        """The two sides of a zero of `switch`, or [] if it has none inside."""
        zero = zero_between(switch, SCORE, self.low, self.high, region.sign)
        return [] if zero is None else [replace(self, high=zero), replace(self, low=zero)]


@dataclass(frozen=True)
class Joint:
    """A score where two pieces meet, and the rise in ℓ′ across it."""

    place: Term
    jump: Term
    region: Region

    def jumps(self, way: int) -> bool | None:
        """Whether ℓ′ jumps up (1) or down (−1) for some parameters, or None if that is unknown."""
        try:
            return self.region.sign(self.jump) == way
        except UndecidedError:
            rise = way * self.region.on_box(self.jump)
            found = supremum(rise, self.region.box, threshold=0, budget=_JOINT_BOXES)
            return True if found.lower > 0 else False if found.upper <= 0 else None


@dataclass(frozen=True)
class Partition:
    """Adjacent pieces, in order, for all the parameters in a region."""

    pieces: tuple[Piece, ...]
    region: Region

    def joints(self) -> Iterator[Joint]:
        for left, right in itertools.pairwise(self.pieces):
            rise = differentiated(right.loss - left.loss, SCORE)
            yield Joint(left.high, put(rise, {SCORE: left.high}), self.region)


Sites: TypeAlias = Callable[[Term], Iterable[Term]]
"""The parts of a loss that call for a cut."""
Cut: TypeAlias = Callable[[Piece, Term, Region], list[Piece]]
"""What to put in a piece's place on account of one such part, or [] to leave it."""


def cut_at_kinks(case: Case) -> list[Partition]:
    """Partitions that cover the case. A kink that cannot be located stays in its piece's loss."""
    whole = Partition((Piece(case.loss, *case.box[SCORE]),), Region(case.box.without(SCORE)))
    return refined(whole, _switching, _at_kink, _MOST_PIECES)


def refined(whole: Partition, sites: Sites, cut: Cut, most: int) -> list[Partition]:
    """Cut until nothing is left to cut, or there are `most` pieces."""
    done: list[Partition] = []
    waiting = [whole]
    while waiting:
        count = sum(len(each.pieces) for each in (*done, *waiting))
        partition = waiting.pop()
        if count < most and (finer := _refined_once(partition, sites, cut)):
            waiting.extend(reversed(finer))
        else:
            done.append(partition)
    return done


def kinks(loss: Term) -> list[Term]:
    """Terms at whose zeros the loss, though defined, may fail to be twice differentiable."""
    powers = (part for part in subterms(loss) if part.op == "pow")
    roots = [power.args[0] for power in powers if power.value.q > 1 and power.value < 2]
    switches = [switch for part in _switching(loss) for switch in _switches(part)]
    return [zero for zero in (*roots, *switches) if SCORE in zero.variables]


def _refined_once(partition: Partition, sites: Sites, cut: Cut) -> list[Partition]:
    pieces, region = partition.pieces, partition.region
    for index, piece in enumerate(pieces):
        for site in sites(piece.loss):
            try:
                if parts := cut(piece, site, region):
                    return [Partition((*pieces[:index], *parts, *pieces[index + 1 :]), region)]
            except UndecidedError as error:
                if halves := region.split(error.factor):
                    return [Partition(pieces, half) for half in halves]
            except UnknownError:
                continue
    return []


def _switching(loss: Term) -> list[Term]:
    """Each abs and max, the inner ones first."""
    return [part for part in subterms(loss) if part.op in KINKS]


def _switches(kink: Term) -> list[Term]:
    if kink.op == "abs":
        return [kink.args[0]]
    return [tidy(first - second) for first, second in itertools.combinations(kink.args, 2)]


def _at_kink(piece: Piece, kink: Term, region: Region) -> list[Piece]:
    """The piece halved at the kink, or rid of it if it lies outside."""
    switch = _switches(kink)[0]
    if halves := piece.cut(switch, region):
        return halves
    middle = centre(Box({SCORE: (piece.low, piece.high)}))
    first, second, *others = (switch, -switch) if kink.op == "abs" else kink.args
    winner = first if region.central_sign(put(switch, middle)) > 0 else second
    loss = put(piece.loss, {kink: make("max", winner, *others)})
    # Tidying may put the kink straight back, as it does for √(f·|f|).
    return [] if kink in subterms(loss) else [replace(piece, loss=loss)]
