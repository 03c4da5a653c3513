"""What a claim takes roots and logarithms of. SymPy may cancel those, as in (√x)² or exp(log x)."""

from collections.abc import Iterator
from typing import Any

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.language.patching import Method, Replacement, for_users


def noting_radicands(noted: list[Expression]) -> Iterator[Replacement]:
    """Each argument that must not be negative joins `noted`, as the claim's code builds it."""

    def logarithm(usual: Method, kind: type, value: Any, *base: Any, **options: Any) -> Any:
        if isinstance(value, sympy.Expr):
            noted.append(value)
        return usual(kind, value, *base, **options)

    def power(usual: Method, base: Any, exponent: Any, *rest: Any, **options: Any) -> Any:
        if isinstance(base, sympy.Expr) and _is_fraction(exponent):
            noted.append(base)
        return usual(base, exponent, *rest, **options)

    def root(usual: Method, kind: type, *arguments: Any, **options: Any) -> Any:
        return power(lambda *given, **_: usual(kind, *given, **options), *arguments)

    def substituted(usual: Method, expression: Expression, *arguments: Any, **options: Any) -> Any:
        # A derivative that is taken at one point needs its function only near that point.
        result = usual(expression, *arguments, **options)
        gone = expression.free_symbols - getattr(result, "free_symbols", set())
        noted[:] = [term for term in noted if not term.free_symbols & gone]
        return result

    yield sympy.Basic, "subs", substituted
    yield sympy.log, "__new__", for_users(logarithm)
    yield sympy.Expr, "__pow__", for_users(power)
    yield sympy.Pow, "__new__", for_users(root)


def radicand(node: Expression) -> Expression | None:
    """What this node takes a root or the logarithm of, if it does."""
    is_partial = isinstance(node, sympy.log) or (node.is_Pow and _is_fraction(node.exp))
    return node.args[0] if is_partial else None


def _is_fraction(exponent: Any) -> bool:
    return isinstance(exponent, float | sympy.Rational) and bool(exponent % 1)
