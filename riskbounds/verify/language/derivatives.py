"""Derivatives that SymPy takes without asking whether they exist, marked so that none is lost."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import JUMPS, KINKS, Number, Routine, edges, nodes, rebuilt

_ENTIRE = sympy.Add, sympy.Mul, sympy.exp, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh, sympy.erf


class Branchwise(sympy.Function):  # type: ignore[misc]
    """Branchwise(slope, gap) is a derivative taken on each branch, and holds where gap ≠ 0."""

    is_real = True

    @classmethod
    def eval(cls, slope: Expression, gap: Expression) -> Expression | None:
        return slope if gap.is_zero is False else None

    def _eval_derivative(self, x: Expression) -> Expression:
        return Branchwise(self.args[0].diff(x), self.args[1])


class _Interchange(Routine):
    doubt = "a derivative was taken of an integral or a series that may not allow it"
    proviso = "differentiating inside an integral or a series"
    name = ""

    def estimate(self, arguments: Array, seed: int) -> tuple[Array, Array]:
        return arguments[0], 1e-6 * abs(arguments[0])

    def enclose(self, arguments: Sequence[Number], seed: int) -> Number:
        return arguments[0]


class Termwise(sympy.Function):  # type: ignore[misc]
    """A derivative taken inside an integral or a series, where that is not known to be allowed."""

    routine = _Interchange()
    is_real = True

    def _eval_derivative(self, x: Expression) -> Expression:
        return Termwise(self.args[0].diff(x))


class Kinks:
    """Gathers the points at which a claim's derivatives may not exist, as pairs of equal sides."""

    def __init__(self, variables: Sequence[Expression]) -> None:
        self._variables = set(variables)
        self.found: dict[tuple[Expression, Expression], None] = {}

    def removed(self, expression: Expression) -> Expression:
        """The expression away from those points."""
        return rebuilt(expression, self._plain)

    def _plain(self, node: Expression) -> Expression:
        if node.func is not Branchwise:
            return node
        slope, gap = node.args
        if gap.is_zero:
            raise InputError("A derivative is taken at a kink or a jump, where it may not exist.")
        if not gap.free_symbols <= self._variables:
            return sympy.Piecewise((slope, sympy.Ne(gap, 0)))
        offset, rest = gap.as_coeff_Add()
        self.found[(-rest, offset) if rest.could_extract_minus_sign() else (rest, -offset)] = None
        return slope


def across_edges(usual: Callable[..., Any], node: Expression, x: Expression) -> Expression:
    """The derivative of a node with kinks or jumps. `usual` is SymPy's rule."""
    if node.func is sympy.Abs:
        slope = sympy.sign(node.args[0]) * node.args[0].diff(x)
    elif node.is_Piecewise or node.func in KINKS:
        slope = usual(node, x)
    else:
        slope = sympy.S.Zero
    for gap in dict.fromkeys(edges(node)):
        slope = Branchwise(slope, gap) if gap.has(x) else slope
    return slope


def under_the_sign(usual: Callable[..., Any], node: Expression, x: Expression) -> Expression:
    """The derivative of an integral or a sum. `usual` is SymPy's rule, which is Leibniz's."""
    slope, parts = usual(node, x), list(nodes(node.function))
    if slope is None or x not in node.free_symbols:
        return slope
    endless = any(end.is_infinite for _, *ends in node.limits for end in ends)
    if isinstance(node, sympy.Sum):
        return Termwise(slope) if endless else slope
    if any(part.func in JUMPS and any(gap.has(x) for gap in edges(part)) for part in parts):
        raise InputError(
            f"An integrand with a jump that moves with {x} cannot be differentiated inside the "
            "integral: split the integral at the jump."
        )
    return Termwise(slope) if endless or not all(map(_is_entire, parts)) else slope


def _is_entire(node: Expression) -> bool:
    is_power = node.is_Pow and node.exp.is_Integer and node.exp > 0
    return bool(node.is_Atom or node.is_number or is_power or node.func in _ENTIRE)
