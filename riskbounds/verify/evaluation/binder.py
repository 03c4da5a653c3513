"""What integrals, sums, products and limits share: a body, a bound variable and parameters."""

from collections.abc import Sequence

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.asymptotics import Parameters
from riskbounds.verify.evaluation.opaque import Inexact, Number, Routine, nodes, routine_of


class Binder(Routine):
    """A function of `symbols`: the free symbols, and one for each computed constant in the body."""

    may_diverge = True

    def __init__(self, body: Expression, x: Expression, *ends: Expression) -> None:
        computed = (n for n in nodes(body, *ends) if routine_of(n) or isinstance(n, Inexact))
        names = {node: sympy.Dummy(real=True) for node in computed if not node.has(x)}
        self.body, self.x = body.xreplace(names), x
        self.ends = [end.xreplace(names) for end in ends]
        free = (self.body.free_symbols - {x}).union(*(end.free_symbols for end in self.ends))
        self.symbols = sorted(free, key=sympy.default_sort_key)
        self._constants = {name: node for node, name in names.items()}
        self.inner = [routine for node in nodes(self.body) if (routine := routine_of(node))]
        self.doubt = next((each.doubt for each in self.inner if each.doubt), "")
        self.proviso = next((each.proviso for each in self.inner if each.proviso), "")
        self.cases = min([300, *(max(10, each.cases // 8) for each in self.inner)])

    def term(self) -> Expression:
        return self.of(*(self._constants.get(symbol, symbol) for symbol in self.symbols))

    def parameters(self, arguments: Sequence[Number], seed: int) -> Parameters:
        return Parameters(dict(zip(self.symbols, arguments, strict=True)), seed)
