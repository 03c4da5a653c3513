"""Derivatives of real expressions, in a form that can be enclosed wherever they exist.

SymPy's own `diff` writes the slope of (−x)^p as p(−x)^p/x, which is undefined at 0, brings complex
parts into that of |log x|, and passes over the jumps of a `Piecewise`.
"""

import functools

import sympy

from riskbounds.enclosure.expressions import Expression

_UNKNOWN = sympy.Function("unknown_derivative")


@functools.lru_cache(maxsize=4096)
def differentiated(node: Expression, x: Expression) -> Expression:
    """The derivative in x. Where a node has no rule, the result has no enclosure."""
    if node == x or not node.has(x):
        return sympy.Integer(int(node == x))
    if not (node.is_Add or node.is_Mul or node.is_Pow or _is_plain_function(node)):
        return _UNKNOWN(node)
    moving = ((index, part) for index, part in enumerate(node.args) if part.has(x))
    return sympy.Add(*(_partial(node, index) * differentiated(part, x) for index, part in moving))


def _is_plain_function(node: Expression) -> bool:
    return hasattr(node, "fdiff") and all(isinstance(part, sympy.Expr) for part in node.args)


def _partial(node: Expression, index: int) -> Expression:
    """The derivative of a node in one of its arguments."""
    if node.is_Add:
        return sympy.S.One
    if node.is_Mul:
        return sympy.Mul(*node.args[:index], *node.args[index + 1 :])
    if node.is_Pow:
        return node * sympy.log(node.base) if index else node.exp * node.base ** (node.exp - 1)
    if node.func is sympy.sign:
        return 2 * sympy.DiracDelta(node.args[0], evaluate=False)
    try:
        return node.fdiff(index + 1)
    except sympy.core.function.ArgumentIndexError:
        return _UNKNOWN(node)
