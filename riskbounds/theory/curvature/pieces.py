"""Cut a loss at the kinks of its abs, max and min, where those can be found exactly."""

import itertools
from dataclasses import dataclass

import sympy

from riskbounds.core.enclosure import Expression
from riskbounds.theory.curvature.domains import Case
from riskbounds.theory.curvature.parser import SCORE

_MOST_PIECES = 16


@dataclass(frozen=True)
class Joint:
    """A point where two pieces meet, and the rise in ℓ′ across it."""

    place: Expression
    jump: Expression


def kinks(loss: Expression) -> list[Expression]:
    """Expressions at whose zeros the loss, though defined, may fail to be smooth."""
    roots = [
        power.base
        for power in loss.atoms(sympy.Pow)
        if not power.exp.is_Integer and not power.base.is_positive
    ]
    switches = [switch for node in _switching(loss) for switch in _switches(node)]
    return [zero for zero in (*roots, *switches) if zero.has(SCORE)]


def pieces(case: Case) -> list[Case]:
    """The case on adjacent intervals of f, in order, with no linear kink inside any."""
    done, waiting = [], [case]
    while waiting:
        piece = waiting.pop()
        parts = _cut(piece) if len(done) + len(waiting) < _MOST_PIECES else None
        if parts:
            waiting.extend(reversed(parts))
        else:
            done.append(piece)
    return done


def joints(parts: list[Case]) -> list[Joint]:
    found = []
    for left, right in itertools.pairwise(parts):
        place = left.box[SCORE][1]
        jump = (right.loss.diff(SCORE) - left.loss.diff(SCORE)).xreplace({SCORE: place})
        found.append(Joint(place, jump))
    return found


def _switching(loss: Expression) -> list[Expression]:
    return sorted(loss.atoms(sympy.Abs, sympy.Max, sympy.Min), key=sympy.default_sort_key)


def _switches(node: Expression) -> list[Expression]:
    if node.func is sympy.Abs:
        return [node.args[0]]
    return [first - second for first, second in itertools.combinations(node.args, 2)]


def _cut(piece: Case) -> list[Case] | None:
    """The piece halved at one kink, or rid of a kink that lies outside it."""
    low, high = piece.box[SCORE]
    for node in _switching(piece.loss):
        switch = _switches(node)[0]
        slope = switch.diff(SCORE)
        if not (switch.free_symbols == {SCORE} and switch.is_polynomial() and slope.is_number):
            continue
        root = -switch.xreplace({SCORE: sympy.S.Zero}) / slope
        if not root.is_comparable:
            continue
        if low < root < high:
            halves = (low, root), (root, high)
            return [Case(piece.loss, {**piece.box, SCORE: half}) for half in halves]
        positive = bool(slope > 0) == bool(root <= low)
        if node.func is sympy.Abs:
            branch = switch if positive else -switch
        else:
            winner = node.args[0 if positive == (node.func is sympy.Max) else 1]
            branch = node.func(winner, *node.args[2:])
        return [Case(piece.loss.xreplace({node: branch}), piece.box)]
    return None
