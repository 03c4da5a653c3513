"""From the meaning of a formula to the checker's term, and back for printing.

A translated term may be undefined at more points than the original, never at fewer, and has the
same value wherever it is defined. The checker then demands that every term be defined.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence

from flint import fmpq

from riskbounds.checker import terms
from riskbounds.checker.context import Fact
from riskbounds.checker.points import at, law_of, new_point, over
from riskbounds.checker.polynomials import together
from riskbounds.checker.terms import Term
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.expressions.functions import FUNCTIONS, given
from riskbounds.expressions.nodes import (
    BINDERS,
    INFINITY,
    VARIABLES,
    Node,
    make,
    mul,
    name_of,
    substitute,
    variable,
)
from riskbounds.expressions.numbers import doubt
from riskbounds.expressions.walker import fold

CHECKED = ("pow", "exp", "log", "abs", "max", "floor", "sin", "cos", "atan", "erfc", "psi", "eig")
"""The functions that the checker knows, besides sums and products."""
_OF_LAWS = ("repeated", "sample", "apply")
_IDENTITY_WORK = 2_000_000


def definition(node: Node) -> Node | None:
    """A primitive function or a routine that the checker lacks, in those that it has."""
    if node.op == "routine":
        found: Node | None = node.value.definition(*node.args)
        return found
    row = FUNCTIONS.get(node.op)
    return row.definition(*given(node, node.args)) if row and row.definition else None


class Translation:
    """Translates nodes, and raises `RejectedError` at what the checker does not know.

    A rounded float becomes a variable, of which `facts` says how far it is trusted.
    """

    def __init__(self) -> None:
        self.variables: dict[Node, Term] = {}
        self._points: dict[Node, int] = {}
        self._known: dict[tuple[Node, ...], dict[Node, Term]] = {}

    def __call__(self, node: Node, bound: tuple[Node, ...] = ()) -> Term:
        """`bound` has the variables of the enclosing binders, innermost first."""
        known = self._known.setdefault(bound, {})
        return fold(node, lambda part, args: self._term(part, args, bound), known, _within)

    def facts(self) -> Iterator[Fact]:
        for node, x in self.variables.items():
            if node.op == "rounded":
                low, high = doubt(node)
                yield from (Fact(x - low), Fact(high - x))

    def unknown(self, node: Node) -> Term:
        name = node.value.name if node.op == "routine" else FUNCTIONS[node.op].text or node.op
        raise RejectedError(f"the checker does not know {name}")

    def variable(self, node: Node) -> Term:
        """No two nodes share one."""
        if node not in self.variables:
            name = name_of(node) if node.op in VARIABLES else f"≈{node.value!r}"[:30]
            while any(x.value == name for x in self.variables.values()):
                name += "′"
            kind = "integer" if node.op == "integer" else "real"
            self.variables[node] = terms.make(kind, value=name)
        return self.variables[node]

    def _term(self, node: Node, args: list[Term], bound: tuple[Node, ...]) -> Term:
        match node.op:
            case "real" | "integer" if node in bound:
                return terms.make("bound", value=bound.index(node))
            case "real" | "integer" | "rounded":
                return self.variable(node)
            case "add" | "mul":
                flat = [x for each in args for x in (each.args if each.op == node.op else [each])]
                return terms.add(*flat) if node.op == "add" else terms.mul(*flat)
            case "provided":
                return args[0] + terms.mul(0, *args[1:])
            case "sum" | "product" | "integral":
                body, x = node.args[:2]
                return _total(node.op, self(body, (x, *bound)), *args)
            case "any_law" | "function":
                name, *laws = node.args
                op = node.op.removeprefix("any_")
                return terms.make(
                    op, *(self(law, bound) for law in laws), value=self.variable(name).value
                )
            case "point":
                label = (
                    f"{name_of(node.args[0])}.{self._points.setdefault(node, len(self._points))}"
                )
                return terms.make("point", self(node.args[1], bound), value=label)
            case "mean" | "least":
                body, x, law = node.args
                point = make("point", x, law)
                return over(node.op, self(point, bound), self(substitute(body, {x: point}), bound))
            case "limit":
                raise RejectedError("the checker does not know Limit")
        if node.op in (*CHECKED, *_OF_LAWS, "number", "pi", "infinity", "if"):
            return terms.make(node.op, *args, value=node.value)
        spelled = definition(node)
        return self.unknown(node) if spelled is None else self(spelled, bound)


def _within(node: Node) -> Sequence[Node]:
    if node.op in BINDERS:
        return node.args[2:]
    return node.args if node.op in (*CHECKED, *_OF_LAWS, "add", "mul", "provided", "if") else ()


def _total(op: str, body: Term, low: Term, high: Term) -> Term:
    if op == "product":
        return terms.exp(terms.make("sum", terms.log(body), low, high))
    if op == "sum" or "infinity" in (low.op, high.op):
        return terms.make(op, body, low, high)
    forward, backward = terms.make(op, body, low, high), terms.make(op, body, high, low)
    return terms.make("if", low - high, -backward, forward)


def relation_facts(relation: Node, term: Translation) -> list[Fact]:
    """left ≤ right, left < right or left = right."""
    left, right = relation.args
    if relation.op != "eq" and (right is INFINITY or left is -INFINITY):
        # A real number is finite, so all that is said is that the other side is one.
        return [Fact(0 * term(left if right is INFINITY else right) + 1)]
    a, b = term(left), term(right)
    if a is terms.ZERO and b.op == "least" and relation.op != "eq":
        return [Fact(b, relation.op == "lt")]
    return [Fact(b - a, relation.op == "lt"), *[Fact(a - b)] * (relation.op == "eq")]


class Algebra(Translation):
    """For algebra alone: what the checker does not know is a variable too."""

    def unknown(self, node: Node) -> Term:
        return self.variable(node)

    def _term(self, node: Node, args: list[Term], bound: tuple[Node, ...]) -> Term:
        is_whole_part = node.op in BINDERS or node.op == "routine"
        return self.variable(node) if is_whole_part else super()._term(node, args, bound)

    def back(self, term: Term) -> Node:
        return from_checker(term, {x: node for node, x in self.variables.items()})


def is_identity(left: Node, right: Node) -> bool:
    """Whether two nodes are equal wherever both are defined, as fractions of polynomials."""
    with contextlib.suppress(RejectedError, ExhaustedError), budget(_IDENTITY_WORK):
        return left is right or together(Algebra()(left - right)) is terms.ZERO
    return False


def from_checker(term: Term, variables: dict[Term, Node] | None = None) -> Node:
    """The same formula as a node. `exists` has no meaning there, and can only be printed."""
    known = dict(variables or {})

    def node(part: Term, args: list[Node]) -> Node:
        if part.op in VARIABLES:
            return variable(part.value, whole=part.op == "integer")
        if part.op in ("law", "function", "point"):
            return variable(
                part.value if part.op != "point" else part.value.partition(".")[0], tag=part
            )
        if part.op in terms.OVER_POINTS:
            x = new_point(law_of(part), part)
            body, law = (from_checker(each, variables) for each in (at(part, x), law_of(part)))
            return make(part.op, body, from_checker(x), law)
        if part.op in terms.BINDERS:
            x = terms.fresh(*(("integer", "k") if part.op == "sum" else ("real", "t")), part)
            body = from_checker(terms.opened(part.args[0], x), variables)
            return make(part.op, body, from_checker(x), *args)
        if part.op == "eig":
            size = math.isqrt(len(args))
            mirrored = (args[i % size * size + i // size] for i in range(len(args)))
            args = [a if a is b else (a + b) / 2 for a, b in zip(args, mirrored, strict=True)]
        return _as_quotient(args) if part.op == "mul" else make(part.op, *args, value=part.value)

    def within(part: Term) -> Sequence[Term]:
        return () if part.op in terms.OVER_POINTS else part.args[part.op in terms.BINDERS :]

    return fold(term, node, known, within)


def _as_quotient(factors: list[Node]) -> Node:
    """A product in the order that people write: its numerator first."""
    flat = [
        each for factor in factors for each in (factor.args if factor.op == "mul" else [factor])
    ]
    size = mul(*(each for each in flat if each.op == "number")).value
    below = [each for each in flat if each.op == "pow" and each.value == -1]
    above = [each for each in flat if each.op != "number" and each not in below]
    return mul(size.p, *above, fmpq(1, size.q), *below)
