"""A claim at one exact point, judged without rounding."""

import enum
from collections.abc import Collection
from dataclasses import dataclass

from flint import fmpq

from riskbounds.checker.ranges import Range
from riskbounds.core.balls import precision
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.nodes import BINDERS, CONDITIONS, Node, substitute
from riskbounds.expressions.printer import brief
from riskbounds.expressions.ranges import (
    NoValueError,
    UndefinedError,
    UnsettledError,
    infinite_sign,
    is_bounded,
    span,
)
from riskbounds.expressions.walker import parts
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.instance import Instance, Point

_TIE = 1e-5
_SIGNS = {"le": "≤", "lt": "<", "eq": "="}


class Outcome(enum.Enum):
    FAILS = enum.auto()
    HOLDS = enum.auto()
    TIED = enum.auto()
    """The enclosures of the two sides overlap."""
    EXCLUDED = enum.auto()
    """The point is not known to meet the assumptions."""
    UNDEFINED = enum.auto()
    UNKNOWN = enum.auto()
    """Some term has no rigorous enclosure."""
    BLURRED = enum.auto()
    """The enclosures overlap, and are too wide for that to be a tie."""
    UNSETTLED = enum.auto()
    """An integral, a series or a limit may have no finite value."""
    ROUNDED = enum.auto()
    """The last digits of a computed float decide."""


_FINAL = (Outcome.FAILS, Outcome.HOLDS, Outcome.UNDEFINED, Outcome.ROUNDED)


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    point: Point
    detail: str = ""


def judge(instance: Instance, point: Point, seed: int, zeros: Collection[Node] = ()) -> Judgement:
    """At a point of the domain, in fractions and balls, with more bits if they are needed.

    The parts in `zeros` are taken to be 0, as they are at some point very near.
    """
    for bits in (192,) if instance.routines else (192, 2048):
        with precision(bits):
            exact = Exact({**instance.at(point), **dict.fromkeys(zeros, fmpq(0))}, seed)
            outcome, detail = _judged(instance, exact, point)
        if outcome in _FINAL:
            break
    return Judgement(outcome, point, detail)


def _judged(instance: Instance, exact: Exact, point: Point) -> tuple[Outcome, str]:
    truths: dict[Node, bool | None] = {}
    doubt = None
    try:
        if not all(map(exact.holds, instance.given)):
            return Outcome.EXCLUDED, ""
        for relation in instance.claimed:
            try:
                truths[relation] = exact.holds(relation)
            except UndefinedError:
                raise
            except NoValueError as error:
                doubt = error
            if truths.get(relation) is False:
                return Outcome.FAILS, _failure(instance, relation, exact)
    except UndefinedError as error:
        return Outcome.UNDEFINED, _lack(instance, exact, error.needs)
    except NoValueError as error:
        doubt = error
    if doubt:
        outcome = Outcome.UNSETTLED if isinstance(doubt, UnsettledError) else Outcome.UNKNOWN
        return outcome, str(doubt)
    ties = [_overlap(instance, r, exact, point) for r, truth in truths.items() if truth is None]
    outcome, detail = max(ties, key=lambda tie: tie[0].value, default=(Outcome.HOLDS, ""))
    return outcome, detail


def _overlap(instance: Instance, relation: Node, exact: Exact, point: Point) -> tuple[Outcome, str]:
    """Enclosures that overlap are a tie if they are narrow, or as narrow as sampling allows."""
    sides = [span(exact(each)) for each in relation.args]
    if any(r.may_diverge for r in instance.routines) and not all(map(is_bounded, sides)):
        return Outcome.UNSETTLED, "a side may be infinite"
    if any(routine.proviso for routine in instance.routines):
        return Outcome.TIED, ""
    is_narrow = all(side.high - side.low <= _TIE * (1 + abs(side).low) for side in sides)
    floats = [part for part in parts(relation, *point) if part.op == "rounded"]
    # Only a routine's enclosure is ever wide of itself.
    if floats and (is_narrow or not instance.routines):
        return Outcome.ROUNDED, (
            f"it turns on the last digits of the float {brief(floats[0])}: write that number "
            "exactly, with Rational, sqrt, log and the like"
        )
    if is_narrow:
        return Outcome.TIED, ""
    return Outcome.BLURRED, "a side could not be enclosed closely enough"


def _lack(instance: Instance, exact: Exact, needs: Node | None) -> str:
    """The least written part that has no value, and how to exclude the point."""

    def within(node: Node) -> tuple[Node, ...]:
        return node.args[:1] if node.op == "shown" else node.args[2 * (node.op in BINDERS) :]

    written = list(parts(*instance.assumptions, *instance.conclusions, within=within))
    # The last one to have some meaning is the one that is shown best.
    names = {instance.meaning(each): each for each in written if each.variables}
    culprit = None
    for part in (each for each in written if instance.meaning(each).op not in CONDITIONS):
        try:
            exact(*computable(instance.meaning(part)))
        except NoValueError as error:
            if isinstance(error, UndefinedError) and error.needs is needs:
                culprit = names.get(instance.meaning(part), part)
                break
    lack = f"{brief(culprit) if culprit else 'a side'} has no value there"
    if culprit and culprit.op == "derivative":
        lack += ", by the rules of differentiation"
    if needs is None or not needs.variables:
        return f"{lack}: exclude the point, by the domain or with implies"
    if not needs.variables <= {*instance.variables}:
        return f"{lack}, as it needs {brief(needs)} throughout"
    return f"{lack}: assume {brief(substitute(needs, names))} with implies, or narrow the domain"


def _failure(instance: Instance, relation: Node, exact: Exact) -> str:
    """The two sides, with as many digits as it takes to tell them apart."""
    left, right = (span(exact(side)) for side in relation.args)
    tied = exact.sign(*relation.args) in (0, None)
    below = bool(left.high < right.low)
    for digits in (6, 8, 12, 24, 48):
        shown = [_spelled(left, digits, above=not below), _spelled(right, digits, above=below)]
        if shown[0] != shown[1] or tied:
            break
    written = next(c for c in instance.conclusions if relation in instance.computed([c]))
    form = written.args[1] if written.op == "shown" else written
    if form.op in ("prec", "preceq"):
        return f"the difference of the sides has the eigenvalue {shown[1]}"
    if form.op not in _SIGNS:
        return "the condition is false"
    return f"{shown[0]} {_SIGNS[relation.op]} {shown[1]} is false"


def _spelled(side: Range, digits: int, *, above: bool) -> str:
    """A side's value, or if its digits are not all known, the end that faces the other side."""
    if sign := infinite_sign(side):
        return "∞" if sign > 0 else "-∞"
    end = side.low if above else side.high
    low, high = (_trimmed(each.str(digits, radius=False)) for each in (side.low, side.high))
    if low == high or side.high - side.low < 1e-9 * abs(end):
        return _trimmed(side.ball().mid().str(digits, radius=False))
    if not side.sign(True) and side.high - side.low < 1e-12:
        return "0"
    return f"(at least {low})" if above else f"(at most {high})"


def _trimmed(number: str) -> str:
    digits, mark, exponent = number.partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent
