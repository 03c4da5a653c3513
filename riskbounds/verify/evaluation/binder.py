"""What integrals, sums, products and limits share: a body, a bound variable and parameters."""

from collections.abc import Sequence

from riskbounds.expressions.nodes import ONE, VARIABLES, Node, make
from riskbounds.expressions.ranges import Number
from riskbounds.expressions.routines import Routine
from riskbounds.expressions.walker import parts
from riskbounds.verify.evaluation.parameters import Parameters


class Binder(Routine):
    """A function of its `inputs`: free variables, rounded floats and constants that are computed.

    A constant in a branch stays in the body, since it need not have a value.
    """

    may_diverge = True

    def __init__(self, binder: Node) -> None:
        self.binder = binder
        self.body, self.x, *self.ends = binder.args
        needed = parts(self.body, within=lambda part: part.args[: 1 if part.op == "if" else None])
        constants = {p for p in needed if p.op == "routine" and self.x not in p.variables}
        constants -= set(parts(*self.ends))
        found = list(parts(self.body, *self.ends))
        leaves = (p for p in found if p.op in (*VARIABLES, "rounded") or p in constants)
        self.inputs = [part for part in leaves if part is not self.x]
        self.inner = [p.value for p in found if p.op == "routine" and p not in constants]
        self.doubt = next((each.doubt for each in self.inner if each.doubt), "")
        self.proviso = next((each.proviso for each in self.inner if each.proviso), "")
        self.cases = min([300, *(max(10, each.cases // 8) for each in self.inner)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Binder) and self.binder is other.binder

    def __hash__(self) -> int:
        return hash(self.binder)

    @property
    def name(self) -> str:
        return f"{'an' if self.binder.op == 'integral' else 'a'} {self.binder.op}"

    def node(self) -> Node:
        """An empty sum or integral has a value, even if the constants in its body have none."""
        extent = ONE
        if len(self.ends) == 2 and all(end.op != "infinity" for end in self.ends):
            width = self.ends[1] - self.ends[0]
            extent = make("abs", width) if self.binder.op == "integral" else width + 1
        return self.of(*(make("if", extent, p, 0) if p.op == "routine" else p for p in self.inputs))

    def parameters(self, arguments: Sequence[Number], seed: int) -> Parameters:
        return Parameters(self.x, dict(zip(self.inputs, arguments, strict=True)), seed)
