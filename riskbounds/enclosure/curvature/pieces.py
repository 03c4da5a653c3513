"""Cut a loss at the kinks of its abs, max and min, which may move with its parameters.

Where two kinks change places, the parameters are split as well. The walls between their regions
are left out, since a bound on curvature, slope or range passes to limits.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import sympy

from riskbounds.enclosure.algebra import UndecidedError, put, zero_between
from riskbounds.enclosure.boxes import inner_points
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.curvature.domains import Case
from riskbounds.enclosure.curvature.regions import Region
from riskbounds.enclosure.derivatives import differentiated
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.enclosure.parser import SCORE, substituted

_MOST_PIECES = 48
_JOINT_BOXES = 200


@dataclass(frozen=True)
class Piece:
    """The loss's formula from f = `low` to `high`. All three may hold the parameters."""

    loss: Expression
    low: Expression
    high: Expression

    def cut(self, switch: Expression, region: Region) -> list["Piece"]:
        """The two sides of a zero of `switch`, or [] if it has none inside."""
        zero = zero_between(switch, SCORE, self.low, self.high, region.sign)
        return [] if zero is None else [replace(self, high=zero), replace(self, low=zero)]


@dataclass(frozen=True)
class Joint:
    """A score where two pieces meet, and the rise in ℓ′ across it."""

    place: Expression
    jump: Expression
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
            rise = differentiated(right.loss, SCORE) - differentiated(left.loss, SCORE)
            yield Joint(left.high, put(rise, {SCORE: left.high}), self.region)


Sites: TypeAlias = Callable[[Expression], Iterable[Expression]]
"""The parts of a loss that call for a cut."""
Cut: TypeAlias = Callable[[Piece, Expression, Region], list[Piece]]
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


def kinks(loss: Expression) -> list[Expression]:
    """Expressions at whose zeros the loss, though defined, may fail to be twice differentiable."""
    roots = [
        power.base
        for power in loss.atoms(sympy.Pow)
        if not (power.exp.is_Integer or (power.exp.is_Rational and power.exp > 2))
    ]
    switches = [switch for node in _switching(loss) for switch in _switches(node)]
    return [zero for zero in (*roots, *switches) if zero.has(SCORE)]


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
            except UndefinedError:
                continue
    return []


def _switching(loss: Expression) -> list[Expression]:
    """Each abs, max and min, the inner ones first."""
    nodes = sympy.postorder_traversal(loss)
    return list(dict.fromkeys(n for n in nodes if n.func in (sympy.Abs, sympy.Max, sympy.Min)))


def _switches(node: Expression) -> list[Expression]:
    if node.func is sympy.Abs:
        return [node.args[0]]
    return [first - second for first, second in itertools.combinations(node.args, 2)]


def _at_kink(piece: Piece, node: Expression, region: Region) -> list[Piece]:
    """The piece halved at the node's kink, or rid of the node if its kink lies outside."""
    switch = _switches(node)[0]
    if halves := piece.cut(switch, region):
        return halves
    middle = sum(inner_points(piece.low, piece.high)) / 2
    positive = region.central_sign(put(switch, {SCORE: middle})) > 0
    if node.func is sympy.Abs:
        branch = switch if positive else -switch
    else:
        winner = node.args[0 if positive == (node.func is sympy.Max) else 1]
        branch = node.func(winner, *node.args[2:])
    loss = substituted("loss", piece.loss, {node: branch})
    # SymPy may put the node straight back, as it does for √(f²).
    return [] if loss.has(node) else [replace(piece, loss=loss)]
