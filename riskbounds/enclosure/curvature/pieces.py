"""Cut a loss at the kinks of its abs, max and min, where those can be found exactly."""

import itertools
from dataclasses import dataclass

import sympy

from riskbounds.core.balls import precision
from riskbounds.enclosure.branch_and_bound import Box
from riskbounds.enclosure.curvature.domains import Case, inner_points
from riskbounds.enclosure.expressions import Enclosure, Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.enclosure.parser import SCORE, has_high_root, substituted

_MOST_PIECES = 16


@dataclass(frozen=True)
class Joint:
    """A point where two pieces meet, and the rise in ℓ′ across it."""

    place: Expression
    jump: Expression
    parameters: Box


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
    """The case on adjacent intervals of f, in order, cut where a line or a parabola is 0."""
    done: list[Case] = []
    waiting = [case]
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
        rise = right.loss.diff(SCORE) - left.loss.diff(SCORE)
        with sympy.evaluate(not any(has_high_root(power.exp) for power in rise.atoms(sympy.Pow))):
            jump = rise.xreplace({SCORE: place})
        found.append(Joint(place, jump, {s: ends for s, ends in left.box.items() if s != SCORE}))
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
        try:
            for root in _roots(switch):
                if _sign(root - low) > 0 and _sign(high - root) > 0:
                    halves = (low, root), (root, high)
                    return [Case(piece.loss, {**piece.box, SCORE: half}) for half in halves]
            inside = sum(inner_points(low, high)) / 2
            positive = _sign(switch.xreplace({SCORE: inside})) > 0
        except UndefinedError:
            continue
        if node.func is sympy.Abs:
            branch = switch if positive else -switch
        else:
            winner = node.args[0 if positive == (node.func is sympy.Max) else 1]
            branch = node.func(winner, *node.args[2:])
        return [Case(substituted("loss", piece.loss, {node: branch}), piece.box)]
    return None


def _roots(switch: Expression) -> list[Expression]:
    """All the real zeros of a line or a parabola in f."""
    if switch.free_symbols != {SCORE} or not switch.is_polynomial():
        raise UndefinedError
    a = switch.diff(SCORE, 2) / 2
    if not a.is_number:
        raise UndefinedError
    b, c = (each.xreplace({SCORE: sympy.S.Zero}) for each in (switch.diff(SCORE), switch))
    if not _sign(a):
        return [-c / b] if _sign(b) else []
    gap = b * b - 4 * a * c
    return [] if _sign(gap) < 0 else [(side * sympy.sqrt(gap) - b) / (2 * a) for side in (-1, 1)]


def _sign(number: Expression) -> int:
    if number.is_Rational or number.is_infinite:
        return int(sympy.sign(number))
    with precision():
        [value] = Enclosure([number], [])()
    if value is None or not value.sign:
        raise UndefinedError
    return value.sign
