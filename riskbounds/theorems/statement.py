"""A theorem as a paper prints it: a relation, and all that it is claimed for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from flint import fmpq

from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import refuse, within_limit
from riskbounds.expressions.divergences import DIVERGENCES
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import BINDERS, INFINITY, Node, make, name_of, number, variable
from riskbounds.expressions.nodes import substitute as substituted
from riskbounds.expressions.parser import parse, parse_relation
from riskbounds.expressions.walker import parts

RISK, EMPIRICAL, VARIANCE, EMPIRICAL_VARIANCE, KL, N, DELTA = NAMES = tuple(
    map(variable, ["risk", "empirical", "variance", "empirical_variance", "KL", "n", "delta"])
)
LARGEST_N, MOST_PARAMETERS = 10**12, 6

_EXAMPLE = "risk <= empirical + sqrt((KL + log(2*sqrt(n)/delta))/(2*n))"


class Parameter(NamedTuple):
    """It lies strictly between its ends, or at them if they are one. They may hold n and δ."""

    name: Node
    low: Node
    high: Node
    tuned: bool
    """Whether it may depend on the sample."""

    def conditions(self) -> Iterator[Node]:
        sign = "le" if self.low is self.high else "lt"
        if self.low is not -INFINITY:
            yield make(sign, self.low, self.name)
        if self.high is not INFINITY:
            yield make(sign, self.name, self.high)


@dataclass(frozen=True)
class Theorem:
    """left ≤ right, or left < right, for every learning problem, prior and posterior."""

    left: Node
    right: Node
    strict: bool
    mean: bool
    sizes: tuple[int, int | None]
    levels: tuple[fmpq, fmpq]
    """The least and the largest δ. Neither 0 nor 1 is ever meant."""
    losses: tuple[fmpq, fmpq]
    parameters: tuple[Parameter, ...]
    constant: Node | None = None
    """The name whose least value is sought."""

    @property
    def relation(self) -> Node:
        return make("lt" if self.strict else "le", self.left, self.right)

    def conditions(self) -> Iterator[Node]:
        """On n, δ and the parameters."""
        yield make("le", self.sizes[0], N)
        if self.sizes[1] is not None:
            yield make("le", N, self.sizes[1])
        if not self.mean:
            low, high = self.levels
            yield make("le" if low else "lt", low, DELTA)
            yield make("le" if high < 1 else "lt", DELTA, high)
        for parameter in self.parameters:
            yield from parameter.conditions()

    def at(self, value: fmpq) -> Self:
        """With a value for the constant."""
        assert self.constant is not None
        left, right = (
            substituted(side, {self.constant: number(value)}) for side in (self.left, self.right)
        )
        return replace(self, left=left, right=right, constant=None)


def read_theorem(setting: Mapping[str, Any]) -> Theorem:
    """From the options of `referee`, each as text."""
    relation = parse_relation("statement", setting["statement"], _EXAMPLE, DIVERGENCES)
    left, right = (_computable("statement", side) for side in relation.args)
    mean = setting["mean"]
    if mean and (setting["delta"] is not None or DELTA in left.variables | right.variables):
        raise InputError("A statement in the mean has no `delta`.")
    parameters = tuple(_parameter(key, text) for key in ("fixed", "any") for text in setting[key])
    within_limit("The number of parameters", len(parameters), MOST_PARAMETERS)
    constant = None if setting["least"] is None else _name("least", setting["least"])
    declared = [each.name for each in parameters] + ([constant] if constant else [])
    _check_names(left.variables | right.variables, declared)
    if mean and any(DELTA in (each.low + each.high).variables for each in parameters):
        raise InputError("A statement in the mean has no `delta`.")
    domain = _sizes(setting["n"]), _levels(setting["delta"]), _losses(setting["loss_range"])
    return Theorem(left, right, relation.op == "lt", mean, *domain, parameters, constant)


def _computable(option: str, written: Node) -> Node:
    node = meaning(written)
    if any(part.op in BINDERS for part in parts(node)):
        raise InputError(f"`{option}` holds a sum that cannot be computed.")
    return node


def _name(option: str, text: str) -> Node:
    name = parse(option, text, "t")
    if name.op != "real" or name in NAMES:
        raise InputError(f"`{option}` needs a name that has no meaning yet, got {quoted(text)}.")
    return name


def _check_names(used: frozenset[Node], declared: Sequence[Node]) -> None:
    for name in declared:
        if declared.count(name) > 1 or name not in used:
            fault = "is declared twice" if name in used else "is not in the statement"
            raise InputError(f"The name {quoted(spelling(name))} {fault}.")
    if unknown := sorted(map(spelling, used - {*NAMES, *declared})):
        raise InputError(
            f"The statement has the unknown name {quoted(unknown[0])}. It knows "
            f"{', '.join(map(spelling, NAMES))}. Declare any other with `fixed`, `any` or `least`."
        )


def spelling(name: Node) -> str:
    """As the user typed it: the parser renames lambda, which is one of Python's words."""
    return "lambda" if name_of(name) == "lambda_" else name_of(name)


def _ends(option: str, text: str, example: str, separators: str = ":") -> tuple[Node, Node]:
    def end(written: str) -> Node:
        if endless := re.fullmatch(r"\s*([-−+]?)\s*(inf|infinity|oo|∞)\s*", written.lower()):
            return -INFINITY if endless[1] in ("-", "−") else INFINITY
        return _computable(option, parse(option, written, example))

    if len(pieces := re.split(f"[{separators}]", text)) > 2:
        refuse(option, text, f"a value or a range, such as {example}")
    low, high = end(pieces[0]), end(pieces[-1])
    is_reversed = low.op == high.op == "number" and low.value > high.value
    if low is INFINITY or high is -INFINITY or is_reversed:
        raise InputError(f"`{option}` has the empty range {quoted(text)}.")
    return low, high


def _parameter(option: str, text: str) -> Parameter:
    name, equals, limits = text.partition("=")
    if not equals:
        refuse(option, text, "NAME=LOW:HIGH, such as t=0:inf")
    low, high = _ends(option, limits, "t=0:inf")
    if not (low.variables | high.variables) <= {N, DELTA}:
        raise InputError(f"The ends in `{option}` may hold only n and delta, got {quoted(text)}.")
    if low is high and ":" in limits:
        raise InputError(f"`{option}` has the empty range {quoted(text)}: its ends are left out.")
    return Parameter(_name(option, name), low, high, tuned=option == "any" and low is not high)


def _sizes(text: str | None) -> tuple[int, int | None]:
    ends = _ends("n", text or "1:inf", "8:inf")
    finite = [end for end in ends if end is not INFINITY]
    if not all(end.op == "number" and end.value.q == 1 and end.value >= 1 for end in finite):
        refuse("n", text, "a whole number of at least 1, or a range such as 8:inf")
    low, *high = (int(end.value) for end in finite)
    within_limit("`n`", min(low, 10**300), LARGEST_N)
    return low, high[0] if high else None


def _levels(text: str | None) -> tuple[fmpq, fmpq]:
    low, high = _ends("delta", text or "0:1", "0:0.5")
    if not (low.op == high.op == "number" and 0 <= low.value < 1 and 0 < high.value <= 1):
        refuse("delta", text, "a number between 0 and 1, or a range such as 0:0.5")
    if high.value < fmpq(1, 10**250) or low.value > 1 - fmpq(1, 10**12):
        raise InputError("`delta` must allow a value between 1e-250 and 1 − 1e-12.")
    return low.value, high.value


def _losses(text: str) -> tuple[fmpq, fmpq]:
    low, high = _ends("loss_range", text, "0,1", ":,")
    if not (low.op == high.op == "number" and -(10**100) < low.value < high.value < 10**100):
        refuse("loss_range", text, "two different finite numbers, such as 0,1")
    if (high.value - low.value) * 10**6 < max(abs(low.value), abs(high.value), fmpq(1, 10**94)):
        raise InputError(
            "`loss_range` must be wider than 1e-100, and than a millionth of its ends."
        )
    return low.value, high.value
