"""Exact signs and zeros of expressions on a box, with SymPy kept to work that is sure to be quick.

A sign holds throughout the box's interior, and may fail on its walls: t has the sign 1 on [0, 1].
"""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import sympy

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.branch_and_bound import supremum
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.intervals import UndefinedError
from riskbounds.enclosure.parser import has_high_root, substituted

Sign: TypeAlias = Callable[[Expression], int]

_MOST_TERMS = 500
_MOST_DEGREE = 12
_SIGN_BOXES = 30
_TOTAL = (sympy.Add, sympy.Mul, sympy.exp, sympy.Abs, sympy.Max, sympy.Min)
_Z = sympy.Dummy(real=True)


class UndecidedError(UndefinedError):
    """`factor` may take both signs on the box."""

    def __init__(self, factor: Expression) -> None:
        super().__init__(factor)
        self.factor = factor


@functools.lru_cache(maxsize=4096)
def sign_on(box: Box, expression: Expression) -> int:
    """The sign inside the box, which is 0 only if the expression vanishes everywhere."""
    if strict := _strict_sign(box, expression):
        return strict
    if (product := factored(expression)) == 0:
        return 0
    return math.prod(_factor_sign(box, factor) for factor in sympy.Mul.make_args(product))


def zero_between(
    expression: Expression, x: Expression, low: Expression, high: Expression, sign: Sign
) -> Expression | None:
    """A point strictly between the ends where the expression may vanish, or None if there is none.

    An expression that vanishes everywhere has none. The ends and the point may hold other symbols,
    whose signs `sign` decides. Where the zeros cannot be found, UndefinedError is raised.
    """
    for zero in _solutions(expression, x, sympy.S.Zero, sign):
        if all(
            end.is_infinite or sign(way * (zero - end)) > 0 for way, end in ((1, low), (-1, high))
        ):
            return zero
    return None


def is_plainly_defined(box: Box, node: Expression) -> bool:
    """Whether the form of an expression shows it real and finite, as for log(eˣ + eʸ) on a plane.

    An enclosure cannot: that of eˣ on a half-line reaches 0.
    """
    if not all(is_plainly_defined(box, part) for part in node.args):
        return False
    if (node.is_Pow or node.func is sympy.log) and _is_plainly_positive(box, node.args[0]):
        return True
    with precision():
        return node.func in _TOTAL or box.enclose(node) is not None


def _is_plainly_positive(box: Box, node: Expression) -> bool:
    if node.func in (sympy.exp, sympy.erfc) or _strict_sign(box, node) > 0:
        return True
    parts = node.args[:1] if node.is_Pow else node.args if node.is_Add or node.is_Mul else ()
    return bool(parts) and all(_is_plainly_positive(box, part) for part in parts)


def put(expression: Expression, values: dict[Expression, Expression]) -> Expression:
    """`expression` with `values` for its parts. A number's high roots are left as they stand."""
    with sympy.evaluate(not any(has_high_root(power.exp) for power in expression.atoms(sympy.Pow))):
        return expression.xreplace(values)


def expanded(expression: Expression) -> Expression:
    """With its products multiplied out, if that is quick. Logarithms and powers stay whole."""
    if not is_expandable(expression):
        return expression
    return expression.expand(power_exp=False, power_base=False, log=False)


def factored(expression: Expression) -> Expression:
    """Factored as a rational function, in which each function and root counts as a symbol."""
    if not _is_small(expression):
        return expression
    flat = expanded(expression)
    whole = (
        n for n in flat.atoms(sympy.Function, sympy.Pow) if not (n.is_Pow and n.exp.is_Integer)
    )
    masks = {node: sympy.Dummy() for node in sorted(whole, key=sympy.default_sort_key)}
    masked = flat.xreplace(masks)
    if not _is_small(masked):
        return flat
    return sympy.factor(masked).xreplace({mask: node for node, mask in masks.items()})


def is_expandable(expression: Expression) -> bool:
    """Whether multiplying the expression out is sure to be quick."""
    return _expanded_size(expression) <= _MOST_TERMS


def _expanded_size(node: Expression) -> float:
    """A bound on the number of terms that expanding `node` makes anywhere."""
    sizes = [min(_expanded_size(part), _MOST_TERMS + 1) for part in node.args]
    if node.is_Pow and has_high_root(node.exp):
        return math.inf
    if node.is_Pow and node.exp.is_Rational:
        return float(sizes[0] ** min(max(1, abs(node.exp.p) // node.exp.q), 10))
    return sum(sizes) if node.is_Add else math.prod(sizes)


def _is_small(expression: Expression) -> bool:
    powers = (abs(power.exp) for power in expression.atoms(sympy.Pow) if power.exp.is_Integer)
    return is_expandable(expression) and max(powers, default=1) <= _MOST_DEGREE


def _strict_sign(box: Box, expression: Expression) -> int:
    with precision():
        values = box.enclose(expression)
    return 0 if values is None else values.sign


def _factor_sign(box: Box, factor: Expression) -> int:
    if strict := _strict_sign(box, factor):
        return strict
    if factor.is_Pow and factor.exp.is_Rational:
        base = _factor_sign(box, factor.base)
        if factor.exp.is_Integer or base > 0:
            return int(base ** (factor.exp.p % 2))
    if len(signs := _bernstein_signs(box, factor)) == 1 and 0 not in signs:
        return signs.pop()
    # A search can show only a sign that holds on the walls too, and so at every corner.
    ways = {_strict_sign(Box.at(corner), factor) for corner in box.corners()}
    for way in ways - {0} if len(ways) == 1 else ():
        if supremum(-way * factor, box, threshold=-math.ulp(0), budget=_SIGN_BOXES).upper < 0:
            return way
    raise UndecidedError(factor)


def _bernstein_signs(box: Box, factor: Expression) -> set[int]:
    """The signs of a polynomial's coefficients, once the box is mapped to the positive numbers."""
    used = [x for x in box if factor.has(x)]
    if not (used and factor.is_polynomial(*used) and _is_small(factor)):
        return set()
    for x in used:
        low, high = box[x]
        if low.is_infinite and high.is_infinite:
            return set()
        if low.is_infinite or high.is_infinite:
            factor = factor.xreplace({x: high - x if low.is_infinite else low + x})
        else:
            terms = enumerate(sympy.Poly(factor, x).all_coeffs()[::-1])
            degree = sympy.degree(factor, x)
            factor = sum(c * (low + high * x) ** k * (1 + x) ** (degree - k) for k, c in terms)
    return {_strict_sign(box, each) for each in sympy.Poly(factor, *used).coeffs()}


def _solutions(node: Expression, x: Expression, target: Expression, sign: Sign) -> list[Expression]:
    """Points among which are all the isolated real solutions of node = target."""
    if not node.has(x):
        sign(node - target)  # It must vanish for all the other symbols, or for none.
        return []
    if node.is_Add and (product := factored(node - target)).is_Mul:
        factors = [each for each in product.args if each.has(x)]
        if len(factors) > 1 or any(each.is_Pow for each in factors):
            return _solutions(product, x, sympy.S.Zero, sign)
    if node.is_Mul and target == 0:
        return [zero for factor in node.args for zero in _solutions(factor, x, target, sign)]
    # Where x occurs once it is better peeled: the discriminant's root would bring in |·|.
    order = 1 if node.count(x) == 1 else 2
    if node.is_polynomial(x) and not node.diff(x, order).has(x):
        return _parabola_zeros(node - target, x, sign)
    inner, targets = _peeled(node, x, target, sign)
    return [zero for each in targets for zero in _solutions(inner, x, each, sign)]


def _parabola_zeros(parabola: Expression, x: Expression, sign: Sign) -> list[Expression]:
    a, b, c = (expanded(parabola.diff(x, k).xreplace({x: sympy.S.Zero})) for k in (2, 1, 0))
    if not sign(a):
        return [factored(-c / b)] if sign(b) else []
    gap = expanded(b * b - 2 * a * c)
    return [] if sign(gap) < 0 else [(side * sympy.sqrt(gap) - b) / a for side in (-1, 1)]


def _peeled(
    node: Expression, x: Expression, target: Expression, sign: Sign
) -> tuple[Expression, list[Expression]]:
    """The part of `node` that holds x, and the values that it may have where node = target."""
    if node.is_Add or node.is_Mul:
        constant, rest = node.as_independent(x, as_Add=node.is_Add)
        if rest != node and node.is_Add:
            return rest, [target - constant]
        if rest != node:
            return rest, [target / constant] if sign(constant) else []
    elif node.func is sympy.exp:
        return node.args[0], [_applied(sympy.log(_Z), target)] if sign(target) > 0 else []
    elif node.func is sympy.log:
        return node.args[0], [_applied(sympy.exp(_Z), target)]
    elif node.is_Pow and node.exp.is_Rational:
        if not (way := sign(target)):
            return node.base, [target] if node.exp > 0 else []
        size = _applied(_Z ** (1 / node.exp), way * target)
        if node.exp.is_odd:
            return node.base, [way * size]
        return node.base, [] if way < 0 else [-size, size] if node.exp.is_even else [size]
    raise UndefinedError


def _applied(function: Expression, value: Expression) -> Expression:
    try:
        return substituted("zero", function, {_Z: value})
    except InputError:
        raise UndefinedError from None
