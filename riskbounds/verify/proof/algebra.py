"""The exact algebra that proofs rest on: identities, factors, polynomials and substitutions."""

import functools
from collections.abc import Iterator

import sympy

from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import nodes
from riskbounds.verify.proof.regions import Box, on_orthant, renamed, seen_signs, with_side

_HYPERBOLIC = sympy.sinh, sympy.cosh, sympy.tanh
_HIGHEST_DEGREE = 200


def is_unwieldy(expression: Expression) -> bool:
    """Whether SymPy would read a polynomial of huge degree here, as it does in exp(10⁶·x)."""
    exponents = [node.exp for node in nodes(expression) if node.is_Pow or node.func is sympy.exp]
    terms = (term for each in exponents for term in sympy.Add.make_args(sympy.expand(each)))
    return any(abs(term.as_coeff_Mul(rational=True)[0].p) > _HIGHEST_DEGREE for term in terms)


@functools.lru_cache(maxsize=1024)
def vanishes(expression: Expression, box: Box) -> bool:
    """Whether SymPy shows that the expression is 0 wherever on the box it is defined."""
    if expression == 0 or seen_signs(expression, box) or is_unwieldy(expression):
        return bool(expression == 0)
    forms = dict.fromkeys([expression, on_orthant(expression, box)])
    return any(_numerator(rewrite(form)) == 0 for rewrite in _REWRITES for form in forms)


@functools.lru_cache(maxsize=4096)
def factors(expression: Expression) -> list[tuple[Expression, Expression]]:
    """Bases and exponents whose product is the expression, wherever that is defined."""
    product = sympy.factor(sympy.together(split_logs(expression)))
    return [integer_power(part) for part in sympy.Mul.make_args(product)]


def integer_power(part: Expression) -> tuple[Expression, Expression]:
    return (part.base, part.exp) if part.is_Pow and part.exp.is_Integer else (part, sympy.S.One)


def split_logs(expression: Expression) -> Expression:
    """Each logarithm as a sum over its argument's factors, and each root as a product."""

    def is_target(node: Expression) -> bool:
        return node.func is sympy.log or (node.is_Pow and not node.exp.is_Integer)

    def split(node: Expression) -> Expression:
        inner = sympy.factor(sympy.together(node.args[0]))
        if node.is_Pow:
            return sympy.expand_power_base(inner**node.exp, deep=False)
        return sympy.expand_log(sympy.log(inner), factor=True)

    return exponentials(expression).replace(is_target, split)


def exponentials(expression: Expression) -> Expression:
    return (
        expression.rewrite(_HYPERBOLIC, sympy.exp) if expression.has(*_HYPERBOLIC) else expression
    )


def has_positive_coefficients(expression: Expression, box: Box) -> bool:
    """Whether a polynomial, moved to the positive orthant, is a sum of positive terms there."""
    if not expression.is_polynomial() or len(box) > 8:
        return False
    numerator, denominator = sympy.together(on_orthant(expression, box)).as_numer_denom()
    return bool(denominator.is_positive and sympy.expand(numerator).is_positive)


def polynomial_sign(expression: Expression, box: Box, strict: bool) -> bool | None:
    """Whether a polynomial in one symbol is ≥ 0 (or > 0), by Sturm's theorem. None for others."""
    [(x, low, high)] = box
    rational_ends = all(end.is_Rational or end.is_infinite for end in (low, high))
    if not (expression.is_polynomial(x) and rational_ends):
        return None
    polynomial = sympy.Poly(expression, x, extension=True)
    if not (polynomial.domain.is_QQ or polynomial.domain.is_ZZ):
        return None
    ends = [None if end.is_infinite else end for end in (low, high)]
    scale, parts = polynomial.sqf_list()
    sign = sympy.sign(scale)
    for part, power in parts:
        roots = part.count_roots(*ends) - sum(e is not None and part.eval(e) == 0 for e in ends)
        if roots and (strict or power % 2):
            return False
        sign *= sympy.sign(part.eval(middle(low, high))) if power % 2 else 1
    return bool(sign > 0 if strict else sign >= 0)


def repeated_factors(expression: Expression, x: Expression) -> Expression:
    """A polynomial with algebraic coefficients, with the squares that make it tight taken out."""
    polynomial = sympy.Poly(expression, x, extension=True)
    if not polynomial.domain.is_AlgebraicField:
        return expression
    square = polynomial.gcd(polynomial.diff(x))
    rest, remainder = polynomial.div(square**2)
    return rest.as_expr() if square.degree() > 0 and remainder.is_zero else expression


def substituted(expression: Expression, box: Box) -> tuple[Expression, Box] | None:
    """In t = eˣ or t = ⁿ√x, if that removes exponentials or roots of some symbol x."""
    parts = list(nodes(expression))
    for x, low, high in box:
        roots = [n.exp.q for n in parts if n.is_Pow and n.base == x and n.exp.is_Rational]
        if low >= 0 and (order := sympy.ilcm(1, 1, *roots)) > 1:
            side = renamed(x, sympy.root(low, order), sympy.root(high, order))
            return expression.xreplace({x: side[0] ** order}), with_side(box, x, side)
        rates = [n.args[0].diff(x) for n in parts if n.func is sympy.exp and n.has(x)]
        if rates and all(rate.is_Rational for rate in rates):
            unit = abs(sympy.gcd_list(rates))
            if not unit or max(map(abs, rates)) > 12 * unit:
                continue
            side = renamed(x, sympy.exp(unit * low), sympy.exp(unit * high))
            changed = split_logs(expression.xreplace({x: sympy.log(side[0]) / unit}))
            if not changed.has(sympy.log(side[0])) or not expression.xreplace(
                {n: sympy.Dummy() for n in parts if n.func is sympy.exp}
            ).has(x):
                return changed, with_side(box, x, side)
    return None


def isolations(expression: Expression, x: Expression) -> Iterator[Expression]:
    """Each A for which the expression is A·h + B, with h a transcendental term in x.

    Dividing by A and differentiating removes a logarithm h, which no other derivative does.
    """
    for node in nodes(expression):
        if node.func in (sympy.log, sympy.atan, sympy.erf, sympy.erfc) and node.has(x):
            slot = sympy.Dummy()
            factor = expression.xreplace({node: slot}).diff(slot)
            if factor.has(x) and not factor.has(slot):
                yield factor


def middle(low: Expression, high: Expression) -> Expression:
    """A simple rational number between two ends."""
    if low < 0 < high:
        return sympy.S.Zero
    if high.is_infinite:
        return 3 * sympy.ceiling(low) + 1
    if low.is_infinite:
        return -middle(-high, -low)
    centre = (low + high) / 2
    return centre if centre.is_Rational else sympy.Rational(float(centre))


def _numerator(expression: Expression) -> Expression:
    return sympy.expand(sympy.together(expression).as_numer_denom()[0])


def _simplified(expression: Expression) -> Expression:
    # SymPy would turn c·log 2 into log 2ᶜ, in one step that no time limit can interrupt.
    if expression.has(sympy.log) and any(
        n.is_Rational and abs(n.p) > 1e4 for n in nodes(expression)
    ):
        return expression
    return sympy.simplify(expression.rewrite(sympy.erfc, sympy.erf))


_REWRITES = (
    exponentials,
    lambda expression: split_logs(split_logs(expression)),
    _simplified,
)
