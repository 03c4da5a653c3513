"""A binder's body at some values of its parameters, as a term of the checker's on a box."""

import contextlib
from collections.abc import Mapping

from flint import arb, fmpq

from riskbounds.checker import terms
from riskbounds.checker.terms import Term
from riskbounds.core.balls import lower, upper
from riskbounds.enclosure.boxes import Box, End
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.ranges import NoValueError, Number, UnknownError, is_bounded, span
from riskbounds.expressions.translation import Algebra

_SIMPLE_BITS = 16
_ENCLOSED = ("gamma", "binomial")
"""As constants these are better enclosed whole: the checker's form may have no value."""


class Parameters(Algebra):
    """Translates with the simple values put in, so that t⁻ᵃ is exactly 1/t at a = 1."""

    def __init__(self, x: Node, values: Mapping[Node, Number], seed: int) -> None:
        super().__init__()
        self._x, self._values, self._seed = x, values, seed
        self.exact = Exact(values, seed)
        self.x = self.variable(x)

    def at(self, x: Number) -> Exact:
        return Exact({**self._values, self._x: x}, self._seed)

    def box(self) -> Box:
        """For all that has been translated. What has no finite value is left out, so undefined."""
        values = {x: self._constant(node) for node, x in self.variables.items()}
        spans = {x: span(value) for x, value in values.items() if value is not None}
        return Box(
            {x: (_end(s.low, -1), _end(s.high, 1)) for x, s in spans.items() if is_bounded(s)}
        )

    def variable(self, node: Node) -> Term:
        if self._x in node.variables and node is not self._x:
            name = node.value.name if node.op == "routine" else node.op
            raise UnknownError(f"Arb cannot follow {name} inside an integral, a sum or a limit")
        kind = "integer" if node.op == "integer" else "real"
        return self.variables.setdefault(node, terms.make(kind, value=f"v{len(self.variables)}"))

    def _constant(self, node: Node) -> Number | None:
        with contextlib.suppress(NoValueError):
            return None if self._x in node.variables else self.exact(node)
        return None

    def _term(self, node: Node, args: list[Term], bound: tuple[Node, ...]) -> Term:
        if isinstance(value := self._constant(node), fmpq) and value.height_bits() <= _SIMPLE_BITS:
            return terms.number(value)
        if node.op == "eig" or (node.op in _ENCLOSED and self._x not in node.variables):
            return self.variable(node)
        if node.op == "power" and (exponent := self(node.args[1])).op == "number":
            return terms.make("pow", self(node.args[0]), value=exponent.value)
        is_fixed = node.op == "if" and self._constant(node.args[0]) is not None
        if is_fixed and (sign := self.exact.sign(node.args[0])) is not None:
            return args[1 if sign > 0 else 2]
        return super()._term(node, args, bound)


def _end(end: arb, side: int) -> End:
    """Exactly, unless the fraction would be too long for a term."""
    mantissa, exponent = end.man_exp()
    if abs(exponent) > 5000:
        return upper(end) if side > 0 else lower(end)
    return mantissa * fmpq(2) ** int(exponent)
